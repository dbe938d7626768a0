"""An eviction is never held for longer than that helps."""

from functools import partial

from podberth.kube.client import MERGE_PATCH
from podberth.model import names
from tests.harness import build, eventually, name_of
from tests.operator.enforce.apps import deny
from tests.operator.enforce.scenes import RECREATE, told
from tests.operator.evictions.drains import (
    DRAIN,
    add_budget,
    ask,
    await_policies,
    await_readiness_seen,
    drained_app,
    is_gone,
    is_held,
    kubectl_drain,
)


def test_what_cannot_surge_passes_at_once_and_is_told_why(cluster, operator):
    alone = {"affinity": build.pod_anti_affinity({"app": "zonal"}, "pool")}
    causes = {
        drained_app(cluster, "member", kind=build.stateful_set): "only the pod of a Deployment",
        drained_app(cluster, "recreated", spec=RECREATE): "has the strategy Recreate",
        drained_app(cluster, "never", annotations={names.ENFORCE: "Never"}): "",
        drained_app(cluster, "zonal", **alone): "while the old pod still counts",
        drained_app(cluster, "tried"): "its replacement would start first, but policy",
        drained_app(cluster, "unready"): "it is not Ready",
        drained_app(cluster, "spot", terminationGracePeriodSeconds=30): "its node is about to end",
    }
    held = drained_app(cluster, "held")
    tried, unready, spot = list(causes)[-3:]
    cluster.patch(tried.policy, {"spec": {"mode": "DryRun"}})
    await_policies(cluster)
    for app in causes:
        cluster.cordon(app.start().old_node)
    cluster.set_pod_ready(unready.old[0], False)
    cluster.taint(spot.old_node, "cloud.google.com/impending-node-termination:NoSchedule")
    cluster.cordon(held.start().old_node)
    await_readiness_seen(cluster, held)

    with kubectl_drain(cluster, *(app.old_node for app in causes)) as output:
        pass
    assert "will retry" not in output.read_text()
    assert cluster.list("PodMove") == []
    for app, cause in causes.items():
        assert is_gone(cluster, app.old[0])
        if cause:
            assert cause in told(cluster, app.old[0], "DryRun" if app is tried else "EvictionPassed")
            assert cause in output.read_text()


def test_a_hold_ends_at_its_timeout_and_keeps_the_replacement_unless_a_budget_keeps_the_pod(cluster, operator):
    slow, kept = (drained_app(cluster, name, enforce={"timeout": "2s"}) for name in ("slow", "kept"))
    await_policies(cluster)
    for app in (slow, kept):
        cluster.cordon(app.start().old_node)
    budget = add_budget(cluster, "kept", minAvailable=1)
    eventually(lambda: cluster.get(budget)["status"]["currentHealthy"])
    await_readiness_seen(cluster, slow, kept)
    assert is_held(cluster, kept.old[0])
    with kubectl_drain(cluster, slow.old_node):
        _, new = slow.await_surge()
    assert [name_of(pod) for pod in slow.pods()] == [name_of(new)]
    assert "2s have passed, and its replacement was not Ready" in slow.await_phase("Failed")["message"]
    assert "2s have passed" in told(cluster, slow.workload, "EvictionReleased")

    assert "2s have passed" in kept.await_undone()
    assert "disruption budget" in ask(cluster, kept.old[0])
    assert (len(kept.moves()), operator.metric("podberth_drain_failures_total")) == (1, 2)

    cluster.apply_policy(build.policy("kept", {"app": "kept"}, enforce=DRAIN))
    cluster.delete(kept.moves()[0])
    eventually(lambda: is_held(cluster, kept.old[0]))
    kept.await_surge()
    # The budget would keep a pod that its ReplicaSet no longer wants.
    cluster.scale(kept.workload, 0)
    eventually(lambda: is_gone(cluster, kept.old[0]))


def test_a_refused_hand_over_or_replacement_is_no_reason_to_keep_the_pod(cluster, operator):
    unhandable, unwelcome = drained_app(cluster, "unhandable"), drained_app(cluster, "unwelcome")
    await_policies(cluster)
    for app in (unhandable, unwelcome):
        cluster.cordon(app.start().old_node)
    allowed = "object.metadata.labels.app != '{}'"
    probe = {"metadata": {"annotations": {"probe": "yes"}}}
    edit = partial(cluster.request, "PATCH", cluster.path(unhandable.old[0]), probe, {"dryRun": "All"}, MERGE_PATCH)
    unedited = f"{allowed.format('unhandable')} || object.metadata.annotations == oldObject.metadata.annotations"
    deny(cluster, "no-edits", "UPDATE", "pods", unedited, edit)
    another = build.pod("another", labels={"app": "unwelcome"})
    deny(
        cluster, "no-pods", "CREATE", "pods", allowed.format("unwelcome"), lambda: cluster.create(another, dry_run=True)
    )
    await_readiness_seen(cluster, unhandable, unwelcome)

    for app in (unhandable, unwelcome):
        assert is_held(cluster, app.old[0])
        eventually(lambda app=app: is_gone(cluster, app.old[0]), seconds=20)
    unhandable.await_moved()
    assert "no-edits" in unhandable.moves()[0]["spec"]["whyNotSurge"]
    assert "no-pods" in unwelcome.await_phase("Failed")["message"]


def test_a_pause_lets_evictions_pass_and_evicts_nothing_itself(cluster, operator):
    drained, dropped, late = (drained_app(cluster, name) for name in ("drained", "dropped", "late"))
    await_policies(cluster)
    for app in (drained, dropped, late):
        cluster.cordon(app.start().old_node)
    await_readiness_seen(cluster, drained, dropped, late)
    assert is_held(cluster, dropped.old[0])
    dropped.await_surge()
    with kubectl_drain(cluster, drained.old_node):
        _, new = drained.await_surge()
        assert cluster.podberth("pause").returncode == 0
    assert [name_of(pod) for pod in drained.pods()] == [name_of(new)]
    assert ask(cluster, late.old[0]) is None
    assert late.moves() == []
    assert "paused" in dropped.await_undone()


def test_an_operator_in_a_dry_run_says_what_it_would_hold(cluster, start_operator):
    app = drained_app(cluster, "web")
    start_operator("--dry-run")
    cluster.cordon(app.start().old_node)
    drain = ("drain", app.old_node, "--dry-run=server")
    eventually(lambda: "would start first" in cluster.kubectl(*drain).stderr)
    assert ask(cluster, app.old[0]) is None
    assert "the operator is in a dry run" in told(cluster, app.workload, "DryRun")
    assert app.moves() == []
