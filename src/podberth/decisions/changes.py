"""Telling the changes that can alter a decision from those that cannot, such as status heartbeats."""

from collections.abc import Callable
from typing import Any, TypeVar

from podberth.model.decoding import Object
from podberth.model.objects import DaemonSet, Node, Pod
from podberth.model.policy import Policy

T = TypeVar("T")
Change = tuple[Object | None, Object | None]
"""An object before and after."""


def versions(old: T | None, new: T | None) -> list[T]:
    return [version for version in (old, new) if version is not None]


def matters(old: Any, new: Any) -> bool:
    """For an object of any kind."""
    test = _TESTS.get(type(new or old))
    return test(old, new) if test else bool(old != new)


def pod_moved(old: Pod | None, new: Pod | None) -> bool:
    """Whether other pods' rules could see it differently."""
    if old is None or new is None:
        return True
    before = (old.uid, old.node, old.finished, old.terminating)
    return before != (new.uid, new.node, new.finished, new.terminating) or old.labels is not new.labels


def pod_changed(old: Pod | None, new: Pod | None) -> bool:
    if old is None or new is None or pod_moved(old, new):
        return True
    return old.shared is not new.shared or (old.ready, old.running, old.gates) != (new.ready, new.running, new.gates)


def relabelled_keys(old: Node | None, new: Node | None) -> set[str]:
    before, after = (node.labels if node else {} for node in (old, new))
    return {key for key, _ in before.items() ^ after.items()}


def node_changed(old: Node | None, new: Node | None) -> bool:
    if old is None or new is None:
        return True
    return (old.labels, old.never_enforce) != (new.labels, new.never_enforce) or node_state_changed(old, new)


def node_state_changed(old: Node, new: Node) -> bool:
    before = (old.taints, old.cordoned, old.ready, old.allocatable)
    return before != (new.taints, new.cordoned, new.ready, new.allocatable)


def policy_changed(old: Policy | None, new: Policy | None) -> bool:
    return old is None or new is None or (old.uid, old.generation) != (new.uid, new.generation)


def daemon_set_changed(old: DaemonSet | None, new: DaemonSet | None) -> bool:
    if old is None or new is None or (old.uid, old.annotations) != (new.uid, new.annotations):
        return True
    return old.template.shared is not new.template.shared or old.template.labels is not new.template.labels


_TESTS: dict[type, Callable[[Any, Any], bool]] = {Pod: pod_changed, Node: node_changed, Policy: policy_changed}
