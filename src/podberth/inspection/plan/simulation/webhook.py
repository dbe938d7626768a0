"""Puts a drain's evictions to the webhook's own decision, and leaves a Pending PodMove for each that it holds."""

from msgspec.structs import replace

from podberth.decisions.enforce.evictions import Answer
from podberth.decisions.enforce.move import Move, as_replica
from podberth.inspection.plan.simulation.disruptions import recount_budgets
from podberth.inspection.plan.simulation.play import Play
from podberth.model.moves import Phase, PodMoveStatus
from podberth.model.objects import Pod
from podberth.model.workloads import is_handed_over
from podberth.scheduling.budgets import covering_budgets
from podberth.scheduling.cluster import key_of

ASKER = "the drain"


def ask_webhook(play: Play, pods: list[Pod]) -> dict[Pod, Answer]:
    """All are asked before any has gone. The keys are the pods as the index has them afterwards."""
    world, ledger = play.world, play.world.enforcement.ledger
    # An eviction that is held on another node takes a slot of its workload, and may cost it a Ready pod.
    workloads = set(map(world.workload_of, pods))
    elsewhere = filter(None, (move.old_pod(play.cluster) for move in ledger.open() if move.record.holds_eviction))
    siblings = [pod for pod in elsewhere if world.workload_of(pod) in workloads]
    asked = {pod: world.enforcement.answer_eviction(pod, ASKER) for pod in (*pods, *siblings)}
    answers: dict[Pod, Answer] = {}
    for pod, answer in asked.items():
        move = ledger.of(pod)
        if not answer.held:
            answers[pod] = answer
        elif is_handed_over(pod) and not move:
            answers[pod] = Answer(why="the record of its surge was not read, so it is taken to fail")
        else:
            answers[_rewind(play, move, pod) if move else pod] = answer
            world.put(replace(answer.held, status=PodMoveStatus(phase=Phase.PENDING)))
    return {pod: answer for pod, answer in answers.items() if play.cluster.pods.get(pod.namespace, pod.name) is pod}


def _rewind(play: Play, move: Move, old: Pod) -> Pod:
    """A move that is under way is played again from its start, so that it is doubted like any other."""
    world = play.world
    if new := move.replacement(play.cluster) or next(iter(move.new_pods(play.cluster)), None):
        world.remove(new)
        play.world.count_in_quotas(new, -1)
        if new.ready:
            play.count_in_budgets(new, -1)
            # Their status may have yet to count the replacement.
            recount_budgets(play, map(key_of, covering_budgets(new, play.cluster)))
        elif new.node and world.now - move.started > move.deadline - world.now:
            play.slow_starts[old.uid] = f"its replacement {new.name} is still not Ready, with half of the timeout gone"
    world.enforcement.ledger.forget(move)
    world.remove(move.record)
    replica = as_replica(old, move.spec)
    annotations = replace(old.shared.annotations, handed_over=None)
    pod = replace(replica, shared=replace(replica.shared, owners=replica.shared.owners[:1], annotations=annotations))
    world.put(pod)
    return pod
