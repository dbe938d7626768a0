"""A pod that should move, and why: what every source gives and `evaluate` takes."""

from typing import NamedTuple

from podberth.decisions.enforce.directives import Directive, Mode
from podberth.decisions.matching import Matched
from podberth.model.messages import Breach, Rule
from podberth.model.objects import Pod
from podberth.model.policy import SURGE_ONLY_RULES
from podberth.scheduling.node_index import NodeSet


class Candidate(NamedTuple):
    pod: Pod
    directive: Directive
    breaches: tuple[Breach, ...]  # Required rules come first.
    matched: Matched  # Its policies, with the one that gave the directive taken to be Active.
    wanted: NodeSet | None = None  # The only nodes that would be an improvement, if not every node that fits.

    def __str__(self) -> str:
        return " and ".join(breach.message for breach in self.breaches)

    @property
    def rule(self) -> Rule:
        return self.breaches[0].rule

    @property
    def rules(self) -> tuple[Rule, ...]:
        return tuple(breach.rule for breach in self.breaches)

    @property
    def breaks_a_required_rule(self) -> bool:
        return self.rule not in SURGE_ONLY_RULES

    @property
    def needs_replacement(self) -> bool:
        """Whether it moves only if its replacement can run. `Always` lifts that, for a required rule alone."""
        return self.directive.mode != Mode.ALWAYS or not self.breaks_a_required_rule
