"""Which steered DaemonSets a change can concern. This runs for every pod and node event, so it only looks up."""

from collections.abc import Iterable, Iterator

from podberth.decisions.changes import node_state_changed
from podberth.decisions.steer.opt_in import OptIns, Steering, TermIndex
from podberth.model import names
from podberth.model.objects import Node, Pod
from podberth.scheduling.cluster import Cluster


class Triggers:
    """Owns the look-up tables for one set of opt-ins. All answers are label keys."""

    def __init__(self, opt_ins: OptIns, cluster: Cluster) -> None:
        self._opt_ins = opt_ins
        self._terms = TermIndex(opt_ins.steered, cluster)
        self._by_uid = {steering.daemon_set.uid: key for key, steering in opt_ins.steered.items()}
        self._by_node_label: dict[str, list[str]] = {}
        self._dependants: dict[str, list[str]] = {}
        self.selecting_namespaces: list[str] = []
        for key, steering in opt_ins.steered.items():
            for label in set(_node_labels(steering)):
                self._by_node_label.setdefault(label, []).append(key)
            for other in opt_ins.depends_on[key]:
                self._dependants.setdefault(other, []).append(key)
            terms = steering.rules.affinity_terms + steering.rules.anti_affinity_terms
            if any(term.namespace_selector and not term.namespace_selector.is_empty for term in terms):
                self.selecting_namespaces.append(key)

    def dependants(self, key: str) -> Iterable[str]:
        """The DaemonSets whose choice depends on where this one's daemons are."""
        return self._dependants.get(key, ())

    def owner(self, pod: Pod) -> str | None:
        return self._by_uid.get(pod.shared.controller.uid) if pod.shared.controller else None

    def for_pod(self, pod: Pod) -> Iterable[str]:
        return self._terms.picking(pod) if pod.node and self._by_uid else ()

    def for_node(self, old: Node | None, new: Node | None) -> Iterator[str]:
        """Includes the keys of labels that no DaemonSet claims."""
        before, after = old.labels if old else {}, new.labels if new else {}
        if old is None or new is None or node_state_changed(old, new):
            yield from self._opt_ins.steered
        if before != after:
            for label, _ in before.items() ^ after.items():
                yield from self._by_node_label.get(label, ())
                if label.startswith(names.STEER_PREFIX):
                    yield label
                    yield from self.dependants(label)


def changed_keys(before: OptIns, after: OptIns) -> list[str]:
    """The keys for which two sets of opt-ins could lead to different choices, templates or reports."""
    keys = after.steered | before.steered | after.notes | before.notes
    return [key for key in keys if _entry(before, key) != _entry(after, key)]


def _entry(opt_ins: OptIns, key: str) -> tuple[object, ...]:
    if not (steering := opt_ins.steered.get(key)):
        return (opt_ins.notes.get(key),)
    daemon_set = steering.daemon_set
    own = (daemon_set.uid, daemon_set.annotations, daemon_set.template.shared, daemon_set.template.labels)
    return (
        opt_ins.notes.get(key),
        own,
        steering.rules,
        steering.tolerations,
        opt_ins.ignored[key],
        opt_ins.depends_on[key],
    )


def _node_labels(steering: Steering) -> Iterator[str]:
    rules = steering.rules
    yield from rules.node_selector
    for node_term in rules.node_terms or ():
        yield from (requirement.key for requirement in node_term.match_expressions)
    yield from (term.topology_key for term in rules.affinity_terms + rules.anti_affinity_terms)
