"""What steering changes in a DaemonSet: the key and its policies' tolerations, and the annotations that record them."""

from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from podberth.decisions.merge import with_tolerations
from podberth.decisions.roster import Steering, has_key, steer_key
from podberth.decisions.steer import daemon_nodes, labelled_nodes
from podberth.model import names
from podberth.model.objects import DaemonSet
from podberth.model.rules import Placement, Toleration
from podberth.scheduling.cluster import Cluster


class Template(NamedTuple):
    placement: Placement
    key: str = ""  # The two annotations; empty means absent.
    tolerations: str = ""


def current_template(daemon_set: DaemonSet) -> Template:
    return Template(daemon_set.template.traits.placement, daemon_set.marks.key, daemon_set.marks.tolerations)


def unsteered_template(new: DaemonSet, old: DaemonSet | None = None) -> Template:
    placement = new.template.traits.placement
    # A manifest that was exported from another DaemonSet carries that one's key.
    keys = (steer_key(new.namespace, new.name), new.marks.key if new.marks.key.startswith(names.STEER_PREFIX) else "")
    lent = _lent_tolerations(new) + (_lent_tolerations(old) if old else ())
    return Template(
        replace(
            placement,
            node_selector={key: value for key, value in placement.node_selector.items() if key not in keys},
            tolerations=tuple(toleration for toleration in placement.tolerations if toleration not in lent),
        )
    )


def steered_template(steering: Steering, old: DaemonSet | None = None) -> Template:
    own = unsteered_template(steering.daemon_set, old).placement
    keyed = replace(own, node_selector=own.node_selector | {steering.key: names.STEER_VALUE})
    placement = with_tolerations(keyed, steering.tolerations)
    lent = placement.tolerations[len(own.tolerations) :]
    return Template(placement, steering.key, msgspec.json.encode(lent).decode() if lent else "")


def may_inject(steering: Steering, old: DaemonSet | None, cluster: Cluster) -> bool:
    """A key that arrives before the node labels makes the DaemonSet controller delete every daemon at once."""
    new = steering.daemon_set
    if old and has_key(old):
        return True
    if old is None:
        # Pods that were orphaned by an earlier DaemonSet of this name are about to be adopted.
        return not any(
            pod.occupies and not pod.traits.controller for pod in cluster.pods.select(new.namespace, new.selector)
        )
    invited = steering.key in (new.marks.key, old.marks.key)
    return invited and bool(labelled_nodes(steering.key, cluster) or not daemon_nodes(old, cluster))


def _lent_tolerations(daemon_set: DaemonSet) -> tuple[Toleration, ...]:
    try:
        return msgspec.json.decode(daemon_set.marks.tolerations or "[]", type=tuple[Toleration, ...])
    except ValueError:
        return ()
