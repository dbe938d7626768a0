"""The list of findings, its filters and links, and what the page says of itself."""

import re

import pytest
from selenium.webdriver import Keys

from tests.cli.dumps import (
    ENFORCE,
    SHOP,
    bound_claim,
    deployed,
    members,
    members_without_nodes,
    pending,
    running,
    stored,
)
from tests.cli.page.reader import DESKTOP, PHONE
from tests.harness import build

SSD = {"nodeSelector": {"disk": "ssd"}}
MARKUP = "</script><b id=x>{style}<!--"


@pytest.fixture
def shop(podberth):
    return podberth("audit", "-o", "html", "--snapshot", SHOP).out


def test_the_page_loads_nothing_and_markup_stays_text(podberth, saved, reader):
    dump = saved(build.node("a", {"rack": MARKUP}), running("p", "a", annotations={ENFORCE: MARKUP}))
    html = podberth("audit", "-o", "html", "--snapshot", dump).out
    assert html.isascii()
    assert "default-src 'none'" in html
    assert not re.search(r"https?://|\bsrc=|\bhref=|innerHTML", html)
    page = reader.open(html, "group=rack&node=a")
    assert MARKUP in page.text(".message")
    assert page.text("#map h2").startswith(MARKUP)
    assert page.texts("b") == []


def test_the_page_shows_the_json_answer_and_says_of_what_and_when(podberth, shop, reader, look_at):
    answer, page = podberth("audit", "-o", "json", "--snapshot", SHOP).json(), reader.open(shop)
    assert sorted(page.texts(".message")) == sorted(finding["message"] for finding in answer["findings"])
    assert page.text("#summary") == answer["summary"]
    assert re.fullmatch(r"shop-v1\.json · read 20\d\d-\d\d-\d\d \d\d:\d\d UTC", page.text("#source"))
    assert look_at([build.node("a"), running("p", "a")]).text("#source").endswith(".json · undated")


def test_the_filter_finds_any_text_that_is_shown(look_at):
    runners = stored(build.stateful_set("linux-runners", namespace="ci"))
    objects = [
        build.node("node-1", {build.ZONE: "north"}),
        build.node("node-10", {"disk": "ssd"}, taints=["x:NoSchedule"]),
    ]
    page = look_at(
        [
            *objects,
            runners,
            running("runner-x7k2p", "node-1", owner=runners, namespace="ci", **SSD),
            running("a", "node-10", namespace="a"),
        ]
    )
    heading, advice = page.texts("#list h2")[1], page.texts("#list .card:last-child .fix p")[0].rstrip(".:")
    assert heading == "StatefulSet ci/linux-runners"
    for text in (heading, "ci/linux-runners", "NODESELECTOR", "node-1, but needs disk=ssd", advice, "north"):
        page.search(text)
        assert page.texts("#list h2") == [heading], text
    page.search("node-1")
    assert page.texts("#list h2") == [heading, "Pod a/a"]


def test_one_click_copies_a_command_and_nothing_else(shop, reader):
    page = reader.open(shop, "rule=Steering")
    page.click("Copy")
    assert page.texts(".copy") == ["Copied"]
    page.find("#filter").click()
    page.press("v", holding=Keys.COMMAND if page.driver.capabilities["platformName"] == "mac" else Keys.CONTROL)
    pasted = page.find("#filter").get_property("value")
    assert pasted == "kubectl annotate daemonset -n shop db-agent podberth.dev/steer=true"


def test_the_longest_names_wrap(look_at):
    node, claim, namespace, value = "n" * 253, "c" * 253, "s" * 63, "v" * 63
    labels = {build.ZONE: value, f"{'k' * 253}/{value}": value}
    objects = [build.node(node, labels), build.node("b"), *bound_claim("data")]
    objects += [
        running("p" * 253, node, namespace=namespace, nodeSelector={"pool": value}),
        pending("q", claims=[claim]),
    ]
    page = look_at(objects)
    page.tile(node).click()
    page.find("#picked-node summary").click()
    for keys in ([], [Keys.ESCAPE, "nnn"], [Keys.ESCAPE]):
        page.find("#filter").send_keys(*keys)
        for size in (DESKTOP, PHONE):
            page.resize(size)
            assert page.overflowing() == []


def test_a_button_or_escape_clears_every_filter(shop, reader):
    for clear in (lambda: reader.click("Clear filters"), lambda: reader.press(Keys.ESCAPE)):
        page = reader.open(shop)
        everything = page.text("#count")
        page.choose("rule", "NodeSelector")
        page.search("web")
        page.tile("node-1").click()
        assert page.driver.current_url.endswith("#filter=web&rule=NodeSelector&node=node-1")
        assert page.text("#count").startswith("Showing 2 of ")
        clear()
        assert (page.text("#count"), page.each("#filter, #rule", "e.value")) == (everything, ["", ""])
        assert page.tiles("filtered-out") == []


def test_a_link_to_what_is_gone_opens_with_the_rest_and_says_so(shop, reader):
    page = reader.open(shop, "node=node-77&rule=HostPorts&group=rack&filter=shop/web")
    assert "no node node-77 and no rule HostPorts and no node label rack" in page.text("#stale-link")
    assert (page.texts("#list h2"), page.each("#group", "e.value")) == (["Deployment shop/web"], [build.ZONE])
    page.driver.get(page.driver.current_url.partition("#")[0] + "#node=node-4")
    assert (page.text("#picked-node h2"), page.find("#stale-link").is_displayed()) == ("node-4", False)


def test_the_count_says_how_many_findings_are_drawn(look_at):
    objects = [
        build.node("a"),
        *deployed("big", ["a"] * 150, **SSD),
        *(running(f"p{i}", "a", **SSD) for i in range(50)),
    ]
    page = look_at(objects)
    assert [text.split()[0] for text in page.texts(".message")[2:6]] == [
        f"default/{name}" for name in ("big-2", "big-3", "p0", "p1")
    ]
    steps = (
        (None, 43, ""),
        ("Show 100 more", 143, "default/big-4 "),
        ("Show more", 154, "Pod default/p39"),
        ("Show 46 more", 200, "default/big-104 "),
    )
    for button, drawn, first_new in steps:
        if button:
            page.click(button)
            assert (page.focused.tag_name != "body", first_new in page.focused.text) == (True, True)
        assert (page.text("#count"), len(page.texts(".entry"))) == (f"Showing {drawn} of 200 findings.", drawn)
    page.search("big")
    assert page.text("#count") == "Showing 4 of 200 findings. The filters match 150."


def test_a_print_has_every_finding_that_the_filters_let_through(look_at):
    objects = [build.node("a"), *deployed("big", ["a"] * 110, **SSD), running("other", "a", annotations={ENFORCE: "?"})]
    page = look_at([*objects, *(running(f"p{i}", "a", **SSD) for i in range(50))], link="rule=NodeSelector")
    on_screen = page.text("#count")
    printed = page.as_printed(lambda: (page.text("#count"), len(page.texts("#list h2")), page.texts(".more-items")))
    assert printed == ("Showing 160 of 161 findings.", 51, [])
    assert page.text("#count") == on_screen


def test_a_node_label_finds_the_findings_of_its_nodes(look_at):
    everywhere = {"cloud.google.com/gke-logging-variant": "DEFAULT"}
    objects = [build.node("n1", everywhere | {"team": "shop"}), build.node("n2", everywhere | {"team": "search"})]
    objects += [running("one", "n1", namespace="logging", **SSD), running("two", "n2", namespace="shop", **SSD)]
    page = look_at(objects)
    one, two = "Pod logging/one", "Pod shop/two"
    for text, found in {
        "team=shop": [one],
        "team=se": [two],
        "sear": [two],
        "team two": [two],
        "shop": [two, one],
        "logging": [one],
    }.items():
        page.paste_filter(text)
        assert page.texts("#list h2") == found, text


def test_the_filter_knows_the_names_that_kubectl_takes(look_at):
    objects = [build.node("a"), build.node("b"), *deployed("web", ["a"], **SSD), *members("web", ["b"], **SSD)]
    objects[-1]["metadata"] |= {"name": "member-0", "uid": "member"}
    page = look_at(objects)
    deployment, stateful_set = ["Deployment default/web"], ["StatefulSet default/web"]
    for text, found in {
        "deploy/web": deployment,
        "deployments.apps/web": deployment,
        "sts/web": stateful_set,
        "po/member-0": stateful_set,
        "ds/web": [],
    }.items():
        page.paste_filter(text)
        assert page.texts("#list h2") == found, text
    page.paste_filter("node/b")
    assert page.texts(".found-node button")[0] == "b"


def test_each_member_that_needs_its_own_fix_has_it_under_its_finding(look_at, ask):
    objects = members_without_nodes("db", "bcdef")
    expected = []
    for finding in ask(objects, "audit")["findings"]:
        expected += [finding["rule"], "Fix", *("or" for _ in finding["fixes"][1:])]
    page = look_at(objects)
    assert page.texts(".fix-label").count("Fix") == 4
    page.click("Show 1 more")
    assert page.texts(".tag, .fix-label") == expected
