"""The answers of `audit` and `plan` as one HTML page that loads nothing.

`audit_page` and `plan_page` gather the data: the JSON answer and the nodes. The script, in page_files, shows them as
text only.
"""

import base64
import hashlib
import json
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.resources import files
from typing import Any

import msgspec

from podberth.cli.arguments import KIND_OF_SPELLING
from podberth.inspection.inventory import Inventory
from podberth.model.objects import Node

_STYLES = ("page", "map", "list")
_SHARED_SCRIPTS = (
    "helpers",
    "short_names",
    "places",
    "view",
    "search",
    "map_keys",
    "map",
    "node_cards",
    "fixes",
    "list",
    "print",
)
_KIND_OF_SPELLING = {
    **KIND_OF_SPELLING,
    **dict.fromkeys(("pdb", "poddisruptionbudgets"), "PodDisruptionBudget"),
    **dict.fromkeys(("no", "node", "nodes"), "Node"),
}


def node_on_page(node: Node, pods: int) -> dict[str, Any]:
    states = [state for state, holds in (("not ready", not node.ready), ("cordoned", node.cordoned)) if holds]
    return {
        "name": node.name,
        "labels": dict(sorted(node.labels.items())),
        "taints": [str(taint) for taint in node.taints],
        "state": ", ".join(states),
        "ready": node.ready,
        "pods": pods,
    }


def page(own_scripts: Sequence[str], data: dict[str, Any], inventory: Inventory) -> str:
    """The last of its own scripts is named after the command."""
    read_at = f"{datetime.fromtimestamp(inventory.read_at, UTC):%Y-%m-%d %H:%M} UTC" if inventory.read_at else ""
    data = msgspec.to_builtins(data) | {
        "source": inventory.source,
        "readAt": read_at,
        "kindOfSpelling": _KIND_OF_SPELLING,
    }
    style = "\n".join(_read(f"{name}.css") for name in _STYLES)
    script = '"use strict";\n' + "\n".join(_read(f"{name}.js") for name in (*_SHARED_SCRIPTS, *own_scripts, "main"))
    # In ASCII, the script keeps its hash whatever the encoding of standard output is.
    script = script.encode("ascii", "backslashreplace").decode()
    return _read("page.html").format(
        command=own_scripts[-1],
        policy=f"default-src 'none'; style-src {_content_hash(style)}; script-src {_content_hash(script)}",
        style=style,
        script=script,
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _read(name: str) -> str:
    return files(__package__).joinpath("page_files", name).read_text(encoding="utf-8")


def _content_hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
