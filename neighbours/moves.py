"""What podberth is told, and what it records."""

import pytest

from neighbours.plane import user_of
from tests.harness import build, eventually
from tests.operator.place.shapes import recipe


class Podberth:
    def __init__(self, cluster, operator=None):
        self._cluster, self._operator = cluster, operator

    def stop(self):
        self._operator.kill()

    def enforce(self, *rules):
        self._cluster.apply_policy(build.policy("all", enforce={"rules": list(rules), "after": "0s"}))

    def enforce_by_default(self):
        return self._cluster.apply_policy(build.policy("all", enforce={}))

    def apply(self, name):
        return self._cluster.apply_policy(recipe(name))

    def assert_one_surge(self, rule, asked_by=None):
        """The only PodMove is a surge for this rule, and it succeeded."""
        __tracebackhide__ = True

        def moves():
            return [
                (move["spec"]["rule"], move["spec"].get("requestedBy"), move["spec"]["method"], move["status"]["phase"])
                for move in self._cluster.list("PodMove")
            ]

        eventually(moves, equals=[(rule, asked_by and user_of(asked_by), "Surge", "Succeeded")])


class NoPodberth(Podberth):
    """The control: the same scenes with no operator and no policy."""

    def enforce(self, *rules):
        if rules != ("Drain",):
            pytest.skip("only podberth begins a surge")

    def enforce_by_default(self):
        pytest.skip("only podberth evicts")

    def apply(self, name):
        pass
