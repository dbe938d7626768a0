"""`audit` of a JSON snapshot, beside a process that only decodes that file."""

import statistics
import subprocess
import sys
import time

_DECODE = "import msgspec, sys; msgspec.json.decode(open(sys.argv[1], 'rb').read())"


def measure(rig, trials=3):
    snapshot, podberth = rig.plane.folder / "snapshot.json", [sys.executable, "-m", "podberth"]
    with snapshot.open("wb") as file:
        subprocess.run([*podberth, "snapshot", "-o", "json"], stdout=file, env=rig.plane.environment(), check=True)

    def seconds(command):
        started = time.perf_counter()
        done = subprocess.run(command, stdout=subprocess.DEVNULL, env=rig.plane.environment())
        if done.returncode not in (0, 1):
            raise RuntimeError(f"{command} ended with status {done.returncode}")
        return time.perf_counter() - started

    commands = {
        "decode": [sys.executable, "-c", _DECODE, snapshot],
        "audit": [*podberth, "audit", "-A", "--snapshot", snapshot],
    }
    figures = {name: statistics.median(seconds(command) for _ in range(trials)) for name, command in commands.items()}
    return figures | {"megabytes": snapshot.stat().st_size / 1e6}
