"""Moves beside quotas, and beside admission that has become stricter, fails or is slow."""

import threading

from podberth.model import names
from tests.harness import READY_AFTER, build, consistently, eventually
from tests.harness.webhook import other_webhook
from tests.operator.enforce.apps import NO_LIMIT, App, deny
from tests.operator.enforce.scenes import RECREATE, History, held, stay

QUICKLY = {READY_AFTER: "200ms"}


def quota(cluster, pods):
    body = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "pods"}, "spec": {"hard": {"pods": pods}}}
    made = cluster.apply(body)
    eventually(lambda: cluster.get(made)["status"]["hard"]["pods"], equals=str(pods))


def test_a_pod_stays_if_admission_would_no_longer_let_its_replacement_in(cluster, operator):
    cluster.add_claim("data-member-0"), cluster.add_claim("data-member-1")
    data = {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": build.claim("data")["spec"]}]}
    mounting = [{"name": "app", "image": "app", "volumeMounts": [{"name": "data", "mountPath": "/data"}]}]
    lone = App(cluster, "lone", labels={"old": "any"}).start()
    refused = [
        App(cluster, "recreate", 2, spec=RECREATE, labels={"old": "new-only"}).start(),
        App(
            cluster, "member", 2, kind=build.stateful_set, spec=data, containers=mounting, labels={"old": "new-only"}
        ).start(),
    ]
    later = App(cluster, "later", 2, spec=RECREATE).start()
    old = "object.metadata.?labels.?old.orValue('')"
    deny(cluster, "any", "UPDATE", "pods", f"{old} != 'any'", lambda: cluster.annotate(lone.old[0], {"probe": None}))
    probe = build.pod("probe", labels={"old": "any"})
    binding = deny(
        cluster, "needs-a-team", "CREATE", "pods", f"{old} == ''", lambda: cluster.create(probe, dry_run=True)
    )
    history = History(cluster)

    for app in (lone, *refused):
        app.displace()
    for app in (lone, *refused):
        assert "denied request: needs-a-team" in held(cluster, operator, app.old[0], "Refused")
    namespace = cluster.get("Namespace", cluster.namespace)
    cluster.label(namespace, {"pod-security.kubernetes.io/enforce": "restricted"})
    eventually(
        lambda: "PodSecurity" in cluster.kubectl("run", "p", "--image=p", "--dry-run=server", check=False).stderr
    )
    later.displace()
    assert 'violates PodSecurity "restricted' in held(cluster, operator, later.old[0], "Refused")
    stay(cluster, [pod for app in (lone, *refused, later) for pod in app.old])
    assert cluster.list("PodMove") == []

    cluster.label(namespace, {"pod-security.kubernetes.io/enforce": None})
    cluster.delete(binding)
    for app in (*refused, later):
        app.await_moved()
    assert "LastReplica" in held(cluster, operator, lone.old[0], "Protected")
    assert history.extremes() == {"recreate": (1, 2), "member": (1, 2), "later": (1, 2), "lone": (1, 1)}


def test_a_denial_by_a_webhook_holds_the_pod_whatever_its_status(cluster, identity, operator):
    apps = [App(cluster, f"code{code}", 2, kind=build.stateful_set).start() for code in (404, 409, 422)]

    def allows(request):
        code = int(request["object"]["metadata"]["labels"]["app"].removeprefix("code"))
        return {"code": code, "message": "needs a team", "details": {"causes": [{"field": "metadata.labels"}]}}

    with other_webhook(cluster, allows, f"request.userInfo.username == '{identity.user}'"):
        for app in apps:
            app.displace()
        for app in apps:
            assert "needs a team" in held(cluster, operator, app.old[0], "Refused")
        stay(cluster, [pod for app in apps for pod in app.old])
        assert cluster.list("PodMove") == []


def test_apps_take_turns_under_a_quota_with_room_for_one_more_pod(cluster, start_operator):
    apps = [App(cluster, f"app{number}", annotations=QUICKLY) for number in range(4)]
    for app in apps:
        app.start()
    for app in apps[2:]:
        budget = cluster.create(build.disruption_budget(app.name, minAvailable=1))
        eventually(lambda budget=budget: cluster.get(budget)["status"]["currentHealthy"], equals=1)
    quota(cluster, 4)
    history, operator = History(cluster), start_operator(NO_LIMIT)

    for app in apps:
        app.displace()
    assert "ResourceQuota pods would refuse it" in held(cluster, operator, apps[0].old[0], "CannotSurge")
    quota(cluster, 5)
    for app in apps:
        app.await_moved()
        assert [(move["spec"]["method"], move["status"]["phase"]) for move in app.moves()] == [("Surge", "Succeeded")]
    assert history.extremes() == {app.name: (1, 2) for app in apps}


def test_a_webhook_that_is_down_holds_moves_with_its_error_and_a_slow_one_does_not(cluster, identity, operator):
    apps = [App(cluster, "web", annotations=QUICKLY).start(), App(cluster, "batch", 2, spec=RECREATE).start()]
    flaky = App(cluster, "flaky").start()
    down, recorded = threading.Event(), threading.Event()

    def allows(request):
        if request["name"].startswith("flaky") and request["kind"]["kind"] == "Pod":
            return request["dryRun"] or None  # It fails between the dry run and the write.
        if down.is_set():
            return None if request["kind"]["kind"] == "Pod" else True
        if request["operation"] == "CREATE" and request["name"].startswith("web") and not recorded.is_set():
            recorded.set()
            down.wait(5.5)  # This is the webhook's slowness, and no wait of the test.
        return True

    with other_webhook(cluster, lambda r: allows({"name": ""} | r), f"request.userInfo.username == '{identity.user}'"):
        down.set()
        for app in (*apps, flaky):
            app.displace()
        for app in apps:
            assert 'failed calling webhook "other.example.com"' in held(cluster, operator, app.old[0], "Refused")
        assert 'failed calling webhook "other.example.com"' in held(cluster, operator, flaky.old[0], "SurgeFailed")
        consistently(lambda: [len(app.moves()) for app in (*apps, flaky)], equals=[0, 0, 1])
        down.clear()
        for app in apps:
            app.await_moved()
    assert recorded.is_set() and len(apps[0].moves()) == 1
    assert names.HANDED_OVER not in flaky.pods()[0]["metadata"]["annotations"]
