"""A file with a policy that can move nothing is refused, but a cluster that has one is still read."""

from tests.harness import build

FUTILE = build.policy("p", enforce={"rules": ["Drain"], "timeout": "0s"})
CLUSTER = [build.node("a"), build.pod("web", nodeName="a")]


def test_a_manifest_is_refused(podberth, saved):
    for args in (["plan", "-f", saved(FUTILE), "--snapshot", saved(*CLUSTER)], ["audit", "--snapshot", saved(FUTILE)]):
        result = podberth(*args)
        assert (result.status, "spec.enforce.timeout: must be more than zero" in result.err) == (2, True)


def test_a_stored_one_is_a_finding(ask):
    stored = FUTILE | {"metadata": {"name": "p", "generation": 1}}
    assert [finding["reason"] for finding in ask([*CLUSTER, stored], "audit")["findings"]] == ["CannotMove"]
