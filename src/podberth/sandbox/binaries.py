"""Where the control plane's programs are: in a folder that the user names, or fetched once into their cache."""

import fcntl
import importlib.util
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from podberth.sandbox.errors import SandboxError

DEFAULT_VERSION = "1.34"
_OWN_BINARIES = "name a folder with etcd and the Kubernetes programs, by --binaries or PODBERTH_BINARIES"


@dataclass(frozen=True)
class Binaries:
    folder: Path

    def path(self, program: str) -> Path:
        path = self.folder / program
        if not (path.is_file() and os.access(path, os.X_OK)):
            raise SandboxError(f"{self.folder} has no program named {program}")
        return path


def cache_folder() -> Path:
    default = "~/Library/Caches" if sys.platform == "darwin" else "~/.cache"
    return Path(os.environ.get("XDG_CACHE_HOME") or default).expanduser() / "podberth"


def find_binaries(version: str | None = None, folder: str | os.PathLike[str] | None = None) -> Binaries:
    """Arguments outrank $PODBERTH_BINARIES and $PODBERTH_KUBERNETES_VERSION, and a folder outranks a version."""
    if folder := folder or (None if version else os.environ.get("PODBERTH_BINARIES")):
        return Binaries(Path(folder).expanduser().absolute())
    version = (version or os.environ.get("PODBERTH_KUBERNETES_VERSION") or DEFAULT_VERSION).removeprefix("v")
    if not re.fullmatch(r"\d+\.\d+(\.\d+)?", version):
        raise SandboxError(f'"{version}" is not a Kubernetes version: write it like {DEFAULT_VERSION}')
    specs = ["etcd", f"kubernetes-server {version}.*", f"kubernetes-client {version}.*", "kubernetes-helm 4.*"]
    way_out = f"Choose another version, or {_OWN_BINARIES}"
    return Binaries(conda_packages(f"Kubernetes {version}", specs, way_out) / "bin")


def conda_packages(title: str, specs: Sequence[str], way_out: str) -> Path:
    """The folder in the cache that holds these packages, which are fetched from conda-forge on first use."""
    prefix = cache_folder() / title.lower().replace(" ", "-")
    if not (prefix / "complete").exists():
        try:
            _fetch(title, specs, prefix, way_out)
        except OSError as error:
            raise SandboxError(f"cannot write to the cache: {error}. Set XDG_CACHE_HOME to another folder") from error
    return prefix


def _fetch(title: str, specs: Sequence[str], prefix: Path, way_out: str) -> None:
    if importlib.util.find_spec("rattler") is None:
        raise SandboxError(
            f"fetching {title} needs podberth's `sandbox` extra: run `pip install '.[sandbox]'` in its source "
            f"folder, or {_OWN_BINARIES}"
        )
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with (prefix.parent / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print("Waiting for another process that is fetching from conda-forge", file=sys.stderr)
            fcntl.flock(lock, fcntl.LOCK_EX)
        if (prefix / "complete").exists():
            return
        print(f"Fetching {title} from conda-forge into {prefix} (only once)", file=sys.stderr)
        shutil.rmtree(prefix, ignore_errors=True)
        command = [sys.executable, "-m", "podberth.sandbox.download", str(prefix), str(prefix.parent), *specs]
        # The download shares the lock, in case it outlives this process.
        result = subprocess.run(command, stdout=subprocess.PIPE, text=True, pass_fds=[lock.fileno()])
        if result.returncode:
            raise SandboxError(
                f"cannot fetch {title} from conda-forge: {result.stdout.strip() or 'interrupted'}\n{way_out}"
            )
        (prefix / "complete").touch()
