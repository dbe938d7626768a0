"""What a plan rests on that its reader may not expect, and what an older snapshot keeps it from seeing."""

from collections.abc import Iterator

from podberth.inspection.inventory import Inventory
from podberth.inspection.plan.changes import Changes
from podberth.inspection.plan.pack.answer import Pack
from podberth.inspection.plan.pack.following import scored_nodes
from podberth.inspection.plan.planner import Plan
from podberth.model.messages import some
from podberth.model.objects import Namespace
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.pod_security import LEVEL, enforced_level


def caveats(plan: Plan, changes: Changes, inventory: Inventory) -> Iterator[str]:
    operator = inventory.operator
    if why := operator.why_it_holds_nothing(is_surging=False):
        yield f"the plan takes podberth as it runs today: {why}"
    if operator.is_assumed and inventory.listed and any(action.method for action in plan.actions):
        yield "podberth's settings were not read, so it is taken to run with the defaults"
    known = inventory.workloads
    pairs = ((new, known[new.key]) for new in changes.workloads if new.key in known)
    if paused := [str(new.key) for new, old in pairs if (old if new.paused is None else new).paused]:
        yield f"a new template does not roll out while {some(paused)} is paused; plan it with `paused: false` as well"
    if plan.pack:
        yield from _caveats_of_pack(plan.pack, changes)


def _caveats_of_pack(pack: Pack, changes: Changes) -> Iterator[str]:
    if changes and pack.nodes:
        yield "the commands depend on where the scheduler puts new pods: make the change, and ask again"
    if pack.directed and len(pack.remaining) > (scored := scored_nodes(len(pack.load))):
        yield (
            f"by default the scheduler compares only {scored} of these nodes, so a move with --to may miss its node "
            "and be undone: ask again afterwards for the nodes that are left"
        )


def gaps_of_old_snapshots(plan: Plan, changes: Changes, inventory: Inventory, cluster: Cluster) -> Iterator[str]:
    """Each counts only if this plan depends on it."""
    known, judged = inventory.workloads, {verdict.workload for verdict in plan.workloads}
    unseen = (new.key for new in changes.workloads if new.fingerprints and new.key in known and new.key not in judged)
    if keys := [str(key) for key in unseen if not known[key].fingerprints]:
        yield f"the snapshot does not show whether the template of {some(keys)} changes: take it again"
    if not inventory.knows_security:
        guarded = {each.namespace for each in plan.workloads if enforced_level(each.namespace, cluster)}
        guarded.update(item.name for _, item in changes.objects if isinstance(item, Namespace) and LEVEL in item.labels)
        if guarded:
            yield f"the snapshot lacks what Pod Security judges in namespace {some(sorted(guarded))}: take it again"
