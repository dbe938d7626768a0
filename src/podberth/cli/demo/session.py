"""A control plane with podberth running, for as long as a command lasts."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from rich.console import Console

from podberth.cli.errors import CommandError
from podberth.kube.errors import KubeError
from podberth.model.crds import custom_resource_definitions
from podberth.sandbox.control_plane import ControlPlane
from podberth.sandbox.errors import SandboxError
from podberth.sandbox.launcher import Operator


class Session(NamedTuple):
    plane: ControlPlane
    operator: Operator
    version: str

    def check(self) -> None:
        """Raise SandboxError, with the end of its log, if a process has ended."""
        self.plane.check()
        self.operator.check()


def new_console(*, stderr: bool = False) -> Console:
    """What it prints comes from the cluster, and is never markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


@contextmanager
def open_session(version: str | None, binaries: Path | None) -> Iterator[Session]:
    try:
        with ExitStack() as stack:
            plane = ControlPlane(version=version, binaries=binaries)  # A download shows its own progress.
            with new_console(stderr=True).status("Starting the control plane") as status:
                stack.enter_context(plane)
                status.update("Starting podberth")
                plane.cluster.install_crds(custom_resource_definitions())
                operator = Operator(plane, ["--log-format", "text"]).start()  # It ends with the plane.
            session = Session(plane, operator, plane.cluster.request("GET", "/version")["gitVersion"])
            try:
                yield session
            except (SandboxError, KubeError):
                session.check()  # A process that has ended is the likelier cause.
                raise
    except (SandboxError, KubeError) as error:
        raise CommandError(str(error)) from error
