"""Fixtures for tests on the real control plane. tests/harness/__init__.py describes them."""

import os
from functools import partial
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from podberth.model.crds import custom_resource_definitions
from tests.harness.cluster import HarnessCluster
from tests.harness.control_plane import ControlPlane
from tests.harness.launcher import QuickOperator
from tests.harness.proxy import FaultProxy
from tests.harness.throttle import throttled

# The same examples on every run, however busy the machine is.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# The control plane spends some memory to collect its garbage less often.
os.environ.setdefault("GOGC", "300")

_REPORTS = pytest.StashKey[dict]()
_TRACEBACK_MARKS = ("Traceback (most recent call last)", '"exc_type"')


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and report.when != "teardown":
        for title, read in item.stash.get(_REPORTS, {}).items():
            try:
                report.sections.append((title, read()))
            except Exception as error:
                report.sections.append((title, f"not available: {error}"))
    return report


@pytest.fixture(scope="session")
def plane():
    with ControlPlane() as plane:
        yield plane


@pytest.fixture
def cluster(plane, request):
    if not plane.components["kube-apiserver"].running:  # An earlier test stopped it, and failed.
        plane.start_api_server()
    plane.check()
    cluster = HarnessCluster(plane)
    request.node.stash.setdefault(_REPORTS, {})["cluster"] = cluster.describe
    yield cluster
    cluster.sweep()
    cluster.close()


@pytest.fixture(scope="session")
def crds(plane):
    definitions = custom_resource_definitions()
    plane.cluster.install_crds(definitions)
    return definitions


@pytest.fixture(scope="session")
def identity(plane, crds):
    """Name it as an argument: set up from inside a test, it would be swept away with that test's objects."""
    from tests.harness.chart import install_operator_identity

    chart = install_operator_identity(plane.binaries.path("helm"), plane.binaries.path("kubectl"), plane.kubeconfig)
    return SimpleNamespace(
        namespace=chart.namespace,
        service_account=chart.service_account,
        args=list(chart.args),
        user=f"system:serviceaccount:{chart.namespace}:{chart.service_account}",
    )


@pytest.fixture
def start_operator(plane, identity, cluster, request):
    started = []

    def start(*args, server=None, wait=True, env=None, allow_tracebacks=False):
        account = (identity.namespace, identity.service_account)
        kubeconfig = plane.write_kubeconfig(service_account=account, server=server)
        operator = QuickOperator(plane, [*identity.args, *args], kubeconfig=kubeconfig, env=env)
        started.append((operator, allow_tracebacks))
        request.node.stash[_REPORTS][f"log of operator {len(started)}"] = lambda: operator.log()[-20_000:]
        return operator.start(wait=wait)

    yield start
    for operator, _ in started:
        operator.kill()
    for operator, allowed in started:
        log = operator.log()
        if not allowed and (found := [log.index(mark) for mark in _TRACEBACK_MARKS if mark in log]):
            start_of_line = log.rfind("\n", 0, min(found)) + 1
            pytest.fail(f"the operator logged a traceback:\n{log[start_of_line:][:8000]}", pytrace=False)


@pytest.fixture
def operator(start_operator):
    return start_operator()


@pytest.fixture
def proxy(plane):
    with FaultProxy(plane.port) as proxy:
        yield proxy


@pytest.fixture
def throttle(cluster):
    return partial(throttled, cluster)
