"""An action of `plan`. Its fields are the public JSON."""

from enum import StrEnum

from msgspec import Struct

from podberth.model.workloads.workload import WorkloadKey


class Verb(StrEnum):
    EVICT = "evict"
    HOLD = "hold"
    PLACE = "place"
    ADD_DAEMON = "add-daemon"
    REMOVE_DAEMON = "remove-daemon"


_VERB_RANKS = {verb: rank for rank, verb in enumerate(Verb)}


class Action(Struct, frozen=True, gc=False):
    action: Verb
    kind: str
    namespace: str
    name: str
    node: str
    message: str
    reason: str
    workload: str  # As Kind/name: the topmost controller, or the object itself.
    method: str = ""  # Surge or Evict, where podberth moves the pod.
    to: str = ""  # The node that the scheduler would tend to choose for the pod, or for its replacement.
    domain: str = ""  # Under --lose-each, the label of the nodes that are lost.
    batch: int = 0  # In an upgrade, its batch, from 1. What follows the last one has the next number.

    @property
    def workload_key(self) -> WorkloadKey:
        kind, _, name = self.workload.partition("/")
        return WorkloadKey(kind, self.namespace, name)

    @property
    def identity(self) -> tuple[str, ...]:
        """Without the details that the scheduler is free to settle otherwise."""
        return self.action, self.kind, self.namespace, self.name, self.reason

    @property
    def order(self) -> tuple[str, str, int, int, str, str, str]:
        return self.namespace, self.workload, _VERB_RANKS[self.action], self.batch, self.name, self.node, self.message
