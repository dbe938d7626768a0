"""One round of the day: fresh workloads in a namespace of their own, changes, and then quiet."""

import itertools
import random
import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from tests.harness import ApiError, build, eventually, is_ready, name_of, node_of
from tests.harness.chart import NAMESPACE
from tests.operator.random_day import admission, rest
from tests.operator.random_day.askers import Askers
from tests.operator.random_day.changes import CHANGES, deal
from tests.operator.random_day.history import History
from tests.operator.random_day.oracle import labels_of, uid_of
from tests.operator.random_day.workloads import BUDGETS, NODES, POLICIES, WORKLOADS, quota, workload

_STEP_SECONDS = 0.4
_TICK_SECONDS = 0.1
_PATIENCE_SECONDS = 75


class Sequel(NamedTuple):
    due: float
    words: str
    call: Callable
    may_stay: bool  # Whether the round can end without it, and leave podberth to rest in a broken cluster.


class Round:
    """Owns the round's objects, and the account of what the test itself did to them."""

    def __init__(self, cluster, operator, seed, closed_port):
        self.cluster, self.operator, self.seed, self.closed_port = cluster, operator, seed, closed_port
        cluster.namespace = cluster.add_namespace()
        self.history, self.started = History(cluster), time.monotonic()
        self.askers = Askers(cluster, self.history)
        self.acts, self.changes, self.kills = [], Counter(), []
        self.deleted_pods, self.deleted_records, self.edited_records, self.doomed = set(), set(), set(), set()
        self.last_change = self.end = 0  # Revisions.
        self.unrest = []  # What was still going on when patience ran out.
        self._sequels, self._waiting, self._left_undone, self._struck = [], [], [], set()
        self._node_numbers = itertools.count()

    def populate(self):
        for row in NODES:
            self.add_node(row)
        self.cluster.apply(quota(3))
        for name, spec in BUDGETS.items():
            self.cluster.create(build.disruption_budget(name, **spec))
        policies = [build.policy(name, **spec) for name, spec in POLICIES.items()]
        for policy in policies:  # All at once, since the operator takes a moment to report on each.
            self.cluster.apply(policy)
        for policy in policies:
            self.cluster.apply_policy(policy)
        for name in WORKLOADS:
            self.cluster.create(workload(name))
        eventually(self._has_started, seconds=90, message="each workload has a Ready pod")

    def make_changes(self, seconds):
        """The seed fixes the kinds of change and their order. What each one hits depends on timing too."""
        dice = random.Random(self.seed)
        for name in itertools.islice(deal(dice), int(seconds / _STEP_SECONDS)):
            own_dice = random.Random(dice.random())
            if CHANGES[name].in_a_move:
                self._waiting.append((name, own_dice))
            else:
                self._make(name, own_dice)
            for _ in range(round(_STEP_SECONDS / _TICK_SECONDS)):
                self._tick()
        self._waiting.clear()
        self._left_undone = [sequel for sequel in self._sequels if sequel.may_stay and dice.random() < 0.5]
        self._sequels = [sequel._replace(due=0) for sequel in self._sequels if sequel not in self._left_undone]
        self._tick()
        self.last_change = self.cluster.plane.etcd.revision()
        self._note("the changes stop")

    def await_rest(self, quiet_seconds):
        eventually(lambda: self._tick() or self._is_led(), seconds=_PATIENCE_SECONDS, message="an operator leads")
        since = time.monotonic()
        while True:
            self._tick()
            self.end = self.cluster.plane.etcd.revision()
            self.unrest = rest.unrest(self, max([since, *self.kills]), quiet_seconds)
            if not self.unrest or time.monotonic() > since + quiet_seconds + _PATIENCE_SECONDS:
                return

    def clear(self):
        """The next round gets new workloads, which no back-off holds."""
        self.history.close()
        for sequel in self._left_undone:
            self._attempt(sequel.call)
        for kind in ("PlacementPolicy", "Deployment", "StatefulSet", "Node"):
            for body in self.cluster.list(kind):
                self.cluster.delete(body)
        self.cluster.delete("Namespace", self.cluster.namespace)
        eventually(lambda: self.cluster.list("Pod"), equals=[], seconds=_PATIENCE_SECONDS)

    def later(self, seconds, words, call, *, may_stay=False):
        self._sequels.append(Sequel(time.monotonic() + seconds, words, call, may_stay))

    def add_node(self, row):
        self.cluster.add_node(f"node-{next(self._node_numbers)}", **row)

    def delete_pod(self, pod, grace=None):
        self.deleted_pods.add(uid_of(pod))
        self.cluster.delete(pod, grace=grace)
        return name_of(pod)

    def kill_leader(self):
        """Once in a round, which would otherwise be spent without a leader."""
        if self.kills:
            return None
        self.operator.kill()
        # A Lease that is short enough to wait for would lapse on a busy machine.
        self.cluster.delete("Lease", "podberth", namespace=NAMESPACE)
        self._restart()
        return "and start it again"

    def _restart(self):
        self.kills.append(time.monotonic())
        self.operator.start(wait=False)

    def _is_led(self):
        return self.operator.ready() and self.operator.metric("podberth_leader")

    def _has_started(self):
        world = self.history.world()
        return all(any(map(is_ready, world.pods_of(name))) for name in WORKLOADS)

    def _tick(self):
        time.sleep(_TICK_SECONDS)  # This paces the day, and waits for nothing.
        if not self.operator.running:
            self._note(f"the operator ended by itself with status {self.operator.wait()}")
            self.changes["the operator ended by itself"] += 1
            self._restart()
        for sequel in [sequel for sequel in self._sequels if sequel.due <= time.monotonic()]:
            self._sequels.remove(sequel)
            if sequel.words:
                self._note(sequel.words)
            self._attempt(sequel.call)
        self._play_nodes()
        self._strike_moves()

    def _play_nodes(self):
        """Fragile pods crash soon after they are Ready. The controller manager would take a minute over a lost node."""
        world = self.history.world()
        for pod in world.pods:
            if node_of(pod) in self.doomed and node_of(pod) not in world.nodes:
                self.delete_pod(pod, grace=0)
            elif is_ready(pod) and node_of(pod) in world.nodes and uid_of(pod) not in self._struck:
                self._struck.add(uid_of(pod))
                is_fragile = labels_of(pod).get("crashes-on", "") == world.labels_at(pod).get("capacity")
                # The first pods are spared, so that the workload has something to lose.
                if is_fragile and self.changes:
                    self.later(0.7, f"{name_of(pod)} crashes", lambda pod=pod: self.cluster.set_pod_ready(pod, False))

    def _strike_moves(self):
        """Most moves are struck by one change at most, and some by more."""
        moves = [move for move in self.history.moves() if move.is_open and move.first_write] if self._waiting else []
        for name, dice in list(self._waiting):
            fresh = [move for move in moves if move.name not in self._struck or dice.random() < 0.02]
            if fresh and self._make(name, dice, move := dice.choice(fresh)):
                self._struck.add(move.name)
                self._waiting.remove((name, dice))

    def _make(self, name, dice, *move):
        at = time.monotonic()
        if words := self._attempt(lambda: CHANGES[name].make(self, dice, *move)):
            self.changes[name] += 1
            self.acts.append((at, f"{name}: {words}"))
        return words

    def _note(self, words):
        self.acts.append((time.monotonic(), words))

    @staticmethod
    def _attempt(call):
        """Its target may have just gone, or the test's own admission may be in the way."""
        try:
            return call()
        except ApiError as error:
            if error.status == 404 or any(words in str(error) for words in admission.REFUSALS):
                return None
            raise
