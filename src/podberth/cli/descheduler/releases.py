"""A release of the descheduler's chart, as each tool that installs charts spells it."""

import re
from functools import reduce
from typing import Any

from podberth.cli.descheduler.chart import Release, merged
from podberth.cli.files import InputError
from podberth.cli.files.reader import parse_values

_ITS_CHART = re.compile(r"(?:^|/)descheduler(?:-v?(\d[\d.]*)\.tgz|:(\d[\d.]*))?/?$")
_LIMITING = re.compile(r"deschedulerPolicy|cmdOptions|suspend|policy\.yaml|policy-config-file")
# These are the fields of Flux, Argo CD, Kustomize, k3s, Helmfile and Fleet.
_INLINE = ("valuesObject", "valuesInline", "valuesContent", "values")
_ELSEWHERE = (
    "valuesFrom", "valuesFiles", "valueFiles", "valuesFile", "additionalValuesFiles", "valuesSecrets", "secrets",
)  # fmt: skip
_OVERRIDES = ("parameters", "fileParameters", "set", "postRenderers")


def release_in(holder: dict[str, Any], file: str) -> Release | None:
    elsewhere: list[str] = []
    fields, name, version = holder, holder.get("chart"), holder.get("version")
    if isinstance(chart := _at(holder, "chart", "spec"), dict) or "chartRef" in holder:  # Flux
        fields = holder | (chart if isinstance(chart, dict) else {})
        name, version = _at(chart, "chart") or _at(holder, "chartRef", "name"), _at(chart, "version")
    elif "repoURL" in holder:  # Argo CD
        fields = holder["helm"] if isinstance(holder.get("helm"), dict) else {}
        if name:
            version = holder.get("targetRevision")
        else:  # A folder in Git has values of its own.
            name = holder.get("path")
            elsewhere.append(f"the folder {name}")
    elif not name and holder.keys() & {"repo", "valuesInline", "valuesFile"}:  # Kustomize
        name = holder.get("name")
    elif not (isinstance(name, str) and holder.keys() & {"repo", "version", *_INLINE, *_ELSEWHERE}):
        return None
    inline = [fields[key] for key in _INLINE if fields.get(key)]
    its_chart = _ITS_CHART.search(str(name))
    if not (its_chart or "eschedulerPolicy" in str(inline)):
        return None
    elsewhere += [key for key in _ELSEWHERE if fields.get(key)]
    elsewhere += [key for key in _OVERRIDES if _LIMITING.search(str(fields.get(key)))]
    if "valuesContent" in fields and len(inline) > 1:
        elsewhere.append("values")  # k3s merges the two, whereas Argo CD reads only valuesObject.
    values = inline[0] if inline else None
    if isinstance(values, str):
        values = next(iter(embedded(values, file)), None)
    elif isinstance(values, list):  # Helmfile lists mappings and the names of files.
        elsewhere += [each for each in values if isinstance(each, str)]
        values = reduce(merged, [each for each in values if not isinstance(each, str)], {})
    if not isinstance(values or {}, dict):
        raise InputError(f"{file}: the chart's values must be a mapping. Check their indentation.")
    version = its_chart and (its_chart[1] or its_chart[2] or version)
    return Release(values or {}, str(version or ""), tuple(elsewhere))


def embedded(text: str, file: str) -> list[Any]:
    return list(parse_values(f"{file}, in the text that it embeds", text.encode()))


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
