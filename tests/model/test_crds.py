"""The CRDs on the real API server: what they refuse, what they fill in, and how kubectl shows them."""

import json
import re

import pytest
import yaml

from podberth.model.validation import policy_problems
from tests.harness import ApiError, build, eventually
from tests.model import policy_cases as cases

pytestmark = pytest.mark.usefixtures("crds")


def refusal(cluster, body):
    """Why the API server would refuse to create it, or "". Unknown fields count, as they do with kubectl."""
    path = cluster.resource(body["kind"]).path(cluster.namespace)
    try:
        cluster.request("POST", path, body, {"dryRun": "All", "fieldValidation": "Strict"})
    except ApiError as error:
        assert error.status in (400, 422), error
        return str(error)
    return ""


def pod_placed_by(cluster, policy):
    """A pod with the stored policy's placement fields, and with every label that matchLabelKeys can draw in."""
    place = cluster.create(policy, dry_run=True)["spec"].get("place", {})
    fields = ("nodeSelector", "tolerations", "affinity", "topologySpreadConstraints")
    lists = re.findall(r'atchLabelKeys": (\[.*?\])', json.dumps(place))
    labels = {key: "x" for keys in lists for key in json.loads(keys)}
    return build.pod("p", labels=labels, **{name: place[name] for name in fields if name in place})


def test_right_policies_are_accepted_and_make_valid_pods(cluster):
    for policy in cases.RIGHT:
        assert refusal(cluster, policy) == "", policy
        assert refusal(cluster, pod_placed_by(cluster, policy)) == "", policy


def test_wrong_policies_are_refused_with_the_field_named(cluster):
    answers = [(path, refusal(cluster, policy)) for policy, path in cases.WRONG]
    assert [(path, answer) for path, answer in answers if not re.search(re.escape(path) + '[:" ]', answer)] == []


def test_the_offline_check_agrees_on_generated_policies_and_the_accepted_make_valid_pods(cluster):
    accepted = 0
    for policy in cases.generated_policies(400, seed=2):
        answer, problems = refusal(cluster, policy), policy_problems(policy)
        assert bool(answer) == bool(problems), (answer, problems, policy)
        if not answer:
            accepted += 1
            assert refusal(cluster, pod_placed_by(cluster, policy)) == "", policy
    assert 100 < accepted < 300


def test_kubectl_apply_says_what_is_wrong(cluster):
    expected = [
        (cases.place("{nodeSelecter: {a: b}}"), 'unknown field "spec.place.nodeSelecter"'),
        (cases.place("{nodeSelector: {a: b, pool name: c}}"), "the key 'pool name' must be a label key"),
        (cases.match("{namespaceSelector: {}}"), "is only for a ClusterPlacementPolicy"),
        (cases.after("1d"), "must be a duration such as 30s"),
    ]
    policies = yaml.safe_dump_all(policy for (policy, _), _ in expected)
    result = cluster.kubectl("apply", "-f", "-", stdin=policies, check=False)
    assert result.returncode == 1
    assert [message for _, message in expected if message not in result.stderr] == [], result.stderr
    assert cluster.list("PlacementPolicy") == []


def test_a_namespace_selector_is_refused_even_when_the_client_lets_fields_be_pruned(cluster):
    with pytest.raises(ApiError, match=r"spec\.match\.namespaceSelector"):
        cluster.create(cases.match("{namespaceSelector: {matchLabels: {a: b}}}")[0])


def test_defaults_are_filled_in(cluster):
    policy = cluster.create(build.policy("p", place={"follow": {"podSelector": {}}}, enforce={}))
    assert policy["spec"] == {
        "match": {},
        "mode": "Active",
        "priority": 0,
        "place": {
            "follow": {"podSelector": {}, "topologyKey": "kubernetes.io/hostname"},
            "followVolumes": True,
            "onConflict": "Yield",
            "wait": "2m",
        },
        "enforce": {
            "after": "30s",
            "evict": "IfReplaceable",
            "method": "Auto",
            "timeout": "10m",
            "scaleUp": False,
            "rules": ["NodeSelector", "NodeAffinity", "PodAffinity", "PodAntiAffinity", "Policy"],
        },
    }


@pytest.mark.parametrize(("make", "short_name"), [(build.policy, "plp"), (build.cluster_policy, "cplp")])
def test_kubectl_get_shows_the_status(cluster, make, short_name):
    policy = cluster.create(make("p", place={}))
    status = {"matchedPods": 7, "violations": 2, "conditions": [{"type": "Ready", "status": "True"}]}
    assert cluster.patch(policy, {"status": status}, subresource="status")["metadata"]["generation"] == 1
    head, row = (line.split() for line in cluster.kubectl("get", short_name).stdout.splitlines())
    assert head == ["NAME", "MODE", "READY", "MATCHED", "VIOLATIONS", "AGE"]
    assert row[:5] == ["p", "Active", "True", "7", "2"]


def test_kubectl_explain_reaches_the_deepest_fields(cluster):
    field = f"placementpolicy.spec.place.affinity.podAffinity.{cases.PREFERRED}.podAffinityTerm.labelSelector"
    text = eventually(lambda: cluster.kubectl("explain", field, check=False).stdout)
    assert "Requirements on labels" in text
    assert "<no description>" not in text


def test_every_field_has_a_description(crds):
    def undescribed(schema, path):
        below = schema.get("items", schema).get("properties", {})
        found = [each for name, child in below.items() for each in undescribed(child, f"{path}.{name}")]
        return found if schema.get("description") else [path, *found]

    for definition in crds:
        # Kubernetes describes metadata itself, and refuses a description there.
        assert undescribed(definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"], "") == [".metadata"]


def test_a_server_side_apply_replaces_the_default_rules(cluster, crds):
    cluster.apply(build.policy("web", enforce={"after": "0s"}))
    narrowed = cluster.apply(build.policy("web", enforce={"after": "0s", "rules": ["Drain"]}))
    assert narrowed["spec"]["enforce"]["rules"] == ["Drain"]
