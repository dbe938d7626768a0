"""A move that is cleared, and has not begun, already counts for every other pod."""

from podberth.decisions.enforce.candidates import candidate_for
from podberth.decisions.enforce.decision import Conditions
from podberth.decisions.enforce.evaluate import evaluate
from podberth.decisions.enforce.ledger import Ledger
from podberth.decisions.enforce.progress import new_move
from tests.decisions.enforce.balance.workloads import ZONE, spread
from tests.decisions.enforce.models import EPOCH, own, pod, read
from tests.harness import build
from tests.harness.index import decoded, index
from tests.operator.enforce.scenes import HDD, SSD


class TwoApps:
    """The Deployments web and api each have one pod on the node `old`, and both must leave it."""

    def __init__(self, *objects, **template):
        policy = build.policy("p", enforce={"method": "Surge"})
        self.cluster = index(build.node("old", HDD | {ZONE: "a"}), policy, *objects)
        self.ledger, self._template = Ledger(self.cluster), template | {"nodeSelector": SSD}
        for app in ("web", "api"):
            deployment = build.deployment(app, labels={"tier": "front"}, **self._template)
            own(self.cluster, app, f"{app}-rs")
            read(self.cluster, deployment, app)
            read(self.cluster, deployment | {"kind": "ReplicaSet", "metadata": {"name": f"{app}-rs"}}, f"{app}-rs")
            self.put(app, app, "old")

    def put(self, app, name, node):
        new = decoded(pod(name, node, of=f"{app}-rs", labels={"app": app, "tier": "front"}, **self._template))
        self.ledger.observe(self.cluster.put(new), new, EPOCH)

    def candidate(self, app):
        return candidate_for(self.cluster.pods.get("default", app), self.cluster)

    def decision(self, app):
        return evaluate(self.candidate(app), self.cluster, self.ledger, Conditions(), EPOCH).decision

    def clear(self, app):
        decision = self.decision(app)
        assert not decision.hold, decision.why
        self.ledger.add(move := new_move(self.candidate(app), decision, self.cluster, self.ledger, EPOCH))
        return move


def quota(hard, used):
    body = {"spec": {"hard": {"pods": str(hard)}}, "status": {"used": {"pods": str(used)}}}
    return {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, **body}


def test_a_cleared_move_takes_quota_until_it_is_forgotten():
    apps = TwoApps(build.node("new", SSD), quota(3, used=2))
    move = apps.clear("web")
    assert apps.decision("api").hold == "Paced"
    with apps.ledger.without(move):
        assert not apps.decision("web").hold
    assert apps.decision("api").hold == "Paced"
    apps.ledger.forget(move)
    assert not apps.decision("api").hold


def test_a_replacement_that_the_quota_counts_is_not_counted_twice():
    apps = TwoApps(build.node("new", SSD), quota(4, used=2))
    apps.clear("web").begun = True
    apps.put("web", "web-new", "")
    apps.cluster.put(decoded(quota(4, used=3)))
    assert not apps.decision("api").hold


def test_a_cleared_move_takes_its_place_in_a_shared_spread():
    nodes = [build.node(zone, SSD | {ZONE: zone}) for zone in "bc"]
    apps = TwoApps(*nodes, topologySpreadConstraints=[spread(labels={"tier": "front"})])
    first_choice = apps.decision("api").replacement.node
    move = apps.clear("web")
    assert move.reserved.node == first_choice
    assert {first_choice, apps.decision("api").replacement.node} == {"b", "c"}
    apps.ledger.forget(move)
    assert apps.decision("api").replacement.node == first_choice
