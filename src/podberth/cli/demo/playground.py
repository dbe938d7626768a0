"""A few nodes and podberth, left up for kubectl."""

import shlex
import time
from contextlib import suppress
from pathlib import Path

from podberth.cli.demo.picture import node_table
from podberth.cli.demo.session import Session, new_console, open_session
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
    with open_session(version, binaries) as session, suppress(KeyboardInterrupt):
        cluster = session.plane.cluster
        for name, (labels, taints) in _NODES.items():
            cluster.add_node(name, labels, taints=taints)
        notices.print(f"podberth is running on Kubernetes {session.version}, with simulated nodes:")
        notices.print(node_table(cluster.list("Node"), _SHOWN_LABELS))
        notices.print("To point kubectl and podberth at it, run this in another terminal:\n")
        print("\n".join(_shell_lines(session)), flush=True)
        notices.print(f"\npodberth's log is {session.operator.log_file}", soft_wrap=True)
        notices.print("Ctrl-C removes the cluster.")
        while True:
            session.check()
            time.sleep(0.5)


def _shell_lines(session: Session) -> list[str]:
    environment, folder = session.plane.environment(), session.plane.binaries.folder
    lines = [f"export {name}={shlex.quote(environment[name])}" for name in ("KUBECONFIG", "KUBECACHEDIR")]
    if (folder / "kubectl").exists():
        lines.append(f'export PATH="$PATH":{shlex.quote(str(folder))}')
    return lines
