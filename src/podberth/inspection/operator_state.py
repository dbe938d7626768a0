"""How the operator of a cluster runs. Whether it is paused is on its namespace, which the index holds."""

from itertools import pairwise
from typing import Annotated, Any

from msgspec import Struct

from podberth.decisions.enforce.decision import SURGES_ARE_OFF, Conditions, why_stopped
from podberth.model import names
from podberth.model.messages import some
from podberth.model.wire import FieldDecoder, Source
from podberth.model.workloads.workload import Workload

_NAME = "podberth"
_CAP = "--max-evictions-per-minute"


class OperatorState(Struct, frozen=True, rename="camel"):
    """The defaults are those of the chart. A snapshot holds its JSON: add fields, with defaults."""

    namespace: str = names.OWN_NAMESPACE
    dry_run: bool = False
    may_evict: bool = True  # False under a cap of 0.
    surges: bool = True
    outage: str = ""  # Why it does not work at present.
    is_assumed: bool = True  # Whether nothing of this could be read.

    @property
    def conditions(self) -> Conditions:
        stopped = why_stopped(self.dry_run, self.may_evict)
        no_surge = "" if self.surges else SURGES_ARE_OFF
        return Conditions(dry_run=self.dry_run, stopped=stopped, rate_limit=stopped, no_surge=no_surge)

    def why_it_holds_nothing(self, is_surging: bool) -> str:
        """Why an eviction that the policies would hold passes all the same."""
        conditions = self.conditions
        return conditions.stopped or ("" if is_surging else conditions.no_surge) or self.outage


def state_in_deployment(workload: Workload, raw: Source) -> OperatorState | None:
    """If this is the operator's own Deployment. An older snapshot shows no more than its namespace."""
    if workload.name != _NAME or not workload.traits.can_surge:
        return None
    if workload.template.labels.get("app.kubernetes.io/name") != _NAME:
        return None
    args, has_none_ready = _read_deployment(raw)
    words = [word for arg in args for word in str(arg).split("=", 1)]
    caps = [value for flag, value in pairwise(words) if flag == _CAP]
    return OperatorState(
        namespace=workload.namespace,
        dry_run="--dry-run" in words,
        may_evict=caps[-1:] != ["0"],
        surges="--no-surge" not in words,
        outage="no replica of podberth is Ready" if args and has_none_ready else "",
        is_assumed=not args,
    )


def only_installation(installations: dict[str, OperatorState], gaps: list[str]) -> OperatorState:
    """Anyone can give a Deployment that name, so of several none is believed."""
    if len(installations) > 1:
        namespaces = some(sorted(installations))
        gaps.append(f"several namespaces have a Deployment {_NAME} ({namespaces}), so its settings are not known")
        return OperatorState()
    return next(iter(installations.values()), OperatorState())


class _Container(Struct):
    args: list[Any] = []


@FieldDecoder
def _read_deployment(
    containers: Annotated[list[_Container], "spec.template.spec.containers"],
    observed: Annotated[int, "status.observedGeneration"],
    ready: Annotated[int, "status.readyReplicas"],
) -> tuple[list[Any], bool]:
    return next((each.args for each in containers if each.args[:1] == ["run"]), []), bool(observed and not ready)
