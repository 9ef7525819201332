"""The reference for the command, from its own help."""

import re
import subprocess
from collections.abc import Iterator
from textwrap import dedent

from markup import code, escaped, page, prose, table

READING = "reading the data:"


def help_of(plexa: str, *verb: str) -> list[str]:
    """Its paragraphs."""
    return subprocess.check_output([plexa, *verb, "--help"], text=True).strip().split("\n\n")


def rows_of(lines: str) -> Iterator[list[str]]:
    for line in lines.splitlines():
        option, meaning = re.split(r"  +", line.strip(), maxsplit=1)
        yield [f"`{option}`", escaped(meaning)]


def markdown_of(paragraph: str) -> str:
    title, _, lines = paragraph.partition("\n")
    if title.startswith("usage: "):
        return code(paragraph.removeprefix("usage: "))
    if title == "example:":
        return "Example:\n\n" + code(dedent(lines), "sh")
    if title.endswith(":") and re.match(r"  \S.*?  ", lines):
        return table([escaped(title[0].upper() + title[1:-1]), ""], rows_of(lines))
    return prose(paragraph)


def command_page(plexa: str) -> str:
    listing = next(paragraph for paragraph in help_of(plexa) if paragraph.startswith("  "))
    verbs = dict(line.split(maxsplit=1) for line in listing.splitlines())
    reading = next(part for part in help_of(plexa, "train") if part.startswith(READING))
    rows = ([f"[`{verb}`](#plexa-{verb})", escaped(job)] for verb, job in verbs.items())
    blocks = [
        "# The command",
        "The examples run in the folder `examples/`. See also [what all verbs share]"
        "(README.md#what-all-verbs-share).",
        table(["verb", "job"], rows),
        *(markdown_of(part) for part in help_of(plexa) if part.startswith("environment:")),
    ]
    for verb in verbs:
        blocks.append(f"## plexa {verb}")
        for paragraph in help_of(plexa, verb):
            shared = "It also takes the [options for reading data](#options-for-reading-data)."
            blocks.append(shared if paragraph == reading else markdown_of(paragraph))
    return page([*blocks, "## Options for reading data", markdown_of(reading)])
