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
ON_DELETE, SURGING = {"type": "OnDelete"}, {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}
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


def running_daemons(**options):
    daemon_set = stored(build.daemon_set("web", **options))
    return [daemon_set, *(running(f"web-{n}", n, owner=daemon_set, labels={"app": "web"}, **options) for n in "abc")]


def kept_back(strategy):
    """A StatefulSet whose member has yet to get a template that fits nowhere."""
    stateful_set = stored(build.stateful_set("web", **cpu(9), spec={"updateStrategy": strategy}))
    return [stateful_set | {"status": {"replicas": 1, "updatedReplicas": 0}}, *members("web", "a")[1:]]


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
    "a budget with no limit": (WEB, [budget()], "Blocked", "neither minAvailable nor maxUnavailable"),
    "Never on the namespace ends the surges": (
        [namespace(), *WEB, DRAIN, budget(minAvailable=1)],
        [namespace(**NEVER)],
        "Blocked",
        "minAvailable 1",
    ),
    "a policy drops Drain": (
        [*WEB, DRAIN, budget(minAvailable=1)],
        [DRAIN | {"spec": DRAIN["spec"] | {"enforce": {"rules": ["Taints"]}}}],
        "Blocked",
        "minAvailable 1",
    ),
    "a lower partition releases the stored template": (
        kept_back({"rollingUpdate": {"partition": 1}}),
        [build.stateful_set("web", **cpu(9))],
        "Stranded",
        "",
    ),
    "so does the end of OnDelete": (kept_back(ON_DELETE), [build.stateful_set("web", **cpu(9))], "Stranded", ""),
    "OnDelete stays": (
        kept_back(ON_DELETE),
        [build.stateful_set("web", **cpu(9), spec={"updateStrategy": ON_DELETE})],
        None,
        "",
    ),
    "Recreate releases a stuck rollout": (
        rolling_to(WEB, cpu(9)),
        [web(**cpu(9), spec=RECREATE)],
        "Stranded",
        "no pod",
    ),
    "a new image and one more replica that keeps apart": (
        deployed("web", "ab", **apart("web")),
        [web(3, **NEW, **apart("web"))],
        "Stranded",
        "rollout stops",
    ),
    "a new image and many more replicas": (deployed("web", "ab"), [web(8, **NEW)], "Moves", "2 of 2 stay Ready"),
    "the manifest lacks the strategy": (with_spec(WEB, **RECREATE), [web(**NEW)], "Unknown", "may keep or reset"),
    "another selector": (
        WEB,
        [web(labels={"k": "v"}, spec={"selector": {"matchLabels": {"k": "v"}}})],
        "Stranded",
        "cannot be changed",
    ),
    "a mistyped strategy": (WEB, [web(spec={"strategy": {"type": "recreate"}})], "Stranded", '"recreate" is neither'),
    "a strategy that allows nothing": (
        WEB,
        [web(spec={"strategy": {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": "0%"}}})],
        "Stranded",
        "0 as both",
    ),
    "a daemon's selector misses its template": (
        [],
        [build.daemon_set("web", spec={"selector": {"matchLabels": {"app": "wbe"}}})],
        "Stranded",
        "selector app=wbe",
    ),
    "a daemon's limit past the quota": (
        [*running_daemons(**limited("128Mi")), QUOTA],
        [build.daemon_set("web", **limited("512Mi"))],
        "Stranded",
        "ResourceQuota",
    ),
    "a daemon's limit within the quota": (
        [*running_daemons(**limited("128Mi")), QUOTA],
        [build.daemon_set("web", **limited("256Mi"))],
        "Moves",
        "",
    ),
    "a daemon's toleration restarts it into a refusal": (
        [namespace(labels=RESTRICTED), *daemons("web", "abc")],
        [build.daemon_set("web", tolerations=[{"key": "k", "operator": "Exists"}])],
        "Stranded",
        "Pod Security",
    ),
    "a daemon surges, and has no room beside the old one": (
        running_daemons(**cpu(3)),
        [build.daemon_set("web", **cpu(2), spec={"updateStrategy": SURGING})],
        "Stranded",
        "do not all fit",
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


def test_a_percentage_that_is_no_whole_number_is_named(podberth, saved):
    manifest = saved(web(spec={"strategy": {"rollingUpdate": {"maxSurge": "12.5%"}}}))
    result = podberth("plan", "-f", manifest, "--snapshot", saved(*NODES, *WEB))
    assert (result.status, "maxSurge" in result.err, "unexpected" in result.err) == (2, True, False)
