"""The disruption benchmark as a picture: the Ready replicas over time, a column for each scene, a row for each tool."""

import matplotlib.pyplot as plt

from benchmarks.disruption import LIMIT_SECONDS, READY_SECONDS

_COLOURS = {"podberth": "#1769aa", "descheduler": "#5f6b76"}
_LOST = "#d93025"
_SECONDS_SHOWN = 45


def draw(played, path):
    """`played` holds a run for each scene and tool."""
    tools = list(next(iter(played.values())))
    figure, grid = plt.subplots(
        len(tools), len(played), figsize=(11, 4.6), sharex=True, sharey="col", squeeze=False, layout="constrained"
    )
    for column, (scene, runs) in enumerate(played.items()):
        grid[0][column].set_title(scene.title, fontsize=12, pad=8)
        for row, tool in enumerate(tools):
            _draw_run(grid[row][column], runs[tool], scene.replicas, _COLOURS[tool])
    for row, tool in enumerate(tools):
        grid[row][0].set_ylabel(tool, fontsize=13, weight="bold", color=_COLOURS[tool])
    figure.suptitle("Ready replicas while pods move", fontsize=14, weight="bold")
    note = f"Seconds since the change. A new pod takes {READY_SECONDS} s to be Ready. Every workload has a budget."
    figure.supxlabel(note, fontsize=10)
    figure.savefig(path, dpi=120, metadata={"Software": None})


def _draw_run(axes, run, replicas, colour):
    times, counts = zip((-3, replicas), *run["timeline"], (_SECONDS_SHOWN, run["timeline"][-1][1]), strict=True)
    below = [min(count, replicas) for count in counts]
    axes.fill_between(times, below, step="post", color=colour, alpha=0.15, linewidth=0)
    axes.fill_between(times, below, replicas, step="post", color=_LOST, alpha=0.85, linewidth=0)
    axes.step(times, counts, where="post", color=colour, linewidth=1.8)
    lost = round(run["unavailable"])
    if run["seconds"]:
        words = f"{lost} replica-seconds lost\n{run['replaced']} moved in {run['seconds']:.0f} s"
    else:
        words = f"not done after {LIMIT_SECONDS} s\n{run['replaced']} moved"
    failed = lost or not run["seconds"]
    axes.text(0.5, 0.08, words, transform=axes.transAxes, ha="center", fontsize=11, color=_LOST if failed else colour)
    axes.set(xlim=(-3, _SECONDS_SHOWN), ylim=(0, replicas + 1.3), yticks=range(replicas + 2))
    axes.spines[["top", "right"]].set_visible(False)
