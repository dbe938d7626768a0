"""Where several pods each need a fix of their own, "or" never stands between those fixes."""

import pytest

from tests.cli.dumps import deployed, members_without_nodes
from tests.harness import build


def labels_of(text):
    """The first word of each line of a finding or a fix."""
    return [line.split()[0] for line in text.splitlines() if line.startswith("  ") and not line.startswith(" " * 5)]


def test_the_terminal_gives_each_fix_under_its_finding(podberth, saved, ask):
    objects = members_without_nodes("db", "bcd")
    lines = podberth("audit", "--snapshot", saved(*objects)).out.splitlines()[3:]
    expected = []
    for finding in ask(objects, "audit")["findings"]:
        expected.append([finding["rule"], finding["message"]])
        expected += (["or" if position else "fix", fix["text"]] for position, fix in enumerate(finding["fixes"]))
    assert [line.split(maxsplit=1) for line in lines] == expected
    assert [label for label, _ in expected].count("fix") == 3


def test_findings_that_are_left_out_do_not_seem_to_share_a_fix(podberth, saved):
    dump = saved(*members_without_nodes("db", "bcdef"))
    assert podberth("audit", "--snapshot", dump).out.endswith("and 2 more; -o wide lists them with their fixes\n")
    assert labels_of(podberth("audit", "-o", "wide", "--snapshot", dump).out).count("fix") == 5


@pytest.mark.parametrize(("zones", "rest"), [("bcd", ""), ("bcdef", "; and for 2 more, see the findings")])
def test_the_fix_of_a_workload_mends_all_its_stuck_pods(ask, zones, rest):
    answer = ask(members_without_nodes("db", zones), "explain", "sts/db")
    own = [f"for {finding['name']}, {finding['fixes'][0]['text']}" for finding in answer["findings"][:3]]
    assert answer["fixes"] == [{"text": "; and ".join(own) + rest, "commands": []}]
    assert answer["fix"] == answer["fixes"][0]["text"]


def test_replicas_with_the_same_advice_keep_its_alternatives(ask):
    objects = [build.node("a", taints=["team=x:NoSchedule"]), *deployed("web", [None, None])]
    answer = ask(objects, "explain", "deploy/web")
    assert answer["fixes"] == answer["findings"][0]["fixes"]
    assert len(answer["fixes"]) > 1
