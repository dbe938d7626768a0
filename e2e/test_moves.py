"""A server with one replica is moved while a client sends it requests through a Service."""

import pytest

from e2e.apps import SURGED
from e2e.cluster import soon
from tests.harness import build


def enforce(cluster, **fields):
    cluster.apply_policy(build.policy("web", {"app": "web"}, enforce={"after": "0s", **fields}))


def test_evicting_first_loses_requests(podberth, cluster, start_web):
    """The control: it shows that the client notices an outage."""
    web = start_web()
    enforce(cluster, method="Evict")
    web.lose_label()
    assert web.failures_until_alone_on(web.spare)


@pytest.mark.parametrize("budget", [None, {"maxUnavailable": 0}], ids=["no budget", "maxUnavailable 0"])
def test_a_label_change_loses_no_request(podberth, cluster, start_web, budget):
    web = start_web()
    if budget:
        cluster.create(build.disruption_budget("web", **budget))
    enforce(cluster)
    web.lose_label()
    assert web.failures_until_alone_on(web.spare) == []
    soon(web.moves, equals=SURGED)


def test_the_next_leader_finishes_the_surge_of_one_that_was_killed(podberth, cluster, start_web):
    web = start_web(gated=True)
    enforce(cluster)
    leader = podberth.leader()
    web.lose_label()
    replacement = web.surging()
    podberth.kill(leader)
    web.let_in(replacement)
    assert web.failures_until_alone_on(web.spare) == []
    soon(web.moves, equals=SURGED)
