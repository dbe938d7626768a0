"""The figures as Markdown tables, with each target's ratio worked out. What was not measured is left out."""

import itertools
import re
import statistics
from pathlib import Path

from benchmarks.disruption import LIMIT_SECONDS, SCENES
from benchmarks.growth import COMMANDS
from benchmarks.upgrade import ALONE, WAYS

DOCS = Path(__file__).resolve().parents[1] / "docs"


def _time(seconds):
    return f"{seconds * 1000:.1f} ms" if seconds < 0.1 else f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.0f} s"


def _memory(mib):
    return f"{mib:,.0f} MiB"


def _beside_idle_webhook(condition):
    return (f"admission.{condition}.{way}.median" for way in ("podberth", "idle_webhook"))


# A title, the paths of a figure and of what it is divided by, how to write the two, and the target.
_TARGETS = [
    ("Drain until Ready ÷ Kubernetes alone", "to_ready.podberth", f"to_ready.{ALONE}", _time, 1.1),
    ("Eviction that is not held ÷ idle webhook", *_beside_idle_webhook("eviction"), _time, 1.1),
    ("Pod creation ÷ idle webhook", *_beside_idle_webhook("quiet"), _time, 1.1),
    ("Node emptied by surges ÷ bare client", "surge.last", "surge_floor.last", _time, 2),
    ("Node emptied by evictions ÷ bare client", "evict.last", "evict_floor.last", _time, 2),
    ("Start to first move ÷ download", "start", "download", _time, 1.5),
    ("Peak memory ÷ descheduler's", "memory", "descheduler.memory", _memory, 0.06),
    ("`plan --lose-each` ÷ `audit`", "lose_each", "audit", _time, 5),
    ("`plan --pack` ÷ `audit`", "pack", "audit", _time, 10),
    ("`plan --batch 50` over every node ÷ `audit`", "batch", "audit", _time, 10),
    ("Reading a YAML dump ÷ baseline", "yaml", "yaml_baseline", _time, 1.25),
]
# A title, the path of a figure, its digits, and the target.
_LIMITS = [
    ("Cores while 500 pods wait", "waiting.cores", 3, 0.02),
    ("Reads a second meanwhile", "waiting.reads", 1, 5),
]
# A title, and the paths of the figure for this version, the baseline and the descheduler.
_COMPARISONS = [
    ("Node emptied by evictions", "evict.last", "baseline.evict.last", "descheduler.evict.last", _time),
    ("Start to first move", "start", "baseline.start", "descheduler.start", _time),
    ("Peak memory until then", "memory_evicting", "baseline.memory_evicting", "descheduler.memory", _memory),
]
_CONDITIONS = {"quiet": "Quiet", "events": "200 pod events a second", "relist": "During a relist"}
_PROCESSES = {"kube-apiserver": "API server", "etcd": "etcd", "benchmark": "Benchmark", "tool": "podberth"}
_MOST_GROWTH, _MOST_POOLS_COST = 12, 1.5


def _figure(run, path):
    for key in path.split("."):
        run = run.get(key) if isinstance(run, dict) else None
    return run


def _cell(run, path, write):
    return "" if (value := _figure(run, path)) is None else write(value)


def _table(header, rows):
    rows = [row for row in rows if any(row[1:])]
    filled = [any(column) for column in zip(*rows, strict=True)]
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *rows] if rows else []
    lines = [itertools.compress(line, filled) for line in lines]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _judged(ratio, limit, digits):
    return f"{ratio:.{digits}f}" if ratio <= limit else f"**{ratio:.{digits}f}**"


def _targets(run, shapes):
    for title, path, floor_path, write, limit in _TARGETS:
        value, floor = _figure(run, path), _figure(run, floor_path)
        if value and floor:
            yield [title, f"{write(value)} ÷ {write(floor)}", _judged(value / floor, limit, 3), f"{limit:g}"]
    for title, path, digits, limit in _LIMITS:
        if (value := _figure(run, path)) is not None:
            yield [title, "", _judged(value, limit, digits), f"{limit:g}"]
    if sizes := [seconds for commands in shapes.values() for seconds in commands.values()]:
        small, large = max(sizes, key=lambda pair: pair[1] / pair[0])
        worst = _judged(large / small, _MOST_GROWTH, 1)
        yield ["Worst growth at tenfold input", f"{_time(large)} ÷ {_time(small)}", worst, f"{_MOST_GROWTH}"]


def _move_profile(run):
    for method, title in (("surge", "Surges"), ("evict", "Evictions")):
        for path, client in ((f"{method}_floor", "bare client"), (method, "podberth")):
            cells = (_cell(run, f"{path}.cpu.{process}", "{:.2f}".format) for process in _PROCESSES)
            yield [f"{title}, {client}", *cells]


def _admission(run):
    def cell(path):
        return _cell(run, path, lambda times: f"{times['median'] * 1000:.1f} / {times['p99'] * 1000:.0f}")

    for condition, title in _CONDITIONS.items():
        yield [title, *(cell(f"admission.{condition}.{way}") for way in ("no_webhook", "idle_webhook", "podberth"))]


def typical_run(runs, scene):
    """Of several runs of a scene, the one with the median unavailability."""
    ordered = sorted((run[scene.name] for run in runs), key=lambda each: (each["unavailable"], each["seconds"] or 0))
    return ordered[statistics.median_low(range(len(ordered)))]


def _disruption(tools):
    def costs(run):
        seconds = f"{run['seconds']:.0f}" if run["seconds"] else f">{LIMIT_SECONDS}"
        return str(run["replaced"]), f"{run['unavailable']:.0f}", str(run["fewest_ready"]), seconds

    for scene in SCENES:
        by_tool = (costs(typical_run(runs, scene)) for runs in tools.values())
        yield [f"{scene.title} ({scene.replicas})", *map("/".join, zip(*by_tool, strict=True))]


def _growth(shapes):
    def ratio(seconds):
        small, large = seconds
        return _judged(large / small, _MOST_GROWTH, 1)

    return ([shape, *(_cell(commands, name, ratio) for name in COMMANDS)] for shape, commands in shapes.items())


def _pack(shapes):
    """The descheduler's cell is that of the threshold which freed most, and of those the one with the fewest moves."""
    for title, runs in shapes.items():
        own, others = runs["podberth"], runs.get("descheduler", {}).values()
        best = max(others, key=lambda run: (run["freed"], -run["moves"]), default=None)
        cells = (f"{run['freed']} in {run['moves']}" if run else "" for run in (own, best))
        yield [title, *cells]


def _upgrade(ways):
    for way, run in ways.items():
        down = f"{run['down']} ({run['down_that_can_surge']})"
        lost = f"{run['lost']:.0f} ({run['lost_that_can_surge']:.0f})"
        yield [way, down, lost, f"{statistics.median(run['to_ready']):.1f}", f"{run['seconds']:.0f}"]


def _load(clusters):
    for tool in ("podberth", "descheduler"):
        runs = [each[tool] | {"still_hot": len(each[tool]["still_hot"])} for each in clusters.values() if tool in each]
        columns = ("still_hot", "moves", "landed_back", "lost_a_replica")
        yield [tool, *(", ".join(str(run[column]) for run in runs) for column in columns)]


def _pools(rates):
    for title, (plain, split) in rates.items():
        yield [title, _time(plain), _time(split), _judged(split / plain, _MOST_POOLS_COST, 2)]


def _upgrades(figures):
    return {way: run for way in WAYS if (run := figures.get("upgrade", {}).get(way))}


def _largest(figures, benchmark):
    sizes = _figure(figures, f"{benchmark}.plain") or {"0": {}}
    return sizes[max(sizes, key=int)]


def tables(figures):
    """By the name of their place in the docs."""
    to_ready = {way: statistics.median(each["to_ready"]) for way, each in _upgrades(figures).items()}
    run = _largest(figures, "scale") | _largest(figures, "commands") | {"to_ready": to_ready}
    compared = ([title, *(_cell(run, path, write) for path in paths)] for title, *paths, write in _COMPARISONS)
    costs = ["Pods replaced", "Replica-seconds unavailable", "Fewest Ready", "Seconds until nothing moves"]
    shapes = figures.get("growth", {})
    service = ([way, *(f"{value:.0f}" for value in values)] for way, values in figures.get("large-service", {}).items())
    upgraded = ["Services down", "Replica-seconds lost", "Seconds until Ready", "Seconds in all"]
    cooled = ["Nodes still hot", "Moves", "Landed back", "Workloads that lost a replica"]
    return {
        "upgrade": _table(["", *upgraded], _upgrade(_upgrades(figures))),
        "load": _table(["", *cooled], _load(figures.get("load", {}))),
        "pools": _table(["Until 500 are bound", "No policy", "Pools", "Ratio"], _pools(figures.get("pools", {}))),
        "disruption": _table(["Scene (replicas)", *costs], _disruption(figures.get("disruption", {}))),
        "large-service": _table(["60 replicas leave a node", "Seconds", "Fewest Ready", "Most pods"], service),
        "pack": _table(["Nodes freed, in moves", "podberth", "Descheduler"], _pack(figures.get("pack", {}))),
        "targets": _table(["", "Measured", "Result", "Target"], _targets(run, shapes)),
        "move-profile": _table(["CPU seconds", *_PROCESSES.values()], _move_profile(run)),
        "comparison": _table(["", "podberth", "Baseline", "Descheduler"], compared),
        "admission": _table(["Median / p99, ms", "No webhook", "Idle webhook", "podberth"], _admission(run)),
        "growth": _table(["Shape", *COMMANDS], _growth(shapes)),
    }


def write_docs(figures):
    """Each table replaces the one that follows its `<!--name-->` on the page."""
    page = DOCS / "performance.md"
    text = page.read_text()
    for name, table in tables(figures).items():
        if table:
            text = re.sub(rf"(<!--{name}-->\n)(\|.*\n)*", rf"\g<1>{table}", text)
    page.write_text(text)
    if ways := _upgrades(figures):
        from benchmarks.chart import draw  # Only this needs matplotlib.

        draw(ways, DOCS / "images" / "upgrade.png")
