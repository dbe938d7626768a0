"""Deployments, ReplicaSets and StatefulSets, as far as they decide how a pod is replaced."""

from hashlib import blake2b
from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from podberth.model.objects import Pod
from podberth.model.pods import pod_from_template
from podberth.model.rules import LabelSelector
from podberth.model.wire import Condition, Metadata, Source, Wire, decode

CONTROLLER_KINDS = ("Deployment", "ReplicaSet", "StatefulSet")
REVISION_LABEL = "controller-revision-hash"


class Controller(Struct, eq=False, gc=False):
    kind: str
    name: str
    selector: LabelSelector
    template: Pod
    template_digest: str
    replicas: int
    min_ready_seconds: int
    no_surge: str  # Why its strategy allows no extra pod. Empty if it allows one.
    unobserved: bool  # Kubernetes has not acted on its latest change yet.
    outdated: bool  # By its status, some pods that a rollout would replace are of an older template.
    revision: str  # Of a StatefulSet: the revision label of pods that are made from this template.
    first_updated_ordinal: int  # Members of a StatefulSet below this come back with their old template.
    creation_failure: str  # Why its last attempt to create a pod failed.

    def __str__(self) -> str:
        return f"{self.kind} {self.name}"


class _RollingUpdate(Wire):
    max_surge: int | str = "25%"
    partition: int = 0


class _Strategy(Wire):
    type: str = "RollingUpdate"
    rolling_update: _RollingUpdate = field(default_factory=_RollingUpdate)


class _Ordinals(Wire):
    start: int = 0


class _Spec(Wire):
    template: Raw
    selector: LabelSelector = LabelSelector()
    replicas: int = 1
    min_ready_seconds: int = 0
    strategy: _Strategy | None = None
    update_strategy: _Strategy = field(default_factory=_Strategy)
    ordinals: _Ordinals = field(default_factory=_Ordinals)


class _Condition(Condition):
    message: str = ""


class _Status(Wire):
    observed_generation: int = 0
    replicas: int = 0
    updated_replicas: int = 0
    update_revision: str = ""
    conditions: tuple[_Condition, ...] = ()


class _Controller(Wire):
    spec: _Spec
    metadata: Metadata = field(default_factory=Metadata)
    status: _Status = field(default_factory=_Status)


def decode_controller(raw: Source, kind: str, template: Pod | None = None) -> Controller:
    """A caller that has decoded the `template` already can pass it."""
    wire = decode(raw, _Controller)
    metadata, spec, status = wire.metadata, wire.spec, wire.status
    body = msgspec.json.decode(spec.template, type=dict[str, Any]) if template is None else {}
    rolls = kind != "ReplicaSet" and spec.update_strategy.type == "RollingUpdate"
    partition = spec.update_strategy.rolling_update.partition if rolls else 0
    failures = (c.message or c.reason for c in status.conditions if (c.type, c.status) == ("ReplicaFailure", "True"))
    return Controller(
        kind=kind,
        name=metadata.name,
        selector=spec.selector,
        template=template or pod_from_template(body, metadata.namespace, metadata.name, ()),
        template_digest=blake2b(spec.template, digest_size=8).hexdigest(),
        replicas=spec.replicas,
        min_ready_seconds=spec.min_ready_seconds,
        no_surge=_why_no_surge(spec.strategy, stored=bool(metadata.generation)),
        unobserved=0 < status.observed_generation < metadata.generation,
        outdated=rolls and status.updated_replicas < status.replicas - partition,
        revision=status.update_revision,
        first_updated_ordinal=spec.ordinals.start + partition,
        creation_failure=next(failures, ""),
    )


def _why_no_surge(strategy: _Strategy | None, *, stored: bool) -> str:
    if strategy is None:
        # The API server always fills in a strategy, so only an older snapshot has a stored Deployment with none.
        return "has a strategy that the snapshot does not record" if stored else ""
    if strategy.type != "RollingUpdate":
        return f"has the strategy {strategy.type}"
    return "" if str(strategy.rolling_update.max_surge).rstrip("%").strip("0") else "has maxSurge 0"
