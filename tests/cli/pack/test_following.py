"""Ask `plan --pack` about a random cluster, run its commands, and look at what the real scheduler made of them.

PODBERTH_PACK_ROUNDS=20 tries more clusters, and larger ones. PODBERTH_PACK_SEED names the first.
"""

import os
import random
import shlex
from collections import Counter

import pytest

from tests.cli.pack.plain_clusters import plain_cluster, quantities
from tests.cli.random_sites import PRIORITY, random_site
from tests.cli.test_plan_drains import add_budgets, app_of, create, is_serving, restless
from tests.harness import build, eventually, name_of, node_of
from tests.operator.enforce.apps import NO_LIMIT
from tests.operator.enforce.scenes import History

ROUNDS, SEED = (int(os.environ.get(f"PODBERTH_PACK_{name}", "0")) for name in ("ROUNDS", "SEED"))
SITES = 4 if ROUNDS else 1


def add_plain_apps(cluster, seed):
    """Pods without rules pack tightly, so that most moves must name their node."""
    dice = random.Random(seed)
    plain = plain_cluster(seed, dice.randint(5, 12) if ROUNDS else 4, most_pods=70 if ROUNDS else 10)
    zones = dice.choice(["", "abc"])
    if seed % 4 == 1:
        pools = [{"name": "even", "replicas": 1, "nodeSelector": {"half": "0"}}]
        pools.append({"name": "odd", "nodeSelector": {"half": "1"}})
        cluster.apply_policy(build.policy("pools", {"tier": "pooled"}, place={"pools": pools, "wait": "1s"}))
    for number, (name, size) in enumerate(plain.nodes.items()):
        labels = {"site": "plain", "half": str(number % 2), build.ZONE: zones[number % 3] if zones else None}
        cluster.add_node(name, labels, allocatable=quantities(size))
    for number, (size, hosts) in enumerate(plain.apps):
        options = {"requests": quantities(size), "nodeSelector": {"site": "plain"}}
        options["labels"] = {"tier": "pooled"} if number < 4 else {}
        if seed % 4 == 3 and number % 2:
            options["tolerations"] = [{"operator": "Exists"}]
        create(cluster, "Deployment", f"app{number}", len(hosts), options)


@pytest.mark.timeout(900)
@pytest.mark.parametrize("seed", range(SEED, SEED + (ROUNDS or 1)))
def test_the_commands_empty_the_nodes_and_leave_no_pod_pending(cluster, start_operator, podberth, seed):
    start_operator(NO_LIMIT)
    sites = [random_site(seed * SITES + number, priorities=True) for number in range(SITES)]
    for each in (PRIORITY, *(node for site in sites for node in site.nodes)):
        cluster.create(each)
    for app in (app for site in sites for app in site.apps):
        create(cluster, *app)
    add_plain_apps(cluster, seed)
    eventually(lambda: restless(cluster), equals=[], seconds=120)
    add_budgets(cluster, [budget for site in sites for budget in site.budgets])
    if seed % 3 == 2:
        cluster.apply_policy(build.policy("drains", enforce={"rules": ["Drain", "Cordon"]}))
    before, history = Counter(map(app_of, cluster.list("Pod"))), History(cluster)

    answer = podberth("plan", "--pack", "--kubeconfig", cluster.kubeconfig, "-o", "json").json()
    pack = answer["pack"]
    print(answer["summary"], f"{pack['directed']} name their node.")
    assert pack["moves"]
    for command in pack["commands"]:
        program, *args = shlex.split(command)
        if program == "kubectl":
            assert args[0] == "cordon"
            for node in args[1:]:
                cluster.cordon(node)  # It adds the taint too, for which no controller runs here.
        else:
            result = podberth(*args, "--timeout", "40s", "--kubeconfig", cluster.kubeconfig)
            assert result.status == 0, "\n".join([command, result.out, result.err, *pack["commands"]])

    eventually(lambda: Counter(map(app_of, filter(is_serving, cluster.list("Pod")))), equals=before)
    eventually(
        lambda: [name_of(pod) for pod in cluster.list("Pod") if node_of(pod) in ("", None, *pack["nodes"])], equals=[]
    )
    assert all(extremes.fewest_ready for extremes in history.extremes().values())
    # Under the rule Cordon, a surge may land on a node that is cordoned a moment later. No request may be undone.
    undone = {move["spec"]["rule"] for move in cluster.list("PodMove") if move["status"]["phase"] == "Undone"}
    assert undone <= {"Cordon"}
