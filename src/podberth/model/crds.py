"""The CustomResourceDefinitions, rendered from the policy schema."""

from copy import deepcopy
from typing import Any

from podberth.model.schema import Boolean, Choice, Integer, List, Map, Object, Schema, Text
from podberth.model.schema_policy import GROUP, SPECS, VERSION

Json = dict[str, Any]


def custom_resource_definitions() -> list[Json]:
    return [
        _definition(
            "PlacementPolicy",
            plural="placementpolicies",
            short_name="plp",
            scope="Namespaced",
            description="Puts pods of its own namespace where they must run, and keeps them there.",
        ),
        _definition(
            "ClusterPlacementPolicy",
            plural="clusterplacementpolicies",
            short_name="cplp",
            scope="Cluster",
            description="Puts pods where they must run, and keeps them there, "
            "in every namespace but kube-system and kube-node-lease.",
        ),
    ]


def _definition(kind: str, *, plural: str, short_name: str, scope: str, description: str) -> Json:
    root = {
        "type": "object",
        "description": description,
        "required": ["spec"],
        "properties": {
            "apiVersion": {"type": "string", "description": f"{GROUP}/{VERSION}"},
            "kind": {"type": "string", "description": kind},
            "metadata": {"type": "object"},
            "spec": _openapi(SPECS[kind]),
            "status": _status(),
        },
    }
    version = {
        "name": VERSION,
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "additionalPrinterColumns": _columns(),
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
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{GROUP}"},
        "spec": {"group": GROUP, "names": names, "scope": scope, "versions": [version]},
    }


def _columns() -> list[Json]:
    ready = '.status.conditions[?(@.type=="Ready")]'
    return [
        {"name": "Mode", "type": "string", "jsonPath": ".spec.mode"},
        {"name": "Ready", "type": "string", "jsonPath": f"{ready}.status"},
        {"name": "Matched", "type": "integer", "jsonPath": ".status.matchedPods"},
        {"name": "Violations", "type": "integer", "jsonPath": ".status.violations"},
        {"name": "Age", "type": "date", "jsonPath": ".metadata.creationTimestamp"},
        {"name": "Reason", "type": "string", "jsonPath": f"{ready}.reason", "priority": 1},
    ]


def _status() -> Json:
    def count(description: str) -> Json:
        return {"type": "integer", "format": "int64", "minimum": 0, "description": description}

    def text(description: str, **more: object) -> Json:
        return {"type": "string", "description": description, **more}

    condition = {
        "type": "object",
        "description": "One aspect of the policy's state.",
        "required": ["type", "status"],
        "properties": {
            "type": text("The aspect. Ready says whether the policy works as written."),
            "status": text("Whether the condition holds.", enum=["True", "False", "Unknown"]),
            "reason": text("The cause, as one CamelCase word."),
            "message": text("The cause and the way out, in a sentence."),
            "observedGeneration": count("The metadata.generation that the condition describes."),
            "lastTransitionTime": text("When the status last flipped.", format="date-time"),
        },
    }
    return {
        "type": "object",
        "description": "What podberth last saw. Only the operator writes it.",
        "properties": {
            "observedGeneration": count("The metadata.generation that this status describes."),
            "matchedPods": count("How many pods the policy matches."),
            "violations": count("How many of those pods break a rule."),
            "conditions": {
                "type": "array",
                "description": "The policy's conditions. When Ready is False, its reason names the cause.",
                "items": condition,
                "x-kubernetes-list-type": "map",
                "x-kubernetes-list-map-keys": ["type"],
            },
        },
    }


def _openapi(schema: Schema) -> Json:
    rendered = {"description": schema.description, **_shape(schema)}
    if schema.default is not None:
        rendered["default"] = deepcopy(schema.default)
    if validations := _validations(schema):
        rendered["x-kubernetes-validations"] = validations
    return rendered


def _shape(schema: Schema) -> Json:
    match schema:
        case Text(syntax=syntax):
            pattern = {} if syntax.use_cel else {"pattern": f"^({syntax.pattern})$"}
            return {"type": "string", "maxLength": syntax.max_length, **pattern}
        case Choice():
            # The API server's cost estimate for CEL needs a length even where there is an enum.
            return {"type": "string", "enum": list(schema.options), "maxLength": 63}
        case Boolean():
            return {"type": "boolean"}
        case Integer():
            return {"type": "integer", "format": "int32", "minimum": schema.minimum, "maximum": schema.maximum}
        case List():
            return {"type": "array", **_list_limits(schema), "items": _openapi(schema.items)}
        case Map():
            values = _openapi(schema.values)
            return {"type": "object", "maxProperties": schema.max_items, "additionalProperties": values}
        case Object():
            required = {"required": list(schema.required)} if schema.required else {}
            properties = {name: _openapi(child) for name, child in schema.fields.items()}
            return {"type": "object", **required, "properties": properties}
    raise TypeError(f"no OpenAPI form for {type(schema).__name__}")


def _list_limits(schema: List) -> Json:
    limits: Json = {"maxItems": schema.max_items}
    if schema.min_items:
        limits["minItems"] = schema.min_items
    if schema.unique:
        limits["x-kubernetes-list-type"] = "set"
    if schema.unique_by:
        limits |= {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": list(schema.unique_by)}
    return limits


def _validations(schema: Schema) -> list[Json]:
    validations: list[Json] = []
    if isinstance(schema, Text) and schema.syntax.use_cel:
        validations.append({"rule": schema.syntax.cel("self"), "message": f"must be {schema.syntax.meaning}"})
    if isinstance(schema, Map):
        valid, meaning = schema.keys.cel("k"), schema.keys.meaning
        validations.append(
            {
                "rule": f"self.all(k, {valid})",
                "message": f"every key must be {meaning}",
                "messageExpression": f"\"the key '%s' must be {meaning}\".format([self.filter(k, !({valid}))[0]])",
            }
        )
    for rule in schema.rules:
        blamed = {"fieldPath": f".{rule.field}"} if rule.field else {}
        validations.append({"rule": rule.cel, "message": rule.message, **blamed})
    return validations
