"""Seeded random clusters, and pods to try on them. Few label values, so that rules meet often."""

import random
from typing import NamedTuple

from podberth.model.rules import PREFERRED, REQUIRED
from podberth.sandbox import objects as build
from podberth.sandbox.objects import HOSTNAME, ZONE

NAMESPACES = ("red", "green", "blue")
REGION = "topology.kubernetes.io/region"
BETA_ZONE = "failure-domain.beta.kubernetes.io/zone"
DRIVERS = ("a.example.com", "b.example.com")
GPU = "example.com/gpu"
HUGE = "hugepages-2Mi"

_NODE_LABELS = {
    ZONE: ("z1", "z2", "z3"),
    "rack": ("r1", "r2", "r3", "r4", ""),
    "disk": ("ssd", "hdd", ""),
    "cores": ("4", "007", "7", "16", "many", "1e1"),
}
_POD_LABELS = {"app": ("web", "db", "cache", "queue"), "tier": ("front", "back", ""), "rev": ("1", "2")}
_NAMESPACE_LABELS = {"team": ("a", "b"), "env": ("prod", "test")}
_TOPOLOGY_KEYS = (HOSTNAME, ZONE, ZONE, "rack")
_EFFECTS = ("NoSchedule", "NoExecute", "PreferNoSchedule")
_CORDON = "node.kubernetes.io/unschedulable"
_AMOUNTS = {
    "cpu": ("0", "100m", "0.5", "500m", "1", "1500m", "2"),
    "memory": ("0", "256Mi", "512Mi", "1e9", "1Gi", "1073741825", "2Gi"),
    "ephemeral-storage": ("1Gi", "5G", "5Gi"),
}


class World(NamedTuple):
    """A status or a deletionTimestamp is a state that the API server must be brought to."""

    namespaces: list
    nodes: list
    storage: list
    residents: list
    probes: list

    @property
    def objects(self):
        return [*self.namespaces, *self.nodes, *self.storage, *self.residents]


def make_world(seed, *, minor=34, nodes=12, probes=60):
    dice = Dice(seed, minor, nodes)
    return World(
        [dice.namespace(name) for name in NAMESPACES],
        [dice.node(name) for name in dice.nodes],
        [item for key in dice.claims for item in dice.storage(*key)] + [dice.attach_limits(n) for n in dice.nodes],
        [dice.resident(f"resident-{i}") for i in range(dice.randint(nodes, 3 * nodes))],
        [dice.probe(f"probe-{i}") for i in range(probes)],
    )


class Dice(random.Random):
    """`minor` is the version of Kubernetes that must accept the objects."""

    def __init__(self, seed, minor=34, nodes=12):
        super().__init__(seed)
        self.minor = minor
        self.nodes = [f"node-{i}" for i in range(nodes)]
        self.claims = [(namespace, f"claim-{i}") for namespace in NAMESPACES for i in range(4)]

    def chance(self, probability):
        return self.random() < probability

    def few(self, options, least=1, most=2):
        return self.sample(list(options), min(len(options), self.randint(least, most)))

    def labels(self, table, probability):
        return {key: self.choice(values) for key, values in table.items() if self.chance(probability)}

    def namespace(self, name):
        metadata = {"name": name, "labels": self.labels(_NAMESPACE_LABELS, 0.7)}
        return {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}

    def node(self, name):
        labels = self.labels(_NODE_LABELS, 0.85) | self.labels({BETA_ZONE: ("z1", "z2"), REGION: ("eu", "us")}, 0.2)
        if self.chance(0.1):
            labels[HOSTNAME] = self.choice((None, "twin"))
        keys = self.few(("gpu", "spot")) if self.chance(0.25) else []
        taints = [{"key": key, "value": self.choice(("", "x")), "effect": self.choice(_EFFECTS)} for key in keys]
        cordoned = self.chance(0.08)
        if self.chance(0.5 if cordoned else 0.02):
            taints.append({"key": _CORDON, "effect": "NoSchedule"})
        allocatable = {
            "cpu": self.choice(("2", "3500m", "4")),
            "memory": self.choice(("2Gi", "4G", "4Gi")),
            "ephemeral-storage": "10Gi",
            "pods": self.choice(("3", "5", "110", "110", "110")),
        } | self.labels({GPU: ("0", "1", "2"), HUGE: ("4Mi", "8Mi")}, 0.6)
        node = build.node(name, labels, taints=taints, allocatable=allocatable)
        node["spec"]["unschedulable"] = cordoned
        return node

    def attach_limits(self, node):
        drivers = [
            {"name": driver, "nodeID": node}
            | ({"allocatable": {"count": self.randint(0, 2)}} if self.chance(0.7) else {})
            for driver in self.few(DRIVERS, 0, 2)
        ]
        head = {"apiVersion": "storage.k8s.io/v1", "kind": "CSINode", "metadata": {"name": node}}
        return head | {"spec": {"drivers": drivers}}

    def storage(self, namespace, name):
        """A claim and its volume."""
        access = self.choice(("ReadWriteOnce", "ReadWriteMany", "ReadWriteOncePod"))
        volume_name = f"{namespace}-{name}"
        zones = {ZONE: ("z1", "z1__z2", "z2__z3", "z1____z2"), BETA_ZONE: ("z1", "z2__z3"), REGION: ("eu",)}
        volume = build.volume(
            volume_name,
            access=access,
            labels=self.labels(zones, 0.15),
            csi={"driver": self.choice(DRIVERS), "volumeHandle": volume_name},
            claimRef={"namespace": namespace, "name": name},
        )
        if self.chance(0.35):
            volume["spec"]["nodeAffinity"] = {"required": self.node_terms(of_volume=True)}
        claim = build.claim(name, namespace=namespace, access=access, volumeName=volume_name)
        claim["metadata"]["annotations"] = {"pv.kubernetes.io/bind-completed": "yes"}
        if self.chance(0.08):
            claim["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
        return [volume, claim]

    def resident(self, name):
        """It is put on its node whatever the rules say, so nodes get overcommitted and rules broken."""
        pod = self._pod(name)
        pod["spec"]["nodeName"] = self.choice(self.nodes) if self.chance(0.92) else "deleted-node"
        odds = {self._requests: 0.6, self._ports: 0.3, self._volumes: 0.4, self._affinity: 0.1, self._repulsion: 0.12}
        for add, probability in odds.items():
            if self.chance(probability):
                add(pod)
        if self.chance(0.12):
            pod["status"] = {"phase": self.choice(("Succeeded", "Failed"))}
        elif self.chance(0.15):
            pod["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
        elif self.minor >= 33 and self.chance(0.3):  # Older kubelets report no resources.
            pod["status"] = self._resizing(pod["spec"])
        return pod

    def probe(self, name):
        pod = self._pod(name)
        features = (
            *(self._selector, self._node_affinity, self._node_affinity, self._ports, self._repulsion),
            *(self._affinity, self._spread, self._spread, self._requests, self._requests, self._volumes, self._volumes),
        )
        for add in dict.fromkeys(self.few(features, 1, 2 if self.chance(0.8) else 4)):
            add(pod)
        pod["spec"]["tolerations"] = [self._toleration() for _ in range(self.randint(0, 3))]
        return pod

    def node_terms(self, of_volume=False):
        count = self.randint(1, 2)
        # Old schedulers let a volume's hostname requirement overrule its other terms.
        hostnames = count == 1 or self.minor >= 32 or not of_volume
        # Newer API servers refuse what is no label value; older ones store it in a pod.
        malformed = self.minor < 33 and not of_volume

        def term():
            expressions = [self._node_requirement(hostnames, malformed) for _ in range(self.choice((0, 1, 1, 1, 1, 2)))]
            named = {"key": "metadata.name", "operator": self.choice(("In", "NotIn"))}
            fields = [named | {"values": [self.choice(self.nodes)]}] if self.chance(0.2) else []
            return {"matchExpressions": expressions, "matchFields": fields}

        return {"nodeSelectorTerms": [term() for _ in range(count)]}

    def label_selector(self, table=_POD_LABELS):
        if self.chance(0.08):
            return {}
        key = self.choice(list(table))
        if self.chance(0.6):
            return {"matchLabels": {key: self.choice(table[key])} | self.labels(table, 0.2)}
        return {"matchExpressions": [self._requirement(key, table[key])], "matchLabels": self.labels(table, 0.3)}

    def pod_term(self, own_labels):
        term = {"topologyKey": self.choice(_TOPOLOGY_KEYS)}
        if self.chance(0.95):
            own = own_labels and self.chance(0.3)
            term["labelSelector"] = {"matchLabels": dict(own_labels)} if own else self.label_selector()
            if self.chance(0.25):
                term |= self._label_keys(term, self.choice(("matchLabelKeys", "mismatchLabelKeys")))
        if self.chance(0.3):
            term["namespaces"] = self.few(NAMESPACES)
        if self.chance(0.3):
            term["namespaceSelector"] = {} if self.chance(0.3) else self.label_selector(_NAMESPACE_LABELS)
        return term

    def _pod(self, name):
        # Most share a namespace, or spread and own-namespace terms would seldom find a pod.
        pod = build.pod(name, namespace=self.choices(NAMESPACES, (6, 2, 1))[0], automountServiceAccountToken=False)
        pod["metadata"]["labels"] = self.labels(_POD_LABELS, 0.8)
        return pod

    def _requirement(self, key, values):
        operator = self.choice(("In", "In", "NotIn", "Exists", "DoesNotExist"))
        return {"key": key, "operator": operator} | ({"values": self.few(values)} if "In" in operator else {})

    def _node_requirement(self, hostnames, malformed):
        if self.chance(0.3):
            bounds = ("4", "7", "08", "16", "x", "1.5", *(("-1", "+4") if malformed else ()))
            return {"key": "cores", "operator": self.choice(("Gt", "Lt")), "values": [self.choice(bounds)]}
        if hostnames and self.chance(0.1):
            return self._requirement(HOSTNAME, self.nodes)
        key = self.choice(list(_NODE_LABELS))
        return self._requirement(key, (*_NODE_LABELS[key], *(("not a value",) if malformed else ())))

    def _label_keys(self, rule, field):
        selector = rule["labelSelector"]
        used = {*selector.get("matchLabels", ()), *(r["key"] for r in selector.get("matchExpressions", ()))}
        return {field: self.few([key for key in (*_POD_LABELS, "absent") if key not in used])}

    def _toleration(self):
        toleration = {"effect": self.choice(("", "", *_EFFECTS))}
        if self.chance(0.15):
            return toleration | {"operator": "Exists"}
        toleration["key"] = self.choice(("gpu", "spot", _CORDON))
        if self.chance(0.5):
            return toleration | {"operator": "Exists"}
        return toleration | {"operator": self.choice(("", "Equal")), "value": self.choice(("", "x"))}

    def _selector(self, pod):
        pod["spec"]["nodeSelector"] = {key: self.choice(_NODE_LABELS[key]) for key in self.few(_NODE_LABELS, 1, 1)}

    def _node_affinity(self, pod):
        liked = [{"weight": 1, "preference": build.node_term({"disk": "ssd"})}]
        rules = {REQUIRED: self.node_terms()} if self.chance(0.95) else {PREFERRED: liked}
        pod["spec"].setdefault("affinity", {})["nodeAffinity"] = rules

    def _affinity(self, pod, field="podAffinity"):
        terms = [self.pod_term(pod["metadata"]["labels"]) for _ in range(self.choice((1, 1, 2)))]
        rules = {REQUIRED: terms} if self.chance(0.95) else {PREFERRED: [{"weight": 1, "podAffinityTerm": terms[0]}]}
        pod["spec"].setdefault("affinity", {})[field] = rules

    def _repulsion(self, pod):
        self._affinity(pod, "podAntiAffinity")

    def _spread(self, pod):
        constraints = pod["spec"]["topologySpreadConstraints"] = []
        for key in self.few((HOSTNAME, ZONE, "rack")):
            constraint = {"topologyKey": key, "maxSkew": self.choice((1, 1, 2)), "whenUnsatisfiable": "DoNotSchedule"}
            constraint |= self.labels(
                dict.fromkeys(("nodeAffinityPolicy", "nodeTaintsPolicy"), ("Honor", "Ignore")), 0.4
            )
            if self.chance(0.95):
                everyone = {"matchExpressions": [{"key": "absent", "operator": "DoesNotExist"}]}
                constraint["labelSelector"] = everyone if self.chance(0.4) else self.label_selector()
                if self.chance(0.25):
                    constraint |= self._label_keys(constraint, "matchLabelKeys")
            if self.chance(0.1):
                constraint["whenUnsatisfiable"] = "ScheduleAnyway"
            elif self.chance(0.3):
                constraint["minDomains"] = self.randint(1, 5)
            constraints.append(constraint)

    def _resources(self):
        amounts = self.labels(_AMOUNTS, 0.5)
        exact = self.labels({GPU: ("1", "2"), HUGE: ("2Mi", "4Mi")}, 0.12)
        if HUGE in exact:
            amounts.setdefault("cpu", "100m")
        return {"limits": amounts | exact} if self.chance(0.2) else {"requests": amounts | exact, "limits": exact}

    def _requests(self, pod):
        spec = pod["spec"]
        image = spec["containers"][0]["image"]
        spec["containers"][0]["resources"] = self._resources()
        if self.chance(0.25):
            spec["containers"].append({"name": "second", "image": image, "resources": self._resources()})
        for i in range(self.choice((0, 0, 1, 2, 3))):
            container = {"name": f"init-{i}", "image": image, "resources": self._resources()}
            spec.setdefault("initContainers", []).append(container | self.labels({"restartPolicy": ("Always",)}, 0.5))
        if self.chance(0.2):
            spec |= {"runtimeClassName": RUNTIME_CLASS["metadata"]["name"], "overhead": _OVERHEAD}
        if self.chance(0.2):
            # The pod's own figures must cover its containers'.
            for container in (*spec["containers"], *spec.get("initContainers", ())):
                container["resources"] = {
                    "requests": self.labels({"cpu": ("100m",), "ephemeral-storage": ("3Gi",)}, 0.5)
                }
            amounts = {"cpu": self.choice(("1", "2", "3"))} | self.labels({"memory": ("1Gi", "3Gi")}, 0.5)
            spec["resources"] = {self.choice(("requests", "limits")): amounts}

    def _resizing(self, spec):
        def amounts():
            return self.labels({name: _AMOUNTS[name] for name in ("cpu", "memory")}, 0.8)

        def statuses(containers):
            common = {"imageID": "", "ready": True, "restartCount": 0}
            return [
                {"name": container["name"], "image": container["image"], "allocatedResources": amounts(), **common}
                | ({"resources": {"requests": amounts()}} if self.chance(0.8) else {})
                for container in containers
            ]

        pending = {"type": "PodResizePending", "status": "True", "reason": self.choice(("Infeasible", "Deferred"))}
        return {
            "phase": "Running",
            "conditions": [pending],
            "containerStatuses": statuses(spec["containers"]),
            "initContainerStatuses": statuses(spec.get("initContainers", ())),
        }

    def _ports(self, pod):
        spec = pod["spec"]
        port = {"containerPort": self.choice((80, 80, 443))}
        port |= self.labels({"protocol": ("TCP", "UDP"), "hostIP": ("0.0.0.0", "127.0.0.1", "127.0.0.2")}, 0.4)
        if self.chance(0.2):
            spec["hostNetwork"] = True
        elif self.chance(0.9):
            port["hostPort"] = port["containerPort"]
        container = spec["containers"][0]
        if self.chance(0.2):
            container = {"name": "listener", "image": container["image"]}
            # Older schedulers overlook a sidecar's ports.
            if self.minor >= 34 and self.chance(0.7):
                container["restartPolicy"] = "Always"
            spec.setdefault("initContainers", []).append(container)
        container["ports"] = [port]

    def _volumes(self, pod):
        names = [name for namespace, name in self.claims if namespace == pod["metadata"]["namespace"]]
        claims = [self.choice(names) if self.chance(0.97) else "missing" for _ in range(self.choice((1, 1, 2)))]
        pod["spec"]["volumes"] = build.pod_template("", claims=claims)["spec"]["volumes"]


_OVERHEAD = {"cpu": "500m", "memory": "512Mi"}
RUNTIME_CLASS = {
    "apiVersion": "node.k8s.io/v1",
    "kind": "RuntimeClass",
    "metadata": {"name": "heavy"},
    "handler": "heavy",
    "overhead": {"podFixed": _OVERHEAD},
}
