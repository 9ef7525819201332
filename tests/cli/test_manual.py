"""The man page and the shell completion, which both come from the command's help."""

import os
import re
import subprocess
from pathlib import Path

import pytest

PLEXA = os.environ["PLEXA"]
PACKAGING = Path(__file__).parents[2] / "packaging"


def test_the_man_page_has_every_verb_and_option(tmp_path):
    subprocess.run(["sh", PACKAGING / "manual.sh", PLEXA, tmp_path / "plexa.1"], check=True)
    page = (tmp_path / "plexa.1").read_text().replace("\\-", "-")
    sections = dict(part.split("\n", 1) for part in page.split("\n.SS ")[1:])
    assert {"train", "predict", "batch", "workbench"} <= set(sections)
    for verb, section in sections.items():
        text = subprocess.check_output([PLEXA, verb, "--help"], text=True)
        assert set(re.findall(r"--[a-z-]+", text)) == set(re.findall(r"--[a-z-]+", section))
    assert ".TP\n.B\n\\&--epochs N\n" in sections["train"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("pre", ["predict"]),
        ("train --hid", ["--hidden"]),
        ("train --out", ["--output"]),
        ("train --model rbf", ["rbf", "rbf-dda"]),
        ("train --rule rprop", ["rprop", "rprop-map"]),
        ("train --activation rel", ["relu"]),
        ("train --header ", ["yes", "no"]),
        ("list ru", ["rules"]),
        ("train data.csv ", []),
        ("train ", []),
    ],
)
def test_completion(line, expected):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _plexa "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    call = ["bash", "-c", script, PACKAGING / "completion.sh", PLEXA, *line.split(" ")]
    assert subprocess.check_output(call, text=True).split() == expected
