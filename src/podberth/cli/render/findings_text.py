"""The text form of `explain` and `audit`: the conclusion first, and a screenful however large the cluster is."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from podberth.cli.render.terminal import PARTIAL, Screen, Style
from podberth.inspection.audit.findings import Finding, Fix, by_advice, shared_fixes
from podberth.inspection.explain.explanation import Explanation, NodeVerdict, Reason
from podberth.inspection.splits import WorkloadSplit
from podberth.model.messages import counted, some

_WORKLOAD, _POLICY = ("workload", "workloads"), ("policy", "policies")
_NOUNS = {
    "PodDisruptionBudget": ("disruption budget", "disruption budgets"),
    "PlacementPolicy": _POLICY,
    "ClusterPlacementPolicy": _POLICY,
}


def print_explanations(screen: Screen, explanations: Sequence[Explanation]) -> None:
    for position, explanation in enumerate(explanations):
        if position:
            screen.line()
        _explanation(screen, explanation)


def print_audit(screen: Screen, summary: str, findings: Sequence[Finding], splits: Sequence[WorkloadSplit]) -> None:
    screen.line(summary, Style.BOLD)
    for (namespace, workload), group in groupby(findings, lambda finding: (finding.namespace, finding.workload)):
        kind, _, name = workload.partition("/")
        screen.heading(f"{kind} {namespace}/{name}" if namespace else f"{kind} {name}")
        _findings(screen, list(group))
    _splits(screen, splits)


def _splits(screen: Screen, splits: Sequence[WorkloadSplit]) -> None:
    if splits:
        screen.heading("Pools")
    for split in sorted(splits, key=lambda split: split.is_right)[: screen.most_groups]:
        label, style = ("as wanted", Style.GOOD) if split.is_right else ("off", Style.WARNING)
        screen.entry(f"  {label:<11}", style, f"{split.workload}: {split.message}")
        for obstacle in split.obstacles:
            screen.entry(" " * 13, Style.PLAIN, f"it {obstacle}", Style.DIM)
    screen.more(13, len(splits[screen.most_groups :]))


def _explanation(screen: Screen, explanation: Explanation) -> None:
    screen.line(explanation.summary, Style.BOLD)
    if explanation.policies:
        screen.heading("Policies")
        width = max(len(policy.state) for policy in explanation.policies) + 2
        for policy in explanation.policies:
            name = f"{policy.namespace}/{policy.name}" if policy.namespace else policy.name
            style = Style.GOOD if policy.state in ("Applied", "Enforces") else Style.WARNING
            screen.entry(f"  {policy.state:<{width}}", style, f"{name} {policy.effect}")
    if explanation.added or explanation.notes:
        screen.heading("Placement")
        for addition in explanation.added:
            screen.entry(f"  {'Added':<19}", Style.GOOD, addition)
        for note in explanation.notes:
            screen.entry(f"  {note.reason:<17}  ", Style.BAD if note.warning else Style.WARNING, f"it {note.message}")
    if explanation.matches:
        screen.heading("Matches")
        screen.alike("  ", Style.PLAIN, explanation.matches, screen.most_groups)
    _splits(screen, explanation.splits)
    _nodes(screen, explanation.nodes)
    _evictions(screen, explanation)
    if explanation.unchecked:
        screen.heading("Not checked")
        screen.alike("  ", Style.PLAIN, explanation.unchecked)
    if rest := [finding for finding in explanation.findings if finding.message not in explanation.summary]:
        screen.heading("Findings")
        _findings(screen, rest)
    if explanation.fix:
        screen.heading("Smallest change")
        _fixes(screen, explanation.fixes, "  fix  ")


def _evictions(screen: Screen, explanation: Explanation) -> None:
    if explanation.evictions:
        screen.heading("Eviction")
    for state, group in groupby(explanation.evictions, lambda answer: answer.state):
        named = explanation.kind != "Pod"
        messages = [
            f"{some(each.pods, screen.most_alike)}: {each.message}" if named else each.message for each in group
        ]
        screen.alike(f"  {state:<13}", Style.GOOD if state == "WouldBeHeld" else Style.WARNING, messages)


def _nodes(screen: Screen, verdicts: Sequence[NodeVerdict]) -> None:
    groups: dict[tuple[bool, tuple[Reason, ...]], list[str]] = {}
    for verdict in verdicts:
        groups.setdefault((verdict.fits, tuple(verdict.reasons or verdict.warnings)), []).append(verdict.name)
    # Those that fit, then the near misses, which are the ones that somebody can do something about.
    ranked = sorted(groups.items(), key=lambda g: (not g[0][0], len(g[0][1]), -len(g[1]), g[1][0]))
    width = len(str(len(verdicts)))
    if verdicts:
        screen.heading("Nodes")
    for (fits, reasons), names in ranked[: screen.most_groups]:
        label = f"  {len(names):>{width}} {'fit' if fits else 'out'}  "
        style = Style.BAD if not fits else Style.WARNING if reasons else Style.GOOD
        screen.entry(label, style, some(names, screen.most_alike + 1))
        for reason in reasons:
            screen.entry(" " * len(label), Style.PLAIN, f"{'but ' if fits else ''}{reason.message}", Style.DIM)
    if rest := ranked[screen.most_groups :]:
        rules: Counter[str] = Counter()
        for (_, reasons), names in rest:
            rules.update(dict.fromkeys((reason.rule for reason in reasons), len(names)))
        tally = ", ".join(f"{rule} {count}" for rule, count in rules.most_common())
        label = f"  {sum(len(names) for _, names in rest):>{width}} more "
        screen.entry(label, Style.BAD, f"in {counted(len(rest), 'group')} ({tally}); -o wide lists them")


def _findings(screen: Screen, findings: Sequence[Finding]) -> None:
    for (_, rule), group in groupby(findings, lambda finding: (finding.reason, finding.rule)):
        alike, label, fix_label = list(group), f"  {rule:<17}", f"{'    fix':<19}"
        shown = alike[: screen.most_alike]
        if len(by_advice(alike)) == 1:
            screen.alike(label, Style.BAD, [finding.message for finding in alike])
            _fixes(screen, shared_fixes(shown), fix_label)
            continue
        # In one list, the fixes of different findings would read as alternatives.
        for same in by_advice(shown):
            screen.alike(label, Style.BAD, [finding.message for finding in same])
            _fixes(screen, shared_fixes(same), fix_label)
        if rest := len(alike) - len(shown):
            screen.entry(label, Style.BAD, f"and {rest} more; -o wide lists them with their fixes", Style.DIM)


def _fixes(screen: Screen, alternatives: Iterable[Fix], label: str) -> None:
    for fix in alternatives:
        screen.entry(label, Style.GOOD, f"{fix.text}:" if fix.commands else fix.text)
        for command in fix.commands:
            screen.command(len(label) + 2, command)
        label = label.replace("fix", "or ")


def audit_summary(findings: Sequence[Finding], pods: int, nodes: int, scope: str, *, partial: bool) -> str:
    subjects = {(finding.namespace, finding.workload) for finding in findings}
    counts = Counter(_NOUNS.get(name.partition("/")[0], _WORKLOAD) for _, name in subjects)
    nouns = dict.fromkeys((_WORKLOAD, *_NOUNS.values()))
    *first, last = [f"{counts[noun]} {noun[counts[noun] > 1]}" for noun in nouns if counts[noun]] or [""]
    where = f"{', '.join(first)} and {last}" if first else last
    lead = f"{counted(len(findings), 'finding')} in {where}" if findings else "No findings"
    return f"{PARTIAL if partial else ''}{lead} ({counted(pods, 'pod')} {scope}, {counted(nodes, 'node')})."
