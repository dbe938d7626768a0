"""The programs' paths, and the fixtures of tests/harness on a control plane that suits them."""

from contextlib import ExitStack

import pytest

from neighbours import argo_rollouts as argo
from neighbours import cluster_autoscaler as autoscaler
from neighbours.k8up import K8up
from neighbours.karpenter import Karpenter, only_loopback_is_up, read_crds
from neighbours.moves import NoPodberth, Podberth
from neighbours.pgo import Pgo
from neighbours.plane import NeighboursPlane
from neighbours.web import Web

pytest_plugins = ["tests.conftest"]


def pytest_addoption(parser):
    parser.addoption("--karpenter", default="", help="Karpenter's binary, with the kwok provider.")
    parser.addoption("--karpenter-crds", default="", help="The folder of its CRDs, with the kwok provider's.")
    parser.addoption("--cluster-autoscaler", default="", help="Cluster Autoscaler's binary, with the kwok provider.")
    parser.addoption("--descheduler", default="", help="The descheduler's binary.")
    parser.addoption("--argo-rollouts", default="", help="The binary of Argo Rollouts' controller.")
    parser.addoption("--argo-rollouts-crds", default="", help="The folder of its CRDs.")
    parser.addoption("--k8up", default="", help="k8up's binary.")
    parser.addoption("--k8up-crds", default="", help="The folder of its CRDs.")
    parser.addoption("--pgo", default="", help="The binary of Crunchy's postgres-operator.")
    parser.addoption("--pgo-crds", default="", help="The folder of its CRDs.")
    parser.addoption("--without-podberth", action="store_true", help="The control: every test should then fail.")


def pytest_configure(config):
    for option, name, folder in (
        ("karpenter", "Karpenter", "kwok/charts/crds"),
        ("argo_rollouts", "Argo Rollouts", "manifests/crds"),
        ("k8up", "k8up", "charts/k8up/crds"),
        ("pgo", "PGO", "config/crd/bases"),
    ):
        if not config.getoption(option):
            continue
        if not ((given := config.getoption(f"{option}_crds")) and read_crds(given)):
            raise pytest.UsageError(f"{name} needs its CRDs: give {option.upper()}_CRDS=DIR, its {folder}")
        if option != "k8up" and not only_loopback_is_up():
            raise pytest.UsageError(
                f"{name} listens on every address, so it runs only in a network namespace: use `make neighbours`"
            )


def _given(config, option):
    return config.getoption(option) or pytest.skip(f"{option.upper()} is not given")


def _given_with_crds(request, option):
    binary = _given(request.config, option)
    request.getfixturevalue("plane").cluster.install_crds(read_crds(request.config.getoption(f"{option}_crds")))
    return binary


@pytest.fixture(scope="session")
def plane():
    with NeighboursPlane() as plane:
        yield plane


@pytest.fixture
def podberth(pytestconfig, identity, cluster, start_operator):
    if pytestconfig.option.without_podberth:
        return NoPodberth(cluster)
    return Podberth(cluster, start_operator())


@pytest.fixture
def web(cluster):
    with Web(cluster) as web:
        yield web


@pytest.fixture(scope="session")
def karpenter_binary(request):
    return _given_with_crds(request, "karpenter")


@pytest.fixture
def karpenter(karpenter_binary, cluster):
    with Karpenter(cluster) as karpenter:
        karpenter.start(karpenter_binary)
        yield karpenter
        print(karpenter.log()[-20_000:])


@pytest.fixture(scope="session")
def cluster_autoscaler_binary(pytestconfig):
    return _given(pytestconfig, "cluster_autoscaler")


@pytest.fixture
def start_cluster_autoscaler(cluster_autoscaler_binary, cluster):
    with ExitStack() as stack:

        def start():
            process = autoscaler.start(cluster, cluster_autoscaler_binary)
            stack.callback(lambda: print(process.log()[-20_000:]))
            stack.callback(process.kill)

        yield start


@pytest.fixture(scope="session")
def argo_rollouts_binary(request):
    return _given_with_crds(request, "argo_rollouts")


@pytest.fixture
def argo_rollouts(argo_rollouts_binary, identity, cluster):
    process = argo.start(cluster, argo_rollouts_binary)
    yield
    process.kill()
    print(process.log()[-10_000:])


@pytest.fixture(scope="session")
def descheduler_binary(pytestconfig):
    return _given(pytestconfig, "descheduler")


@pytest.fixture(scope="session")
def k8up_binary(request):
    return _given_with_crds(request, "k8up")


@pytest.fixture
def k8up(k8up_binary, identity, cluster):
    with K8up(cluster) as k8up:
        k8up.start(k8up_binary)
        yield k8up
        print(k8up.log()[-10_000:])


@pytest.fixture(scope="session")
def pgo_binary(request):
    return _given_with_crds(request, "pgo")


@pytest.fixture
def pgo(pgo_binary, identity, cluster):
    with Pgo(cluster) as pgo:
        pgo.start(pgo_binary)
        yield pgo
        print(pgo.log()[-10_000:])
