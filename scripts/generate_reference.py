"""Write docs/reference/ from the command line's own help and from the CRDs.

Run it after changing a command, a flag or the policy schema. With --check it only reports what is stale.
"""

import argparse
import inspect
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from podberth.cli.completion import choices
from podberth.cli.main import command_line
from podberth.model.crds import custom_resource_definitions

REFERENCE = Path(__file__).resolve().parent.parent / "docs" / "reference"
NOTICE = "<!-- Written by scripts/generate_reference.py. Do not edit. -->"
# Described by Kubernetes' own reference; listing them would bury podberth's fields.
KUBERNETES_SHAPES = ("podSelector", "namespaceSelector", "affinity", "tolerations", "topologySpreadConstraints")


def commands() -> Iterator[str]:
    root = command_line("podberth")
    yield from ("# Commands", "", NOTICE, "", "`podberth` and `kubectl berth` are one program.", "")
    yield from _command(root)
    for name, command in root.commands.items():
        if not command.hidden:
            yield from (f"## {name}", "")
            yield from _command(command)


def _command(command: Any) -> Iterator[str]:
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        if paragraph.startswith("\b"):
            title, *lines = paragraph.splitlines()[1:]
            yield from (title, "", "```sh", *(line.strip() for line in lines), "```", "")
        else:
            yield from (" ".join(paragraph.split()), "")
    if parameters := [parameter for parameter in command.params if not parameter.hidden]:
        rows = (_parameter(command, parameter) for parameter in parameters)
        yield from ("| Flag | Default | Meaning |", "| --- | --- | --- |", *rows, "")


def _parameter(command: Any, parameter: Any) -> str:
    flags = ", ".join(sorted((flag for flag in parameter.opts if flag.startswith("-")), key=len))
    allowed = "|".join(choices(command, parameter.name))
    value = "" if getattr(parameter, "is_flag", False) else parameter.metavar or allowed or "VALUE"
    default = getattr(parameter.default, "value", parameter.default)
    shown = f"`{default}`" if isinstance(default, str | int | float) and default is not False and default != "" else ""
    return _row(f"`{' '.join(filter(None, (flags, value)))}`", shown, parameter.help or "")


def api() -> Iterator[str]:
    definitions = [definition["spec"] for definition in custom_resource_definitions()]
    yield from (
        "# Policy API",
        "",
        NOTICE,
        "",
        "| Kind | API version | Short name | Purpose |",
        "| --- | --- | --- | --- |",
    )
    for spec in definitions:
        version = f"{spec['group']}/{spec['versions'][0]['name']}"
        names = spec["names"]
        yield _row(f"`{names['kind']}`", f"`{version}`", f"`{names['shortNames'][0]}`", _schema(spec)["description"])
    yield ""
    yield "The two kinds share their fields. `kubectl explain` also shows those inside Kubernetes' own shapes."
    widest = _schema(next(spec for spec in definitions if spec["scope"] == "Cluster"))
    for part in ("spec", "status"):
        schema = widest["properties"][part]
        yield from ("", f"## {part}", "", schema["description"] + _rules(schema), "")
        yield from ("| Field | Type | Default | Meaning |", "| --- | --- | --- | --- |", *_fields(schema, ""))


def _schema(spec: dict[str, Any]) -> dict[str, Any]:
    return spec["versions"][0]["schema"]["openAPIV3Schema"]


def _fields(schema: dict[str, Any], prefix: str) -> Iterator[str]:
    for name, child in schema.get("properties", {}).items():
        default = "required" if name in schema.get("required", ()) else ""
        default = f"`{json.dumps(child['default'])}`" if "default" in child else default
        yield _row(f"`{prefix}{name}`", _type(child), default, child["description"] + _rules(child))
        if name not in KUBERNETES_SHAPES:
            yield from _fields(child.get("items", child), f"{prefix}{name}{'[]' if 'items' in child else ''}.")


def _type(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return ", ".join(f"`{option}`" for option in schema["enum"])
    if "items" in schema:
        most = f"up to {schema['maxItems']} " if "maxItems" in schema else ""
        return f"list of {most}{'of ' * bool(most and 'enum' in schema['items'])}{_plural(_type(schema['items']))}"
    return "map of strings" if "additionalProperties" in schema else schema["type"]


def _plural(noun: str) -> str:
    return noun if noun.endswith("`") else f"{noun}s"


def _rules(schema: dict[str, Any]) -> str:
    messages = [rule["message"] for rule in schema.get("x-kubernetes-validations", ())]
    return f" Checked: {'; '.join(messages)}." if messages else ""


def _row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing, and exit with 1 if a file is stale")
    check, stale = parser.parse_args().check, False
    for name, lines in (("commands.md", commands()), ("api.md", api())):
        path, text = REFERENCE / name, "\n".join(lines).rstrip() + "\n"
        if path.exists() and path.read_text(encoding="utf-8") == text:
            continue
        stale = True
        if check:
            print(f"docs/reference/{name} is stale; run python scripts/generate_reference.py")
        else:
            path.write_text(text, encoding="utf-8")
            print(f"wrote docs/reference/{name}")
    return int(stale and check)


if __name__ == "__main__":
    sys.exit(main())
