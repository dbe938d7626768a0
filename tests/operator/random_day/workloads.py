"""What each round starts with: nodes, workloads and policies. To add one, add a row."""

from tests.harness import READY_AFTER, TERMINATE_AFTER, build

AFTER_SECONDS, OPTIONAL_AFTER_SECONDS, TIMEOUT_SECONDS = 1, 4, 6
REGULAR_REPLICAS, HOT_PERCENT = 2, 50
SSD, SPOT, TIGHT = {"disk": "ssd"}, {"capacity": "spot"}, {"tight": "yes"}
DRAINED = ["usual", "drains"]  # The values of `care` that the rule Drain covers.
PRIORITIES = {"vip": 1000, "rationed": 0, "placeholder": -10}

_KEYS = (build.ZONE, "rack", "disk", "tier", "pool", "capacity")
_ROOMY = [
    ("a", "r0", "ssd", "front", "a", "spot"),
    ("b", "r0", "ssd", "back", "b", "regular"),
    ("c", "r1", "ssd", "front", "a", "regular"),
    ("a", "r1", "hdd", "front", "b", "regular"),
    ("b", "r2", "ssd", "back", "a", "spot"),
    ("c", "r2", "hdd", "front", "b", "regular"),
    ("a", "r3", "ssd", "back", "b", "regular"),
    ("b", "r3", "hdd", "front", "a", "regular"),
]
# The last four rows of WORKLOADS fill the tight nodes, so that priorities decide who runs there.
NODES = [{"labels": dict(zip(_KEYS, values, strict=True))} for values in _ROOMY] + 3 * [
    {"labels": TIGHT, "taints": ["tight:NoSchedule"], "allocatable": {"cpu": "2"}}
]


def _spread(app, when):
    selector = {"matchLabels": {"app": app}}
    constraint = {"maxSkew": 1, "topologyKey": build.ZONE, "whenUnsatisfiable": when, "labelSelector": selector}
    return {"topologySpreadConstraints": [constraint]}


def _empty_dir(path):
    container = build.pod_template("")["spec"]["containers"][0] | {"volumeMounts": [{"name": "v", "mountPath": path}]}
    return {"containers": [container], "volumes": [{"name": "v", "emptyDir": {}}]}


def _tight(**options):
    tolerations = [{"key": "tight", "operator": "Exists"}]
    return {"nodeSelector": TIGHT, "tolerations": tolerations, "requests": {"cpu": "1"}} | options


_ON_SSD = {"nodeSelector": SSD}
_IN_FRONT = {"affinity": build.node_affinity({"tier": "front"})}
_RECREATE = {"spec": {"strategy": {"type": "Recreate"}}}
_PARALLEL = {"spec": {"podManagementPolicy": "Parallel"}}
_SURGES_BY_THREE = {"spec": {"strategy": {"rollingUpdate": {"maxSurge": 3}}}}
_PREFERRED = [{"weight": 100, "preference": build.node_term(SPOT)}]
_THRIFTY = {"affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": _PREFERRED}}}

# The label `care` picks a workload's policies, and is "usual" unless a row says otherwise.
WORKLOADS = {
    "solo": (build.deployment, 1, _ON_SSD),
    "web": (build.deployment, 3, _IN_FRONT | _empty_dir("/tmp")),
    "fleet": (build.deployment, 5, _ON_SSD | _THRIFTY | _SURGES_BY_THREE),
    "keeper": (build.deployment, 1, _ON_SSD | _empty_dir("/data")),
    "tolerant": (build.deployment, 1, _IN_FRONT | {"tolerations": [{"operator": "Exists"}]}),
    "twin-a": (build.deployment, 1, _ON_SSD | {"priorityClassName": "rationed"}),
    "twin-b": (build.deployment, 1, _ON_SSD | {"priorityClassName": "rationed"}),
    "recreate": (build.deployment, 2, _ON_SSD | _RECREATE),
    "singleton": (build.deployment, 1, _IN_FRONT | _RECREATE),
    "members": (build.stateful_set, 3, _IN_FRONT | _PARALLEL),
    "database": (build.stateful_set, 1, _ON_SSD),
    "apart": (build.deployment, 2, {"affinity": build.pod_anti_affinity({"app": "apart"}, "rack")}),
    "leader": (build.deployment, 3, _spread("leader", "ScheduleAnyway")),
    "follower": (build.deployment, 2, {"affinity": build.pod_affinity({"app": "leader"}, "rack")}),
    "spread": (build.deployment, 3, _spread("spread", "DoNotSchedule")),
    "thrifty": (build.deployment, 2, _THRIFTY),
    "fragile": (build.deployment, 3, _THRIFTY | {"labels": {"crashes-on": "spot"}}),
    "pooled": (build.deployment, 2, {}),
    "split": (build.deployment, 4, {}),
    "huddled": (build.deployment, 3, {}),
    "heavy": (build.deployment, 2, {"requests": {"cpu": "5"}}),
    "plain": (build.deployment, 1, {"labels": {"care": "drains"}}),
    "guarded": (build.deployment, 2, {"labels": {"care": "drains"}}),
    "vip": (build.deployment, 1, _tight(priorityClassName="vip", labels={"care": "scale-up"})),
    "tenant": (build.deployment, 3, _tight()),
    "lodger": (build.deployment, 1, _tight()),
    "placeholder": (build.deployment, 1, _tight(priorityClassName="placeholder", labels={"care": "none"})),
}
BUDGETS = {
    "solo": {"minAvailable": 1},
    "members": {"maxUnavailable": 1},
    "tenant": {"maxUnavailable": 1},
    "guarded": {"maxUnavailable": 0},
}


def _enforce(care, rules, after=AFTER_SECONDS, **more):
    match = {"podSelector": {"matchExpressions": [{"key": "care", "operator": "In", "values": care}]}}
    return {"match": match, "enforce": {"rules": rules, "after": f"{after}s", "timeout": f"{TIMEOUT_SECONDS}s", **more}}


def _optional(rule, **more):
    return _enforce([], [rule], OPTIONAL_AFTER_SECONDS, **more)["enforce"]


_POOLS = [
    {"name": "regular", "replicas": REGULAR_REPLICAS, "nodeSelector": {"capacity": "regular"}},
    {"name": "spot", "nodeSelector": SPOT},
]
# None of them sets `protect` or `method`, since the invariants are promises about the defaults.
POLICIES = {
    "own-rules": _enforce(["usual", "scale-up"], ["NodeSelector", "NodeAffinity", "PodAffinity", "PodAntiAffinity"]),
    "policies": _enforce(["usual"], ["Policy"]),
    "nodes": _enforce(["usual"], ["Taints", "Cordon"]),
    "nodes-scale-up": _enforce(["scale-up"], ["Taints", "Cordon"], scaleUp=True),
    "drains": _enforce(DRAINED, ["Drain"]),
    "balance": _enforce(["usual"], ["TopologySpread", "Preferences"], OPTIONAL_AFTER_SECONDS),
    "split": {
        "labels": {"app": "split"},
        "place": {"pools": _POOLS, "wait": "2s"},
        "enforce": _optional("Pools"),
    },
    "duplicates": {"labels": {"app": "huddled"}, "enforce": _optional("Duplicates")},
    "load": {"labels": {"app": "heavy"}, "enforce": _optional("Load", load={"cpu": HOT_PERCENT})},
    "pool": {"labels": {"app": "pooled"}, "place": {"nodeSelector": {"pool": "a"}}},
}


def workload(name):
    """Its pods take a moment to start and to stop, so that changes can land in the middle of a move."""
    make, replicas, options = WORKLOADS[name]
    labels = {"care": "usual"} | options.get("labels", {})
    annotations = {READY_AFTER: "1s", TERMINATE_AFTER: "300ms"}
    return make(name, replicas, **options | {"labels": labels, "annotations": annotations})


def quota(pods):
    scope = {"matchExpressions": [{"scopeName": "PriorityClass", "operator": "In", "values": ["rationed"]}]}
    spec = {"hard": {"pods": str(pods)}, "scopeSelector": scope}
    return {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "rationed"}, "spec": spec}
