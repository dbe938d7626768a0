"""Crunchy PGO, and a PostgresCluster. No database runs, so the test writes what Patroni would."""

import json
import secrets

from neighbours.backup_operator import BackupOperator
from neighbours.exec_server import exec_server
from neighbours.plane import NAMESPACE, kubeconfig_for
from podberth.sandbox.waiting import http_get
from tests.harness import build, condition, eventually
from tests.operator.place.shapes import PGO

_HEALTH = "http://127.0.0.1:8081/readyz"  # The port is fixed.
_CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
VOLUME_REPO = {"volume": {"volumeClaimSpec": _CLAIM}}
CLOUD_REPO = {"s3": {"bucket": "backups", "endpoint": "s3.invalid", "region": "none"}}
_LEAP_DAY = "0 0 29 2 *"  # The tests start the CronJob's Jobs themselves.
# PGO looks for the pod in the reconcile that makes its StatefulSet, with or without podberth.
_TOO_EARLY = "Found 0 pgBackRest repo host Pods"


class Pgo(BackupOperator):
    def start(self, binary):
        self._kubelet = self.enter_context(exec_server(self._cluster.plane))
        environment = {
            "KUBECONFIG": str(kubeconfig_for(self._cluster, "pgo")),
            "PGO_NAMESPACE": NAMESPACE,
            "CRUNCHY_DEBUG": "true",
            "CHECK_FOR_UPGRADES": "false",  # PGO 5 would call its maker.
        }
        self._start("pgo", [binary], environment, lambda: http_get(_HEALTH)[0] == 200)

    def reconciles(self):
        return self.log().count('msg="reconciled cluster"')

    def errors(self):
        return [line for line in self.log().splitlines() if " level=error " in line and _TOO_EARLY not in line]

    def add_node(self, name, labels=None, **options):
        """One on whose pods PGO can run commands."""
        self._cluster.set_status(self._cluster.add_node(name, labels, **options), self._kubelet)

    def create(self, name, **options):
        return Postgres(self._cluster, self, name, **options)


class Postgres:
    """Returns with a primary. `instances` and `repo_host` are those fields of its spec, such as `affinity`."""

    def __init__(self, cluster, pgo, name, *, replicas=1, instances=None, repo=VOLUME_REPO, repo_host=None):
        self._cluster, self._pgo, self._name = cluster, pgo, name
        for number in range(replicas + 1):
            cluster.create(build.volume(f"{name}-{number}"))
        backups = {
            "image": "pgbackrest",
            "repos": [{"name": "repo1", "schedules": {"full": _LEAP_DAY}, **repo}],
            "manual": {"repoName": "repo1"},
            **({"repoHost": repo_host} if repo_host else {}),
        }
        spec = {
            "image": "postgres",
            "postgresVersion": 17,
            "instances": [{"name": "main", "replicas": replicas, "dataVolumeClaimSpec": _CLAIM, **(instances or {})}],
            "backups": {"pgbackrest": backups},
        }
        kind = {"apiVersion": f"{PGO}/v1beta1", "kind": "PostgresCluster"}
        self.body = cluster.create(kind | {"metadata": {"name": name}, "spec": spec})
        self.instances = cluster.wait_pods(self._labels({"data": "postgres"}), replicas, seconds=60)
        bootstrapped = {"name": f"{name}-ha-config", "annotations": {"initialize": "1"}}
        cluster.apply({"apiVersion": "v1", "kind": "Endpoints", "metadata": bootstrapped})
        self.elect(self.instances[0])

    def elect(self, primary):
        """With None, the cluster is in the middle of a failover."""
        for pod in sorted(self.instances, key=lambda pod: pod is primary):
            label, role = ("master", "primary") if pod is primary else ("replica", "replica")
            status = json.dumps({"role": role}, separators=(",", ":"))
            self._cluster.patch(
                pod, {"metadata": {"labels": {f"{PGO}/role": label}, "annotations": {"status": status}}}
            )

    def repo_host(self):
        return self._cluster.wait_pods(self._labels({"data": "pgbackrest"}), seconds=60)[0]

    def first_job(self):
        """The backup that PGO takes by itself. It takes no other until that has succeeded."""
        return self._one("Job", {"pgbackrest-backup": "replica-create"})

    def first_backup(self):
        pod = self._pgo.finish(self.first_job())
        self._await_condition("PGBackRestReplicaCreate")
        return pod

    def manual_backup(self):
        key, request = f"{PGO}/pgbackrest-backup", secrets.token_hex(4)
        self._cluster.annotate(self.body, {key: request})

        def asked_for():
            jobs = self._cluster.list("Job", self._labels({"pgbackrest-backup": "manual"}))
            return [job for job in jobs if job["metadata"]["annotations"][key] == request]

        pod = self._pgo.finish(eventually(asked_for, seconds=60)[0])
        self._await_condition("PGBackRestManualBackupSuccessful")
        return pod

    def scheduled_job(self):
        return self._cluster.trigger(self._one("CronJob", {"pgbackrest-cronjob": "full"}))

    def every_backup(self):
        """The pods of the first backup, a manual one and a scheduled one."""
        return [self.first_backup(), self.manual_backup(), self._pgo.finish(self.scheduled_job())]

    def restore_job(self):
        """In place, for which PGO removes the instances."""
        restore = {"backups": {"pgbackrest": {"restore": {"enabled": True, "repoName": "repo1"}}}}
        self._cluster.patch(
            self.body, {"metadata": {"annotations": {f"{PGO}/pgbackrest-restore": "1"}}, "spec": restore}
        )
        return self._one("Job", {"pgbackrest-restore": ""})

    def _labels(self, labels):
        return {f"{PGO}/{key}": value for key, value in {"cluster": self._name, **labels}.items()}

    def _one(self, kind, labels):
        [found] = eventually(lambda: self._cluster.list(kind, self._labels(labels)), seconds=60)
        return found

    def _await_condition(self, kind):
        eventually(lambda: condition(self._cluster.get(self.body), kind)["status"], equals="True", seconds=60)
