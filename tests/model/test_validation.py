"""The offline check. test_crds.py holds the API server to the same cases."""

from copy import deepcopy

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from podberth.model.decoding import decode_policy
from podberth.model.validation import policy_problems
from tests.model import policy_cases as cases


@pytest.mark.parametrize("policy", cases.RIGHT)
def test_a_right_policy_has_no_problem(policy):
    assert policy_problems(policy) == []


@pytest.mark.parametrize(("policy", "path"), cases.WRONG)
def test_a_wrong_policy_has_one_problem_that_starts_with_the_field(policy, path):
    assert [problem.split(": ")[0] for problem in policy_problems(policy)] == [path]


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (cases.place("{nodeSelecter: {}}", ".nodeSelecter"), "unknown field; did you mean nodeSelector?"),
        (cases.place("{colour: red}", ".colour"), "unknown field"),
        (cases.place("{nodeSelector: {a: true}}", ".nodeSelector.a"), "must be a string, not true; put it in quotes"),
        (cases.place("{tolerations: {key: a}}", ".tolerations"), "must be a list, not a mapping"),
        (
            cases.enforce("{evict: always}", ".evict"),
            'must be one of IfReplaceable, Always, not "always"; did you mean Always?',
        ),
        (
            cases.spreads(f"[{{{cases.HARD}}}, {{{cases.HARD}}}]", "[1]"),
            "repeats the topologyKey and whenUnsatisfiable of entry 0",
        ),
    ],
)
def test_a_problem_says_what_to_do(case, message):
    policy, path = case
    assert policy_problems(policy) == [f"{path}: {message}"]


def test_every_problem_is_reported_at_once():
    policy = cases.policy({"match": {"owners": [{}]}, "mode": "On", "enforce": {"after": 5}}) | {"specs": {}}
    assert [problem.split(": ")[0] for problem in policy_problems(policy)] == [
        "specs",
        "spec.match.owners[0].apiGroup",
        "spec.match.owners[0].kind",
        "spec.mode",
        "spec.enforce.after",
    ]


@pytest.mark.parametrize(
    ("change", "path"),
    [({"apiVersion": "podberth.dev/v1"}, "apiVersion"), ({"kind": ["a"]}, "kind"), ({"metadata": None}, "metadata")],
)
def test_the_head_of_a_policy_is_checked(change, path):
    assert [problem.split(": ")[0] for problem in policy_problems(cases.RIGHT[0] | change)] == [path]


def test_what_a_cluster_adds_is_no_problem():
    metadata = {"name": "p", "namespace": "shop", "uid": "1", "managedFields": [{}]}
    assert policy_problems(cases.RIGHT[0] | {"metadata": metadata, "status": {"matchedPods": 1}}) == []


def test_a_valid_policy_decodes_and_no_field_of_it_is_lost():
    def leaves(value, path=()):
        if not isinstance(value, dict | list):
            return {(*path, value)} if value is not None else set()
        children = value.items() if isinstance(value, dict) else enumerate(value)
        return {leaf for key, child in children for leaf in leaves(child, (*path, key))}

    def in_full(value):
        if isinstance(value, msgspec.Struct):
            return {each.encode_name: in_full(getattr(value, each.name)) for each in msgspec.structs.fields(value)}
        return [in_full(item) for item in value] if isinstance(value, tuple) else value

    valid = [policy for policy in cases.RIGHT + cases.generated_policies(100, seed=3) if not policy_problems(policy)]
    assert len(valid) > len(cases.RIGHT)
    for policy in valid:
        assert leaves(policy["spec"]) <= leaves(in_full(decode_policy(msgspec.json.encode(policy)).spec))


def test_the_policy_is_left_as_it_was():
    policies = cases.generated_policies(100, seed=1)
    before = deepcopy(policies)
    for policy in policies:
        policy_problems(policy)
    assert policies == before


_KEYS = st.sampled_from(["match", "place", "enforce", "nodeSelector", "tolerations", "key", "rules", "priority", 1])
_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3) | st.dates(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_KEYS, inner, max_size=3),
)


@given(_VALUES)
def test_any_yaml_gets_a_verdict(spec):
    assert all(problem.startswith("spec") for problem in policy_problems(cases.policy(spec)))
