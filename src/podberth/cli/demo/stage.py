"""What a scene can do and say. Every table and every reason is read back from the API server."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import yaml
from rich.console import Console
from rich.syntax import Syntax
from rich.text import Text

from podberth.cli.demo.picture import Picture, print_wrapped
from podberth.kube.client import Json
from podberth.kube.resources import PODS
from podberth.model import names
from podberth.sandbox import objects
from podberth.sandbox.cluster import is_ready, is_terminating, name_of, node_of
from podberth.sandbox.control_plane import ControlPlane
from podberth.sandbox.waiting import wait_for

_LABEL_WIDTH = 10


class Stage:
    """One scene's namespace and nodes. `keys` are the node labels worth showing."""

    def __init__(self, plane: ControlPlane, console: Console, namespace: str, keys: Collection[str]) -> None:
        self.cluster, self._plane, self._console, self._picture = plane.cluster, plane, console, Picture(keys)
        self._props: list[Json] = []
        self.cluster.namespace = self.cluster.add_namespace(namespace)

    def add(self, body: Json) -> Json:
        self._props.append(self.cluster.create(body))
        return self._props[-1]

    def add_node(self, name: str, labels: Mapping[str, str], *taints: str) -> None:
        self.add(objects.node(name, labels, taints=taints))

    def apply(self, policy: Json) -> None:
        """Returns once podberth has reported it Ready."""
        self._props.append(self.cluster.apply_policy(policy))

    def add_policy(self, policy: Json) -> None:
        """Shows it, and returns once the API server sends its pods to the webhook."""
        self.quote(policy)
        self.apply(policy)
        trial = objects.pod("trial", labels=policy["spec"]["match"]["podSelector"]["matchLabels"])
        wait_for(
            lambda: names.PLACED_BY in self.cluster.create(trial, dry_run=True)["metadata"].get("annotations", ()),
            f"policy {name_of(policy)} to take effect",
        )

    def clear(self) -> None:
        """Leave nothing that could get into the next scene."""
        for body in reversed(self._props):
            self.cluster.delete(body)

    def await_pods(self, workload: Json, settled: Callable[[list[str]], object] = len) -> list[Json]:
        """Its pods, once all are Ready and the sorted names of their nodes are as expected."""

        def probe() -> list[Json] | None:
            pods = self.cluster.pods(workload, terminating=True)
            steady = all(is_ready(pod) and not is_terminating(pod) for pod in pods)
            return pods if steady and settled(sorted(node_of(pod) or "" for pod in pods)) else None

        return wait_for(probe, f"the pods of {workload['kind']} {name_of(workload)} to settle")

    def drain(self, node: str) -> None:
        """Run the real kubectl on the sandbox, and show what it prints."""
        plane, kubectl = self._plane, self._plane.binaries.path("kubectl")
        # The user's own kubeconfig, preferences and cache stay out of it.
        environment = {
            "KUBECONFIG": str(plane.kubeconfig),
            "KUBERC": "off",
            "KUBECACHEDIR": str(plane.folder / "cache"),
        }
        process = plane.processes.start(f"drain-{node}", [kubectl, "drain", node], environment)
        shown = 0

        def has_ended() -> bool:
            nonlocal shown
            ended, lines = not process.running, process.log().split("\n")[:-1]
            for line in lines[shown:]:
                self._labelled("kubectl", "bold", Text(line))
            shown = len(lines)
            return ended

        wait_for(has_ended, f"{node} to be drained")
        process.wait_until(lambda: process.popen.returncode == 0, 0)

    @contextmanager
    def counting_ready(self) -> Iterator[None]:
        """Afterwards, replay every change to the scene's pods and say how few were Ready at any moment."""
        before = self.cluster.request("GET", PODS.path(self.cluster.namespace))
        yield
        ready = {name_of(pod): is_ready(pod) for pod in before["items"]}
        fewest = sum(ready.values())
        for change in self.cluster.changes_since(before, "Pod"):
            pod = change["object"]
            ready[name_of(pod)] = change["type"] != "DELETED" and is_ready(pod) and not is_terminating(pod)
            fewest = min(fewest, sum(ready.values()))
        self.say(f"The fewest Ready pods at any moment: {fewest}.")

    def list_moves(self) -> None:
        def finished() -> list[Json]:
            moves = sorted(self.cluster.list("PodMove"), key=lambda move: move["spec"]["startedAt"])
            return moves if all("finishedAt" in move["status"] for move in moves) else []

        for move in wait_for(finished, "the moves to finish"):
            spec, status = move["spec"], move["status"]
            self.explain("PodMove", f"{spec['from']} to {status['to']}, for {spec['rule']}: {status['phase']}.")

    def say(self, text: str) -> None:
        print_wrapped(self._console, Text(text))

    def change(self, text: str) -> None:
        self._console.line()
        self._labelled("Change", "bold yellow", Text(text, "bold"))

    def quote(self, manifest: Any) -> None:
        text = yaml.safe_dump(manifest, sort_keys=False, default_flow_style=None).rstrip()
        coloured = Syntax("", "yaml", theme="ansi_dark", background_color="default").highlight(text)
        coloured.rstrip()
        self._labelled("", "", coloured)

    def show(self) -> None:
        self._console.print(self._picture.draw(self.cluster.list("Node"), self.cluster.pods()))

    def report(self, about: Json, reason: str = "", naming: str = "") -> None:
        """Print podberth's latest Event on this object with this reason and these words, once there is one."""

        def latest() -> Json | None:
            events = reversed(self.cluster.events(about, reason))
            ours = (event for event in events if event.get("reportingComponent") == names.APP_NAME)
            return next((event for event in ours if naming in event["message"]), None)

        event = wait_for(latest, f"podberth's Event on {about['kind']} {name_of(about)} {reason}".strip())
        self.explain(event["reason"], event["message"])

    def explain(self, heading: str, text: str) -> None:
        self._labelled("podberth", "bold cyan", Text.assemble((f"{heading}: ", "cyan"), text))

    def _labelled(self, label: str, style: str, content: Text) -> None:
        print_wrapped(self._console, content, Text(label.ljust(_LABEL_WIDTH), style))
