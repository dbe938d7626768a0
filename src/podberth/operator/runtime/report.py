"""What the leader tells `podberth status`.

It is an annotation on the Lease, written with each renewal. So it costs no request, and is as fresh as the leader.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

ANNOTATION = "podberth.dev/report"

_EXAMPLES = 5  # For each reason. The report must stay small, whatever the size of the cluster.
_MESSAGE_LENGTH = 500


class Held(NamedTuple):
    reason: str
    message: str


@dataclass
class Report:
    """Controllers keep these up to date during one term as the leader. They remove an entry when it ends."""

    problems: dict[str, str] = field(default_factory=dict)
    """A sentence for each topic that needs someone's attention. Any of them makes `status` exit with 1."""
    notes: dict[str, str] = field(default_factory=dict)
    """A sentence for each topic that is worth knowing, though it is as someone chose it."""
    held: dict[tuple[str, str], Held] = field(default_factory=dict)
    """The pods that should move and may not, by namespace and name."""


class Published(Struct, rename="camel"):
    """Its JSON is read by other versions of podberth, and printed by `status`: add fields, with defaults."""


class HeldPod(Published):
    namespace: str
    name: str
    message: str


class HeldPods(Published):
    reason: str
    count: int = 0
    examples: list[HeldPod] = []


class Watch(Published):
    resource: str
    live: bool
    message: str = ""


class Webhook(Published):
    available: bool = False
    message: str = ""


class LeaderReport(Published):
    leader: str
    """The annotation outlasts a change of leader, so it counts only while this one holds the Lease."""
    version: str = ""
    dry_run: bool = False
    max_evictions_per_minute: int = 0
    surges: bool = True
    pause: str | None = None
    """The pause that the leader knows of, as an annotation's value."""
    webhook: Webhook | None = None
    watches: list[Watch] = []
    gated_pods: int = 0
    held: list[HeldPods] = []
    problems: list[str] = []
    notes: list[str] = []


def by_reason(held: dict[tuple[str, str], Held]) -> list[HeldPods]:
    groups: dict[str, HeldPods] = {}
    for (namespace, name), (reason, message) in held.items():
        group = groups.get(reason) or groups.setdefault(reason, HeldPods(reason=reason))
        group.count += 1
        if group.count <= _EXAMPLES:
            group.examples.append(HeldPod(namespace=namespace, name=name, message=message[:_MESSAGE_LENGTH]))
    return sorted(groups.values(), key=lambda group: (-group.count, group.reason))
