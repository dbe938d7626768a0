"""docs/reference/answers.md names every JSON field of `explain` and `audit`, and every resource that they read."""

import re
from pathlib import Path

import msgspec

from podberth.cli.sources.items import RESOURCES
from podberth.inspection.audit.findings import Finding, Fix
from podberth.inspection.explain.explanation import Explanation, MatchedPolicy, NodeVerdict


def test_nothing_is_left_out():
    page = (Path(__file__).parents[2] / "docs/reference/answers.md").read_text()
    named = {word for code in re.findall(r"`([^`]+)`", page) for word in re.findall(r"\w+", code)}
    structs = (Explanation, MatchedPolicy, NodeVerdict, Finding, Fix)
    fields = {field.encode_name for struct in structs for field in msgspec.structs.fields(struct)}
    assert (fields | {resource.plural for resource in RESOURCES.values()}) - named == set()
