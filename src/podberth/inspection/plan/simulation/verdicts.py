"""From the record of a run to an outcome for each workload whose pods went or came."""

from collections import Counter
from collections.abc import Collection, Iterator

from podberth.decisions.enforce.decision import Hold
from podberth.inspection.plan.actions import Action, Verb
from podberth.inspection.plan.simulation.play import Departure, Pace, Play
from podberth.inspection.plan.simulation.risks import SchedulingRisks
from podberth.inspection.plan.simulation.scheduler import Batch, Start
from podberth.inspection.plan.verdict import Outcome, Verdict
from podberth.model.messages import counted, some
from podberth.model.moves import Method
from podberth.model.objects import Pod
from podberth.model.workloads import kind_of
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.volumes import doomed_claim, holders

_HOLDS_THAT_PASS = (Hold.OUTSIDE_WINDOW, Hold.PAUSED, Hold.PACED, Hold.BACKED_OFF, Hold.SURGE_FAILED)


def verdicts_of_holds(play: Play, actions: list[Action]) -> Iterator[Verdict]:
    """A move that only waits for its time counts, or the verdict on a change would depend on the hour."""
    world, later = play.world, set[WorkloadKey]()
    for action in (action for action in actions if action.action == Verb.HOLD):
        workload, message = action.workload_key, action.message.removesuffix(".")
        if action.reason == Hold.DISRUPTION_BUDGET:
            yield Verdict.on(workload, Outcome.BLOCKED, message)
        elif action.reason in _HOLDS_THAT_PASS and workload not in later:
            later.add(workload)
            pod, ready = play.cluster.pods.get(action.namespace, action.name), world.ready_count(workload)
            if action.reason == Hold.PACED:
                ready = len(world.replicas(workload))  # It waits until the others are Ready.
            if pod and world.enforcement.costs_readiness(pod, ready):
                yield Verdict.on(workload, Outcome.DOWN, f"{message}. When it moves, no replica is Ready for a while")
            else:
                yield Verdict.on(workload, Outcome.MOVES, f"{message}. It moves later")


def conclude_pods(play: Play, departures: list[Departure], unchanged: Collection[Start]) -> None:
    """`unchanged` are the starts that would end the same without the change. Takes the new pods out of the index."""
    by_workload: dict[WorkloadKey, list[Departure]] = {}
    for departure in departures:
        by_workload.setdefault(departure.workload, []).append(departure)
    for workload, each in by_workload.items():
        _conclude_departures(play, workload, each)
    risks, started = SchedulingRisks(play), Counter[WorkloadKey]()
    for batch in play.scheduler.batches:
        workload, starts = batch.workload, [start for start in batch.starts if start not in unchanged]
        started[workload] += len(starts)
        if stuck := [start for start in starts if not start.node]:
            outcome, message = Outcome.STRANDED, f"{_subject(stuck[0])} {stuck[0].problem}"
            if backup := _awaited_job(play, batch):
                message = f"{_subject(stuck[0])} gets its volume only once {backup} has finished"
                play.verdicts.insert(0, Verdict.on(workload, Outcome.DOWN, message))  # It says more than the plain one.
                continue
            if batch in risks.preempting:
                outcome, message = Outcome.UNKNOWN, f"{message}, unless it preempts pods of a lower priority"
            elif (old := stuck[0].replaces) in play.departures and play.departures[old].method == Method.SURGE:
                outcome, message = Outcome.UNKNOWN, f"{message}, so the surge waits for an autoscaler"
            elif stuck[0].gated:
                outcome = Outcome.UNKNOWN
            more = f". The same goes for {counted(len(stuck) - 1, 'more pod')}" if stuck[1:] else ""
            play.conclude(workload, outcome, message + more)
        elif starts and batch in risks.about:
            play.conclude(workload, Outcome.UNKNOWN, f"{_subject(starts[0])} {risks.about[batch]}")
    for workload, count in started.items():
        if count and workload not in by_workload:
            play.conclude(workload, Outcome.MOVES, f"It starts {counted(count, 'pod')}")
    risks.conclude_victims()


def _awaited_job(play: Play, batch: Batch) -> Pod | None:
    """If all that keeps these pods from starting is that pods which end by themselves have their volume."""
    if not (batch.fit and batch.fit.scheduler.nodes) or batch.fit.waits_for or batch.starts[0].refused:
        return None
    pod = batch.fit.pod
    users = [user for claim in pod.claims for user in holders(pod, claim, play.cluster)]
    ending = all(user.shared.runs_to_completion and not user.terminating for user in users)
    return users[0] if users and ending else None


def _subject(start: Start) -> str:
    if start.replaces:
        return f"The replacement of {start.replaces}"
    return str(start.pod) if start.exists_already or start.workload.kind == "Pod" else "A new pod"


def _conclude_departures(play: Play, workload: WorkloadKey, departures: list[Departure]) -> None:
    pod = departures[0].pod
    controller = pod.shared.controller
    for each in (departure.pod for departure in departures):
        if claim := doomed_claim(each, play.cluster):
            message = f'Claim "{claim.name}" is being deleted, and goes once {each} has gone: its data may be lost'
            play.conclude(workload, Outcome.STRANDED, message)
    if controller is None:
        play.conclude(workload, Outcome.LOST, f"{pod} has no controller, so nothing recreates it")
    elif kind_of(controller).runs_to_completion:
        message = f"{pod} loses its work, and starts again only if its Job has a retry left"
        play.conclude(workload, Outcome.UNKNOWN, message)
    elif kind_of(controller).has_members:
        replicas = play.world.replicas(workload)
        if len(replicas) > 1 and (unready := sorted(other.name for other in replicas if not other.ready)):
            message = f"It may recreate no pod while another is not Ready ({some(unready)})"
            play.conclude(workload, Outcome.UNKNOWN, message)

    ready = play.ready_before[workload]
    paces: Counter[Pace] = Counter(departure.pace for departure in departures if departure.pod.ready)
    missing = int(sum(min(count, pace.at_once) for pace, count in paces.items()))
    if missing < ready:
        how = f"at least {ready - missing} of {ready} {'stays' if ready - missing == 1 else 'stay'} Ready"
        play.conclude(workload, Outcome.MOVES, f"It replaces {counted(len(departures), 'pod')}, and {how}")
    elif ready:
        risk = next((f", as {departure.risk}" for departure in departures if departure.risk), "")
        only = f"Its only Ready pod {'may go' if risk else 'goes'}"
        which = only if ready == 1 else f"All {ready} of its Ready pods can go"
        play.conclude(workload, Outcome.DOWN, f"{which} before a replacement is Ready{risk}")
    elif any(departure.pod.node for departure in departures):
        play.conclude(workload, Outcome.DOWN, "None of its pods is Ready, before the change or during it")
    else:
        play.conclude(workload, Outcome.MOVES, f"It replaces {counted(len(departures), 'Pending pod')}")
