"""From decisions to the JSON that the API server takes."""

from collections.abc import Iterator
from typing import Any

import msgspec

from podberth.decisions.place.placement import PlacementResult
from podberth.decisions.place.traces import trace
from podberth.decisions.steer.template import Template
from podberth.kube.client import Json
from podberth.model import names
from podberth.model.objects import Pod
from podberth.model.rules import Placement


def placement_operations(path: str, before: Placement, after: Placement) -> list[Json]:
    return list(_differences(path, plain(before), plain(after)))


def annotation_operations(present: dict[str, str] | None, wanted: dict[str, str]) -> list[Json]:
    return map_operations("/metadata/annotations", present, wanted)


def map_operations(path: str, present: dict[str, str] | None, wanted: dict[str, str]) -> list[Json]:
    """Set labels or annotations. An empty value stands for none."""
    before = {key: value for key, value in (present or {}).items() if key in wanted}
    after = {key: value for key, value in wanted.items() if value}
    if present is None:
        return [{"op": "add", "path": path, "value": after}] if after else []
    return list(_differences(path, before, after))


def template_annotations(template: Template) -> dict[str, str]:
    return {names.STEER_KEY: template.key, names.STEER_TOLERATIONS: template.tolerations}


def release_patch(pod: Pod, outcome: PlacementResult | None = None, *, traced: bool = True) -> Json:
    """A strategic merge patch that lifts the gate and, given an outcome, applies its node rules in the same write."""
    spec: Json = {"schedulingGates": [{"name": names.GATE, "$patch": "delete"}]}
    metadata: Json = {"resourceVersion": pod.version}
    if outcome:
        before, after = plain(pod.shared.placement), plain(outcome.placement)
        spec |= {key: after[key] for key in ("nodeSelector", "tolerations") if after.get(key) != before.get(key)}
        if after.get("affinity") != before.get("affinity"):
            spec["affinity"] = {"nodeAffinity": after["affinity"]["nodeAffinity"]}
    if outcome and traced:
        metadata["annotations"] = {key: value or None for key, value in trace(pod, outcome).items()}
    return {"metadata": metadata, "spec": spec}


def plain(placement: Placement) -> Json:
    return msgspec.json.decode(msgspec.json.encode(placement), type=Json)


def _differences(path: str, before: Any, after: Any) -> Iterator[Json]:
    """As small as can be, so that fields which podberth does not know of survive."""
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            inner = f"{path}/{key.replace('~', '~0').replace('/', '~1')}"
            if key not in after:
                yield {"op": "remove", "path": inner}
            elif key not in before:
                yield {"op": "add", "path": inner, "value": after[key]}
            elif before[key] != after[key]:
                yield from _differences(inner, before[key], after[key])
    elif isinstance(before, list) and after[: len(before)] == before:
        yield from ({"op": "add", "path": f"{path}/-", "value": item} for item in after[len(before) :])
    else:
        yield {"op": "replace", "path": path, "value": after}
