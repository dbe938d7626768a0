"""What a plan says of a workload with pools: who stays, who falls back, and the split afterwards."""

from collections import Counter

from msgspec.structs import replace

from podberth.decisions.matching import match_policies
from podberth.decisions.place.placement import patience
from podberth.decisions.pools.rules import pooling_policy
from podberth.decisions.pools.split import Split
from podberth.inspection.plan.simulation.play import Play
from podberth.inspection.plan.verdict import Verdict
from podberth.inspection.splits import WorkloadSplit, splits_of
from podberth.model.messages import counted
from podberth.model.objects import Pod
from podberth.model.units import format_duration
from podberth.model.workloads.workload import WorkloadKey

Afterwards = dict[WorkloadKey, tuple[WorkloadSplit, str]]


def splits_afterwards(play: Play) -> Afterwards:
    """Ask while the new pods are in the index."""
    if not play.cluster.policies.with_pools:
        return {}
    touched = {each.workload for each in play.departures.values()} | {each.workload for each in play.scheduler.batches}
    found = ((key, split) for key in touched for split in splits_of(play.world.replicas(key), play.cluster))
    return {key: (split, _describe(play.world.replicas(key), split, play)) for key, split in found}


def with_splits(verdicts: list[Verdict], afterwards: Afterwards) -> list[Verdict]:
    return [
        replace(verdict, message=f"{verdict.message} {found[1]}", split=found[0])
        if (found := afterwards.get(verdict.workload))
        else verdict
        for verdict in verdicts
    ]


def _describe(pods: list[Pod], split: WorkloadSplit, play: Play) -> str:
    policy = pooling_policy(match_policies(pods[0], play.cluster).placing)
    if not policy:
        return f"Afterwards {split.message}."
    new, pools = play.scheduler.created, Split(policy, pods[0], play.cluster)
    old = (pools.pools_at(pod) for pod in pods if pod.node and pod not in new)
    staying = Counter(each[0].name if each else "no pool" for each in old)
    sentences = [f"It keeps {' and '.join(f'{pods} in {name}' for name, pods in staying.items())}."] if staying else []
    if late := sum(bool(pod.shared.annotations.fell_back_from) for pod in pods if pod in new):
        wait = format_duration(patience([policy]))
        sentences.append(
            f"Unless an autoscaler adds room, {counted(late, 'pod')} will change pools after {wait} Pending."
        )
    return " ".join([*sentences, f"Afterwards {split.message}."])
