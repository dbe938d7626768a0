"""On a random cluster, `plan`, `audit` and the operator move the same pods and hold the others for the same reasons."""

import os
import random

from podberth.model import names
from tests.harness import build, eventually, name_of
from tests.operator.enforce.apps import NO_LIMIT, App
from tests.operator.enforce.scenes import RECREATE, told

SEED = int(os.environ.get("PODBERTH_AGREEMENT_SEED", "1"))
KINDS = [{}, {}, {"spec": RECREATE}, {"kind": build.stateful_set}]
POLICIES = [{}, {}, {"method": "Surge"}, {"method": "Evict"}, {"protect": ["LocalData"]}, {"evict": "Always"}]
TEMPLATES = [
    {},
    {},
    {"annotations": {names.DO_NOT_DISRUPT: "true"}},
    {"volumes": [{"name": "scratch", "emptyDir": {}}]},
    {"metadata": {"annotations": {names.ENFORCE: "Never"}}},
]
OBSTACLES = [
    lambda app: None,
    lambda app: None,
    lambda app: app.cluster.taint(app.new_node, "busy:NoSchedule"),
    lambda app: app.cluster.patch(app.policy, {"spec": {"mode": "DryRun"}}),
    lambda app: app.cluster.create(build.disruption_budget(app.name, minAvailable=1)),
    lambda app: app.cluster.create(build.disruption_budget(app.name, minAvailable=2)),
]


def test_plan_audit_and_the_operator_agree(cluster, start_operator, podberth):
    choose = random.Random(SEED).choice
    apps = [App(cluster, f"app{n}", enforce=choose(POLICIES), **choose(KINDS), **choose(TEMPLATES)) for n in range(30)]
    for app in apps:
        choose(OBSTACLES)(app.start())
    budgets = "PodDisruptionBudget"
    eventually(lambda: all(budget["status"]["currentHealthy"] for budget in cluster.list(budgets)))
    live = ("--kubeconfig", cluster.kubeconfig, "-o", "json")
    flags = [word for app in apps for word in ("--label", f"{app.old_node}:pool-")]
    planned = {action["name"]: action for action in podberth("plan", *flags, *live).json()["actions"]}
    for app in apps:
        app.displace()
    fixes = {finding["name"]: finding["fix"] for finding in podberth("audit", *live).json()["findings"]}

    start_operator(NO_LIMIT)
    for app in apps:
        [pod] = app.old
        action, fix = planned[name_of(pod)], fixes[name_of(pod)]
        if action["action"] == "evict":
            assert eventually(app.moves)[0]["spec"]["method"] == action["method"]
            assert "let the operator evict it" in fix
        else:
            message = told(cluster, pod, action["reason"])
            assert message == action["message"]
            assert action["reason"] == "DryRun" or message.partition(f"pool={app.name}: ")[2].rstrip(".") in fix
            assert app.moves() == []
    assert len({action["reason"] for action in planned.values()}) >= 5
