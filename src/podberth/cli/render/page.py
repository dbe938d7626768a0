"""The audit as one HTML page that loads nothing. Its data is JSON, which its script shows as text only."""

import base64
import hashlib
import json
from collections.abc import Sequence
from importlib.resources import files

import msgspec

from podberth.inspection.findings import Finding
from podberth.scheduling.cluster import Cluster


def audit_page(summary: str, findings: Sequence[Finding], gaps: Sequence[str], cluster: Cluster) -> str:
    nodes = [
        {
            "name": name,
            "labels": dict(sorted(node.labels.items())),
            "pods": len(cluster.pods.on_node(name)),
            "state": "not ready" if not node.ready else "cordoned" if node.cordoned else "",
            "taints": [str(taint) for taint in node.taints],
        }
        for name, node in sorted(cluster.nodes.by_name.items())
    ]
    data = {"summary": summary, "gaps": gaps, "nodes": nodes, "findings": msgspec.to_builtins(findings)}
    page, style, script = (
        files(__package__).joinpath(f"page.{ending}").read_text(encoding="utf-8") for ending in ("html", "css", "js")
    )
    return page.format(
        policy=f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}",
        style=style,
        script=script,
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
