"""A cluster in seeded flux, and what its pods and labels should be, worked out without any of podberth's code."""

import copy
import itertools
import random
import time
from dataclasses import dataclass, field

from tests.harness import READY_AFTER, RUN_FOR, build, name_of, node_of

ENFORCE, AFTER, STEER = "podberth.dev/enforce", "podberth.dev/enforce-after", "podberth.dev/steer"
CHOICES = {"disk": ["ssd", "hdd"], "pool": ["a", "b"], "rack": ["r0", "r1", "r2"]}
# These never change, so every pod has somewhere to go.
ANCHORS = {f"anchor-{pool}": {"disk": "ssd", "pool": pool, "rack": "r0"} for pool in CHOICES["pool"]}
SSD = {"disk": "ssd"}
CAREFUL = {
    "nodeSelector": SSD,
    "annotations": {ENFORCE: "IfReplaceable", AFTER: "300ms", READY_AFTER: "200ms"},
    "priorityClassName": "careful",  # The quota covers these pods alone.
}
CAREFUL_ROLES = ("careful", "members")
QUOTA = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "careful"}}
ROLES = {
    "strict": {"nodeSelector": SSD, "annotations": {ENFORCE: "Always", AFTER: "0s"}},
    "careful": CAREFUL,
    "members": CAREFUL | {"spec": {"podManagementPolicy": "Parallel"}},
    "pooled": {"labels": {"pooled": "yes"}},
    "exempt": {"labels": {"pooled": "yes"}, "nodeSelector": SSD, "annotations": {ENFORCE: "Never"}},
    "bystander": {"nodeSelector": SSD},
}
DAEMONS = {
    "beside": build.pod_affinity({"role": "bystander"}),
    "per-rack": build.pod_anti_affinity({"app": "per-rack"}, "rack"),
}


@dataclass
class Facts:
    nodes: dict = field(default_factory=dict)
    pool: str | None = None  # That of the policy for pooled pods, if there is one and it is Active.
    replicas: dict = field(default_factory=dict)  # By the name of a workload.

    def condemn(self, pod):
        """Whether this pod has opted in, and breaks a rule."""
        role, labels = pod["metadata"]["labels"].get("role"), self.nodes.get(node_of(pod))
        if labels is None:
            return False
        misplaced = not pod["spec"].get("nodeSelector", {}).items() <= labels.items()
        if role == "pooled":
            return self.pool is not None and (misplaced or labels["pool"] != self.pool)
        return role in ("strict", *CAREFUL_ROLES) and misplaced


class Churn:
    def __init__(self, cluster, seed):
        self.cluster, self.random = cluster, random.Random(seed)
        self.facts = Facts()
        self.history = []
        """The etcd revision before each change to the facts and after it, when it was done, and the new facts."""
        self.steered = dict.fromkeys(DAEMONS, True)
        self.daemon_pool = None
        self._workloads, self._serials = {}, itertools.count()

    def populate(self):
        for name, labels in ANCHORS.items():
            self._record(lambda n=name, its=labels: self._create_node(n, its))
        for _ in range(5):
            self.add_node()
        self.change_pool_policy("a")
        self.cluster.create(build.priority_class("careful", 0))
        follow = {"podSelector": {"matchLabels": {"role": "bystander"}}, "matchLabelKeys": ["shard"]}
        self.cluster.apply_policy(build.policy("follow", {"role": "follower"}, place={"follow": follow, "wait": "2s"}))
        for role in ROLES:
            self.replace_workload(role)
        for name, affinity in DAEMONS.items():
            annotations = {STEER: "true", "podberth.dev/remove-after": "1s"}
            self.cluster.create(build.daemon_set(name, affinity=affinity, metadata={"annotations": annotations}))
        self.cluster.create(build.daemon_set("named"))

    def step(self):
        weights = {
            self.relabel: 10,
            self.add_node: 1,
            self.remove_node: 1,
            self.scale: 2,
            self.delete_pod: 2,
            self.replace_workload: 2,
            self.change_pool_policy: 2,
            self.change_daemon_policy: 1,
            self.toggle_steering: 1,
            self.add_follower: 2,
            self.roll_out: 1,
            self.change_quota: 1,
        }
        self.random.choices(list(weights), list(weights.values()))[0]()

    def relabel(self):
        node, key = self._some_node(), self.random.choice(["disk", "disk", "pool", "rack"])
        value = self.random.choice([each for each in CHOICES[key] if each != self.facts.nodes[node][key]])
        self._label(node, key, value)

    def displace_a_new_deployment(self):
        """Whatever the seed did before, this calls for a surge."""
        self._label(self._some_node(), "disk", "ssd")
        self.replace_workload("careful")
        for node in sorted(set(map(node_of, self.cluster.wait_pods(self._workloads["careful"], 4))) - set(ANCHORS)):
            self._label(node, "disk", "hdd")

    def add_node(self):
        if len(self.facts.nodes) < 10:
            labels = {key: self.random.choice(values) for key, values in CHOICES.items()}
            self._record(lambda: self._create_node(f"node-{next(self._serials)}", labels))

    def remove_node(self):
        if len(self.facts.nodes) > 5:
            node = self._some_node()
            self._record(lambda: (self.cluster.delete("Node", node), self.facts.nodes.pop(node)))
            self.collect_garbage()

    def scale(self):
        workload, replicas = self._workloads[self.random.choice(list(ROLES))], self.random.randint(2, 5)

        def change():
            self.cluster.scale(workload, replicas)
            self.facts.replicas[name_of(workload)] = replicas

        self._record(change)

    def roll_out(self):
        """A new template, which asks for other resources."""
        container = {"name": "main", "resources": {"requests": {"cpu": f"{10 + next(self._serials)}m"}}}
        change = {"spec": {"template": {"spec": {"containers": [container]}}}}
        self.cluster.patch(self._workloads[self.random.choice(CAREFUL_ROLES)], change, strategic=True)

    def change_quota(self):
        """It is either gone, full, or leaves room for one more pod."""
        room = self.random.choice([None, None, 0, 1])
        if room is None:
            self.cluster.delete(QUOTA)
            return
        pods = room + len(self.cluster.pods(f"role in ({','.join(CAREFUL_ROLES)})"))
        scope = {"matchExpressions": [{"scopeName": "PriorityClass", "operator": "In", "values": ["careful"]}]}
        self.cluster.apply(QUOTA | {"spec": {"hard": {"pods": str(pods)}, "scopeSelector": scope}})

    def delete_pod(self):
        role, position = self.random.choice(list(ROLES)), self.random.random()
        if pods := self.cluster.pods({"role": role}):
            self.cluster.delete(pods[int(position * len(pods))])

    def replace_workload(self, role=None):
        role = role or self.random.choice(list(ROLES))
        options = ROLES[role] | {"labels": {"role": role, "shard": "here", **ROLES[role].get("labels", {})}}
        make, name = build.stateful_set if role == "members" else build.deployment, f"{role}-{next(self._serials)}"

        def change():
            if role in self._workloads:
                self.cluster.delete(self._workloads[role])
                del self.facts.replicas[name_of(self._workloads[role])]
            self._workloads[role] = self.cluster.create(make(name, 4, **options))
            self.facts.replicas[name] = 4

        self._record(change)

    def change_pool_policy(self, pool=None):
        pool = pool or self.random.choice(["a", "b", "a", "b", "DryRun", "deleted"])
        active = pool in CHOICES["pool"]
        policy = build.policy(
            "pool",
            {"pooled": "yes"},
            mode="Active" if active else "DryRun",
            place={"nodeSelector": {"pool": pool}},
            enforce={"after": "0s", "evict": "Always"},
        )

        def change():
            (self.cluster.delete if pool == "deleted" else self.cluster.apply)(policy)
            self.facts.pool = pool if active else None

        self._record(change)

    def change_daemon_policy(self):
        self.daemon_pool = self.random.choice(["a", "b", None])
        match = {"owners": [{"apiGroup": "apps", "kind": "DaemonSet", "name": "named"}]}
        policy = build.policy("named", match=match, place={"nodeSelector": {"pool": self.daemon_pool}})
        (self.cluster.apply if self.daemon_pool else self.cluster.delete)(policy)

    def toggle_steering(self):
        name = self.random.choice(list(DAEMONS))
        self.steered[name] = self.random.random() < 0.7
        self.cluster.annotate(build.daemon_set(name), {STEER: "true" if self.steered[name] else None})

    def add_follower(self):
        """Half of them find nobody to follow, and are held until their time is up."""
        self.collect_garbage()
        labels = {"role": "follower", "shard": self.random.choice(["here", "absent"])}
        name = f"follower-{next(self._serials)}"
        self.cluster.create(build.pod(name, labels=labels, annotations={RUN_FOR: "2s"}, restartPolicy="Never"))

    def collect_garbage(self):
        """The controller manager would take a minute over the pods of a deleted node."""
        for pod in self.cluster.pods(terminating=True):
            if pod["status"]["phase"] == "Succeeded" or node_of(pod) not in (None, *self.facts.nodes):
                self.cluster.delete(pod, grace=0)

    def facts_around(self, revision, seen_at, lag):
        """The facts at this revision, then those that ended less than `lag` seconds earlier."""
        known = [entry for entry in self.history if entry[0] < revision]
        at = min([seen_at, *(done_at for before, _, done_at, _ in self.history if before >= revision)])
        yield known[-1][3]
        for (*_, facts), (_, after, ended_at, _) in itertools.pairwise(known):
            if after >= revision or at - ended_at < lag:
                yield facts

    def labelled(self):
        """The nodes that have each DaemonSet's steering label."""
        found = {}
        for node in self.cluster.list("Node"):
            for key in node["metadata"]["labels"]:
                if key.startswith("steer.podberth.dev/"):
                    found.setdefault(key.rpartition(".")[2], []).append(name_of(node))
        return found

    def _label(self, node, key, value):
        def change():
            self.cluster.label(node, {key: value})
            self.facts.nodes[node][key] = value

        self._record(change)

    def _create_node(self, name, labels):
        # Pods avoid the anchors, and so keep landing where a change can displace them.
        self.cluster.add_node(name, labels, taints=["anchor:PreferNoSchedule"] * (name in ANCHORS))
        self.facts.nodes[name] = dict(labels)

    def _some_node(self):
        return self.random.choice([name for name in self.facts.nodes if name not in ANCHORS])

    def _record(self, change):
        etcd = self.cluster.plane.etcd
        before = etcd.revision()
        change()
        self.history.append((before, etcd.revision(), time.monotonic(), copy.deepcopy(self.facts)))
