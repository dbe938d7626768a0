"""An action of `plan`. Its fields are the public JSON."""

from enum import StrEnum

from msgspec import Struct


class Verb(StrEnum):
    EVICT = "evict"
    HOLD = "hold"
    PLACE = "place"
    ADD_DAEMON = "add-daemon"
    REMOVE_DAEMON = "remove-daemon"


class Action(Struct, frozen=True, gc=False):
    action: Verb
    kind: str
    namespace: str
    name: str
    node: str
    message: str
    reason: str
    workload: str  # As Kind/name: the topmost controller, or the object itself.

    @property
    def identity(self) -> tuple[str, ...]:
        """Without the details that the scheduler is free to settle otherwise."""
        return self.action, self.kind, self.namespace, self.name, self.reason

    @property
    def order(self) -> tuple[str, str, int, str, str, str]:
        return self.namespace, self.workload, list(Verb).index(self.action), self.name, self.node, self.message
