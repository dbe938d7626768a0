"""What is read of any object that owns pods, directly or through others."""

from typing import Any, NamedTuple

from msgspec import field

from podberth.model import names
from podberth.model.objects import EnforceAnnotation, OwnerRef
from podberth.model.wire import Metadata, Source, Wire, decode


class Owner(NamedTuple):
    uid: str
    owners: tuple[OwnerRef, ...]
    never_enforce: bool
    terminating: bool


class _Metadata(Metadata):
    owner_references: tuple[OwnerRef, ...] = ()
    annotations: EnforceAnnotation = EnforceAnnotation()


class _Owner(Wire):
    metadata: _Metadata = field(default_factory=_Metadata)


class _ManagedFields(Wire):
    manager: str = ""
    fields_v1: dict[str, dict[str, dict[str, Any]]] = {}


class _Managed(Wire):
    managed_fields: tuple[_ManagedFields, ...] = ()


class _ManagedObject(Wire):
    metadata: _Managed


def decode_owner(raw: Source) -> Owner:
    metadata = decode(raw, _Owner).metadata
    never = metadata.annotations.never
    if never and any(owner.is_a("apps", "Deployment") for owner in metadata.owner_references):
        never = not _was_copied(raw)
    return Owner(metadata.uid, metadata.owner_references, never, metadata.deletion_timestamp is not None)


def _was_copied(raw: Source) -> bool:
    """Kubernetes copies a Deployment's annotations to its ReplicaSet, and leaves the copy when the original goes."""
    return any(
        f"f:{names.ENFORCE}" in entry.fields_v1.get("f:metadata", {}).get("f:annotations", {})
        for entry in decode(raw, _ManagedObject).metadata.managed_fields
        if entry.manager == "kube-controller-manager"
    )
