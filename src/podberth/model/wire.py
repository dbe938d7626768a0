"""What the decoders have in common. Every one of them raises ValueError for an object that it cannot read."""

from collections.abc import Callable
from datetime import datetime
from sys import intern
from typing import Any, Generic, TypeVar

import msgspec

from podberth.model.objects import Labels

Source = bytes | msgspec.Raw
Quantities = dict[str, str | float | int]
Timestamp = datetime | None
T = TypeVar("T")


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
            return self._decode(msgspec.json.encode(without_nulls(msgspec.json.decode(raw))))


_decoders: dict[type, Decoder[Any]] = {}


def decode(raw: Source, shape: type[T]) -> T:
    decoder: Decoder[T] = _decoders.get(shape) or _decoders.setdefault(shape, Decoder(shape))
    return decoder.decode(raw)


def without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    if isinstance(value, list):
        return [without_nulls(item) for item in value if item is not None]
    return value


def seconds(timestamp: Timestamp) -> float:
    return timestamp.timestamp() if timestamp else 0.0


def interned(labels: dict[str, str]) -> Labels:
    return Labels({intern(key): intern(value) for key, value in labels.items()})
