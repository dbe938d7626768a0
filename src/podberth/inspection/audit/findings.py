"""A finding of `audit`, and the ways to fix it. Their fields are the public JSON."""

import shlex
from collections.abc import Iterable, Sequence

from msgspec import Struct

from podberth.inspection.workloads import workload_of
from podberth.model.objects import Pod
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.cluster import Cluster


class Fix(Struct, frozen=True, gc=False):
    """One complete way to mend a finding."""

    text: str
    commands: tuple[str, ...] = ()  # Each can be pasted into a shell as it is.

    def __str__(self) -> str:
        return f"{self.text}: {' && '.join(self.commands)}" if self.commands else self.text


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

    @property
    def order(self) -> tuple[str, ...]:
        return self.namespace, self.workload, self.reason, self.rule, self.name, self.message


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


def in_one_line(fixes: Iterable[Fix]) -> str:
    return "; or ".join(map(str, fixes))


def kubectl(*arguments: str) -> str:
    """A command line. Names from a file can hold anything, so they are quoted where a shell would need it."""
    return shlex.join(("kubectl", *arguments))
