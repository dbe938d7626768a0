"""The image, as a container runtime runs it."""

from e2e.apps import running
from e2e.cluster import PATIENCE, soon
from tests.harness import build, name_of, node_of
from tests.harness.chart import NAMESPACE


def test_it_runs_with_no_root_group(podberth, cluster):
    assert cluster.execute(podberth.replicas()[0], "id", "-G").split() == ["65532"]


def test_it_runs_as_a_user_that_openshift_would_assign(cluster, image):
    assigned = {"runAsUser": 1000710000, "runAsGroup": 0, "readOnlyRootFilesystem": True}
    spec = running(image, "podberth", "crds", securityContext=assigned)
    pod = cluster.create(build.pod("assigned", restartPolicy="Never", **spec))
    soon(lambda: cluster.get(pod)["status"]["phase"], equals="Succeeded")


def test_a_sigterm_in_its_first_moments_ends_it(cluster, image):
    container = {
        "name": "main",
        "image": image,
        "args": ["run", "--webhook-service=none", f"--namespace={cluster.namespace}"],
        "lifecycle": {"postStart": {"exec": {"command": ["sh", "-c", "kill -TERM 1"]}}},
    }
    pod = cluster.create(build.pod("early", containers=[container], restartPolicy="Never"))
    ended = soon(lambda: cluster.get(pod)["status"]["containerStatuses"][0]["state"]["terminated"])
    assert (ended["exitCode"], cluster.logs(pod)) == (143, "")


def test_kubectl_drains_its_node_with_no_extra_flag(podberth, cluster, nodes):
    replica = podberth.replicas()[0]
    try:
        ours = "--pod-selector=app.kubernetes.io/name=podberth"
        cluster.kubectl("drain", node_of(replica), ours, f"--timeout={PATIENCE}s")
    finally:
        cluster.kubectl("uncordon", node_of(replica))
    assert cluster.find("Pod", name_of(replica), namespace=NAMESPACE) is None
