"""The metrics page and the alerts agree with what is served."""

import re

import yaml

from tests.harness.chart import CHART

ROW = re.compile(r"^\| `(podberth_\w+)` \| (\w+) \|([^|]*)\|", re.MULTILINE)


def documented():
    rows = ROW.findall((CHART.parents[1] / "docs/reference/metrics.md").read_text())
    return {name: (kind, set(re.findall(r"`(\w+)`", labels))) for name, kind, labels in rows}


def test_the_page_lists_exactly_the_metrics_that_are_served(operator):
    served = dict(re.findall(r"^# TYPE (podberth_\w+) (\w+)$", operator.http_get("/metrics")[1], re.MULTILINE))
    page = documented()
    assert served == {name: kind for name, (kind, _) in page.items()}
    for name, labels, _ in operator.metrics():
        assert name not in page or set(labels) == page[name][1], name
    # Prometheus sees no increase in a series that begins above zero.
    assert {value for name, _, value in operator.metrics() if name == "podberth_evictions_total"} == {0}


def test_the_alerts_use_real_metrics_and_labels():
    page = documented()
    rules = [rule for group in yaml.safe_load((CHART / "alerts.yaml").read_text())["groups"] for rule in group["rules"]]
    for rule in rules:
        used = {name.removesuffix("_bucket") for name in re.findall(r"podberth_\w+", rule["expr"])}
        assert used, rule["alert"]
        assert used <= page.keys(), rule["alert"]
        labels = re.findall(r"\w+", " ".join(re.findall(r"by \((.*?)\)", rule["expr"])))
        labels += re.findall(r'(\w+)="', rule["expr"])
        assert set(labels) <= {"pod", "le"}.union(*(page[name][1] for name in used)), rule["alert"]
    assert rules
