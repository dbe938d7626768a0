"""`audit -o html`, as a real browser shows it."""

import os
import re
import shutil
import subprocess

import pytest

from tests.cli.dumps import ENFORCE, SHOP, running
from tests.harness import build

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
OFFLINE = "--disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
MARKUP = "</script><b id=x>{style}<!--"


def shown(html, view, folder):
    """The document after its script has run, without the data and the script."""
    if not CHROMIUM:
        pytest.skip("needs chromium on PATH, or $CHROMIUM")
    (folder / "audit.html").write_text(html)
    flags = ["--headless", "--disable-gpu", *OFFLINE.split(), f"--user-data-dir={folder / 'profile'}", "--dump-dom"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    address = f"{(folder / 'audit.html').as_uri()}#{view}"
    done = subprocess.run([CHROMIUM, *flags, address], capture_output=True, text=True, timeout=120, check=True)
    return done.stdout.partition('<script id="data"')[0]


def test_the_page_loads_nothing_and_holds_its_data_as_text(podberth, saved):
    dump = saved(build.node("a"), running("p", "a", annotations={ENFORCE: MARKUP}))
    page = podberth("audit", "-o", "html", "--snapshot", dump).out
    assert MARKUP not in page
    assert page.count("</script>") == 2
    assert "default-src 'none'" in page
    assert not re.search(r"https?://|\bsrc=|\bhref=|innerHTML", page)


def test_the_map_groups_by_zone_and_marks_the_findings(podberth, tmp_path):
    page = shown(podberth("audit", "-o", "html", "--snapshot", SHOP).out, "", tmp_path)
    assert re.findall(r'<h2 class="">(zone-\w) ', page) == ["zone-a", "zone-b", "zone-c"]
    assert re.findall(r'class="node bad"[^>]*data-node="([^"]+)"', page) == ["node-1", "node-2", "node-4"]


def test_the_filter_and_any_label_work_and_markup_stays_text(podberth, saved, tmp_path):
    nodes = [build.node("a", {"rack": "r1"}), build.node("b")]
    dump = saved(*nodes, running("odd", "a", annotations={ENFORCE: MARKUP}), running("p", "b", nodeSelector={"x": "y"}))
    page = shown(podberth("audit", "-o", "html", "--snapshot", dump).out, "group=rack&filter=ODD", tmp_path)
    assert re.findall(r'<h2 class="">([^<]+?) ?<', page) == ["r1", "without this label", "Pod default/odd"]
    assert "1 of 2 findings" in page
    assert "&lt;/script&gt;&lt;b id=x&gt;{style}" in page
    assert "<b " not in page


def test_a_click_on_one_of_many_nodes_shows_its_findings(podberth, saved, tmp_path):
    nodes = [build.node(f"n{i}") for i in range(400)]
    pods = [running(f"p{i}", f"n{i}", nodeSelector={"x": "y"}) for i in range(300)]
    page = podberth("audit", "-o", "html", "--snapshot", saved(*nodes, *pods)).out
    # The page's own policy would refuse the script that stands in for the user.
    page = (
        re.sub(r"<meta http-equiv[^>]*>", "", page)
        + "<script>document.querySelector('[data-node=n7]').click()</script>"
    )
    page = shown(page, "", tmp_path)
    assert ('class="dense"' in page, page.count("data-node="), page.count('class="finding"')) == (True, 400, 1)
    assert "default/p7 runs on n7" in page
