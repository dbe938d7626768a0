import pytest

from podberth.model.decoding import DECODERS
from tests.harness import build
from tests.harness.index import decoded


@pytest.mark.parametrize("kind", DECODERS)
def test_null_sections_are_absent_ones(kind):
    raw = b'{"metadata": {"name": "x", "labels": null, "annotations": null}, "spec": null, "status": null}'
    assert DECODERS[kind](raw).name == "x"


@pytest.mark.parametrize("kind", DECODERS)
@pytest.mark.parametrize("raw", [b"", b"[]", b"null", b'{"metadata": {"name": 7}}', b'{"metadata": {"name": "x"'])
def test_what_cannot_be_read_is_a_value_error(kind, raw):
    with pytest.raises(ValueError, match=r"Expected|truncated"):
        DECODERS[kind](raw)


def test_a_node_has_its_room_in_the_schedulers_units():
    body = build.node("n", taints=["a=b:NoExecute"], allocatable={"cpu": "1500m", "memory": "1Ki"}, ready=False)
    node = decoded(body)
    assert (node.allocatable["cpu"], node.allocatable["memory"], node.ready) == (1500, 1024, False)
    assert str(node.taints[0]) == "a=b:NoExecute"
    del body["status"]["allocatable"]
    assert decoded(body).allocatable == node.allocatable


def test_a_null_node_label_is_there_with_an_empty_value():
    node = decoded({"kind": "Node", "metadata": {"name": "n", "labels": {"worker": None}}, "spec": {"taints": None}})
    assert node.labels == {"worker": ""}


def test_a_namespace_always_has_its_name_as_a_label():
    assert decoded({"kind": "Namespace", "metadata": {"name": "a"}}).labels == {"kubernetes.io/metadata.name": "a"}


@pytest.mark.parametrize(
    ("asked", "offered", "single_node", "single_pod"),
    [
        ("ReadWriteOnce", None, True, False),
        ("ReadWriteOnce", ["ReadWriteOnce", "ReadWriteMany"], False, False),
        ("ReadOnlyMany", None, False, False),
        ("ReadWriteOncePod", ["ReadWriteOnce"], False, True),
    ],
)
def test_a_claim_is_as_exclusive_as_its_volume(asked, offered, single_node, single_pod):
    claim = decoded(build.claim("c", access=asked) | {"status": {"accessModes": offered}})
    assert (claim.single_node, claim.single_pod) == (single_node, single_pod)


def test_a_driver_without_a_count_has_no_attach_limit():
    drivers = [{"name": "a", "allocatable": {"count": 0}}, {"name": "b"}, {"name": "c", "allocatable": {}}]
    assert decoded({"kind": "CSINode", "metadata": {"name": "n"}, "spec": {"drivers": drivers}}).by_driver == {"a": 0}


def test_a_daemon_set_knows_whether_its_controller_has_seen_it():
    body = build.daemon_set("d", metadata={"generation": 2})
    assert [decoded(body | {"status": {"observedGeneration": seen}}).observed for seen in (1, 2)] == [False, True]


def test_a_wrong_policy_decodes_with_its_problems():
    policy = decoded(build.policy("p", enforce={"after": "soon"}))
    assert "after" in str(policy.problems)
    assert policy.spec.enforce is None
