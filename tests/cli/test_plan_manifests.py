"""What `plan -f` makes of a changed template, a budget or a namespace."""

import pytest

from tests.cli.dumps import ENFORCE, bound_claim, daemons, deployed, members, running, stored
from tests.cli.evictions import DRAIN
from tests.cli.test_plan_under_way import IN_B, RECREATE, RESTRICTED, namespace, rolling_to, said, with_spec
from tests.cli.test_plan_verdicts import IN_A, NODES, apart, cpu, outcomes
from tests.harness import build

NEW = {"containers": [{"name": "main", "image": "example.invalid/app:2"}]}
WEB, APART = deployed("web", "b"), deployed("web", "abc", **apart("web"))
DISK = [*deployed("web", "b", claims=["data"]), *bound_claim("data")]
NEVER = {"annotations": {ENFORCE: "Never"}}
QUOTA = {
    "apiVersion": "v1",
    "kind": "ResourceQuota",
    "metadata": {"name": "q"},
    "spec": {"hard": {"limits.memory": "1Gi"}},
    "status": {"used": {"limits.memory": "512Mi"}},
}
HASH = "pod-template-hash"
APART_IN_A_REVISION = {"affinity": build.pod_anti_affinity({"app": "web"}, matchLabelKeys=[HASH])}
AS_STORED = {"affinity": build.pod_anti_affinity({"app": "web", HASH: "1"}, matchLabelKeys=[HASH])}
SECURE = {
    "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
    "containers": [
        {
            "name": "main",
            "image": "example.invalid/app:1",
            "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        }
    ],
}


def limited(memory):
    resources = {"requests": {"memory": "64Mi"}, "limits": {"memory": memory}}
    return {"containers": [{"name": "main", "image": "example.invalid/app:1", "resources": resources}]}


def web(replicas=1, **options):
    return build.deployment("web", replicas, **options)


def budget(name="web", **spec):
    return build.disruption_budget(name, {"app": "web"}, **spec)


# Each has the objects, the manifests, the outcome for `web`, and words from the answer.
CASES = {
    "the same manifest": (WEB, [web()], None, ""),
    "a new image": (WEB, [web(**NEW)], "Moves", "Its controller replaces 1 pod"),
    "a new annotation": (WEB, [web(annotations={"checksum/config": "2"})], "Moves", ""),
    "a label is dropped": (deployed("web", "b", labels={"k": "v"}), [web()], "Moves", ""),
    "a new image under Recreate": (WEB, [web(**NEW, spec=RECREATE)], "Down", ""),
    "a limit past the quota under Recreate": (
        [*deployed("web", "b", **limited("512Mi")), QUOTA],
        [web(**limited("2Gi"), spec=RECREATE)],
        "Stranded",
        "no pod is left",
    ),
    "a new image for replicas that keep apart": (APART, [web(3, **NEW, **apart("web"))], "Stranded", "rollout stops"),
    "the old pods repel new ones that no longer keep apart": (APART, [web(3)], "Stranded", "rollout stops"),
    "replicas keep apart only within a revision": (
        [stored(web(3, **APART_IN_A_REVISION)), *deployed("web", "abc", labels={HASH: "1"}, **AS_STORED)[1:]],
        [web(3, **NEW, **APART_IN_A_REVISION)],
        "Moves",
        "",
    ),
    "the old pods leave no room for smaller ones": (
        deployed("web", "abc", **cpu(4)),
        [web(3, **cpu(1))],
        "Stranded",
        "",
    ),
    "a stuck rollout is mended": (
        with_spec(deployed("web", ["a", "b", "c", None], **apart("web")), replicas=3),
        [web(3, **NEW, **apart("web"), spec={"strategy": {"rollingUpdate": {"maxUnavailable": 1}}})],
        "Moves",
        "replaces 3 pods",
    ),
    "a ReadWriteOnce claim": (DISK, [web(claims=["data"], **cpu(1))], "Unknown", 'cannot attach claim "data"'),
    "that claim under Recreate": (DISK, [web(claims=["data"], spec=RECREATE, **NEW)], "Down", ""),
    "that claim on the only node": (
        [*deployed("web", "b", claims=["data"], **IN_B), *bound_claim("data")],
        [web(claims=["data"], **IN_B, **NEW)],
        "Moves",
        "",
    ),
    "a StatefulSet's new image": (members("web", "a"), [build.stateful_set("web", **NEW)], "Down", ""),
    "OnDelete restarts nothing": (
        members("web", "a"),
        [build.stateful_set("web", **NEW, spec={"updateStrategy": {"type": "OnDelete"}})],
        "Moves",
        "Its next pod",
    ),
    "a partition": (
        members("web", "abc"),
        [build.stateful_set("web", 3, **NEW, spec={"updateStrategy": {"rollingUpdate": {"partition": 2}}})],
        "Moves",
        "replaces 1 pod",
    ),
    "a paused Deployment does not roll": (with_spec(WEB, paused=True), [web(**NEW, spec=RECREATE)], None, ""),
    "it is resumed": (rolling_to(WEB, cpu(9), paused=True), [web(**cpu(9), spec={"paused": False})], "Stranded", ""),
    "a daemon's new image": (daemons("web", "abc"), [build.daemon_set("web", **NEW)], "Moves", "restarts 3 daemons"),
    "a daemon outgrows a node": (
        [*daemons("web", "abc"), running("p", "a", **cpu(4))],
        [build.daemon_set("web", **cpu(1))],
        "Stranded",
        "do not all fit",
    ),
    "a daemon is refused": (
        [namespace(labels=RESTRICTED), *daemons("web", "abc")],
        [build.daemon_set("web", **NEW)],
        "Stranded",
        "Pod Security",
    ),
    "a CronJob's limit past the quota": (
        [stored(build.cron_job("web", **limited("256Mi"))), QUOTA],
        [build.cron_job("web", **limited("2Gi"))],
        "Stranded",
        "ResourceQuota",
    ),
    "a selector that misses its template": (
        [],
        [web(spec={"selector": {"matchLabels": {"app": "wbe"}}})],
        "Stranded",
        "selector app=wbe",
    ),
    "a namespace becomes restricted": (WEB, [namespace(labels=RESTRICTED)], "Stranded", "Pod Security"),
    "its pods comply": (deployed("web", "b", **SECURE), [namespace(labels=RESTRICTED)], None, ""),
    "a webhook makes them comply": (
        [namespace(labels=RESTRICTED), WEB[0], *deployed("web", "b", **SECURE)[1:]],
        [web(**NEW)],
        "Moves",
        "",
    ),
    "a budget that allows nothing": (WEB, [budget(maxUnavailable=0)], "Blocked", "maxUnavailable 0"),
    "it comes with its workload": ([], [web(2), budget(minAvailable=2)], "Blocked", "minAvailable 2"),
    "a scale-down to the budget": ([*deployed("web", "ab"), budget(minAvailable=1)], [web()], "Blocked", ""),
    "a second budget": (
        [*APART, budget(maxUnavailable=1)],
        [budget("more", maxUnavailable=1)],
        "Blocked",
        "more than one",
    ),
    "a CronJob under the budget": (
        [*deployed("web", "ab"), budget(maxUnavailable=1)],
        [build.cron_job("backup", labels={"app": "web"})],
        "Blocked",
        "CronJob backup",
    ),
    "a budget that allows one": (WEB, [budget(maxUnavailable=1)], None, ""),
    "it allowed nothing before": ([*WEB, budget(maxUnavailable=0)], [budget(maxUnavailable=0)], None, ""),
    "a surge gets past it": ([*WEB, DRAIN], [budget(maxUnavailable=0)], None, ""),
}


@pytest.mark.parametrize("case", CASES)
def test_manifests(ask, case):
    objects, manifests, outcome, words = CASES[case]
    answer = ask([*NODES, *objects], "plan", manifests=manifests)
    assert (outcomes(answer).get("web"), words in said(answer)) == (outcome, True), said(answer)
    assert answer["status"] == (1 if outcome else 0)


@pytest.mark.parametrize(
    "manifest", [namespace(**NEVER), build.node("b") | {"metadata": {"name": "b", **NEVER}}, web(metadata=NEVER)]
)
def test_never_in_a_manifest_counts(ask, manifest):
    answer = ask([*NODES, namespace(), *WEB, DRAIN], "plan", "--drain", "b", manifests=[manifest])
    assert (outcomes(answer), "Never" in said(answer)) == ({"web": "Down"}, True)


def test_a_paused_deployment_keeps_replacing_its_pods_from_the_old_template(ask):
    objects = [*NODES, *with_spec(deployed("web", "b", **IN_B), paused=True)]
    assert outcomes(ask(objects, "plan", "--drain", "b", manifests=[web(**IN_A)])) == {"web": "Stranded"}
