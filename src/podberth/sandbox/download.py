"""Installs conda-forge packages: `python -m podberth.sandbox.download PREFIX CACHE SPEC...`.

A process of its own, because rattler's native threads cannot be interrupted and outlive the interpreter.
"""

import asyncio
import os
import signal
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, cache: Path, specs: list[str]) -> None:
    gateway = rattler.Gateway(cache_dir=cache / "index", show_progress=True)
    records = await rattler.solve(
        ["conda-forge"], specs, gateway=gateway, virtual_packages=rattler.VirtualPackage.detect()
    )
    megabytes = sum(record.size or 0 for record in records) // 10**6
    print(f"  {len(records)} packages, {megabytes} MB", file=sys.stderr, flush=True)
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=True)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:]))
    except Exception as error:  # rattler's errors share no base class.
        print(str(error).strip(), flush=True)
        os._exit(1)
    os._exit(0)
