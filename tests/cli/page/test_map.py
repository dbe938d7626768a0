"""The map of nodes, driven with clicks and keys."""

import pytest
from selenium.webdriver import Keys

from tests.cli.dumps import daemons, deployed, pending, running
from tests.cli.page.company import cloud_nodes, names_of
from tests.cli.page.reader import DESKTOP, PHONE
from tests.harness import build

SSD = {"nodeSelector": {"disk": "ssd"}}
GKE = "gke-prod-europe-west1-"


def cordoned(node):
    return node | {"spec": {"unschedulable": True}}


def test_a_tile_shows_the_part_of_the_name_that_differs_and_the_state(look_at):
    shown = {
        f"{GKE}default-pool-3f9a1c2e-1eef": "…default-pool-3f9a1c2e-1eef",
        f"{GKE}highmem-77c01b9d-1eef": "…highmem-77c01b9d-1eef",
        "ip-10-128-140-107.eu-west-1.compute.internal": "ip-10-128-140-107",
        "aks-nodepool1-31415926-vmss000000": "…vmss000000",
        "aks-nodepool1-31415926-vmss00000a": "…vmss00000a",
        "worker.amsterdam.example.com": "…amsterdam.example.com",
        "worker.frankfurt.example.com": "…frankfurt.example.com",
        "10.0.12.7": "10.0.12.7",
        "node-9": "node-9",
        "node-10": "node-10",
    }
    page = look_at([*(cordoned(build.node(name, ready=False)) for name in shown), pending("p")], size=PHONE)
    texts = dict(zip(page.tiles(), page.texts(".tile span"), strict=True))
    assert {name: texts[name] for name in shown} == shown
    assert page.tiles().index("node-9") + 1 == page.tiles().index("node-10")
    assert page.tile("node-9").text == "node-9\nnot ready, cordoned · 0 pods"
    assert page.overflowing() == []


def test_among_two_thousand_nodes_one_is_found_by_name_and_reached_by_keys(look_at):
    nodes = cloud_nodes(2000, "node-{i}")
    nodes[17] = cordoned(nodes[17])
    page = look_at([*nodes, build.node("big-node-17"), *deployed("web", ["node-3", "node-170"], **SSD)])
    unmarked = page.paint("node-17")

    page.search("node-17")
    found = [" ".join(text.split()) for text in page.texts(".found-node")]
    assert found[:2] == ["node-17 eu-west-1c · cordoned · 0 pods", "big-node-17 Without this label · 0 pods"]
    assert page.paint("node-17") != unmarked
    assert page.sees(page.tile("node-17"))
    page.press(Keys.ENTER)
    assert (page.text("#picked-node h2"), page.texts(".entry")) == ("node-17", [])

    page.open_again()
    page.find("#clear").send_keys(Keys.TAB)
    assert page.focused.accessible_name == "node-0 · eu-west-1a · 0 pods"
    page.press(Keys.ARROW_RIGHT)
    assert page.focused.accessible_name == page.text("#caption") == "node-3 · eu-west-1a · 1 pod · 1 finding"
    assert page.focused.value_of_css_property("outline-style") == "solid"
    above = page.focused.rect
    page.press(Keys.ARROW_DOWN)
    assert (page.focused.rect["x"], page.focused.rect["y"] > above["y"]) == (above["x"], True)
    for key, name in (Keys.ARROW_UP, "node-3"), (Keys.PAGE_DOWN, "node-1"), (Keys.END, "big-node-17"):
        page.press(key)
        assert (page.focused.get_attribute("data-node"), page.sees(page.focused)) == (name, True)
    page.press(Keys.HOME, Keys.ARROW_RIGHT, Keys.ENTER)
    assert page.texts(".message") == ["default/web-0 runs on node-3, but needs disk=ssd."]
    page.press(Keys.TAB)
    assert page.focused.text == "Show all nodes"
    page.press(Keys.TAB, holding=Keys.SHIFT)
    assert page.focused.get_attribute("data-node") == "node-3"


@pytest.mark.parametrize("size", [DESKTOP, PHONE])
def test_the_findings_of_a_clicked_node_come_into_view(look_at, size):
    nodes = cloud_nodes(140)
    page = look_at([*nodes, *(running(f"p{i}", name, **SSD) for i, name in enumerate(names_of(nodes)))], size=size)
    for name in (page.tiles()[-1], page.tiles()[70]):
        page.driver.execute_script("scrollTo(0, document.body.scrollHeight)")
        page.tile(name).click()
        assert name in page.text(".message")
        assert page.sees(page.find(".message"))
        assert page.sees(page.find("#picked-node h2"))


def test_a_node_that_is_filtered_out_does_not_look_clean(look_at):
    nodes = [build.node("clean"), build.node("labels"), build.node("tainted", taints=["gpu:NoSchedule"])]
    page = look_at([*nodes, running("a", "labels", **SSD), running("b", "tainted")])
    clean, broken = page.paint("clean"), page.paint("labels")
    page.choose("rule", "Taints")
    assert (page.paint("clean"), page.paint("tainted")) == (clean, broken)
    assert page.paint("labels") not in (clean, broken)
    assert page.tile("labels").text.endswith("0 of 1 finding")
    page.search("mistyped")
    assert (page.tiles("filtered-out"), page.text("#count")) == (
        ["labels", "tainted"],
        "The filters hide all 2 findings.",
    )
    assert page.texts("#legend li") == ["checked and clean", "filtered out"]


def test_green_means_that_every_pod_of_the_node_was_checked(look_at):
    objects = [build.node(name) for name in ("billing-only", "empty", "others-only", "shared")]
    objects += [running(f"on-{node}", node, namespace="billing") for node in ("billing-only", "shared")]
    objects += [running(f"on-{node}", node, **SSD) for node in ("others-only", "shared")]
    page = look_at(objects, "audit", "-n", "billing")
    assert (page.tiles("clean"), page.tiles("partly-checked")) == (["billing-only"], ["shared"])
    assert page.texts(".tile small") == ["1 pod checked", "no pod checked", "no pod checked", "1 pod checked"]
    assert len({page.paint(name) for name in ("billing-only", "others-only", "shared")}) == 3
    assert page.text("#count") == "No findings in what was checked."
    for name, words in {
        "billing-only": "No findings here.",
        "shared": "No findings in what was checked here.",
        "others-only": "Nothing was checked here.",
    }.items():
        page.tile(name).click()
        assert page.text("#count") == words

    page = look_at([*objects, running("db", "billing-only", claims=["not-in-the-dump"])])
    assert (page.tiles("clean"), page.tiles("bad")) == ([], ["others-only", "shared"])
    assert "persistentvolumeclaims are missing" in page.text("#gaps")


def test_daemons_pending_pods_and_policies_each_have_their_place(look_at):
    objects = [build.node("a"), build.node("b"), running("db", "b"), pending("waiting", **SSD)]
    objects += daemons("agent", "ab", affinity=build.pod_anti_affinity({"app": "db"}))
    page = look_at([*objects, build.policy("typo", {"app": "nothing"}, enforce={})])
    assert page.tiles("bad") == ["(pending)", "(other)", "b"]
    for place, title in ("(pending)", "Pod default/waiting"), ("(other)", "PlacementPolicy default/typo"):
        page.tile(place).click()
        assert page.texts("#list h2") == [title]
    page.click("Show all nodes")
    page.find(".node-links button").click()
    assert (page.text("#picked-node h2"), page.texts("#list h2")) == ("b", ["DaemonSet default/agent"])


def test_the_nodes_are_grouped_by_zone_or_by_any_label(look_at):
    nodes = [build.node(f"n{rack}", {build.ZONE: "z", "rack": f"r{rack}"}) for rack in (10, 9)]
    page = look_at([*nodes, build.node("a"), running("p", "n9", **SSD)])
    assert page.texts("#map h2") == ["z 2 nodes · 1 finding", "Without this label 1 node"]
    page.choose("group", "rack")
    assert page.texts("#map h2") == ["r9 1 node · 1 finding", "r10 1 node", "Without this label 1 node"]


def test_a_clean_node_says_so_and_a_dead_one_is_not_green(look_at):
    nodes = [build.node("broken"), build.node("clean"), build.node("dead", ready=False), cordoned(build.node("idle"))]
    page = look_at([*nodes, running("p", "broken", **SSD)])
    assert (page.tiles("clean"), page.tiles("not-ready")) == (["clean", "idle"], ["dead"])
    assert page.paint("dead")[0] != page.paint("clean")[0]
    page.search("clean")
    assert page.text("#count") == "No findings here."
    page.press(Keys.ENTER)
    page.driver.refresh()
    assert (page.text("#picked-node h2"), page.text("#count")) == ("clean", "No findings here.")
