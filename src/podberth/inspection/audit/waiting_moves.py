"""The pods that podberth means to move and that no other finding names, so that `audit` has all that `status` counts.

The operator's candidates are found the way it finds them. Whether one is held is no test here: only the operator knows
of its cap, its dry run and the API server's refusals.
"""

from collections.abc import Iterable, Iterator, Sequence

from podberth.decisions.enforce.balance.workload import Replicas, can_be_balanced, controller_key
from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.candidates import candidate_for, first_of, suspects, workload_candidates
from podberth.decisions.enforce.decision import Hold
from podberth.inspection.audit.findings import Finding, Fix, kubectl, pod_finding
from podberth.inspection.enforcement import Enforcement, Judgement
from podberth.model.objects import Pod
from podberth.scheduling.cluster import Cluster


def waiting_moves(pods: Sequence[Pod], found: Iterable[Finding], cluster: Cluster, now: float) -> Iterator[Finding]:
    named = {(finding.namespace, finding.name, finding.rule) for finding in found if finding.kind == "Pod"}
    enforcement = Enforcement(cluster, now)
    for candidate in _candidates(pods, cluster):
        if (candidate.pod.namespace, candidate.pod.name, candidate.rule) not in named:
            judgement = enforcement.judge_candidate(candidate)
            if judgement.decision.hold != Hold.MOVING:
                yield _finding(judgement, cluster)


def _candidates(pods: Sequence[Pod], cluster: Cluster) -> Iterator[Candidate]:
    daemons = ((pod, True, False) for pod in pods if pod.shared.is_daemon and cluster.moves.open_request(pod))
    asked = [(pod, alone, whole) for pod, alone, whole in (*suspects(pods, cluster), *daemons) if alone or whole]
    workloads = {controller_key(pod) for pod, _, whole in asked if whole and can_be_balanced(pod)}
    proposed = {each.pod.uid: each for key in workloads for each in workload_candidates(Replicas(key, cluster))}
    for pod, alone, _ in asked:
        if candidate := first_of(candidate_for(pod, cluster) if alone else None, proposed.get(pod.uid)):
            yield candidate


def _finding(judgement: Judgement, cluster: Cluster) -> Finding:
    candidate, decision = judgement
    pod = candidate.pod
    where = f"on {pod.node}" if pod.node else "Pending"
    if decision.hold:
        message, fix = f"stays {where} although it {candidate}: {decision.why}", Fix(judgement.advice)
    else:
        events = kubectl("describe", "pod", "-n", pod.namespace, pod.name)
        message = f"is still {where} although it {candidate}"
        fix = Fix("wait for podberth, and if it stays, see its Events for what holds it", (events,))
    return pod_finding(pod, cluster, candidate.rule, "MoveWaiting", message, fix)
