"""A mapping from a user's file that remembers which keys were read, so that none is dropped in silence."""

from typing import Any, TypeVar, overload

import msgspec

from podberth.cli.files import InputError

T = TypeVar("T")

_NOUNS: dict[Any, str] = {
    bool: "true or false, without quotes",
    int: "a whole number, without quotes",
    float: "a number, without quotes",
    str: "text",
    list[str]: "a list of names",
    list[Any]: "a list",
    dict[str, Any]: "a mapping",
}


class Settings:
    """As in Go, a key whose value is null is absent."""

    def __init__(self, value: Any, file: str, path: str = "") -> None:
        self.file, self.path = file, path
        self._unread: dict[str, Any] = {}
        self._children: list[Settings] = []
        if value is not None:
            self._unread = {k: v for k, v in self._as(dict[str, Any], value, path).items() if v is not None}

    def __contains__(self, key: str) -> bool:
        return key in self._unread

    def keys(self) -> list[str]:
        return list(self._unread)

    def name(self, key: str) -> str:
        return f"{self.path}.{key}".removeprefix(".")

    @overload
    def take(self, key: str, kind: type[T]) -> T | None: ...
    @overload
    def take(self, key: str) -> Any: ...
    def take(self, key: str, kind: Any = Any) -> Any:
        value = self._unread.pop(key, None)
        return None if value is None else self._as(kind, value, self.name(key))

    def names(self, key: str) -> list[str]:
        return self.take(key, list[str]) or []

    def section(self, key: str) -> "Settings":
        """What is left unread in it counts as unread here."""
        self._children.append(child := Settings(self.take(key), self.file, self.name(key)))
        return child

    def sections(self, key: str) -> list["Settings"]:
        items = enumerate(self.take(key, list[Any]) or ())
        children = [Settings(item, self.file, f"{self.name(key)}[{index}]") for index, item in items]
        self._children += children
        return children

    def take_rest(self) -> list[str]:
        """The names of all that is unread, at any depth."""
        rest, self._unread = [self.name(key) for key in self._unread], {}
        return rest + [name for child in self._children for name in child.take_rest()]

    def _as(self, kind: Any, value: Any, name: str) -> Any:
        try:
            return msgspec.convert(value, kind)
        except msgspec.ValidationError:
            found = msgspec.json.encode(value).decode()[:60]
            raise InputError(f"{self.file}: {name} must be {_NOUNS[kind]}, but is {found}. Correct it.") from None
