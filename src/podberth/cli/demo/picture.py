"""How things are laid out: the nodes and their pods as a table, and text beside a label."""

from collections.abc import Collection, Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from podberth.kube.client import Json
from podberth.sandbox.cluster import name_of, node_of

_ARRIVED, _LEFT = "bold green", "red"
_USUAL_LABELS = {"kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64"}


def print_wrapped(console: Console, text: Text, label: Text | None = None) -> None:
    """Later lines are indented to clear the label. None ends in spaces."""
    margin = label or Text()
    for line in text.wrap(console, max(console.width - len(margin), 1)):
        line.rstrip()
        console.print(Text.assemble(margin, line), soft_wrap=True)
        margin = Text(" " * len(margin))


def node_table(nodes: Sequence[Json], keys: Collection[str]) -> Table:
    table = _table("Node", "Labels and taints")
    for node in nodes:
        table.add_row(name_of(node), Text(" ").join(_traits(node, node, keys)))
    return table


class Picture:
    """Shows the labels with these keys, and marks what changed since it was last drawn."""

    def __init__(self, keys: Collection[str]) -> None:
        self._keys = keys
        self._nodes: dict[str, Json] = {}
        self._pods: dict[str, Json] | None = None

    def draw(self, nodes: Sequence[Json], pods: Sequence[Json]) -> Table:
        now = {name_of(pod): pod for pod in pods}
        before = now if self._pods is None else self._pods
        on_node: dict[str | None, list[Text]] = {}
        for name, pod in sorted((before | now).items()):
            mark, style = ("-", _LEFT) if name not in now else (" ", "") if name in before else ("+", _ARRIVED)
            if node_of(pod) or name in now:
                on_node.setdefault(node_of(pod), []).append(Text(f"{mark} {name}", style))
        table = _table("Node", "Labels and taints", "  Pods")
        for node in nodes:
            traits = _traits(node, self._nodes.get(name_of(node), node), self._keys)
            table.add_row(name_of(node), Text(" ").join(traits), Text("\n").join(on_node.get(name_of(node), ())))
        if pending := on_node.get(None):
            table.add_row(Text("Pending", "yellow"), "", Text("\n").join(pending))
        self._nodes, self._pods = {name_of(node): node for node in nodes}, now
        return table


def _table(*headers: str) -> Table:
    table = Table(box=box.ROUNDED, border_style="dim")
    for header in headers:
        table.add_column(header, overflow="fold")
    return table


def _traits(node: Json, earlier: Json, keys: Collection[str]) -> Iterable[Text]:
    labels, earlier_labels = node["metadata"]["labels"], earlier["metadata"]["labels"]
    for key in keys:
        if key in labels and labels[key] != _USUAL_LABELS.get(key):
            style = "" if labels[key] == earlier_labels.get(key) else "bold yellow"
            yield Text(f"{key.rpartition('/')[2]}={labels[key]}", style)
    for taint in node["spec"].get("taints", ()):
        yield Text(f"{taint['key']}:{taint['effect']}", "magenta")
