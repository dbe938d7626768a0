"""`audit` has every pod that `status` counts as held."""

import pytest

from tests.cli.dumps import deployed
from tests.cli.evictions import DRAIN, PAUSE, held, surging
from tests.decisions.enforce.balance.workloads import prefers
from tests.harness import build, eventually
from tests.operator.enforce.scenes import CAREFUL, HDD, RECREATE, SSD

A, B = build.node("a"), build.node("b", SSD)
CORDONED = A | {"spec": {"unschedulable": True}}
CORDON = build.policy("cordon", enforce={"rules": ["Cordon"]})
WEB = deployed("web", "a")
CASES = {
    "no room": ([CORDONED, CORDON, *WEB], "Cordon", "stays on a although it runs on a cordoned node: "),
    "a pause": ([CORDONED, B, CORDON, PAUSE, *WEB], "Cordon", "moves are paused"),
    "what only the operator knows": ([CORDONED, B, CORDON, *WEB], "Cordon", "is still on a although"),
    "an eviction": ([A, B, DRAIN, *held(WEB)], "Drain", "is being evicted by alice"),
    "a dry run's pool": (
        [A, B, build.policy("pool", mode="DryRun", place={"nodeSelector": SSD}, enforce={}), *WEB],
        "Policy",
        "disk=ssd",
    ),
}


@pytest.mark.parametrize(("objects", "rule", "words"), CASES.values(), ids=CASES)
def test_a_pod_that_waits_to_move_is_one_finding(ask, objects, rule, words):
    (finding,) = ask(objects, "audit")["findings"]
    assert (finding["name"], finding["rule"], finding["reason"]) == ("web-0", rule, "MoveWaiting")
    assert words in finding["message"]


@pytest.mark.parametrize(
    "objects", [[CORDONED, B, *WEB], [A, B, DRAIN, *surging(WEB, "b")]], ids=["no policy", "its move has begun"]
)
def test_other_pods_are_none(ask, objects):
    assert ask(objects, "audit")["findings"] == []


def test_the_pods_that_an_operator_holds_are_all_in_the_audit(identity, cluster, start_operator, podberth):
    def ask(*question):
        return podberth(*question, "-o", "json", "--kubeconfig", cluster.kubeconfig).json()

    start_operator("--max-evictions-per-minute=0", "--lease-duration=5s")
    cluster.add_node("a", SSD)
    rules = {"capped": "Cordon", "recreated": "Cordon", "tried": "Cordon", "keen": "Preferences"}
    options = {"recreated": {"spec": RECREATE}, "keen": {"affinity": prefers((50, {"spot": "yes"}))}}
    for app, rule in rules.items():
        mode = "DryRun" if app == "tried" else "Active"
        cluster.create(build.policy(app, {"app": app}, mode=mode, enforce={"rules": [rule], "after": "0s"}))
        cluster.create(build.deployment(app, **options.get(app, {})))
    cluster.create(build.pod("bare", nodeSelector=SSD, annotations=CAREFUL))
    eventually(lambda: cluster.placement(), equals=["a"] * 5)
    cluster.add_node("b", SSD | {"spot": "yes"})
    cluster.cordon("a")
    cluster.label("a", HDD)

    def holds():
        return {pod["name"]: group["reason"] for group in ask("status")["held"] for pod in group["examples"]}

    expected = ["CannotSurge", "DryRun", "NotReplaceable", "RateLimited", "RateLimited"]
    eventually(lambda: sorted(holds().values()), equals=expected)
    findings = ask("audit", "-A")["findings"]
    assert sorted(finding["name"] for finding in findings if finding["kind"] == "Pod") == sorted(holds())
