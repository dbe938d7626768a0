"""When maintenance windows open, across midnight and changes of the clocks."""

import random
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from podberth.decisions.enforce.windows import describe, opens_at
from podberth.model.policy import DAYS, Window


def window(hours, days="", zone="UTC"):
    start, end = hours.split("-")
    return Window(days=tuple(days.split()), start=start, end=end, time_zone=zone)


def unix(text):
    return text and datetime.fromisoformat(text).timestamp()


WEEKEND_NIGHTS = window("22:00-06:00", "Sat Sun", "Europe/Zurich")


# 2026-01-03 is a Saturday. Zurich skips 02:00 to 03:00 on Sunday 2026-03-29, and repeats it on Sunday 2026-10-25.
@pytest.mark.parametrize(
    ("windows", "now", "opens"),
    [
        ([], "2026-01-03T12:00Z", None),
        ([window("09:00-17:00")], "2026-01-03T08:59:59.9Z", "2026-01-03T09:00Z"),
        ([window("09:00-17:00")], "2026-01-03T09:00Z", None),
        ([window("09:00-17:00")], "2026-01-03T16:59:59.9Z", None),
        ([window("09:00-17:00")], "2026-01-03T17:00Z", "2026-01-04T09:00Z"),
        ([window("09:00-17:00"), window("20:00-21:00")], "2026-01-03T17:00Z", "2026-01-03T20:00Z"),
        ([window("00:00-00:00", "Sat")], "2026-01-03T23:59Z", None),
        ([window("00:00-00:00", "Sat")], "2026-01-04T00:00Z", "2026-01-10T00:00Z"),
        ([WEEKEND_NIGHTS], "2026-01-03T03:00+01:00", "2026-01-03T22:00+01:00"),
        ([WEEKEND_NIGHTS], "2026-01-05T05:59+01:00", None),
        ([WEEKEND_NIGHTS], "2026-01-05T06:00+01:00", "2026-01-10T22:00+01:00"),
        ([WEEKEND_NIGHTS], "2026-03-29T05:59+02:00", None),
        ([WEEKEND_NIGHTS], "2026-03-29T06:00+02:00", "2026-03-29T22:00+02:00"),
        ([WEEKEND_NIGHTS], "2026-10-25T05:59+01:00", None),
        ([window("02:30-04:00", "", "Europe/Zurich")], "2026-03-29T00:00+01:00", "2026-03-29T03:00+02:00"),
        ([window("02:00-03:00", "Sun", "Europe/Zurich")], "2026-03-29T00:00+01:00", "2026-04-05T02:00+02:00"),
        ([window("01:00-02:30", "", "Europe/Zurich")], "2026-10-25T02:30+02:00", "2026-10-25T02:00+01:00"),
        ([window("00:00-01:00", "Mon", "Pacific/Auckland")], "2026-01-04T11:30Z", None),
    ],
)
def test_when_a_move_may_start(windows, now, opens):
    assert opens_at(windows, unix(now)) == unix(opens)


def is_open(window, moment):
    clock = datetime.fromtimestamp(moment, ZoneInfo(window.time_zone))
    time, days = f"{clock:%H:%M}", window.days or DAYS
    today, yesterday = (DAYS[day.weekday()] in days for day in (clock, clock - timedelta(days=1)))
    if window.start < window.end:
        return today and window.start <= time < window.end
    return (today and time >= window.start) or (yesterday and time < window.end)


def test_the_answer_is_that_of_watching_the_wall_clock():
    chance = random.Random(1)
    changes = {
        "Europe/Zurich": ("2026-03-29", "2026-10-25"),
        "America/Santiago": ("2025-04-06", "2025-09-07"),  # At midnight.
        "Australia/Lord_Howe": ("2026-04-04", "2026-10-03"),  # By half an hour.
        "Pacific/Apia": ("2011-12-30",),  # A whole Friday was skipped.
    }
    times = [f"{hour:02}:{minute:02}" for hour in (0, 1, 2, 3, 12, 23) for minute in (0, 10, 30)]
    for _ in range(400):
        zone = chance.choice(list(changes))
        days = " ".join(chance.sample(DAYS, chance.choice([0, 0, 1, 3])))
        each = window("-".join(chance.choices(times, k=2)), days, zone)
        now = moment = unix(f"{chance.choice(changes[zone])}T00:00Z") + chance.uniform(-86400, 86400)
        while not is_open(each, moment):
            moment += 600 - moment % 600
        assert opens_at([each], now) == (None if moment == now else moment), (each, now)


def test_windows_are_described_for_a_message():
    assert describe([WEEKEND_NIGHTS, window("12:00-13:00")]) == (
        "Sat, Sun 22:00-06:00 Europe/Zurich or daily 12:00-13:00 UTC"
    )
