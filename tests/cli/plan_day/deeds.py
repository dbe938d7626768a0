"""The changes that `plan` is asked about, each with its flags and a way to really make it. To add one, add a row."""

import json
import time
from functools import partial

from tests.harness import TERMINATE_AFTER, build, is_ready, name_of, node_of
from tests.operator.random_day.askers import DRAINER, Answer
from tests.operator.random_day.oracle import AGENT_TAINT, REMOVAL_TAINTS, app_of, labels_of, uid_of
from tests.operator.random_day.workloads import WORKLOADS, workload

_RETRY_SECONDS = 0.5
_UNREACHABLE = "node.kubernetes.io/unreachable"
_OF_ITS_STATE = (AGENT_TAINT, *REMOVAL_TAINTS, "node.kubernetes.io/unschedulable")


class Deed:
    """Owns what was done, and to which pods.

    `make` yields whenever the cluster must come to rest: True if a pod may still be waiting for its node to come back.
    """

    def __init__(self, round_, dice, folder):
        self.round, self.cluster, self.dice, self.folder = round_, round_.cluster, dice, folder
        self.flags = []
        self.touched = set()  # The workloads whose pods it took, or whose manifest it changed.
        self.awaited = {}  # By uid: the pods that a drain still waits for, each with the last answer.
        self.blocked = set()
        self.dead_nodes = set()
        self.rolled, self.scaled = set(), set()

    def make(self):
        raise NotImplementedError

    def keep_up(self):
        """What goes on while the cluster comes to rest."""

    def undo(self):
        raise NotImplementedError

    def _some_nodes(self, most):
        nodes = sorted(self.round.history.world().nodes)
        return self.dice.sample(nodes, self.dice.randint(min(most, 1 + most // 3), most))

    def _pods_on(self, nodes):
        pods = self.cluster.list("Pod")
        return [pod for pod in pods if node_of(pod) in nodes and "deletionTimestamp" not in pod["metadata"]]


class Drain(Deed):
    """As kubectl does it, with a shorter pause between tries."""

    def __init__(self, *args, most=2):
        super().__init__(*args)
        self.nodes, self._cordoned, self._next_try = self._some_nodes(most), [], 0
        self.flags = ["--delete-emptydir-data", *(flag for node in self.nodes for flag in ("--drain", node))]

    def make(self):
        yield from self._drain(self.nodes)

    def keep_up(self):
        if time.monotonic() < self._next_try:
            return
        for uid, (pod, _) in list(self.awaited.items()):
            self.awaited[uid] = pod, (answer := self.round.askers.ask(DRAINER, pod))
            if answer in (Answer.PASSED, Answer.GONE):
                del self.awaited[uid]
        self._next_try = time.monotonic() + _RETRY_SECONDS

    def undo(self):
        while self._cordoned:
            self.round.attempt(partial(self.cluster.uncordon, self._cordoned.pop()))

    def _drain(self, nodes, *, comes_back=False):
        for node in nodes:
            if not self.cluster.get("Node", node)["spec"].get("unschedulable"):
                self.cluster.cordon(node)
                self._cordoned.append(node)
        pods = self._pods_on(nodes)
        self.touched.update(map(app_of, pods))
        self.awaited, self._next_try = {uid_of(pod): (pod, None) for pod in pods}, 0
        self.keep_up()
        yield comes_back
        self.blocked.update(app_of(pod) for pod, _ in self.awaited.values())


class Upgrade(Drain):
    """A node that sticks is passed over, as in the plan."""

    def __init__(self, *args):
        super().__init__(*args, most=4)
        self._size, self._replaces = self.dice.choice([1, 2, 2]), self.dice.random() < 0.5
        self.flags += ["--batch", str(self._size), *(["--replace"] if self._replaces else [])]

    def make(self):
        for start in range(0, len(self.nodes), self._size):
            batch = self.nodes[start : start + self._size]
            for node in batch if self._replaces else ():
                self._add_node_like(node)
            yield from self._drain(batch, comes_back=True)
            stuck, self.awaited = {node_of(pod) for pod, _ in self.awaited.values()}, {}
            if self._replaces:
                for node in set(batch) - stuck:
                    self.touched.update(map(app_of, self._pods_on([node])))
                    self.round.doomed.add(node)
                    self.cluster.delete("Node", node)
            else:
                self.undo()
            self.round.note(f"the batch {batch} is finished")
            yield False

    def _add_node_like(self, node):
        body = self.cluster.get("Node", node)
        labels = {key: value for key, value in labels_of(body).items() if key != build.HOSTNAME}
        taints = [taint for taint in body["spec"].get("taints", ()) if taint["key"] not in _OF_ITS_STATE]
        self.round.add_node({"labels": labels, "taints": taints, "allocatable": body["status"]["allocatable"]})


class Outage(Deed):
    """The test is the node controller, whose five minutes have passed. No kubelet says that a pod has stopped."""

    def __init__(self, *args):
        super().__init__(*args)
        self.dead_nodes, self._seen = set(self._some_nodes(2)), set()
        self.flags = [flag for node in sorted(self.dead_nodes) for flag in ("--lose", node)]

    def make(self):
        for node in self.dead_nodes:
            self.cluster.set_status(self.cluster.get("Node", node), {"conditions": [build.node_readiness(False)]})
            self.cluster.taint(node, f"{_UNREACHABLE}:NoSchedule", f"{_UNREACHABLE}:NoExecute")
        self._lose(self._pods_on(self.dead_nodes))
        yield False

    def keep_up(self):
        self._lose(pod for pod in self.round.history.world().pods if node_of(pod) in self.dead_nodes)

    def undo(self):
        for pod in self.cluster.list("Pod"):
            if node_of(pod) in self.dead_nodes:
                self.round.attempt(partial(self.round.delete_pod, pod, grace=0))
        for node in self.dead_nodes:
            self.cluster.set_node_ready(node, True)
            self.cluster.untaint(node, _UNREACHABLE)

    def _lose(self, pods):
        for pod in [pod for pod in pods if uid_of(pod) not in self._seen]:
            self._seen.add(uid_of(pod))
            self.touched.add(app_of(pod))
            self.round.attempt(partial(self._lose_pod, pod))

    def _lose_pod(self, pod):
        self.cluster.annotate(pod, {TERMINATE_AFTER: "never"})
        if is_ready(pod):
            self.cluster.set_pod_ready(pod, False)
        if all("key" in toleration for toleration in pod["spec"]["tolerations"]):
            self.round.delete_pod(pod)


def _new_image(dice, spec):
    spec["template"]["spec"]["containers"][0]["image"] = f"example.invalid/app:{dice.randrange(10**6)}"


def _select_nodes(dice, spec):
    key, values = dice.choice([("pool", "ab"), ("rack", ["r0", "r1", "r2", "r3"]), (build.ZONE, "abcd")])
    spec["template"]["spec"].setdefault("nodeSelector", {})[key] = dice.choice(values)


def _ask_for_cpu(dice, spec):
    spec["template"]["spec"]["containers"][0]["resources"] = {"requests": {"cpu": dice.choice(["1", "2", "20"])}}


def _add_replicas(dice, spec):
    spec["replicas"] += dice.randint(1, 3)


_EDITS = (_new_image, _new_image, _select_nodes, _ask_for_cpu, _add_replicas)


class Manifests(Deed):
    """A few workloads are read from the cluster, edited and applied."""

    def __init__(self, *args):
        super().__init__(*args)
        self._originals, self._edited = [], []
        for app in self.dice.sample(sorted(WORKLOADS), 4):
            stored, edit = self.cluster.get(workload(app)), self.dice.choice(_EDITS)
            original = {key: stored[key] for key in ("apiVersion", "kind", "spec")}
            original["metadata"] = {"name": app, "namespace": self.cluster.namespace}
            edit(self.dice, (edited := json.loads(json.dumps(original)))["spec"])
            if edited != original:
                self._originals.append(original)
                self._edited.append(edited)
                (self.scaled if edit is _add_replicas else self.rolled).add(app)
        self.touched = self.rolled | self.scaled
        path = self.folder / "manifests.json"
        path.write_text(json.dumps({"apiVersion": "v1", "items": self._edited, "kind": "List"}))
        self.flags = ["-f", str(path)]

    def make(self):
        self._write(self._edited)
        yield False

    def undo(self):
        self._write(self._originals)

    def _write(self, manifests):
        for manifest in manifests:
            self.round.note(f"apply {name_of(manifest)}")
            self.cluster.update(manifest, lambda body, spec=manifest["spec"]: body.update(spec=spec))


DEEDS = {"--drain": Drain, "--lose": Outage, "--batch": Upgrade, "-f": Manifests}
