"""`demo` and `sandbox`, run as a user would run them."""

import os
import pty
import re
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from podberth.sandbox.binaries import find_binaries
from tests.harness import eventually
from tests.harness.interrupts import INTERRUPTIBLE_MAIN


def processes_using(folder):
    found = []
    for command in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            found += [line] if str(folder) in (line := command.read_text(errors="replace")) else []
    return found


@pytest.fixture
def podberth(tmp_path):
    """Starts the command with a home and a temporary folder of its own, and checks that it leaves them empty."""
    own = {"HOME": tmp_path / "home", "TMPDIR": tmp_path / "tmp"}
    for folder in own.values():
        folder.mkdir()
    unwanted = ("XDG_", "PODBERTH_", "KUBE", "NO_COLOR", "FORCE_COLOR", "TTY_", "COLUMNS")
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(unwanted)}

    @contextmanager
    def start(*args, prelude="pass", env=None, stdout=subprocess.PIPE):
        command = [sys.executable, "-c", f"{prelude}; {INTERRUPTIBLE_MAIN}", *args]
        streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, env=inherited | own | (env or {}), text=True, process_group=0, **streams) as run:
            try:
                yield run
            finally:
                run.kill()
        assert not processes_using(own["TMPDIR"])
        assert [path for folder in own.values() for path in folder.iterdir()] == []

    return start


def tables(scene):
    """For each table, the pods of each row that are not marked as gone, without their random suffixes."""
    found = []
    for table in re.findall(r"┤\n(.*?)╰", scene, re.DOTALL):
        rows, node = {}, None
        for line in table.splitlines():
            _, first, _, pod, _ = map(str.strip, line.split("│"))
            node = first or node
            if pod and not pod.startswith("-"):
                rows.setdefault(node, []).append(pod.removeprefix("+ ").split("-")[0])
        found.append(rows)
    return found


def test_the_demo_shows_each_job_done(podberth):
    with podberth("demo", "--binaries", find_binaries().folder) as run:
        out, errors = run.communicate()
    assert (run.returncode, errors) == (0, "")
    assert "\x1b" not in out
    assert max(map(len, out.splitlines())) <= 80
    _, drain, enforce, surge, balance, split, pool, volume, steer = re.split(
        r"^(?:drain|enforce|surge|balance|split|pool|volume|steer): .*─$", out, flags=re.MULTILINE
    )

    assert tables(drain) == [{"node-1": ["web"]}, {"node-2": ["web"]}]
    for words in ("leaves when its replacement is Ready", "node/node-1 drained", "Ready pods at any moment: 1."):
        assert words in " ".join(drain.split())
    assert tables(enforce) == [{"node-1": ["web"]}, {"node-1": ["web"]}, {"node-2": ["web"]}]
    assert tables(surge) == [{"node-1": ["web"], "node-2": ["web"]}, {"node-2": ["web"]}]
    assert "The fewest Ready pods at any moment: 1." in surge
    assert "node-1 to node-2, for NodeSelector: Succeeded." in surge
    assert [[len(pods) for pods in rows.values()] for rows in tables(balance)] == [[3, 3], [2, 2, 2]]
    assert "The fewest Ready pods at any moment: 6." in balance
    assert balance.count("to node-b, for TopologySpread: Succeeded.") == 2
    assert [[len(pods) for pods in rows.values()] for rows in tables(split)] == [[2, 2], [4], [2, 2]]
    assert "The fewest Ready pods at any moment: 4." in split
    before, after = tables(pool)
    assert "backup-1" not in before
    assert after == {"backup-1": ["nightly"] * 3}
    assert tables(volume) == [{"node-1": ["db"]}, {"backup-1": ["check"], "node-1": ["backup", "db"]}]
    stock, steered, moved = tables(steer)
    assert (len(stock["Pending"]), "Pending" in steered | moved) == (5, False)
    hosts = [[node for node, pods in rows.items() if "agent" in pods] for rows in (steered, moved)]
    assert hosts == [["node-1"], ["node-4"]]

    prose = " ".join(out.split())
    for reason in ("no other node fits", "is evicted from node-1", "is ReadWriteOnce and in use", "is steered to"):
        assert reason in prose


def test_a_chosen_scene_obeys_no_color_on_a_terminal_and_ctrl_c_leaves_nothing(podberth):
    screen, terminal = pty.openpty()
    args = ("demo", "steer", "--binaries", find_binaries().folder)
    with podberth(*args, env={"NO_COLOR": "1", "TERM": "xterm-256color"}, stdout=terminal) as run:
        os.close(terminal)
        shown = b""
        while b"Pending" not in shown:
            shown += os.read(screen, 4096)
        os.killpg(run.pid, signal.SIGINT)
        assert (run.wait(60), run.stderr.read().strip()) == (130, "")
    os.close(screen)
    assert b"steer: " in shown
    assert b"enforce: " not in shown
    # Bold and dim only.
    assert set(re.findall(rb"\x1b\[([0-9;]*)m", shown)) == {b"0", b"1", b"2"}


def test_the_sandbox_serves_kubectl_until_ctrl_c(podberth):
    with podberth("sandbox", "--binaries", find_binaries().folder) as run:
        exports = "".join(run.stdout.readline() for _ in range(3))
        assert exports.startswith("export KUBECONFIG="), run.stderr.read()

        def shell(command):
            script = ["/bin/sh", "-ec", exports + command]
            return subprocess.run(script, env={"PATH": "/nowhere"}, capture_output=True, text=True, check=True).stdout

        assert "node/backup-1" in shell("kubectl get nodes -o name")
        policy = '{"apiVersion": "podberth.dev/v1alpha1", "kind": "PlacementPolicy", "metadata": {"name": "p"}, '
        shell(f"""echo '{policy}"spec": {{"match": {{}}, "enforce": {{}}}}}}' | kubectl create -f -""")
        eventually(lambda: "True" in shell("kubectl get placementpolicy p"), seconds=60)
        os.killpg(run.pid, signal.SIGINT)
        out, notices = run.communicate(timeout=60)
    assert (run.returncode, out) == (0, "")
    assert "backups:NoSchedule" in notices
    assert "Traceback" not in notices


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["demo"], "pip install '.[sandbox]'"),
        (["sandbox", "--kubernetes-version", "1.30"], "pip install '.[sandbox]'"),
        (["demo", "--kubernetes-version", "new"], '"new" is not a Kubernetes version'),
        (["sandbox", "--binaries", Path(__file__).parent], "has no program named etcd"),
        (["demo", "encore"], "'drain', 'enforce', 'surge', 'balance', 'split', 'pool', 'volume', 'steer'"),
    ],
)
def test_what_is_missing_or_wrong_is_named(podberth, args, complaint):
    with podberth(*args, prelude="import sys; sys.modules['rattler'] = None") as run:
        out, errors = run.communicate()
    assert (run.returncode, out) == (2, "")
    assert complaint in errors
