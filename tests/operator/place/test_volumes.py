"""Ties to volumes and to other pods, on the real control plane."""

from podberth.model import names
from tests.harness import START_AFTER, TERMINATE_AFTER, build, consistently, eventually, name_of, node_of
from tests.operator.place.shapes import (
    ARCH,
    BACKUP,
    DATABASE,
    FOLLOW_DB,
    POOL,
    add_pool,
    annotation,
    gates,
    lands,
    node_terms,
    owned_by,
    pod_of,
    released,
    told,
)


def backup(name, *claims, **pod):
    return build.pod(name, labels=BACKUP, claims=claims, **pod)


def holder(cluster, name, node, *claims, **pod):
    return cluster.create(build.pod(name, claims=claims, nodeName=node, **pod))


def set_up(cluster, *claims, **place):
    add_pool(cluster)
    for name in ("n1", "n2"):
        cluster.add_node(name, {"pool": "apps"})
    for claim in claims:
        cluster.add_claim(claim)
    return cluster.apply_policy(build.policy("backups", BACKUP, place=POOL | place))


def test_a_running_holder_wins_over_a_succeeded_one_in_either_order(cluster, operator):
    set_up(cluster, "first", "last")
    for claim, finished_node, running_node in (("first", "n1", "n2"), ("last", "n2", "n1")):
        pods = {node: cluster.wait_running(holder(cluster, f"{claim}-{node}", node, claim)) for node in ("n1", "n2")}
        cluster.finish_pod(pods[finished_node])
        probe = backup(claim, claim)
        eventually(lambda p=probe: annotation(cluster.create(p, dry_run=True), names.PINNED_TO), equals=running_node)
        assert lands(cluster, cluster.create(probe)) == running_node


def test_a_holder_or_job_made_a_moment_before_the_pod_is_not_missed(cluster, start_operator, proxy):
    start_operator(server=proxy.url)
    set_up(cluster, "data")
    owners = [{"apiGroup": "batch", "kind": "CronJob", "name": "nightly"}]
    cluster.apply_policy(build.policy("by-owner", match={"owners": owners}, place=POOL))
    cron_job = cluster.create(build.cron_job("nightly"))
    for number in range(10):
        job = cluster.create(build.job(f"job-{number}", metadata=owned_by(cron_job), spec={"suspend": True}))
        pod = cluster.create(build.pod("pod", metadata=owned_by(job)), dry_run=True)
        assert pod["spec"]["nodeSelector"] == POOL["nodeSelector"]

    proxy.stall()  # The moment lasts for as long as the test likes.
    holder(cluster, "app", "n2", "data")
    pod = cluster.create(backup("backup", "data"))
    assert gates(pod) == [names.GATE]
    proxy.resume()
    assert lands(cluster, pod) == "n2"


def test_a_job_waits_for_an_unbound_holder_and_for_a_drain_without_a_failure(cluster, operator):
    set_up(cluster, "data")
    options = {"annotations": {TERMINATE_AFTER: "never"}, "nodeSelector": {"app": "welcome"}}
    app = cluster.create(build.stateful_set("app", claims=["data"], **options))
    pod_of(cluster, app)

    first = cluster.create(build.job("first", labels=BACKUP, claims=["data"]))
    told(cluster, pod_of(cluster, first), "Held", "/app-0", "not bound")
    cluster.label("n1", {"app": "welcome"})
    assert lands(cluster, first) == "n1"
    cluster.finish_pod(cluster.wait_pods(first)[0])

    cluster.label("n2", {"app": "welcome"})
    cluster.cordon("n1")
    eventually(lambda: gates(cluster.create(backup("probe", "data"), dry_run=True)))
    second = cluster.create(build.job("second", labels=BACKUP, claims=["data"]))
    waiting = pod_of(cluster, second)
    told(cluster, waiting, "Held", "/app-0", "n1", "cordoned")
    cluster.evict("app-0")
    told(cluster, waiting, "Held", "/app-0", "terminating")
    cluster.delete("Pod", "app-0", grace=0)  # For an instant the claim now has no other user.
    assert (lands(cluster, waiting), lands(cluster, app)) == ("n2", "n2")
    cluster.finish_pod(cluster.wait_running(waiting))

    for job in (first, second):
        eventually(lambda job=job: cluster.get(job)["status"]["succeeded"], equals=1)
        assert cluster.get(job)["status"].get("failed", 0) == 0


def test_new_pods_that_share_an_unused_claim_end_on_one_node(cluster, operator):
    set_up(cluster, "a", "b", nodeSelector={"pool": "apps"})
    loose = {"weight": 100, "podAffinityTerm": {"labelSelector": {}, "topologyKey": build.HOSTNAME}}
    apart = {"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [loose]}}

    pods = [cluster.create(backup(name, "a", affinity=apart)) for name in ("z", "y", "x")]
    job = cluster.create(build.job("twins", labels=BACKUP, claims=["b"], affinity=apart, spec={"parallelism": 2}))

    assert len({lands(cluster, pod) for pod in pods}) == 1
    assert len({node_of(pod) for pod in cluster.wait_pods(job, 2)}) == 1
    assert cluster.events(reason="WaitExpired") == []


def test_only_volumes_that_one_node_can_use_tie_a_pod(cluster, operator):
    set_up(cluster, "data")
    cluster.add_node("storage", taints=["backups:NoSchedule"])
    cluster.add_claim("local", reachable_from={build.HOSTNAME: "storage"})
    for access in ("ReadWriteMany", "ReadOnlyMany"):
        cluster.add_claim(access.lower(), access=access)
    cluster.wait_running(holder(cluster, "app", "n1", "readwritemany", "readonlymany", "data"))
    cluster.apply_policy(build.policy("loose", {"app": "loose"}, place=POOL | {"followVolumes": False}))

    local = cluster.create(backup("local", "local"))
    shared = cluster.create(backup("shared", "readwritemany", "readonlymany"))
    loose = cluster.create(build.pod("loose", claims=["data"]))

    assert [lands(cluster, pod) for pod in (local, shared, loose)] == ["storage", "pool-1", "pool-1"]
    told(cluster, local, "RuleYielded", "runs on storage, not in pool=backup", "only that node can reach")


def test_what_cannot_be_satisfied_is_reported_by_name_and_not_pinned(cluster, operator):
    set_up(cluster, "left", "right", "away")
    cluster.add_claim("solo", access="ReadWriteOncePod")
    cluster.wait_running(holder(cluster, "one", "n1", "left", "solo", "away"))
    cluster.wait_running(holder(cluster, "two", "n2", "right"))
    one, two = (f"{cluster.namespace}/{name}" for name in ("one", "two"))

    for pod, words in (
        (backup("split", "left", "right"), (f'"left" on n1 by {one}', f'"right" on n2 by {two}')),
        (backup("single", "solo"), ('"solo" is ReadWriteOncePod', f"{one} on n1")),
        (backup("away", "away", nodeSelector={"pool": "backup"}), ("should run on n1", one, "lacks label pool=backup")),
    ):
        assert told(cluster, cluster.create(pod), "PlacementConflict", *words)["type"] == "Warning"
        assert node_terms(released(cluster, pod)) is None


def test_a_pinned_pod_borrows_only_the_tolerations_that_its_node_needs(cluster, operator):
    set_up(cluster, "data")
    cluster.taint("n1", "database=pg:NoSchedule", "fast:NoExecute", "avoid:PreferNoSchedule")
    cluster.wait_running(holder(cluster, "app", "n1", "data", tolerations=[{"operator": "Exists"}]))

    pod = cluster.create(backup("backup", "data"))

    assert lands(cluster, pod) == "n1"
    assert cluster.get(pod)["spec"]["tolerations"][2:] == [
        *POOL["tolerations"],
        {"key": "database", "operator": "Equal", "value": "pg", "effect": "NoSchedule"},
        {"key": "fast", "operator": "Equal", "effect": "NoExecute"},
    ]


def test_against_keep_or_the_architecture_a_volumes_pin_stays_and_a_follow_pin_goes(cluster, operator):
    set_up(cluster, "data", onConflict="Keep", follow=FOLLOW_DB)
    cluster.label("n1", {ARCH: "arm64"})
    cluster.wait_running(holder(cluster, "db", "n1", "data"))
    cluster.apply_policy(build.policy("amd64", {"app": "intel"}, place={"nodeSelector": {ARCH: "amd64"}}))

    kept, follower = cluster.create(backup("kept", "data")), cluster.create(backup("follower"))
    intel = cluster.create(build.pod("intel", claims=["data"]))

    assert lands(cluster, follower) == "pool-1"
    told(cluster, follower, "PlacementConflict", "onConflict is Keep", "not pinned")
    for pod, cause in ((kept, "onConflict is Keep"), (intel, "never yield")):
        told(cluster, pod, "PlacementConflict", "should run on n1", cause)
        told(cluster, pod, "FailedScheduling")
        assert annotation(cluster.get(pod), names.PINNED_TO) == "n1"


def test_following_by_zone_keeps_the_pool_and_inheriting_leaves_the_pin(cluster, operator):
    for zone in "ab":
        cluster.add_node(f"db-{zone}", {build.ZONE: zone, "tier": "db"}, taints=["database:NoSchedule"])
        cluster.add_node(f"pool-{zone}", {build.ZONE: zone, "pool": "backup"}, taints=["backups:NoSchedule"])
    cluster.apply_policy(build.policy("zone", BACKUP, place=POOL | {"follow": FOLLOW_DB | {"topologyKey": build.ZONE}}))
    cluster.apply_policy(build.policy("pin", {"app": "tool"}, place={"follow": FOLLOW_DB}))
    tool = {"podSelector": {"matchLabels": {"app": "tool"}}}
    cluster.apply_policy(build.policy("inherit", {"app": "heir"}, place={"inheritFrom": tool}))

    pods = [cluster.create(backup("early")), cluster.create(build.pod("tool", nodeSelector={"tier": "db"}))]
    heir = cluster.create(build.pod("heir"))
    told(cluster, heir, "Held", "/tool", "no node rules yet")
    holder(cluster, "db", "db-b", tolerations=DATABASE, annotations={START_AFTER: "never"})

    assert [lands(cluster, pod) for pod in pods] == ["pool-b", "db-b"]
    assert lands(cluster, cluster.create(backup("late"))) == "pool-b"
    assert lands(cluster, heir).startswith("db-")
    assert (cluster.get(heir)["spec"]["nodeSelector"], node_terms(cluster.get(heir))) == ({"tier": "db"}, None)


def test_a_pending_pod_whose_pin_went_stale_is_replaced_if_it_has_a_controller(cluster, operator):
    set_up(cluster, follow=FOLLOW_DB, wait="2s")
    cluster.add_node("full", allocatable={"pods": "1"})
    db = cluster.wait_running(holder(cluster, "db", "full"))
    eventually(lambda: annotation(cluster.create(backup("probe"), dry_run=True), names.PINNED_TO), equals="full")
    job, bare = cluster.create(build.job("job", labels=BACKUP)), cluster.create(backup("bare"))
    stuck = pod_of(cluster, job)
    consistently(lambda: [name_of(pod) for pod in cluster.pods(job)], equals=[name_of(stuck)], seconds=2.5)

    cluster.label(db, {"app": "replica"})
    holder(cluster, "promoted", "n2", labels={"app": "db"})

    cluster.wait_gone(stuck)
    assert annotation(cluster.get(bare), names.PINNED_TO) == "full"
    assert lands(cluster, cluster.create(build.job("next", labels=BACKUP))) == "n2"
