"""`pause`, `resume` and `status`, against a running operator."""

import json
import time
from datetime import UTC, datetime
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import pytest
import yaml

from tests.harness import build, eventually, name_of
from tests.harness.chart import CHART
from tests.operator.enforce.scenes import ALWAYS, HDD, SSD, stay, told

PAUSED = "podberth.dev/paused"
LONG_AGO = "2020-01-01T00:00:00.000000Z"


@pytest.fixture
def berth(podberth, cluster):
    return lambda *args: podberth(*args, "--kubeconfig", cluster.kubeconfig)


def status(berth):
    result = berth("status", "-o", "json")
    assert result.status == (1 if result.json()["problems"] else 0), result.err
    return result.json()


def sync(cluster):
    """Applies the Namespace and the Lease as GitOps tools do: on the server by force, and on the client."""
    manifest = yaml.load_all((CHART.parents[1] / "deploy" / "install.yaml").read_text(), yaml.CSafeLoader)
    objects = [each for each in manifest if each["kind"] in ("Namespace", "Lease")]
    del objects[0]["metadata"]["labels"]["pod-security.kubernetes.io/enforce"]  # Later tests share the namespace.
    for flags in (["--server-side", "--force-conflicts", "--field-manager=gitops"], []):
        cluster.kubectl("apply", "-n", "podberth-system", *flags, "-f", "-", stdin=yaml.safe_dump_all(objects))


def lease_of(identity):
    metadata = {"name": "podberth", "namespace": identity.namespace}
    return {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata}


def known_to_leader(cluster, identity):
    lease = cluster.get(lease_of(identity))
    report = json.loads(lease["metadata"].get("annotations", {}).get("podberth.dev/report", "{}"))
    return report if report.get("leader") == lease["spec"]["holderIdentity"] else {}


def test_a_pause_holds_every_move_through_a_restart_and_a_sync(cluster, identity, start_operator, berth):
    operator = start_operator("--lease-duration=7s")
    cluster.add_node("a", SSD)
    cluster.apply_policy(build.policy("all", place={}, enforce={"after": "0s"}))
    web = cluster.create(build.deployment("web", nodeSelector=SSD))
    urgent = cluster.create(build.deployment("urgent", nodeSelector=SSD, annotations=ALWAYS))
    pods = cluster.wait_pods(web) + cluster.wait_pods(urgent)
    eventually(lambda: known_to_leader(cluster, identity).get("webhook", {}).get("available"))
    healthy = status(berth)
    assert (healthy["summary"], healthy["pause"], healthy["policies"]) == ("podberth works.", None, 1)
    assert {"resource": "pods", "live": True, "message": ""} in healthy["watches"]

    started = time.time()
    paused = berth("pause", "--for", "2h", "--reason", "etcd upgrade")
    assert (paused.status, "has confirmed it" in paused.out) == (0, True), paused.err
    until = cluster.get("Namespace", identity.namespace)["metadata"]["annotations"][PAUSED]
    assert started + 7200 <= datetime.fromisoformat(until).timestamp() <= time.time() + 7201
    cluster.add_node("b", SSD)
    cluster.label("a", HDD)
    note = status(berth)["pause"]
    described = f"paused until {until} (by {note['by']} at {note['at']}: etcd upgrade)"
    assert described in told(cluster, pods[0], "Paused")
    assert operator.metric("podberth_paused") == 1

    before = known_to_leader(cluster, identity)["leader"]
    sync(cluster)
    operator.restart()
    eventually(lambda: known_to_leader(cluster, identity).get("leader", before) != before)
    eventually(lambda: [(each["reason"], each["count"]) for each in status(berth)["held"]], equals=[("Paused", 2)])
    stay(cluster, pods)
    shown = berth("status")
    assert (shown.status, shown.out.splitlines()[0]) == (0, f"podberth works. Moves are {described}.")
    assert "Held as Paused: 2 pods" in shown.out

    assert berth("resume").status == 0

    def last_moves():
        return sorted((m["workload"], m["from"], m["to"], m["method"], m["phase"]) for m in status(berth)["lastMoves"])

    done = [("Deployment/urgent", "a", "b", "Evict", "Succeeded"), ("Deployment/web", "a", "b", "Surge", "Succeeded")]
    eventually(last_moves, equals=done)
    eventually(lambda: status(berth)["held"], equals=[])
    assert f"{name_of(pods[0])} from a to b (NodeSelector, Surge)" in berth("status").out

    webhook = cluster.get("MutatingWebhookConfiguration", "podberth")["webhooks"][0]
    secret = urlsplit(webhook["clientConfig"]["url"]).path.split("/")[1]
    assert len(secret) == 32
    assert secret not in berth("status", "-o", "json").out + berth("snapshot").out


def test_a_closed_window_and_a_pause_that_runs_out_only_put_a_move_off(cluster, identity, operator, berth):
    def window(opens_in_hours):
        # Kolkata has no daylight saving, and is not a whole number of hours from UTC.
        start, end = (time.time() + (opens_in_hours + hours) * 3600 for hours in (0, 1))
        start, end = (f"{datetime.fromtimestamp(each, ZoneInfo('Asia/Kolkata')):%H:%M}" for each in (start, end))
        return {"start": start, "end": end, "timeZone": "Asia/Kolkata"}

    cluster.add_node("a", SSD)
    policy = cluster.apply_policy(build.policy("all", enforce={"after": "0s", "windows": [window(2)]}))
    web = cluster.create(build.deployment("web", nodeSelector=SSD))
    (pod,) = cluster.wait_pods(web)
    cluster.add_node("b", SSD)
    cluster.label("a", HDD)
    assert "Asia/Kolkata" in told(cluster, pod, "OutsideWindow")

    own = cluster.annotate(cluster.get("Namespace", identity.namespace), {PAUSED: "tonight"})
    eventually(lambda: known_to_leader(cluster, identity).get("pause"))
    cluster.patch(policy, {"spec": {"enforce": {"windows": [window(-0.5)]}}})
    assert '"tonight"' in told(cluster, pod, "Paused")
    assert '"tonight"' in status(berth)["pause"]["message"]
    assert any("The pause cannot be read" in problem for problem in status(berth)["problems"])

    ends = int(time.time()) + 2
    cluster.annotate(own, {PAUSED: datetime.fromtimestamp(ends, UTC).isoformat()})
    eventually(lambda: cluster.placement(web), equals=["b"])
    (move,) = cluster.list("PodMove")
    assert datetime.fromisoformat(move["spec"]["startedAt"]).timestamp() >= ends
    assert (status(berth)["pause"], operator.metric("podberth_paused")) == (None, 0)


def test_status_names_what_is_wrong(cluster, identity, berth):
    dead = {"holderIdentity": "old", "leaseDurationSeconds": 1, "renewTime": LONG_AGO, "acquireTime": LONG_AGO}
    cluster.create(lease_of(identity) | {"spec": dead})
    broken = cluster.create(build.policy("broken", place={}))
    condition = {"type": "Ready", "status": "False", "reason": "WebhookUnavailable", "observedGeneration": 1}
    condition["message"] = f'Invalid value: "/{"5e" * 16}/pods"'
    cluster.patch(broken, {"status": {"conditions": [condition]}}, subresource="status")
    cluster.create(build.policy("unseen", place={}))
    for day in range(1, 13):
        spec = {"pod": f"web-{day}", "startedAt": f"2020-01-{day:02}T00:00:00Z", "deadline": LONG_AGO}
        move = {"apiVersion": "podberth.dev/v1alpha1", "kind": "PodMove", "metadata": {"name": f"move-{day}"}}
        cluster.create(move | {"spec": spec, "status": {"phase": "Surging" if day == 1 else "Succeeded"}})

    answer = status(berth)
    leader, policies, overdue = answer["problems"]
    assert (leader.startswith("No replica leads"), policies) == (True, "2 policies are not Ready.")
    assert [each["reason"] for each in answer["policiesNotReady"]] == ["WebhookUnavailable", "Pending"]
    assert answer["policiesNotReady"][0]["message"] == 'Invalid value: "/REDACTED/pods"'
    assert "/REDACTED/pods" in berth("snapshot").out
    assert f"{cluster.namespace}/move-1" in overdue
    assert [move["pod"] for move in answer["lastMoves"]] == [f"web-{day}" for day in range(12, 2, -1)]

    now = datetime.now(UTC).isoformat()
    spec = {"pod": "api-1", "from": "a", "rule": "Drain", "startedAt": now, "deadline": "2100-01-01T00:00:00Z"}
    spec |= {"requestedBy": "admin", "eviction": {"requestedAt": now}}
    cluster.create(move | {"metadata": {"name": "asked"}, "spec": spec, "status": {"phase": "Pending"}})
    [held] = status(berth)["heldEvictions"]
    assert (held["pod"], held["requestedBy"], held["phase"]) == ("api-1", "admin", "Pending")
    shown = " ".join(berth("status").out.split())
    assert "api-1 leaves when its replacement is Ready (admin evicts it from a; held until 2100" in shown
    assert "api-1 from a (Drain, for admin)" in shown


def test_without_a_leader_that_confirms_nothing_passes_for_done(cluster, identity, berth):
    elsewhere = berth("pause", "-n", cluster.namespace)
    assert (elsewhere.status, "install it, or name its own with -n" in elsewhere.err) == (2, True)
    assert "annotations" not in cluster.get("Namespace", cluster.namespace)["metadata"]

    # A holder that reports nothing. Its renewal lies ahead, so it counts as alive however slowly the command starts.
    ahead = datetime.fromtimestamp(time.time() + 29, UTC).isoformat(timespec="microseconds")
    silent = {"holderIdentity": "silent", "renewTime": ahead, "leaseDurationSeconds": 30}
    cluster.create(lease_of(identity) | {"spec": silent})
    unconfirmed = berth("pause")
    assert (unconfirmed.status, "silent has not confirmed it" in unconfirmed.err) == (1, True)


@pytest.mark.parametrize("duration", ["2", "2d", "-1h", "0s", "9000h", ""])
def test_a_pause_of_no_sensible_length_is_refused(podberth, duration):
    refused = podberth("pause", f"--for={duration}")
    assert (refused.status, "--for" in refused.err) == (2, True)
