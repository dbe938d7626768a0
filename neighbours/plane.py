"""The control plane that the neighbours run on, and their accounts."""

from prometheus_client.parser import text_string_to_metric_families

from tests.harness.control_plane import ControlPlane

NAMESPACE = "kube-system"


class NeighboursPlane(ControlPlane):
    def _controller_flags(self):
        """Keeps the node lifecycle controller, which turns a cordon into its taint, but has it expect no heartbeat."""
        waits = ("monitor-period=1000h", "monitor-grace-period=9000h", "startup-grace-period=9000h")
        return ["--controllers=*,-persistentvolume-attach-detach-controller", *(f"--node-{wait}" for wait in waits)]


def user_of(program):
    return f"system:serviceaccount:{NAMESPACE}:{program}"


def kubeconfig_for(cluster, program):
    """Each program has an account of its own, so that a PodMove can be seen to name the right asker."""
    cluster.kubectl("create", "clusterrolebinding", program, "--clusterrole=cluster-admin", "--user", user_of(program))
    return cluster.plane.write_kubeconfig(service_account=(NAMESPACE, program))


def evictions_answered(cluster):
    """How many evictions the API server has granted or refused since it started, by its own count."""
    lines = cluster.request("GET", "/metrics").splitlines()
    wanted = [line for line in lines if line.startswith("apiserver_request_total{") and '"eviction"' in line]
    families = text_string_to_metric_families("\n".join(wanted))
    return sum(sample.value for family in families for sample in family.samples)
