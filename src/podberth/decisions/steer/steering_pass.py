"""The steering pass, which the operator and the commands share: each DaemonSet's nodes and its template."""

import math
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from podberth.decisions.merge import without_required_pod_rules
from podberth.decisions.steer.choice import Choice, Timers, choose, would_strand
from podberth.decisions.steer.opt_in import Limits, OptIns, Steering, find_opt_ins, steer_key, steering_under
from podberth.decisions.steer.template import Template, steered_template, unsteered_template
from podberth.model.objects import DaemonSet
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet

_DEFAULT_LIMITS = Limits()


class Decision(NamedTuple):
    steering: Steering | None  # None if the DaemonSet has not opted in.
    choice: Choice  # The nodes for its label or, if it has not opted in, those that its controller picks.
    template: Template
    postponed: bool = False  # Opting in would remove every one of its daemons, so the template is not steered yet.


class SteeringPass:
    """Remembers each choice, because the DaemonSets that depend on it must see it before its labels are written.

    With `skip_delays`, it answers as if `remove-after` had passed. `on_change` gets the key of a choice that changed.
    """

    def __init__(
        self,
        cluster: Cluster,
        limits: Limits = _DEFAULT_LIMITS,
        *,
        skip_delays: bool = False,
        on_change: Callable[[str], None] = lambda key: None,
    ) -> None:
        self._cluster, self._limits, self._skip_delays, self._on_change = cluster, limits, skip_delays, on_change
        self.opt_ins = find_opt_ins(cluster, limits)
        self._timers: dict[str, Timers] = {}
        self._chosen: dict[str, NodeSet] = {}
        self._up_to_date: set[str] = set()

    def refresh_opt_ins(self) -> None:
        self.opt_ins = find_opt_ins(self._cluster, self._limits)

    def invalidate(self, key: str) -> None:
        """Something that this DaemonSet's choice depends on has changed."""
        self._up_to_date.discard(key)

    def forget(self, key: str) -> None:
        self.invalidate(key)
        self._timers.pop(key, None)
        self._chosen.pop(key, None)

    def decide(self, daemon_set: DaemonSet, now: float = 0.0) -> Decision:
        steering = self.opt_ins.steered.get(steer_key(daemon_set.namespace, daemon_set.name))
        if steering is None:
            return Decision(None, stock_choice(daemon_set, self._cluster), unsteered_template(daemon_set))
        choice = self._choose(steering, now)
        if would_strand(daemon_set, choice, self._cluster):
            return Decision(steering, choice, unsteered_template(daemon_set), postponed=True)
        return Decision(steering, choice, steered_template(steering))

    def _choose(self, steering: Steering, now: float) -> Choice:
        """The DaemonSets that it depends on are decided first, so that it never starts where it must leave again."""
        key = steering.key
        self._up_to_date.add(key)
        for other in self.opt_ins.depends_on[key]:
            if other not in self._up_to_date:
                self._choose(self.opt_ins.steered[other], now)
        if self._skip_delays and steering.remove_after < math.inf:
            steering = steering._replace(remove_after=0.0)
        choice = choose(steering, self.opt_ins, self._cluster, self._timers.get(key, {}), now, self._chosen)
        if self._chosen.get(key) != choice.nodes:
            self._on_change(key)
        self._timers[key], self._chosen[key] = choice.timers, choice.nodes
        return choice


def stock_choice(daemon_set: DaemonSet, cluster: Cluster, *, with_pod_rules: bool = False) -> Choice:
    """What the DaemonSet controller does without a steering key: it heeds node rules and taints, not pod affinity."""
    template = daemon_set.template.with_placement(unsteered_template(daemon_set).placement)
    steering = steering_under(replace(daemon_set, template=template), (), [])._replace(remove_after=0.0)
    if not with_pod_rules:
        steering = steering._replace(rules=without_required_pod_rules(steering.rules))
    return choose(steering, OptIns({}, {steering.key: frozenset({daemon_set.uid})}, {}), cluster, {}, 0.0)
