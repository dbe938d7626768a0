"""The program around the commands: help, completion, colour, progress and the generated reference."""

import os
import pty
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from podberth import __version__
from podberth.cli.completion import candidates
from podberth.cli.main import command_line
from tests.cli.dumps import ENFORCE, SHOP, running
from tests.harness import build, eventually

ROOT = Path(__file__).parents[2]
PROGRAM = [sys.executable, "-m", "podberth"]


def imported(*args):
    report = subprocess.run([sys.executable, "-X", "importtime", *PROGRAM[1:], *args], capture_output=True, text=True)
    return {line.rpartition("|")[2].strip() for line in report.stderr.splitlines()}


def test_help_and_files_import_nothing_slow_that_they_do_not_need():
    assert not imported("audit", "--help") & {"msgspec", "pydantic", "yaml", "rich", "asyncio", "podberth.cli.answers"}
    from_a_file = imported("audit", "--snapshot", str(SHOP))
    assert "msgspec" in from_a_file
    assert not from_a_file & {"aiohttp", "rich"}


def test_help_has_examples_under_the_programs_own_name(podberth):
    for command in ("explain", "audit", "plan", "snapshot"):
        assert f"  podberth {command}" in podberth(command, "--help").out
        as_plugin = podberth(command, "-h", name="kubectl-berth").out
        assert f"  kubectl berth {command}" in as_plugin
        assert f"podberth {command}" not in as_plugin
    assert podberth("--version").out == f"podberth {__version__}\n"


def test_without_a_kubeconfig_it_says_so(podberth):
    result = podberth("audit")
    assert (result.status, "no kubeconfig" in result.err, "--snapshot" in result.err) == (2, True, True)


def test_yaml_says_what_json_says(podberth):
    answers = [podberth("audit", "--snapshot", SHOP, "-o", form).out for form in ("json", "yaml")]
    assert yaml.safe_load(answers[0]) == yaml.safe_load(answers[1])


def test_completion(podberth, monkeypatch):
    assert candidates([], "") == (list(command_line("podberth").commands), 4)
    assert "--remove-node" in candidates(["plan"], "--")[0]
    assert candidates(["audit", "-o"], "")[0] == ["text", "wide", "json", "yaml", "html"]
    assert candidates(["run", "--log-format"], "")[0] == ["json", "text"]
    assert candidates(["audit", "--snapshot"], "") == ([], 0)
    for name, value in {"_PODBERTH_COMPLETE": "complete_bash", "COMP_WORDS": "podberth au", "COMP_CWORD": "1"}.items():
        monkeypatch.setenv(name, value)
    assert podberth().out.split() == ["audit"]


@pytest.mark.parametrize("form", ["text", "json", "yaml", "html"])
def test_control_characters_in_an_object_stay_text(podberth, saved, form):
    dump = saved(build.node("a"), running("p", "a", annotations={ENFORCE: "\x1b[2J\x9b\u202e\nclean"}))
    out = podberth("audit", "--snapshot", dump, "-o", form).out
    assert "[2J" in out
    assert not {"\x1b", "\x9b", "\u202e"} & set(out)
    assert "\nclean" not in out


@pytest.mark.parametrize(("no_colour", "coloured"), [("", True), ("1", False)])
def test_colour_is_for_terminals_without_no_color(podberth, monkeypatch, no_colour, coloured):
    monkeypatch.setenv("NO_COLOR", no_colour)
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b" not in podberth("audit", "--snapshot", SHOP).out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert ("\x1b[31m" in podberth("audit", "--snapshot", SHOP).out) == coloured


def test_a_long_read_shows_progress_on_a_terminal():
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    seen = bytearray()

    def shows_progress():
        try:
            seen.extend(os.read(screen, 4096))
        except BlockingIOError:
            return False
        return b"reading <stdin>" in seen

    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": terminal}
    with subprocess.Popen([*PROGRAM, "audit", "--snapshot", "-"], env=os.environ | {"TERM": "xterm"}, **streams) as run:
        eventually(shows_progress)
        out, _ = run.communicate(SHOP.read_bytes())
    os.close(screen)
    os.close(terminal)
    assert (run.returncode, b"reading" in out) == (1, False)


def test_the_reference_is_up_to_date():
    check = subprocess.run(
        [sys.executable, ROOT / "scripts/generate_reference.py", "--check"], capture_output=True, text=True
    )
    assert (check.returncode, check.stdout + check.stderr) == (0, "")


@pytest.mark.parametrize("namespace", ["shop", "plan"])
def test_flags_may_stand_before_the_subcommand(podberth, saved, namespace):
    dump = saved(build.node("a"), running("p", "a", namespace=namespace, nodeSelector={"disk": "ssd"}))
    before = podberth("-n", namespace, "--context=other", "-o", "json", "audit", "--snapshot", dump)
    assert [finding["namespace"] for finding in before.json()["findings"]] == [namespace]
