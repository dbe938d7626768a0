"""The tables hold what kubectl 1.32 prints for the same input."""

import json

import pytest

TYPED = {
    **dict.fromkeys(["y", "Y", "yes", "on", "True", "TRUE"], True),
    **dict.fromkeys(["n", "off", "Off"], False),
    **dict.fromkeys(["~", "null", "Null", "NULL"], None),
    "00": 0,
    "-0": 0,
    "+1": 1,
    "0644": 420,
    "-0644": -420,
    "08": 8,
    "0o17": 15,
    "0O17": 15,
    "0X1F": 31,
    "-0x1F": -31,
    "0b11": 3,
    "1_000": 1000,
    "0x_1": 1,
    "1.0": 1,
    "1.": 1,
    "1e3": 1000,
    "1e-999": 0,
    "09.5": 9.5,
    "-.5": -0.5,
    ".5_5": 0.55,
    "1.10": 1.1,
    "768e4": 7680000,
    "1e21": 1e21,
}
TEXT = [
    *["yEs", "tRue", "nULL", "0x-1", "_1", "._5", "768e484764", "1:30", "190:20:30.15", "2001-01-01", "=", "<<"],
    *["2001-01-01T10:00:00Z", "0xFFFFFFFFFFFFFFFFF", "inf", "nan", "10.0.0.1", "100m", "1e", ".e1"],
]
KEYS = {"y": "true", "off": "false", "0644": "420", "1.0": "1", "1.10": "1.1", "1:30": "1:30"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[(f"v: {text}", {"v": value}) for text, value in TYPED.items()],
        *[(f"v: {text}", {"v": text}) for text in TEXT],
        *[(f"{text}: v", {key: "v"}) for text, key in KEYS.items()],
        ("a: {x: 1}\na: {z: 1}", {"a": {"z": 1}}),
        ("a: 1\n<<: {a: 2, b: 3}\nb: 4", {"a": 2, "b": 4}),
        ("<<: [{a: 1}, {a: 2}]", {"a": 1}),
        ("'<<': {a: 1}", {"<<": {"a": 1}}),
        ("items: &l [{a: 1}]\nb: {<<: *l}", {"items": [{"a": 1}], "b": {"a": 1}}),
        ("a: &x 1\nb: &x 2\nc: *x", {"a": 1, "b": 2, "c": 2}),
        ("a: [!foo 1, !!str 1, !!int '3', ! 1, !!float 1]", {"a": ["1", "1", 3, "1", 1]}),
        ("a: |\n  x", {"a": "x\n"}),
    ],
)
def test_yaml_reads_as_in_kubectl(objects, text, expected):
    assert json.dumps(objects(f"kind: X\n{text}")) == json.dumps([{"kind": "X"} | expected])
