"""Each alert fires when it should and not otherwise.

conda-forge's Prometheus comes without promtool. So the server itself loads the rule file and evaluates each expression
over a made-up past, and `firing` applies the rule's `for`.
"""

import re
import time
from typing import NamedTuple

import pytest
import yaml

from tests.harness.chart import CHART
from tests.harness.prometheus import replaying

RULE_FILE = CHART / "alerts.yaml"
RULES = {rule["alert"]: rule for group in yaml.safe_load(RULE_FILE.read_text())["groups"] for rule in group["rules"]}
DAY = 86400


class Case(NamedTuple):
    name: str
    series: dict[str, str]  # Without the prefix podberth_. A value a minute, as in promtool: `0+2x3` is 0 2 4 6.
    quiet_at: tuple[int, ...] = ()  # Minutes.
    fires_at: tuple[int, ...] = ()
    labels: dict[str, str] = {}  # Those that the alert takes from its series.


def replicas(metric, first, second, labels=""):
    return {f'{metric}{{pod="{pod}",{labels}}}': values for pod, values in (("a", first), ("b", second))}


def latencies(quick, slow):
    """So many requests a minute take under 0.25 s, and so many between 1 and 2.5 s."""
    counts = {"0.25": quick, "1.0": quick, "2.5": quick + slow, "+Inf": quick + slow}
    return {f'admission_duration_seconds_bucket{{le="{le}"}}': f"0+{count}x30" for le, count in counts.items()}


def evictions(each):
    return {f'evictions_total{{rule="{rule}"}}': f"0x19 {each}x30" for rule in ("Drain", "Taints")}


SHOP, AGENT = 'namespace="shop"', 'namespace="shop",daemonset="agent"'
CASES = {
    "PodberthNoLeader": [
        Case("nobody takes over", replicas("leader", "1x9 0x20", "0x30"), (9, 14), (15,)),
        Case("every replica is gone", replicas("leader", "1x9 stale", "0x9 stale"), (14,), (15,)),
        Case("a change of leader", replicas("leader", "1x9 0x20", "0x11 1x18"), (11, 15, 30)),
    ],
    "PodberthWebhookUnavailable": [
        Case("blocked", replicas("webhook_available", "1x9 0x9 1x9", "0x30"), (14, 20), (15,)),
        Case("a follower says 0", replicas("webhook_available", "1x30", "0x30"), (30,)),
    ],
    "PodberthWatchLost": [
        Case(
            "on one replica",
            replicas("watch_live", "1x30", "1x9 0x20", 'resource="pods"'),
            (14,),
            (15,),
            {"pod": "b", "resource": "pods"},
        ),
        Case("a kind that is not served", replicas("watch_live", "NaN " * 11, "NaN " * 11, 'resource="x"'), (10,)),
    ],
    "PodberthAdmissionErrors": [
        Case(
            "lasting", {'admission_requests_total{kind="Pod",result="error"}': "0+1x30"}, (10,), (11,), {"kind": "Pod"}
        ),
        Case("one", {'admission_requests_total{kind="Pod",result="error"}': "0 1x30"}, (3, 12, 30)),
        Case("other results", {'admission_requests_total{kind="Pod",result="invalid"}': "0+9x30"}, (30,)),
    ],
    "PodberthAdmissionSlow": [
        Case("one in twenty", latencies(95, 5), (15,), (16,)),
        Case("one in a thousand", latencies(999, 1), (30,)),
        Case("no requests", latencies(0, 0), (30,)),
    ],
    "PodberthCertificateExpiring": [
        Case("on one replica", replicas("certificate_expiry_timestamp_seconds", f"{2 * DAY}x70", "0x70"), (59,), (60,)),
        Case("or none yet", replicas("certificate_expiry_timestamp_seconds", f"{4 * DAY}x70", "0x70"), (70,)),
    ],
    "PodberthReconcileErrors": [
        Case(
            "lasting", {'reconcile_errors_total{controller="evict"}': "0+1x40"}, (30,), (31,), {"controller": "evict"}
        ),
        Case("a burst", {'reconcile_errors_total{controller="evict"}': "0+9x5 45x40"}, (5, 31, 40)),
    ],
    "PodberthManyEvictions": [
        Case("a wave under two rules", evictions(60), (19, 40), (20,)),
        Case("a smaller wave", evictions(40), (20, 30)),
        Case("a restart", {"evictions_total": "500x19 0x20"}, (19, 20, 30)),
    ],
    "PodberthMoveOverdue": [
        Case(
            "in one namespace",
            {f"moves_overdue{{{SHOP}}}": "1x9 stale", 'moves_overdue{namespace="_other"}': "0x20"},
            (4, 10),
            (5,),
            {"namespace": "shop"},
        ),
    ],
    "PodberthDrainUnprotected": [
        Case("the first", {f"drain_failures_total{{{SHOP}}}": "0x9 1x30"}, (9, 30), (10,), {"namespace": "shop"}),
        Case("it could not hold", {'drain_requests_total{result="unavailable"}': "0x9 1x30"}, (9, 30), (10,)),
        Case("it held", {'drain_requests_total{result="held"}': "0+5x30"}, (30,)),
    ],
    "PodberthPauseForgotten": [
        Case("until it is resumed", replicas("paused", "1x369 0x10", "1x369 0x10"), (359, 376), (360,)),
        Case("through a restart", replicas("paused", "1x99 stale _ 0 1x260", "1x99 stale"), (), (360,)),
        Case("two shorter ones", {"paused": "1x179 0x19 1x179"}, (360, 379)),
    ],
    "PodberthViolationsPersist": [
        Case("lasting", replicas("violations", "2x370", "0x370"), (359,), (360,)),
        Case("mended in between", {"violations": "2x179 0 2x190"}, (370,)),
    ],
    "PodberthPodsHeld": [
        Case("lasting", replicas("held_pods", "1x70", "0x70"), (59,), (60,)),
        Case("released in between", {"held_pods": "1x29 0 1x40"}, (70,)),
    ],
    "PodberthDomainWithoutDaemon": [
        Case(
            "until a node comes",
            {f"steered_domains_without_node{{{AGENT}}}": "2x19 0x10"},
            (14, 20),
            (15,),
            {"namespace": "shop", "daemonset": "agent"},
        ),
    ],
}
ALL_CASES = [(alert, case) for alert, cases in CASES.items() for case in cases]
CASE_SECONDS = 8 * 3600
FIRST_START = int(time.time()) - len(ALL_CASES) * CASE_SECONDS


def samples(values):
    """One for each minute. A series that has gone has None."""
    for word in values.split():
        if run := re.fullmatch(r"(\d+)(?:\+(\d+))?x(\d+)", word):
            yield from (int(run[1]) + int(run[2] or 0) * step for step in range(int(run[3]) + 1))
        else:
            yield None if word in ("stale", "_") else float(word)


def start_of(alert, case):
    """Each case has its own stretch of the past, so that none sees another's series."""
    return FIRST_START + ALL_CASES.index((alert, case)) * CASE_SECONDS


def history():
    for alert, case in ALL_CASES:
        start = start_of(alert, case)
        for name, values in case.series.items():
            for minute, value in enumerate(samples(values)):
                if value is not None:
                    offset = start if value and "_timestamp_seconds" in name else 0
                    yield f"podberth_{name}", value + offset, start + 60 * minute


@pytest.fixture(scope="module")
def ask():
    with replaying(history(), RULE_FILE) as ask:
        yield ask


def firing(ask, rule, start, minute):
    """The labels of each series that the expression has returned at every evaluation throughout its `for`."""
    end = start + 60 * minute
    if (since := end - rule["duration"]) < start:
        return []
    found = ask("query_range", query=rule["query"], start=since, end=end, step=60)["result"]
    return [each["metric"] for each in found if len(each["values"]) == rule["duration"] // 60 + 1]


@pytest.mark.parametrize("alert", sorted({*RULES, *CASES}))
def test_it_fires_when_it_should_and_not_otherwise(ask, alert):
    cases = CASES.get(alert, ())
    assert any(case.fires_at for case in cases), "it needs a case in which it fires"
    assert any(case.quiet_at for case in cases), "it needs a case in which it stays quiet"
    (rule,) = (rule for group in ask("rules")["groups"] for rule in group["rules"] if rule["name"] == alert)
    for case in cases:
        expected = {minute: [] for minute in case.quiet_at} | {minute: [case.labels] for minute in case.fires_at}
        assert {minute: firing(ask, rule, start_of(alert, case), minute) for minute in expected} == expected, case.name
        assert not case.fires_at or set(re.findall(r"\$labels\.(\w+)", str(rule["annotations"]))) <= set(case.labels)
