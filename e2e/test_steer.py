"""A steered DaemonSet on real nodes."""

from e2e.apps import IN_POOL, agent_beside, idle
from e2e.cluster import POOL, soon
from tests.harness import build, node_of


def test_a_daemon_follows_its_app_and_no_other_daemon_pod_is_made(podberth, cluster, image, nodes):
    def daemons():
        return [(node_of(pod), pod["status"]["phase"]) for pod in cluster.pods("agent", terminating=True)]

    cluster.label(nodes[0], IN_POOL)
    (app,) = cluster.wait_pods(cluster.create(build.deployment("app", nodeSelector=IN_POOL, **idle(image))))
    agent = cluster.create(agent_beside("app", image))
    soon(daemons, equals=[(nodes[0], "Running")])

    cluster.label(nodes[0], {POOL: None})
    cluster.label(nodes[1], IN_POOL)
    cluster.delete(app)
    soon(daemons, equals=[(nodes[1], "Running")])
    assert len(cluster.events(agent, "SuccessfulCreate")) == 2
