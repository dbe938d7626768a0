"""With every example policy applied, each still does for its own pods what it does alone."""

from collections import Counter

import pytest

from podberth.decisions.enforce.directives import directive_for
from podberth.decisions.matching import match_policies
from podberth.decisions.place.placement import Stage, place
from podberth.decisions.pools.rules import pooling_policy
from tests.docs.test_examples import documents
from tests.harness import build
from tests.harness.index import index, put

NAMESPACE = "shop"  # The manual's. A file that names none is applied there too, where it meets the most others.
POLICIES = [
    each
    for _, each in documents()
    if isinstance(each, dict) and each.get("kind") in ("PlacementPolicy", "ClusterPlacementPolicy")
]


def name(policy):
    return policy["metadata"]["name"]


def applied(policy):
    """A page that shows a dry run goes on to make it Active."""
    home = {"namespace": NAMESPACE} if policy["kind"] == "PlacementPolicy" else {}
    return policy | {"metadata": home | policy["metadata"], "spec": policy["spec"] | {"mode": "Active"}}


def pod_for(policy):
    """It has what the policy asks for, and nothing else."""
    match = policy["spec"]["match"]
    selector = match.get("podSelector", {})
    labels = {each["key"]: each.get("values", ["x"])[0] for each in selector.get("matchExpressions", ())}
    owners = [
        {"apiVersion": f"{each['apiGroup']}/v1", "kind": each["kind"], "name": each.get("name", "x"), "uid": "x"}
        for each in match.get("owners", ())
    ]
    return build.pod(
        "pod",
        namespace=applied(policy)["metadata"].get("namespace", NAMESPACE),
        labels=labels | selector.get("matchLabels", {}),
        metadata={"ownerReferences": owners[:1]},
    )


def effects(policy, among):
    """What its pod gets under these policies, for each thing that this one asks for."""
    cluster = index(build.node("node"), *map(applied, among))
    pod = put(cluster, pod_for(policy))
    matched = match_policies(pod, cluster)
    [own] = (each for each in matched.policies if each.name == name(policy))
    found = {}
    for rule in own.spec.enforce.rules if own.spec.enforce else ():
        directive = directive_for(rule, pod, matched.policies)
        found[rule] = directive.mode, directive.after, directive.protect, directive.settings.windows
        found[rule] += directive.settings.method, directive.settings.timeout, directive.settings.scale_up
    if own.pools:
        found["pools"] = pooling_policy(matched.placing).pools
    if rules := own.spec.place:
        placement = place(pod, matched.placing, cluster, Stage.RELEASE, pod.created + 3600).placement
        found["nodeSelector"] = {key: placement.node_selector.get(key) for key in rules.node_selector}
        for field in ("follow", "inherit_from"):
            asked = (getattr(each.spec.place, field) for each in matched.placing)
            found[field] = getattr(rules, field) and next(filter(None, asked))
    return found


def test_no_two_examples_have_one_name():
    """A page may show a file of examples/ once more, unchanged."""
    distinct = [each for number, each in enumerate(POLICIES) if each not in POLICIES[:number]]
    assert len(distinct) > 15
    assert [each for each, count in Counter(map(name, distinct)).items() if count > 1] == []


@pytest.mark.parametrize("policy", POLICIES, ids=name)
def test_no_other_example_overrides_it(policy):
    assert effects(policy, POLICIES) == effects(policy, [policy])


def test_a_policy_that_swallows_another_is_noticed():
    own = build.policy("web", {"app": "web"}, enforce={})
    wider = build.policy("all", enforce={"after": "1h"})
    assert effects(own, [own, wider]) != effects(own, [own])
