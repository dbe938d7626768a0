"""The list splitter gives the same items as parsing the whole list, and gives them early."""

import json

import msgspec
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from podberth.kube.listing import ListSplitter
from podberth.kube.resources import CLUSTER_POLICIES, PODS
from tests.harness import build

KEYS = st.sampled_from(["metadata", "items", "apiVersion", "a-b", 'x"items'])
DECOYS = st.sampled_from([',{"metadata":', '"items":[{"metadata":', "]}", "\\", "é", 1, None])
VALUES = st.recursive(DECOYS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner), max_leaves=8)
ITEMS = st.lists(st.dictionaries(KEYS, VALUES, max_size=3), max_size=6)


def split(data, size):
    splitter = ListSplitter()
    early = [item for start in range(0, len(data), size) for item in splitter.feed(data[start : start + size])]
    rest, metadata = splitter.finish()
    return (
        [json.loads(bytes(item)) for item in early],
        [json.loads(bytes(item)) for item in rest],
        metadata.resource_version,
    )


def encode(items, metadata_first=True, indent=None):
    fields = [("metadata", {"resourceVersion": "7"}), ("items", items)]
    body = dict(fields if metadata_first else reversed(fields))
    return json.dumps(body, separators=(",", ":"), indent=indent, ensure_ascii=False).encode()


@given(ITEMS, st.integers(1, 200), st.booleans(), st.sampled_from([None, None, 1]))
@example([{"a-b": {"items": [{"metadata": 1}, {"metadata": 2}]}}], 1, True, None)
def test_any_list_in_any_chunks_gives_its_items(items, size, metadata_first, indent):
    early, rest, version = split(encode(items, metadata_first, indent), size)
    assert (early + rest, version) == (items, "7")


@given(ITEMS, st.data())
def test_a_list_that_is_cut_off_is_never_taken_as_whole(items, data):
    whole = encode(items)
    with pytest.raises(msgspec.DecodeError):
        split(whole[: data.draw(st.integers(0, len(whole) - 1))], 16)


@pytest.mark.parametrize("cached", [False, True], ids=["consistent", "cached"])
@pytest.mark.parametrize("resource", [PODS, CLUSTER_POLICIES], ids=["built-in", "custom"])
def test_the_api_servers_lists_are_streamed(crds, cluster, connect, background, resource, cached):
    volumes = [{"name": "v", "configMap": {"name": "c", "items": [{"key": k, "path": k} for k in "ab"]}}]
    for name in "abcdefgh":
        cluster.create(build.pod(name, volumes=volumes) if resource is PODS else build.cluster_policy(name, enforce={}))
    newest = cluster.get(resource.kind, "h")["metadata"]["resourceVersion"]
    params = {"resourceVersion": newest, "resourceVersionMatch": "NotOlderThan"} if cached else {}
    data = background.run(connect().request("GET", resource.path(cluster.namespace), params=params)).body

    early, rest, _ = split(data, 256)

    assert early + rest == json.loads(data)["items"]
    assert (len(early), len(rest)) == (7, 1)
