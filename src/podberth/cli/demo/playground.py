"""A few nodes and podberth, left up for kubectl."""

import shlex
import sys
import time
from contextlib import suppress
from pathlib import Path

from podberth.cli.demo.picture import node_table
from podberth.cli.demo.session import new_console, open_session
from podberth.model.names import PLATFORM_LABELS
from podberth.sandbox.objects import ZONE

_OS, _ARCH = PLATFORM_LABELS
_NODES: dict[str, tuple[dict[str, str], list[str]]] = {
    "node-1": ({ZONE: "a", "rack": "a1", "disk": "ssd"}, []),
    "node-2": ({ZONE: "a", "rack": "a1", "disk": "hdd"}, []),
    "node-3": ({ZONE: "b", "rack": "b1", "disk": "ssd"}, []),
    "arm-1": ({ZONE: "b", "rack": "b1", _ARCH: "arm64"}, []),
    "windows-1": ({ZONE: "a", "rack": "a2", _OS: "windows"}, []),
    "backup-1": ({ZONE: "b", "rack": "b2", "pool": "backup"}, ["backups:NoSchedule"]),
}
_SHOWN_LABELS = (_OS, _ARCH, ZONE, "rack", "disk", "pool")


def run_playground(version: str | None, binaries: Path | None) -> None:
    """Returns after Ctrl-C. Only the shell lines go to stdout."""
    notices = new_console(stderr=True)
    with open_session(version, binaries) as (plane, running), suppress(KeyboardInterrupt):
        for name, (labels, taints) in _NODES.items():
            plane.cluster.add_node(name, labels, taints=taints)
        notices.print(f"podberth is running on Kubernetes {running}, with simulated nodes:")
        notices.print(node_table(plane.cluster.list("Node"), _SHOWN_LABELS))
        notices.print("To point kubectl and podberth at it, run this in another terminal:\n")
        print(f"export KUBECONFIG={shlex.quote(str(plane.kubeconfig))}")
        print(f"export KUBECACHEDIR={shlex.quote(str(plane.folder / 'kubectl-cache'))}")
        if (plane.binaries.folder / "kubectl").exists():
            print(f'export PATH="$PATH":{shlex.quote(str(plane.binaries.folder))}')
        sys.stdout.flush()
        notices.print(f"\npodberth's log is {plane.components['podberth'].log_file}", soft_wrap=True)
        notices.print("Ctrl-C removes the cluster.")
        while True:
            plane.check()
            time.sleep(0.5)
