"""What a missing watch hides about a pod's volumes. In doubt, a pod gets no rule that could keep it from them."""

from collections.abc import Collection
from dataclasses import replace

from podberth.decisions.place.ties import CONFLICT, Dependencies, Placing
from podberth.model.messages import Rule
from podberth.model.objects import Pod
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.volumes import holders


def with_doubts(
    needs: Dependencies, pod: Pod, placing: Placing, cluster: Cluster, unwatched: Collection[str]
) -> Dependencies:
    """`unwatched` has the kinds of which the index may hold nothing, or an old state."""
    if "Node" in unwatched:
        needs = replace(needs, notes=[note for note in needs.notes if note.reason != CONFLICT])
    follows_volumes = any(place.follow_volumes for _, place in placing)
    for claim in (claim for claim in pod.claims if claim not in pod.ephemeral_claims):
        if kind := next((k for k in _kinds_needed(pod, claim, follows_volumes, cluster) if k in unwatched), None):
            tie = needs.tie
            if tie and tie.needs_pin and (tie.optional or "Pod" in unwatched):
                tie = None
            doubt = f'the watch on {kind}s is down, so podberth cannot tell where claim "{claim}" can be used'
            notes = [note for note in needs.notes if note.rule != Rule.FOLLOW]
            return replace(needs, tie=tie, domain=None, doubt=doubt, notes=notes)
    return needs


def _kinds_needed(pod: Pod, name: str, follows_volumes: bool, cluster: Cluster) -> list[str]:
    claim, volume = cluster.claims.get((pod.namespace, name)), cluster.volume_of(pod.namespace, name)
    may_be_held = follows_volumes and claim and claim.single_node
    is_confined = volume and (volume.node_terms is not None or volume.zone_labels)
    needed = {
        "PersistentVolumeClaim": True,
        "PersistentVolume": claim and claim.volume and not volume,
        "Pod": may_be_held,
        "Node": is_confined or (may_be_held and holders(pod, name, cluster)),
    }
    return [kind for kind, is_needed in needed.items() if is_needed]
