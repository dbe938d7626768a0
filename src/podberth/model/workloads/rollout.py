"""An Argo Rollout makes its pods through ReplicaSets, as a Deployment does, but updates them in steps."""

import re

from msgspec import field

from podberth.model.rules import LabelSelector, Requirement
from podberth.model.wire import Owned, Source, Timestamp, Wire, decode
from podberth.model.workloads.deployment import Deployment
from podberth.model.workloads.kind import Promotion, TemplateSource
from podberth.model.workloads.spec import (
    RollingUpdate,
    Spec,
    Status,
    Strategy,
    Template,
    TemplateMetadata,
    WorkloadObject,
)

_AMOUNT = re.compile(r"[0-9]{1,9}%?")


class _Canary(Wire):
    max_surge: int | str = "25%"
    max_unavailable: int | str = "25%"
    traffic_routing: Wire | None = None
    dynamic_stable_scale: bool = False
    stable_metadata: TemplateMetadata = field(default_factory=TemplateMetadata)


class _BlueGreen(Wire):
    active_metadata: TemplateMetadata = field(default_factory=TemplateMetadata)


class _Strategy(Wire):
    canary: _Canary = field(default_factory=_Canary)
    blue_green: _BlueGreen | None = None

    @property
    def promoted_metadata(self) -> TemplateMetadata:
        """What the pods of the promoted template get on top of it."""
        return self.blue_green.active_metadata if self.blue_green else self.canary.stable_metadata

    @property
    def pace(self) -> RollingUpdate:
        if self.blue_green:
            # It has no maxSurge and starts a whole second set of pods, so the default is well within its means.
            return RollingUpdate(max_unavailable=0)
        return RollingUpdate(_amount(self.canary.max_surge), _amount(self.canary.max_unavailable))


class _Reference(Wire):
    kind: str = ""
    name: str = ""


class _Spec(Wire):
    template: Template = field(default_factory=Template)
    workload_ref: _Reference | None = None
    selector: LabelSelector | None = None
    replicas: int | None = None
    min_ready_seconds: int = 0
    strategy: _Strategy = field(default_factory=_Strategy)
    paused: bool = False
    restart_at: Timestamp = None


class _Services(Wire):
    active_selector: str = ""


class _Pause(Wire):
    reason: str = ""


class _Status(Wire):
    observed_generation: int | str = ""
    replicas: int = 0
    updated_replicas: int = 0
    current_pod_hash: str = ""
    stable_rs: str = field(default="", name="stableRS")
    blue_green: _Services = field(default_factory=_Services)
    abort: bool = False
    pause_conditions: tuple[_Pause, ...] = ()
    restarted_at: Timestamp = None


class _Rollout(Owned, kw_only=True):
    spec: _Spec
    status: _Status = field(default_factory=_Status)


class Rollout(Deployment):
    group, name, plural, short_name = "argoproj.io", "Rollout", "rollouts", "ro"
    version, is_custom = "v1alpha1", True
    hash_label, annotation_copier = "rollouts-pod-template-hash", "rollouts-controller"
    counts_twice_in_budgets = True

    def decode(self, raw: Source) -> WorkloadObject:
        wire = decode(raw, _Rollout)
        spec, status = wire.spec, wire.status
        own, added = spec.template.metadata, spec.strategy.promoted_metadata
        metadata = TemplateMetadata(own.labels | added.labels, own.annotations | added.annotations)
        # A workloadRef may supply the selector too. The hashes then tell its pods from others.
        by_hash = Requirement(self.hash_label, "In", (status.stable_rs, status.current_pod_hash))
        observed = str(status.observed_generation)  # Early releases wrote a hash here.
        return WorkloadObject(
            wire.metadata,
            spec=Spec(
                Template(metadata, spec.template.spec),
                spec.selector or LabelSelector(match_expressions=(by_hash,)),
                spec.replicas,
                min_ready_seconds=spec.min_ready_seconds,
                strategy=Strategy(rolling_update=spec.strategy.pace),
            ),
            status=Status(int(observed) if observed.isdecimal() else 0, status.replicas, status.updated_replicas),
        )

    def template_source(self, raw: Source) -> TemplateSource | None:
        spec = decode(raw, _Rollout).spec
        if (reference := spec.workload_ref) is None:
            return None
        return TemplateSource(reference.kind, reference.name, spec.strategy.promoted_metadata.labels)

    def keeps_old_pods(self, raw: Source) -> bool:
        strategy = decode(raw, _Rollout).spec.strategy
        return bool(
            strategy.blue_green or (strategy.canary.traffic_routing and not strategy.canary.dynamic_stable_scale)
        )

    def promotion(self, raw: Source) -> Promotion | None:
        wire = decode(raw, _Rollout)
        if not (wire.metadata.generation or wire.status.current_pod_hash):
            return None  # A manifest says nothing about it.
        return Promotion(wire.status.stable_rs, _what_is_unfinished(wire.spec, wire.status))


def _what_is_unfinished(spec: _Spec, status: _Status) -> str:
    """Its phase does not tell: one pod that is not Ready makes that Progressing, and so does every surge."""
    serving = status.blue_green.active_selector if spec.strategy.blue_green else status.stable_rs
    if not (status.stable_rs and status.stable_rs == status.current_pod_hash == serving):
        # With no update, `abort` is only what a missed progress deadline has left behind.
        return "has an aborted update" if status.abort else "is not fully promoted"
    if spec.paused or status.pause_conditions:
        return "is paused"
    # A restart evicts. It answers a refusal by trying the next pod, so holding one eviction would start them all.
    return "is restarting its pods" if spec.restart_at and spec.restart_at != status.restarted_at else ""


def _amount(written: int | str) -> int | str:
    """Its CRD admits any text, and its controller takes what is no number for zero."""
    return written if _AMOUNT.fullmatch(str(written)) else 0
