"""What `move` makes of its command line, before it asks a cluster."""

import pytest

from podberth.cli.move.selection import parse_order


@pytest.mark.parametrize(
    ("words", "targets"),
    [
        ("web-1", [("Pod", "web-1")]),
        ("web-1 web-2", [("Pod", "web-1"), ("Pod", "web-2")]),
        ("deploy web api", [("Deployment", "web"), ("Deployment", "api")]),
        ("deployment.apps/web sts/db", [("Deployment", "web"), ("StatefulSet", "db")]),
    ],
)
def test_targets_are_written_as_for_kubectl(words, targets):
    assert parse_order(words.split(), (), None, None, "10m", evict=False, force=False).targets == targets


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ("", "say what to move"),
        ("-A", "say what to move"),
        ("pods", "name the Pod"),
        ("deploy --from a", "name the Deployment"),
        ("policy/p", "has no pods to move"),
        ("deplyo/web", "did you mean deploy"),
        ("web --to a --from a", "both name a"),
        ("web --to a=b=c", "--to:"),
        ("web --timeout 0s", "at least 1s"),
        ("web --timeout soon", "--timeout:"),
    ],
)
def test_a_mistake_is_named(podberth, args, words):
    result = podberth("move", *args.split())
    assert (result.status, words in result.err) == (2, True), result.err
