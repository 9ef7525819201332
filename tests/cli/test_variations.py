"""The sample table, saved as people and programs save it, gives the clean table's answers."""

import gzip
from pathlib import Path

import pytest

CLEAN = (Path(__file__).parents[2] / "examples/penguins.csv").read_text()
ROWS = [line.split(",") for line in CLEAN.splitlines()]
HEADER, BODY = ROWS[0], ROWS[1:]
MASS = HEADER.index("body_mass_g")
TRAIN = "--target species --hidden 4 --epochs 3 --validation 0 -q"


def table(rows=ROWS, separator=",", end="\n", cell=str):
    return "".join(separator.join(map(cell, row)) + end for row in rows)


def gaps_as(text):
    return table(cell=lambda cell: text if cell == "NA" else cell)


def mass_as(spell, separator=","):
    spelt = [[spell(x) if c == MASS and x != "NA" else x for c, x in enumerate(r)] for r in BODY]
    return table([HEADER, *spelt], separator)


def is_number(cell):
    return cell[0].isdigit()


VARIATIONS = {
    "tabs": table(separator="\t"),
    "bars": table(separator=" | "),
    "aligned columns": table(separator=" ", cell=lambda cell: cell.rjust(18)),
    "a blank after each comma": table(separator=", "),
    "German Excel": "\ufeff" + table(separator=";", end="\r\n").replace(".", ","),
    "Excel's hint": "sep=;\r\n" + table(separator=";", end="\r\n"),
    "tabs and decimal commas": table(separator="\t").replace(".", ","),
    "quoted decimal commas": table(cell=lambda cell: f'"{cell}"').replace(".", ","),
    "old Mac lines": table(end="\r"),
    "Python's csv on Windows": table(end="\r\r\n"),
    "no last newline": CLEAN.rstrip(),
    "DOS's end of file": table(end="\r\n") + "\x1a",
    "all quoted": table(cell=lambda cell: f'"{cell}"'),
    "quoted, with blanks": table(separator=", ", cell=lambda cell: f'"{cell}"'),
    "words quoted": table(cell=lambda cell: cell if is_number(cell) else f'"{cell}"'),
    "no-break spaces": table(cell=lambda cell: cell + "\u00a0"),
    "a separator at each end": table(end=",\n"),
    "empty columns": table(end=",,,\n"),
    "an empty first column": table([["", *row] for row in ROWS]),
    "empty rows": ",,,,,,,\n" + table(ROWS[:9]) + "\n \n" + table(ROWS[9:]) + ",,,,,,,\n" * 3,
    "titles": "Penguins of the Palmer Archipelago,,,,,,,\nexported 2024-05-01,,,,,,,\n\n" + CLEAN,
    "comments": "# source: a field study\n# units: mm, g\n" + CLEAN + "# end\n",
    "two files joined": table(ROWS[:100]) + table([HEADER]) + table(ROWS[100:]),
    "two Excel files joined": "\ufeff"
    + table(ROWS[:100])
    + "\ufeff"
    + table([HEADER, *ROWS[100:]]),
    "capital names": table([[name.upper() for name in HEADER], *BODY]),
    "pandas's index": table([["", *HEADER], *([str(i), *row] for i, row in enumerate(BODY))]),
    "R's row names": table([HEADER, *([f'"{i + 1}"', *row] for i, row in enumerate(BODY))], " "),
    "an id": table([["ID", *HEADER], *([f"P-{i:04}", *row] for i, row in enumerate(BODY))]),
    "a date": table(
        [[*HEADER, "seen"], *([*r, f"{1 + i % 28}/3/2008"] for i, r in enumerate(BODY))]
    ),
    "thousands": mass_as(lambda x: f'"{int(x):,}"'),
    "Swiss thousands": mass_as(lambda x: f"{int(x):,}".replace(",", "'"), ";"),
    "exponents": mass_as(lambda x: f"{int(x):.4E}"),
    "signs": mass_as(lambda x: f"+{x}.00"),
    **{f"gaps as '{x}'": gaps_as(x) for x in ["", "?", "NaN", "#N/A", "NULL", " ", "\\N"]},
}


@pytest.fixture
def expected(plexa):
    Path("clean.csv").write_text(CLEAN)
    plexa(f"train clean.csv {TRAIN} -o clean.plx")
    return plexa("predict clean.plx clean.csv").stdout


@pytest.mark.parametrize("name", VARIATIONS)
def test_a_variation_trains_and_predicts_as_the_clean_table(plexa, expected, name):
    Path("varied.csv").write_bytes(VARIATIONS[name].encode())
    assert plexa("predict clean.plx varied.csv").stdout == expected
    plexa(f"train varied.csv {TRAIN} -o varied.plx")
    answers = plexa("predict varied.plx clean.csv").stdout
    assert answers.lower() == expected.lower()


def test_an_empty_row_gets_a_prediction_and_is_not_learned_from(plexa, expected):
    Path("varied.csv").write_text(table(ROWS[:9]) + ",,,,,,,\n" + table(ROWS[9:]))
    lines = plexa("predict clean.plx varied.csv").stdout.splitlines()
    assert lines[:9] + lines[10:] == expected.splitlines()
    plexa(f"train varied.csv {TRAIN} -o varied.plx")
    assert plexa("predict varied.plx clean.csv").stdout == expected


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
def test_another_encoding_is_named_and_then_read(plexa, expected, encoding):
    Path("wide.csv").write_bytes(gzip.compress(CLEAN.encode(encoding)))
    assert "--encoding" in plexa("predict clean.plx wide.csv", status=1).stderr
    assert plexa(f"predict clean.plx wide.csv --encoding {encoding}").stdout == expected


@pytest.mark.parametrize("word", ["none", "n.a.", "#DIV/0!"])
def test_another_word_among_numbers_is_refused_with_its_line(plexa, expected, word):
    Path("slip.csv").write_text(gaps_as(word))
    cause = f'slip.csv:5: column 3 ("bill_length_mm"): found "{word}", expected a number'
    assert cause in plexa("predict clean.plx slip.csv", status=1).stderr
    assert cause in plexa(f"train slip.csv {TRAIN}", status=1).stderr


def test_dashes_among_numbers_are_gaps_with_a_warning(plexa, expected):
    gaps = [
        ["-" if x == "NA" and c != HEADER.index("sex") else x for c, x in enumerate(r)]
        for r in ROWS
    ]
    Path("dashes.csv").write_text(table(gaps))
    done = plexa("predict clean.plx dashes.csv")
    assert done.stdout == expected and "dashes for missing values" in done.stderr


def test_a_category_that_looks_like_a_number_stays_one(plexa):
    rows = [[grade, side] for grade, side in [("(1)", "a"), ("2-", "b"), ("top", "c")] * 9]
    Path("grades.csv").write_text(table([["grade", "side"], *rows]))
    Path("some.csv").write_text("grade\n2-\n(1)\n")
    plexa("train grades.csv --target side --categorical grade -o grades.plx")
    answers = plexa("predict grades.plx some.csv").stdout.splitlines()[1:]
    assert [line[0] for line in answers] == ["b", "a"]
