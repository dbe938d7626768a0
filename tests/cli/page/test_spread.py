"""The audit page's view of each workload's pods by domain."""

from selenium.webdriver import Keys

from tests.cli.dumps import daemons, deployed
from tests.cli.page.company import cloud_nodes, names_of, spread_over
from tests.cli.page.reader import PHONE
from tests.harness import build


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
