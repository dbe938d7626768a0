"""Whether applying a manifest changes a workload's template, told from short digests that a snapshot can hold.

A stored template differs from its manifest by what the API server fills in, so both are brought to one form first.
Where two spellings of one value are not known to be equal, the template counts as changed, which is the safe side.
Placement is left out: podberth's steering writes there, and it is compared field by field.
"""

from contextlib import suppress
from hashlib import blake2b
from typing import Any

import msgspec

from podberth.model.names import DEFAULT_SCHEDULER
from podberth.model.units import parse_quantity
from podberth.model.wire import Source, Wire, decode
from podberth.model.workloads.kind import WorkloadKind

SNAPSHOT_FIELD = "podberthTemplate"

_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_RESTARTED_AT = "kubectl.kubernetes.io/restartedAt"
_PLACEMENT = ("nodeSelector", "affinity", "tolerations", "topologySpreadConstraints")
_AMOUNTS = ("requests", "limits", "overhead")
_VERBATIM = ("labels", "annotations", "volumeAttributes")
_PLAIN_FLAGS = (
    *("hostNetwork", "hostPID", "hostIPC", "readOnly", "stdin", "stdinOnce", "tty"),
    *("initialDelaySeconds", "hostPort", "divisor"),
)
_DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(_PLAIN_FLAGS, 0),
    "dnsPolicy": "ClusterFirst",
    "schedulerName": DEFAULT_SCHEDULER,
    "terminationMessagePath": "/dev/termination-log",
    "terminationMessagePolicy": "File",
    "protocol": "TCP",
    "scheme": "HTTP",
    "timeoutSeconds": 1,
    "periodSeconds": 10,
    "successThreshold": 1,
    "failureThreshold": 3,
    "defaultMode": 0o644,
    "expirationSeconds": 3600,
    "volumeMode": "Filesystem",
}
_DEFAULTS_WITHIN: dict[str, dict[str, Any]] = {
    "pod": {"restartPolicy": "Always", "terminationGracePeriodSeconds": 30},
    "httpGet": {"path": "/"},
    "fieldRef": {"apiVersion": "v1"},
    "fileKeyRef": {"optional": False},
}


class _Metadata(Wire):
    annotations: dict[str, Any] = {}


class _Notes(Wire):
    metadata: _Metadata = msgspec.field(default_factory=_Metadata)
    recorded: tuple[str, ...] = msgspec.field(default=(), name=SNAPSHOT_FIELD)


def fingerprints_of(raw: Source, kind: WorkloadKind) -> tuple[str, ...]:
    """Its template's own comes first. A manifest with any of them changes nothing. None are known if it is cut down."""
    notes = decode(raw, _Notes)
    if notes.recorded:
        return notes.recorded
    if kind.runs_to_completion and not kind.is_periodic:
        return ()  # A Job's template cannot be changed.
    if not (template := _canonical_template(raw, kind)):
        return ()
    # An apply keeps what others have added, such as the mark of `kubectl rollout restart`.
    annotations = {key: value for key, value in template["annotations"].items() if key != _RESTARTED_AT}
    forms = [template, template | {"annotations": annotations}]
    with suppress(ValueError):
        applied = _canonical_template(str(notes.metadata.annotations.get(_LAST_APPLIED)).encode(), kind)
        forms += [applied] if applied and _is_within(applied, template) else []
    digests = (blake2b(msgspec.json.encode(form, order="sorted"), digest_size=6).hexdigest() for form in forms)
    return tuple(dict.fromkeys(digests))


def _canonical_template(raw: Source, kind: WorkloadKind) -> dict[str, Any] | None:
    template = kind.decode(raw).spec.template
    spec = {key: value for key, value in template.spec.items() if key not in _PLACEMENT}
    containers = spec.get("containers")
    if not (isinstance(containers, list) and any(isinstance(each, dict) and "image" in each for each in containers)):
        return None
    older_name = spec.pop("serviceAccount", None)
    spec["serviceAccountName"] = spec.get("serviceAccountName") or older_name
    metadata = template.metadata
    return {"labels": metadata.labels, "annotations": metadata.annotations, "spec": _canonical(spec, "pod")}


def _canonical(value: Any, name: str) -> Any:
    """Without what is empty or a default. `name` is that of the field which holds the value."""
    if isinstance(value, list):
        return [_canonical(item, name) for item in value]
    if not isinstance(value, dict) or name in _VERBATIM:
        return value
    defaults = _DEFAULTS | _DEFAULTS_WITHIN.get(name, {})
    if isinstance(image := value.get("image") or value.get("reference"), str):
        defaults |= dict.fromkeys(("imagePullPolicy", "pullPolicy"), _pull_policy(image))
    kept = {}
    for key, given in value.items():
        item = _amount(given) if name in _AMOUNTS or key in ("sizeLimit", "divisor") else _canonical(given, key)
        if item not in (None, "", [], {}) and item != defaults.get(key):
            kept[key] = item
    return kept


def _amount(written: Any) -> Any:
    with suppress(ValueError, TypeError):
        return str(parse_quantity(written) or "")
    return written


def _pull_policy(image: str) -> str:
    name, _, digest = image.partition("@")
    tag = name.rpartition("/")[2].partition(":")[2]
    return "Always" if tag == "latest" or not (tag or digest) else "IfNotPresent"


def _is_within(part: Any, whole: Any) -> bool:
    """Whether the whole differs only by additions."""
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(key in whole and _is_within(item, whole[key]) for key, item in part.items())
    if isinstance(part, list) and isinstance(whole, list) and all(isinstance(item, dict) for item in part):
        rest = iter(whole)
        return all(any(_is_within(item, other) for other in rest) for item in part)
    return bool(part == whole)
