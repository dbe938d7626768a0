"""Upgrading and uninstalling, with work under way."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from e2e.apps import IN_POOL, SURGED, agent_beside, idle
from e2e.cluster import PATIENCE, soon
from podberth import __version__
from tests.harness import build, name_of
from tests.harness.chart import CHART, NAMESPACE


def hold_a_pod(cluster, image):
    follow = {"podSelector": {"matchLabels": {"app": "absent"}}}
    cluster.apply_policy(build.policy("wait", {"app": "held"}, place={"follow": follow, "wait": "1h"}))
    held = cluster.create(build.pod("held", **idle(image)))
    assert held["spec"]["schedulingGates"]
    return held


def test_an_uninstall_in_the_middle_of_a_surge_undoes_it_and_leaves_nothing(podberth, cluster, image, start_web):
    web = start_web(gated=True)
    cluster.wait_pods(cluster.create(agent_beside("client", image)))
    hold_a_pod(cluster, image)
    cluster.apply_policy(build.policy("web", {"app": "web"}, enforce={"after": "0s"}))
    replica = podberth.replicas()[0]
    web.lose_label()
    web.surging()

    with ThreadPoolExecutor() as background:
        uninstalling = background.submit(podberth.uninstall)
        soon(lambda: cluster.get("Lease", "podberth", namespace=NAMESPACE)["spec"]["holderIdentity"].endswith("stall"))
        cluster.delete(replica)  # One replica stops, and another starts, while the hook works.
        uninstalling.result()

    assert web.failures_until_alone_on(web.home) == []
    assert (web.controller(), web.moves()) == ("ReplicaSet", [("Surge", "Undone")])
    assert not cluster.get(web.first)["metadata"].get("annotations", {}).keys() & {
        "podberth.dev/handed-over",
        "controller.kubernetes.io/pod-deletion-cost",
    }
    cluster.wait_pods("held")
    kinds = "pods,jobs,deployments,services,leases,secrets,roles,rolebindings,poddisruptionbudgets"
    soon(lambda: cluster.kubectl("get", kinds, "-n", NAMESPACE, "-o", "name").stdout, equals="")
    kept = ("customresourcedefinition.", "apiservice.", "namespace/", "label e2e.", "the cordon")
    assert [each for each in cluster.footprint() if not each.startswith(kept)] == []


def test_an_upgrade_in_the_middle_of_a_surge_finishes_it(installation, cluster, image, start_web, pytestconfig):
    chart, previous = pytestconfig.option.previous_chart, pytestconfig.option.previous_image
    if not (chart and previous):
        pytest.skip("give PREVIOUS_IMAGE to test the upgrade")
    installation.purge()
    installation.install(chart, previous)
    web = start_web(gated=True)
    daemons = cluster.wait_pods(cluster.create(agent_beside("client", image)))
    held = hold_a_pod(cluster, image)
    cluster.apply_policy(build.policy("web", {"app": "web"}, enforce={"after": "0s"}))
    cluster.apply_policy(build.policy("pool", {"app": "new"}, place={"nodeSelector": IN_POOL}))
    web.lose_label()
    replacement = web.surging()

    placed = []
    with ThreadPoolExecutor() as background:
        upgrading = background.submit(installation.install)

        def upgraded():
            placed.append(cluster.create(build.pod("new"), dry_run=True)["spec"].get("nodeSelector") == IN_POOL)
            return upgrading.done()

        soon(upgraded)
        upgrading.result()
    print(f"{placed.count(False)} of {len(placed)} pods missed the webhook")
    assert all(placed)
    assert list(map(name_of, cluster.pods("agent"))) == list(map(name_of, daemons))
    assert cluster.get(held)["spec"]["schedulingGates"]

    assert web.controller() == "Deployment"
    web.let_in(replacement)
    assert web.failures_until_alone_on(web.spare) == []
    soon(web.moves, equals=SURGED)

    new_fields = {"rules": ["Cordon", "Duplicates"], "protect": ["LastReplica"]}
    policy = cluster.apply_policy(build.policy("web", {"app": "web"}, enforce={"after": "0s", **new_fields}))
    assert policy["spec"]["enforce"].items() >= new_fields.items()


def test_the_plain_manifest_installs_and_uninstalls_as_documented(installation, cluster, image):
    installation.purge()
    manifest = CHART.parents[1] / "deploy" / "install.yaml"
    ours = manifest.read_text().replace(f"image: podberth:{__version__}", f"image: {image}")
    cluster.kubectl("apply", "--server-side", "-f", "-", stdin=ours)
    cluster.kubectl("rollout", "status", "deployment/podberth", "-n", NAMESPACE, f"--timeout={PATIENCE}s")
    hold_a_pod(cluster, image)

    cluster.podberth("uninstall", "--yes", check=True)
    cluster.kubectl("delete", "-f", manifest)
    cluster.wait_pods("held")
    assert [each for each in cluster.footprint() if "podberth" in each] == [f"namespace/{cluster.namespace}"]
