"""What a Service is to the replicas: one address for the API server to call."""

import itertools
import threading
from contextlib import contextmanager

from podberth.sandbox.processes import free_port
from tests.harness import build, eventually
from tests.harness.proxy import FaultProxy


class Service(FaultProxy):
    """Each new connection goes to the next of `endpoints`."""

    def __init__(self, start_operator):
        self.endpoints = []
        self._start_operator, self._turns = start_operator, itertools.count()
        super().__init__(None)

    @property
    def _target_port(self):
        return self.endpoints[next(self._turns) % len(self.endpoints)].webhook_port if self.endpoints else 0

    @_target_port.setter
    def _target_port(self, _):
        pass

    def add_replica(self, *args, **options):
        port = free_port()
        addresses = ("--webhook-url", self.url, "--webhook-address", f"127.0.0.1:{port}")
        replica = self._start_operator(*addresses, *args, wait=False, **options)
        replica.webhook_port = port
        first = not self.endpoints
        if first:
            self.endpoints = [replica]
        replica.wait_ready()
        if not first:
            self.endpoints = [*self.endpoints, replica]
        return replica

    def place_everything(self, cluster):
        """A policy is Ready once the leader has it, and a follower's watch may show it a moment later."""
        place_everything(cluster)
        everyone = self.endpoints
        for replica in everyone:
            self.only(replica)
            eventually(lambda: is_placed(cluster))
        self.only(*everyone)

    def only(self, *replicas):
        self.endpoints = list(replicas)
        self.cut()


def place_everything(cluster):
    cluster.apply_policy(build.policy("marker", {"app": "probe"}, place={"nodeSelector": {"placed": "yes"}}))


def is_placed(cluster):
    """Whether a pod that is created now gets the rules of `place_everything`."""
    return cluster.create(build.pod("probe"), dry_run=True)["spec"].get("nodeSelector") == {"placed": "yes"}


@contextmanager
def no_request_missed(cluster, before_each=lambda: None):
    """Submits pods all the while. Under failurePolicy Ignore, a failed request shows as a pod that is not placed."""
    results, done = [], threading.Event()

    def submit():
        while not done.wait(0.03):
            try:
                before_each()
                results.append(is_placed(cluster))
            except Exception as error:
                results.append(error)

    thread = threading.Thread(target=submit)
    thread.start()
    try:
        eventually(lambda: results)
        yield
        count = len(results)
        eventually(lambda: len(results) > count + 5)
    finally:
        done.set()
        thread.join()
    missed = {number: result for number, result in enumerate(results) if result is not True}
    assert not missed, f"of {len(results)} requests, these were missed: {missed}"
