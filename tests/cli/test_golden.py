"""The text output, from a snapshot in format version 1. UPDATE_GOLDEN=1 rewrites the files."""

import json
import os
import random
from pathlib import Path

import pytest

from tests.cli.dumps import DATA, SHOP

GOLDEN = Path(__file__).parent / "golden"
COMMANDS = {
    "audit": ["audit"],
    "audit-selected": ["audit", "-n", "shop", "-l", "app in (db,cache)"],
    "explain-stuck": ["explain", "deploy/trainer"],
    "explain-broken": ["explain", "deployment", "web"],
    "explain-cron-job": ["explain", "cj/nightly"],
    "explain-daemon-set": ["explain", "ds/db-agent"],
    "explain-pod": ["explain", "db-0"],
    "explain-away-from-volume": ["explain", "po/backup"],
    "explain-policy": ["explain", "plp/nightly"],
    "explain-manifest": ["explain", "-f", DATA / "change.yaml"],
    "plan-manifest": ["plan", "-f", DATA / "change.yaml"],
    "plan-label": ["plan", "--label", "node-2:disk-", "--label", "node-4:disk=ssd"],
    "plan-remove-node": ["plan", "--remove-node", "node-3"],
    "plan-drain": ["plan", "--drain", "topology.kubernetes.io/zone=zone-a", "--drain", "node-3"],
    "plan-lose-each": ["plan", "--lose-each", "topology.kubernetes.io/zone"],
    "plan-markdown": ["plan", "--drain", "node-2", "-o", "markdown"],
    "plan-nothing": ["plan", "--label", "node-4:colour=blue"],
}


@pytest.mark.parametrize("name", COMMANDS)
def test_the_text_is_as_recorded(podberth, name):
    result = podberth(*COMMANDS[name], "--snapshot", SHOP)
    text, path = f"{result.out}--- stderr\n{result.err}--- exit {result.status}\n", GOLDEN / f"{name}.txt"
    if os.environ.get("UPDATE_GOLDEN"):
        path.write_text(text)
    assert text == path.read_text()


def test_no_answer_depends_on_the_order_of_the_objects(podberth, tmp_path):
    snapshot = json.loads(SHOP.read_text())
    assert snapshot["podberthSnapshot"]["version"] == 1
    random.Random(1).shuffle(snapshot["items"])
    shuffled = tmp_path / "shuffled.json"
    shuffled.write_text(json.dumps(snapshot))
    for command in COMMANDS.values():
        answers = [podberth(*command, "--snapshot", file, "-o", "json").json() for file in (SHOP, shuffled)]
        assert answers[0] == answers[1], command
