"""Clocks and gauges for processes, and the file that figures are kept in. Linux only: they read /proc."""

import asyncio
import json
import os
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

PATIENCE_SECONDS = 300


class Results:
    """A JSON file that is written after every figure, so that a run which is cut off keeps what it has."""

    def __init__(self, path):
        self._path = path
        self.figures = json.loads(path.read_text()) if path.exists() else {}

    def note(self, *keys, value):
        section = self.figures
        for key in keys[:-1]:
            section = section.setdefault(key, {})
        section[keys[-1]] = value
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.write_text(json.dumps(self.figures, indent=1))
        say(f"{' '.join(keys)}: {json.dumps(value)}")


async def until(condition, pause=0.1):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not condition():
            await asyncio.sleep(pause)


def peak_mib(pid):
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) / 1024


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


async def cores_used(pid, seconds):
    before = cpu_seconds(pid)
    await asyncio.sleep(seconds)
    return (cpu_seconds(pid) - before) / seconds


async def settled(pid):
    """Wait for a process to finish what it is doing, for at most two minutes."""
    for _ in range(120):
        if await cores_used(pid, 1) < 0.05:
            return


def command_seconds(arguments, *, env=None, python=None):
    """The CPU time of `podberth ARGUMENTS`, start-up included. `python` is that of another version."""
    # Isolated, the other version cannot find this one by PYTHONPATH.
    command = [*([python, "-I"] if python else [sys.executable]), "-m", "podberth", *arguments]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, env=env)
    # Status 1 is a finding, but also what Python ends with after a crash.
    if done.returncode not in (0, 1) or "Traceback" in done.stderr:
        raise RuntimeError(f"podberth {arguments} ended with status {done.returncode}:\n{done.stderr}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def summary(samples):
    ordered = sorted(samples)
    return {"median": statistics.median(ordered), "p99": ordered[int(len(ordered) * 0.99)], "n": len(ordered)}


def say(message):
    print(f"[{time.strftime('%X')}] {message}", file=sys.stderr, flush=True)
