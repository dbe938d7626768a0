"""Argo Rollouts with the chart's account. The test plays their controller; neighbours/ has the real one."""

import shlex

from podberth.model import names
from tests.docs.pages import ROOT
from tests.harness import argo, name_of
from tests.operator.enforce.apps import Rollout
from tests.operator.enforce.scenes import told
from tests.operator.evictions.drains import ask, await_policies, await_readiness_seen, is_gone, is_held


def find_handed_over():
    """The arguments of the manual's command."""
    page = (ROOT / "docs" / "moves.md").read_text().partition("## Recover with kubectl")[2]
    return next(shlex.split(line)[1:] for line in page.splitlines() if line.startswith("kubectl get"))


def test_a_rollout_surges_while_it_is_promoted_and_is_left_alone_in_a_step(cluster, start_operator):
    cluster.install_crds([argo.CRD])
    drain = {"enforce": {"rules": ["Drain"]}}
    ruled = Rollout(cluster, "ruled", tolerations=[{"key": names.CORDON_TAINT, "operator": "Exists"}])
    drained, stepping = Rollout(cluster, "drained", **drain), Rollout(cluster, "stepping", **drain)
    for app in (ruled, drained, stepping):
        app.start()
    cluster.cordon(cluster.add_node("to-be-avoided", ruled.pool))
    stepping.report(currentPodHash="next")
    start_operator()
    await_policies(cluster)
    await_readiness_seen(cluster, drained)

    ruled.displace()
    cluster.cordon(drained.old_node)
    assert is_held(cluster, drained.old[0])
    assert (ask(cluster, stepping.old[0]), is_gone(cluster, stepping.old[0]), stepping.moves()) == (None, True, [])
    assert "Rollout stepping is not fully promoted" in told(cluster, stepping.workload, "EvictionPassed")
    drained.await_surge()
    drained.await_moved()
    assert drained.await_phase("Succeeded")["to"] == drained.new_node

    old, new = ruled.await_surge()
    assert names.DIRECTION in str(new["spec"])
    assert cluster.kubectl(*find_handed_over()).stdout == f"{cluster.namespace} {name_of(old)}\n"
    ruled.report(currentPodHash="next")
    assert ruled.await_undone() == "Rollout ruled is not fully promoted"
    ruled.report()
    ruled.await_surge()
    ruled.await_moved()
    assert [move["status"]["phase"] for move in ruled.moves()] == ["Undone", "Succeeded"]
