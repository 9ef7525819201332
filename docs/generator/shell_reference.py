"""The reference for `plexa shell`, from its own help."""

import re
import subprocess

from markup import code, page, prose


def typed(plexa: str, line: str) -> str:
    return subprocess.check_output([plexa, "shell"], input=line, text=True)


def shell_page(plexa: str) -> str:
    listing, _, selections = typed(plexa, "help").split("\n\n")
    blocks = [
        "# The shell",
        "Start with [the guide](../guides/custom-networks.md#simulate-a-net-with-cycles).",
        prose(selections),
    ]
    for name in re.findall(r"^  (\w+)", listing, re.MULTILINE):
        usage, _, summary, details = typed(plexa, f"help {name}").split("\n", 3)
        sentence = summary[0].upper() + summary[1:] + "."
        blocks += [f"## {name}", code(usage), prose(sentence), prose(details)]
    return page(blocks)
