"""Selectors say all that they can, since a match condition slows the API server. test_webhook.py checks the meaning."""

import random

import pytest

from podberth.operator.webhook.selections import pod_selections
from tests.decisions.place import generated
from tests.harness import build
from tests.harness.index import decoded
from tests.operator.place.shapes import POOL

OWNED = {"podSelector": {"matchLabels": {"team": "a"}}, "owners": [{"apiGroup": "batch", "kind": "Job"}]}


def everywhere(labels=None, **spec):
    return build.cluster_policy("p", labels, place=POOL, **spec)


def within(namespace, labels=None):
    return build.policy("p", labels, namespace=namespace, place=POOL)


def outline(*policies):
    """For each selection: the values that its object selector demands, and whether it needs a condition."""
    return [
        ({r.key: r.values for r in each.objects.match_expressions if r.operator == "In"}, bool(each.condition))
        for each in pod_selections(map(decoded, policies))
    ]


@pytest.mark.parametrize(
    ("policies", "expected"),
    [
        ([everywhere()], [({}, False)]),
        ([everywhere({"team": "a", "tier": "db"})], [({"team": ("a",), "tier": ("db",)}, False)]),
        ([everywhere({"team": "b"}), everywhere({"team": "a"})], [({"team": ("a", "b")}, False)]),
        ([within("x", {"app": "a"}), within("y", {"app": "a"})], [({"app": ("a",)}, False)]),
        ([within("x", {"app": "a"}), within("y", {"app": "b"})], [({"app": ("a", "b")}, True)]),
        ([everywhere({"team": "a"}), within("x", {"app": "b"})], [({"team": ("a",)}, False), ({"app": ("b",)}, False)]),
        ([everywhere(match=OWNED)], [({"team": ("a",)}, True)]),
        ([everywhere(exclude=[{"podSelector": {"matchLabels": {"a": "1"}}}])], [({}, True)]),
    ],
)
def test_a_condition_is_left_only_what_selectors_cannot_say(policies, expected):
    assert outline(*policies) == expected


def test_many_different_labels_make_few_selections():
    found = outline(*(everywhere({f"key-{number}": "a"}) for number in range(50)))
    assert found == [*(({f"key-{number}": ("a",)}, False) for number in range(3)), ({}, True)]


def test_no_two_selections_have_the_same_selectors():
    """Webhooks are named after them, and the API server refuses a name twice."""
    rare = [everywhere({key: "1", "k0": "1"}) for key in ("a", "b")]
    colliding = [*(everywhere({f"k{number}": "1"}) for number in range(3)), *rare]
    assert outline(*colliding) == [({f"k{number}": ("1",)}, False) for number in range(3)]

    dice = random.Random(1)
    for _ in range(200):
        policies = [generated.selecting_policy(dice, "p", ["x", "y", "kube-system"]) for _ in range(dice.randint(1, 9))]
        selectors = [(each.namespaces, each.objects) for each in pod_selections(map(decoded, policies))]
        assert len(set(selectors)) == len(selectors)
