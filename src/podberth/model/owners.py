"""What is read of any object that owns pods, directly or through others."""

from typing import NamedTuple

from podberth.model import names
from podberth.model.objects import OwnerRef
from podberth.model.wire import ManagedFields, Owned, OwnedMetadata, Source, Wire, decode
from podberth.model.workloads import kind_of


class Owner(NamedTuple):
    uid: str
    owners: tuple[OwnerRef, ...] = ()
    never_enforce: bool = False
    terminating: bool = False


class _Managed(Wire):
    managed_fields: tuple[ManagedFields, ...] = ()


class _ManagedObject(Wire):
    metadata: _Managed


def decode_owner(raw: Source) -> Owner:
    return owner_from(decode(raw, Owned).metadata, raw)


def owner_from(metadata: OwnedMetadata, raw: Source) -> Owner:
    copiers = (kind_of(owner).annotation_copier for owner in metadata.owner_references)
    never = metadata.annotations.never and not any(_was_copied(raw, manager) for manager in copiers if manager)
    return Owner(metadata.uid, metadata.owner_references, never, metadata.deletion_timestamp is not None)


def _was_copied(raw: Source, manager: str) -> bool:
    """A workload's annotations are copied to its ReplicaSet, and the copy stays when the original goes."""
    entries = decode(raw, _ManagedObject).metadata.managed_fields
    return any(entry.manager == manager and entry.has_annotation(names.ENFORCE) for entry in entries)
