"""What the decoders have in common. Every one of them raises ValueError for an object that it cannot read."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from inspect import Parameter, signature
from operator import attrgetter
from sys import intern
from types import NoneType
from typing import Any, Generic, TypeVar, get_args, get_origin

import msgspec
from msgspec import field

from podberth.model.objects import EnforceAnnotation, Labels, OwnerRef

Source = bytes | msgspec.Raw
Quantities = dict[str, str | float | int]
Timestamp = datetime | None
T = TypeVar("T")

_LABEL_MAPS = ("labels", "matchLabels", "nodeSelector")


class Wire(msgspec.Struct, rename="camel", gc=False):
    """A short-lived view of an API object. Fields that it does not name are skipped without being built."""


class Metadata(Wire):
    name: str = ""
    namespace: str = ""
    uid: str = ""
    resource_version: str = ""
    generation: int = 0
    creation_timestamp: Timestamp = None
    deletion_timestamp: Timestamp = None


class OwnedMetadata(Metadata):
    owner_references: tuple[OwnerRef, ...] = ()
    annotations: EnforceAnnotation = EnforceAnnotation()


class Owned(Wire):
    metadata: OwnedMetadata = field(default_factory=OwnedMetadata)


class ManagedFields(Wire):
    manager: str = ""
    fields_v1: dict[str, Any] = {}

    def has_annotation(self, name: str) -> bool:
        return f"f:{name}" in self.fields_v1.get("f:metadata", {}).get("f:annotations", {})


class Condition(Wire):
    type: str = ""
    status: str = ""
    reason: str = ""


class Decoder(Generic[T]):
    """Reads null as absent, like Kubernetes, without making every field optional."""

    def __init__(self, shape: type[T]) -> None:
        self._decode: Callable[[Source], T] = msgspec.json.Decoder(shape).decode

    def decode(self, raw: Source) -> T:
        try:
            return self._decode(raw)
        except msgspec.ValidationError:
            return self._decode(msgspec.json.encode(without_nulls(msgspec.json.decode(raw), _LABEL_MAPS)))


_decoders: dict[type, Decoder[Any]] = {}


def decode(raw: Source, shape: type[T]) -> T:
    decoder: Decoder[T] = _decoders.get(shape) or _decoders.setdefault(shape, Decoder(shape))
    return decoder.decode(raw)


class FieldDecoder(Generic[T]):
    """Calls a function, or fills a NamedTuple, with those fields of an object that its parameters name.

    Each has its path, as in `Annotated[str, "spec.csi.driver"]`, except that `metadata` is given whole. An absent field
    takes the parameter's default, or else None or the empty value of its type.
    """

    def __init__(self, build: Callable[..., T]) -> None:
        parameters = signature(build).parameters
        paths = {name if name == "metadata" else p.annotation.__metadata__[-1]: p for name, p in parameters.items()}
        metadata = parameters["metadata"].annotation if "metadata" in parameters else Metadata
        body = _nested({path: each for path, each in paths.items() if not path.startswith("metadata")})
        self.shape = msgspec.defstruct("Object", [("metadata", metadata), *body], gc=False)
        self._build, self._getters = build, [attrgetter(path) for path in paths]

    def __call__(self, raw: Source) -> T:
        wire = decode(raw, self.shape)
        return self._build(*[get(wire) for get in self._getters])


def _nested(paths: dict[str, Parameter]) -> Iterator[tuple[str, Any, Any]]:
    """The fields of a Struct that has these paths, each with its type and default."""
    for name in dict.fromkeys(path.partition(".")[0] for path in paths):
        if leaf := paths.get(name):
            shape = get_args(leaf.annotation)[0]
        else:
            below = {path.partition(".")[2]: each for path, each in paths.items() if path.startswith(f"{name}.")}
            shape = msgspec.defstruct(name, _nested(below), gc=False)
        empty = NoneType if NoneType in get_args(shape) else get_origin(shape) or shape
        yield name, shape, leaf.default if leaf and leaf.default is not leaf.empty else field(default_factory=empty)


def without_nulls(value: Any, label_maps: tuple[str, ...] = ()) -> Any:
    """In the fields named by `label_maps`, a null value becomes the empty string instead."""
    if isinstance(value, dict):
        return {
            key: blank_nulls(item) if key in label_maps and isinstance(item, dict) else without_nulls(item, label_maps)
            for key, item in value.items()
            if item is not None
        }
    if isinstance(value, list):
        return [without_nulls(item, label_maps) for item in value if item is not None]
    return value


def blank_nulls(labels: dict[str, str | None]) -> dict[str, str]:
    """As the API server reads `node-role.kubernetes.io/worker:` with nothing after the colon."""
    return {key: "" if value is None else value for key, value in labels.items()}


def seconds(timestamp: Timestamp) -> float:
    return timestamp.timestamp() if timestamp else 0.0


def timestamp(unix_time: float) -> datetime:
    return datetime.fromtimestamp(unix_time, UTC)


def rfc3339(unix_time: float) -> str:
    return timestamp(unix_time).strftime("%Y-%m-%dT%H:%M:%SZ")


def interned(labels: dict[str, str]) -> Labels:
    return Labels({intern(key): intern(value) for key, value in labels.items()})
