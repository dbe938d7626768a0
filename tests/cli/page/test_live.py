"""`audit -o html` against a real API server."""

from datetime import UTC, datetime

from tests.cli.test_live import reader as account
from tests.harness import build, eventually


def test_the_page_of_an_administrator_and_of_one_who_may_read_one_namespace(crds, cluster, podberth, reader):
    for name in ("a", "b", "c"):
        cluster.add_node(name, {"disk": "ssd"})
    elsewhere = cluster.add_namespace()
    for node, namespace in ("a", cluster.namespace), ("b", elsewhere):
        cluster.wait_running(
            cluster.create(build.pod("p", namespace=namespace, nodeName=node, nodeSelector={"disk": "ssd"}))
        )
        cluster.label(node, {"disk": None})
    cluster.wait_running(cluster.create(build.pod("fine", nodeName="c")))

    page = reader.open(podberth("audit", "-A", "-o", "html", "--kubeconfig", cluster.kubeconfig).out)
    assert (page.tiles("bad"), page.tiles("clean")) == (["a", "b"], ["c"])
    source = page.text("#source")
    read_at = datetime.strptime(source, "sandbox · read %Y-%m-%d %H:%M UTC").replace(tzinfo=UTC)
    assert abs((datetime.now(UTC) - read_at).total_seconds()) < 300

    page = reader.open(podberth("plan", "--drain", "c", "-o", "html", "--kubeconfig", cluster.kubeconfig).out)
    assert (page.texts(".tag"), page.tiles("bad")) == (["Lost", "evict"], ["c"])
    assert page.text("#source").startswith("sandbox · read ")

    tenant = ["--kubeconfig", account(cluster, "page-tenant", ["nodes"], ["*"])]
    eventually(lambda: "(2 pods in namespace" in podberth("audit", *tenant).out)
    snapshot = podberth("snapshot", *tenant).out.encode()
    for arguments in (tenant, ["--snapshot", "-"]):
        page = reader.open(podberth("audit", "-A", "-o", "html", *arguments, stdin=snapshot).out)
        looks = {look: page.tiles(look) for look in ("bad", "plain", "partly-checked", "clean")}
        assert looks == {"bad": ["a"], "plain": ["b"], "partly-checked": ["c"], "clean": []}
        assert page.text("#source").startswith("sandbox · read ")
    page.find("#gaps summary").click()
    assert f"listing pods is forbidden outside namespace {cluster.namespace}" in page.text("#gaps")
    assert page.texts(".command code") == ["podberth plan --label a:disk=ssd"]
