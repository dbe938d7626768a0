"""The tables hold what kubectl 1.32 prints for the same input."""

import json
import random

import msgspec
import pytest
import yaml

from podberth.cli.files import InputError
from podberth.cli.files.yaml_exact import ExactLoader, YamlProblem
from podberth.cli.files.yaml_fast import DECLINED, FastLoader
from podberth.cli.files.yaml_stream import parse_yaml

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
    "0b-1": -1,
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
KEYS = {"y": "true", "off": "false", "0644": "420", "1.0": "1", "1.10": "1.1", "768e4": "7.68e+06", "1:30": "1:30"}
KEYS |= {"123456789.123": "1.2345679e+08", "1.5e-7": "1.5e-07", "-0.0": "-0"}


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
        ("a: &x 1\nb: &x 2\nc: *x", {"a": 1, "b": 2, "c": 2}),
        ("a: [!foo 1, !!str 1, !!binary aGk=, !!int '3', ! 1, !!float 1]", {"a": ["1", "1", "hi", 3, "1", 1]}),
        ("a: |\n  x", {"a": "x\n"}),
    ],
)
def test_yaml_reads_as_in_kubectl(objects, text, expected):
    assert json.dumps(objects(f"kind: X\n{text}")) == json.dumps([{"kind": "X"} | expected])


TAME = ["a", "web-0", "b c", "7", "true", "null", "{}", "[]", "'y'", '"1e3"', "10.0.0.1", "f:x", 'k:{"a":1}', "."]
ODD = [*TYPED, *TEXT, "|", "|-", ">", "|2", "'", '"', "'a", 'a"', "&x y", "*x", "!!str 1", "[y]", "{y: 1}", "? y", ""]
ODD += ["y # c", "abcdefg # c", "- y", "-", "a: y", "y ", "\ty", "a\u2028b: y", "a\x85", "é", "2001-1-1", "1:00:00Z"]


def scalar(rng):
    roll = rng.random()
    if roll < 0.05:
        return "".join(rng.choices("0123456789_.:+-eExXob", k=rng.randint(1, 5)))
    return rng.choice(ODD if roll < 0.17 else TAME)


def block(rng, indent, depth=0):
    """Mostly well-formed lines, with odd scalars in every position."""
    lines, is_list = [], rng.random() < 0.3
    for _ in range(rng.randint(1, 3)):
        lead = " " * indent + ("-" if is_list else f"{scalar(rng)}:")
        roll = rng.random()
        if depth < 2 and roll < 0.35:
            opening = rng.choice(["", "", "", " |", " >-", " 'a", " a"])
            lines += [lead + opening, *block(rng, indent + 2, depth + 1)]
        elif roll < 0.45:
            lines += [f"{lead} {scalar(rng)}", " " * rng.randint(0, indent + 2) + scalar(rng)]
        else:
            lines.append(f"{lead} {scalar(rng)}")
    return lines


def exactly(text):
    try:
        return msgspec.json.encode(ExactLoader(len(text)).load(text))
    except YamlProblem:
        return None


def test_whatever_the_fast_loader_accepts_it_reads_like_the_exact_one(seed=1, rounds=6000):
    rng, fast, accepted = random.Random(seed), FastLoader(), 0
    for _ in range(rounds):
        text = "\n".join([*block(rng, 0), ""]).encode()
        if (value := fast.load(text)) is not DECLINED:
            accepted += 1
            assert msgspec.json.encode(value) == exactly(text), text
    assert rounds / 5 < accepted < rounds * 4 / 5


def test_a_list_read_item_by_item_equals_the_list_read_whole(seed=2, rounds=1500):
    rng, accepted = random.Random(seed), 0
    for _ in range(rounds):
        indent = rng.choice([0, 2])
        items = ["\n".join(block(rng, indent + 2, depth=1))[indent + 2 :] for _ in range(rng.randint(1, 3))]
        text = ("items:\n" + "".join(f"{' ' * indent}- {item}\n" for item in items) + "kind: List\n").encode()
        try:
            (parsed,) = parse_yaml("in", text)
        except InputError:
            assert exactly(text) is None, text
        else:
            accepted += 1
            assert bytes(parsed.whole()) == exactly(text), text
    assert accepted > rounds / 10


def test_a_dumped_pod_takes_the_fast_path():
    text = b"""\
- metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"kind":"Pod","spec":{"x": [1e3]}}
    creationTimestamp: "2026-01-01T00:00:00Z"
    labels:
      pod-template-hash: 768e484764
    managedFields:
    - fieldsV1:
        k:{"name":"web"}:
          .: {}
    uid: 0b1c2d3e-0000-4000-8000-000000000000
  spec:
    args:
    - --port=80
    - -v
    defaultMode: 420
  status:
    message: '0/3 nodes are available: 3 Insufficient cpu. preemption: 0/3 nodes
      are available: 3 No preemption victims found for incoming pod.'
    podIP: 10.0.0.1
"""
    assert FastLoader().load(text) == yaml.safe_load(text)
