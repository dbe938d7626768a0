"""Reading `-f` files: objects that are not in the cluster yet, or not in this form."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from msgspec.structs import replace

from podberth.cli.errors import CommandError
from podberth.cli.files import Document, FolderReader, expand
from podberth.cli.files.document import IMPORT_FIRST, is_deschedulers
from podberth.cli.options import Origin
from podberth.cli.render.terminal import notice
from podberth.cli.sources.items import (
    completed,
    decode_item,
    is_known,
    located,
    refuse_invalid,
    refuse_mistyped_kind,
    type_of,
)
from podberth.inspection.borrowed_templates import with_borrowers
from podberth.inspection.inventory import Inventory
from podberth.inspection.plan.changes import Changes
from podberth.model.messages import some
from podberth.model.policy import Policy
from podberth.model.workloads.fingerprints import fingerprints_of


class Manifest(NamedTuple):
    kind: str
    document: Document
    position: int
    name: str


def read_manifests(paths: Sequence[str], origin: Origin) -> list[Manifest]:
    """Checks them all, so that a mistake shows before a large cluster is read."""
    if [*paths, *origin.snapshots].count("-") > 1:
        raise CommandError("standard input (-) can be read only once: give the other input as a file")
    known, to_import, other_kinds, reader = [], [], set(), FolderReader(paths)
    # Empty files are not worth a word: Helm leaves them in a folder, for templates that are switched off.
    for document in chain.from_iterable(map(reader.read, expand(paths, origin.recursive))):
        for index in range(len(document.items)):
            api_version, kind = type_of(document, index)
            # The chart's values have a `kind` too, such as CronJob, but no apiVersion.
            if not (api_version and is_known(api_version, kind)) and is_deschedulers(document, index):
                to_import.append(f"{document.locate(index)} {IMPORT_FIRST}")
            elif is_known(api_version, kind):
                with located(document, index):
                    item, workload = decode_item(kind, completed(kind, document.items[index], "default"))
                if isinstance(item, Policy):
                    refuse_invalid(item, document, index)
                known.append(Manifest(kind, document, index, getattr(item or workload, "name", "")))
            else:
                refuse_mistyped_kind(api_version, kind, document, index)
                other_kinds.add(kind)
    if to_import and not known:
        raise CommandError(to_import[0])
    for note in (*reader.notes(), *to_import):
        notice(f"note: {note}")
    others = some(sorted(other_kinds), 8)
    if paths and not known:
        found = f", only {others}" if others else ""
        raise CommandError(f"{', '.join(paths)} holds no pod, workload, policy or node{found}")
    if others:
        notice(f"note: passing over kinds that podberth does not judge: {others}")
    return known


def as_changes(manifests: Sequence[Manifest], inventory: Inventory, namespace: str) -> Changes:
    changes = Changes()
    for kind, document, index, _ in manifests:
        with located(document, index):
            raw = completed(kind, document.items[index], namespace, partial(_identity, inventory, kind))
            item, workload = decode_item(kind, raw)
            if workload:
                workload.fingerprints = fingerprints_of(raw, workload.traits)
        changes.objects += [(kind, item)] if item else []
        changes.workloads += [workload] if workload else []
    applied, changes.workloads = with_borrowers(changes.workloads, inventory), []
    for new in applied:
        if new.has_template:
            # A manifest has no status, and applying it ends no step.
            old = inventory.workloads.get(new.key)
            changes.workloads.append(replace(new, promotion=old.promotion if old else None))
        else:
            inventory.gaps.append(f"{new.key} is not judged: its template is in {new.source_key}, which was not read")
    return changes


def _identity(inventory: Inventory, kind: str, namespace: str, name: str) -> dict[str, Any]:
    """That of the object which the manifest updates, or else of one that is created now."""
    old = inventory.workloads.get((kind, namespace, name)) or inventory.objects[kind].get((namespace, name))
    # Just after everything else, even where `now` is the age of a dump's youngest pod.
    created = getattr(old, "created", inventory.now + 1)
    uid = getattr(old, "uid", f"{kind}/{namespace}/{name}")
    return {"uid": uid, "creationTimestamp": datetime.fromtimestamp(created, UTC).isoformat()}
