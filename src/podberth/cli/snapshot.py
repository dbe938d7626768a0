"""Taking a snapshot. Nothing is written until all is read, so that a failure leaves no half of a file."""

import sys

import msgspec

from podberth.cli.options import Origin
from podberth.cli.progress import Progress
from podberth.cli.render.data import as_yaml
from podberth.cli.render.terminal import notice
from podberth.cli.sources.items import RESOURCES
from podberth.cli.sources.live import read_cluster
from podberth.cli.sources.snapshot_format import HEADER, VERSION, Header, cut_down
from podberth.inspection.inventory import Inventory
from podberth.kube.resources import POD_MOVES, Resource
from podberth.operator.webhook.secret_path import without_secret


def take_snapshot(origin: Origin, output: str) -> None:
    inventory = Inventory(owner_groups=origin.owner_groups)
    items: list[bytes] = []

    def keep(resource: Resource, raw: msgspec.Raw) -> None:
        item = cut_down(resource.api_version, resource.kind, raw, owner_only=resource not in RESOURCES.values())
        # podberth's own kinds quote the API server's errors, which may name the webhook's address.
        items.append(without_secret(item.decode()).encode() if resource.group == POD_MOVES.group else item)

    with Progress() as progress:
        namespace = read_cluster(origin.connection_flags, origin.namespace, inventory, progress, keep)
    items = list(dict.fromkeys(items))  # A page that broke off was read again.
    header = Header(VERSION, inventory.now, namespace, sorted(inventory.listed), inventory.gaps, inventory.source)
    header.operator, header.keeps_security = inventory.operator, True
    # The kind comes last, as from kubectl, so that a file which is cut off shows it.
    if output == "yaml":
        sys.stdout.write(as_yaml({"apiVersion": "v1", HEADER: header}) + ("items:\n" if items else "items: []\n"))
        sys.stdout.writelines(as_yaml([msgspec.Raw(item)]) for item in items)
        sys.stdout.write("kind: List\n")
    else:
        lead = b'{"apiVersion":"v1","%s":%s,"items":[\n' % (HEADER.encode(), msgspec.json.encode(header))
        sys.stdout.buffer.writelines((lead, b",\n".join(items), b'\n],"kind":"List"}\n'))
    for gap in inventory.gaps:
        notice(f"partial snapshot: {gap}")
