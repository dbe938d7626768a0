"""What steering changes in a DaemonSet: the key and its policies' tolerations, and the annotations that record them."""

from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from podberth.decisions.merge import with_tolerations
from podberth.decisions.steer.choice import choose, daemon_nodes, labelled_nodes, would_strand
from podberth.decisions.steer.opt_in import Limits, Steering, find_opt_ins, has_key, steer_key, steer_keys
from podberth.model import names
from podberth.model.objects import DaemonSet
from podberth.model.rules import Placement, Toleration
from podberth.scheduling.cluster import Cluster

_DEFAULT_LIMITS = Limits()


class Template(NamedTuple):
    placement: Placement
    key: str = ""  # The two annotations; empty means absent.
    tolerations: str = ""


def current_template(daemon_set: DaemonSet) -> Template:
    return Template(
        daemon_set.template.shared.placement, daemon_set.annotations.key, daemon_set.annotations.tolerations
    )


def unsteered_template(new: DaemonSet, old: DaemonSet | None = None) -> Template:
    placement = new.template.shared.placement
    keys = steer_keys(new) | (steer_keys(old) if old else set())
    from_policies = _added_tolerations(new) + (_added_tolerations(old) if old else ())
    return Template(
        replace(
            placement,
            node_selector={key: value for key, value in placement.node_selector.items() if key not in keys},
            tolerations=tuple(toleration for toleration in placement.tolerations if toleration not in from_policies),
        )
    )


def steered_template(steering: Steering, old: DaemonSet | None = None) -> Template:
    return _with_key(steering.daemon_set, old, steering.tolerations)


def carried_over(new: DaemonSet, old: DaemonSet) -> Template:
    """Keep the DaemonSet steered as it was. This is for when the policies are not known."""
    return _with_key(new, old, _added_tolerations(old))


def may_inject(steering: Steering, old: DaemonSet | None, cluster: Cluster, limits: Limits = _DEFAULT_LIMITS) -> bool:
    """A key that arrives before the node labels makes the DaemonSet controller delete those daemons at once."""
    new = steering.daemon_set
    if old and has_key(old):
        return True
    labelled = labelled_nodes(steering.key, cluster)
    if old is None:
        # Pods that were orphaned by an earlier DaemonSet of this name are about to be adopted.
        pods = cluster.pods.select(new.namespace, new.selector)
        return not cluster.nodes.set_of(p.node for p in pods if p.occupies and not p.shared.controller) & ~labelled
    if steering.key not in (new.annotations.key, old.annotations.key):
        return False
    # Anyone can write the annotation, or bring it along in an exported manifest, so it is no proof of the labels.
    opt_ins = find_opt_ins(cluster, limits)
    opt_ins = opt_ins._replace(ignored={steering.key: frozenset({old.uid})} | opt_ins.ignored)
    choice = choose(steering, opt_ins, cluster, {}, 0.0)
    return not would_strand(old, choice, cluster) and not choice.nodes & daemon_nodes(old, cluster) & ~labelled


def _with_key(new: DaemonSet, old: DaemonSet | None, tolerations: tuple[Toleration, ...]) -> Template:
    key, own = steer_key(new.namespace, new.name), unsteered_template(new, old).placement
    placement = with_tolerations(replace(own, node_selector=own.node_selector | {key: names.STEER_VALUE}), tolerations)
    from_policies = placement.tolerations[len(own.tolerations) :]
    return Template(placement, key, msgspec.json.encode(from_policies).decode() if from_policies else "")


def _added_tolerations(daemon_set: DaemonSet) -> tuple[Toleration, ...]:
    try:
        return msgspec.json.decode(daemon_set.annotations.tolerations or "[]", type=tuple[Toleration, ...])
    except ValueError:
        return ()
