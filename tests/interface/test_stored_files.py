"""A file that a release stored opens in every later one, and answers as it did.

fixtures/answers.json has, for each model file, a few rows and what `plexa predict` gave for them.
"""

import re

import pytest
from promise import FIXTURES, RECORDED, run

ANSWER_NO_ROWS = {"v1-graph.plx", "v2-simulation.plx"}  # formats.plx and cli.shell read these


def kind_of(name):
    return re.search(r"^kind: (\S+)", run("info", FIXTURES / name), re.MULTILINE)[1]


def cells_of(lines, number):
    cells = [cell for line in lines for cell in line.split(",")]
    return [number(c) if re.fullmatch(r"-?\d[\d.]*(e[+-]?\d+)?", c) else c for c in cells]


def about(cell):
    return pytest.approx(float(cell), rel=1e-5, abs=1e-4)


def test_every_kind_of_model_has_a_file_of_the_latest_format():
    kinds = set(re.findall(r"^\S+", run("list", "models"), re.MULTILINE))
    assert kinds == {kind_of(name) for name in RECORDED if name.startswith("v3-")}


def test_every_file_has_recorded_answers():
    assert {path.name for path in FIXTURES.glob("*.plx")} - ANSWER_NO_ROWS == set(RECORDED)


@pytest.mark.parametrize("name", RECORDED)
def test_a_stored_file_gives_its_recorded_answers(name):
    rows, answers = RECORDED[name]["rows"], RECORDED[name]["answers"]
    got = run("predict", "-q", FIXTURES / name, "-", typed="\n".join(rows)).splitlines()
    assert len(got) == len(answers) == len(rows) > 2
    assert cells_of(got, float) == cells_of(answers, about)
