"""How workloads are spread, and the moves that would mend their spread or preferences."""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from podberth.decisions.enforce.balance.score import Layout, Part, Tally
from podberth.decisions.enforce.balance.workload import ControllerKey, Replicas, controller_key
from podberth.decisions.enforce.candidates import best_proposals, workload_candidates
from podberth.decisions.enforce.directives import directive_for
from podberth.decisions.enforce.reasons import reasons
from podberth.decisions.matching import match_policies
from podberth.inspection.audit.findings import Finding, Fix, object_finding, pod_finding
from podberth.inspection.enforcement import Enforcement
from podberth.inspection.workloads import workload_of
from podberth.model.objects import Pod
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import find_node

_MAX_MOVES = 20
UNBALANCED = "Unbalanced"


class WorkloadSpread(Struct, frozen=True, rename="camel", gc=False):
    """One spread constraint of one workload."""

    namespace: str
    workload: str  # As Kind/name.
    topology_key: str
    when_unsatisfiable: str
    max_skew: int
    skew: int
    domains: dict[str, int]  # The pods in each. Of many empty domains, only the first few are named.
    other_empty_domains: int


def spreads_of(pods: Iterable[Pod], cluster: Cluster) -> list[WorkloadSpread]:
    """For the workloads of these pods, whether or not a policy enforces their spread."""
    layouts = (Replicas(key, cluster).layout for key in sorted(set(map(controller_key, pods))))
    spreads = [_spread(layout, tally) for layout in layouts if layout for tally in layout.spread]
    return sorted(spreads, key=lambda spread: (spread.namespace, spread.workload))


def balance_findings(
    key: ControllerKey, cluster: Cluster, enforcement: Enforcement, *, unenforced_too: bool
) -> list[Finding]:
    """One for each move, in order. The moves are tried out on the index, which is then left as it was."""
    findings: list[Finding] = []
    moved: dict[str, Pod] = {}
    try:
        while step := _next_move(replicas := Replicas(key, cluster), enforcement, moved, unenforced_too):
            finding, pod, target = step
            if len(moved) == _MAX_MOVES:
                findings[-1] = replace(findings[-1], message=f"{findings[-1].message} More moves would follow.")
                break
            findings.append(finding)
            if target is None:
                break
            moved[pod.name] = pod
            cluster.put(replace(pod, node=target))
    finally:
        for pod in moved.values():
            cluster.put(pod)
    return findings or list(_beyond_mending(replicas, unenforced_too))


def _next_move(
    replicas: Replicas, enforcement: Enforcement, moved: dict[str, Pod], unenforced_too: bool
) -> tuple[Finding, Pod, str | None] | None:
    cluster = replicas.cluster
    if candidates := workload_candidates(replicas, lambda pod: pod.name not in moved):
        pod, breach, wanted = candidates[0].pod, candidates[0].breaches[0], candidates[0].wanted or 0
        advice = enforcement.judge_candidate(candidates[0]).advice
    elif unenforced_too and (proposals := best_proposals(replicas, lambda _, pod: pod.name not in moved)):
        pod, breach, wanted, _ = proposals[0]
        advice = f"match it with a policy that has {breach.rule} in `enforce.rules`"
    else:
        return None
    target, _ = find_node(replace(replicas.model, name="(new)"), cluster, wanted)
    outlook = f"move {len(moved) + 1} would take it to {target}" if target else "no better node has room for it"
    message = f"runs on {pod.node}, but {breach.message}; {outlook}"
    return pod_finding(pod, cluster, breach.rule, UNBALANCED, message, Fix(advice)), pod, target


def _beyond_mending(replicas: Replicas, unenforced_too: bool) -> Iterator[Finding]:
    for reason in reasons(for_workloads=True):
        for problem, fixes in reason.beyond_mending(replicas):
            model, cluster = replicas.model, replicas.cluster
            if unenforced_too or directive_for(reason.rule, model, match_policies(model, cluster).policies):
                workload = workload_of(model, cluster)
                yield object_finding(workload, reason.rule, UNBALANCED, f"{workload} {problem}.", [*map(Fix, fixes)])


def _spread(layout: Layout, tally: Tally) -> WorkloadSpread:
    domains = tally.named_domains(layout.cluster.nodes)
    return WorkloadSpread(
        layout.model.namespace,
        workload_of(layout.model, layout.cluster).reference,
        tally.counts.key,
        "DoNotSchedule" if tally.part == Part.HARD else "ScheduleAnyway",
        tally.max_skew,
        tally.skew,
        domains,
        tally.counts.domains - len(domains),
    )
