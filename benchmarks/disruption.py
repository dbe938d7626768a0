"""What a move costs the workload, with the real scheduler and controllers and replacements that start slowly.

Each tool gets a control plane of its own, on which the four scenes play side by side, each on its own nodes.
"""

import asyncio
import itertools
import time

from benchmarks import descheduler
from benchmarks.measuring import say, until
from benchmarks.rig import chart_operator
from podberth.kube import resources
from podberth.kube.client import Client
from podberth.kube.config import find_connection
from podberth.kube.informer import Informer, JsonStore
from podberth.sandbox import objects as build
from podberth.sandbox.cluster import is_ready, is_terminating, node_of
from podberth.sandbox.pod_status import READY_AFTER
from tests.harness.control_plane import ControlPlane

READY_SECONDS = 10
LIMIT_SECONDS = 60
_QUIET_SECONDS = 15  # Nothing moves any more when no pod has changed for this long.
_RULES = ["NodeAffinity", "TopologySpread", "Preferences", "Cordon", "Drain"]


class Scene:
    """One Deployment with a disruption budget, in a namespace and on nodes that are named after the scene."""

    name = title = ""
    replicas = 0
    budget = {"maxUnavailable": 1}  # The tightest one that lets a pod be evicted.

    def __init__(self, plane):
        self.plane, self.cluster = plane, plane.cluster

    def add_node(self, suffix, labels=None):
        self.cluster.add_node(self.node(suffix), {"scene": self.name, **(labels or {})})

    def node(self, suffix):
        return f"{self.name}-{suffix}"

    def deploy(self, **template):
        self.cluster.add_namespace(self.name)
        template |= {"annotations": {READY_AFTER: f"{READY_SECONDS}s"}, "nodeSelector": {"scene": self.name}}
        self.cluster.create(build.deployment("web", self.replicas, namespace=self.name, **template))
        self.cluster.create(build.disruption_budget("web", namespace=self.name, **self.budget))


class LostLabel(Scene):
    name, title, replicas = "label", "A node loses a label", 4

    def set_up(self):
        for suffix in "ab":
            self.add_node(suffix, {"disk": "ssd"})
        self.deploy(affinity=build.node_affinity({"disk": "ssd"}), requests={"cpu": "6"})  # Two fit on a node.

    def disturb(self):
        self.add_node("c", {"disk": "ssd"})
        self.cluster.label(self.node("a"), {"disk": None})

    def is_mended(self, nodes):
        return self.node("a") not in nodes


class ZoneReturns(Scene):
    name, title, replicas = "zone", "A zone comes back", 6

    def set_up(self):
        for zone in "ac":
            self.add_node(zone, {build.ZONE: zone})
        spread = {"topologyKey": build.ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
        self.deploy(topologySpreadConstraints=[spread | {"labelSelector": {"matchLabels": {"app": "web"}}}])

    def disturb(self):
        self.add_node("b", {build.ZONE: "b"})

    def is_mended(self, nodes):
        return all(nodes.count(self.node(zone)) == 2 for zone in "abc")


class SpotReturns(Scene):
    name, title, replicas = "spot", "Spot nodes come back", 3

    def set_up(self):
        self.add_node("on-demand")
        preferred = [{"weight": 100, "preference": build.node_term({"capacity": "spot"})}]
        self.deploy(affinity={"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": preferred}})

    def disturb(self):
        for number in range(self.replicas):  # With a node for each, the scheduler has no reason to go elsewhere.
            self.add_node(f"spot-{number}", {"capacity": "spot"})

    def is_mended(self, nodes):
        return self.node("on-demand") not in nodes


class BlockedDrain(Scene):
    name, title, replicas = "drain", "A drain meets a budget", 1
    budget = {"minAvailable": 1}

    def set_up(self):
        self.add_node("a")
        self.deploy()

    def disturb(self):
        self.add_node("b")
        command = [self.plane.binaries.path("kubectl"), "drain", self.node("a")]
        self.drainer = self.plane.processes.start("drain", command, self.plane.environment())

    def is_mended(self, nodes):
        return self.drainer.popen.poll() == 0


SCENES = (LostLabel, ZoneReturns, SpotReturns, BlockedDrain)


class Recorder:
    """Notes when a scene's number of Ready pods changes. A terminating pod gets no new requests, so it is not Ready."""

    def __init__(self, client, scene):
        self._store = JsonStore(self._note)
        self.informer = Informer(client, resources.PODS, self._store, namespace=scene.name)
        self.ready_counts, self.pods_seen = [], set()
        self.changed_at = 0.0

    def ready_nodes(self):
        return [node_of(pod) for pod in self._store.objects.values() if is_ready(pod) and not is_terminating(pod)]

    def _note(self):
        self.changed_at, ready = time.monotonic(), len(self.ready_nodes())
        self.pods_seen.update(self._store.objects)
        if not self.ready_counts or self.ready_counts[-1][1] != ready:
            self.ready_counts.append((self.changed_at, ready))


async def _play(scene, recorder):
    started, pods_before = time.monotonic(), len(recorder.pods_seen)
    await asyncio.to_thread(scene.disturb)

    def is_over():
        quiet = time.monotonic() - recorder.changed_at > _QUIET_SECONDS
        return quiet and recorder.changed_at > started and scene.is_mended(recorder.ready_nodes())

    await until(lambda: is_over() or time.monotonic() - started > LIMIT_SECONDS)
    timeline = [(0, scene.replicas), *((at - started, ready) for at, ready in recorder.ready_counts if at > started)]
    steps = itertools.pairwise([*timeline, (time.monotonic() - started, None)])
    return {
        "replaced": len(recorder.pods_seen) - pods_before,
        "unavailable": sum(max(0, scene.replicas - ready) * (end - start) for (start, ready), (end, _) in steps),
        "fewest_ready": min(ready for _, ready in timeline),
        "seconds": recorder.changed_at - started if is_over() else None,
        "timeline": timeline,
    }


async def _play_all(start_tool):
    with ControlPlane() as plane:
        scenes = [kind(plane) for kind in SCENES]
        for scene in scenes:
            scene.set_up()
        start_tool(plane)
        async with Client(find_connection(plane.kubeconfig)) as client, asyncio.TaskGroup() as group:
            recorders = {scene: Recorder(client, scene) for scene in scenes}
            watches = [group.create_task(recorder.informer.run()) for recorder in recorders.values()]
            await until(lambda: all(len(recorders[scene].ready_nodes()) == scene.replicas for scene in scenes))
            await asyncio.sleep(3)  # For the budgets' status to follow.
            figures = await asyncio.gather(*(_play(scene, recorders[scene]) for scene in scenes))
            for watch in watches:
                watch.cancel()
        return {scene.name: each for scene, each in zip(scenes, figures, strict=True)}


def _start_podberth(plane):
    chart_operator(plane).start()
    plane.cluster.apply_policy(build.cluster_policy("keep", {"app": "web"}, enforce={"rules": _RULES, "after": "0s"}))


def run(results, descheduler_binary, runs):
    tools = {"podberth": _start_podberth}
    if descheduler_binary:
        tools["descheduler"] = lambda plane: descheduler.start(plane, descheduler_binary, descheduler.MOST_CAREFUL)
    played = {tool: [] for tool in tools}
    for number, (tool, start) in itertools.product(range(runs), tools.items()):
        say(f"{tool}, run {number + 1} of {runs}")
        played[tool].append(asyncio.run(_play_all(start)))
        results.note("disruption", tool, value=played[tool])
