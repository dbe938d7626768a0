"""Ten times the input may cost at most twelve times as much. Counting calls in place of seconds makes that exact."""

import cProfile

import pytest

from benchmarks.growth import FACTOR, ON_A_FILE
from benchmarks.growth_shapes import SHAPES, cluster_of

PODS = 120


@pytest.mark.parametrize("shape", SHAPES)
def test_ten_times_the_cluster_takes_at_most_twelve_times_the_calls(podberth, saved, shape):
    def calls(command, path):
        with cProfile.Profile() as profile:
            assert podberth(*ON_A_FILE[command], "--snapshot", path).status in (0, 1)
        return sum(entry.callcount for entry in profile.getstats())

    small, large = (saved(*cluster_of(shape, pods)) for pods in (PODS, FACTOR * PODS))
    for command in ("audit", "plan-drain", *(["plan-lose-each"] if shape == next(iter(SHAPES)) else [])):
        calls(command, small)  # Imports happen only once.
        assert calls(command, large) <= 12 * calls(command, small), command
