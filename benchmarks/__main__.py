"""Run as `make bench ARGS="scale --nodes 500"`. docs/performance.md gives the method of every figure."""

import argparse
import asyncio
import shutil
from pathlib import Path

from benchmarks import (
    command_costs,
    disruption,
    growth,
    growth_shapes,
    large_service,
    load,
    objects,
    pack,
    pools,
    report,
    scale,
    upgrade,
)
from benchmarks.measuring import Results


def executable(text):
    if not (found := shutil.which(text)):
        raise argparse.ArgumentTypeError(f"{text} is not a program")
    return Path(found).absolute()


def python_beside(text):
    """The interpreter of the virtual environment that a podberth executable is in."""
    return executable(str(executable(text).with_name("python")))


def number_from(least):
    def number(text):
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return int(text)

    return number


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--results", type=Path, default=Path("build/benchmark.json"), help="added to, run by run")
    commands = parser.add_subparsers(dest="command", required=True)

    upgrading = commands.add_parser("upgrade", help="what the upgrade of a pool costs its workloads")
    upgrading.add_argument("--ways", nargs="+", choices=upgrade.WAYS, default=upgrade.WAYS)
    upgrading.add_argument("--eviction-autoscaler", type=executable, metavar="PATH", help="a binary to compare with")
    upgrading.add_argument("--eviction-autoscaler-crds", type=Path, metavar="DIRECTORY")

    moving = commands.add_parser("disruption", help="what four kinds of move cost a workload")
    service = commands.add_parser("large-service", help="60 replicas leave a node, beside a rolling restart")
    cooling = commands.add_parser("load", help="the moves that cool hot nodes, beside LowNodeUtilization")
    splitting = commands.add_parser("pools", help="500 new replicas, with a split over pools and without")
    for command in (moving, service, cooling, splitting):
        command.add_argument("--runs", type=number_from(1), default=3)

    large = commands.add_parser("scale", help="speed and memory in a large cluster")
    saved = commands.add_parser("commands", help="audit, plan and the reading of YAML, on a large saved cluster")
    saved.add_argument("--runs", type=number_from(1), default=3)
    for command, steps in ((large, scale.STEPS), (saved, command_costs.STEPS)):
        command.add_argument("--nodes", type=number_from(100), default=5000)
        command.add_argument("--shape", choices=objects.SHAPES, default="plain")
        command.add_argument("--steps", nargs="+", choices=steps, default=steps)
        command.add_argument("--baseline", type=python_beside, metavar="PATH", help="another version's podberth")

    packing = commands.add_parser("pack", help="the nodes that plan --pack frees, beside HighNodeUtilization")

    for command in (moving, large, packing, cooling):
        command.add_argument("--descheduler", type=executable, metavar="PATH", help="a binary to compare with")

    growing = commands.add_parser("growth", help="the commands' cost at ten times the input")
    growing.add_argument("--pods", type=number_from(100), default=5000, help="of the smaller cluster")
    growing.add_argument("--shapes", nargs="+", choices=growth_shapes.SHAPES, default=growth_shapes.SHAPES)
    growing.add_argument("--commands", nargs="+", choices=growth.COMMANDS, default=growth.COMMANDS)

    commands.add_parser("write-docs", help="put the results into docs/performance.md, and draw the chart")
    return parser.parse_args()


def main():
    options = parse_arguments()
    results = Results(options.results)
    if options.command == "upgrade":
        upgrade.run(results, options.ways, (options.eviction_autoscaler, options.eviction_autoscaler_crds))
    elif options.command == "load":
        load.run(results, options.descheduler, options.runs)
    elif options.command == "pools":
        pools.run(results, options.runs)
    elif options.command == "disruption":
        disruption.run(results, options.descheduler, options.runs)
    elif options.command == "large-service":
        large_service.run(results, options.runs)
    elif options.command == "scale":
        comparisons = (options.baseline, options.descheduler)
        asyncio.run(scale.run(results, options.nodes, options.shape, options.steps, *comparisons))
    elif options.command == "commands":
        command_costs.run(results, options.nodes, options.shape, options.steps, options.runs, options.baseline)
    elif options.command == "pack":
        pack.run(results, options.descheduler)
    elif options.command == "growth":
        growth.run(results, options.shapes, options.commands, options.pods)
    else:
        report.write_docs(results.figures)
    print(*report.tables(results.figures).values(), sep="\n")


main()
