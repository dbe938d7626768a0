"""A field that a decoder reads and a snapshot leaves out would make the answers differ."""

import json

import pytest
from msgspec import inspect

from podberth.cli.sources.snapshot_format import cut_down
from podberth.model import autoscalers, pods, security
from podberth.model.decoding import DECODERS
from podberth.model.wire import FieldDecoder
from podberth.model.workloads import cron_job, rollout, spec

SHAPES = {
    "Pod": pods._Pod,
    "HorizontalPodAutoscaler": autoscalers._Autoscaler,
    **{kind: decoder.shape for kind, decoder in DECODERS.items() if isinstance(decoder, FieldDecoder)},
    "StatefulSet": spec.WorkloadObject,
    "CronJob": cron_job._CronJob,
    "Rollout": rollout._Rollout,
}
# Decoded through a shared type, and used for nothing.
UNUSED = (".claimRef.", ".volumeClaimTemplates.metadata.")
# Who paused and why decides nothing, and is no business of whoever gets the file.
UNUSED += ("podberth.dev/pause-note", ".managedFields")


def filled(shape):
    """An object with every field that the shape names."""
    if isinstance(shape, inspect.UnionType):
        return filled(shape.types[0])
    if isinstance(shape, inspect.StructType):
        return {field.encode_name: filled(field.type) for field in shape.fields}
    if isinstance(shape, inspect.CollectionType):
        return [filled(shape.item_type)]
    return [] if isinstance(shape, inspect.RawType) else {} if isinstance(shape, inspect.DictType) else "x"


def paths(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in paths(item, prefix)} | {prefix}
    children = value.items() if isinstance(value, dict) else ()
    return {path for key, child in children for path in paths(child, f"{prefix}.{key}")} | {prefix}


@pytest.mark.parametrize("kind", SHAPES)
def test_a_snapshot_keeps_every_field_that_a_decoder_reads(kind):
    whole = filled(inspect.type_info(SHAPES[kind]))
    if kind == "StatefulSet":
        del whole["status"]["conditions"]  # The shape serves all kinds, and a StatefulSet reports no ReplicaFailure.
    if kind == "Pod":
        # These stay raw in the pod's own shape.
        for holder in (whole["spec"], *whole["spec"]["containers"], *whole["spec"]["initContainers"]):
            holder["securityContext"] = filled(inspect.type_info(security.Context))
        whole["spec"]["os"] = filled(inspect.type_info(security.Named))
    kept = json.loads(cut_down("v1", kind, json.dumps(whole).encode(), owner_only=False))
    assert {path for path in paths(whole) - paths(kept) if not any(part in path for part in UNUSED)} == set()
