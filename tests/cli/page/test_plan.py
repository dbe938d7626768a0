"""The page of `plan`."""

from selenium.webdriver import Keys

from tests.cli.dumps import deployed, members, running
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


def test_a_new_node_is_on_the_map_and_a_partial_plan_claims_no_more_than_was_read(look_at, saved):
    objects = [build.node("a"), running("db", "a", claims=["not-in-the-dump"])]
    page = look_at(objects, "plan", "-f", saved(build.node("new")))
    assert page.tile("new").text == "new\nadded · 0 pods"
    assert page.text("#count") == "Nothing is affected in what was read."
    assert "persistentvolumeclaims are missing" in page.text("#gaps")
