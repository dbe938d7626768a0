"""Reading `--snapshot` files: podberth's own, or whatever `kubectl get` printed."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import msgspec

from podberth import __version__
from podberth.cli.files import Document, FolderReader, InputError
from podberth.cli.progress import Progress
from podberth.cli.render.terminal import notice
from podberth.cli.sources.bundles import dump_notes, snapshot_files
from podberth.cli.sources.items import (
    add_item,
    add_owner,
    add_plain_pods,
    is_known,
    item_error,
    refuse_invalid,
    refuse_mistyped_kind,
    type_of,
)
from podberth.cli.sources.snapshot_format import HEADER, VERSION, Header
from podberth.inspection.inventory import Inventory
from podberth.inspection.operator_state import only_installation
from podberth.model.messages import some
from podberth.model.policy import Policy
from podberth.model.wire import Wire, decode
from podberth.model.workloads import kind_named


class _Body(Wire):
    spec: msgspec.Raw = msgspec.Raw()


def read_snapshots(paths: Sequence[str], recursive: bool, inventory: Inventory) -> str:
    """Returns the namespace of the context that a snapshot was taken in, if it says."""
    headers: list[Header] = []
    reader, lists = FolderReader(paths), Counter[str]()
    files = [file for given in paths for file in snapshot_files(given, recursive, inventory.gaps)]
    with Progress() as progress:
        for path in dict.fromkeys(files):
            name = "<stdin>" if path == "-" else path
            progress.show(f"reading {name}")
            for document in reader.read(path):
                lists[document.item_kind] += 1
                if HEADER in document.header:
                    headers.append(_header(name, document.header[HEADER]))
                if _is_one_page(document):
                    inventory.gaps.append(f"{name} is one page of a longer list (it has metadata.continue)")
                _add_items(document, inventory)
    for note in reader.notes() + dump_notes(lists):
        notice(f"note: {note}")
    if reader.empty:
        inventory.gaps.append(f"there is nothing in {some(reader.empty)}: the command that wrote it may have failed")
    for header in headers:
        inventory.listed.update(header.listed)
        inventory.gaps += header.gaps
    inventory.knows_security = all(header.keeps_security for header in headers)
    recorded = next((header.operator for header in headers if header.operator), None)
    inventory.operator = recorded or only_installation(inventory.installations, inventory.gaps)
    # A dump has no date, but is no older than its youngest pod.
    times = [header.taken_at for header in headers] or (pod.created for pod in inventory.pods())
    inventory.now = max(times, default=0.0)
    inventory.read_at = min((header.taken_at for header in headers), default=0.0)
    clusters = dict.fromkeys(header.cluster for header in headers if header.cluster)
    inventory.source = some(
        clusters or ("standard input" if path == "-" else Path(path).name or path for path in paths)
    )
    return min((header.namespace for header in headers), default="")


def _is_one_page(document: Document) -> bool:
    """Of a kind that podberth reads. Support bundles write "null" where there is no token."""
    metadata = document.header.get("metadata")
    if not isinstance(metadata, dict) or metadata.get("continue") in (None, "", "null"):
        return False
    if not document.items:
        return not document.item_kind or is_known(document.item_api_version, document.item_kind)
    kinds = (type_of(document, index) for index in range(len(document.items)))
    return any(is_known(version, kind) or kind_named(kind).is_go_between for version, kind in kinds)


def _header(name: str, fields: object) -> Header:
    version = fields.get("version") if isinstance(fields, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{name}: the snapshot has format version {version}, and podberth {__version__} reads up to {VERSION}. "
            "Upgrade podberth, or take the snapshot again with this one."
        )
    try:
        return msgspec.convert(fields, Header)
    except msgspec.ValidationError as error:
        raise InputError(f"{name}: `{HEADER}` is damaged: {error}. Take the snapshot again.") from error


def _add_items(document: Document, inventory: Inventory) -> None:
    for index in add_plain_pods(inventory, document.items):
        raw = document.items[index]
        api_version, kind = type_of(document, index)
        if not is_known(api_version, kind):
            refuse_mistyped_kind(api_version, kind, document, index)
            add_owner(inventory, api_version, raw)
            continue
        if HEADER in document.header and kind_named(kind).is_custom and not decode(raw, _Body).spec:
            add_owner(inventory, api_version, raw)  # Releases that did not know the kind kept only its metadata.
            continue
        try:
            item = add_item(inventory, kind, raw)
        except (ValueError, RecursionError) as error:
            raise item_error(document, index, error) from error
        # In podberth's own snapshot it is a fact about the cluster, which `audit` reports.
        if isinstance(item, Policy) and HEADER not in document.header:
            refuse_invalid(item, document, index, stored=item.generation > 0)
