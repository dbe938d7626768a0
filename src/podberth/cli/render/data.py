"""JSON and YAML that kubectl, and podberth itself, read back as it was meant."""

import json
from typing import Any

import msgspec
import yaml

from podberth.cli.files.yaml_values import resolve


class _Dumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    """A class of its own, so that the representer below changes no other dump."""


def _represent_text(dumper: Any, text: str) -> Any:
    # PyYAML would leave `y` and `1e3` bare, which to kubectl are a boolean and a number.
    bare = text.isprintable() and isinstance(resolve(text), str)
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=None if bare else '"')


_Dumper.add_representer(str, _represent_text)


def as_json(value: Any) -> str:
    """In ASCII, so that no control character reaches a terminal."""
    return msgspec.json.format(json.dumps(msgspec.to_builtins(value)), indent=2) + "\n"


def as_yaml(value: Any) -> str:
    plain = msgspec.json.decode(msgspec.json.encode(value))
    return str(yaml.dump(plain, Dumper=_Dumper, sort_keys=False, width=2**30))


DATA_FORMATS = {"json": as_json, "yaml": as_yaml}
