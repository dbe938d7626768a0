"""An admission request, and what every kind of answer needs to know about it."""

from msgspec import Raw, field

from podberth.model.wire import Wire, decode
from podberth.operator.runtime.cache import Cache

_NULL = Raw(b"null")
_NAMESPACE_SECONDS = 0.5


class _Kind(Wire):
    kind: str = ""


class _User(Wire):
    username: str = ""


class Request(Wire):
    uid: str
    kind: _Kind = field(default_factory=_Kind)
    operation: str = ""
    namespace: str = ""
    name: str = ""
    sub_resource: str = ""
    dry_run: bool = False
    user_info: _User = field(default_factory=_User)
    object: Raw = _NULL
    old_object: Raw = _NULL


class _Metadata(Wire):
    annotations: dict[str, str] | None = None


class _Annotated(Wire):
    metadata: _Metadata = field(default_factory=_Metadata)


def annotations_of(request: Request) -> dict[str, str] | None:
    return decode(request.object, _Annotated).metadata.annotations


async def know_namespace(cache: Cache, name: str) -> None:
    """It exists, or the request would not be here; its labels may still be on their way."""
    await cache.until(lambda: name in cache.cluster.namespaces, _NAMESPACE_SECONDS)
