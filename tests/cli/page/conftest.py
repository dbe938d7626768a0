import pytest

from tests.cli.page.reader import DESKTOP, Reader
from tests.harness.browser import firefox


@pytest.fixture(scope="session")
def reader(tmp_path_factory):
    folder = tmp_path_factory.mktemp("browser")
    with firefox(folder / "firefox.log") as driver:
        yield Reader(driver, folder)


@pytest.fixture
def look_at(podberth, saved, reader):
    """Opens the page of a command about a cluster of these objects."""

    def run(objects, *args, link="", size=DESKTOP):
        result = podberth(*(args or ["audit"]), "--snapshot", saved(*objects), "-o", "html")
        assert result.out, result.err
        return reader.open(result.out, link, size)

    return run
