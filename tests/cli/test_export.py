"""Exported C answers raw rows as predict does; snns2c's form; Graphviz."""

import csv
import ctypes
import math
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

STRICT = ["cc", "-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror", "-O2"]
ODD = ['say "hi"', "back\\slash", "*/ end", "why??/", "größe", "%s%n", "Red", "RED", "&lt;"]
NAME = 'kind */ "x"'


def write_rows(path, count, seed, words):
    random = np.random.default_rng(seed)
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file)
        rows.writerow(["x", NAME, "doors", "same", "label", "price"])
        for _ in range(count):
            x, word = round(random.normal(500, 30), 2), random.choice(words)
            cells = [
                random.choice(["", "NA"]) if random.random() < 0.1 else cell for cell in (x, word)
            ]
            rows.writerow(
                [*cells, random.choice([2, 4, 5]), 7, ODD[int(x) % 3], round(3 * x + len(word), 2)]
            )


def load(stem):
    subprocess.run([*STRICT, "-shared", "-fPIC", f"{stem}.c", f"-o{stem}.so", "-lm"], check=True)
    return ctypes.CDLL(str(Path(f"{stem}.so").resolve()))


@pytest.mark.parametrize(
    ("target", "other", "width"), [("label", "price", 3), ("price", "label", 1)]
)
@pytest.mark.parametrize("kind", ["mlp", "tabular"])
def test_raw_rows_get_the_answers_of_predict(plexa, target, other, width, kind):
    write_rows("a.csv", 200, 1, ODD)
    write_rows("b.csv", 60, 2, [*ODD, "unseen", 'SAY "HI"', "red"])
    plexa(
        f"train a.csv --target {target} --ignore {other} --categorical doors --epochs 5 -o a.plx",
        "--model",
        kind,
    )
    plexa("convert a.plx my-model.c")
    library = load("my-model")
    columns = [name.decode() for name in (ctypes.c_char_p * 4).in_dll(library, "my_model_columns")]
    is_text = list((ctypes.c_ubyte * 4).in_dll(library, "my_model_is_text"))
    labels = (ctypes.c_char_p * width).in_dll(library, "my_model_labels")
    assert (columns, is_text) == (["x", NAME, "doors", "same"], [0, 1, 0, 0])

    wanted = list(csv.reader(plexa("predict a.plx b.csv").stdout.splitlines()))[1:]
    with Path("b.csv").open(encoding="utf-8") as file:
        rows = list(csv.reader(file))[1:]
    for row, want in zip(rows, wanted, strict=True):
        numbers = [
            float(row[c]) if row[c] not in ("", "NA") and not is_text[c] else math.nan
            for c in range(4)
        ]
        answers = (ctypes.c_double * width)()
        best = library.my_model_predict(
            (ctypes.c_double * 4)(*numbers),
            (ctypes.c_char_p * 4)(*(cell.encode() for cell in row[:4])),
            answers,
        )
        assert list(answers) == pytest.approx([float(x) for x in want[-width:]], rel=1e-5, abs=1e-6)
        assert labels[best].decode() == (want[0] if width > 1 else "price")


def test_the_file_needs_only_libm_and_writes_no_static_memory(plexa, write_table):
    write_table("a.csv")
    plexa("train a.csv --target side --model mlp --epochs 1 -o a.plx")
    plexa("convert a.plx 2nd.c")
    Path("use.c").write_text('#include "2nd.h"\n#include "2nd.h"\nint size = net_2nd_ANSWERS;\n')
    subprocess.run(
        [*STRICT, "-c", "-fno-pic", "-fno-stack-protector", "2nd.c", "use.c"], check=True
    )
    symbols = subprocess.run(["nm", "-P", "2nd.o"], check=True, capture_output=True, text=True)
    kinds = dict(line.split()[:2] for line in symbols.stdout.splitlines())
    assert {name for name, kind in kinds.items() if kind == "U"} <= {
        "expf",
        "memset",
        "memcpy",
        "memmove",
    }
    assert set(kinds.values()) <= set("UTtRr")


@pytest.mark.parametrize("name", ["two words", "9lives", "x;y", "plx_run"])
def test_a_bad_name_is_refused(plexa, write_table, name):
    write_table("a.csv")
    plexa("train a.csv --target side --epochs 1 -o a.plx")
    assert "cannot be a name" in plexa("convert a.plx a.c --name", name, status=2).stderr
    assert not Path("a.c").exists()


@pytest.mark.parametrize(
    ("arguments", "stem", "name"),
    [([], "a", "a"), (["b.c"], "b", "b"), (["b.c", "guess"], "b", "guess")],
)
def test_snns2c(plexa, arguments, stem, name):
    Path("a.data").write_text("4 2 1\n0 0\n0.1\n0 1\n0.7\n1 0\n0.8\n1 1\n0.2\n")
    plexa("train a.data --hidden 3 --activation tanh --scaling none --epochs 3 -o a.plx")
    plexa("convert a.plx a.net")
    subprocess.run([Path(plexa.path).with_name("snns2c"), "a.net", *arguments], check=True)
    Path("use.c").write_text(
        f'#include <stdio.h>\n#include "{stem}.h"\n'
        "int main(void) {\n    float in[] = {0, 1}, out[1];\n"
        f"    if ({name}(in, out, 1) || {name}REC.NoOfInput != 2) return 1;\n"
        '    printf("%.9g", out[0]);\n}\n'
    )
    subprocess.run([*STRICT, "use.c", f"{stem}.c", "-lm"], check=True)
    got = subprocess.run(["./a.out"], check=True, capture_output=True).stdout
    want = plexa("predict a.net a.data").stdout.split()[2]
    assert float(got) == pytest.approx(float(want), abs=1e-6)


def test_graphviz_shows_every_link_and_the_names_as_text(plexa):
    write_rows("a.csv", 100, 1, ODD)
    plexa("train a.csv --target price --ignore label --hidden 2 --epochs 1 -o a.plx")
    plexa("convert a.plx a.dot")
    drawn = subprocess.run(["dot", "-Tsvg", "a.dot"], check=True, capture_output=True).stdout
    texts = [
        text.text for text in ElementTree.fromstring(drawn).iter("{http://www.w3.org/2000/svg}text")
    ]
    assert {f"{NAME} = {word}" for word in ODD} <= set(texts)
    assert len(re.findall(rb'class="edge"', drawn)) == (2 + len(ODD) + 1 + 1 + 1) * 2 + 2


def test_a_header_of_the_user_is_not_replaced(plexa, write_table):
    write_table("a.csv")
    plexa("train a.csv --target side --epochs 1 -o a.plx")
    Path("mine.h").write_text("int keep;\n")
    assert "mine.h is in the way" in plexa("convert a.plx mine.c", status=1).stderr
    assert Path("mine.h").read_text() == "int keep;\n" and not Path("mine.c").exists()
    for _ in range(2):
        plexa("convert a.plx ours.c")
