"""podberth in the cluster: the chart, its replicas, and what can happen to them."""

import json
import re
import secrets

from e2e.cluster import PATIENCE, soon
from podberth.model.crds import custom_resource_definitions
from tests.harness import name_of
from tests.harness.chart import CHART, NAMESPACE

REPLICAS = {"app.kubernetes.io/name": "podberth", "app.kubernetes.io/component": "operator"}
_WAIT = ("-n", NAMESPACE, "--wait", f"--timeout={2 * PATIENCE}s")


def split_image(image):
    """Its repository, tag and digest."""
    name, _, digest = image.partition("@")
    return *re.fullmatch(r"(.+?)(?::([^:/]+))?", name).groups("latest"), digest


def image_values(image):
    parts = zip(("repository", "tag", "digest"), split_image(image), strict=True)
    return [f"--set-string=image.{key}={value}" for key, value in parts]


class Installation:
    def __init__(self, cluster, image, settings):
        self._cluster, self._image, self._settings = cluster, image, [f"--set={each}" for each in settings]
        self.is_current = False
        """Whether the chart of this checkout is installed, with the image under test."""

    def install(self, chart=CHART, image=None, more_flags=()):
        self.is_current = False
        values = [*image_values(image or self._image), *(self._settings if chart == CHART else ())]
        flags = ("--install", "--create-namespace", "--reset-then-reuse-values", *more_flags)
        self._cluster.helm("upgrade", "podberth", chart, *flags, *values, *_WAIT)
        self.replicas()
        self.is_current = chart == CHART and image is None

    def roll_out(self):
        """An upgrade to the same release that replaces every replica."""
        self.install(more_flags=[f"--set-string=podAnnotations.upgrade={secrets.token_hex(4)}"])

    def uninstall(self):
        self.is_current = False
        self._cluster.helm("uninstall", "podberth", "--ignore-not-found", *_WAIT)

    def purge(self):
        """Remove it from whatever state a failed test left, with the CRDs and the namespace that Helm keeps."""
        self.is_current, cluster = False, self._cluster
        if cluster.find("Namespace", NAMESPACE):
            cluster.podberth("uninstall", "--yes", check=True)
            cluster.helm("uninstall", "podberth", "--ignore-not-found", "--no-hooks", *_WAIT)
            cluster.kubectl("delete", "--ignore-not-found", "-f", CHART.parents[1] / "deploy" / "install.yaml")
        for definition in custom_resource_definitions():
            cluster.remove("CustomResourceDefinition", name_of(definition))

    def replicas(self):
        """Both, once they are Ready and no earlier one is still stopping."""
        soon(lambda: len(self._cluster.pods(REPLICAS, namespace=NAMESPACE, terminating=True)), equals=2)
        return self._cluster.wait_pods(REPLICAS, 2, namespace=NAMESPACE)

    def leader(self):
        def holder():
            lease = self._cluster.get("Lease", "podberth", namespace=NAMESPACE)
            return next((pod for pod in replicas if lease["spec"]["holderIdentity"].startswith(name_of(pod))), None)

        replicas = self.replicas()
        return soon(holder)

    def pods_admitted(self, replica):
        metrics = self._cluster.kubectl("get", "--raw", f"{self._cluster.path(replica)}:8080/proxy/metrics").stdout
        return sum(map(float, re.findall(r'^podberth_admission_requests_total\{kind="Pod".*\} (\S+)', metrics, re.M)))

    def kill(self, replica):
        """SIGKILL. Process 1 takes none from inside its container, but the kernel sends one for a spent CPU limit."""

        def ended():
            return self._cluster.get(replica)["status"]["containerStatuses"][0]["lastState"]["terminated"]

        before = self._cluster.get(replica)["status"]["containerStatuses"][0]["lastState"].get("terminated")
        limit = "import resource; resource.prlimit(1, resource.RLIMIT_CPU, (0, 0))"
        self._cluster.execute(replica, "python3", "-c", limit, check=False)
        soon(lambda: ended() != before, message=f"{name_of(replica)} is killed")
        assert ended()["exitCode"] == 137

    def logs(self):
        pods = self._cluster.pods(namespace=NAMESPACE)
        output = (self._cluster.kubectl("logs", name_of(pod), "-n", NAMESPACE, check=False).stdout for pod in pods)
        return "\n".join(output)

    def findings(self):
        answer = self._cluster.podberth("audit", "-n", self._cluster.namespace, "-o", "json")
        return json.loads(answer.stdout)["findings"]
