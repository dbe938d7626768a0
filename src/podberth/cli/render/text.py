"""The text form of the three answers: the conclusion first, and a screenful however large the cluster is."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from podberth.cli.render.terminal import Screen, Style
from podberth.inspection.actions import Action, Verb
from podberth.inspection.explain import Explanation, NodeVerdict, Reason
from podberth.inspection.findings import Finding
from podberth.model.verdicts import counted, some

_MOST_ALIKE = 3
_MOST_GROUPS = 8
_VERB_STYLES = {Verb.EVICT: Style.BAD, Verb.REMOVE_DAEMON: Style.BAD, Verb.HOLD: Style.WARNING}


class Text:
    def __init__(self, *, wide: bool) -> None:
        self._screen = Screen()
        self._most_alike, self._most_groups = (2**31, 2**31) if wide else (_MOST_ALIKE, _MOST_GROUPS)

    def explanations(self, explanations: Sequence[Explanation]) -> None:
        for position, told in enumerate(explanations):
            if position:
                self._screen.line()
            self._explanation(told)

    def audit(self, summary: str, findings: Sequence[Finding]) -> None:
        self._screen.line(summary, Style.BOLD)
        for (namespace, workload), group in groupby(findings, lambda finding: (finding.namespace, finding.workload)):
            self._screen.heading(_title(namespace, workload))
            self._findings(list(group))

    def plan(self, summary: str, actions: Sequence[Action]) -> None:
        screen = self._screen
        screen.line(summary, Style.BOLD)
        for (namespace, workload), group in groupby(actions, lambda action: (action.namespace, action.workload)):
            screen.heading(_title(namespace, workload))
            for verb, same in groupby(group, lambda action: action.action):
                self._alike(f"  {verb:<15}", _VERB_STYLES.get(verb, Style.GOOD), [action.message for action in same])

    def _explanation(self, told: Explanation) -> None:
        screen = self._screen
        screen.line(told.summary, Style.BOLD)
        if told.policies:
            screen.heading("Policies")
            width = max(len(policy.state) for policy in told.policies) + 2
            for policy in told.policies:
                name = f"{policy.namespace}/{policy.name}" if policy.namespace else policy.name
                style = Style.GOOD if policy.state in ("Applied", "Enforces") else Style.WARNING
                screen.entry(f"  {policy.state:<{width}}", style, f"{name} {policy.effect}")
        if told.added or told.notes:
            screen.heading("Placement")
            for addition in told.added:
                screen.entry(f"  {'Added':<19}", Style.GOOD, addition)
            for note in told.notes:
                screen.entry(
                    f"  {note.reason:<17}  ", Style.BAD if note.warning else Style.WARNING, f"it {note.message}"
                )
        if told.matches:
            screen.heading("Matches")
            self._alike("  ", Style.PLAIN, told.matches, self._most_groups)
        self._nodes(told.nodes)
        if told.unchecked:
            screen.heading("Not checked")
            self._alike("  ", Style.PLAIN, told.unchecked)
        if rest := [finding for finding in told.findings if finding.message not in told.summary]:
            screen.heading("Findings")
            self._findings(rest)
        if told.fix:
            screen.heading("Smallest change")
            screen.entry("  ", Style.PLAIN, told.fix)

    def _nodes(self, verdicts: Sequence[NodeVerdict]) -> None:
        groups: dict[tuple[bool, tuple[Reason, ...]], list[str]] = {}
        for verdict in verdicts:
            groups.setdefault((verdict.fits, tuple(verdict.reasons or verdict.warnings)), []).append(verdict.name)
        # Those that fit, then the near misses, which are the ones that somebody can do something about.
        ranked = sorted(groups.items(), key=lambda g: (not g[0][0], len(g[0][1]), -len(g[1]), g[1][0]))
        screen, width = self._screen, len(str(len(verdicts)))
        if verdicts:
            screen.heading("Nodes")
        for (fits, reasons), names in ranked[: self._most_groups]:
            label = f"  {len(names):>{width}} {'fit' if fits else 'out'}  "
            style = Style.BAD if not fits else Style.WARNING if reasons else Style.GOOD
            screen.entry(label, style, some(names, self._most_alike + 1))
            for reason in reasons:
                screen.entry(" " * len(label), Style.PLAIN, f"{'but ' if fits else ''}{reason.message}", Style.DIM)
        if rest := ranked[self._most_groups :]:
            rules: Counter[str] = Counter()
            for (_, reasons), names in rest:
                rules.update(dict.fromkeys((reason.rule for reason in reasons), len(names)))
            tally = ", ".join(f"{rule} {count}" for rule, count in rules.most_common())
            label = f"  {sum(len(names) for _, names in rest):>{width}} more "
            screen.entry(label, Style.BAD, f"in {counted(len(rest), 'group')} ({tally}); -o wide lists them")

    def _findings(self, findings: Sequence[Finding]) -> None:
        for (_, rule), group in groupby(findings, lambda finding: (finding.reason, finding.rule)):
            alike = list(group)
            self._alike(f"  {rule:<17}", Style.BAD, [finding.message for finding in alike])
            for fix in dict.fromkeys(finding.fix for finding in alike[: self._most_alike]):
                self._screen.entry(f"  {'  fix':<17}", Style.GOOD, fix)

    def _alike(self, label: str, style: Style, lines: Sequence[str], most: int = 0) -> None:
        most = most or self._most_alike
        for line in lines[:most]:
            self._screen.entry(label, style, line)
        if rest := len(lines[most:]):
            self._screen.entry(" " * len(label), style, f"and {rest} more; -o wide lists them", Style.DIM)


def audit_summary(findings: Sequence[Finding], pods: int, nodes: int, scope: str, *, partial: bool) -> str:
    workloads = len({(finding.namespace, finding.workload) for finding in findings})
    lead = f"{counted(len(findings), 'finding')} in {counted(workloads, 'workload')}" if findings else "No findings"
    return f"{_PARTIAL * partial}{lead} ({counted(pods, 'pod')} {scope}, {counted(nodes, 'node')})."


def plan_summary(actions: Sequence[Action], *, partial: bool) -> str:
    counts = Counter(action.action for action in actions)
    tally = ", ".join(f"{counts[verb]} {verb}" for verb in Verb if counts[verb])
    lead = (
        f"{counted(len(actions), 'action')}: {tally}." if actions else "Nothing would be placed differently or moved."
    )
    return _PARTIAL * partial + lead


_PARTIAL = "Partial answer. "


def _title(namespace: str, workload: str) -> str:
    kind, _, name = workload.partition("/")
    return f"{kind} {namespace}/{name}" if namespace else f"{kind} {name}"
