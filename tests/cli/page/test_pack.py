"""The page of `plan --pack`."""

from tests.cli.pack.test_answers import CLUSTER
from tests.cli.page.reader import PHONE


def test_each_node_shows_its_load_before_and_after_and_what_pins_it(look_at):
    page = look_at(CLUSTER, "plan", "--pack", size=PHONE)
    assert (page.tiles("warn"), page.tiles("info"), page.tiles("clean")) == (["a"], ["b"], ["c"])
    assert " ".join(page.tile("a").text.split()) == "a CPU 38% → 75% · memory 0% · pods 2 → 3"
    assert page.each('[data-node="c"] .bar', "e.style.width") == ["38%", "0%", "0%", "0%"]
    assert page.text(".pack-commands code") == "kubectl cordon c\npodberth move --from c -A"
    assert page.overflowing() == []
    page.tile("a").click()
    assert page.texts(".message")[0] == "a: default/bare cannot leave: no controller would replace it."
