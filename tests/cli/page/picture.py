"""Draws docs/images/audit.png: `python -m tests.cli.page.picture`."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.cli.page.company import company
from tests.cli.page.reader import Reader
from tests.harness.browser import firefox

PICTURE = Path(__file__).parents[3] / "docs/images/audit.png"
HEADER = {"version": 1, "takenAt": 1772443800, "cluster": "prod-eu-west-1"}

if __name__ == "__main__":
    snapshot = json.dumps({"apiVersion": "v1", "podberthSnapshot": HEADER, "items": company(), "kind": "List"})
    command = [sys.executable, "-m", "podberth", "audit", "--snapshot", "-", "-o", "html"]
    html = subprocess.run(command, input=snapshot, stdout=subprocess.PIPE, text=True, check=False).stdout
    with TemporaryDirectory() as folder, firefox(Path(folder, "firefox.log")) as driver:
        Reader(driver, Path(folder)).open(html, size=(1360, 820))
        driver.save_screenshot(PICTURE)
