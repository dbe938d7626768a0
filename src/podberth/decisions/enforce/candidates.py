"""Asks the reasons why a pod should move, under the rules that someone asked to have enforced."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache, partial

from msgspec.structs import replace

from podberth.decisions.enforce.balance.workload import Replicas
from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.directives import (
    Directive,
    Mode,
    as_seen_by,
    directive_for,
    opt_in_of,
    requested_directive,
)
from podberth.decisions.enforce.protections import marked_never, protection
from podberth.decisions.enforce.reasons import reasons
from podberth.decisions.enforce.reasons.reason import BoundPod, Proposal
from podberth.decisions.enforce.replacement import placed_afresh, without_placing
from podberth.decisions.matching import Matched, match_policies, out_of_reach
from podberth.decisions.merge import with_node_affinity, with_required_pod_terms
from podberth.model.messages import Breach
from podberth.model.moves import PodMove
from podberth.model.objects import Pod
from podberth.model.policy import Policy
from podberth.model.rules import Placement
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet


def candidate_for(pod: Pod, cluster: Cluster, matched: Matched | None = None) -> Candidate | None:
    """By the reasons that judge one pod."""
    if pod.finished or pod.terminating:
        return None
    matched = matched or match_policies(pod, cluster)
    if not pod.node:
        return _stuck_for_ever(pod, matched, cluster)
    request = cluster.moves.open_request(pod)
    asked = requested_candidate(pod, request, matched, cluster) if request else None
    if asked and asked.urgency.is_eviction:
        return asked  # The pod goes whatever else is wrong with it.
    found = _in_breach(pod, matched, cluster)
    if asked and not (pod.shared.is_daemon or out_of_reach(pod)):
        # A request that has to wait must not keep a rule from moving the pod.
        found = [asked, *(each for each in found if not each.directive.dry_run)]
    return found[0]._replace(others=tuple(found[1:])) if found else None


def _in_breach(pod: Pod, matched: Matched, cluster: Cluster) -> list[Candidate]:
    found: list[Candidate] = []
    for directive in opt_in_of(pod, matched.policies).directives:
        if found and directive.dry_run and not found[0].directive.dry_run:
            break  # A dry run must not hide why a pod really stays.
        seen = as_seen_by(directive, matched)
        # The ensurer's annotation outranks a policy that lists the same rule.
        rules = directive.rules - found[0].directive.rules if found else directive.rules
        if breaches := find_breaches(pod, rules, seen, cluster):
            found.append(Candidate(pod, directive, breaches, seen))
    return found


def requested_candidate(pod: Pod, request: PodMove, matched: Matched, cluster: Cluster) -> Candidate | None:
    for reason in reasons():
        if breach := reason.requested_breach(request):
            if request.spec.request and reason.urgency.is_request:
                directive = requested_directive(request.spec.request, pod, matched.policies)
            else:
                default = Directive(Mode.IF_REPLACEABLE, 0.0, frozenset({breach.rule}))
                directive = directive_for(breach.rule, pod, matched.policies) or default
            wanted = reason.requested_nodes(request, pod, cluster)
            return Candidate(pod, directive, (breach,), matched, wanted, request=request)
    return None


def enforced_candidate(pod: Pod, cluster: Cluster, matched: Matched | None = None) -> Candidate | None:
    """By the rules of Active policies and of annotations alone: a dry run or a request shows no fault of its node."""
    found = [] if pod.finished or pod.terminating else _in_breach(pod, matched or match_policies(pod, cluster), cluster)
    return found[0]._replace(others=tuple(found[1:])) if found and not found[0].directive.dry_run else None


def first_of(own: Candidate | None, proposed: Candidate | None) -> Candidate | None:
    """A pod's own breach comes before its workload's proposal, unless it is only a dry run."""
    return proposed if not own or (proposed and own.directive.dry_run and not proposed.directive.dry_run) else own


def find_breaches(pod: Pod, rules: frozenset[str], matched: Matched, cluster: Cluster) -> tuple[Breach, ...]:
    node = cluster.nodes.by_name.get(pod.node)
    if node is None or pod.finished or pod.terminating:
        return ()

    def under(placement: Placement) -> tuple[Breach, ...]:
        bound = BoundPod(pod, node, placement, matched, cluster)
        return tuple(breach for reason in reasons(rules, for_workloads=False) for breach in reason.breaches(bound))

    found = under(pod.shared.placement)
    return under(_still_asked_for(pod, matched, cluster)) if found and pod.shared.annotations.original else found


def suspect_nodes(pod: Pod, rules: frozenset[str], matched: Matched, cluster: Cluster) -> NodeSet:
    """On any other node, a replica of this pod breaks none of these rules."""
    suspect = 0
    for reason in reasons(rules, for_workloads=False):
        suspect |= reason.suspect_nodes(pod, matched, cluster)
    return suspect


def suspects(pods: Iterable[Pod], cluster: Cluster) -> Iterator[tuple[Pod, bool, bool]]:
    """A quick pass over many pods. Each comes with whether `candidate_for` and `workload_candidates` could name it."""
    known: dict[Hashable, tuple[NodeSet, bool]] = {}
    for pod in pods:
        if pod.finished or pod.terminating or pod.shared.is_daemon:
            continue
        if (found := known.get(key := pod.replica_key)) is None:
            matched, nodes = match_policies(pod, cluster), 0
            for directive in opt_in_of(pod, matched.policies).directives:
                nodes |= suspect_nodes(pod, directive.rules, as_seen_by(directive, matched), cluster)
            found = known[key] = nodes & cluster.nodes.all, has_workload_rules(matched)
        on_suspect_node = bool(found[0] and found[0] & cluster.nodes.bit(pod.node))
        yield pod, on_suspect_node or not pod.node or cluster.moves.open_request(pod) is not None, found[1]


def has_workload_rules(matched: Matched) -> bool:
    """A quick test, which passes every pod that `workload_candidates` could name."""
    blocks = (policy.spec.enforce for policy in matched.policies)
    return any(reasons(frozenset(block.rules), for_workloads=True) for block in blocks if block)


def workload_candidates(replicas: Replicas, may_move: Callable[[Pod], bool] = lambda _: True) -> list[Candidate]:
    """The pods of one controller that should move next, by the reasons that judge a whole workload."""
    cluster = replicas.cluster
    matched = cache(lambda pod: match_policies(pod, cluster))

    def directive(rule: str, pod: Pod) -> Directive | None:
        return directive_for(rule, pod, matched(pod).policies)

    def is_free(rule: str, pod: Pod) -> bool:
        """A protection that runs out counts here, which only puts its pod last."""
        if (
            not ((its := directive(rule, pod)) and pod.ready)
            or marked_never(pod, cluster)
            or cluster.moves.open_request(pod)
        ):
            return False
        return not (protection(pod, its.protect, 0, cluster) or enforced_candidate(pod, cluster, matched(pod)))

    def is_opted_in(dry_run: bool, rule: str, pod: Pod) -> bool:
        return may_move(pod) and (its := directive(rule, pod)) is not None and its.dry_run == dry_run

    chosen = best_proposals(replicas, partial(is_opted_in, False), is_free)
    if not chosen and any(not policy.active for policy in cluster.policies):
        chosen = best_proposals(replicas, partial(is_opted_in, True), is_free)
    return [
        Candidate(pod, its, (breach,), as_seen_by(its, matched(pod)), wanted)
        for pod, breach, wanted, _ in chosen
        if (its := directive(breach.rule, pod))
    ]


def best_proposals(
    replicas: Replicas, may_move: Callable[[str, Pod], bool], is_free: Callable[[str, Pod], bool] = lambda *_: True
) -> list[Proposal]:
    """Those of the first reason that can be acted on. Failing that, those whose hold is worth reporting."""
    held: list[list[Proposal]] = []
    for reason in reasons(for_workloads=True):
        if found := reason.proposals(replicas, partial(may_move, reason.rule), partial(is_free, reason.rule)):
            if found[0].has_room and is_free(reason.rule, found[0].pod):
                return found
            held.append(found)
    return max(held, key=lambda found: found[0].has_room, default=[])


def policies_at_fault(pod: Pod, candidate: Candidate | None, matched: Matched, cluster: Cluster) -> set[Policy]:
    """The policies that enforce a rule which the pod breaks, or would place it elsewhere, enforced or not."""
    in_breach = candidate.with_others if candidate and not candidate.urgency.is_eviction else ()
    at_fault = {each.directive.policy for each in in_breach if each.directive.policy}
    if any(policy.spec.place for policy in matched.policies):
        at_fault.update(policy for reason in reasons() for policy in reason.policies_broken_by(pod, matched, cluster))
    return at_fault


def _still_asked_for(pod: Pod, matched: Matched, cluster: Cluster) -> Placement:
    """The pod's rules, without those that podberth added and that no policy would add any more."""
    running, submitted = pod.shared.placement, without_placing(pod)
    asked, own = placed_afresh(submitted, matched.placing, cluster).pod.shared.placement, submitted.shared.placement
    beside = tuple(term for term in running.affinity_terms if term in asked.affinity_terms)
    apart = tuple(term for term in running.anti_affinity_terms if term in asked.anti_affinity_terms)
    selector = {key: value for key, value in running.node_selector.items() if asked.node_selector.get(key) == value}
    terms = running.node_terms if running.node_terms == asked.node_terms else own.node_terms
    kept = with_required_pod_terms(replace(running, node_selector=selector), beside, apart)
    return with_node_affinity(kept, terms, ())


def _stuck_for_ever(pod: Pod, matched: Matched, cluster: Cluster) -> Candidate | None:
    if not pod.shared.controller or matched.undecided or opt_in_of(pod, matched.policies).never:
        return None
    for breach, patience in filter(None, (reason.unbound_breach(pod, matched, cluster) for reason in reasons())):
        # This may cost a Job a retry, but a pod that stayed Pending would block its CronJob for ever.
        return Candidate(pod, Directive(Mode.ALWAYS, patience, frozenset({breach.rule})), (breach,), matched)
    return None
