"""Finding the descheduler's policies in a file, wherever people keep them."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec

from podberth.cli.descheduler.chart import Release, ValuesElsewhereError, policy_of
from podberth.cli.descheduler.profiles import Source
from podberth.cli.files import InputError
from podberth.cli.files.reader import parse_values, read_values

_HOLDS_POLICY = re.compile(
    r"""(?m)(^\s*|[{,]\s*)["']?(kind["']?\s*:\s*["']?DeschedulerPolicy|deschedulerPolicy["']?\s*:)"""
)
_ONLY_IN_VALUES = {"deschedulerPolicy", "deschedulerPolicyAPIVersion", "deschedulingInterval", "cmdOptions"}
_LIMITING_PARAMETER = re.compile(r"deschedulerPolicy|cmdOptions")
_FLAG = re.compile(r'"(--(?:node-selector|evict-local-storage-pods|max-pods-to-evict-per-node|dry-run))\b')


def find_sources(path: str) -> list[Source]:
    file = "<stdin>" if path == "-" else path
    documents = list(read_values(path))
    if not documents:
        raise InputError(f"{file}: the input is empty. Check that the command that wrote it succeeded.")
    sources: list[Source] = []
    elsewhere = None
    for document in documents:
        try:
            sources += _search(document, file)
        except ValuesElsewhereError as error:
            elsewhere = error  # Their ConfigMap may be in this file too.
    if elsewhere and not sources:
        raise elsewhere
    if elsewhere:
        sources[0].notes.append(f"a release names other values, and only those in {file} were read")
    if not sources and len(documents) == 1 and (values := _bare_values(documents[0])) is not None:
        sources = [policy_of(Release(values), file)]
    if not sources:
        raise InputError(
            f"{file} holds no DeschedulerPolicy, no ConfigMap with one, and no values of the descheduler's chart. "
            "For the policy that is in use, try: kubectl -n kube-system get configmap descheduler -o yaml"
        )
    # The manifest that runs it may be in the same file, and older versions took some settings as flags.
    for flag in dict.fromkeys(_FLAG.findall(msgspec.json.encode(documents).decode())):
        sources[0].notes.append(f"the flag {flag} has no match")
        for source in sources if flag == "--node-selector" else ():
            source.unmet.append(f"{flag} limits it to some nodes, and a policy cannot select nodes")
    return sources


def _search(value: Any, file: str) -> Iterator[Source]:
    if isinstance(value, list):
        for item in value:
            yield from _search(item, file)
    elif isinstance(value, str) and _HOLDS_POLICY.search(value):
        yield from _search(_embedded(value, file), file)
    elif not isinstance(value, dict):
        return
    elif value.get("kind") == "DeschedulerPolicy" or str(value.get("apiVersion")).startswith("descheduler/"):
        yield Source(value, file)
    elif release := _release_in(value, file):
        # Another chart may go by the same name, and carry the policy as a file.
        inner = [] if _ONLY_IN_VALUES & release.values.keys() else list(_search(release.values, file))
        for source in inner:
            source.unmet += release.unread_values
        yield from inner or [policy_of(release, file)]
    elif "deschedulerPolicy" in value:
        yield policy_of(Release(value), file)
    else:
        # kubectl keeps an earlier copy of the object in an annotation.
        yield from _search([child for key, child in value.items() if key not in ("metadata", "status")], file)


def _release_in(holder: dict[str, Any], file: str) -> Release | None:
    """A Flux HelmRelease's spec, or a source of an Argo CD Application."""
    values: Any
    if isinstance(chart := _at(holder, "chart", "spec"), dict) or "chartRef" in holder:
        chart = chart if isinstance(chart, dict) else {}
        name, version = chart.get("chart") or _at(holder, "chartRef", "name"), chart.get("version")
        values = holder.get("values")
        elsewhere = [key for key in ("valuesFrom", "valuesFiles") if holder.get(key) or chart.get(key)]
    elif "repoURL" in holder:
        name, version = holder.get("chart") or holder.get("path"), holder.get("chart") and holder.get("targetRevision")
        values = _at(holder, "helm", "valuesObject") or _at(holder, "helm", "values")
        elsewhere = ["valueFiles"] if _at(holder, "helm", "valueFiles") else []
        elsewhere += [
            k for k in ("parameters", "fileParameters") if _LIMITING_PARAMETER.search(str(_at(holder, "helm", k)))
        ]
        if not holder.get("chart"):  # A folder in Git has values of its own.
            elsewhere.append(f"the folder {name}")
    else:
        return None
    is_its_chart = str(name).rstrip("/").rpartition("/")[2] == "descheduler"
    if not (is_its_chart or "eschedulerPolicy" in str(values)):
        return None
    if isinstance(values, str):
        values = next(iter(_embedded(values, file)), None)
    if not isinstance(values or {}, dict):
        raise InputError(f"{file}: the chart's values must be a mapping. Check their indentation.")
    return Release(values or {}, str(version or "") if is_its_chart else "", tuple(elsewhere))


def _bare_values(document: Any) -> dict[str, Any] | None:
    """Values that leave the policy to the chart. In a chart that wraps it, they stand under its name."""
    if not isinstance(document, dict) or "apiVersion" in document:
        return None
    if isinstance(wrapped := document.get("descheduler"), dict):
        return wrapped
    has_schedule = "schedule" in document and document.get("kind", "CronJob") == "CronJob"
    return document if has_schedule or _ONLY_IN_VALUES & document.keys() else None


def _embedded(text: str, file: str) -> list[Any]:
    return list(parse_values(f"{file}, in the text that it embeds", text.encode()))


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
