"""The chart's account and arguments, so that a permission missing from the chart fails an end-to-end test."""

import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import yaml

CHART = Path(__file__).resolve().parents[2] / "charts" / "podberth"
NAMESPACE = "podberth-system"

_IDENTITY_KINDS = {
    "CustomResourceDefinition",
    "FlowSchema",
    "PriorityLevelConfiguration",
    "ServiceAccount",
    "ClusterRole",
    "ClusterRoleBinding",
    "Role",
    "RoleBinding",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
}
_IN_CLUSTER_FLAGS = ("--own-deployment", "--webhook-service=", "--webhook-address=", "--metrics-address=")


@dataclass(frozen=True)
class ChartIdentity:
    namespace: str
    service_account: str
    args: list[str]

    @property
    def username(self) -> str:
        return f"system:serviceaccount:{self.namespace}:{self.service_account}"


def render_chart(helm: Path, *flags: str, namespace: str = NAMESPACE) -> list[dict]:
    rendered = _run([helm, "template", "podberth", CHART, "-n", namespace, "--kube-version", "1.30.0", *flags])
    return [each for each in yaml.load_all(rendered, yaml.CSafeLoader) if each]


def install_operator_identity(helm: Path, kubectl: Path, kubeconfig: Path) -> ChartIdentity:
    """Apply what the operator needs from the chart to run outside the cluster. Safe to repeat."""
    objects = render_chart(helm, "--kubeconfig", str(kubeconfig))
    namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}}
    items = [namespace, *(each for each in objects if each["kind"] in _IDENTITY_KINDS)]
    client = [kubectl, "--kubeconfig", kubeconfig, "--cache-dir", kubeconfig.parent / "kubectl-cache"]
    _run(
        [*client, "apply", "--server-side", "--force-conflicts", "--validate=false", "-f", "-"],
        json.dumps({"apiVersion": "v1", "kind": "List", "items": items}),
    )

    pod = next(each for each in objects if each["kind"] == "Deployment")["spec"]["template"]["spec"]
    command, *args = pod["containers"][0]["args"]
    assert command == "run"
    identity = ChartIdentity(
        NAMESPACE, pod["serviceAccountName"], [arg for arg in args if not arg.startswith(_IN_CLUSTER_FLAGS)]
    )
    for plural in ("placementpolicies", "clusterplacementpolicies"):
        _run([*client, "--as", identity.username, "get", "--raw", f"/apis/podberth.dev/v1alpha1/{plural}"], retry=60)
    return identity


def _run(command: list, stdin: str | None = None, retry: float = 0) -> str:
    deadline = time.monotonic() + retry
    while True:
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=120)
        if done.returncode == 0:
            return done.stdout
        if time.monotonic() >= deadline:
            raise RuntimeError(f"{' '.join(map(str, command))} failed: {done.stderr}")
        time.sleep(0.1)
