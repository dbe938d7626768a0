"""What an unquoted scalar means to kubectl: go-yaml v2's reading of YAML 1.1, then a trip through JSON."""

import math
import re
import struct

Scalar = str | int | float | bool | None


def _spellings(*words: str) -> list[str]:
    return [spelling for word in words for spelling in (word, word.title(), word.upper())]


_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(_spellings("y", "yes", "on", "true"), True),
    **dict.fromkeys(_spellings("n", "no", "off", "false"), False),
    **dict.fromkeys(_spellings("", "~", "null"), None),
    **dict.fromkeys(_spellings(".inf", "+.inf"), math.inf),
    **dict.fromkeys(_spellings("-.inf"), -math.inf),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
}
_INTEGERS = (
    (re.compile(r"([-+]?)0[xX]0*([0-9a-fA-F]{1,16})"), 16),
    (re.compile(r"([-+]?)0[bB]0*([01]{1,64})"), 2),
    (re.compile(r"0b([-+])0*([01]{1,64})"), 2),
    (re.compile(r"([-+]?)0[oO]?0*([0-7]{1,22})"), 8),
    (re.compile(r"([-+]?)(0|[1-9][0-9]{0,19})"), 10),
)
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_FRACTION = re.compile(r"\.[0-9]+(?:_[0-9]+)*(?:[eE][-+]?[0-9]+(?:_[0-9]+)*)?")
_NUMBER_LIKE = re.compile(r"[-+.0-9][-+.0-9a-fA-FoOxX_]*")


def resolve(text: str) -> Scalar:
    """The value of an unquoted scalar. Timestamps, `1:30` and numbers out of range, like `768e484764`, stay text."""
    if text in _WORDS:
        return _WORDS[text]
    if not _NUMBER_LIKE.fullmatch(text) or (text[0] == "." and not _FRACTION.fullmatch(text)):
        return text
    digits = text.replace("_", "")
    for pattern, base in _INTEGERS:
        if match := pattern.fullmatch(digits):
            integer = int(match[1] + match[2], base)
            if -(2**63) <= integer < 2 ** (63 if match[1] else 64):
                return integer
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        return number
    return text


def as_value(scalar: Scalar) -> Scalar:
    """Go writes a whole float as an integer, so `replicas: 2.0` is accepted."""
    if isinstance(scalar, float):
        if not math.isfinite(scalar):
            raise ValueError("JSON has no infinity or NaN")
        if scalar.is_integer() and abs(scalar) < 2**63:
            return int(scalar)
    return scalar


def as_key(scalar: Scalar) -> str:
    if scalar is None:
        raise ValueError("a key cannot be null")
    if isinstance(scalar, bool):
        return "true" if scalar else "false"
    return _float_key(scalar) if isinstance(scalar, float) else str(scalar)


def _float_key(number: float) -> str:
    """The shortest text that gives the same 32-bit float, with an exponent from a million upwards."""
    if math.isnan(number):
        return ".nan"
    single = _to_single(number)
    if math.isinf(single):
        return ".inf" if single > 0 else "-.inf"
    shortest = next(text for digits in range(9) if _to_single(float(text := f"{single:.{digits}e}")) == single)
    return f"{float(shortest):.9g}" if -4 <= int(shortest.partition("e")[2]) < 6 else shortest


def _to_single(number: float) -> float:
    try:
        return float(struct.unpack("<f", struct.pack("<f", number))[0])
    except OverflowError:
        return math.copysign(math.inf, number)
