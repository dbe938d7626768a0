"""The k8up operator, and one Schedule whose entries run when a test asks."""

import re

from neighbours.backup_operator import BackupOperator
from neighbours.plane import NAMESPACE, kubeconfig_for
from podberth.sandbox.processes import free_port
from podberth.sandbox.waiting import http_get
from tests.harness import condition, eventually, name_of

# Nothing runs in the pods, so no address here is ever called.
_BUCKET = {"endpoint": "http://s3.invalid", "bucket": "backups"}
_BACKEND = {"backend": {"s3": _BUCKET}}
_NEEDED = {"Archive": {"restoreMethod": {"s3": _BUCKET}}, "Prune": {"retention": {"keepLast": 1}}}
# A write from a stale cache, which k8up repeats. podberth has no right to write these kinds.
_OWN_CONFLICT = re.compile(r"cannot be fulfilled on \w+\.k8up\.io .* has been modified")


def k8up_object(kind, name, **spec):
    return {"apiVersion": "k8up.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def start_entry(cluster, schedule, kind, wait=eventually, **entry):
    """Give the Schedule this entry until it has fired, and return the object that it made."""
    before = {name_of(each) for each in cluster.list(kind)}
    cluster.patch(schedule, {"spec": {kind.lower(): {"schedule": "@every 10s", **entry}}})
    [made] = wait(lambda: [each for each in cluster.list(kind) if name_of(each) not in before])
    cluster.patch(schedule, {"spec": {kind.lower(): None}})
    return made


def jobs_of(cluster, owner):
    return cluster.list("Job", {"k8up.io/owned-by": f"{owner['kind'].lower()}_{name_of(owner)}"})


def outcome(cluster, owner):
    return condition(cluster.get(owner), "Completed").get("reason")


class K8up(BackupOperator):
    def start(self, binary):
        address = f"127.0.0.1:{free_port()}"
        self._metrics = f"http://{address}/metrics"
        flags = [f"--metrics-bindaddress={address}", f"--operator-namespace={NAMESPACE}"]
        environment = {
            "KUBECONFIG": str(kubeconfig_for(self._cluster, "k8up")),
            "BACKUP_ENABLE_LEADER_ELECTION": "false",
            "BACKUP_PROMURL": "",
        }
        self._start("k8up", [binary, "operator", *flags], environment, lambda: http_get(self._metrics)[0] == 200)

    def reconciles(self):
        counts = re.findall(r"^controller_runtime_reconcile_total\{.*\} (\S+)", http_get(self._metrics)[1], re.M)
        return sum(map(float, counts))

    def errors(self):
        return [line for line in self.log().splitlines() if "\tERROR\t" in line and not _OWN_CONFLICT.search(line)]

    def run(self, kind, schedule="nightly", jobs=1):
        """Run this entry of the Schedule to its end, and return its Jobs' pods."""
        body = k8up_object("Schedule", schedule, **_BACKEND)
        body = self._cluster.find(body) or self._cluster.create(body)
        return self._complete(start_entry(self._cluster, body, kind, **_NEEDED.get(kind, {})), jobs)

    def restore(self, claim):
        body = k8up_object("Restore", claim, restoreMethod={"folder": {"claimName": claim}}, **_BACKEND)
        return self._complete(self._cluster.create(body), 1)[0]

    def pre_backup_pods(self):
        """As they last were, since k8up deletes them when the backup ends."""
        pods = {name_of(entry.body): entry.body for entry in self._pods.entries}
        return [pod for pod in pods.values() if "k8up.io/preBackupPod" in pod["metadata"].get("labels", {})]

    def _complete(self, owner, jobs):
        eventually(lambda: len(jobs_of(self._cluster, owner)), equals=jobs, seconds=90)
        pods = [self.finish(job) for job in jobs_of(self._cluster, owner)]
        eventually(lambda: outcome(self._cluster, owner), equals="Succeeded", seconds=90)
        return pods
