"""The page of `plan`."""

from selenium.webdriver import Keys

from tests.cli.dumps import daemons, deployed, members, running
from tests.cli.page.company import cloud_nodes, names_of
from tests.cli.page.reader import PHONE
from tests.harness import build

ZONE = build.ZONE
NODES = [build.node(name, {ZONE: name[0]}) for name in ("a1", "b1", "b2", "c1")]
CLUSTER = [*NODES, *members("db", ["a1", "b1"], zones="ab"), *deployed("web", ["b2", "c1"])]


def test_a_drain_shows_the_json_answer_with_the_worst_first_and_marks_its_nodes(look_at, ask):
    flags = ("plan", "--drain", f"{ZONE}=b")
    answer, page = ask(CLUSTER, *flags), look_at(CLUSTER, *flags)
    assert page.text("#summary") == answer["summary"]
    assert sorted(page.texts(".message")) == sorted(each["message"] for each in answer["workloads"] + answer["actions"])
    assert page.texts(".tag") == ["Stranded", "evict", "Moves", "evict"]
    assert (page.tiles("changed"), page.tiles("bad")) == (["b1", "b2"], ["b1"])
    assert " ".join(page.tile("b1").text.split()) == "b1 drained · 1 pod · 1 Stranded"
    assert "no poddisruptionbudgets were read" in page.text("#notes")

    (destination,) = {action["to"] for action in answer["actions"]} - {""}
    page.tile(destination).click()
    assert page.texts("#list h2") == ["Deployment default/web"]
    page.press(Keys.ESCAPE)
    page.choose("rule", "Moves")
    assert "b1" in page.tiles("filtered-out")


def test_a_row_of_lose_each_narrows_the_page_to_that_outage(look_at):
    page = look_at([*CLUSTER, running("bare", "b2")], "plan", "--lose-each", ZONE)
    rows = [" ".join(text.split()) for text in page.texts(".domains tr")]
    assert rows == ["If lost Nodes Stranded Lost Moves", "b 2 1 1 1", "a 1 1 0 0", "c 1 0 0 1"]
    page.find(f'[data-domain="{ZONE}=a"]').click()
    for _ in ("after the click", "from the link"):
        assert (page.texts("#list h2"), page.tiles("changed")) == (["StatefulSet default/db"], ["a1"])
        assert page.tiles("filtered-out") == ["b1", "b2", "c1"]
        page.driver.refresh()
    page.press(Keys.ESCAPE)
    assert page.text("#count") == "Showing 5 of 5 results."


def test_the_loss_of_each_of_many_nodes_fits_a_phone_and_has_few_tab_stops(look_at):
    nodes = cloud_nodes(60)
    bare = running("p" * 253, names_of(nodes)[41], namespace="n" * 63)
    page = look_at([*nodes, bare], "plan", "--lose-each", build.HOSTNAME, size=PHONE)
    buttons = page.texts(".domains button")
    assert (buttons[0], len(buttons), buttons[-1]) == (names_of(nodes)[41].split(".")[0], 7, "Show 54 more")
    page.click("Show 54 more")
    assert (len(page.texts(".domains tbody tr")), page.overflowing()) == (60, [])
    assert page.focused.text == page.texts(".domains button")[6]

    harmless = page.texts(".domains button")[-1]
    page.find(".domains tbody tr:last-child button").click()
    for _ in ("after the click", "from the link"):
        assert (page.texts('.domains [aria-pressed="true"]'), page.text("#count")) == (
            [harmless],
            "Nothing is affected here.",
        )
        assert not page.find("#stale-link").is_displayed()
        page.driver.refresh()


def test_a_new_node_is_on_the_map_and_a_partial_plan_claims_no_more_than_was_read(look_at, saved):
    objects = [build.node("a"), running("db", "a", claims=["not-in-the-dump"])]
    page = look_at(objects, "plan", "-f", saved(build.node("new")))
    assert page.tile("new").text == "new\nadded · 0 pods"
    assert page.text("#count") == "Nothing is affected in what was read."
    assert "persistentvolumeclaims are missing" in page.text("#gaps")


def words_of(page, name):
    return " ".join(page.tile(name).text.split())


def test_under_a_selector_the_page_says_what_was_not_checked(look_at):
    objects = [*NODES, *deployed("api", ["a1", "b1", "c1"]), running("bare", "b2"), running("beside", "b1")]
    page = look_at(objects, "plan", "--drain", f"{ZONE}=b", "-l", "app=api")
    assert page.text("#question") == (
        f"The change: drain the nodes with {ZONE}=b. "
        "Only workloads with app=api are checked: the change may harm others."
    )
    assert words_of(page, "b2") == "b2 drained · 1 pod, not checked"
    assert words_of(page, "b1") == "b1 drained · 1 of 2 pods checked · 1 Moves"
    assert (page.tiles("plain"), page.text("#legend li:has(.plain)")) == (["b2"], "not checked")
    assert page.text("#legend li:has(.partly-checked)") == "no effect among the selected workloads"
    page.tile("b2").click()
    assert page.text("#count") == "Not checked: no selected pod runs here."
    assert "with app=api" in look_at(objects, "audit", "-l", "app=api").text("#summary")


def test_a_node_is_shown_as_planned_with_what_changed(look_at, saved):
    objects = [build.node("moved", {ZONE: "a", "disk": "hdd"}), build.node("same", {ZONE: "a"})]
    flags = ["--label", f"moved:{ZONE}=b", "--label", "moved:disk-", "--taint", "moved:gpu:NoSchedule"]
    page = look_at(objects, "plan", "-f", saved(build.node("new", {ZONE: "b"}, taints=["fresh:NoSchedule"])), *flags)
    assert page.each("#map .card", "[...e.querySelectorAll('.tile')].map((t) => t.dataset.node)") == [
        ["same"],
        ["moved", "new"],
    ]
    assert words_of(page, "moved") == f"moved loses disk=hdd, gets {ZONE}=b (was a), 1 more change · 0 pods"
    page.tile("moved").click()
    assert page.texts(".edits li") == ["loses disk=hdd", f"gets {ZONE}=b (was a)", "gets taint gpu:NoSchedule"]
    page.tile("new").click()
    page.find("#picked-node summary").click()
    assert {"taint fresh:NoSchedule", f"{ZONE}=b"} <= set(page.texts(".labels li"))


def test_only_the_node_of_the_stranded_pod_is_red(look_at):
    nodes = [build.node(name, {ZONE: name[0]}) for name in ("a1", "b1", "b2")]
    page = look_at([*nodes, *members("db", ["a1", "b1"], zones="ab")], "plan", "--drain", "a1", "--drain", "b1")
    assert (page.tiles("bad"), page.tiles("info")) == (["a1"], ["b1", "b2"])
    assert (words_of(page, "b1"), page.texts("#map h2")[1]) == ("b1 drained · 1 pod", "b 2 nodes")
    page.tile("b1").click()
    assert page.texts(".tag") == ["Stranded", "evict"]


def test_a_pod_or_daemon_that_is_stranded_where_it_is_marks_its_node(look_at, saved):
    nodes = [build.node("a", {"disk": "ssd"}), build.node("b", {"disk": "ssd"}, allocatable={"cpu": "1"})]
    db = members("db", ["a"], nodeSelector={"disk": "ssd", build.HOSTNAME: "a"})
    page = look_at([*nodes, *db], "plan", "--label", "a:disk-", "--label", "b:disk-")
    assert (page.texts(".tag"), page.tiles("bad")) == (["Stranded"], ["a"])
    page = look_at(nodes, "plan", "-f", saved(*daemons("agent", [], requests={"cpu": "2"})))
    assert (page.tiles("bad"), page.tiles("info")) == (["b"], ["a"])


def test_only_the_node_of_the_blocked_pod_is_red(look_at):
    objects = [build.node(name) for name in "abc"] + members("db", "ab")
    objects[-1]["metadata"]["labels"] |= {"role": "primary"}
    objects.append(build.disruption_budget("primary", {"role": "primary"}, minAvailable=1))
    page = look_at(objects, "plan", "--drain", "a", "--drain", "b")
    assert (page.texts(".tag")[0], page.tiles("bad")) == ("Blocked", ["b"])
