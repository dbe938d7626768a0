"""One object's JSON to its place in an inventory, the same way from a cluster and from a file."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from typing import Any, TypeVar
from unicodedata import normalize

import msgspec

from podberth.cli.files import Document, InputError, decode_error, kind_error
from podberth.inspection.inventory import Inventory
from podberth.inspection.operator_state import state_in_deployment
from podberth.kube import resources
from podberth.model.decoding import DECODERS, Object
from podberth.model.owners import decode_owner
from podberth.model.pods import decode_pod
from podberth.model.policy import Policy
from podberth.model.wire import Owned, Source, Wire, decode
from podberth.model.workloads import USER_KINDS
from podberth.model.workloads.fingerprints import fingerprints_of
from podberth.model.workloads.workload import Workload, decode_workload
from podberth.scheduling.cluster import key_of

T = TypeVar("T", bound=Object | Workload)

RESOURCES = {
    resource.kind: resource
    for resource in (
        resources.NODES,
        resources.NAMESPACES,
        resources.POLICIES,
        resources.CLUSTER_POLICIES,
        resources.PRIORITY_CLASSES,
        resources.CSI_NODES,
        resources.CSI_DRIVERS,
        resources.DEVICE_CLASSES,
        resources.RUNTIME_CLASSES,
        resources.LIMIT_RANGES,
        resources.QUOTAS,
        resources.AUTOSCALERS,
        resources.VOLUMES,
        resources.CLAIMS,
        resources.BUDGETS,
        resources.POD_MOVES,
        *sorted(resources.Resource(kind.api_version, kind.name, kind.plural) for kind in USER_KINDS.values()),
        resources.PODS,
    )
}
"""All that is read in full. Of other owners only the metadata counts."""

_CASELESS_KINDS = {kind.lower(): kind for kind in RESOURCES}
_POLICY_KINDS = (resources.POLICIES.kind, resources.CLUSTER_POLICIES.kind)
_VERSION, _KIND = rb'"apiVersion":\s*"([\w./-]*)"', rb'"kind":\s*"(\w+)"'
_VERSION_FIRST = re.compile(rb"\{\s*%s,\s*%s" % (_VERSION, _KIND)).match
_KIND_FIRST = re.compile(rb"\{\s*%s,\s*%s" % (_KIND, _VERSION)).match
_IS_POD = re.compile(rb'\{\s*"apiVersion":\s*"v1",\s*"kind":\s*"Pod"').match


class _Type(Wire):
    api_version: str = ""
    kind: str = ""


def type_of(document: Document, index: int) -> tuple[str, str]:
    """An item's apiVersion and kind. They nearly always lead, which spares a pass over the rest."""
    raw = document.items[index]
    if found := _VERSION_FIRST(raw):
        return found[1].decode(), found[2].decode()
    if found := _KIND_FIRST(raw):
        return found[2].decode(), found[1].decode()
    with located(document, index):
        named = decode(raw, _Type)
    if not (named.kind or document.item_kind):
        raise kind_error(document, index)
    return named.api_version or document.item_api_version, named.kind or document.item_kind


def is_known(api_version: str, kind: str) -> bool:
    """Other API groups have Nodes and Jobs of their own. A policy with a wrong apiVersion is a mistake to report."""
    resource = RESOURCES.get(kind)
    if resource is None:
        return False
    if api_version in (resource.api_version, "") or api_version.rpartition("/")[0] == resource.group:
        return True
    return kind in _POLICY_KINDS and ("podberth" in api_version.lower() or "/" not in api_version)


def refuse_mistyped_kind(api_version: str, kind: str, document: Document, index: int) -> None:
    """For a kind that is not known: passing over `kind: pod` would hide its findings."""
    meant = _CASELESS_KINDS.get(normalize("NFKC", kind).strip(" .").lower())
    if api_version.startswith("podberth.dev/"):
        meant = get_close_matches(kind, _POLICY_KINDS, n=1, cutoff=0)[0]
    if meant and is_known(api_version, meant):
        raise InputError(f'{document.locate(index, "kind")}: there is no kind "{kind}". Did you mean {meant}?')


@contextmanager
def located(document: Document, index: int) -> Iterator[None]:
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise item_error(document, index, error) from error


def item_error(document: Document, index: int, error: Exception) -> InputError:
    if isinstance(error, RecursionError):
        return InputError(f"{document.place(index, ())[0]}: the object is nested too deeply. Flatten it.")
    if isinstance(error, msgspec.ValidationError):
        return decode_error(document, index, error)
    return InputError(f"{document.locate(index)}: {error}.")


def refuse_invalid(policy: Policy, document: Document, index: int, *, stored: bool = False) -> None:
    """That a `stored` policy can move nothing is a fact about its cluster, which `audit` reports."""
    if problems := policy.problems or (() if stored else policy.futile_settings):
        places = (document.locate(index, problem.partition(": ")[0]) for problem in problems)
        lines = (f"{place}: policy {policy.name}: {p}" for place, p in zip(places, problems, strict=True))
        raise InputError("\n".join(lines))


def decode_item(kind: str, raw: Source) -> tuple[Object | None, Workload | None]:
    """A DaemonSet is both. Raises ValueError."""
    workload = decode_workload(raw, kind) if kind in USER_KINDS else None
    return DECODERS[kind](raw) if kind in DECODERS else None, workload


def completed(
    kind: str, raw: Source, namespace: str, known: Callable[[str, str], dict[str, Any]] | None = None
) -> bytes:
    """With the namespace and uid that an API server would give it, or what is `known` of its namespace and name."""
    decode(raw, Owned)  # For its error, if the metadata has the wrong shape.
    body = msgspec.json.decode(raw)
    metadata = {key: value for key, value in (body.get("metadata") or {}).items() if value}
    if "name" not in metadata:
        if not isinstance(metadata.get("generateName"), str):
            raise ValueError(f"the {kind} has no `metadata.name`. Add it")
        metadata["name"] = f"{metadata['generateName']}xxxxx"
    namespace = metadata.get("namespace", namespace) if RESOURCES[kind].namespaced else ""
    metadata = {"uid": f"{kind}/{namespace}/{metadata['name']}", **metadata, "namespace": namespace}
    return msgspec.json.encode(body | {"metadata": metadata | (known(namespace, metadata["name"]) if known else {})})


def add_item(inventory: Inventory, kind: str, raw: Source, namespace: str = "default") -> Object | None:
    """For a known kind. Raises ValueError."""
    item, workload = decode_item(kind, raw)
    either = item or workload
    assert either
    if not (either.name and getattr(either, "uid", True)) or RESOURCES[kind].namespaced != bool(
        getattr(either, "namespace", "")
    ):
        item, workload = decode_item(kind, completed(kind, raw, namespace))
    if workload:
        if (kind, workload.name) in inventory.compared:
            workload.fingerprints = fingerprints_of(raw, workload.traits)
        if state := state_in_deployment(workload, raw):
            inventory.installations[workload.namespace] = state
        inventory.workloads[workload.key] = _newer(inventory.workloads.get(workload.key), workload)
    if item:
        table, key = inventory.objects[kind], key_of(item)
        table[key] = _newer(table.get(key), item)
    return item


def add_plain_pods(inventory: Inventory, items: Sequence[msgspec.Raw]) -> Iterator[int]:
    """The short way for nearly all of a large file. Yields the positions of the items that need `add_item`."""
    pods = inventory.objects["Pod"]
    for index, raw in enumerate(items):
        if _IS_POD(raw):
            try:
                pod = decode_pod(raw)
            except (ValueError, RecursionError):
                pass
            else:
                if pod.name and pod.namespace and pod.uid and pods.setdefault((pod.namespace, pod.name), pod) is pod:
                    continue
        yield index


def add_owner(inventory: Inventory, api_version: str, raw: Source) -> None:
    """Any other kind matters only as a link in a chain of owners, through the groups that the operator follows."""
    if api_version.rpartition("/")[0] in inventory.owner_groups:
        with suppress(ValueError, RecursionError):
            if (owner := decode_owner(raw)).uid:
                inventory.other_owners[owner.uid] = owner


def _newer(old: T | None, new: T) -> T:
    """Of an object that was read twice, whichever file came first."""
    return new if old is None or _revision(new) >= _revision(old) else old


def _revision(item: Object | Workload) -> tuple[int, str]:
    version = str(item.generation) if isinstance(item, Policy) else getattr(item, "version", "")
    return len(version), version
