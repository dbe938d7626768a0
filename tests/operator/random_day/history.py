"""Every version of every object of a round, in the order of etcd's revisions, and the moves that they tell of."""

import itertools
import math
import time
from bisect import bisect_right
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from typing import NamedTuple

from tests.harness import condition, eventually, name_of
from tests.operator.enforce.apps import FINAL_PHASES, controller_kind
from tests.operator.journal import Entry, Journal, evicted, leaving
from tests.operator.random_day.askers import Answer
from tests.operator.random_day.oracle import World, app_of, uid_of

LAG_SECONDS = 2.0  # A change can land after podberth's last look, while its write is on the way.
_IN_A_WORLD = ("Node", "Pod", "PlacementPolicy", "Deployment", "ReplicaSet", "StatefulSet")
_OBSTACLES = ("Namespace", "ResourceQuota", "ValidatingWebhookConfiguration")
_KINDS = (*_IN_A_WORLD, *_OBSTACLES, "PodMove", "Event")


def grace_of(pod):
    return pod["metadata"].get("deletionGracePeriodSeconds")


def is_handed_over(pod):
    return controller_kind(pod) == "Deployment"


class Incident(NamedTuple):
    """One thing for an invariant to judge."""

    app: str
    entry: Entry
    about: object = None


class Life(list):
    """The entries of one object."""

    def __init__(self, entries, all_asks):
        super().__init__(entries)
        self._all_asks = all_asks

    @property
    def asks(self):
        return [ask for ask in self._all_asks if uid_of(ask.pod) == uid_of(self[0].body)]

    def answered(self, answer):
        return [ask for ask in self.asks if ask.answer == answer and not ask.is_dry_run]

    def last_before(self, revision):
        return next(entry for entry in reversed(self) if entry.version < revision)

    def at(self, revision):
        """Its body then, or None if it was not there or was being deleted."""
        position = bisect_right(self, revision, key=lambda entry: entry.version)
        entry = self[position - 1] if position else None
        return entry.body if entry and not leaving(entry.type, entry.body) else None

    def first(self, test):
        return next((entry for entry in self if test(entry)), None)

    @property
    def departure(self):
        return self.first(lambda entry: leaving(entry.type, entry.body))

    @property
    def any_eviction(self):
        return self.first(lambda entry: leaving(entry.type, entry.body) and evicted(entry.type, entry.body))

    @property
    def eviction(self):
        """One that podberth sent. A pod that was leaving already keeps its grace period, so there the time tells."""
        if entry := self.any_eviction:
            is_first = entry is self.departure and grace_of(entry.body)
            for ask in self.answered(Answer.PASSED):
                if grace_of(entry.body) == ask.grace if is_first else entry.version in ask.revisions:
                    return None
        return entry

    @property
    def held_eviction(self):
        """One that podberth sent for someone whom it had refused."""
        entry = self.eviction
        return entry if entry and any(grace_of(entry.body) == ask.grace for ask in self.answered(Answer.HELD)) else None

    @property
    def own_eviction(self):
        """One that podberth decided on. If the pod was leaving already, nothing shows for whom it was sent."""
        is_moot = self.eviction is not self.departure and self.answered(Answer.HELD)
        return None if self.held_eviction or is_moot else self.eviction

    @property
    def preemption(self):
        return self.first(lambda e: condition(e.body, "DisruptionTarget").get("reason") == "PreemptionByScheduler")

    @property
    def hand_overs(self):
        return [new for old, new in itertools.pairwise(self) if is_handed_over(new.body) > is_handed_over(old.body)]

    @property
    def returns(self):
        return [new for old, new in itertools.pairwise(self) if is_handed_over(new.body) < is_handed_over(old.body)]


class Move:
    """A PodMove beside the life of its pod. One that is deleted and written again is still one move."""

    def __init__(self, record, pods):
        self.record, self.began, self.name = record, record[0], name_of(record[0].body)
        self.ended = record.first(lambda entry: entry.body["status"]["phase"] in FINAL_PHASES)
        self.spec, self.status = (self.ended or record[-1]).body["spec"], (self.ended or record[-1]).body["status"]
        self.eviction = record.first(lambda entry: "eviction" in entry.body["spec"])  # From then on it holds one.
        self.release = record.first(lambda entry: "releasedAt" in entry.body["status"]) or self.ended
        self.rule, self.method, self.phase = self.spec.get("rule"), self.spec.get("method"), self.status["phase"]
        self.pod, self.replacement = pods.get(self.spec["podUid"]), pods.get(self.status.get("replacementUid"))
        self.app = self.spec["workload"]["name"] if "workload" in self.spec else app_of(self.pod[0].body)
        self.cleared = record.first(lambda entry: "method" in entry.body["spec"]) or self.began
        self.is_open = record[-1].type != "DELETED" and record[-1].body["status"]["phase"] not in FINAL_PHASES
        self.last = self.ended or (None if self.is_open else record[-1])

    def is_open_at(self, revision):
        return self.began.version < revision < (self.last.version if self.last else math.inf)

    def spans(self, entry):
        return bool(entry) and self.is_open_at(entry.version)

    @property
    def started(self):
        return datetime.fromisoformat(self.spec["startedAt"]).timestamp()

    @property
    def first_write(self):
        """The hand-over or the eviction that set it going, if it came to that. A mere request has no method."""
        writes = [*self.pod.hand_overs, self.pod.eviction] if self.pod and self.method else []
        return next(filter(self.spans, writes), None)


class History(ExitStack):
    """Owns the watches, which must start before the round creates anything."""

    def __init__(self, cluster):
        super().__init__()
        self._cluster, self._lives = cluster, {kind: {} for kind in _KINDS}
        self.asks = []  # The evictions that the test asked for.
        self.requests = {}  # The moves that it asked for, by the names of their records.
        self._before = {uid_of(body) for kind in _KINDS for body in cluster.list(kind)}
        self._journals = [self.enter_context(Journal(cluster, kind, partial(self._take, kind))) for kind in _KINDS]

    def _take(self, kind, change, body):
        body["metadata"].pop("managedFields", None)
        if kind == "PodMove":
            body.setdefault("status", {"phase": "Pending"})
        entry, lives = Entry(change, body, time.monotonic()), self._lives[kind]
        key = name_of(body) if kind == "PodMove" else uid_of(body)
        lives[key] = Life([*lives.get(key, ()), entry], self.asks)  # A new list: another thread reads the old one.

    def catch_up(self):
        """Wait until every watch has delivered all that has happened so far."""

        def has(kind, listed):
            assert not any(journal.entries for journal in self._journals)  # This raises if a watch has a gap.
            seen = {uid_of(entry.body): entry.version for entry in self.entries(kind)}
            return all(seen.get(uid_of(body), 0) >= int(body["metadata"]["resourceVersion"]) for body in listed)

        for kind in _KINDS:
            listed = [body for body in self._cluster.list(kind) if uid_of(body) not in self._before]
            eventually(partial(has, kind, listed), seconds=60, message=f"the watch on {kind} is current")

    @staticmethod
    def wall_time(entry):
        return entry.seen_at + time.time() - time.monotonic()

    def lives(self, kind):
        return dict(self._lives[kind])

    def entries(self, *kinds):
        found = (entry for kind in kinds for life in self.lives(kind).values() for entry in life)
        return sorted(found, key=lambda entry: entry.version)

    def bodies(self, kind, revision=math.inf):
        return [body for life in self.lives(kind).values() if (body := life.at(revision))]

    def world(self, revision=math.inf):
        nodes, pods, policies, deployments, *controllers = (self.bodies(kind, revision) for kind in _IN_A_WORLD)
        by_uid = {uid_of(body): body for body in itertools.chain(*controllers)}
        replicas = {name_of(body): body["spec"]["replicas"] for body in (*deployments, *controllers[-1])}
        return World({name_of(n): n for n in nodes}, pods, {name_of(p): p for p in policies}, by_uid, replicas)

    def moments(self, entry, since=None):
        """The revisions that podberth may have acted on, from just before this entry back to a lag before `since`."""
        earliest, changes = (since or entry).seen_at - LAG_SECONDS, self.entries(*_IN_A_WORLD, *_OBSTACLES)
        recent = [e.version for e in changes if e.version < entry.version and e.seen_at > earliest]
        return [revision - 1 for revision in (entry.version, *reversed(recent))]

    def worlds(self, entry, since=None):
        return map(self.world, self.moments(entry, since))

    def moves(self):
        records, pods = self.lives("PodMove"), self.lives("Pod")
        return sorted((Move(record, pods) for record in records.values()), key=lambda move: move.began.version)

    def move_at(self, entry):
        """The move that was open for this entry's pod."""
        own = (move for move in self.moves() if move.spec["podUid"] == uid_of(entry.body))
        return next((move for move in own if move.method and move.spans(entry)), None)

    def events(self):
        """podberth's Events about pods, each as it was first written."""
        firsts = (life[0] for life in self.lives("Event").values())
        about_pods = (entry for entry in firsts if entry.body["involvedObject"]["kind"] == "Pod")
        return [entry for entry in about_pods if "podberth" in entry.body.get("reportingComponent", "")]

    def pod_incidents(self, find):
        """`find` gives the entries of interest in the life of a pod."""
        lives = self.lives("Pod").values()
        return [Incident(app_of(entry.body), entry, life) for life in lives for entry in find(life) if entry]

    def move_incidents(self, test=lambda _move: True):
        return [Incident(move.app, move.began, move) for move in self.moves() if test(move)]
