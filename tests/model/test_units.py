import pytest

from podberth.model.units import format_duration, format_quantity, parse_duration, parse_quantity, scheduler_units


@pytest.mark.parametrize(
    ("text", "seconds"),
    {
        "0": 0,
        "0s": 0,
        "30s": 30,
        "250ms": 0.25,
        "2m": 120,
        "1h30m": 5400,
        "1.5h": 5400,
        ".5s": 0.5,
        " 10S ": 10,
    }.items(),
)
def test_durations_are_read_as_go_writes_them(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize("text", ["", "30", "s", "-5s", "1d", "1h 30m", "5 s", "1e3s", "never", "٣s", "9" * 400 + "s"])
def test_what_is_no_duration_is_refused_with_an_example(text):
    with pytest.raises(ValueError, match="such as 30s"):
        parse_duration(text)


@pytest.mark.parametrize(
    ("seconds", "text"), {0: "0s", 0.25: "250ms", 59.6: "1m", 90: "1m30s", 3600: "1h", 3601: "1h1s"}.items()
)
def test_durations_are_written_briefly(seconds, text):
    assert format_duration(seconds) == text


@pytest.mark.parametrize(
    ("quantity", "thousandths"),
    [
        *{"0": 0, "100m": 100, "0.1": 100, ".5": 500, "5.": 5000, "+2": 2000, "-1": -1000}.items(),
        *{"1k": 10**6, "1Ki": 1024_000, "1.5Gi": 3 * 2**29 * 1000, "1M": 10**9}.items(),
        *{"1e3": 10**6, "1E3": 10**6, "1e-2": 10, "1E": 10**21, "1Ei": 2**60 * 1000}.items(),
        *{"1n": 1, "1500u": 2, "0.0001": 1}.items(),  # Rounded up.
        *{2: 2000, 0.1: 100, 1e21: 10**24}.items(),  # A manifest may leave out the quotes.
    ],
)
def test_quantities_are_exact(quantity, thousandths):
    assert parse_quantity(quantity) == thousandths


@pytest.mark.parametrize("quantity", ["", "Gi", "1K", "1ki", "1GB", "1 Gi", "1e", "1e999999999", "1.2.3", float("nan")])
def test_what_is_no_quantity_is_refused_with_an_example(quantity):
    with pytest.raises(ValueError, match="such as 250m"):
        parse_quantity(quantity)


def test_only_cpu_is_counted_in_fractions():
    assert (scheduler_units("cpu", 1500), scheduler_units("memory", 1500)) == (1500, 2)


@pytest.mark.parametrize(
    ("resource", "amount", "text"),
    [
        ("cpu", 250, "250m"),
        ("cpu", 2000, "2"),
        ("memory", 3 * 2**29, "1536Mi"),
        ("memory", 10**9, "1G"),
        ("memory", 512 * 10**6, "512M"),
        ("memory", 1000 * 2**20, "1000Mi"),
        ("memory", 1025, "1025"),
        ("example.com/gpu", 0, "0"),
    ],
)
def test_quantities_are_written_as_a_user_would(resource, amount, text):
    assert format_quantity(resource, amount) == text
