"""The flags of `plan --pack`, and its answer in each form."""

import json

import pytest

from tests.cli.dumps import deployed, running
from tests.harness import build

CLUSTER = [*map(build.node, "abc"), running("bare", "a"), *deployed("web", "abbc", requests={"cpu": "6"})]


def test_json(ask):
    answer = ask(CLUSTER, "plan", "--pack")
    pack = answer["pack"]
    assert answer["summary"] == "1 of 3 nodes can be emptied in 1 move. That leaves 2, and no fewer can do."
    assert (answer["status"], pack["nodes"], pack["moves"], pack["lowerBound"]) == (1, ["c"], 1, 2)
    assert [(a["name"], a["node"], a["to"], a["method"]) for a in answer["actions"]] == [("web-3", "c", "a", "Surge")]
    assert (answer["nodes"], answer["workloads"][0]["outcome"]) == ([{"name": "c", "change": "emptied"}], "Moves")
    assert [(each["before"]["cpu"], each["after"]["cpu"]) for each in pack["load"]] == [(38, 75), (75, 75), (38, 0)]
    assert ask(CLUSTER, "plan", "--drain", "c")["pack"] is None


@pytest.mark.parametrize("output", ["text", "markdown"])
def test_text_and_markdown_have_the_pins_and_the_commands(podberth, saved, output):
    out = podberth("plan", "--pack", "--snapshot", saved(*CLUSTER), "-o", output).out
    assert "default/bare cannot leave: no controller would replace it." in out
    assert {"kubectl cordon c", "podberth move --from c -A"} <= set(map(str.strip, out.splitlines()))


def test_the_exit_status_says_whether_a_node_can_go(ask):
    assert ask([build.node("a"), *deployed("web", "a")], "plan", "--pack")["status"] == 0
    assert ask([*map(build.node, "ab"), *deployed("web", "a")], "plan", "--pack")["status"] == 1
    assert ask(CLUSTER, "plan", "--pack", "--fail-on", "Down")["status"] == 0


def test_a_manifest_is_applied_first_and_then_no_commands_are_given(ask):
    pack = ask(CLUSTER, "plan", "--pack", manifests=[build.deployment("web", 4, requests={"cpu": "2"})])["pack"]
    assert (pack["nodes"], pack["lowerBound"], pack["commands"]) == (["b", "c"], 1, [])
    pack = ask(CLUSTER, "plan", "--pack", manifests=[build.deployment("more", 2, requests={"cpu": "6"})])["pack"]
    assert (pack["nodes"], pack["lowerBound"]) == ([], 3)


def test_what_a_change_breaks_is_in_the_summary(ask):
    answer = ask(CLUSTER, "plan", "--pack", "--remove-node", "a")
    assert answer["summary"].startswith("No node can be emptied.") and "1 Lost" in answer["summary"]


@pytest.mark.parametrize("flags", [["--drain", "a"], ["--lose-each", "zone"], ["--batch", "2"], ["-l", "app=web"]])
def test_a_flag_that_it_cannot_honour_is_refused(podberth, flags):
    result = podberth("plan", "--pack", *flags)
    assert (result.status, f"--pack cannot be combined with {flags[0]}" in result.err) == (2, True)


def test_nodes_do_not_pass_for_empty_because_their_pods_were_not_read(podberth, saved):
    result = podberth("plan", "--pack", "--snapshot", saved(*map(build.node, "ab")))
    assert (result.status, result.out, "--pack needs every pod" in result.err) == (2, "", True)


def test_odd_objects_stop_nothing(ask):
    odd = [
        build.node("bare") | {"status": {}},
        running("lost", "deleted"),
        *deployed("web", ["a", "b", None, "deleted"]),
    ]
    overcommitted = deployed("large", "ccc", requests={"cpu": "8", "example.com/gone": "1"})
    pack = ask([*map(build.node, "abc"), *odd, *overcommitted], "plan", "--pack")["pack"]
    assert "bare" in pack["nodes"] and "c" not in pack["nodes"] and pack["lowerBound"] <= len(pack["remaining"])


def test_a_partial_answer_has_no_commands(podberth, tmp_path):
    page = {"apiVersion": "v1", "kind": "List", "metadata": {"continue": "more"}, "items": CLUSTER}
    (dump := tmp_path / "page.json").write_text(json.dumps(page))
    answer = podberth("plan", "--pack", "--snapshot", dump, "-o", "json").json()
    assert (answer["pack"]["nodes"], answer["pack"]["commands"], len(answer["gaps"])) == (["c"], [], 1)
