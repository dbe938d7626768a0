"""PlacementPolicy and ClusterPlacementPolicy."""

from typing import Any

from msgspec import Struct

from podberth.model import names
from podberth.model.rules import LabelSelector, Placement, Value
from podberth.model.verdicts import Rule

DEFAULT_AFTER = "30s"
DEFAULT_WAIT = "2m"
DEFAULT_RULES = (Rule.NODE_SELECTOR, Rule.NODE_AFFINITY, Rule.POD_AFFINITY, Rule.POD_ANTI_AFFINITY, Rule.POLICY)
DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


class OwnerMatch(Value, frozen=True):
    kind: str
    api_group: str = ""
    name: str = ""


class Match(Value, frozen=True):
    pod_selector: LabelSelector | None = None
    namespace_selector: LabelSelector | None = None
    owners: tuple[OwnerMatch, ...] = ()


class Peer(Value, frozen=True):
    """Picks another pod of the same namespace, for `follow` and `inheritFrom`."""

    pod_selector: LabelSelector = LabelSelector()
    match_label_keys: tuple[str, ...] = ()
    topology_key: str = names.HOSTNAME


class Place(Placement, frozen=True):
    follow_volumes: bool = True
    follow: Peer | None = None
    inherit_from: Peer | None = None
    wait: str = DEFAULT_WAIT
    on_conflict: str = "Yield"


class Window(Value, frozen=True, kw_only=True):
    days: tuple[str, ...] = ()
    start: str
    end: str
    time_zone: str = "UTC"


class Enforce(Value, frozen=True):
    after: str = DEFAULT_AFTER
    evict: str = "IfReplaceable"
    rules: tuple[Rule, ...] = DEFAULT_RULES
    method: str = "Auto"
    timeout: str = "10m"
    scale_up: bool = False
    protect: tuple[str, ...] = ("DoNotDisrupt",)
    windows: tuple[Window, ...] = ()


class PolicySpec(Value, frozen=True):
    match: Match = Match()
    exclude: tuple[Match, ...] = ()
    priority: int = 0
    mode: str = "Active"
    place: Place | None = None
    enforce: Enforce | None = None


class Policy(Struct, eq=False, gc=False):
    """A cluster policy has the namespace "". One with problems has an empty spec, and so does nothing."""

    namespace: str
    name: str
    uid: str
    generation: int
    created: float
    spec: PolicySpec
    problems: tuple[str, ...]
    status: dict[str, Any]

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name

    @property
    def key(self) -> tuple[str, str]:
        return self.namespace, self.name

    @property
    def kind(self) -> str:
        return "PlacementPolicy" if self.namespace else "ClusterPlacementPolicy"

    @property
    def active(self) -> bool:
        return self.spec.mode == "Active"

    @property
    def uses_owners(self) -> bool:
        return any(match.owners for match in (self.spec.match, *self.spec.exclude))

    @property
    def peer_selectors(self) -> list[LabelSelector]:
        """They pick the other pods that its placement depends on."""
        place = self.spec.place or Place()
        peers = [peer.pod_selector for peer in (place.follow, place.inherit_from) if peer]
        return peers + [t.label_selector for t in place.affinity_terms + place.anti_affinity_terms if t.label_selector]

    @property
    def looks_across_namespaces(self) -> bool:
        place = self.spec.place or Place()
        return any(
            term.namespaces or term.namespace_selector for term in place.affinity_terms + place.anti_affinity_terms
        )

    @property
    def order(self) -> tuple[bool, int, str]:
        return bool(self.namespace), -self.spec.priority, self.name
