"""A finding of `audit`, and the ways to fix it. Their fields are the public JSON."""

import shlex
from collections.abc import Iterable, Sequence

from msgspec import Struct

from podberth.inspection.workloads import workload_of
from podberth.model.messages import some
from podberth.model.objects import Pod
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.cluster import Cluster

_MOST_JOINED = 3


class Fix(Struct, frozen=True, gc=False):
    """One complete way to mend a finding."""

    text: str
    commands: tuple[str, ...] = ()  # Each can be pasted into a shell as it is.

    def __str__(self) -> str:
        return f"{self.text}: {' && '.join(self.commands)}" if self.commands else self.text


class BalanceStep(Struct, frozen=True, rename="camel", gc=False):
    """One of the moves that would mend a workload's spread or preferences."""

    step: int  # From 1, within the workload.
    to: str  # The likely node. Empty if no better one has room.
    more_follow: bool = False  # The series is cut short here.


class Finding(Struct, frozen=True, rename="camel", gc=False):
    """Make one with `pod_finding` or `object_finding`."""

    kind: str
    namespace: str
    name: str
    rule: str
    reason: str
    message: str
    fix: str  # All of `fixes` in one line.
    workload: str  # As Kind/name: the topmost controller, or the object itself.
    node: str  # The node of a pod that has one.
    nodes: tuple[str, ...]  # Every node that the finding is about, for any kind of object.
    fixes: tuple[Fix, ...]  # Alternatives, the best one first.
    move: BalanceStep | None = None

    @property
    def order(self) -> tuple[str | int, ...]:
        step = self.move.step if self.move else 0
        return self.namespace, self.workload, self.reason, step, self.rule, self.name, self.message


def object_finding(
    subject: WorkloadKey, rule: str, reason: str, message: str, fixes: Sequence[Fix], nodes: Iterable[str] = ()
) -> Finding:
    """On anything but a pod. Such an object is its own workload."""
    fix = in_one_line(fixes)
    return Finding(*subject, rule, reason, message, fix, subject.reference, "", tuple(sorted(nodes)), tuple(fixes))


def pod_finding(pod: Pod, cluster: Cluster, rule: str, reason: str, message: str, *fixes: Fix) -> Finding:
    """The message completes "The pod ..."."""
    where = workload_of(pod, cluster).reference, pod.node, (pod.node,) if pod.node else ()
    return Finding("Pod", pod.namespace, pod.name, rule, reason, f"{pod} {message}.", in_one_line(fixes), *where, fixes)


def by_advice(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Those whose fixes read the same belong together. Each group needs a fix of its own."""
    groups: dict[tuple[str, ...], list[Finding]] = {}
    for finding in findings:
        groups.setdefault(tuple(fix.text for fix in finding.fixes), []).append(finding)
    return list(groups.values())


def shared_fixes(alike: Sequence[Finding]) -> list[Fix]:
    """The alternatives for one group of `by_advice`, each with the commands of all its findings."""
    ways = zip(*(finding.fixes for finding in alike), strict=True)
    return [Fix(way[0].text, _commands(way)) for way in ways]


def fixes_for_all(findings: Sequence[Finding]) -> list[Fix]:
    """The ways to mend all of these findings. Where their advice differs, that is the best fix of each, joined."""
    groups = by_advice(findings)
    if len(groups) == 1:
        return shared_fixes(findings)
    named, rest = groups[:_MOST_JOINED], sum(map(len, groups[_MOST_JOINED:]))
    best = [shared_fixes(alike)[0] for alike in named]
    parts = [f"for {some(each.name for each in alike)}, {fix.text}" for alike, fix in zip(named, best, strict=True)]
    if rest:
        parts.append(f"for {rest} more, see the findings")
    return [Fix("; and ".join(parts), _commands(best))]


def _commands(fixes: Iterable[Fix]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(command for fix in fixes for command in fix.commands))


def in_one_line(fixes: Iterable[Fix]) -> str:
    return "; or ".join(map(str, fixes))


def kubectl(*arguments: str) -> str:
    """A command line. Names from a file can hold anything, so they are quoted where a shell would need it."""
    return shlex.join(("kubectl", *arguments))
