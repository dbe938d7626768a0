import json
from typing import Literal

import msgspec
import pytest

from podberth.cli.files import decode_error, kind_error


class Metadata(msgspec.Struct):
    name: str = ""
    labels: dict[str, str] = {}


class Rule(msgspec.Struct):
    key: str
    values: list[str] = []


class Spec(msgspec.Struct, rename="camel"):
    node_selector: dict[str, str] | None = None
    rules: list[Rule] = []
    priority: int = 0
    mode: Literal["Active", "DryRun"] = "Active"


class Thing(msgspec.Struct):
    metadata: Metadata
    spec: Spec | None = None


HEAD = "kind: Pod\nmetadata:\n  namespace: shop\n  name: web\n"


def explain(document, decoded_as=Thing, json=None, index=0):
    with pytest.raises(msgspec.ValidationError) as caught:
        msgspec.json.decode(json or document.items[index], type=decoded_as)
    return str(decode_error(document, index, caught.value))


@pytest.mark.parametrize(
    ("body", "line", "text"),
    [
        (
            "  labels:\n    a: b\n    x.io/on: yes",
            7,
            'metadata.labels.x.io/on must be a string, but yes is a boolean. Quote it: "yes".',
        ),
        ("  labels:\n    v: 1.10", 6, 'metadata.labels.v must be a string, but 1.10 is a number. Quote it: "1.10".'),
        ("  labels:\n    v:", 6, "metadata.labels.v has no value, but must be a string."),
        ("spec:\n  rules:\n  - key: a\n    values:\n    - x\n    - 010", 10, "spec.rules[0].values[1] must be a"),
        ("spec:\n  nodeSelector:\n  - a: b", 6, "spec.nodeSelector must be a mapping, not a list."),
        ("spec:\n  priority: '1'", 6, 'spec.priority must be a whole number, but "1" is a string. Write one, without'),
        ("spec:\n  mode: dryrun", 6, "spec.mode is not valid: Invalid enum value"),
        (
            "spec:\n  rules:\n  - key: a\n  - values: []",
            8,
            "spec.rules[1] is not valid: Object missing required field `key`.",
        ),
        ('  labels:\n    "\\e[2J": 1', 6, "metadata.labels.\\x1b[2J must be a string"),
    ],
)
def test_the_message_names_the_object_line_value_and_fix(read, body, line, text):
    assert explain(read(HEAD + body)[0]).startswith(f"in:{line}: Pod shop/web: {text}")


@pytest.mark.parametrize(
    ("decoded_as", "sub_tree"),
    [(dict[str, str], b'{"ssd": true}'), (Spec, b'{"nodeSelector": {"ssd": true}}'), (str, b"true")],
)
def test_the_value_is_found_when_a_sub_tree_was_decoded_alone(read, decoded_as, sub_tree):
    (document,) = read(HEAD + "spec:\n  hostNetwork: true\n  nodeSelector:\n    ssd: true\n")
    assert explain(document, decoded_as, sub_tree).startswith("in:8: Pod shop/web: spec.nodeSelector.ssd must be")


def test_the_value_is_found_when_the_path_stops_short(read):
    (document,) = read(HEAD + "  annotations: {a: true}\nspec:\n  nodeSelector:\n    ssd: true\n")
    error = msgspec.ValidationError("Expected `str`, got `bool` - at `$.spec`")
    assert str(decode_error(document, 0, error)).startswith("in:8: Pod shop/web: spec.nodeSelector.ssd must be")


def test_an_item_of_a_typed_list_takes_its_kind(read):
    (document,) = read(json.dumps({"kind": "NodeList", "items": [{"metadata": {"name": 7}}]}, indent=1))
    assert explain(document) == 'in:6: Node 7: metadata.name must be a string, but 7 is a whole number. Quote it: "7".'


@pytest.mark.parametrize("number", ["1e999", "9" * 5000], ids=["float", "integer"])
def test_a_number_out_of_range_is_reported_not_raised(read, number):
    (document,) = read(f'{{"kind": "Pod", "x": {number}, "metadata": {{}},\n"spec": {{"priority": {number}}}}}')
    assert explain(document).startswith("in:2: Pod: spec.priority ")


def test_items_that_are_no_objects(read):
    (document,) = read("items:\n- web\n- metadata: {}\nkind: List\n")
    assert explain(document).startswith("in:2: this item is 'web', where podberth expected a Kubernetes object.")
    assert str(kind_error(document, 1)).startswith("in:3: the object has no `kind`.")
