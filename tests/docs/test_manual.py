"""What the manual names exists: its links, files, commands, flags, metrics and annotations."""

import re

import pytest
from prometheus_client.metrics import MetricWrapperBase

from podberth.cli.completion import choices
from podberth.cli.main import command_line
from podberth.operator.runtime import metrics
from tests.docs import pages
from tests.docs.pages import PAGES, ROOT

PODBERTH = command_line("podberth")
# The docs name these outside any command. They belong to Helm, Docker, kubectl or the descheduler.
FOREIGN_FLAGS = {"--build-arg", "--force-replace", "--no-hooks", "--set"}
FOREIGN_FLAGS |= {"--balance-similar-node-groups", "--balancing-ignore-label"}  # Cluster Autoscaler's.

each_page = pytest.mark.parametrize("page", PAGES, ids=pages.name)


def flags_of(command):
    return {flag: each for each in command.params for flag in (*each.opts, *each.secondary_opts)}


def text_of(*patterns):
    return "\n".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))


@each_page
def test_links_lead_somewhere(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in pages.links(page)
        if not file.exists() or (anchor and anchor not in pages.anchors(file))
    ]
    assert broken == []


@each_page
def test_files_and_make_targets_exist(page):
    folders = "benchmarks|charts|deploy|docs|examples|requirements|scripts|src|tests"
    code = "\n".join(pages.inline_code(page) + pages.fenced(page, "sh") + pages.fenced(page, "console"))
    paths = re.findall(rf"(?<![\w./-])((?:{folders})/[\w./-]*)", code)
    # In `deploy/web`, the first word is kubectl's short name for a Deployment.
    assert [path for path in paths if not (ROOT / path).exists() and not re.fullmatch(r"deploy/[\w-]+", path)] == []
    targets = {word for words, _ in pages.commands(page, "make") for word in words if "=" not in word}
    assert targets - set(re.findall(r"^([\w-]+):", text_of("Makefile"), re.MULTILINE)) == set()


@each_page
def test_podberth_understands_the_commands(page):
    for words, complete in pages.commands(page, "podberth"):
        if not words or words[0] in ("--help", *flags_of(PODBERTH)):
            continue
        assert words[0] in PODBERTH.commands, words
        command = PODBERTH.commands[words[0]]
        flags = flags_of(command)
        for word, following in zip(words, [*words[1:], ""], strict=True):
            flag, _, value = word.partition("=")
            if re.match(r"--?\w", flag) and flag != "--help":
                assert flag in flags, words
                offered = choices(command, flags[flag].name)
                assert not offered or (value or following) in (*offered, ""), words
        if complete and "--help" not in words:
            # This finds a flag that lacks its value and an argument too many, and runs nothing.
            command.make_context(words[0], words[1:])


@each_page
def test_flags_in_the_text_exist(page):
    known = {flag for command in (PODBERTH, *PODBERTH.commands.values()) for flag in flags_of(command)}
    known |= {*re.findall(r'"(--[\w-]+)"', text_of("benchmarks/**/*.py", "scripts/*.py")), "--help", *FOREIGN_FLAGS}
    named = {found[0] for code in pages.inline_code(page) if (found := re.match(r"--[\w-]+", code))}
    assert named - known == set()


def test_the_metrics_in_the_manual_are_those_that_are_served():
    families = [each.describe()[0] for each in vars(metrics).values() if isinstance(each, MetricWrapperBase)]
    served = {family.name + ("_total" if family.type == "counter" else "") for family in families}

    def named(text):
        return {re.sub("_(bucket|count|sum)$", "", name) for name in re.findall(r"\bpodberth_[a-z_]+", text)}

    assert named(text_of("*.md", "docs/**/*.md", "charts/podberth/alerts.yaml")) - served == set()
    assert served - named(text_of("docs/reference/metrics.md")) == set()


def test_the_annotations_in_the_manual_are_those_of_the_source():
    def named(text):
        return set(re.findall(r"(?<![\w.])podberth\.dev/[a-z][\w-]*", text)) - {"podberth.dev/v1alpha1"}

    documented = named(text_of("*.md", "docs/**/*.md"))
    assert documented - named(text_of("src/**/*.py", "charts/podberth/templates/*")) == set()
