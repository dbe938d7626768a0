"""A policy under which nothing can move is refused, unless an earlier release has stored it."""

import copy

import pytest

from tests.harness import ApiError, build, condition, eventually
from tests.model.test_crds import refusal

POOL = {"nodeSelector": {"pool": "a"}}
FUTILE = build.policy("p", place=POOL, enforce={"rules": ["Drain"], "method": "Evict"})


def store_as_an_earlier_release(cluster, crds):
    lenient = copy.deepcopy(crds[0])
    spec = lenient["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    del spec["properties"]["enforce"]["x-kubernetes-validations"]
    try:
        cluster.install_crds([lenient])
        eventually(lambda: refusal(cluster, FUTILE), equals="")
        return cluster.create(FUTILE)
    finally:
        cluster.install_crds(crds[:1])
        eventually(lambda: refusal(cluster, FUTILE | {"metadata": {"name": "new"}}))


def test_a_stored_one_still_places_and_says_that_it_moves_nothing(cluster, crds, start_operator):
    policy = store_as_an_earlier_release(cluster, crds)
    start_operator()
    eventually(lambda: condition(cluster.get(policy)).get("reason"), equals="CannotMove")
    assert "spec.enforce.method: must not be Evict" in condition(cluster.get(policy))["message"]
    assert cluster.create(build.pod("pod"))["spec"]["nodeSelector"] == POOL["nodeSelector"]

    cluster.patch(policy, {"spec": {"priority": 1}})
    with pytest.raises(ApiError, match="must not be Evict"):
        cluster.patch(policy, {"spec": {"enforce": {"after": "1s"}}})
    cluster.patch(policy, {"spec": {"enforce": {"method": "Auto"}}})
    eventually(lambda: condition(cluster.get(policy))["reason"], equals="Active")
