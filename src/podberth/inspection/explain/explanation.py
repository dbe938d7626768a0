"""Explain: where a pod or workload can run, why not elsewhere, and what a policy does. The structs are public JSON."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from podberth.decisions.enforce.candidates import candidate_for, has_workload_rules, policies_at_fault
from podberth.decisions.enforce.directives import rules_supplied_by_others
from podberth.decisions.matching import Matched, applies, match_policies, selected_pods, steering_policies
from podberth.decisions.place.placement import Stage, describe_additions, original_placement, place, resubmitted
from podberth.decisions.place.traces import dry_run_note, recorded_notes
from podberth.decisions.steer.choice import daemon_nodes
from podberth.decisions.steer.notes import dry_run_notes
from podberth.decisions.steer.opt_in import steering_under
from podberth.decisions.steer.steering_pass import SteeringPass
from podberth.inspection.audit.balance import UNBALANCED
from podberth.inspection.audit.cluster_audit import in_order
from podberth.inspection.audit.daemon_findings import daemon_set_findings
from podberth.inspection.audit.findings import Finding, Fix, fixes_for_all, in_one_line
from podberth.inspection.audit.pod_findings import PodAuditor
from podberth.inspection.audit.policies import matched_workloads, policy_findings
from podberth.inspection.enforcement import Enforcement
from podberth.inspection.explain.evictions import EvictionAnswer, eviction_answers
from podberth.inspection.inventory import Inventory
from podberth.inspection.pod_fit import PodFit, describe_room, fit_of, name_nodes
from podberth.inspection.splits import WorkloadSplit, splits_of
from podberth.inspection.workloads import WorkloadPods, next_pod, workload_of
from podberth.model.messages import Exclusion, Note, Rule, counted
from podberth.model.objects import DaemonSet, Pod, one_of_each
from podberth.model.policy import Policy
from podberth.model.reasons import EVICTION_RULE, URGENCIES
from podberth.model.rules import Placement
from podberth.model.wire import rfc3339
from podberth.model.workloads.workload import Workload
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import check_fit, remaining, selector_exclusions, summarise

_MOVES_SHOWN = 3


class Reason(Struct, frozen=True, gc=False):
    rule: Rule
    message: str


class NodeVerdict(Struct, gc=False):
    name: str
    fits: bool
    reasons: list[Reason]
    warnings: list[Reason]  # The scheduler would accept the node, but the pod would not start there.


class MatchedPolicy(Struct, gc=False):
    kind: str
    namespace: str
    name: str
    state: str  # Applied, NotApplied, Enforces, DryRun or Undecided.
    effect: str


class Explanation(Struct, rename="camel", gc=False):
    kind: str
    namespace: str
    name: str
    summary: str
    ok: bool
    nodes: list[NodeVerdict]
    policies: list[MatchedPolicy] = []
    added: list[str] = []
    notes: list[Note] = []
    unchecked: list[str] = []
    findings: list[Finding] = []
    matches: list[str] = []  # Of a policy: the workloads that it applies to.
    fix: str = ""  # All of `fixes` in one line.
    fixes: tuple[Fix, ...] = ()
    evictions: list[EvictionAnswer] = []
    splits: list[WorkloadSplit] = []

    def advise(self, fixes: Iterable[Fix]) -> "Explanation":
        self.fixes = tuple(fixes)
        self.fix = in_one_line(self.fixes)
        return self


def explain_pod(pod: Pod, inventory: Inventory, cluster: Cluster, auditor: PodAuditor) -> Explanation:
    """An existing pod, or else one that is about to be created."""
    pod_fit = fit_of(pod, cluster, inventory.now)
    explanation = _from_fit(pod, pod_fit, cluster, auditor)
    if cluster.pods.get(pod.namespace, pod.name) is not pod:
        explanation.summary = f"{pod} {_as_new(pod_fit, cluster)}."
        return explanation
    explanation.findings = in_order(auditor.findings([pod]))
    explanation.notes += _last_moves(pod.uid, cluster)
    explanation.evictions = eviction_answers([pod], cluster, inventory)
    explanation.splits = splits_of([pod], cluster)
    explanation.ok, room = not explanation.findings, describe_room(pod_fit, cluster)
    if explanation.findings:
        first = min(
            explanation.findings, key=lambda finding: finding.reason in ("InvalidAnnotation", "PlacementMissed")
        )
        explanation.summary = first.message + (f" Once released, it {room}." if pod.gates else "")
        explanation.advise(explanation.fixes if pod.gates and explanation.fixes else first.fixes)
    elif pod.finished or pod.terminating:
        state = "has finished" if pod.finished else "is terminating"
        explanation.summary = f"{pod} {state}{f' on {pod.node}' if pod.node else ''}; such a pod {room}."
        explanation.advise(())
    elif pod.node:
        explanation.summary = f"{pod} runs on {pod.node} and breaks no rule there; it {room}."
        # A cordon breaks no rule, but a policy may still move the pod.
        judgement = Enforcement(cluster, inventory.now).judge(pod)
        if judgement and judgement.candidate.urgency.is_eviction:
            explanation.summary += f" It {judgement.candidate}."
        elif judgement:
            explanation.summary += f" Under the rule {judgement.candidate.rule}, {judgement.message}"
        explanation.advise(())
    else:
        explanation.summary = f"{pod} is waiting for the scheduler; it {room}."
    return explanation


def explain_workload(
    workload: Workload, inventory: Inventory, cluster: Cluster, auditor: PodAuditor, *, edited: bool = False
) -> Explanation:
    """Through its first pod that has no node, or else through one more pod. An `edited` one always by its template."""
    if workload.traits.runs_daemons:
        return _explain_daemon_set(cluster.daemon_sets[workload.namespace, workload.name], workload, cluster, auditor)
    pods = [pod for pod in WorkloadPods(cluster).of(workload.key) if not pod.terminating]
    bound = cluster.nodes.set_of(pod.node for pod in pods)
    running = sum(bool(pod.node) for pod in pods)
    where = f"{workload.key} has {counted(running, 'pod')} on {name_nodes(bound, cluster)}" if bound else ""
    if not edited and (stuck := [pod for pod in pods if not pod.node]):
        explanation = explain_pod(stuck[0], inventory, cluster, auditor)
        lead = f"{where}, and {len(stuck)}" if where else f"{workload.key} has {counted(len(stuck), 'pod')}"
        explanation.summary = f"{lead} without a node. {explanation.summary}"
    else:
        pod = next_pod(workload, cluster)
        if pods and not edited and cluster.policies.with_pools:
            # Its pool depends on the pods that its ReplicaSet has.
            controller = max(pods, key=lambda each: each.created).shared.controller
            pod = replace(pod, shared=replace(pod.shared, controller=controller))
        pod_fit = fit_of(pod, cluster, inventory.now)
        explanation = _from_fit(pod, pod_fit, cluster, auditor)
        lead = f"{where}; one more" if where else f"A pod of {workload.key}"
        explanation.summary = f"{lead} {_as_new(pod_fit, cluster)}."
        explanation.ok = explanation.ok or (bool(bound) and not edited)
    explanation.kind, explanation.name = workload.kind, workload.name
    explanation.findings = in_order(auditor.findings(pods))
    stuck_findings = [finding for finding in explanation.findings if finding.reason == "Pending"]
    if not edited and stuck_findings[1:]:
        explanation.advise(fixes_for_all(stuck_findings))
    explanation.notes = list(dict.fromkeys([*explanation.notes, *_last_moves(workload.uid, cluster)]))
    explanation.evictions = [] if edited else eviction_answers(pods, cluster, inventory)
    explanation.splits = splits_of(pods, cluster)
    explanation.ok = explanation.ok and not explanation.findings
    if broken := {finding.name for finding in explanation.findings if finding.node}:
        explanation.summary += f" Something is wrong with {len(broken)} of its running pods."
    return explanation


def explain_policy(policy: Policy, inventory: Inventory, cluster: Cluster, auditor: PodAuditor) -> Explanation:
    pods = [pod for pod in selected_pods(policy, cluster) if applies(policy, pod, cluster) and not pod.finished]
    counts = Counter(workload_of(pod, cluster) for pod in pods)
    for workload in matched_workloads(policy, inventory, cluster):
        counts[workload_of(workload.template, cluster)] += 0
    rules = policy.spec.place or Placement()
    exclusions = list(selector_exclusions(rules, cluster.nodes))
    allowed = remaining(cluster.nodes.all, exclusions)
    found = auditor.findings(pods) if has_workload_rules(Matched((policy,))) else ()
    unbalanced = {(finding.namespace, finding.name) for finding in found if finding.reason == UNBALANCED}
    breaking = [pod for pod in pods if (pod.namespace, pod.name) in unbalanced or _is_at_fault(policy, pod, cluster)]
    own = list(policy_findings(policy, inventory, cluster))
    summary = f"{policy.kind} {policy} matches {counted(len(pods), 'pod')} in {counted(len(counts), 'workload')}"
    if exclusions:
        summary += f", and its node rules allow {allowed.bit_count()} of {counted(len(cluster.nodes), 'node')}"
    summary += f"; {counted(len(breaking), 'pod')} in breach." if breaking else "."
    together = (match_policies(pod, cluster).policies for pod in one_of_each(pods))
    beside = next((each for each in together if rules_supplied_by_others(policy, each)), ())
    return Explanation(
        policy.kind,
        policy.namespace,
        policy.name,
        own[0].message if own and not counts else summary,
        ok=not (own or breaking) and bool(allowed),
        nodes=_verdicts(allowed, exclusions, (), cluster),
        policies=[_matched(policy, "Applied", describe_additions(Placement(), rules) + _ties(policy), beside)],
        findings=in_order([*own, *auditor.findings(breaking)]),
        splits=[split for split in splits_of(pods, cluster) if split.policy == str(policy)],
        matches=[f"{key} ({counted(counts[key], 'pod')})" for key in sorted(counts, key=lambda k: (k.namespace, k))],
    ).advise(own[0].fixes if own else ())


def _is_at_fault(policy: Policy, pod: Pod, cluster: Cluster) -> bool:
    matched = match_policies(pod, cluster)
    return policy in policies_at_fault(pod, candidate_for(pod, cluster, matched), matched, cluster)


def _pools(policy: Policy) -> str:
    return f"one of the pools {', '.join(pool.name for pool in policy.pools)}"


def _ties(policy: Policy) -> list[str]:
    rules, ties = policy.spec.place, []
    if policy.pools:
        ties.append(_pools(policy))
    if rules and rules.follow_volumes:
        ties.append("a pin to the node where its ReadWriteOnce claims are in use")
    if rules and rules.follow:
        ties.append(f"the {rules.follow.topology_key} of the pod with {rules.follow.pod_selector}")
    if rules and rules.inherit_from:
        ties.append(f"the node rules of the pod with {rules.inherit_from.pod_selector}")
    return ties


def _explain_daemon_set(
    daemon_set: DaemonSet, workload: Workload, cluster: Cluster, auditor: PodAuditor
) -> Explanation:
    steering_pass, running = SteeringPass(cluster), daemon_nodes(daemon_set, cluster)
    steering, choice, *_ = SteeringPass(cluster, skip_delays=True).decide(daemon_set)
    if steering:
        nodes, exclusions, verb = choice.nodes, choice.exclusions, "is steered to"
    else:
        # Where its daemon runs already, one more would only be in that one's way.
        daemon = next_pod(workload, cluster).with_placement(steering_under(daemon_set, (), []).rules)
        fit = check_fit(daemon, cluster, choice.nodes & ~running)
        nodes, exclusions = choice.nodes & running | fit.nodes, choice.exclusions + fit.exclusions
        verb = "is not steered, and fits on"
    where = name_nodes(nodes, cluster) if nodes else summarise(exclusions, cluster.nodes.all)
    summary = f"{workload.key} {verb} {nodes.bit_count()} of {counted(len(cluster.nodes), 'node')} ({where})"
    pods = auditor.findings(WorkloadPods(cluster).of(workload.key))
    findings = in_order([*daemon_set_findings(daemon_set, steering_pass, cluster), *pods])
    policies = [
        _matched(policy, "Applied", describe_additions(Placement(), policy.spec.place or Placement()))
        for policy in steering_policies(daemon_set, cluster)
    ]
    return Explanation(
        workload.kind,
        workload.namespace,
        workload.name,
        f"{summary}; it has pods on {running.bit_count()}.",
        ok=not findings and bool(nodes or steering),
        nodes=_verdicts(nodes, exclusions, (), cluster),
        policies=policies,
        notes=[] if steering else list(dry_run_notes(daemon_set, steering_pass.opt_ins, cluster)),
        unchecked=list(daemon_set.template.shared.unchecked),
        findings=findings,
    )


def _last_moves(uid: str, cluster: Cluster) -> list[Note]:
    """Of the pod or workload with this uid, the oldest first."""
    notes = []
    for move in sorted(cluster.moves.by_key.values(), key=lambda move: (move.created, move.name)):
        spec, status = move.spec, move.status
        if uid in (spec.pod_uid, status.replacement_uid, spec.workload.uid if spec.workload else ""):
            way = f"from {spec.from_node or 'no node'}" + (f" to {status.to}" if status.to else "")
            asked = f"{spec.requested_by} asked to {'evict' if spec.eviction else 'move'} it"
            joined = "" if spec.requested_by in spec.reason else asked
            causes = "; ".join(filter(None, (spec.reason, joined, status.message)))
            when = f"{'has a move since' if move.is_open else 'had a move at'} {rfc3339(move.created)}"
            message = f"{when}, of {spec.pod} {way}: {causes}"
            notes.append(Note(spec.rule or Rule.HELD, f"Move{status.phase}", message))
    return notes[-_MOVES_SHOWN:]


def _as_new(pod_fit: PodFit, cluster: Cluster) -> str:
    room = describe_room(pod_fit, cluster)
    return f"would be held: {pod_fit.waits_for}. Released unpinned, it {room}" if pod_fit.waits_for else room


def _from_fit(pod: Pod, pod_fit: PodFit, cluster: Cluster, auditor: PodAuditor) -> Explanation:
    outcome, matched = pod_fit.outcome, pod_fit.matched
    notes = [*recorded_notes(pod), *(outcome.notes if outcome else ())]
    notes += filter(None, [dry_run_note(pod_fit.pod, matched, cluster)])
    applied = [*pod.shared.annotations.placed_by.split(","), *map(str, outcome.policies if outcome else ())]
    policies = []
    for policy in matched.policies:
        submitted = resubmitted(pod)
        alone = place(submitted, (policy,), cluster, Stage.AFRESH)
        additions = describe_additions(submitted.shared.placement, alone.placement)
        additions += [_pools(policy)] if policy.pools else []
        additions += [f"a hold ({alone.waits_for})"] if alone.waits_for else []
        policies.append(
            _matched(policy, "Applied" if str(policy) in applied else "NotApplied", additions, matched.policies)
        )
    for policy in matched.undecided:
        effect = "depends on an owner that was not read"
        policies.append(MatchedPolicy(policy.kind, policy.namespace, policy.name, "Undecided", effect))
    return Explanation(
        "Pod",
        pod.namespace,
        pod.name,
        "",
        ok=bool(pod_fit.usable) and not pod_fit.waits_for,
        nodes=_verdicts(pod_fit.scheduler.nodes, pod_fit.scheduler.exclusions, pod_fit.unattachable, cluster),
        policies=policies,
        added=describe_additions(original_placement(pod), pod_fit.pod.shared.placement) if any(applied) else [],
        notes=list(dict.fromkeys(notes)),
        unchecked=list(pod_fit.scheduler.unchecked),
    ).advise(remedy.fixes if (remedy := auditor.remedy(pod_fit)) else ())


def _matched(policy: Policy, state: str, additions: list[str], beside: Sequence[Policy] = ()) -> MatchedPolicy:
    effects = [f"adds {', '.join(additions)}" if additions else "adds nothing here"] if policy.spec.place else []
    if enforce := policy.spec.enforce:
        if faults := [rule for rule in enforce.rules if URGENCIES[rule].is_fault]:
            effects.append(f"evicts {enforce.evict} after {enforce.after} for {', '.join(faults)}")
        others = [rule for rule in enforce.rules if rule not in (*faults, EVICTION_RULE)]
        for when, is_delayed in (("at once", False), (f"after {enforce.after}", True)):
            rules = [rule for rule in others if URGENCIES[rule].delayed == is_delayed]
            effects += [f"moves {when} for {', '.join(rules)}"] if rules else []
        if EVICTION_RULE in enforce.rules:
            effects.append(f"holds an eviction for up to {enforce.timeout}, for {EVICTION_RULE}")
        effects += [f"but {supplied}"] if (supplied := rules_supplied_by_others(policy, beside)) else []
    state = "DryRun" if not policy.active else state if policy.spec.place else "Enforces"
    return MatchedPolicy(policy.kind, policy.namespace, policy.name, state, "; ".join(effects))


def _verdicts(
    fitting: int, exclusions: Iterable[Exclusion], warnings: Iterable[Exclusion], cluster: Cluster
) -> list[NodeVerdict]:
    nodes = cluster.nodes
    verdicts = {name: NodeVerdict(name, bool(fitting & nodes.bit(name)), [], []) for name in sorted(nodes.by_name)}
    for exclusion in exclusions:
        reason = Reason(exclusion.rule, exclusion.message)
        for name in nodes.names(exclusion.nodes & nodes.all & ~fitting):
            verdicts[name].reasons.append(reason)
    for warning in warnings:
        reason = Reason(warning.rule, warning.message)
        for name in nodes.names(warning.nodes):
            verdicts[name].warnings.append(reason)
    return list(verdicts.values())
