"""The fields that are read of a workload. One shape serves all kinds, as each leaves out what it does not have."""

from typing import Any

from msgspec import field

from podberth.model.rules import LabelSelector
from podberth.model.units import IntOrPercent
from podberth.model.wire import Condition, Owned, Wire


class TemplateMetadata(Wire):
    labels: dict[str, str] = {}
    annotations: dict[str, Any] = {}


class Template(Wire):
    metadata: TemplateMetadata = field(default_factory=TemplateMetadata)
    spec: dict[str, Any] = {}


class RollingUpdate(Wire):
    max_surge: IntOrPercent = "25%"
    max_unavailable: IntOrPercent = "25%"
    partition: int = 0


class Strategy(Wire):
    type: str = "RollingUpdate"
    rolling_update: RollingUpdate = field(default_factory=RollingUpdate)


class _Ordinals(Wire):
    start: int = 0


class Spec(Wire):
    template: Template
    selector: LabelSelector = LabelSelector()
    replicas: int | None = None
    parallelism: int = 1
    suspend: bool = False
    paused: bool | None = None
    min_ready_seconds: int = 0
    strategy: Strategy | None = None
    update_strategy: Strategy = field(default_factory=Strategy)
    ordinals: _Ordinals = field(default_factory=_Ordinals)
    volume_claim_templates: tuple[Owned, ...] = ()


class _Condition(Condition):
    message: str = ""


class Status(Wire):
    observed_generation: int = 0
    replicas: int = 0
    updated_replicas: int = 0
    update_revision: str = ""
    conditions: tuple[_Condition, ...] = ()


class WorkloadObject(Owned, kw_only=True):
    spec: Spec
    status: Status = field(default_factory=Status)
