"""Finds the samples in the manual's pages and in the command's help.

An indented block is shell commands. If it starts with `$ `, its other lines are their output,
standard error included.
A fenced block is a program in the language that it names. In either, a comment "prints TEXT" gives
a part of the output. In shown output, `...` stands for any text.
"""

import os
import re
import subprocess
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parents[2]
PLEXA = os.environ["PLEXA"]
HELP = "--help"
PAGES = [
    str(path.relative_to(ROOT))
    for pattern in ("*.md", "docs/**/*.md", "examples/*.md", "bench/*.md")
    for path in sorted(ROOT.glob(pattern))
    if path.name != "extending.md"  # its samples change Plexa itself, in a test of their own
]


@dataclass
class Sample:
    page: str
    place: int | str
    language: str
    text: str
    output: list[str] = field(default_factory=list)

    @property
    def prints(self):
        return re.findall(r"(?:#|/\*) prints (.+?)(?: \*/)?$", self.text, re.MULTILINE)

    def __str__(self):
        return f"{self.page}:{self.place}"


def tokens_of(text):
    return MarkdownIt("commonmark").enable("table").parse(text)


def commands_in(page, first_line, block):
    samples, shows_output = [], block.startswith("$ ")
    for place, line in enumerate(block.splitlines(), first_line):
        if samples and samples[-1].text.endswith("\\"):
            samples[-1].text += "\n" + line
        elif shows_output and not line.startswith("$ "):
            samples[-1].output.append(line)
        elif line:
            samples.append(Sample(page, place, "command", line.removeprefix("$ ")))
    return samples


def samples_in(page, text):
    for token in tokens_of(text):
        if token.type == "code_block":
            yield from commands_in(page, token.map[0] + 1, token.content)
        elif token.type == "fence":
            yield Sample(page, token.map[0] + 1, token.info.strip(), token.content)


@cache
def help_of(*verb):
    return subprocess.check_output([PLEXA, *verb, HELP], text=True)


@cache
def verbs():
    return re.findall(r"^  ([a-z]+) ", help_of().split("\nexample:")[0], re.MULTILINE)


def samples_in_help():
    for verb in ["", *verbs()]:
        _, example = help_of(*verb.split()).split("\nexample:\n")
        for line in example.splitlines():
            yield Sample(HELP, verb or "plexa", "command", line.strip())


def all_samples():
    for page in PAGES:
        yield from samples_in(page, (ROOT / page).read_text())
    yield from samples_in_help()


def fits(shown, output):
    """Whether the output is what the page shows."""
    pattern = ".*".join(map(re.escape, "\n".join(shown).split("...")))
    return re.fullmatch(pattern, output.rstrip("\n"), re.DOTALL) is not None
