import secrets
import signal
from functools import partial
from pathlib import Path

import pytest

from e2e.apps import MOUNTED, Web, idle
from e2e.cluster import POOL, RealCluster
from e2e.installation import Installation
from podberth.sandbox.cluster import named
from tests.harness import build


def pytest_addoption(parser):
    parser.addoption("--kubeconfig", default="", help="The cluster to test on. There is no default.")
    parser.addoption("--image", default="", help="podberth's image, as the nodes can pull it.")
    parser.addoption("--previous-image", default="", help="The image to upgrade from.")
    parser.addoption("--previous-chart", default="", help="The chart to upgrade from.")
    parser.addoption("--k8up-image", default="", help="k8up's image, as REGISTRY/NAME:TAG.")
    parser.addoption("--k8up-chart", default="", help="The folder of k8up's chart.")
    parser.addoption("--set", action="append", default=[], help="A chart value, as for Helm.")
    parser.addoption("--kills", type=int, default=1, help="How often to kill the replica that serves the webhook.")


def pytest_configure(config):
    if not Path(config.option.kubeconfig).is_file() or not config.option.image:
        raise pytest.UsageError(
            "these tests label and cordon nodes, so name the cluster and the image: make e2e KUBECONFIG=FILE IMAGE=NAME"
        )
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # The clean-up then runs, as after Ctrl-C.


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and report.when == "call":
        report.sections.append(("cluster", item.funcargs["cluster"].describe()))
        report.sections.append(("podberth", item.funcargs["installation"].logs()[-20_000:]))
    return report


@pytest.fixture(scope="session")
def image(pytestconfig):
    return pytestconfig.option.image


@pytest.fixture(scope="session")
def whole_cluster(pytestconfig):
    cluster = RealCluster(Path(pytestconfig.option.kubeconfig).absolute())
    try:
        found = cluster.footprint()
        if traces := [each for each in found if "podberth" in each]:
            pytest.exit(f"podberth is in this cluster, and the tests would remove it: {', '.join(traces)}", 2)
        if len(cluster.workers()) < 3:
            pytest.exit("the tests need three Ready Linux nodes without taints", 2)
        yield cluster
        assert cluster.footprint() == found
    finally:
        cluster.close()


@pytest.fixture(scope="session")
def nodes(whole_cluster):
    return whole_cluster.workers()[:3]


@pytest.fixture(scope="session")
def installation(whole_cluster, image, pytestconfig):
    """Installed or not, as the last test left it."""
    installation = Installation(whole_cluster, image, pytestconfig.option.set)
    yield installation
    installation.purge()


@pytest.fixture
def podberth(installation):
    if not installation.is_current:
        installation.purge()
        installation.install()
    return installation


@pytest.fixture
def cluster(whole_cluster, nodes, installation):
    """With a namespace of its own as the default."""
    cluster = whole_cluster
    cluster.namespace = cluster.add_namespace(f"podberth-e2e-{secrets.token_hex(3)}")
    yield cluster
    cluster.delete("Namespace", cluster.namespace)
    for node in nodes:
        cluster.patch(named("Node", node), {"metadata": {"labels": {POOL: None}}, "spec": {"unschedulable": None}})
    cluster.remove("Namespace", cluster.namespace)


@pytest.fixture
def start_web(cluster, image, nodes):
    return partial(Web, cluster, image, nodes)


@pytest.fixture
def data_file(cluster, image, nodes, request):
    """A file on the claim `data`, which an app has in use on the first node.

    Like a block device, the volume has no node affinity, and its data is only where it is in use. Its folder is the
    parameter, or else one that every node has, so that nothing stays behind.
    """
    name, file = cluster.namespace, f"/data/{cluster.namespace}"
    folder = {"path": getattr(request, "param", "/var/log"), "type": "DirectoryOrCreate"}
    own = {"hostPath": folder, "persistentVolumeReclaimPolicy": "Retain"}
    cluster.create(build.volume(name, csi=None, claimRef={"namespace": name, "name": "data"}, **own))
    try:
        cluster.create(build.claim("data", volumeName=name))
        app = idle(image, securityContext={"runAsUser": 0}, **MOUNTED)
        cluster.create(build.pod("app", claims=["data"], nodeName=nodes[0], **app))
        (app,) = cluster.wait_pods("app")
        cluster.execute(app, "sh", "-c", f"echo {secrets.token_hex()} > {file}")
        yield file, cluster.execute(app, "cat", file)
        cluster.execute(app, "rm", file)
    finally:
        cluster.delete("PersistentVolume", name)  # It goes once its claim has gone with the namespace.
