"""The CustomResourceDefinitions, rendered from the Structs that podberth reads its own kinds into."""

import json
from typing import Any

from podberth.model.moves import PodMoveResource
from podberth.model.policy import ClusterPlacementPolicy, PlacementPolicy
from podberth.model.schema import Check, Schema, description_of, schema_of

GROUP = "podberth.dev"
VERSION = "v1alpha1"
DEFAULT_IS = " Default: "

Json = dict[str, Any]


def _column(name: str, path: str, type: str = "string", *, wide: bool = False) -> Json:
    return {"name": name, "type": type, "jsonPath": path, **({"priority": 1} if wide else {})}


_AGE = _column("Age", ".metadata.creationTimestamp", "date")
_READY = '.status.conditions[?(@.type=="Ready")]'
_POLICY_COLUMNS = [
    _column("Mode", ".spec.mode"),
    _column("Ready", f"{_READY}.status"),
    _column("Matched", ".status.matchedPods", "integer"),
    _column("Violations", ".status.violations", "integer"),
    _AGE,
    _column("Reason", f"{_READY}.reason", wide=True),
]
_MOVE_COLUMNS = [
    _column("Workload", ".spec.workload.name"),
    _column("Pod", ".spec.pod"),
    _column("From", ".spec.from"),
    _column("To", ".status.to"),
    _column("Rule", ".spec.rule"),
    _column("Phase", ".status.phase"),
    _AGE,
    _column("Method", ".spec.method", wide=True),
    _column("Requested By", ".spec.requestedBy", wide=True),
    _column("Message", ".status.message", wide=True),
]


def custom_resource_definitions() -> list[Json]:
    return [
        _definition(PlacementPolicy, "placementpolicies", "plp", _POLICY_COLUMNS),
        _definition(ClusterPlacementPolicy, "clusterplacementpolicies", "cplp", _POLICY_COLUMNS, namespaced=False),
        # With no subresource, one write records a move together with its phase.
        _definition(PodMoveResource, "podmoves", "pmv", _MOVE_COLUMNS, status_apart=False),
    ]


def _definition(
    struct: type,
    plural: str,
    short_name: str,
    columns: list[Json],
    *,
    namespaced: bool = True,
    status_apart: bool = True,
) -> Json:
    kind, root = struct.__name__.removesuffix("Resource"), _openapi(schema_of(struct, namespaced))
    root["properties"] = {
        "apiVersion": {"type": "string", "description": f"{GROUP}/{VERSION}"},
        "kind": {"type": "string", "description": kind},
        "metadata": {"type": "object"},
        **root["properties"],
    }
    version = {
        "name": VERSION,
        "served": True,
        "storage": True,
        **({"subresources": {"status": {}}} if status_apart else {}),
        "additionalPrinterColumns": [dict(column) for column in columns],
        "schema": {"openAPIV3Schema": root},
    }
    names = {
        "kind": kind,
        "listKind": f"{kind}List",
        "plural": plural,
        "singular": kind.lower(),
        "shortNames": [short_name],
        "categories": ["podberth"],
    }
    scope = "Namespaced" if namespaced else "Cluster"
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{GROUP}"},
        "spec": {"group": GROUP, "names": names, "scope": scope, "versions": [version]},
    }


def _rule(check: Check) -> Json:
    if not check.spares_stored:
        return {"rule": check.cel}
    # The API server's own leniency for unchanged values does not reach writes of the status in every version.
    return {"rule": f"{check.cel} || (oldSelf.hasValue() && self == oldSelf.value())", "optionalOldSelf": True}


def _openapi(schema: Schema) -> Json:
    description = description_of(*schema["source"]) if "source" in schema else ""
    rendered: Json = {"description": description} if description else {}
    validations = []
    for keyword, value in schema.items():
        match keyword:
            case "type" if value == "int-or-string":
                rendered["x-kubernetes-int-or-string"] = True
            case "properties":
                rendered[keyword] = {name: _openapi(child) for name, child in value.items()}
            case "items" | "additionalProperties":
                rendered[keyword] = _openapi(value)
            case "unique" if value is True and "default" in schema:
                # Server-side apply would merge a set with its stored default, so the list has to be atomic.
                rule = "self.all(each, self.exists_one(other, other == each))"
                validations.append({"rule": rule, "message": "must not have a duplicate"})
            case "unique" if value is True:
                rendered["x-kubernetes-list-type"] = "set"
            case "unique":
                rendered |= {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": list(value)}
            case "syntax" if value.use_cel:
                validations.append({"rule": value.cel("self"), "message": f"must be {value.meaning}"})
            case "syntax":
                rendered["pattern"] = f"^({value.pattern})$"
            case "keys":
                valid = value.cel("k")
                named = f"\"the key '%s' must be {value.meaning}\".format([self.filter(k, !({valid}))[0]])"
                message = f"every key must be {value.meaning}"
                validations.append({"rule": f"self.all(k, {valid})", "message": message, "messageExpression": named})
            case "checks":
                for check in value:
                    blamed = {"fieldPath": f".{check.blames}"} if check.blames else {}
                    validations.append({**_rule(check), "message": check.message, **blamed})
            case "default" if "unstored" in schema:
                rendered["description"] += f"{DEFAULT_IS}{json.dumps(value)}"
            case _ if keyword not in ("source", "unstored") and value != []:
                # A list is copied, since YAML writes a shared one as an alias.
                rendered[keyword] = list(value) if isinstance(value, list) else value
    return rendered | ({"x-kubernetes-validations": validations} if validations else {})
