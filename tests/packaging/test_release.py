"""The workflows, and the make targets that hold their logic."""

import os
import subprocess
import sys

import pytest

from podberth.sandbox.binaries import conda_packages
from tests.harness.chart import CHART

ROOT = CHART.parents[1]


def make(*args, **environment):
    command = ["make", f"VENV={sys.prefix}", f"--old-file={sys.prefix}/.installed", *args]
    # An outer make would pass its own variables on.
    inherited = {key: value for key, value in os.environ.items() if key not in ("MAKEFLAGS", "ARGS")}
    return subprocess.run(command, cwd=ROOT, env=inherited | environment, capture_output=True, text=True)


def test_the_workflows_pass_actionlint():
    tools = conda_packages("Workflow linters", ["actionlint 1.7.*", "shellcheck"], "Try again") / "bin"
    workflows = sorted(ROOT.glob(".github/workflows/*.yaml"))
    command = [tools / "actionlint", f"-shellcheck={tools / 'shellcheck'}", *workflows]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (len(workflows), result.returncode) == (3, 0), result.stdout + result.stderr


@pytest.mark.parametrize(
    ("args", "complaint"),
    [
        (["e2e", "IMAGE=a:1"], "give KUBECONFIG=FILE on the command line"),
        (["e2e", "IMAGE=a:1", "KUBECONFIG=absent"], "name the cluster and the image"),
        (["dist", "REGISTRY=registry.example", "TAG=v0.0.1"], "the tag v0.0.1 is not v"),
    ],
)
def test_make_refuses_a_cluster_that_it_was_not_given_and_a_tag_of_another_version(args, complaint, tmp_path):
    (tmp_path / "config").touch()
    result = make(*args, KUBECONFIG=str(tmp_path / "config"))
    assert (result.returncode, complaint in result.stderr) == (2, True), result.stderr
