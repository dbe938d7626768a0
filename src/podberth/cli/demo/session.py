"""A control plane with podberth running, for as long as a command lasts."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from rich.console import Console

from podberth.errors import PodberthError
from podberth.model.crds import custom_resource_definitions
from podberth.sandbox.control_plane import ControlPlane


def new_console(*, stderr: bool = False) -> Console:
    """What it prints comes from the cluster, and is never markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


@contextmanager
def open_session(version: str | None, binaries: Path | None) -> Iterator[tuple[ControlPlane, str]]:
    """With the version of Kubernetes that it runs."""
    with ExitStack() as stack:
        plane = ControlPlane(version=version, binaries=binaries)  # A download shows its own progress.
        with new_console(stderr=True).status("Starting the control plane") as status:
            stack.enter_context(plane)
            status.update("Starting podberth")
            plane.cluster.install_crds(custom_resource_definitions())
            plane.start_operator("--log-format", "text")
        try:
            yield plane, plane.cluster.request("GET", "/version")["gitVersion"]
        except PodberthError:
            plane.check()  # A process that has ended is the likelier cause.
            raise
