"""A move that does not begin leaves no open record, even if the API server is out of reach for its clean-up."""

from contextlib import contextmanager

import pytest

from tests.harness import eventually
from tests.operator.enforce.apps import App
from tests.operator.enforce.test_killed_leader import name_of_write
from tests.operator.enforce.trap import trap_for


@contextmanager
def cut_off(proxy):
    proxy.refuse()
    before = proxy.connections
    yield
    eventually(lambda: proxy.connections > before)
    proxy.resume()


@pytest.mark.parametrize(
    ("fault", "name"),
    [("429", "surge-handover-before"), ("429", "evict-evict-before"), ("cut", "evict-evict-before")],
)
def test_no_record_stays_open_after_a_refused_first_write(
    cluster, start_operator, identity, proxy, throttle, fault, name
):
    """The trap holds the write in the app's name until the fault is in force, and then denies it."""
    operator = start_operator(server=proxy.url)
    app = App(cluster, name, enforce={"method": "Evict"} if name.startswith("evict") else {}).start()
    with trap_for(cluster, identity.user, name_of_write) as trap:
        app.displace()
        eventually(lambda: name in trap.caught)
        assert app.moves()
        with throttle(identity.user) if fault == "429" else cut_off(proxy):
            cluster.label(app.old_node, app.pool)  # So that no second move follows.
            trap.frozen.set()
            if fault == "429":
                eventually(lambda: operator.metric("podberth_reconcile_errors_total", controller="record"))
        app.await_rest([app.old_node])
    assert app.pods() == app.old
