import gzip
import json

import pytest

from podberth.cli.files import InputError, reader, yaml_values
from podberth.cli.files.document import EmptyInputError
from podberth.cli.files.reader import read_file

POD = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n"
DUMP = 'apiVersion: v1\nitems:\n- kind: Pod\n  note: "a b"\n- kind: Pod\n  spec:\n    x: 1\nkind: List\n'
BOMB = "kind: X\na0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60))
TOWER = "kind: X\na0: &a0 []\n" + "".join(f"a{i + 1}: &a{i + 1} [[[[*a{i}]]]]\n" for i in range(60))

REFUSALS = {
    "tab": (POD + "\tnamespace: b\n", "in:5:", "tab"),
    "tab in an item": (DUMP.replace("  note", "\tnote"), "in:4:", "tab"),
    "tab in a later document": (POD + "---\nkind: Pod\nspec:\n\tx: 1\n", "in:8:", "tab"),
    "tab after stray carriage returns": (POD + "\r\r\r\n\tnamespace: b\n", "in:7:", "tab"),
    "no-break space": (POD + "\u00a0\u00a0namespace: b\n", "in:5:", "U+00A0"),
    "indentation": (POD + " namespace: b\n", "in:5:", "indentation"),
    "no colon": (POD + "  namespace\nspec: {}\n", "in:5:", "colon"),
    "open quote": (POD + '  namespace: "b\nspec: {}\n', "in:5:", "cut off"),
    "open bracket": (POD + "  labels: {a: b,", "in:5:", "cut off"),
    "describe": ("Name:         a\nNamespace:    b\nPriority:     0\n", "in:1:", "kubectl describe"),
    "describe node": ("Name:   a\r\nRoles:  <none>\r\n", "in:1:", "kubectl describe"),
    "table": ("NAME   READY   STATUS\na      1/1     Running\n", "in:1:", "table"),
    "kubectl's error": ("Error from server (Forbidden): pods is forbidden\n", "in:1:", "message from kubectl"),
    "names": ("pod/a\npod/b\n", "in:1:", "expected a Kubernetes object"),
    "template value": (POD + "  namespace: {{ .Release.Namespace }}\n", "in:5:", "helm template"),
    "template opening": ("{{- if .Values.on }}\n" + POD + "{{- end }}\n", "in:1:", "helm template"),
    "template line": (POD + '  labels:\n    {{- include "x" . | nindent 4 }}\n', "in:6:", "helm template"),
    "template in quotes": (POD + '  namespace: "{{ include "x" . }}"\n', "in:5:", "helm template"),
    "conflict": (POD + "<<<<<<< HEAD\nspec: {}\n", "in:5:", "merge conflict"),
    "markdown": (f"```yaml\n{POD}```\n", "in:1:", "Markdown"),
    "no-break space after a key": (POD.replace(": ", ":\u00a0", 1), "in:1:", "U+00A0"),
    "comment before json": ('// saved today\n{\n  "kind": "Pod"\n}\n', "in:1:", "comments of this form"),
    "deep lists": ('{"kind": "List", "items": [' * 11 + "]}" * 11, "in:1", "limit of 10"),
    "colours": (POD + "\x1b[36mspec\x1b[0m: {}\n", "in:5:", "without colours"),
    "gzip": (gzip.compress(POD.encode()), "in:", "gunzip"),
    "binary": (b"k8s\0\n\t\n\x02v1", "in:", "binary"),
    "windows-1252": (POD.encode() + b"  note: caf\xe9 noir\n", "in:5:", "Save it as UTF-8"),
    "windows-1252 in an item": (b'{"kind": "List",\n"items": [{"a": "\xe9 "}]}', "in:2:", "Save it as UTF-8"),
    "half of UTF-16": (POD.encode("utf-16")[:-1], "in:", "cut off"),
    "no kind": ("# values\nreplicas: 1\n", "in:2:", "no `kind`"),
    "Kind": ("Kind: Pod\n", "in:1:", "Spell 'Kind' as `kind`"),
    "items that are no list": ("kind: List\nitems:\n  kind: Pod\n", "in:2:", "must be a list"),
    "appended dumps": (DUMP + DUMP, "in:9:", "`---`"),
    "appended objects": (POD + POD, "in:5:", "`---`"),
    "json comma": ('{"kind": "Pod",\n"a": "b"\n"c": 1}', "in:3:", "not valid JSON"),
    "json fault after a huge number": ('{"a": 1e999\n"kind": "Pod"}', "in:2:", "not valid JSON"),
    "json comment": ('{"kind": "Pod",\n/* note */ "a": 1}', "in:2:", "no comments"),
    "second json value": ('{"kind": "Pod"}\n{"kind": "Pod", "a": [', "in:2:", "cut off"),
    "unknown alias": (POD + "  namespace: *b\n", "in:5:", "*b"),
    "alias from another document": ("kind: &k X\n---\nkind: *k\n", "in:3:", "*k"),
    "alias in itself": ("kind: X\na: &a [*a]\n", "in:2:", "*a"),
    "infinity": (POD + "  x: .inf\n", "in:5:", "quotes"),
    "null key": (POD + "  ~: 1\n", "in:5:", "key must be text"),
    "alias bomb": (BOMB, "in:", "aliases expand past the limit of 16 MiB"),
    "deep through aliases": (TOWER, "in:", "limit of 200 levels"),
    "deep flow": ("kind: X\na: " + "[" * 200_000, "in:2:", "limit of 200 levels"),
    "deep block": ("- " * 200_000 + "a\n", "in:1:", "limit of 200 levels"),
    "deep json": ('{"a":' * 200_000, "in:", "nested too deeply"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_refusal_names_the_place_and_the_cause(refusal, case):
    content, place, cause = REFUSALS[case]
    message = refusal(content)
    assert message.startswith(place)
    assert cause in message


@pytest.mark.parametrize("content", ["", " \n", "\ufeff", "---\n# Source: a.yaml\n---\n"])
def test_a_file_without_documents_is_refused(read, content):
    with pytest.raises(EmptyInputError, match=r"^in: the input"):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.yaml: no such file"):
        list(read_file(str(tmp_path / "absent.yaml")))


def test_a_json_dump_cut_anywhere_is_refused(refusal):
    text = json.dumps({"items": [{"a": [1.5, True, None, "é\n"]}], "kind": "List"}, indent=1)
    for end in range(1, len(text)):
        assert "cut off" in refusal(text[:end]), text[:end]


def test_a_yaml_dump_cut_anywhere_in_its_items_is_refused(refusal):
    for end in range(DUMP.index("items:") + len("items:"), len(DUMP) - 1):
        assert "cut off" in refusal(DUMP[:end]), DUMP[:end]


def test_a_file_past_the_size_limit_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(reader, "MAX_FILE_BYTES", len(POD) - 1)
    assert "larger than the limit" in refusal(POD)


def test_nesting_up_to_the_limit_is_read(read):
    depth = yaml_values.MAX_DEPTH - 1
    assert bytes(read("kind: X\na: " + "[" * depth + "]" * depth)[0].items[0]).count(b"[") == depth
