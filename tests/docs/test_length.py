"""The manual stays short. Its generated reference and the developers' pages do not count."""

import re

from pages import PAGES, ROOT, tokens_of

LIMIT = 20_000
MANUAL = [page for page in PAGES if re.match(r"README|docs/(?!developers/)", page)]


def count_words(text):
    """Those of prose, headings, tables and captions; samples and markup are left out."""
    count = 0
    for block in tokens_of(text):
        shown = "".join(
            span.content or " " * ("break" in span.type) for span in block.children or []
        )
        count += sum(bool(re.search(r"\w", word)) for word in shown.split())
    return count


def test_the_manual_is_within_its_limit():
    counts = {page: count_words((ROOT / page).read_text()) for page in MANUAL}
    assert {"README.md", "docs/benchmarks.md", "docs/reference/data.md"} <= set(counts)
    assert sum(counts.values()) <= LIMIT, counts


def test_words_count_and_markup_does_not():
    table = "| five | - |\n|---|---|\n| six | 7 |"
    assert count_words(f"# One\n\n**Two** [three](a.md),\n`four`.\n\n    code\n\n{table}") == 7
