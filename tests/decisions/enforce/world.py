"""A Deployment whose pods move on a virtual clock. The test plays Kubernetes, and `step` plays the executor."""

import msgspec

from podberth.decisions.enforce.decision import Conditions
from podberth.decisions.enforce.evaluate import evaluate
from podberth.decisions.enforce.moves import Moves
from podberth.decisions.enforce.progress import Write, new_move, next_step
from podberth.decisions.enforce.sources import candidate_for
from podberth.model import names
from podberth.model.moves import decode_pod_move
from podberth.model.objects import Pod
from podberth.model.wire import rfc3339
from tests.decisions.enforce.models import EPOCH, deploy, pod
from tests.harness import build
from tests.harness.index import decoded, index
from tests.operator.enforce.scenes import HDD, SSD

WEB = {"labels": {"app": "web"}, "nodeSelector": SSD}


class World:
    def __init__(self, replicas=1, *, spec=None, **enforce):
        nodes = build.node("a", HDD), build.node("b", SSD)
        self.cluster, self.now = index(*nodes, build.policy("p", enforce=enforce)), EPOCH + 10
        self.moves, self.conditions, self._spec = Moves(self.cluster), Conditions(), spec
        self.deploy(replicas)
        for number in range(replicas):
            self.put(f"old{number}", "a")
        self.now += 10

    def deploy(self, replicas, **options):
        deploy(self.cluster, replicas, **WEB | {"spec": self._spec} | options)

    def put(self, name, node, **options):
        known = self.cluster.pods.get("default", name)
        body = pod(name, node, **WEB | options)
        body["metadata"]["creationTimestamp"] = rfc3339(known.created if known else self.now)
        new = decoded(body)
        self.moves.observe(self.cluster.put(new), new, self.now)
        return new

    def remove(self, name):
        self.moves.observe(self.cluster.remove(Pod, "default", name), None, self.now)

    def verdict(self, name):
        candidate = candidate_for(self.cluster.pods.get("default", name), self.cluster)
        return evaluate(candidate, self.cluster, self.moves, self.conditions, self.now)

    def begin(self, name="old0", *, write=True):
        verdict, old = self.verdict(name), self.cluster.pods.get("default", name)
        assert not verdict.hold, verdict.why
        move = self.move = new_move(candidate_for(old, self.cluster), verdict, self.cluster, self.moves, self.now)
        move.begun = True
        self.moves.add(move)
        if write and verdict.method == "Surge":
            self.put(name, old.node, of="web", kind="Deployment", annotations={names.HANDED_OVER: "{}"})
        elif write:
            self._evict(move)
        return move

    def step(self, *, budget_refuses=False):
        """Take the next step of the last move, and return its action or else its phase."""
        move = self.move
        step = next_step(move, self.cluster, self.moves, self.conditions, self.now)
        move.record.status = step.status
        if not move.record.is_open:
            self.moves.close(move)
        if step.action == Write.EVICT and budget_refuses:
            move.refusal = "a budget refuses"
        elif step.action == Write.EVICT:
            self._evict(move)
        elif step.action == Write.GIVE_BACK:
            move.given_back_at = self.now
            self.put(move.spec.pod, move.spec.from_node)
        return step.status.phase if step.action == Write.NONE else step.action.name

    def restart(self):
        """A new leader knows only what the records say."""
        stored = []
        for move in list(self.moves):
            self.moves.close(move)
            metadata = {"name": move.record.name, "namespace": "default", "creationTimestamp": rfc3339(move.started)}
            stored.append(msgspec.json.encode({"metadata": metadata, "spec": move.spec, "status": move.status}))
        self.moves = Moves(self.cluster)
        self.move = self.moves.resume(map(decode_pod_move, stored), self.now)[-1]

    def _evict(self, move):
        move.evicted = True
        self.remove(move.spec.pod)
