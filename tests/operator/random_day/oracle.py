"""The cluster at one moment, and which rules its pods break, worked out without any of podberth's code.

It understands only what the rows of workloads.py use.
"""

from collections import Counter
from dataclasses import dataclass

from tests.harness import build, is_ready, node_of
from tests.operator.random_day.workloads import BUDGETS, HOT_PERCENT, REGULAR_REPLICAS, SPOT

REMOVAL_TAINTS = ("karpenter.sh/disrupted", "ToBeDeletedByClusterAutoscaler")
AGENT_TAINT = "node.cilium.io/agent-not-ready"
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def uid_of(body):
    return body["metadata"]["uid"]


def labels_of(body):
    return body["metadata"].get("labels", {})


def app_of(pod):
    return labels_of(pod).get("app")


def controller_of(pod):
    return next((owner["uid"] for owner in pod["metadata"].get("ownerReferences", ()) if owner.get("controller")), None)


def priority_of(pod):
    return pod["spec"].get("priority", 0)


@dataclass
class World:
    """What is being deleted is left out."""

    nodes: dict  # By name.
    pods: list
    policies: dict  # By name.
    controllers: dict  # ReplicaSets and StatefulSets, by uid.
    replicas: dict  # What each workload wants, by name.

    def pods_of(self, app):
        return [pod for pod in self.pods if app_of(pod) == app]

    def placed(self):
        return [pod for pod in self.pods if node_of(pod) in self.nodes]

    def labels_at(self, pod):
        return labels_of(self.nodes[node_of(pod)])

    def breaks(self, pod, rule):
        return node_of(pod) in self.nodes and bool(RULES[rule](self, pod, self.nodes[node_of(pod)]))

    def lacks_pods(self, controller, *, ready):
        """Whether the controller with this uid wants more pods, or more Ready pods, than it has."""
        has = sum(controller_of(pod) == controller and (is_ready(pod) or not ready) for pod in self.pods)
        return has < self.wanted_by(controller)

    def wanted_by(self, controller):
        return self.controllers[controller]["spec"]["replicas"] if controller in self.controllers else 0

    def budget_allows(self, pod, *, without=()):
        """Whether enough pods are Ready besides this one, and besides those with these uids."""
        # The Eviction API asks no budget about a pod that has not started.
        if not (budget := BUDGETS.get(app := app_of(pod))) or pod["status"]["phase"] == "Pending":
            return True
        needed = budget.get("minAvailable") or self.replicas.get(app, 0) - budget["maxUnavailable"]
        others = {uid_of(each) for each in self.pods_of(app) if is_ready(each)} - {uid_of(pod), *without}
        return len(others) >= needed

    def holds_evictions(self):
        return "drains" in self.policies and self.policies["drains"]["spec"].get("mode", "Active") == "Active"

    def room_for(self, pod, *, below=0):
        """The nodes that could take the pod, if those with a priority below this one made way."""
        used = Counter()
        for other in self.placed():
            used[node_of(other)] += _cpu(other) * (priority_of(other) >= below and uid_of(other) != uid_of(pod))
        return {
            name
            for name, node in self.nodes.items()
            if used[name] + _cpu(pod) <= int(node["status"]["allocatable"]["cpu"])
            and not (_node_selector(self, pod, node) or _untolerated(pod, node) or node["spec"].get("unschedulable"))
        }


def _cpu(pod):
    return int(pod["spec"]["containers"][0].get("resources", {}).get("requests", {}).get("cpu", 0))


def _affinity(pod, kind, strength=_REQUIRED):
    return pod["spec"].get("affinity", {}).get(kind, {}).get(strength, ())


def _placed_by_policy(world, pod):
    policy = world.policies.get("pool")
    applies = policy and app_of(pod) == "pooled" and policy["spec"].get("mode", "Active") == "Active"
    return policy["spec"]["place"]["nodeSelector"] if applies else {}


def _untolerated(pod, node):
    tolerated = {toleration.get("key") for toleration in pod["spec"].get("tolerations", ())}
    return set() if None in tolerated else {taint["key"] for taint in node["spec"].get("taints", ())} - tolerated


def _has_company(world, pod, node, term):
    key, picked = term["topologyKey"], term["labelSelector"]["matchLabels"].items()
    others = [other for other in world.placed() if uid_of(other) != uid_of(pod) and picked <= labels_of(other).items()]
    return key in labels_of(node) and any(world.labels_at(other).get(key) == labels_of(node)[key] for other in others)


def _node_selector(world, pod, node):
    """A selector that a policy added counts only while the policy asks for it."""
    asked = _placed_by_policy(world, pod).items()
    selector = pod["spec"].get("nodeSelector", {}).items()
    wanted = {pair for pair in selector if pair[0] not in ("pool", "capacity") or pair in asked}
    return wanted - labels_of(node).items()


def _node_affinity(_world, pod, node):
    required = _affinity(pod, "nodeAffinity")
    return required and not any(
        all(labels_of(node).get(each["key"]) in each["values"] for each in term["matchExpressions"])
        for term in required["nodeSelectorTerms"]
    )


def _pod_affinity(world, pod, node):
    return not all(_has_company(world, pod, node, term) for term in _affinity(pod, "podAffinity"))


def _pod_anti_affinity(world, pod, node):
    return any(_has_company(world, pod, node, term) for term in _affinity(pod, "podAntiAffinity"))


def _policy(world, pod, node):
    return _placed_by_policy(world, pod).items() - labels_of(node).items()


def _taints(_world, pod, node):
    return [key for key in _untolerated(pod, node) if key != AGENT_TAINT and not key.startswith("node.kubernetes.io/")]


def _cordon(_world, _pod, node):
    taints = node["spec"].get("taints", ())
    return node["spec"].get("unschedulable") or any(taint["key"] in REMOVAL_TAINTS for taint in taints)


def _topology_spread(world, pod, node):
    if not pod["spec"].get("topologySpreadConstraints"):
        return False
    counts = Counter(world.labels_at(other).get(build.ZONE) for other in world.placed() if app_of(other) == app_of(pod))
    zones = {labels_of(each).get(build.ZONE) for each in world.nodes.values()} - {None}
    return counts[labels_of(node).get(build.ZONE)] - min(counts[zone] for zone in zones) > 1


def _preferences(_world, pod, node):
    preferred = _affinity(pod, "nodeAffinity", "preferredDuringSchedulingIgnoredDuringExecution")
    return any(each["preference"] == build.node_term(SPOT) for each in preferred) and (
        SPOT.items() - labels_of(node).items()
    )


def _replicas(world, pod):
    return [other for other in world.placed() if app_of(other) == app_of(pod)]


def _pools(world, pod, node):
    if app_of(pod) != "split":
        return False
    counts = Counter(world.labels_at(other).get("capacity") for other in _replicas(world, pod))
    if labels_of(node).get("capacity") == "regular":
        return counts["regular"] > REGULAR_REPLICAS
    return counts["regular"] < REGULAR_REPLICAS or world.replicas["split"] <= REGULAR_REPLICAS


def _duplicates(world, pod, node):
    zones = [world.labels_at(other).get(build.ZONE) for other in _replicas(world, pod)]
    return app_of(pod) == "huddled" and zones.count(labels_of(node).get(build.ZONE)) > 1


def _load(world, pod, node):
    requested = sum(_cpu(other) for other in world.placed() if node_of(other) == node_of(pod))
    return app_of(pod) == "heavy" and 100 * requested > HOT_PERCENT * int(node["status"]["allocatable"]["cpu"])


RULES = {
    "NodeSelector": _node_selector,
    "NodeAffinity": _node_affinity,
    "PodAffinity": _pod_affinity,
    "PodAntiAffinity": _pod_anti_affinity,
    "Policy": _policy,
    "Taints": _taints,
    "Cordon": _cordon,
    "TopologySpread": _topology_spread,
    "Preferences": _preferences,
    "Pools": _pools,
    "Duplicates": _duplicates,
    "Load": _load,
}
OPTIONAL_RULES = ("TopologySpread", "Preferences", "Pools", "Duplicates", "Load")
