"""The upgrade benchmark as a picture: the replicas that are missing over time, in a row for each way."""

import matplotlib.pyplot as plt

from benchmarks.disruption import READY_SECONDS
from benchmarks.upgrade import NODES, WORKLOADS

_LOST, _CANNOT_SURGE, _INK = "#d93025", "#9aa3ab", "#1f2933"


def draw(ways, path):
    figure, rows = plt.subplots(
        len(ways), figsize=(10, 1.2 + 1.15 * len(ways)), sharex=True, sharey=True, layout="constrained"
    )
    for axes, (way, run) in zip(rows, ways.items(), strict=True):
        times, missing, surging = zip((0, 0, 0), *run["timeline"], (run["seconds"], 0, 0), strict=True)
        axes.fill_between(
            times, missing, step="post", color=_CANNOT_SURGE, linewidth=0, label="StatefulSets and Recreate"
        )
        axes.fill_between(times, surging, step="post", color=_LOST, linewidth=0, label="Other Deployments")
        axes.axvline(run["seconds"], color=_INK, linewidth=1)
        axes.set_title(way, loc="left", fontsize=11, weight="bold", color=_INK)
        words = f"{run['down']} services down, {run['lost']:.0f} replica-seconds lost, {run['seconds']:.0f} s"
        axes.set_title(words, loc="right", fontsize=11, color=_INK)
        axes.spines[["top", "right"]].set_visible(False)
    rows[0].set_xlim(left=0)
    figure.legend(*rows[0].get_legend_handles_labels(), loc="outside lower right", ncols=2, frameon=False)
    rows[-1].set_xlabel(f"Seconds. A new pod takes {READY_SECONDS} s to be Ready.", loc="left")
    figure.suptitle(f"Replicas missing while {NODES} nodes with {len(WORKLOADS)} workloads are upgraded", fontsize=13)
    figure.savefig(path, dpi=120, metadata={"Software": None})
