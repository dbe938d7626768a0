"""The values of the pause's annotation."""

import pytest

from podberth.model.pause import Pause, parse_pause

NOON = 1767441600.0  # 2026-01-03T12:00:00Z


@pytest.mark.parametrize(
    ("annotation", "pause"),
    [
        (None, None),
        (" False", None),
        ("true", Pause()),
        ("True\n", Pause()),
        ("2026-01-03T12:00:00Z", Pause(NOON)),
        ("2026-01-03T13:00:00+01:00", Pause(NOON)),
    ],
)
def test_readable_values(annotation, pause):
    assert parse_pause(annotation) == pause
    assert pause is None or parse_pause(pause.annotation) == pause


@pytest.mark.parametrize(
    "annotation", ["", "no", "2h", "0", "2020-01-03", "2020-01-03T12:00:00", "9999-12-31T23:59:59-10:00"]
)
def test_an_unreadable_value_holds_and_is_named(annotation):
    pause = parse_pause(annotation)
    assert pause.holds(1e12)
    assert f'podberth.dev/paused is "{annotation}"' in pause.describe()


def test_a_timed_pause_ends_by_itself():
    assert [Pause(NOON).holds(now) for now in (NOON - 1, NOON)] == [True, False]
    assert Pause(NOON).describe() == "paused until 2026-01-03T12:00:00Z"
