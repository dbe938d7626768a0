"""Durations and resource quantities, as Go and Kubernetes write them."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Annotated

from msgspec import Meta

IntOrPercent = int | Annotated[str, Meta(pattern=r"^[0-9]{1,9}%\Z")]

_SECONDS = {"ms": 0.001, "s": 1.0, "m": 60.0, "h": 3600.0}
_MAX_DURATION_LENGTH = 100  # Keeps the result finite.
_DURATION_PART = re.compile(r"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)(ms|s|m|h)")
_QUANTITY = re.compile(r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+))(?:[eE]([+-]?[0-9]{1,2})|([KMGTPE]i|[numkMGTPE]))?")
_BINARY = {f"{prefix}i": 1024**power for power, prefix in enumerate("KMGTPE", 1)}
_DECIMAL_EXPONENTS = {"n": -9, "u": -6, "m": -3, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}


@lru_cache(maxsize=256)
def parse_duration(text: str) -> float:
    """Seconds. Raises ValueError."""
    spelled = text.strip().lower()
    if spelled == "0":
        return 0.0
    if not 0 < len(spelled) <= _MAX_DURATION_LENGTH or _DURATION_PART.sub("", spelled):
        raise ValueError(f'"{text}" is not a duration such as 30s, 2m or 1h30m')
    return sum(float(number) * _SECONDS[unit] for number, unit in _DURATION_PART.findall(spelled))


def format_duration(seconds: float) -> str:
    if 0 < seconds < 1:
        return f"{round(seconds * 1000)}ms"
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return "".join(f"{count}{unit}" for count, unit in ((hours, "h"), (minutes, "m"), (rest, "s")) if count) or "0s"


@lru_cache(maxsize=4096)
def parse_quantity(quantity: str | float) -> int:
    """Thousandths of the unit, rounded up as the API server does. Raises ValueError."""
    match = _QUANTITY.fullmatch(str(quantity).strip())
    if not match:
        raise ValueError(f'"{quantity}" is not a quantity such as 250m, 2 or 512Mi')
    number, exponent, suffix = match.groups()
    scale = _BINARY.get(suffix) or Fraction(10) ** (int(exponent) if exponent else _DECIMAL_EXPONENTS.get(suffix, 0))
    return math.ceil(Fraction(number) * scale * 1000)


def scheduler_units(resource: str, thousandths: int) -> int:
    """The scheduler counts CPU in thousandths, and all else in whole units."""
    return thousandths if resource == "cpu" else -(-thousandths // 1000)


def scaled(amount: int | str, total: int, rounding: Callable[[Fraction], int]) -> int:
    """A number of pods, or a percentage of the total."""
    return amount if isinstance(amount, int) else rounding(Fraction(int(amount.removesuffix("%")) * total, 100))


def format_quantity(resource: str, amount: int) -> str:
    if resource == "cpu":
        return f"{amount}m" if amount % 1000 else str(amount // 1000)
    sizes = {"": 1, **_BINARY, **{suffix: 10**power for suffix, power in _DECIMAL_EXPONENTS.items() if power > 0}}
    return min((f"{amount // size}{suffix}" for suffix, size in sizes.items() if amount % size == 0), key=len)
