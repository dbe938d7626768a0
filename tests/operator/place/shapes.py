"""The objects that backup tools make, and ways to read what podberth did to a pod."""

import json
from pathlib import Path

import yaml

from podberth.model import names
from tests.harness import build, eventually, name_of, node_of

ROOT = Path(__file__).parents[3]
RECIPES = ROOT / "examples" / "backups"
PGO = "postgres-operator.crunchydata.com"
OS, ARCH = "kubernetes.io/os", "kubernetes.io/arch"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
POOL = {"nodeSelector": {"pool": "backup"}, "tolerations": [{"key": "backups", "operator": "Exists"}]}
BACKUP = {"role": "backup"}
DATABASE = [{"key": "database", "operator": "Exists"}]
FOLLOW_DB = {"podSelector": {"matchLabels": {"app": "db"}}}
NFS_DRIVER = {
    "apiVersion": "storage.k8s.io/v1",
    "kind": "CSIDriver",
    "metadata": {"name": "nfs.example.com"},
    "spec": {"attachRequired": False},
}
NFS = {"csi": {"driver": "nfs.example.com", "volumeHandle": "share"}}


def recipe(name):
    return yaml.safe_load((RECIPES / name).read_text())


def wide_value(term, number):
    return f"{term}-{number}".ljust(60, "x")


def wide_affinity(key, terms, values):
    return build.node_affinity(*({key: [wide_value(term, n) for n in range(values)]} for term in range(terms)))


def stand_in_crd(group, kind, *versions):
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    plural = f"{kind.lower()}s"
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": v, "served": True, "storage": v == versions[0], "schema": schema} for v in versions],
        },
    }


def owned_by(owner, *, controller=True):
    return {"ownerReferences": [build.owner_reference(owner, controller=controller)]}


def custom(cluster, api_version, kind, name, owner=None, *, controller=True):
    metadata = {"name": name} | (owned_by(owner, controller=controller) if owner else {})
    return cluster.create({"apiVersion": api_version, "kind": kind, "metadata": metadata})


def k8up_job(cluster, kind, name, schedule=None, **pod):
    """Job -> Backup, Check, Prune, Archive or Restore -> Schedule. Nothing on the pod tells the kinds apart.

    The last link is no controller reference.
    """
    owner = custom(cluster, "k8up.io/v1", kind, name, schedule, controller=False)
    metadata = owned_by(owner) | {"labels": {"k8up.io/type": kind.lower()}}
    job = build.job(name, metadata=metadata, restartPolicy="OnFailure", **pod)
    job["spec"]["template"]["metadata"]["labels"] = {"k8upjob": "true"}
    return cluster.create(job)


def pgo_labels(postgres, labels):
    return {f"{PGO}/{key}": value for key, value in {"cluster": name_of(postgres), **labels}.items()}


def pgo_stateful_set(cluster, postgres, name, labels, **pod):
    made = build.stateful_set(name, labels=pgo_labels(postgres, labels), metadata=owned_by(postgres), **pod)
    return cluster.wait_pods(cluster.create(made))[0]


def pgo_instance(cluster, postgres, name, role, **pod):
    labels = {"instance-set": "00", "instance": name, "data": "postgres"}
    return cluster.label(pgo_stateful_set(cluster, postgres, name, labels, **pod), {f"{PGO}/role": role})


def pgo_backup(cluster, postgres, name, kind="manual"):
    labels = {"pgbackrest": "", "pgbackrest-repo": "repo1", "pgbackrest-backup": kind}
    if kind != "scheduled":
        return cluster.create(build.job(name, labels=pgo_labels(postgres, labels), metadata=owned_by(postgres)))
    labels = pgo_labels(postgres, labels | {"pgbackrest-cronjob": "full"})
    cron_job = build.cron_job(name, labels=labels, metadata=owned_by(postgres), spec={"concurrencyPolicy": "Forbid"})
    return cluster.trigger(cluster.create(cron_job))


def add_pool(cluster):
    cluster.add_node("pool-1", {"pool": "backup"}, taints=["backups:NoSchedule"])


def pod_of(cluster, workload):
    return cluster.get(workload) if workload["kind"] == "Pod" else eventually(lambda: cluster.pods(workload))[0]


def lands(cluster, workload):
    """The node that the scheduler binds the pod, or the workload's pod, to."""
    return eventually(lambda: node_of(pod_of(cluster, workload)), message=f"{name_of(workload)} is bound")


def gates(pod):
    return [gate["name"] for gate in pod["spec"].get("schedulingGates", ())]


def released(cluster, pod):
    eventually(lambda: names.GATE not in gates(cluster.get(pod)))
    return cluster.get(pod)


def annotation(pod, key):
    return pod["metadata"].get("annotations", {}).get(key)


def original(pod):
    return json.loads(annotation(pod, names.ORIGINAL))


def node_terms(pod):
    return pod["spec"].get("affinity", {}).get("nodeAffinity", {}).get(REQUIRED, {}).get("nodeSelectorTerms")


def told(cluster, pod, reason, *words):
    """The pod's Event with this reason and these words."""

    def find():
        events = cluster.events(pod, reason)
        found = [event for event in events if all(word in event["message"] for word in words)]
        assert found, [event["message"] for event in events]
        return found[0]

    return eventually(find, message=f"a {reason} Event on {name_of(pod)} with {words}")


def created_until(cluster, pod, holds):
    """Dry-run the pod until the API server's answer passes: for changes that have no status to wait on."""
    return eventually(lambda: holds(made := cluster.create(pod, dry_run=True)) and made)
