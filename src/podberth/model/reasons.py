"""The one table of reasons to move a pod. The policies' schema, the gates and the metrics are all read from it.

A row's name is its rule in `enforce.rules`. What it finds is in the file of that name in decisions/enforce/reasons/.
"""

from typing import NamedTuple


class Urgency(NamedTuple):
    """All that the gates treat differently from one reason to the next."""

    rank: int  # The lower, the more urgent.
    evicts_first_under: tuple[str, ...]  # The methods under which a pod that cannot surge is evicted first.
    delayed: bool = True  # Whether it waits for `after`. Otherwise somebody has just asked for the move.
    scales_up: bool = True  # Whether `scaleUp` lets it surge with no room.
    spares_others: bool = False  # Whether the move must cost nobody anything, its own workload included.
    directs_every_pod: bool = False  # Whether even a pod with no rules of its own needs the webhook's direction.
    is_eviction: bool = False  # Whether the pod goes in any case, so that podberth may only improve on how.
    is_request: bool = False  # Whether a person asks for it by a PodMove, so that no policy can list it.
    is_cordon: bool = False  # Whether a cordon alone sets it off, before anyone evicts.
    needs_its_pool: bool = False  # Whether a replacement that falls back to another pool mends nothing.

    @property
    def is_fault(self) -> bool:
        """Whether the pod is wrong where it runs, so that `audit` reports it unasked and `Always` evicts it."""
        return "Auto" in self.evicts_first_under


EVICTION = Urgency(0, (), delayed=False, is_eviction=True)
REQUEST = Urgency(1, (), delayed=False, scales_up=False, is_request=True)
REQUIRED = Urgency(2, ("Auto", "Evict"))
OPTIONAL = Urgency(3, ("Evict",), scales_up=False, spares_others=True)

DEFAULT_RULES = ("NodeSelector", "NodeAffinity", "PodAffinity", "PodAntiAffinity", "Policy")
LOAD_RULE = "Load"  # It has settings of its own.
ENSURER_RULES = frozenset({"NodeSelector"})

URGENCIES = {
    # Where several apply to a pod, the first one names its move.
    "Drain": EVICTION,
    "Request": REQUEST,
    "NodeSelector": REQUIRED,
    "NodeAffinity": REQUIRED,
    "PodAffinity": REQUIRED,
    "PodAntiAffinity": REQUIRED,
    "Taints": REQUIRED,
    "Policy": REQUIRED,
    "Cordon": REQUIRED._replace(evicts_first_under=(), delayed=False, is_cordon=True),
    "Pools": OPTIONAL._replace(scales_up=True, needs_its_pool=True),
    "TopologySpread": OPTIONAL,
    "Preferences": OPTIONAL,
    "Duplicates": OPTIONAL._replace(directs_every_pod=True),
    "Load": OPTIONAL._replace(directs_every_pod=True),
}
POLICY_RULES = tuple(rule for rule, urgency in URGENCIES.items() if not urgency.is_request)
FAULT_RULES = frozenset(rule for rule, urgency in URGENCIES.items() if urgency.is_fault)
[EVICTION_RULE] = (rule for rule, urgency in URGENCIES.items() if urgency.is_eviction)
[REQUEST_RULE] = (rule for rule, urgency in URGENCIES.items() if urgency.is_request)
[CORDON_RULE] = (rule for rule, urgency in URGENCIES.items() if urgency.is_cordon)


def urgency_of(rule: str) -> Urgency:
    """A stored move may name a rule that this version lacks."""
    return URGENCIES.get(rule, REQUIRED)
