"""The sentence in which the page of `plan` says what was asked."""

import pytest

from podberth.cli.plan import PlanFlags
from podberth.cli.render.plan_question import question_in_words

NO_FLAGS = dict.fromkeys(PlanFlags._fields)


@pytest.mark.parametrize(
    ("flags", "change"),
    [
        ({"drained": ["node/a", "zone=b"], "fail_on": ["Down"]}, "drain a and the nodes with zone=b"),
        ({"lost": ["a"], "lose_each": "zone"}, "lose a; lose the nodes of each zone in turn"),
        ({"files": ["/home/me/web.yaml", "charts/", ".", "-"]}, "apply web.yaml and charts and . and standard input"),
        ({"labels": ["a:disk=ssd", "b:disk-"]}, "change a to have the label disk=ssd and b to lose the label disk"),
        ({"taints": ["a:x:NoExecute", "b:x-"]}, "change a to have the taint x:NoExecute and b to lose the taint x"),
        ({"removed": list("abcdefg")}, "remove a and b and c and d and 3 more"),
        ({"batch": 2, "replace": True}, "drain them 2 at a time; add a node like each before its drain"),
        ({"lost": ["a"], "new_flag": 2, "switch": True, "off": False}, "lose a; with --new-flag 2; with --switch"),
    ],
)
def test_every_flag_that_changes_something_is_told(flags, change):
    assert question_in_words(NO_FLAGS | flags) == f"The change: {change}. No selector leaves a workload out."
