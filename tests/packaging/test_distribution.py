"""The wheel, and the pins that the image is built from."""

import os
import re
import subprocess
import sys
import tomllib
import venv
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from podberth import __version__
from podberth.model.crds import custom_resource_definitions

ROOT = Path(__file__).resolve().parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


@pytest.mark.parametrize(
    ("file", "needed"),
    [("image.txt", PROJECT["project"]["dependencies"]), ("image-build.txt", PROJECT["build-system"]["requires"])],
)
def test_the_pins_of_the_image_meet_the_requirements_of_the_package(file, needed):
    text = (ROOT / "requirements" / file).read_text()
    pins = dict(re.findall(r"^([\w.-]+)==(\S+).*\n\s+--hash=sha256:", text, re.MULTILINE))
    for requirement in map(Requirement, needed):
        pin = pins.get(canonicalize_name(requirement.name))
        assert pin and pin in requirement.specifier, f"{requirement}: run scripts/pin_image_requirements.sh"
    assert "://" not in text


def test_the_wheel_works_outside_the_checkout_without_its_extras(tmp_path):
    def run(*command):
        compiling_once = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, env=compiling_once)
        assert result.returncode == 0, result.stderr
        return result.stdout

    programs = tmp_path / "venv" / "bin"
    venv.create(programs.parent, symlinks=True)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT)
    (wheel,) = tmp_path.glob("podberth-*.whl")
    run(sys.executable, "-m", "pip", "--python", programs / "python", "install", "--no-compile", wheel)

    assert list(yaml.load_all(run(programs / "podberth", "crds"), yaml.CSafeLoader)) == custom_resource_definitions()
    assert __version__ in run(programs / "kubectl-berth", "--version")
    assert "kubectl berth" in run(programs / "kubectl-berth", "--help")
    run(programs / "python", "-c", "import podberth.operator.replica")  # The operator needs no extra either.
    # The image's base may have no time zone database, so the package must bring its own.
    without_the_systems = "import zoneinfo; zoneinfo.reset_tzpath([]); print(zoneinfo.ZoneInfo('Europe/Zurich'))"
    assert run(programs / "python", "-c", without_the_systems) == "Europe/Zurich\n"
