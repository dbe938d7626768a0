"""Maintenance windows: when a move may start.

A window is open whenever the wall clock of its time zone shows a time inside it. So an hour that daylight saving skips
is skipped, and one that it repeats is open twice.
"""

from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from podberth.model.policy import DAYS, Window

_MINUTES_A_DAY = 24 * 60


def opens_at(windows: Sequence[Window], now: float) -> float | None:
    """None if a move may start now, and otherwise the Unix time at which the next window opens."""
    minute = int(now // 60)
    first = min((_first_open_minute(window, minute) for window in windows), default=minute)
    return None if first == minute else first * 60.0


def describe(windows: Sequence[Window]) -> str:
    """Such as "Sat, Sun 22:00-06:00 Europe/Zurich or daily 12:00-13:00 UTC"."""
    described = (f"{', '.join(w.days) or 'daily'} {w.start}-{w.end} {w.time_zone}" for w in windows)
    return " or ".join(described) or "at any time"


@lru_cache(maxsize=256)
def _first_open_minute(window: Window, minute: int) -> int:
    """Minutes count from the Unix epoch. The answer is `minute` itself if the window is open then."""
    zone, start = ZoneInfo(window.time_zone), _minute_of_day(window.start)
    length = (_minute_of_day(window.end) - start) % _MINUTES_A_DAY or _MINUTES_A_DAY
    while True:
        clock = datetime.fromtimestamp(minute * 60, zone)
        days_ahead, since_start = divmod(clock.hour * 60 + clock.minute - start, _MINUTES_A_DAY)
        start_day = DAYS[clock.weekday() + days_ahead]
        if since_start < length and start_day in (window.days or DAYS):
            return minute
        next_start = minute + _MINUTES_A_DAY - since_start
        # A change of the clocks before the next start may jump into the window, so such a day is walked by the minute.
        clocks_change = datetime.fromtimestamp(next_start * 60, zone).utcoffset() != clock.utcoffset()
        minute = minute + 1 if clocks_change else next_start


def _minute_of_day(time_of_day: str) -> int:
    hours, minutes = time_of_day.split(":")
    return int(hours) * 60 + int(minutes)
