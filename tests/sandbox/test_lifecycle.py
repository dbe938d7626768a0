"""However its owner ends, a control plane leaves nothing behind and has touched nothing of the user's."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from podberth.sandbox.binaries import find_binaries
from podberth.sandbox.errors import SandboxError
from tests.harness import eventually

# Prints its children's process group when it gets to the stage named in its argument, and waits there.
OWNER = """
import json, os, sys
from podberth.sandbox import objects
from tests.harness.control_plane import ControlPlane

def pause(report=""):
    print(os.getpgid(plane.components["etcd"].popen.pid), report, flush=True)
    raise RuntimeError(input())

def preload(etcd):
    if sys.argv[1] == "starting":
        pause()
    etcd.put([("/registry/minions/preloaded", json.dumps(objects.node("preloaded")).encode())])

flags = sys.argv[2:]
plane = ControlPlane(preload=preload, scheduler=False, controller_manager=False, api_server_flags=flags)
with plane:
    plane.run([plane.binaries.path("helm"), "list"])
    pause(plane.run([plane.binaries.path("kubectl"), "get", "nodes", "-o", "name"]).stdout.strip())
"""


@pytest.fixture
def owner(tmp_path):
    (tmp_path / "tmp").mkdir()
    (tmp_path / "home/.kube").mkdir(parents=True)
    users_config = tmp_path / "home/.kube/config"
    users_config.write_text("the user's own")
    env = {key: value for key, value in os.environ.items() if not key.startswith("XDG_")} | {
        "HOME": str(tmp_path / "home"),
        "KUBECONFIG": str(users_config),
        "TMPDIR": str(tmp_path / "tmp"),
        "PODBERTH_BINARIES": str(find_binaries().folder),
    }

    @contextmanager
    def owner(*args):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        # A shell starts background jobs with SIGINT ignored, which would be inherited.
        script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n{OWNER}"
        with subprocess.Popen(
            [sys.executable, "-c", script, *args], env=env, text=True, process_group=0, **pipes
        ) as run:
            try:
                yield run
            finally:
                run.kill()
        assert [path for path in (tmp_path / "home").rglob("*") if path.is_file()] == [users_config]
        assert users_config.read_text() == "the user's own"

    return owner


def leftovers(group, tmp_path):
    table = subprocess.run(["ps", "-A", "-o", "pgid=,stat=,comm="], capture_output=True, text=True, check=True).stdout
    rows = [line.split(None, 2) for line in table.splitlines()]
    return [name for pgid, state, name in rows if pgid == group and state[0] != "Z"] + os.listdir(tmp_path / "tmp")


def test_ctrl_c_on_a_running_control_plane(owner, tmp_path):
    with owner("running") as run:
        group, nodes = run.stdout.readline().split()
        assert nodes == "node/preloaded"
        assert "kube-apiserver" in " ".join(leftovers(group, tmp_path))
        os.killpg(run.pid, signal.SIGINT)
        assert run.wait(30) == -signal.SIGINT
        assert leftovers(group, tmp_path) == []


@pytest.mark.parametrize("ending", ["error", signal.SIGTERM, signal.SIGKILL], ids=["error", "SIGTERM", "SIGKILL"])
def test_an_end_during_the_start(owner, tmp_path, ending):
    with owner("starting") as run:
        group = run.stdout.readline().strip()
        assert "etcd" in " ".join(leftovers(group, tmp_path))
        if ending == "error":
            assert "RuntimeError: a bug" in run.communicate("a bug\n", 30)[1]
        else:
            run.send_signal(ending)
            assert run.wait(30) == -ending
        eventually(lambda: leftovers(group, tmp_path), equals=[], seconds=30 if ending == signal.SIGKILL else 0)


def test_a_component_that_cannot_start_is_quoted(owner, tmp_path):
    with owner("running", "--no-such-flag") as run:
        errors = run.communicate(timeout=60)[1]
    assert "kube-apiserver ended with status 1" in errors
    assert "unknown flag: --no-such-flag" in errors
    assert os.listdir(tmp_path / "tmp") == []


def test_missing_binaries_are_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setitem(sys.modules, "rattler", None)
    with pytest.raises(SandboxError, match=r"`sandbox` extra.*PODBERTH_BINARIES"):
        find_binaries("1.34")
    with pytest.raises(SandboxError, match='"latest" is not a Kubernetes version'):
        find_binaries("latest")
    with pytest.raises(SandboxError, match="has no program named etcd"):
        find_binaries(folder=tmp_path).path("etcd")
