"""The manual stays short enough to read, and no page is out of sight."""

from tests.docs import pages
from tests.docs.pages import PAGES, ROOT

README = ROOT / "README.md"
MOST_WORDS = 17_000


def test_the_manual_outside_the_reference_is_short():
    """Words are counted as `wc -w` does, so code and the bars of tables count too."""
    manual = (README, *(ROOT / "docs").glob("*.md"))
    words = {pages.name(page): len(page.read_text(encoding="utf-8").split()) for page in manual}
    assert sum(words.values()) < MOST_WORDS, words


def test_the_readme_links_to_every_page_and_the_manual_to_every_page_of_the_reference():
    from_readme = {README, *(file for file, _ in pages.links(README))}
    from_manual = {file for page in from_readme & set(PAGES) for file, _ in pages.links(page)}
    unlinked = [page for page in PAGES if page not in (from_manual if page.parent.name == "reference" else from_readme)]
    assert list(map(pages.name, unlinked)) == []
