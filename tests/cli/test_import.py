"""`podberth import`. The descheduler's side of each case is from its source."""

import json

import pytest
import yaml

from podberth.model.validation import policy_problems
from tests.harness import build

REQUIRED, PREFERRED = (f"{each}DuringSchedulingIgnoredDuringExecution" for each in ("required", "preferred"))
AFFINITY, TAINTS = "RemovePodsViolatingNodeAffinity", "RemovePodsViolatingNodeTaints"
SPREAD, ANTI = "RemovePodsViolatingTopologySpreadConstraint", "RemovePodsViolatingInterPodAntiAffinity"
DUPLICATES, LOAD = "RemoveDuplicates", "LowNodeUtilization"
TARGETS = {"targetThresholds": {"cpu": 60, "memory": 70}}
NAME = "kubernetes.io/metadata.name"


def profile(plugins, evictor=None, name="main"):
    configs = [{"name": key, "args": args} for key, args in {"DefaultEvictor": evictor, **plugins}.items()]
    balance = [key for key in plugins if key in (SPREAD, DUPLICATES, LOAD, "HighNodeUtilization")]
    points = {
        "deschedule": {"enabled": [key for key in plugins if key not in balance]},
        "balance": {"enabled": balance},
    }
    return {"name": name, "pluginConfig": configs, "plugins": points}


def policy(plugins=None, evictor=None, **fields):
    profiles = [profile(plugins or {TAINTS: None}, evictor)]
    return {"apiVersion": "descheduler/v1alpha2", "kind": "DeschedulerPolicy", "profiles": profiles, **fields}


def old_policy(strategies, **fields):
    enabled = {name: {"enabled": True, "params": params} for name, params in strategies.items()}
    return {"apiVersion": "descheduler/v1alpha1", "kind": "DeschedulerPolicy", "strategies": enabled, **fields}


def config_map(inner, **metadata):
    data = {"policy.yaml": yaml.safe_dump(inner)}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "d", **metadata}, "data": data}


def helm_release(values, version="0.36.0", **spec):
    chart = {"spec": {"chart": "descheduler", "version": version}}
    spec |= {"chart": chart, "values": values}
    return {"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": "d"}, "spec": spec}


def application(**helm):
    source = {"repoURL": "https://charts.example", "chart": "descheduler", "targetRevision": "0.36.0", "helm": helm}
    return {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "spec": {"sources": [source]}}


def kustomization(**fields):
    chart = {"name": "descheduler", "repo": "https://charts.example/descheduler", **fields}
    return {"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "helmCharts": [chart]}


def helm_chart(values, **spec):
    spec = {"chart": "descheduler", "valuesContent": yaml.safe_dump(values), **spec}
    return {"apiVersion": "helm.cattle.io/v1", "kind": "HelmChart", "spec": spec}


def helmfile(*values, **fields):
    return {"releases": [{"name": "d", "chart": "sigs/descheduler", "values": list(values), **fields}]}


def run_by(*args, kind="CronJob", image="descheduler:v0.36.0", **spec):
    pod = {"spec": {"containers": [{"image": image, "args": list(args)}]}}
    return {"kind": "List", "items": [config_map(policy()), {"kind": kind, "spec": {"template": pod, **spec}}]}


def requirement(key, operator, *values):
    return {"key": key, "operator": operator} | ({"values": list(values)} if values else {})


VALUES = {"kind": "Deployment", "deschedulerPolicy": {"profiles": policy()["profiles"]}}


@pytest.fixture
def imported(podberth):
    def run(*documents):
        result = podberth("import", "-", stdin=yaml.safe_dump_all(documents, sort_keys=False).encode())
        result.policies = list(filter(None, yaml.safe_load_all(result.out)))
        result.specs = [each["spec"] for each in result.policies]
        assert all(each["spec"]["mode"] == "DryRun" and not policy_problems(each) for each in result.policies)
        return result

    return run


def test_the_charts_default_becomes_one_policy_and_what_is_left_is_named(imported):
    result = imported({"schedule": "*/2 * * * *", "resources": {}})
    assert (result.status, [each["metadata"]["name"] for each in result.policies]) == (0, ["descheduler"])
    assert result.specs[0]["enforce"] == {
        "rules": ["NodeAffinity", "PodAntiAffinity", "Taints", "TopologySpread", "Duplicates", "Load"],
        "load": {"cpu": 50, "memory": 50, "by": "Requests"},
        "protect": ["DoNotDisrupt", "LastReplica", "Claims", "Critical"],
    }
    for named in (
        "TooManyRestarts has no match: podberth does not clean up",
        "Thresholds.pods",
        "schedule",
        "resources",
    ):
        assert named in result.err


@pytest.mark.parametrize(
    "holder",
    [
        config_map(policy(), annotations={"last-applied": json.dumps(config_map(policy({ANTI: None})))}),
        {"kind": "List", "items": [build.pod("p"), config_map(policy())]},
        VALUES,
        {"descheduler": VALUES},
        config_map(VALUES),
        helm_release(VALUES),
        {"kind": "HelmRelease", "spec": {"chartRef": {"name": "descheduler"}, "values": VALUES}},
        {
            "kind": "HelmRelease",
            "spec": {"chartRef": {"name": "descheduler"}, "values": {"files": config_map(policy())}},
        },
        application(values=yaml.safe_dump(VALUES)),
        application(valuesObject=VALUES, values="schedule: overridden"),
        old_policy({TAINTS: None}),
        kustomization(valuesInline=VALUES),
        helm_chart(VALUES, set={"image.tag": "v1"}),
        helmfile({"deschedulerPolicy": {"profiles": []}}, VALUES),
        VALUES | {"suspend": True, "cmdOptions": {"dry-run": "false", "policy-config-file": "/policy-dir/policy.yaml"}},
        run_by("--policy-config-file", "/etc/policy.yaml", "--dry-run=false", suspend=False),
        run_by("apply", "--dry-run=client", image="kubectl", suspend=True),
    ],
)
def test_the_policy_is_found_wherever_it_is_kept(imported, holder):
    assert imported(holder).policies == imported(policy()).policies != []


def test_a_release_may_keep_its_values_in_a_config_map_beside_it(imported):
    result = imported(helm_release({}, valuesFrom=[{"name": "d"}]), config_map(VALUES))
    assert (result.policies, "names other values" in result.err) == (imported(policy()).policies, True)


@pytest.mark.parametrize(
    ("plugin", "args", "enforce"),
    [
        (AFFINITY, {"nodeAffinityType": [REQUIRED, PREFERRED]}, {"rules": ["NodeAffinity", "Preferences"]}),
        (TAINTS, {"excludedTaints": ["a=1", "a=2", "x.io/b"]}, {"rules": ["Taints"], "ignoreTaints": ["a", "x.io/b"]}),
        (
            LOAD,
            TARGETS | {"metricsUtilization": {"metricsServer": True}},
            {"load": {"cpu": 60, "memory": 70, "by": "Usage"}},
        ),
        (LOAD, {"targetThresholds": {"cpu": 60.5}}, {"load": {"cpu": 61, "memory": 100, "by": "Requests"}}),
        (LOAD, {"targetThresholds": {"cpu": 5, "memory": 0}}, {"load": {"cpu": 11, "memory": 11, "by": "Requests"}}),
        (LOAD, TARGETS | {"useDeviationThresholds": True}, {"load": {"by": "Requests"}}),
    ],
)
def test_arguments_reach_the_rule(imported, plugin, args, enforce):
    (spec,) = imported(policy({plugin: args})).specs
    assert spec["enforce"].items() >= enforce.items()


@pytest.mark.parametrize(
    ("evictor", "protect"),
    [
        (None, {"LocalStorage", "Critical"}),
        ({"evictLocalStoragePods": True, "ignorePvcPods": True}, {"Claims", "Critical"}),
        ({"evictSystemCriticalPods": True, "priorityThreshold": {"value": 5}}, {"LocalStorage"}),
        ({"priorityThreshold": {"name": "system-cluster-critical"}, "minReplicas": 1}, {"LocalStorage", "Critical"}),
        ({"podProtections": {"defaultDisabled": ["PodsWithLocalStorage"]}}, {"Critical"}),
        ({"podProtections": {"extraEnabled": ["PodsWithPVC"]}}, {"LocalStorage", "Critical", "Claims"}),
        # Either list switches the older flags off.
        (
            {"podProtections": {"extraEnabled": ["PodsWithPVC"]}, "evictSystemCriticalPods": True},
            {"LocalStorage", "Critical", "Claims"},
        ),
    ],
)
def test_protections_are_kept(imported, evictor, protect):
    (spec,) = imported(policy(evictor=evictor)).specs
    assert set(spec["enforce"]["protect"]) == protect | {"DoNotDisrupt", "LastReplica"}


def test_the_note_on_preferences_promises_no_pod_affinity(imported):
    notes = imported(policy({AFFINITY: {"nodeAffinityType": [PREFERRED]}})).err
    assert ("anti-affinity to each other" in notes, "pod affinity" in notes) == (True, False)


def test_each_plugin_keeps_its_own_reach_and_the_evictors(imported):
    evictor = {
        "labelSelector": {"matchLabels": {"tier": "web"}},
        "namespaceLabelSelector": {"matchExpressions": [requirement("team", "Exists")]},
        "minPodAge": "1h",
    }
    plugins = {
        TAINTS: {"namespaces": {"include": ["shop"]}, "labelSelector": {"matchLabels": {"tier": "db"}}},
        LOAD: TARGETS | {"evictableNamespaces": {"exclude": ["db"]}},
        DUPLICATES: {"excludeOwnerKinds": ["StatefulSet"]},
        ANTI: None,
        SPREAD: None,
    }
    result = imported(policy(plugins, evictor))
    web, team = requirement("tier", "In", "web"), requirement("team", "Exists")
    reach = {
        each["metadata"]["name"]: [selector["matchExpressions"] for selector in each["spec"]["match"].values()]
        for each in result.policies
    }
    assert reach == {
        "descheduler-taints": [[team, requirement(NAME, "In", "shop")], [web, requirement("tier", "In", "db")]],
        "descheduler-load": [[team, requirement(NAME, "NotIn", "db")], [web]],
        "descheduler-duplicates": [[team], [web]],
        "descheduler": [[team], [web]],
    }
    assert result.specs[-1]["exclude"] == [{"owners": [{"apiGroup": "apps", "kind": "StatefulSet"}]}]
    assert {spec["enforce"]["after"] for spec in result.specs} == {"3600s"}


def test_profiles_get_names_of_their_own(imported):
    profiles = [profile({TAINTS: None}, name=name) for name in ("Spot_Nodes", "spot nodes", "spot nodes")]
    profiles[2]["pluginConfig"][1]["args"] = {"excludedTaints": ["a"]}
    result = imported(policy(profiles=profiles))
    assert [each["metadata"]["name"] for each in result.policies] == [
        f"descheduler-spot-nodes{n}" for n in ("", "-2", "-3")
    ]


NOT_CONFIGURED = profile({TAINTS: None}) | {"pluginConfig": []}
MISPLACED = profile({DUPLICATES: None}) | {"plugins": {"deschedule": {"enabled": [DUPLICATES]}}}
OWN_FILTER = profile({TAINTS: None})
OWN_FILTER["plugins"]["preEvictionFilter"] = {"enabled": ["OwnFilter"]}


@pytest.mark.parametrize(
    ("source", "named"),
    [
        (policy(nodeSelector="pool=a"), "pool=a"),
        (policy(maxNoOfPodsToEvictTotal=0), "maxNoOfPodsToEvictTotal"),
        (policy(evictor={"nodeSelector": "pool=a"}), "DefaultEvictor.nodeSelector"),
        (policy(evictor={"priorityThreshold": {"value": 0}}), "priority 0"),
        (policy(evictor={"priorityThreshold": {"name": "high"}}), "priority high"),
        (policy(evictor={"minReplicas": 2}), "minReplicas"),
        (policy(evictor={"ignorePodsWithoutPDB": True}), "PodsWithoutPDB"),
        (policy(evictor={"podProtections": {"extraEnabled": ["PodsOfTomorrow"]}}), "PodsOfTomorrow"),
        (policy(evictor={"labelSelector": {"app": "web"}}), "labelSelector.app"),
        (policy({TAINTS: {"includedTaints": ["a"]}}), "includedTaints"),
        (policy({TAINTS: {"namespace": "shop"}}), f"{TAINTS}.namespace"),
        (policy({TAINTS: {"namespaces": {"exclude": ["${SPARED}"]}}}), "${SPARED}"),
        (policy({LOAD: TARGETS | {"evictionLimits": {"node": 0}}}), "evictionLimits"),
        (policy(profiles=[NOT_CONFIGURED]), "no pluginConfig"),
        (policy(profiles=[OWN_FILTER]), "OwnFilter"),
        (old_policy({TAINTS: {"thresholdPriority": 100}}), "thresholdPriority"),
        (old_policy({DUPLICATES: {"removeDuplicates": {"owners": []}}}), "removeDuplicates.owners"),
        (VALUES | {"cmdOptions": {"node-selector": "pool=a"}}, "node-selector"),
        (run_by("--node-selector=pool=a"), "--node-selector"),
        (run_by("--dry-run"), "--dry-run"),
        (run_by("--policy-config-file=/a", "--policy-config-file=/b"), "follow /b"),
        (run_by("-v=3", suspend=True), "suspended"),
        (run_by("-v=3", kind="Deployment", replicas=0), "0 replicas"),
        (VALUES | {"cmdOptions": {"dry-run": None}}, "--dry-run"),
        (VALUES | {"cmdOptions": {"dry-run": True}}, "--dry-run"),
        (VALUES | {"command": ["/bin/descheduler", "--dry-run"]}, "--dry-run"),
        (VALUES | {"cmdOptions": {"policy-config-file": "/other.yaml"}}, "import /other.yaml"),
        (VALUES | {"replicas": 0}, "0 replicas"),
        (VALUES | {"kind": "CronJob", "suspend": True}, "suspended"),
        (policy(profiles=[MISPLACED]), f"{DUPLICATES} is enabled under deschedule, but belongs under balance"),
        (policy(profiles=[profile({TAINTS: None}, name="sound"), MISPLACED]), "belongs under balance"),
        (policy({TAINTS: None, "RemoveDuplicate": None}), "no plugin RemoveDuplicate"),
        (kustomization(valuesInline=VALUES, valuesFile="values.yaml"), "valuesFile"),
        (kustomization(valuesInline=VALUES, additionalValuesFiles=["more.yaml"]), "additionalValuesFiles"),
        (helm_chart(VALUES, valuesSecrets=[{"name": "more"}]), "valuesSecrets"),
        (helm_chart(VALUES, set={"cmdOptions.dry-run": "true"}), "values in set"),
        (helmfile(VALUES, "more.yaml"), "more.yaml"),
        (helm_release(VALUES, valuesFrom=[{"name": "more"}]), "valuesFrom"),
        (application(valuesObject=VALUES, parameters=[{"name": "deschedulerPolicy.nodeSelector"}]), "parameters"),
    ],
)
def test_a_limit_that_no_policy_can_keep_withholds_the_policy(imported, source, named):
    result = imported(source)
    assert (result.status, result.policies) == (1, [])
    assert any(line.startswith("withheld: ") and named in line for line in result.err.splitlines())
    uncommented = yaml.safe_load("\n".join(line[2:] for line in result.out.split("---\n")[1].splitlines()[1:]))
    assert uncommented["spec"]["mode"] == "DryRun"


def mappings(value):
    children = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [value] * isinstance(value, dict) + [each for child in children for each in mappings(child)]


@pytest.mark.parametrize(
    "source",
    [
        policy({LOAD: TARGETS, TAINTS: {"namespaces": {"exclude": ["a"]}}}, {"podProtections": {"config": {}}}),
        old_policy({LOAD: {"nodeResourceUtilizationThresholds": TARGETS}, TAINTS: {"labelSelector": {}}}),
        VALUES | {"cmdOptions": {}},
    ],
)
def test_a_setting_at_any_depth_is_named(imported, source):
    source = json.loads(json.dumps(source))
    for mapping in mappings(source):
        mapping["novelty"] = {"enabled": True}
        assert "novelty" in imported(source).err, mapping
        del mapping["novelty"]


@pytest.mark.parametrize(
    ("plugin", "args", "note"),
    [
        ("RemoveFailedPods", {"reasons": ["Evicted"]}, "does not clean up"),
        ("PodLifeTime", {"maxPodLifeTimeSeconds": 60}, "does not clean up"),
        ("HighNodeUtilization", {}, "plan --pack"),
        (LOAD, TARGETS | {"metricsUtilization": {"source": "Prometheus"}}, "Load is left out"),
        (LOAD, {"targetThresholds": {"pods": 50}}, "Load is left out"),
        (AFFINITY, {}, "evicts no pod"),
    ],
)
def test_a_plugin_with_no_match_gives_no_policy(imported, plugin, args, note):
    result = imported(policy({plugin: args}))
    assert (result.status, result.out, note in result.err) == (1, "", True)


@pytest.mark.parametrize(
    ("version", "rules", "protect"),
    [
        ("0.24.1", {"Load"}, {"LocalStorage"}),
        ("0.29.0", {"Load", "TopologySpread"}, {"LocalStorage"}),
        ("0.30.0", {"Load", "TopologySpread", "Duplicates"}, {"Claims"}),
        (">=0.20", {"Load"}, {"LocalStorage", "Claims"}),
    ],
)
def test_the_charts_version_decides_what_its_strategies_mean(imported, version, rules, protect):
    values = {"deschedulerPolicy": {"strategies": {DUPLICATES: {"enabled": False}}}}
    (spec,) = imported(helm_release(values, version)).specs
    assert set(spec["enforce"]["rules"]) == rules | {"NodeAffinity", "PodAntiAffinity", "Taints"}
    assert set(spec["enforce"]["protect"]) == protect | {"DoNotDisrupt", "LastReplica", "Critical"}


CAPPED = {"deschedulerPolicy": {"maxNoOfPodsToEvictPerNode": 3}}


@pytest.mark.parametrize(
    "holder",
    [
        kustomization(version="0.29.0", valuesInline=CAPPED),
        kustomization(version="0.29.0"),
        helm_chart(CAPPED, version="0.29.0"),
        helm_chart(CAPPED, chart="https://charts.example/descheduler-0.29.0.tgz"),
        helmfile(CAPPED, version="0.29.0"),
        {"helm": {"chart": "descheduler", "version": "0.29.0", "values": CAPPED}},
    ],
)
def test_every_kind_of_release_gives_the_charts_version(imported, holder):
    (spec,) = imported(holder).specs
    assert "LocalStorage" in spec["enforce"]["protect"]
    assert [spec] == imported(helm_release(CAPPED, "0.29.0")).specs


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (None, "the input is empty"),
        (build.pod("p"), "holds no DeschedulerPolicy"),
        (policy() | {"apiVersion": "descheduler/v1"}, "must be descheduler/v1alpha2"),
        (
            policy({TAINTS: {"namespaces": {"exclude": "db"}}}),
            f'{TAINTS}.namespaces.exclude must be a list of names, but is "db"',
        ),
        (policy(evictor={"ignorePvcPods": "true"}), "ignorePvcPods must be true or false"),
        (policy(evictor={"minPodAge": "a day"}), "minPodAge"),
        (application(valueFiles=["$values/d.yaml"]), "values are in valueFiles"),
        (kustomization(valuesFile="values.yaml"), "values are in valuesFile"),
        ({"deschedulerPolicy": None}, "makes no policy"),
    ],
)
def test_bad_input_is_refused_with_its_cause(imported, source, cause):
    result = imported(source)
    assert (result.status, result.out, cause in result.err) == (2, "", True), result.err


@pytest.mark.parametrize(
    "source",
    [
        policy(),
        config_map(policy()),
        VALUES,
        {"descheduler": VALUES},
        helm_release({}),
        kustomization(),
        {"kind": "Deployment", "cmdOptions": {"v": 3}},
        {"kind": "CronJob", "schedule": "@daily"},
        {"deschedulingInterval": "5m"},
    ],
)
def test_plan_points_to_import(podberth, saved, source):
    result = podberth("plan", "-f", "-", "--snapshot", saved(build.node("a")), stdin=yaml.safe_dump(source).encode())
    assert (result.status, "`podberth import FILE`" in result.err) == (2, True)


def test_the_api_server_accepts_what_is_printed(imported, cluster, crds):
    namespaces = {"namespaces": {"exclude": ["db"]}, "labelSelector": {"matchLabels": {"on": "1"}}}
    plugins = {
        TAINTS: namespaces | {"excludedTaints": ["a=b"]},
        DUPLICATES: {"excludeOwnerKinds": ["ReplicationController"]},
    }
    result = imported(policy(plugins, {"minPodAge": "90m"}), helm_release({}), policy(nodeSelector="withheld"))
    applied = cluster.kubectl("apply", "--dry-run=server", "--validate=strict", "-f", "-", stdin=result.out)
    assert (len(applied.stdout.splitlines()), applied.stderr) == (3, "")
