"""How workloads are spread, and the moves that would mend their spread or preferences."""

from collections.abc import Iterable, Iterator
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from podberth.decisions.enforce.balance.choice import balance_move
from podberth.decisions.enforce.balance.score import Layout, Part, Tally
from podberth.decisions.enforce.balance.workload import balance_directive, layout_of
from podberth.decisions.enforce.sources import balance_candidate
from podberth.decisions.matching import match_policies
from podberth.inspection.audit.findings import Finding, Fix, new_finding
from podberth.inspection.enforcement import Enforcement
from podberth.inspection.workloads import workload_of
from podberth.model.messages import Rule, some
from podberth.model.objects import Pod
from podberth.model.policy import BALANCE_RULES
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import find_node

_MAX_MOVES = 20
_MAX_EMPTY_DOMAINS = 12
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
    controllers = {(pod.namespace, pod.shared.controller.uid) for pod in pods if pod.shared.controller}
    layouts = (layout_of(cluster.pods.controlled_by(*key), cluster) for key in sorted(controllers))
    spreads = [_spread(layout, tally) for layout in layouts if layout for tally in layout.spread]
    return sorted(spreads, key=lambda spread: (spread.namespace, spread.workload))


def balance_findings(layout: Layout, enforcement: Enforcement, *, unenforced_too: bool) -> list[Finding]:
    """One for each move, in order. The moves are tried out on the index, which is then left as it was."""
    cluster, model = layout.cluster, layout.model
    findings: list[Finding] = []
    moved: dict[str, Pod] = {}
    try:
        while step := _next_move(layout, enforcement, moved, unenforced_too):
            finding, pod, target = step
            if len(moved) == _MAX_MOVES:
                findings[-1] = replace(findings[-1], message=f"{findings[-1].message} More moves would follow.")
                break
            findings.append(finding)
            if target is None:
                break
            moved[pod.name] = pod
            cluster.put(replace(pod, node=target))
            layout = Layout(model, cluster)
    finally:
        for pod in moved.values():
            cluster.put(pod)
    directive = balance_directive(model, match_policies(model, cluster))
    if not findings and (unenforced_too or (directive and Rule.TOPOLOGY_SPREAD in directive.rules)):
        findings += (_beyond_mending(layout, tally) for tally in layout.spread if tally.excess)
    return findings


def _next_move(
    layout: Layout, enforcement: Enforcement, moved: dict[str, Pod], unenforced_too: bool
) -> tuple[Finding, Pod, str | None] | None:
    cluster = layout.cluster
    if candidate := balance_candidate(layout, lambda pod: pod.name not in moved):
        pod, breach, wanted = candidate.pod, candidate.breaches[0], candidate.wanted or 0
        advice = enforcement.judge_candidate(candidate).advice
    elif unenforced_too and (move := balance_move(layout, lambda pod: () if pod.name in moved else BALANCE_RULES)):
        pod, breach, wanted = move.pod, move.breach, move.wanted
        advice = f"match it with a policy that has {breach.rule} in `enforce.rules`"
    else:
        return None
    target, _ = find_node(replace(layout.model, name="(new)"), cluster, wanted)
    outlook = f"move {len(moved) + 1} would take it to {target}" if target else "no better node has room for it"
    message = f"{pod} runs on {pod.node}, but {breach.message}; {outlook}."
    workload = workload_of(pod, cluster).reference
    details = (breach.rule, UNBALANCED, message, [Fix(advice)])
    return new_finding("Pod", pod.namespace, pod.name, *details, workload=workload, nodes=[pod.node]), pod, target


def _beyond_mending(layout: Layout, tally: Tally) -> Finding:
    spread, (kind, _, name) = _spread(layout, tally), workload_of(layout.model, layout.cluster)
    counts = some((f"{domain} has {pods}" for domain, pods in sorted(spread.domains.items(), key=lambda d: d[1])), 6)
    message = (
        f"{kind} {spread.namespace}/{name} has a skew of {spread.skew} over {spread.topology_key}, beyond maxSkew "
        f"{spread.max_skew} ({counts}), and no move to a node that suits it would mend that."
    )
    fixes = [Fix("add a node that its pods can use to the emptiest domain")]
    if tally.from_zero:
        fixes = [Fix("add nodes in more domains"), Fix("lower minDomains")]
    elif tally.counts.counting & layout.cluster.nodes.untolerated(layout.model.shared.placement.tolerations):
        fixes.append(Fix("if tainted nodes should not count, give the constraint nodeTaintsPolicy: Honor"))
    return new_finding(kind, spread.namespace, name, Rule.TOPOLOGY_SPREAD, UNBALANCED, message, fixes)


def _spread(layout: Layout, tally: Tally) -> WorkloadSpread:
    counts = tally.counts
    domains = counts.by_domain | dict.fromkeys(islice(_empty_domains(layout, tally), _MAX_EMPTY_DOMAINS), 0)
    return WorkloadSpread(
        layout.model.namespace,
        workload_of(layout.model, layout.cluster).reference,
        counts.key,
        "DoNotSchedule" if tally.part == Part.HARD else "ScheduleAnyway",
        tally.max_skew,
        tally.skew,
        dict(sorted(domains.items())),
        counts.domains - len(domains),
    )


def _empty_domains(layout: Layout, tally: Tally) -> Iterator[str]:
    counts = tally.counts
    for domain, nodes in layout.cluster.nodes.domains(counts.key).items():
        if nodes & counts.counting and domain not in counts.by_domain:
            yield domain
