"""Plain text from help, comments and docstrings, as Markdown."""

import re
from collections.abc import Iterable, Sequence
from textwrap import dedent


def escaped(text: str) -> str:
    """Spans in backticks are code already, and stay as they are."""
    parts = re.split(r"(`[^`]*`)", text)
    parts[::2] = [re.sub(r"([\\*_\[|])", r"\\\1", part) for part in parts[::2]]
    parts[::2] = [part.replace("&", "&amp;").replace("<", "&lt;") for part in parts[::2]]
    return "".join(parts)


def code(text: str, language: str = "text") -> str:
    return f"```{language}\n{text}\n```"


def prose(text: str) -> str:
    """A line that starts with "- " is a list's item, and other indented lines are code."""
    blocks = []
    for block in re.findall(r"^- .*(?:\n  .*)*|^ .*(?:\n .*)*|^\S.*(?:\n(?!- )\S.*)*", text, re.M):
        is_code = block.startswith(" ")
        blocks.append(code(dedent(block)) if is_code else escaped(" ".join(block.split())))
    return "\n\n".join(blocks)


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *rows])


def page(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"
