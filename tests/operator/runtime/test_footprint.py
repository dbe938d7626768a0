"""A namespace's large objects share one allowance, and past it only that namespace is affected."""

import json

import pytest

from podberth.decisions.limits import json_size
from podberth.decisions.matching import out_of_reach
from podberth.decisions.place.traces import recorded_notes
from podberth.model import names
from podberth.operator.runtime.footprint import Footprint
from tests.harness import build
from tests.harness.index import decoded
from tests.operator.place.shapes import wide_affinity

MANY = range(9000)
LARGE = {
    "affinity": {"affinity": wide_affinity("a", 16, 200)},
    "tolerations": {"tolerations": [{"key": f"taint-{number}", "operator": "Exists"} for number in MANY[:5000]]},
    "labels": {"labels": {f"label-{number}": "some-value" for number in MANY}},
    "claims": {"claims": [f"a-claim-with-the-number-{number}" for number in MANY]},
    "gates": {"schedulingGates": [{"name": f"example.com/gate-{number}"} for number in MANY]},
    "resources": {"requests": {f"example.com/r{number}": "1" for number in MANY[:4000]} | {"cpu": "1"}},
    "annotations": {"annotations": {names.ENFORCE_AFTER: "1" * 200_000}},
    "owners": {"metadata": {"ownerReferences": [{"name": "x" * 200_000, "controller": True}]}},
}


def admit(footprint, obj):
    return footprint.admit(decoded(obj), len(json.dumps(obj)))


def fill(footprint):
    """Ten of these leave about 100 KB."""
    for number in range(10):
        filler = build.pod(f"filler-{number}", annotations={names.ORIGINAL: str(number) * 207_000})
        assert not out_of_reach(admit(footprint, filler))


@pytest.mark.parametrize("part", LARGE)
def test_a_pod_past_the_limit_is_kept_small_and_left_alone_until_there_is_room(part):
    footprint, pod = Footprint("Pod"), build.pod("large", nodeName="n", **LARGE[part])
    fill(footprint)

    kept = admit(footprint, pod)

    assert (out_of_reach(kept), kept.shared.annotations.enforce, kept.node) == (True, "Never", "n")
    assert kept.shared.requests.get("cpu") == decoded(pod).shared.requests.get("cpu")
    assert json_size(kept) < 4096
    assert "2 MiB" in recorded_notes(kept)[0].message
    assert not out_of_reach(admit(footprint, build.pod("ordinary")))
    assert not out_of_reach(admit(footprint, build.pod("large", namespace="other", **LARGE[part])))
    for number in range(2):
        footprint.release("default", f"filler-{number}")
    assert not out_of_reach(admit(footprint, pod))


def test_replicas_and_updates_count_once():
    footprint = Footprint("Pod")
    pods = [build.pod(f"pod-{number % 15}", **LARGE["affinity"]) for number in range(30)]
    assert not any(out_of_reach(admit(footprint, pod)) for pod in pods)


def test_policies_are_limited_in_size_and_number_but_cluster_policies_are_not():
    footprint = Footprint("PlacementPolicy")
    problems = [admit(footprint, build.policy(f"p{number}", place={})).problems for number in range(1025)]
    assert (any(problems[:-1]), "2 MiB" in problems[-1][0]) == (False, True)
    assert not admit(footprint, build.policy("p0", place={"wait": "1s"})).problems
    assert admit(footprint, build.policy("p0", place=LARGE["affinity"])).problems
    assert not admit(footprint, build.cluster_policy("p", place=LARGE["affinity"])).problems


def test_another_kind_is_refused_like_one_that_cannot_be_read():
    footprint = Footprint("DaemonSet")
    with pytest.raises(ValueError, match=r"2 MiB .* DaemonSet"):
        admit(footprint, build.daemon_set("d", affinity=wide_affinity("a", 16, 2500)))


def test_owners_share_an_allowance_too():
    footprint = Footprint("owner")
    footprint.reserve("default", "first", "1" * 1_500_000)
    with pytest.raises(ValueError, match="2 MiB"):
        footprint.reserve("default", "second", "2" * 1_500_000)
    footprint.release_everywhere("first")
    footprint.reserve("default", "second", "2" * 1_500_000)
