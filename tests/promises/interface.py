"""Describes the public interface as data, so that it can be compared with what a release had.

data/ holds such a description of release 0.1.0, and a snapshot that this release took of a cluster in which its
operator was at work. Never rewrite those files: they are what users have.
"""

from pathlib import Path

from podberth.cli.completion import choices
from podberth.cli.main import command_line

DATA = Path(__file__).parent / "data"
CLI_DATA = Path(__file__).parents[1] / "cli" / "data"


def flags():
    """Each spelling of each flag, with its default, and each value that it offers."""
    root = command_line("podberth")
    for name, command in {"podberth": root, **root.commands}.items():
        for parameter in command.params:
            default = getattr(parameter.default, "value", parameter.default)
            for flag in (*parameter.opts, *parameter.secondary_opts):
                takes = "" if getattr(parameter, "is_flag", False) else " VALUE"
                yield f"{name} {flag}{takes}" + (f" = {default}" if default else "")
                yield from (f"{name} {flag} {choice}" for choice in choices(command, parameter.name))


def keys(value, path=""):
    """The path of each key in JSON, with the type of its value."""
    if isinstance(value, dict):
        return {found for key, child in value.items() for found in keys(child, f"{path}.{key}")}
    if isinstance(value, list):
        return {f"{path}: list"}.union(*(keys(item, f"{path}[]") for item in value))
    return {f"{path}: {type(value).__name__}"}


def metrics(module):
    for metric in vars(module).values():
        if hasattr(metric, "_labelnames"):
            (family,) = metric.describe()
            yield f"{family.type} {family.name}{{{','.join(metric._labelnames)}}}"


def fields(schema, path=""):
    """Each field of a CRD, with its type, its default and each value that it may take."""
    yield f"{path}: {schema.get('type', 'int-or-string')}" + (f" = {schema['default']}" if "default" in schema else "")
    yield from (f"{path} may be {option!r}" for option in schema.get("enum", ()))
    for name, child in schema.get("properties", {}).items():
        yield from fields(child, f"{path}.{name}")
    if "items" in schema:
        yield from fields(schema["items"], f"{path}[]")
