"""A pod that should move, and why: what the reasons give and `evaluate` takes."""

from typing import NamedTuple

from podberth.decisions.enforce.directives import Directive, Mode
from podberth.decisions.matching import Matched
from podberth.model.messages import Breach
from podberth.model.moves import PodMove
from podberth.model.objects import Pod
from podberth.model.reasons import URGENCIES, Urgency
from podberth.scheduling.node_index import NodeSet


class Candidate(NamedTuple):
    pod: Pod
    directive: Directive
    breaches: tuple[Breach, ...]  # The most urgent comes first.
    matched: Matched  # Its policies, with the one that gave the directive taken to be Active.
    wanted: NodeSet | None = None  # The only nodes that would be an improvement, if not every node that fits.
    others: tuple["Candidate", ...] = ()  # The same pod under the rules that other policies supply.
    request: PodMove | None = None  # The record of the eviction or the request that calls for the move.

    def __str__(self) -> str:
        return " and ".join(breach.message for breach in self.breaches)

    @property
    def with_others(self) -> tuple["Candidate", ...]:
        return self, *self.others

    @property
    def rule(self) -> str:
        return self.breaches[0].rule

    @property
    def rules(self) -> tuple[str, ...]:
        return tuple(breach.rule for breach in self.breaches)

    @property
    def urgency(self) -> Urgency:
        return URGENCIES[self.rule]

    @property
    def is_delayed(self) -> bool:
        return all(URGENCIES[rule].delayed for rule in self.rules)

    @property
    def is_capped(self) -> bool:
        """Whether it counts towards the limit a minute. A pod that has no node serves nobody."""
        return bool(self.pod.node) and not self.urgency.is_eviction

    @property
    def may_evict_first(self) -> bool:
        """If it cannot surge."""
        asked = self.request.spec.request if self.request else None
        return asked.evict if asked else self.directive.settings.method in self.urgency.evicts_first_under

    @property
    def needs_replacement(self) -> bool:
        """Whether it moves only if its replacement can run. `Always` lifts that, for a required rule alone."""
        return self.directive.mode != Mode.ALWAYS or not self.urgency.is_fault
