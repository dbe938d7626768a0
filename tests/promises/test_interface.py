"""The first promise: every flag, JSON key, policy field, chart value, Event reason and metric of 0.1.0 still exists."""

import ast
import json
from pathlib import Path

import pytest
import yaml

import podberth as package
from podberth.model.crds import custom_resource_definitions
from podberth.operator.runtime import metrics
from tests.harness.chart import CHART
from tests.promises import interface

RELEASED = json.loads((interface.DATA / "interface-0.1.0.json").read_text())
FILES = {
    "SHOP": interface.CLI_DATA / "shop-v1.json",
    "CHANGE": interface.CLI_DATA / "change.yaml",
    "WORKED": interface.DATA / "snapshot-0.1.0.json",
}


def lost(released, present):
    return sorted(set(released) - set(present))


def test_every_flag_has_its_spellings_its_default_and_its_values():
    assert lost(RELEASED["flags"], interface.flags()) == []


@pytest.mark.parametrize(("question", "released"), RELEASED["answers"].items(), ids=RELEASED["answers"])
def test_every_json_key_has_its_type_and_every_answer_its_exit_status(podberth, question, released):
    answer = podberth(*(FILES.get(word, word) for word in question.split()), "-o", "json")
    assert (answer.status, lost(released["keys"], interface.keys(answer.json()))) == (released["status"], [])


def test_every_metric_has_its_type_and_its_labels():
    assert lost(RELEASED["metrics"], interface.metrics(metrics)) == []


@pytest.mark.parametrize("kind", ["PlacementPolicy", "ClusterPlacementPolicy"])
def test_every_policy_field_has_its_type_its_default_and_its_values(kind):
    (spec,) = (each["spec"] for each in custom_resource_definitions() if each["spec"]["names"]["kind"] == kind)
    (version,) = (each for each in spec["versions"] if each["name"] == "v1alpha1" and each["served"])
    assert lost(RELEASED["policyFields"], interface.fields(version["schema"]["openAPIV3Schema"])) == []


def test_every_chart_value_is_there():
    values = interface.keys(yaml.safe_load((CHART / "values.yaml").read_text()))
    assert lost(RELEASED["chartValues"], (value.split(":")[0] for value in values)) == []


def test_no_reason_of_an_event_a_finding_or_an_action_was_renamed():
    """The tests of each job show when a reason is given. A rename would change them too, but not this list."""
    trees = (ast.parse(path.read_text()) for path in Path(package.__file__).parent.rglob("*.py"))
    constants = {node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    assert lost(RELEASED["eventReasons"] + RELEASED["otherReasons"], constants) == []
