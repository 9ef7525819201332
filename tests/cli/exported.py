"""Reads an exported header as a user would, and calls the file on the host."""

import ast
import csv
import ctypes
import datetime
import math
import re
import subprocess
from pathlib import Path

import numpy as np

WARNINGS = ["-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror"]
STRING = r'"[^"]*"'


def text_of(literal):
    return ast.literal_eval("b" + literal).decode()


def read_rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def number_of(cell):
    if cell[4:5] == "-" and cell[7:8] == "-":
        return datetime.datetime.fromisoformat(cell).replace(tzinfo=datetime.UTC).timestamp()
    return float(cell) if cell else math.nan


def columns_of(header):
    """Each cell's name, the rest of its line, and its categories' codes."""
    pattern = rf"^ \*   \w+\[\d+\] is ({STRING})(.*)\n((?: \* +\d+ for .*\n)*)"
    return [
        (text_of(name), rest, {text_of(w): int(n) for n, w in re.findall(r"(\d+) for (.*)", codes)})
        for name, rest, codes in re.findall(pattern, Path(header).read_text(), re.M)
    ]


def load(stem, *flags):
    """Each library has a name of its own, since the loader keeps old ones."""
    path = Path(f"{stem}-{len(list(Path().glob('*.so')))}.so").resolve()
    command = ["cc", "-std=c99", *WARNINGS, "-O1", *flags, "-shared", "-fPIC", f"{stem}.c"]
    subprocess.run([*command, f"-o{path}", "-lm"], check=True)
    return ctypes.CDLL(str(path))


def constant(header, name):
    return int(re.search(rf"_{name} = (\d+)", Path(header).read_text())[1])


def float_rows(header, rows):
    def cell(text, rest, codes):
        if codes:
            return codes.get(text, -1) if text else math.nan
        origin = re.search(r"that less (\S+)", rest)
        return number_of(text) - (float(origin[1]) if origin else 0)

    columns = columns_of(header)
    return np.array([[cell(row[c[0]], *c[1:]) for c in columns] for row in rows], np.float32)


def pointer(array):
    return array.ctypes.data_as(ctypes.c_void_p)


def predictions(plexa, model, data, places):
    """What `predict` prints, with a label as its place."""
    lines = list(csv.reader(plexa(f"predict {model} {data}").stdout.splitlines()))[1:]
    return np.array([[float(places.get(x, x)) for x in row] for row in lines])


def scale_of(rest):
    """The origin and the factor that a line of an int8 header states."""
    found = [re.search(rf"{word} ([^,\s]+)", rest) for word in ("less", "times", "over")]
    origin, times, over = (float(x[1]) if x else y for x, y in zip(found, (0, 1, 1), strict=True))
    return origin, times, over


def integer_rows(header, rows):
    def cell(text, rest, codes):
        if not text:
            return -(2**31)
        if codes:
            return codes.get(text, -1)
        origin, times, over = scale_of(rest)
        if "rounded down" in rest:
            return (number_of(text) - origin) // over
        return np.clip(np.rint(np.float32(number_of(text) - origin) * np.float32(times)), -2e9, 2e9)

    columns = columns_of(header)
    return np.array([[cell(row[c[0]], *c[1:]) for c in columns] for row in rows], np.int32)


def integer_outputs(header, answers):
    """The integers that `predict`'s answers stand for, by the header's scales."""
    lines = re.findall(rf"outputs\[\d+\] is [^\"]*{STRING}(.*)", Path(header).read_text())
    origins, factors, _ = np.array([scale_of(rest) for rest in lines]).T
    exact = (answers[:, -len(lines) :] - origins) * factors
    assert np.abs(exact - np.rint(exact)).max() < 0.1
    return np.rint(exact).astype(np.int32)
