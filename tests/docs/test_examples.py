"""The manual's YAML and examples/ go before the real API server, and its commands before kubectl and Helm."""

import re
from itertools import pairwise, takewhile

import pytest
import yaml

from podberth.model.policy import PolicySpec
from podberth.model.schema import schema_of
from tests.docs import pages
from tests.docs.pages import PAGES, ROOT
from tests.harness import ApiError, build
from tests.harness.chart import CHART

SPEC_FIELDS = schema_of(PolicySpec)["properties"]
CHART_VALUES = yaml.safe_load((CHART / "values.yaml").read_text())
BUILT_IN_GROUPS = ("", "apps", "batch", "policy", "podberth.dev")


def documents():
    """Each YAML document, with where it stands."""
    texts = [(page, block) for page in PAGES for block in pages.fenced(page, "yaml")]
    texts += [(path, path.read_text()) for path in sorted((ROOT / "examples").rglob("*.yaml"))]
    return [(pages.name(path), each) for path, text in texts for each in yaml.safe_load_all(text) if each]


def merged(whole, part):
    if not (isinstance(whole, dict) and isinstance(part, dict)):
        return part
    return whole | {key: merged(whole.get(key), child) for key, child in part.items()}


def as_object(document):
    """A fragment of a policy or a workload is completed. None for what is not an object that a bare cluster knows."""
    if not isinstance(document, dict):
        return None
    if "apiVersion" in document:
        group = document["apiVersion"].rpartition("/")[0]
        return document if group in BUILT_IN_GROUPS or group.endswith(".k8s.io") else None
    spec = document.get("spec", document)
    for part in ("place", "enforce"):
        if spec.keys() <= SPEC_FIELDS[part]["properties"].keys() and not spec.keys() <= CHART_VALUES.keys():
            spec = {part: spec}
    if spec.keys() & {"match", "exclude", "place", "enforce"}:
        return merged(build.cluster_policy("fragment", enforce={}), {"spec": spec})
    return merged(build.deployment("fragment"), document) if document.keys() <= {"metadata", "spec"} else None


@pytest.mark.usefixtures("crds")
def test_the_api_server_accepts_every_example(cluster):
    objects = [(where, body) for where, document in documents() if (body := as_object(document))]
    assert len(objects) > 10
    refused = []
    for where, body in objects:
        body["metadata"].pop("namespace", None)
        path = cluster.resource(body["kind"]).path(cluster.namespace)
        try:
            cluster.request("POST", path, body, {"dryRun": "All", "fieldValidation": "Strict"})
        except ApiError as error:
            refused.append((where, str(error)))
    assert refused == []


def test_the_chart_takes_every_value_that_is_shown(cluster, tmp_path):
    flags = []
    for page in PAGES:
        lines = [words for words, _ in pages.commands(page, "helm")] + [c.split() for c in pages.inline_code(page)]
        flags += [f"--set={value}" for words in lines for flag, value in pairwise(words) if flag == "--set"]
        bare = (words[0] for words in lines if len(words) == 1 and re.match(r"[\w.]+=", words[0]))
        flags += [f"--set={value}" for value in bare if value.split("=")[0].split(".")[0] in CHART_VALUES]
    for index, (_, document) in enumerate(documents()):
        if isinstance(document, dict) and document.keys() <= CHART_VALUES.keys():
            (tmp_path / f"{index}.yaml").write_text(yaml.safe_dump(document))
            flags.append(f"--values={tmp_path}/{index}.yaml")
    assert len(flags) > 5
    result = cluster.helm("template", "podberth", CHART, "--kube-version=1.30.0", *flags, check=False)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("program", ["kubectl", "helm"])
def test_kubectl_and_helm_know_the_subcommands_and_flags(cluster, program):
    calls = {tuple(words) for page in PAGES for words, complete in pages.commands(page, program) if complete}
    assert calls
    # With --help they parse the line and do nothing. What follows `--` is another program's, and would swallow it.
    run = getattr(cluster, program)
    results = {words: run(*takewhile(lambda word: word != "--", words), "--help", check=False) for words in calls}
    assert {" ".join(words): result.stderr for words, result in results.items() if result.returncode} == {}
