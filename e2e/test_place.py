"""Placing: a backup at its volume, and the pods that are created while a replica dies."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

from e2e.apps import IN_POOL, MOUNTED, idle, running
from e2e.cluster import POOL, soon
from tests.harness import build, name_of, node_of
from tests.harness.chart import NAMESPACE


def test_a_backup_reaches_its_read_write_once_volume_and_reads_the_data(podberth, cluster, image, nodes, data_file):
    file, content = data_file
    cluster.label(nodes[1], IN_POOL)
    reader = running(image, "cat", file, **MOUNTED)
    backup = cluster.create(build.cron_job("backup", claims=["data"], **reader))

    def back_up(**place):
        match = {"owners": [{"apiGroup": "batch", "kind": "CronJob"}]}
        cluster.apply_policy(build.policy("backups", match=match, place={"nodeSelector": IN_POOL, **place}))
        job = cluster.trigger(backup)
        pod = soon(lambda: [pod for pod in cluster.pods(job) if pod["status"]["phase"] in ("Succeeded", "Failed")])[0]
        output = cluster.logs(pod)
        cluster.delete(job)
        return node_of(pod), output

    assert back_up() == (nodes[0], content)
    node, output = back_up(followVolumes=False)
    assert (node, "No such file" in output) == (nodes[1], True)


def test_audit_finds_exactly_the_pods_that_missed_the_webhook(podberth, cluster, image, pytestconfig):
    cluster.apply_policy(build.policy("pool", {"app": "new"}, place={"nodeSelector": IN_POOL}))
    numbers, made = count(), []

    def create():
        # No scheduler has this name, so the pods cost the nodes nothing.
        pod = build.pod(f"new-{next(numbers)}", labels={"app": "new"}, schedulerName="none", **idle(image))
        made.append(cluster.create(pod))

    def keep_creating(done):
        while not done.wait(0.05) and len(made) < 5000:
            create()

    def wait_for_pods(number):
        before = len(made)
        soon(lambda: len(made) > before + number)

    def missed():
        return {name_of(pod) for pod in made if POOL not in pod["spec"].get("nodeSelector", {})}

    for _ in range(pytestconfig.option.kills):
        replicas = podberth.replicas()
        before = [podberth.pods_admitted(each) for each in replicas]
        create()
        (serving,) = [each for each, n in zip(replicas, before, strict=True) if podberth.pods_admitted(each) > n]
        with ThreadPoolExecutor() as background:
            creating = background.submit(keep_creating, done := Event())
            try:
                wait_for_pods(60)  # A replica that has just become Ready is not yet in every node's Service.
                podberth.kill(serving)
                wait_for_pods(40)
            finally:
                done.set()
            creating.result()
        assert not missed() & {name_of(pod) for pod in made[-10:]}
        cluster.delete(serving)  # Its next restart would be delayed.
        soon(lambda gone=serving: not cluster.find(gone))
    print(f"{len(missed())} of {len(made)} pods missed the webhook in {pytestconfig.option.kills} kills")

    podberth.is_current = False
    cluster.kubectl("scale", "deployment/podberth", "--replicas=0", "-n", NAMESPACE)
    soon(lambda: not cluster.pods(namespace=NAMESPACE, terminating=True))
    create()
    assert name_of(made[-1]) in missed()
    assert {each["name"] for each in podberth.findings() if each["reason"] == "PlacementMissed"} == missed()
