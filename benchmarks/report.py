"""The figures as Markdown tables and a plot, with each target's ratio worked out."""

import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[1] / "docs"
_GENERATED = re.compile(r"(<!-- figures -->\n).*(<!-- end of figures -->)", re.DOTALL)


def _time(seconds):
    return f"{seconds * 1000:.1f} ms" if seconds < 0.1 else f"{seconds:.2f} s" if seconds < 10 else f"{seconds:.0f} s"


def _memory(mib):
    return f"{mib:,.0f} MiB"


def _share(cores):
    return f"{cores:.1%}"


# A title, the path of a figure in one run's results, and how to write it.
_PLAIN = [
    ("Label removed → first of the node's 30 pods evicted, median", "podberth.reaction.first.median", _time),
    ("… → the last of them", "podberth.reaction.last.median", _time),
    ("… the descheduler, to the first", "descheduler.reaction.first.median", _time),
    ("… floor: a client removes the label and evicts", "floor.median", _time),
    ("App pod bound → node labelled, median", "steering.podberth.median", _time),
    ("… floor: a client binds and labels", "steering.floor.median", _time),
    ("podberth's own time for a new pod, mean", "admission.handler", _time),
    ("Pod events a second that were reached, of 200", "admission.events.per_second", "{:.0f}".format),
    ("Start → first eviction, median", "podberth.start", _time),
    ("… the descheduler", "descheduler.start", _time),
    ("… downloading the pod list", "download", _time),
    ("Peak memory", "memory", _memory),
    ("… the descheduler", "descheduler.memory", _memory),
    ("Share of a core with nothing to do", "idle", _share),
    ("… the descheduler, at a 1 s interval", "descheduler.idle", _share),
    ("`audit` of a JSON snapshot", "audit.audit", _time),
    ("… decoding that file with msgspec", "audit.decode", _time),
]
_CREATIONS = [
    ("No webhook is registered", "baselines.no_webhook"),
    ("… while a client downloads the pod list", "baselines.no_webhook_download"),
    ("A MutatingAdmissionPolicy makes the same change", "baselines.admission_policy"),
    ("A webhook that decides nothing makes the same change", "baselines.idle_webhook"),
    ("podberth, matched", "admission.matched"),
    ("podberth, matched, with 200 pod events a second", "admission.events"),
    ("podberth, matched, during a relist", "admission.relist"),
    ("podberth, not matched", "admission.unmatched"),
]
_GROWTH = [
    ("Start → first eviction", "podberth.start", _time),
    ("Label removed → first pod evicted", "podberth.reaction.first.median", _time),
    ("Peak memory", "memory", _memory),
    ("`audit`", "audit.audit", _time),
    ("Every tenth node relabelled → one pod of every workload evicted", "relabel.seconds", _time),
    ("… podberth's CPU time for that", "relabel.cpu", _time),
]
# A title, a figure of the largest run, what it is divided by (of the smallest run if it starts with "<"), the limit.
_TARGETS = [
    ("Eviction ÷ its floor", "podberth.reaction.first.median", "floor.median", 3),
    (
        "Eviction ÷ the same at the smaller size",
        "podberth.reaction.first.median",
        "<podberth.reaction.first.median",
        1.5,
    ),
    ("Node label ÷ its floor", "steering.podberth.median", "steering.floor.median", 3),
    ("Peak memory ÷ the descheduler's", "memory", "descheduler.memory", 0.1),
    ("Start ÷ the descheduler's", "podberth.start", "descheduler.start", 0.5),
    ("Start ÷ the download", "podberth.start", "download", 2.5),
    ("Cores with nothing to do", "idle", None, 0.01),
    ("Matched pod ÷ no webhook, medians", "admission.matched.median", "admission.matched.control.median", 1.5),
    ("Webhook calls for unmatched pods", "admission.unmatched.calls", None, 0),
    ("p99 under 200 events a second ÷ the quiet median", "admission.events.p99", "admission.matched.median", 10),
    ("p99 during a relist ÷ the quiet median", "admission.relist.p99", "admission.matched.median", 10),
    ("Time-outs under 200 events a second", "admission.events.wrong", None, 0),
    ("Time-outs during a relist", "admission.relist.wrong", None, 0),
    ("`audit` ÷ decoding", "audit.audit", "audit.decode", 3),
    ("`audit` ÷ the same at the smaller size", "audit.audit", "<audit.audit", 12),
]


def _figure(run, path):
    for key in path.split("."):
        run = run.get(key) if isinstance(run, dict) else None
    return run


def _cell(run, path, write):
    return "" if (value := _figure(run, path)) is None else write(value)


def _table(title, header, rows):
    lines = [header, ["---", *["---:"] * (len(header) - 1)], *(row for row in rows if any(row[1:]))]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _by_size(runs):
    return {f"{int(nodes):,} nodes": runs[nodes] for nodes in sorted(runs, key=int)}


def _targets(runs):
    small, large = runs[0], runs[-1]
    for title, path, divisor, limit in _TARGETS:
        value = _figure(large, path)
        base = _figure(small if divisor[0] == "<" else large, divisor.lstrip("<")) if divisor else 1
        if value is not None and base:
            yield [title, f"{value / base:.3g}", f"{limit:g}", "yes" if value / base <= limit else "**no**"]


def tables(results):
    parts = []
    if plain := _by_size(results.get("plain", {})):
        runs = list(plain.values())
        parts.append(_table(f"Targets, at {list(plain)[-1]}", ["", "Measured", "At most", "Met"], _targets(runs)))
        rows = ([title, *(_cell(run, path, write) for run in runs)] for title, path, write in _PLAIN)
        parts.append(_table("Figures", ["", *plain], rows))
        columns = {"Median": "median", "p99": "p99", "Control, median": "control.median", "Control, p99": "control.p99"}
        rows = (
            [title, *(_cell(runs[-1], f"{path}.{c}", _time) for c in columns.values())] for title, path in _CREATIONS
        )
        parts.append(_table(f"Creating a pod, at {list(plain)[-1]}", ["", *columns], rows))
    shapes = {f"{shape}, {size}": run for shape, runs in results.items() for size, run in _by_size(runs).items()}
    rows = ([title, *(_cell(run, path, write) for run in shapes.values())] for title, path, write in _GROWTH)
    return "\n".join([*parts, _table("Growth, by shape", ["", *shapes], rows)])


def write_docs(results):
    page = DOCS / "performance.md"
    page.write_text(_GENERATED.sub(lambda found: found[1] + tables(results) + found[2], page.read_text()))
    _plot(_by_size(results["plain"]))


def _plot(runs):
    import matplotlib.pyplot as plt

    panels = [
        ("Label removed → pod evicted", "podberth.reaction.first.median", "descheduler.reaction.first.median", _time),
        ("Start → first eviction", "podberth.start", "descheduler.start", _time),
        ("Peak memory", "memory", "descheduler.memory", _memory),
    ]
    figure, all_axes = plt.subplots(1, len(panels), figsize=(11, 2.6), sharey=True, layout="constrained")
    for axes, (title, ours, theirs, write) in zip(all_axes, panels, strict=True):
        for name, path, offset, colour in (
            ("podberth", ours, -0.2, "#1769aa"),
            ("descheduler", theirs, 0.2, "#b0b7bf"),
        ):
            values = [_figure(run, path) or 0 for run in runs.values()]
            bars = axes.barh([row + offset for row in range(len(runs))], values, 0.38, color=colour, label=name)
            axes.bar_label(bars, [write(value) if value else "" for value in values], padding=3)
        axes.set(title=title, xticks=[], xlim=(0, axes.get_xlim()[1] * 1.25))
        axes.set_yticks(range(len(runs)), list(runs))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    all_axes[0].invert_yaxis()
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    figure.savefig(DOCS / "images" / "performance.png", dpi=110, metadata={"Software": None})
