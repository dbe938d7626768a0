import pytest
from hypothesis import given
from hypothesis import strategies as st

from podberth.decisions.enforce.directives import opt_in_of, requested_directive
from podberth.model.moves import MoveRequest
from podberth.model.reasons import DEFAULT_RULES
from tests.decisions.enforce.models import pod
from tests.harness import build
from tests.harness.index import decoded
from tests.operator.enforce.scenes import AFTER, ALWAYS, ENFORCE, ENSURER

DEFAULTS, SELECTOR, TAINTS = set(DEFAULT_RULES), {"NodeSelector"}, {"Taints"}
STRICT = decoded(build.policy("strict", enforce={"after": "5s", "evict": "Always", "rules": ["Taints"]}))
MILD = decoded(build.policy("mild", enforce={}))
DRY = decoded(build.policy("dry", mode="DryRun", enforce={"after": "1s", "evict": "Always"}))
DRAINS = decoded(build.policy("drains", enforce={"rules": ["Drain"], "protect": ["DoNotDisrupt"]}))
PLACING = decoded(build.policy("placing", place={"nodeSelector": {"a": "b"}}))
[ENSURED] = ENSURER


def orders(annotations, policies=(), **options):
    return opt_in_of(decoded(pod("p", annotations=annotations, **options)), policies)


@pytest.mark.parametrize(
    ("annotations", "policies", "expected"),
    [
        ({}, [], []),
        ({}, [PLACING], []),
        ({AFTER: "1s"}, [], []),
        ({ENFORCE: "true"}, [], [("IfReplaceable", 30, DEFAULTS, False)]),
        ({ENFORCE: " aLWAYS ", AFTER: "1M30s"}, [], [("Always", 90, DEFAULTS, False)]),
        (ENSURER, [], [("Always", 0, SELECTOR, False)]),
        ({ENSURED: "TRUE", AFTER: "2s"}, [], [("Always", 2, SELECTOR, False)]),
        ({ENSURED: "false"}, [], []),
        (ENSURER | {ENFORCE: "IfReplaceable"}, [], [("IfReplaceable", 30, DEFAULTS, False)]),
        (ENSURER, [MILD], [("Always", 0, SELECTOR, False), ("IfReplaceable", 30, DEFAULTS, False)]),
        ({}, [PLACING, STRICT, MILD], [("Always", 5, TAINTS, False), ("IfReplaceable", 30, DEFAULTS, False)]),
        ({}, [MILD, STRICT], [("IfReplaceable", 30, DEFAULTS, False), ("Always", 5, TAINTS, False)]),
        ({}, [DRY, STRICT], [("Always", 5, TAINTS, False), ("Always", 1, DEFAULTS, True)]),
        ({ENFORCE: "IfReplaceable"}, [STRICT], [("IfReplaceable", 5, TAINTS, False)]),
        ({AFTER: "0"}, [STRICT], [("Always", 0, TAINTS, False)]),
        ({}, [DRY], [("Always", 1, DEFAULTS, True)]),
        ({}, [DRY, MILD], [("IfReplaceable", 30, DEFAULTS, False)]),
        ({ENFORCE: "true"}, [DRY], [("IfReplaceable", 30, DEFAULTS, False)]),
        (
            {ENFORCE: "true"},
            [DRAINS],
            [("IfReplaceable", 30, {"Drain"}, False), ("IfReplaceable", 30, DEFAULTS, False)],
        ),
        ({ENFORCE: "NEVER"} | ENSURER, [STRICT], []),
        ({ENFORCE: "False"}, [STRICT], []),
    ],
)
def test_annotations_override_single_fields_of_the_first_active_policy_for_each_rule(annotations, policies, expected):
    found = orders(annotations, policies)
    assert [(d.mode, d.after, d.rules, d.dry_run) for d in found.directives] == expected
    assert not found.problem


@pytest.mark.parametrize(
    ("key", "value"),
    [(ENFORCE, "yes"), (ENFORCE, ""), (ENSURED, "1"), (AFTER, "10"), (AFTER, "-1s"), (AFTER, "0s" * 30 + "1h")],
)
def test_a_value_that_cannot_be_read_is_named_and_evicts_nothing(key, value):
    found = orders(ALWAYS | {key: value}, [STRICT])
    assert (found.directives, found.never) == ((), True)
    assert key in found.problem


def test_daemons_mirror_pods_and_podberths_own_take_no_orders():
    assert not orders(ALWAYS, [STRICT], kind="DaemonSet").directives
    assert not orders(ALWAYS | {"kubernetes.io/config.mirror": ""}, [STRICT]).directives
    assert not orders(ALWAYS, [STRICT], labels={"app.kubernetes.io/name": "podberth"}).directives


VALUES = st.sampled_from(["Always", "never", "true", "false", "IfReplaceable", "5s"]) | st.text("aT1s. -", max_size=4)


@given(st.dictionaries(st.sampled_from([ENFORCE, AFTER, ENSURED]), VALUES), st.permutations([STRICT, MILD, DRY]))
def test_letter_case_never_matters_and_never_or_a_problem_leaves_no_directive(annotations, policies):
    found = orders(annotations, policies)
    assert found.directives == orders({k: v.swapcase() for k, v in annotations.items()}, policies).directives
    refused = bool(found.problem) or annotations.get(ENFORCE) in ("never", "false")
    assert bool(found.directives) != refused


@pytest.mark.parametrize("step", [1, -1])
def test_a_request_heeds_what_any_of_the_pods_policies_protects_or_forbids(step):
    single = decoded(build.policy("single", enforce={"method": "Evict", "protect": ["LocalStorage"]}))
    found = requested_directive(MoveRequest(), decoded(pod("p")), [DRAINS, single][::step])
    assert (set(found.protect), found.settings.method) == ({"DoNotDisrupt", "LocalStorage"}, "Evict")
