"""A tabular model as C and as a graph."""

import csv
import ctypes
import datetime
import math
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

STRICT = ["cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-O1"]
TRAIN = "train a.csv --model tabular --set members=2 --epochs 8 -o a.plx"


def write_rows(path, count, seed, odd=()):
    random = np.random.default_rng(seed)
    rows = []
    for _ in range(count):
        town, owns, age = random.zipf(1.5) % 60, random.integers(2), random.integers(18, 90)
        income = round(random.lognormal(), 3)
        signal = (town == 1) + age / 50 + min(income, 3) * owns
        rows.append(
            {
                "town": f"t{town}",
                "income": "" if random.random() < 0.1 else income,
                "owns": owns,
                "side": "left" if signal + random.normal() > 2 else "right",
                "age": age,
                "y": random.poisson(signal),
                "a": int(signal > 1.5),
                "b": int(age > 40),
            }
        )
    for row, cells in zip(rows, odd, strict=False):
        row.update(cells)
    with Path(path).open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return rows


def predict_in_c(rows, width):
    """The answers, and the label if there is one."""
    subprocess.run([*STRICT, "-shared", "-fPIC", "m.c", "-om.so", "-lm"], check=True)
    library = ctypes.CDLL(str(Path("m.so").resolve()))
    count = int(re.search(r"m_COLUMNS = (\d+)", Path("m.h").read_text())[1])
    columns = [name.decode() for name in (ctypes.c_char_p * count).in_dll(library, "m_columns")]
    is_text = (ctypes.c_ubyte * count).in_dll(library, "m_is_text")
    labels = (ctypes.c_char_p * width).in_dll(library, "m_labels")
    for row in rows:
        cells = [str(row[name]) for name in columns]
        numbers = [
            math.nan if t or not c else float(c) for c, t in zip(cells, is_text, strict=True)
        ]
        answers = (ctypes.c_double * width)()
        texts = (ctypes.c_char_p * count)(*map(str.encode, cells))
        best = library.m_predict((ctypes.c_double * count)(*numbers), texts, answers)
        yield list(answers), labels[best].decode()


@pytest.mark.parametrize(
    ("options", "width"),
    [
        ("--target y --task regression", 1),
        ("--target y --loss poisson", 1),
        ("--target a,b", 2),
        ("--target side --class-weight left=3", 2),
    ],
)
def test_c_gives_the_answers_of_predict(plexa, options, width):
    write_rows("a.csv", 400, 1)
    odd = [{"town": "Atlantis"}, {"town": ""}, {"age": ""}, {"income": 1e30}, {"age": -1e30}]
    rows = write_rows("b.csv", 80, 2, odd)
    plexa(f"{TRAIN} {options}")
    plexa("convert a.plx m.c")
    wanted = list(csv.reader(plexa("predict a.plx b.csv").stdout.splitlines()))[1:]
    assert len({row[-1] for row in wanted}) > 40
    for (answers, label), want in zip(predict_in_c(rows, width), wanted, strict=True):
        assert answers == pytest.approx([float(x) for x in want[-width:]], rel=1e-4, abs=1e-5)
        assert len(want) == width or label == want[0]


def test_c_takes_a_date_as_unix_seconds(plexa):
    seconds = np.random.default_rng(1).integers(-(10**8), 2 * 10**8, 200).tolist()
    start = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
    times = [start + datetime.timedelta(seconds=s) for s in seconds]
    lines = [f"{t.isoformat()},{t.weekday() + t.hour / 5}\n" for t in times]
    Path("a.csv").write_text("".join(["at,y\n", *lines, ",3\n"]))
    plexa(f"{TRAIN} --target y")
    plexa("convert a.plx m.c")
    wanted = [float(x) for x in plexa("predict a.plx a.csv").stdout.split()[1:]]
    found = [answers[0] for answers, _ in predict_in_c([{"at": s} for s in [*seconds, ""]], 1)]
    assert np.std(wanted) > 0.1
    assert found == pytest.approx(wanted, rel=1e-4)


def test_the_graph_names_each_input(plexa):
    rows = write_rows("a.csv", 400, 1)
    plexa(f"{TRAIN} --target y --task regression --ignore a,b --hidden 2")
    plexa("convert a.plx a.dot")
    towns = [row["town"] for row in rows]
    common = sorted(town for town in set(towns) if towns.count(town) >= 3)
    assert re.findall(r'label="(.*)", shape=box', Path("a.dot").read_text()) == [
        *["income", "income, rank", "income is missing", "owns", "side = left", "side = right"],
        *["age", "age, rank", *(f"town = {town}" for town in common), "town is rare"],
    ]


@pytest.mark.parametrize("name", ["a.net", "a.fann"])
def test_the_refusal_gives_a_command_that_works(plexa, name):
    write_rows("a.csv", 100, 1)
    plexa(f"{TRAIN} --target side")
    message = plexa(f"convert a.plx {name}", status=1).stderr
    assert not Path(name).exists()
    plexa(message.split("with plexa ")[1].replace("DATA", "a.csv"), "--epochs", 1, "-o", "b.plx")
    plexa(f"convert b.plx {name}")
