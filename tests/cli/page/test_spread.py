"""The audit page's view of each workload's pods by domain."""

from selenium.webdriver import Keys

from tests.cli.dumps import daemons, deployed, rolling
from tests.cli.page.company import cloud_nodes, names_of, spread_over
from tests.cli.page.reader import PHONE
from tests.harness import build

ZONED = [build.node(f"{zone}1", {build.ZONE: f"zone-{zone}"}) for zone in "abc"]


def bars(page):
    return [" ".join(text.split()) for text in page.texts(".bar-row")]


def test_each_workload_is_shown_by_domain_with_the_skewed_ones_first(look_at):
    nodes = [build.node(f"{zone}1", {build.ZONE: f"zone-{zone}", "rack": "r1"}) for zone in "abc"]
    objects = [*nodes, *daemons("agent", ["a1", "b1", "c1"]), *deployed("single", ["a1"])]
    objects += deployed("web", ["a1"] * 4 + ["b1"] * 2, **spread_over("web"))
    objects += deployed("even", ["a1", "b1", "c1"], **spread_over("even"))
    page = look_at([*objects, *deployed("api", ["c1", "c1"])])
    page.click("Spread")
    assert page.texts("#list h2") == [f"Deployment default/{name}" for name in ("web", "even", "api")]
    assert page.texts(".tag") == ["Skewed", "Within limit", "No constraint"]
    assert page.texts(".message")[0] == f"The skew over {build.ZONE} is 4, and maxSkew is 1 (DoNotSchedule)."
    assert page.tiles("warn") == ["a1", "b1"]

    page.search("default/web")
    assert bars(page) == ["zone-a 4", "zone-b 2", "zone-c 0"]
    full, half, empty = page.each(".bar", "e.getBoundingClientRect().width")
    assert (round(full / half, 1), empty, page.tiles("filtered-out")) == (2, 0, ["c1"])

    page.press(Keys.ESCAPE)
    page.choose("rule", "No constraint")
    page.driver.refresh()
    assert bars(page) == ["zone-a 0", "zone-b 0", "zone-c 2"]
    page.choose("group", "rack")
    assert bars(page) == ["r1 2"]
    page.click("Findings")
    assert (page.text("#count"), len(page.tiles("clean"))) == ("No findings.", 3)


def test_a_spread_over_many_nodes_shows_the_fullest_and_fits_a_phone(look_at):
    nodes = cloud_nodes(60)
    names = names_of(nodes)
    web = deployed("w" * 63, [names[7]] * 3 + names[:10], **spread_over("w" * 63, build.HOSTNAME))
    page = look_at([*nodes, *web], link="tab=Spread", size=PHONE)
    assert (bars(page)[0], len(bars(page))) == (f"{names[7].split('.')[0]} 4", 8)
    assert "38 more empty domains" in page.text(".entry")
    assert page.overflowing() == []


def test_the_moves_stand_beside_the_bars_in_their_order(look_at):
    objects = [*ZONED, *deployed("web", ["a1"] * 3 + ["c1"] * 3, **spread_over("web"))]
    page = look_at([*objects, *deployed("wide", ["a1"] * 40, **spread_over("wide"))], "audit", "--balance")
    page.click("Spread")
    assert page.texts(".card:first-child .moves li") == [
        "web-0 would move from zone-a (a1) to zone-b (b1)",
        "web-3 would move from zone-c (c1) to zone-b (b1)",
    ]
    beside = page.find(".bars").rect, page.find(".moves").rect
    assert beside[0]["x"] + beside[0]["width"] <= beside[1]["x"]
    page.click("Show 12 more")
    assert page.text("#list .card:last-child").endswith("More moves would follow.")
    page.resize(PHONE)
    assert page.overflowing() == []
    assert "audit --balance shows the moves" in look_at(objects, link="tab=Spread").text(".entry")


def test_a_constraint_has_one_row_in_a_rollout(look_at):
    by_revision = spread_over("api")
    by_revision["topologySpreadConstraints"][0]["matchLabelKeys"] = ["pod-template-hash"]
    objects = [*ZONED, *rolling("web", ["a1"] * 3, ["c1"] * 3, **spread_over("web"))]
    objects += rolling("api", ["a1", "a1"], ["c1"], **by_revision)
    page = look_at(objects, "audit", "--balance", link="tab=Spread")
    assert page.texts(".tag") == ["Skewed", "Skewed"]
    assert page.texts(".part") == [
        "ReplicaSet api-new has a skew of 1, and maxSkew is 1.",
        "ReplicaSet api-old has a skew of 2, and maxSkew is 1.",
    ]
    page.search("deploy/web")
    assert (bars(page), len(page.texts(".moves li"))) == (["zone-a 3", "zone-b 0", "zone-c 3"], 2)
