"""The pages of the manual, taken apart into links, code and shell commands."""

import re
import shlex
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")])


def name(page):
    return str(page.relative_to(ROOT))


@cache
def _blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def _spans(page):
    return [span for block in _blocks(page) for span in block.children or ()]


def links(page):
    """Those that stay inside the repository, as a file and an anchor."""
    for span in _spans(page):
        target = span.attrs.get("href") or span.attrs.get("src")
        if target and "://" not in target:
            file, _, anchor = target.partition("#")
            yield (page.parent / file).resolve() if file else page, anchor


def anchors(page):
    """As GitHub makes them from the headings."""
    blocks = _blocks(page)
    titles = (blocks[index + 1].content for index, block in enumerate(blocks) if block.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def fenced(page, language):
    return [block.content for block in _blocks(page) if block.type == "fence" and block.info == language]


def inline_code(page):
    return [span.content for span in _spans(page) if span.type == "code_inline"]


def commands(page, *programs):
    """The arguments of each call of these programs, and whether it stands in a block, where it must be complete."""
    sessions = (block.replace("\\\n", " ") for block in fenced(page, "console"))
    lines = [line for block in fenced(page, "sh") for line in block.replace("\\\n", " ").splitlines()]
    lines += [line[2:] for session in sessions for line in session.splitlines() if line.startswith("$ ")]
    for line in lines + inline_code(page):
        for words in _simple_commands(line.replace("kubectl berth", "podberth")):
            if Path(words[0]).name in programs:
                yield words[1:], line in lines


def _simple_commands(line):
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    pieces = [[]]
    try:
        for word in lexer:
            if set(word) <= set(lexer.punctuation_chars) and word:
                pieces.append([])
            elif pieces[-1] or not re.match(r"[A-Z_]+=", word):
                pieces[-1].append(word)
    except ValueError:  # Inline code may be prose with a lone quote.
        return []
    return [words for words in pieces if words]
