"""Run as `make bench ARGS="--descheduler PATH"`. Linux only: it reads /proc."""

import argparse
import asyncio
import json
from pathlib import Path

from benchmarks import admission, audit, eviction, report, steering
from benchmarks.objects import PODS_PER_NODE, SHAPES
from benchmarks.rig import cores_used, peak_mib, preloaded, say
from podberth.kube import resources

_TRIALS = 9
_DESCHEDULER_TRIALS = 5
_IDLE_SECONDS = 45  # Long enough for every watch to be renewed.


async def run(nodes, shape, descheduler, figures):
    """The plain shape gets every measurement; the hard ones get those that their shape bears on."""

    def note(name, value):
        figures[name] = value
        say(f"  {name}: {json.dumps(value)}")

    plain = shape == "plain"
    say(f"{nodes} nodes, {shape}: loading")
    async with preloaded(nodes, SHAPES[shape]) as rig:
        note("kubernetes", rig.plane.cluster.request("GET", "/version")["gitVersion"])
        seconds, size = sorted([await eviction.download(rig) for _ in range(eviction.STARTS)])[eviction.STARTS // 2]
        note("download", seconds)
        note("pod_bytes", size / nodes / PODS_PER_NODE)
        note("floor", await eviction.floor(rig, 15))
        operator = rig.operator()
        note("podberth", await eviction.podberth(rig, operator, _TRIALS))
        if plain:
            note("idle", await cores_used(operator.pid, _IDLE_SECONDS))
            note("steering", await steering.measure(rig, operator, 15))
            note("admission", await admission.with_podberth(rig, operator))
        else:
            note("relist", await admission.relist(operator))
        note("memory", peak_mib(operator.pid))
        operator.stop()
        await rig.client.request("DELETE", resources.WEBHOOK_CONFIGURATIONS.path("", "podberth"))
        if plain:
            note("baselines", await admission.without_podberth(rig))
            if descheduler:
                note("descheduler", await eviction.descheduler(rig, descheduler, _DESCHEDULER_TRIALS))
        note("audit", audit.measure(rig))
        with rig.operator() as operator:
            note("relabel", await eviction.mass_relabel(rig, operator) | {"memory": peak_mib(operator.pid)})


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="*", default=[500, 5000], help="multiples of 100, from 500")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=["plain", "hard"])
    parser.add_argument("--descheduler", type=Path, metavar="PATH", help="a binary to measure on the same cluster")
    parser.add_argument("--results", type=Path, default=Path("build/benchmark.json"), help="added to, run by run")
    parser.add_argument("--write-docs", action="store_true", help="put the tables and the plot into docs/")
    options = parser.parse_args()
    if any(nodes < 500 or nodes % 100 for nodes in options.nodes):
        parser.error("--nodes takes multiples of 100, from 500")
    if options.descheduler and not options.descheduler.is_file():
        parser.error(f"--descheduler: {options.descheduler} is not a file")
    results = json.loads(options.results.read_text()) if options.results.exists() else {}
    options.results.parent.mkdir(parents=True, exist_ok=True)
    for shape in options.shapes:
        for nodes in options.nodes:
            figures = results.setdefault(shape, {})[str(nodes)] = {}
            try:
                asyncio.run(run(nodes, shape, options.descheduler, figures))
            finally:
                options.results.write_text(json.dumps(results, indent=1))
    print(report.tables(results))
    if options.write_docs:
        report.write_docs(results)


main()
