"""A Deployment whose pods move on a virtual clock. The test plays Kubernetes, and `step` plays the executor."""

import msgspec

from podberth.decisions.enforce.candidates import candidate_for
from podberth.decisions.enforce.decision import Conditions
from podberth.decisions.enforce.evaluate import evaluate
from podberth.decisions.enforce.ledger import Ledger
from podberth.decisions.enforce.progress import Write, new_move, next_step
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
        self.ledger, self.conditions, self._spec = Ledger(self.cluster), Conditions(), spec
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
        self.ledger.observe(self.cluster.put(new), new, self.now)
        return new

    def remove(self, name):
        self.ledger.observe(self.cluster.remove(Pod, "default", name), None, self.now)

    def verdict(self, name):
        return self._evaluation(name).decision

    def _evaluation(self, name):
        candidate = candidate_for(self.cluster.pods.get("default", name), self.cluster)
        return evaluate(candidate, self.cluster, self.ledger, self.conditions, self.now)

    def back_off(self, name):
        found = self.cluster.pods.get("default", name)
        return self.ledger.history(found).back_off(found)

    def begin(self, name="old0", *, write=True):
        (candidate, verdict), old = self._evaluation(name), self.cluster.pods.get("default", name)
        assert not verdict.hold, verdict.why
        move = self.move = new_move(candidate, verdict, self.cluster, self.ledger, self.now)
        move.begun = True
        self.ledger.add(move)
        if write and verdict.method == "Surge":
            self.put(name, old.node, of="web", kind="Deployment", annotations={names.HANDED_OVER: "{}"})
        elif write:
            self._evict(move)
        return move

    def step(self, *, budget_refuses=False):
        """Take the next step of the last move, and return its action or else its phase."""
        move = self.move
        step = next_step(move, self.cluster, self.ledger, self.conditions, self.now)
        move.record.status = step.status
        if not move.record.is_open:
            self.ledger.close(move)
        if step.write == Write.EVICT and budget_refuses:
            move.refusal = "a budget refuses"
        elif step.write == Write.EVICT:
            self._evict(move)
        elif step.write == Write.GIVE_BACK:
            move.given_back_at = self.now
            self.put(move.spec.pod, move.spec.from_node)
        return step.status.phase if step.write == Write.NONE else step.write.name

    def restart(self):
        """A new leader knows only what the records say."""
        stored = []
        for move in list(self.ledger):
            self.ledger.close(move)
            metadata = {"name": move.record.name, "namespace": "default", "creationTimestamp": rfc3339(move.started)}
            stored.append(msgspec.json.encode({"metadata": metadata, "spec": move.spec, "status": move.status}))
        self.ledger = Ledger(self.cluster)
        self.move = self.ledger.resume(map(decode_pod_move, stored), self.now)[-1]

    def _evict(self, move):
        move.evicted = True
        self.remove(move.spec.pod)
