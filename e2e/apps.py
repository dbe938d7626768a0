"""Workloads that really run. They borrow podberth's image for its Python and its shell, so no other is pulled."""

from pathlib import Path

from e2e.cluster import POOL, soon
from tests.harness import build, is_ready, name_of, node_of

IN_POOL = {POOL: "yes"}
GATE = "e2e.podberth.dev/let-in"
MOUNTED = {"volumeMounts": [{"name": "claim-0", "mountPath": "/data"}]}
SURGED = [("Surge", "Succeeded")]


def running(image, *command, **container):
    """Pod spec fields for one container."""
    return {"containers": [{"name": "main", "image": image, "command": command, **container}]}


def idle(image, **container):
    return running(image, "sleep", "3600", **container) | {"terminationGracePeriodSeconds": 1}


def _python(image, file, *args, **container):
    return running(image, "python3", "-c", Path(__file__).with_name(file).read_text(), *args, **container)


class Web:
    """One replica on `home`, which could also run on `spare`, under constant requests from a third node."""

    def __init__(self, cluster, image, nodes, *, gated=False):
        """A `gated` pod is Ready only after `let_in`, which keeps a move open for as long as a test needs."""
        self._cluster = cluster
        self.home, self.spare, elsewhere = nodes
        spec = _python(
            image,
            "server.py",
            readinessProbe={"httpGet": {"port": 8000}, "periodSeconds": 1, "timeoutSeconds": 5},
            lifecycle={"preStop": {"sleep": {"seconds": 5}}},
        )
        gates = [{"conditionType": GATE}] if gated else []
        cluster.label(self.home, IN_POOL)
        self.deployment = cluster.create(build.deployment("web", nodeSelector=IN_POOL, readinessGates=gates, **spec))
        if gated:
            self.let_in(soon(lambda: cluster.pods("web"))[0])
        (self.first,) = cluster.wait_pods("web")
        cluster.label(self.spare, IN_POOL)

        ports = {"selector": {"app": "web"}, "ports": [{"port": 80, "targetPort": 8000}]}
        service = cluster.create({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": ports})
        client = _python(image, "client.py", service["spec"]["clusterIP"])
        cluster.create(build.pod("client", nodeName=elsewhere, **client))
        (self._client,) = cluster.wait_pods("client")
        self._start = self._answered_by(self.first).index(name_of(self.first))

    def lose_label(self):
        self._cluster.label(self.home, {POOL: None})

    def let_in(self, pod):
        self._cluster.set_status(pod, {"conditions": [{"type": GATE, "status": "True"}]})

    def controller(self):
        """The kind that owns the first pod."""
        return self._cluster.get(self.first)["metadata"]["ownerReferences"][0]["kind"]

    def surging(self):
        """Returns the replacement, once it is bound beside the handed-over pod."""
        soon(self.controller, equals="Deployment")
        return soon(lambda: [pod for pod in self._cluster.pods("web") if node_of(pod) == self.spare])[0]

    def moves(self):
        return [(move["spec"]["method"], move["status"]["phase"]) for move in self._cluster.list("PodMove")]

    def failures_until_alone_on(self, node):
        """The requests that failed, from the first answer until the only pod left serves from this node."""

        def only_pod():
            pods = self._cluster.pods("web", terminating=True)
            assert [(node_of(pod), is_ready(pod)) for pod in pods] == [(node, True)]
            return pods[0]

        answers = self._answered_by(soon(only_pod))[self._start :]
        failures = [line for line in answers if line.startswith("failed")]
        print(f"{len(failures)} of {len(answers)} requests failed")
        assert self._cluster.get(self.deployment)["metadata"]["generation"] == 1
        return failures

    def _answered_by(self, pod):
        """All answers, once the pod has given the last 20, which are all later than this call."""
        before = len(self._cluster.logs(self._client).splitlines())

        def answers():
            lines = self._cluster.logs(self._client).splitlines()
            assert lines[before:][-20:] == [name_of(pod)] * 20
            return lines

        return soon(answers)


def start_repository(cluster, image):
    """Returns the URL of an empty restic repository."""
    server = _python(image, "repository.py", readinessProbe={"tcpSocket": {"port": 8000}, "periodSeconds": 1})
    cluster.create(build.pod("repository", terminationGracePeriodSeconds=1, **server))
    (pod,) = cluster.wait_pods("repository")
    return f"http://{pod['status']['podIP']}:8000/"


def agent_beside(app, image):
    steered = {"annotations": {"podberth.dev/steer": "true", "podberth.dev/remove-after": "1s"}}
    return build.daemon_set("agent", affinity=build.pod_affinity({"app": app}), metadata=steered, **idle(image))
