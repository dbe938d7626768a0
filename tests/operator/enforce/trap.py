"""Catching the leader in the middle of a write."""

import threading
from contextlib import contextmanager

from tests.harness.webhook import other_webhook


class Trap:
    """A validating webhook. For the app `KIND-WRITE-MOMENT` it holds that write until the leader is frozen."""

    def __init__(self, name_of_write):
        self._name_of_write = name_of_write
        self.caught, self.frozen = set(), threading.Event()

    def allows(self, request):
        app = "-".join(request["name"].split("-")[:3])
        _, write, moment = app.split("-")
        if self.frozen.is_set() or request["dryRun"] or write != self._name_of_write(request):
            return True
        self.caught.add(app)
        self.frozen.wait(30)
        return moment == "after"


@contextmanager
def trap_for(cluster, user, name_of_write):
    trap = Trap(name_of_write)
    with other_webhook(cluster, trap.allows, f"request.userInfo.username == '{user}'"):
        try:
            yield trap
        finally:
            trap.frozen.set()
