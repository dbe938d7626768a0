"""A placed pod that comes through admission again loses what podberth gave it, and nothing else."""

import json
import random

import pytest

from podberth.decisions.place.placement import Stage, as_first_submitted, place
from podberth.decisions.place.traces import trace
from podberth.model import names
from podberth.operator.runtime.patches import plain
from tests.decisions.place import generated
from tests.decisions.place.test_decisions import DATA, NODES, PINNED, STORAGE, controlled_by, user
from tests.decisions.place.test_properties import essence
from tests.harness import build
from tests.harness.index import decoded, index

CLUSTER = index(*NODES, *STORAGE, user("app", "n1", "data"))


def saved(pod, rules):
    """The pod as it is stored once a policy has placed it."""
    own = decoded(pod)
    outcome = place(own, [decoded(build.policy("p", place=rules))], CLUSTER, Stage.ADMISSION)
    annotations = pod["metadata"].get("annotations", {}) | trace(own, outcome)
    annotations[names.ORIGINAL] = json.dumps(plain(own.shared.placement))
    return pod | {
        "metadata": pod["metadata"] | {"annotations": annotations},
        "spec": pod["spec"] | plain(outcome.placement),
    }


def test_any_pod_comes_back_to_its_own_rules_and_keeps_a_later_edit():
    dice = random.Random(5)
    for _ in range(200):
        pod = build.pod("pod", **DATA, **generated.placement(dice, of_pod=True))
        stored = saved(pod, generated.placement(dice))
        for each in (pod, stored):
            each["spec"]["nodeSelector"] = each["spec"].get("nodeSelector", {}) | {"edited": "yes"}
        again = as_first_submitted(decoded(stored), CLUSTER)
        assert essence(again.shared.placement) == essence(decoded(pod).shared.placement), stored


@pytest.mark.parametrize(
    ("pod", "stored", "restored"),
    [
        (DATA | {"restartPolicy": "Never"}, "true", None),
        (DATA | {"restartPolicy": "OnFailure"}, "true", None),
        (DATA | {"restartPolicy": "Never", "annotations": {names.DO_NOT_DISRUPT: "false"}}, "false", "false"),
        (DATA, None, None),
        ({"restartPolicy": "Never"}, None, None),
    ],
    ids=["never restarts", "restarts on failure", "has its own", "runs for ever", "is not pinned"],
)
def test_only_a_pinned_pod_that_runs_to_completion_is_kept_from_karpenter(pod, stored, restored):
    placed = decoded(saved(build.pod("pod", **pod), {}))
    assert placed.shared.annotations.do_not_disrupt == stored
    assert as_first_submitted(placed, CLUSTER).shared.annotations.do_not_disrupt == restored


@pytest.mark.parametrize(
    ("metadata", "stays"), [({}, False), (controlled_by("StatefulSet"), True), ({"name": ""}, True)]
)
def test_the_annotation_of_the_first_version_counts_unless_it_was_copied_into_a_template(metadata, stays):
    marks = {names.ORIGINAL: "{}", names.PINNED_TO: "n1", names.PLACED_BY: "p"}
    pod = decoded(build.pod("pod", annotations=marks, affinity=PINNED, nodeSelector={"a": "b"}, metadata=metadata))
    assert bool(plain(as_first_submitted(pod, CLUSTER).shared.placement)) == stays
