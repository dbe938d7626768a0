"""Finding the descheduler's policies in a file, wherever people keep them."""

import re
from collections.abc import Iterator
from typing import Any

from podberth.cli.descheduler.chart import Release, ValuesElsewhereError, policy_of
from podberth.cli.descheduler.profiles import Source
from podberth.cli.descheduler.releases import embedded, release_in
from podberth.cli.descheduler.running import read_manifests
from podberth.cli.files import InputError
from podberth.cli.files.document import ONLY_IN_VALUES, bare_chart_values
from podberth.cli.files.reader import read_values

_HOLDS_POLICY = re.compile(
    r"""(?m)(^\s*|[{,]\s*)["']?(kind["']?\s*:\s*["']?DeschedulerPolicy|deschedulerPolicy["']?\s*:)"""
)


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
    if not sources and len(documents) == 1 and (values := bare_chart_values(documents[0])) is not None:
        sources = [policy_of(Release(values), file)]
    if not sources:
        raise InputError(
            f"{file} holds no DeschedulerPolicy, no ConfigMap with one, and no values of the descheduler's chart. "
            "For the policy that is in use, try: kubectl -n kube-system get configmap descheduler -o yaml"
        )
    for source in sources:
        read_manifests(documents, source)
    return sources


def _search(value: Any, file: str) -> Iterator[Source]:
    if isinstance(value, list):
        for item in value:
            yield from _search(item, file)
    elif isinstance(value, str) and _HOLDS_POLICY.search(value):
        yield from _search(embedded(value, file), file)
    elif not isinstance(value, dict):
        return
    elif value.get("kind") == "DeschedulerPolicy" or str(value.get("apiVersion")).startswith("descheduler/"):
        yield Source(value, file)
    elif release := release_in(value, file):
        # Another chart may go by the same name, and carry the policy as a file.
        inner = [] if ONLY_IN_VALUES & release.values.keys() else list(_search(release.values, file))
        for source in inner:
            source.unmet += release.unread_values
        yield from inner or [policy_of(release, file)]
    elif "deschedulerPolicy" in value:
        yield policy_of(Release(value), file)
    else:
        # kubectl keeps an earlier copy of the object in an annotation.
        yield from _search([child for key, child in value.items() if key not in ("metadata", "status")], file)
