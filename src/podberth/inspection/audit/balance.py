"""How workloads are spread, and the moves that would mend their spread or preferences."""

from collections.abc import Collection, Hashable, Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from podberth.decisions.enforce.balance.score import Layout, Score
from podberth.decisions.enforce.balance.tally import Part, Tally
from podberth.decisions.enforce.balance.workload import ControllerKey, Replicas, controller_key
from podberth.decisions.enforce.candidates import best_proposals, workload_candidates
from podberth.decisions.enforce.destination import find_room
from podberth.decisions.enforce.directives import directive_for
from podberth.decisions.enforce.reasons import reasons
from podberth.decisions.matching import match_policies
from podberth.inspection.audit.findings import BalanceStep, Finding, Fix, object_finding, pod_finding
from podberth.inspection.enforcement import Enforcement
from podberth.inspection.workloads import workload_of
from podberth.model.objects import Pod
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import find_node
from podberth.scheduling.selectors import selects

_MAX_MOVES = 20
UNBALANCED = "Unbalanced"


class WorkloadSpread(Struct, frozen=True, rename="camel", gc=False):
    """One spread constraint of one workload."""

    namespace: str
    workload: str  # As Kind/name.
    controller: str  # As Kind/name. The revisions of a rollout have one each, and may be counted apart.
    topology_key: str
    when_unsatisfiable: str
    max_skew: int
    skew: int
    domains: dict[str, int]  # The pods in each. Of many empty domains, only the first few are named.
    other_empty_domains: int


class _Move(NamedTuple):
    finding: Finding
    pod: Pod
    target: str | None
    layout: Layout | None

    @property
    def rank(self) -> tuple[bool, Score]:
        """The lowest helps most."""
        layout, target = self.layout, self.target
        options = layout.options(self.pod.node, layout.cluster.nodes.bit(target)) if layout and target else []
        return not target, options[0].change if options else Score()


def spreads_of(pods: Iterable[Pod], cluster: Cluster) -> list[WorkloadSpread]:
    """For the workloads of these pods, whether or not a policy enforces their spread."""
    spreads: dict[Hashable, WorkloadSpread] = {}
    for layout in (each for key in sorted(set(map(controller_key, pods))) for each in Replicas(key, cluster).layouts):
        for constraint, tally in zip(layout.goals.spread, layout.spread, strict=True):
            # The revisions of a rollout share a constraint that counts the same pods on the same nodes.
            identity = workload_of(layout.model, cluster), constraint, tally.counts.counting
            spreads.setdefault(identity, _spread(layout, tally))
    return sorted(spreads.values(), key=lambda spread: (spread.namespace, spread.workload))


def balance_findings(
    controllers: Collection[ControllerKey],
    asked_about: Collection[ControllerKey],
    cluster: Cluster,
    enforcement: Enforcement,
    *,
    unenforced_too: bool,
) -> list[Finding]:
    """One for each move, in order. `controllers` are all those of one workload, which has several in a rollout."""
    revisions = [Replicas(key, cluster) for key in sorted(controllers)]
    moves = _series_of_moves(revisions, enforcement, unenforced_too)
    findings = [move.finding for move in moves]
    for replicas in revisions:
        if replicas.key in asked_about and not _may_be_mended(replicas, revisions, moves):
            findings += _beyond_mending(replicas, unenforced_too)
    return list(dict.fromkeys(findings))


def _series_of_moves(revisions: list[Replicas], enforcement: Enforcement, unenforced_too: bool) -> list[_Move]:
    """The moves are tried out on the index, which is then left as it was."""
    cluster = revisions[0].cluster
    moves: list[_Move] = []
    moved: dict[str, Pod] = {}
    try:
        while choices := [move for each in revisions if (move := _next_move(each, enforcement, moved, unenforced_too))]:
            if len(moves) == _MAX_MOVES:
                last = moves[-1].finding
                step = BalanceStep(len(moves), moves[-1].target or "", more_follow=True)
                cut_short = replace(last, message=f"{last.message} More moves would follow.", move=step)
                moves[-1] = moves[-1]._replace(finding=cut_short)
                break
            best = min(choices, key=lambda move: move.rank) if choices[1:] else choices[0]
            moves.append(best)
            if best.target is None:
                break
            moved[best.pod.name] = best.pod
            cluster.put(replace(best.pod, node=best.target))
            revisions = [Replicas(each.key, cluster) for each in revisions]
    finally:
        for pod in moved.values():
            cluster.put(pod)
    return moves


def _next_move(
    replicas: Replicas, enforcement: Enforcement, moved: dict[str, Pod], unenforced_too: bool
) -> _Move | None:
    cluster = replicas.cluster
    if candidates := workload_candidates(replicas, lambda pod: pod.name not in moved):
        pod, breach, wanted = candidates[0].pod, candidates[0].breaches[0], candidates[0].wanted or 0
        advice = enforcement.judge_candidate(candidates[0]).advice
    elif unenforced_too and (proposals := best_proposals(replicas, lambda _, pod: pod.name not in moved)):
        pod, breach, wanted, _ = proposals[0]
        advice = f"match it with a policy that has {breach.rule} in `enforce.rules`"
    else:
        return None
    models = map(replicas.model, replicas.split.pools if replicas.split else (None,))
    target = next(filter(None, (find_node(replace(each, name="(new)"), cluster, wanted)[0] for each in models)), None)
    if replicas.split and not find_room(pod, match_policies(pod, cluster), cluster, wanted).replacement:
        target = None  # Its own volume or spread keeps it from that pool.
    step = BalanceStep(len(moved) + 1, target or "")
    outlook = f"move {step.step} would take it to {target}" if target else "no better node has room for it"
    message = f"runs on {pod.node}, but {breach.message}; {outlook}"
    finding = pod_finding(pod, cluster, breach.rule, UNBALANCED, message, Fix(advice))
    layout = next((each for each in replicas.layouts if replicas.belongs_to(each, pod)), None)
    return _Move(replace(finding, move=step), pod, target, layout)


def _may_be_mended(replicas: Replicas, revisions: list[Replicas], moves: list[_Move]) -> bool:
    """By a move of a pod that its constraints count. That includes a revision which was not tried under them."""
    constraints = replicas.layouts[0].goals.spread if replicas.layouts else ()
    untried = (each for each in revisions if not (each.layouts and each.layouts[0].goals.spread == constraints))
    pods = [*(move.pod for move in moves), *(pod for each in untried for pod in each.pods)]
    return any(selects(constraint.label_selector, pod.labels) for constraint in constraints for pod in pods)


def _beyond_mending(replicas: Replicas, unenforced_too: bool) -> Iterator[Finding]:
    for reason in reasons(for_workloads=True):
        for problem, fixes in reason.beyond_mending(replicas):
            model, cluster = replicas.newest, replicas.cluster
            if unenforced_too or directive_for(reason.rule, model, match_policies(model, cluster).policies):
                workload = workload_of(model, cluster)
                yield object_finding(workload, reason.rule, UNBALANCED, f"{workload} {problem}.", [*map(Fix, fixes)])


def _spread(layout: Layout, tally: Tally) -> WorkloadSpread:
    domains, controller = tally.named_domains(layout.cluster.nodes), layout.model.shared.controller
    return WorkloadSpread(
        layout.model.namespace,
        workload_of(layout.model, layout.cluster).reference,
        f"{controller.kind}/{controller.name}" if controller else "",
        tally.counts.key,
        "DoNotSchedule" if tally.part == Part.HARD else "ScheduleAnyway",
        tally.max_skew,
        tally.skew,
        domains,
        tally.counts.domains - len(domains),
    )
