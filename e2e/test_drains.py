"""`kubectl drain` empties the node of a server with one replica, while a client sends it requests through a Service."""

from concurrent.futures import ThreadPoolExecutor

from e2e.apps import SURGED, Web
from e2e.cluster import PATIENCE, soon
from e2e.installation import REPLICAS
from tests.harness import build, is_terminating, name_of, node_of
from tests.harness.chart import NAMESPACE

HELD = "leaves when its replacement is Ready"
_DRAINED = "e2e.podberth.dev/drain"


def enforce(cluster, rule):
    """A PlacementPolicy reaches only its own namespace, so this one leaves the cluster's other pods alone."""
    cluster.apply_policy(build.policy("everything", match={}, enforce={"rules": [rule]}))


def drain(cluster, *pods):
    """Returns kubectl's complaints. The selector spares the node's other pods, which are not the tests' to move."""
    (node,) = set(map(node_of, pods))
    for pod in pods:
        cluster.label(pod, {_DRAINED: cluster.namespace})
    ours = f"--pod-selector={_DRAINED}={cluster.namespace}"
    return cluster.kubectl("drain", node, ours, f"--timeout={2 * PATIENCE}s").stderr


def test_a_drain_with_no_policy_loses_requests(podberth, cluster, start_web):
    """The control: it shows what Kubernetes does alone."""
    web = start_web()
    assert HELD not in drain(cluster, web.first)
    assert web.failures_until_alone_on(web.spare)


def test_a_drain_with_no_budget_loses_no_request(podberth, cluster, start_web):
    web = start_web()
    enforce(cluster, "Drain")
    assert f"podberth: {cluster.namespace}/{name_of(web.first)} {HELD}" in drain(cluster, web.first)
    assert web.failures_until_alone_on(web.spare) == []
    soon(web.moves, equals=SURGED)
    user = cluster.kubectl("auth", "whoami", "-o=jsonpath={.status.userInfo.username}").stdout
    assert [move["spec"]["requestedBy"] for move in cluster.list("PodMove")] == [user]


def test_a_cordon_lets_a_drain_against_a_budget_end_and_loses_no_request(podberth, cluster, start_web):
    web = start_web()
    cluster.create(build.disruption_budget("web", minAvailable=1))
    enforce(cluster, "Cordon")
    # The budget refuses until the surge has begun, and its shield from then on.
    assert "will retry" in drain(cluster, web.first)
    assert web.failures_until_alone_on(web.spare) == []
    soon(web.moves, equals=SURGED)


def test_a_drain_that_takes_the_leader_too_loses_no_request(podberth, cluster, image, nodes):
    home = node_of(podberth.leader())
    web = Web(cluster, image, [home, *(node for node in nodes if node != home)][:3])
    enforce(cluster, "Drain")
    leader, beside = podberth.leader(), [pod for pod in podberth.replicas() if node_of(pod) == home]
    assert node_of(leader) == home
    try:
        complaints = drain(cluster, web.first, *beside)
    finally:
        cluster.kubectl("uncordon", home)  # It need not be one of the tests' three nodes.
    assert web.failures_until_alone_on(web.spare) == []
    assert HELD in complaints
    soon(web.moves, equals=SURGED)
    assert name_of(podberth.leader()) != name_of(leader)


def test_a_drain_during_a_helm_upgrade_loses_no_request(podberth, cluster, start_web):
    """It begins as the first replica stops, and its hold outlasts both."""
    web = start_web(gated=True)
    enforce(cluster, "Drain")
    old = set(map(name_of, podberth.replicas()))

    def staying():
        pods = cluster.pods(REPLICAS, namespace=NAMESPACE, terminating=True)
        return old & {name_of(pod) for pod in pods if not is_terminating(pod)}

    with ThreadPoolExecutor() as background:
        upgrading = background.submit(podberth.roll_out)
        soon(lambda: staying() != old, message="the upgrade stops a replica")
        draining = background.submit(drain, cluster, web.first)
        replacement = web.surging()
        upgrading.result()
        assert not staying()
        web.let_in(replacement)
        assert HELD in draining.result()
    assert web.failures_until_alone_on(web.spare) == []
    soon(web.moves, equals=SURGED)
