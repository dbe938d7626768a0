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
from podberth.model import checks
from podberth.model.crds import DEFAULT_IS, Json, custom_resource_definitions

REFERENCE = Path(__file__).resolve().parent.parent / "docs" / "reference"
NOTICE = "<!-- Written by scripts/generate_reference.py. Do not edit. -->"
# Described by Kubernetes' own reference; listing them would bury podberth's fields.
KUBERNETES_SHAPES = ("podSelector", "namespaceSelector", "affinity", "tolerations", "topologySpreadConstraints")
OWN_SECTIONS = ("match", "place", "enforce")
FORMS = {
    checks.DURATION: "duration (`30s`, `1m30s`, `1.5h`)",
    checks.LABEL_KEY: "label key",
    checks.TIME_OF_DAY: "`HH:MM`",
}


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


def api(title: str, *kinds: str) -> Iterator[str]:
    """The kinds must share their fields."""
    specs = [each["spec"] for each in custom_resource_definitions() if each["spec"]["names"]["kind"] in kinds]
    yield from (f"# {title}", "", NOTICE, "")
    yield from ("| Kind | API version | Short name | Purpose |", "| --- | --- | --- | --- |")
    for spec in specs:
        version, names = f"{spec['group']}/{spec['versions'][0]['name']}", spec["names"]
        yield _row(f"`{names['kind']}`", f"`{version}`", f"`{names['shortNames'][0]}`", _schema(spec)["description"])
    yield from ("", f"`kubectl explain {kinds[0].lower()}.spec` shows the same descriptions.")
    parts = _schema(specs[-1])["properties"]
    yield from _section("spec", parts["spec"])
    yield from _section("status", parts["status"])
    if limits := sorted(set(_limits_in_shapes(parts["spec"]))):
        yield from ("", "## Limits inside Kubernetes' own shapes", "", "| Field | Most entries |", "| --- | --- |")
        yield from (_row(f"`{name}`", str(most)) for name, most in limits)


def _schema(spec: Json) -> Json:
    return spec["versions"][0]["schema"]["openAPIV3Schema"]


def _section(path: str, schema: Json) -> Iterator[str]:
    yield from ("", f"## {path}", "", _prose(schema), "")
    yield from ("| Field | Type | Default | Meaning |", "| --- | --- | --- | --- |", *_fields(schema, ""))
    for name, child in schema["properties"].items():
        if name in OWN_SECTIONS:
            yield from _section(f"{path}.{name}", child)


def _fields(schema: Json, prefix: str) -> Iterator[str]:
    for name, child in schema.get("properties", {}).items():
        default = "required" if name in schema.get("required", ()) else ""
        value = json.dumps(child["default"]) if "default" in child else child["description"].partition(DEFAULT_IS)[2]
        default = f"`{value}`" if value else default
        if name in OWN_SECTIONS:
            yield _row(f"`{name}`", "object", default, f"See [spec.{name}](#spec{name}).")
            continue
        yield _row(f"`{prefix}{name}`", _type(child), default, _prose(child))
        if name == "exclude":
            yield _row("`exclude[]`", "object", "", "The fields of [spec.match](#specmatch), not all of them empty.")
        elif name not in KUBERNETES_SHAPES:
            yield from _fields(child.get("items", child), f"{prefix}{name}{'[]' if 'items' in child else ''}.")


def _limits_in_shapes(schema: Json, inside: bool = False) -> Iterator[tuple[str, int]]:
    for name, child in schema.get("items", schema).get("properties", {}).items():
        if inside and (most := child.get("maxItems", child.get("maxProperties", 0))) > 1:
            yield name, most
        yield from _limits_in_shapes(child, inside or name in KUBERNETES_SHAPES)


def _type(schema: Json) -> str:
    if "enum" in schema:
        return ", ".join(f"`{option}`" for option in schema["enum"])
    if "items" in schema and "enum" in schema["items"]:
        return f"list of {_type(schema['items'])}"
    if "items" in schema:
        most = f"up to {schema['maxItems']} " if "maxItems" in schema else ""
        return f"list of {most}{_type(schema['items'])}s"
    if "additionalProperties" in schema:
        return f"map of up to {schema['maxProperties']} labels"
    messages = {rule["message"] for rule in schema.get("x-kubernetes-validations", ())}
    forms = (name for syntax, name in FORMS.items() if f"must be {syntax.meaning}" in messages)
    return next(forms, "time" if schema.get("format") == "date-time" else schema.get("type", "number or percentage"))


def _prose(schema: Json) -> str:
    return schema["description"].partition(DEFAULT_IS)[0].replace("*", "\\*")


def _row(*cells: str) -> str:
    return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in cells) + " |"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing, and exit with 1 if a file is stale")
    check, stale = parser.parse_args().check, False
    pages = {"commands.md": commands(), "api.md": api("Policy API", "PlacementPolicy", "ClusterPlacementPolicy")}
    pages["podmove.md"] = api("PodMove", "PodMove")
    for name, lines in pages.items():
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
