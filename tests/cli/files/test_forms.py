import codecs
import io
import json
import subprocess
import sys

import pytest

from podberth.cli.files import InputError, expand
from podberth.cli.files.reader import read_file

A = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a", "labels": {"team": "Zoë 🚢"}}}
B = {"apiVersion": "x.example/v1", "kind": "AllowList", "metadata": {"name": "b"}}
YAML_A = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n  labels:\n    team: Zoë 🚢\n"
YAML_B = "apiVersion: x.example/v1\nkind: AllowList\nmetadata: {name: b}\n"


def yaml_list(*items, indent=""):
    body = "".join(f"{indent}- " + item.rstrip().replace("\n", f"\n{indent}  ") + "\n" for item in items)
    return f'apiVersion: v1\nitems:\n{body}kind: List\nmetadata:\n  resourceVersion: ""\n'


def json_list(*items, kind="List"):
    return {"apiVersion": "v1", "items": items, "kind": kind}


FORMS = {
    "documents": f"{YAML_A}---\n{YAML_B}",
    "helm": f"---\n# Source: a.yaml\n{YAML_A}\n---\n# Source: none.yaml\n---\n\n--- # b\n{YAML_B}---",
    "directive": f"%YAML 1.1\n---\n{YAML_A}...\n---\n{YAML_B}...\n",
    "list": yaml_list(YAML_A, YAML_B),
    "indented list": yaml_list(YAML_A, YAML_B, indent="  "),
    "nested list": yaml_list(yaml_list(YAML_A), YAML_B),
    "json list": json.dumps(json_list(A, B), indent=4, ensure_ascii=False),
    "json nested list": json.dumps(json_list(A, json_list(json_list(), json_list(B)))),
    "json lines": f"{json.dumps(A)}\n\n{json.dumps(B)}\n",
    "json in a row": json.dumps(A, indent="\t") + json.dumps(json_list(B), indent=2),
    "json array": json.dumps([A, B]),
    "json between dashes": f"{json.dumps(A, ensure_ascii=False)}\n---\n{json.dumps(B)}\n",
    "json with a trailing comma": json.dumps([A, B], ensure_ascii=False)[:-1] + ",]",
    "flow yaml": "{apiVersion: v1, kind: Pod, metadata: {name: a, labels: {team: Zoë 🚢}}}\n---\n" + YAML_B,
    "files joined with their marks": f"\ufeff{YAML_A}\ufeff---\n\ufeff{YAML_B}",
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_objects(objects, form, line_end):
    assert objects(FORMS[form].replace("\n", line_end)) == [A, B]


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_encodings(objects, encoding, mark):
    for form in ("list", "json list"):
        assert objects((mark + FORMS[form]).encode(encoding)) == [A, B]


def test_a_character_may_straddle_the_blocks_in_which_utf8_is_checked(objects):
    for shift in range(2):
        item = {"kind": "X", "text": "x" * shift + "é" * 600_000}
        assert objects(json.dumps(item, ensure_ascii=False)) == [item]


def test_a_typed_list_names_the_kind_of_its_items(read):
    nested = json_list(A, json_list({"metadata": {"name": "n"}}, kind="NodeList"), B) | {"metadata": 1}
    documents = read(json.dumps(nested))
    assert [(d.item_kind, d.item_api_version, len(d.items), d.header["metadata"]) for d in documents] == [
        ("", "", 1, 1),
        ("Node", "v1", 1, 1),
        ("", "", 1, 1),
    ]


@pytest.mark.parametrize(
    "text",
    [
        '{"podberthSnapshot": {"version": 1}, "items": [{"kind": "Pod"}], "metadata": ["a"], "kind": "List"}',
        "podberthSnapshot:\n  version: 1\nitems:\n- kind: Pod\nmetadata:\n- a\nkind: List\n",
        "podberthSnapshot: {version: 1}\nitems: []\nmetadata: [a]\nkind: List\n",
        "podberthSnapshot: {version: 1}\nitems: null\nmetadata: [a]\nkind: List\n",
    ],
)
def test_the_header_holds_the_fields_on_both_sides_of_the_items(read, text):
    (document,) = read(text)
    assert document.header == {"podberthSnapshot": {"version": 1}, "metadata": ["a"]}


def test_an_object_with_an_items_field_is_no_list(objects):
    assert objects("items:\n- a\n- b\nkind: Menu\n") == [{"items": ["a", "b"], "kind": "Menu"}]


def test_anchors_reach_across_the_items_of_a_list(objects):
    text = "base: &base {kind: Pod}\nitems:\n- &first {<<: *base, x: 1}\n- *first\n- <<: *first\n  x: 2\nkind: List\n"
    assert [item["x"] for item in objects(text)] == [1, 1, 2]


def test_a_quoted_line_that_looks_like_an_item_is_none(read):
    (document,) = read('items:\n- a: 0\n- a: "one\n- two"\n- a: 3\nkind: List\n')
    assert [document.value(i)["a"] for i in range(len(document.items))] == [0, "one - two", 3]
    assert document.locate(2, "a") == "in:5"


@pytest.mark.parametrize("form", ["documents", "helm", "list", "indented list", "nested list", "json list"])
def test_locate_finds_the_line_of_a_field(read, form):
    lines = FORMS[form].split("\n")
    places = [(document, i) for document in read(FORMS[form]) for i in range(len(document.items))]

    def line(item, path):
        document, index = places[item]
        return lines[int(document.locate(index, path).removeprefix("in:")) - 1]

    assert "Zoë" in line(0, "metadata.labels.team")
    assert "labels" in line(0, "metadata.labels.absent")
    assert "AllowList" in line(1, "kind")


def test_locate_follows_indexes_and_keys_with_dots(read):
    item = {"kind": "Pod", "labels": {"app": "a", "app.io/name": "b"}, "rules": [{"key": 1}, {"x": 0, "key": 2}]}
    (document,) = read("\n" + json.dumps(item, indent=1))
    paths = ["", "labels.app", "labels.app.io/name", "rules[1].key", "rules[7]"]
    assert [document.locate(0, path) for path in paths] == ["in:2", "in:5", "in:6", "in:14", "in:8"]


def test_locate_gives_the_column_on_a_long_line(read):
    text = json.dumps(json_list(*[A] * 5, B), ensure_ascii=False)
    column = text.index('"AllowList"') + 1
    assert read(text)[0].locate(5, "kind") == f"in:1:{column}"


def test_a_dash_reads_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(codecs.BOM_UTF8 + YAML_A.encode())))
    (document,) = read_file("-")
    assert (document.value(0), document.locate(0, "kind")) == (A, "<stdin>:2")


def test_a_folder_gives_its_own_manifests_in_order(tmp_path):
    (tmp_path / "sub.yaml").mkdir()
    for name in ("b.yml", "a.yaml", "c.json", "README.md", "sub.yaml/d.txt"):
        (tmp_path / name).touch()
    expected = [str(tmp_path / name) for name in ("a.yaml", "b.yml", "c.json")]
    assert expand([str(tmp_path), "-", expected[0], "absent"]) == [*expected, "-", "absent"]
    with pytest.raises(InputError, match=r"has no \.yaml"):
        expand([tmp_path / "sub.yaml"])


def test_json_is_read_without_a_yaml_library():
    code = "import sys; from podberth.cli.files.reader import read_file; list(read_file('-')); print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], input=json.dumps(A), text=True, capture_output=True, check=True)
    assert {"msgspec", "yaml"} & set(run.stdout.split()) == {"msgspec"}
