"""From a command's flags to the inventory that it answers from."""

import gc

from podberth.cli.errors import CommandError
from podberth.cli.options import Origin
from podberth.cli.progress import Progress
from podberth.cli.sources.saved import read_snapshots
from podberth.inspection.borrowed_templates import fill_templates
from podberth.inspection.inventory import Inventory


def survey(origin: Origin, compared: frozenset[tuple[str, str]] = frozenset()) -> tuple[Inventory, str]:
    """With the namespace in effect: that of -n, or else of the context."""
    gc.disable()  # Millions of objects are made and all are kept, so looking for garbage among them is pure cost.
    inventory = Inventory(owner_groups=origin.owner_groups, compared=compared)
    if not origin.snapshots:
        from podberth.cli.sources.live import read_cluster

        with Progress() as progress:
            namespace = read_cluster(origin.connection_flags, origin.namespace, inventory, progress)
        fill_templates(inventory)
        return inventory, namespace
    recorded = read_snapshots(origin.snapshots, origin.recursive, inventory)
    if not inventory.knows_all("Node"):
        raise CommandError(
            f"there are no nodes in {', '.join(origin.snapshots)}, and nothing can be said without them: "
            "add the output of `kubectl get nodes -o json` with another --snapshot"
        )
    fill_templates(inventory)
    return inventory, origin.namespace or recorded or "default"
