"""Every kind's C gives what `predict` does, through each entry."""

import ctypes
import itertools
import resource
import subprocess
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from exported import (
    WARNINGS,
    columns_of,
    constant,
    float_rows,
    load,
    number_of,
    pointer,
    predictions,
    read_rows,
)

PLACES = {"blue": 0, "green": 1, "red": 2, "opposite": 0, "same": 1}
CLASSES, VALUES = "--target side --ignore height", "--target height --ignore side"


def write_bits(name, count, seed):
    random = np.random.default_rng(seed)
    kinds = random.integers(4, size=count)
    patterns = np.random.default_rng(0).integers(2, size=(4, 21))
    bits = patterns[kinds] ^ (random.random((count, 21)) < 0.1)
    lines = [
        ",".join([*map(str, row), ["opposite", "same"][k % 2]])
        for row, k in zip(bits, kinds, strict=True)
    ]
    Path(name).write_text("\n".join([",".join(f"b{i}" for i in range(21)) + ",side", *lines]))


def blank_some(name):
    """Every seventh row loses its first cell."""
    lines = Path(name).read_text().splitlines()
    Path(name).write_text(
        "\n".join(x[x.index(",") :] if i % 7 == 6 else x for i, x in enumerate(lines))
    )


def check_entries(plexa, tolerance=2e-4):
    plexa("convert m.plx m.c --test-rows b.csv")
    library, rows, width = load("m"), read_rows("b.csv"), constant("m.h", "ANSWERS")
    wanted = predictions(plexa, "m.plx", "b.csv", PLACES)
    columns = columns_of("m.h")
    assert len(np.unique(wanted, axis=0)) > 1
    for row, floats, want in zip(rows, float_rows("m.h", rows), wanted, strict=True):
        numbers = np.array(
            [0 if codes else number_of(row[name]) for name, _, codes in columns], float
        )
        texts = (ctypes.c_char_p * len(columns))(*(row[c[0]].encode() for c in columns))
        doubles, singles = np.zeros(width), np.zeros(width, np.float32)
        label = want[0] if len(want) > width else 0
        assert library.m_predict(pointer(numbers), texts, pointer(doubles)) == label
        assert library.m_predictf(pointer(floats), pointer(singles)) == label
        assert len(want) == width or library.m_classify(pointer(floats)) == label
        assert doubles == pytest.approx(want[-width:], rel=1e-5, abs=tolerance)
        assert singles == pytest.approx(want[-width:], rel=1e-5, abs=tolerance)
    assert library.m_self_test() == 0


@pytest.mark.parametrize(
    "options",
    [
        f"--model mlp --hidden 37,5 {CLASSES}",
        f"--model mlp --pca 3 {VALUES}",
        f"--model tabular --set members=2 --hidden 8 --class-weight same=3 {CLASSES}",
        f"--model ensemble --set members=3 --hidden 6 {CLASSES}",
        f"--model ensemble --set members=3 --hidden 6 {VALUES}",
        "--model som --ignore side,height",
        f"--model som {CLASSES}",
        f"--model cpn {VALUES}",
        f"--model cpn --set metric=product {CLASSES}",
        f"--model lvq {CLASSES}",
        f"--model rbf --set centres=9 {VALUES}",
        "--model fuzzy-art --ignore side,height",
        f"--model fuzzy-artmap {CLASSES}",
        "--model art2 --ignore side,height",
        "--model rbm --hidden 7,5 --scaling range --ignore side,height",
        "--model rbm --hidden 7,5 --set answer=1 --set visible=gaussian --ignore side",
    ],
)
def test_a_table(plexa, write_table, options):
    write_table("a.csv", 200)
    write_table("b.csv", 40, 1)
    blank_some("a.csv")
    blank_some("b.csv")
    plexa(f"train a.csv {options} --epochs 6 -o m.plx")
    check_entries(plexa)


@pytest.mark.parametrize(
    "options",
    [
        "--model art1 --ignore side",
        "--model artmap --target side",
        "--model hopfield --set storage=hebb --set order=synchronous --ignore side",
        "--model hopfield --ignore side",
        "--model rbm --hidden 4 --set threshold=0.5 --ignore side",
    ],
)
def test_rows_of_bits(plexa, options):
    write_bits("a.csv", 4 if "hopfield" in options else 60, 3)
    write_bits("b.csv", 40, 1)
    plexa(f"train a.csv {options} -o m.plx")
    check_entries(plexa)


def test_floats_are_counted_from_an_origin_where_they_would_run_together(plexa):
    random = np.random.default_rng(0)
    for name in "a.csv", "b.csv":
        times = np.datetime64("2031-01-01T00:00") + random.integers(10**6, size=100)
        x = random.normal(size=100).round(3)
        lines = [
            f"{t},{4e9 + a:.3f},{a + t.item().weekday()}" for t, a in zip(times, x, strict=True)
        ]
        Path(name).write_text("\n".join(["at,x,y", *lines]))
    plexa("train a.csv --target y --set members=2 --hidden 8 --epochs 6 -o m.plx")
    check_entries(plexa, 2e-3)


def test_the_test_vector_finds_a_changed_weight(plexa, write_table):
    write_table("a.csv")
    plexa(f"train a.csv --model mlp --hidden 4 {VALUES} --epochs 3 -o m.plx")
    plexa("convert m.plx m.c --test-rows a.csv")
    source = Path("m.c").read_text()
    start = source.rindex("{", 0, source.index("};\n\nstatic void plx_run"))
    Path("m.c").write_text(source[: start + 1] + "0.5f + " + source[start + 1 :])
    assert load("m").m_self_test() == 8
    assert "no place" in plexa("convert m.plx m.dot --test-rows a.csv", status=2).stderr


def test_a_net_with_a_memory_has_float_entries_too(plexa):
    Path("a.csv").write_text("y\n" + "\n".join(f"{np.sin(t / 3):.4f}" for t in range(80)))
    plexa("train a.csv --target y --model elman --hidden 5 --epochs 3 -o m.plx")
    plexa("convert m.plx m.c --test-rows a.csv")
    assert load("m").m_self_test() == 0


def test_an_arduino_library_is_whole_or_absent_and_spares_other_files(plexa, write_table):
    write_table("a.csv")
    plexa(f"train a.csv --model mlp {CLASSES} --epochs 1 -o m.plx")
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (5000, 5000))
    assert "too large" in plexa("convert m.plx Lib --to arduino", status=1, preexec_fn=limit).stderr
    assert not Path("Lib").exists()
    Path("Lib").mkdir()
    Path("Lib/library.properties").write_text("name=Mine")
    assert "in the way" in plexa("convert m.plx Lib --to arduino", status=1).stderr
    assert [path.read_text() for path in Path("Lib").iterdir()] == ["name=Mine"]


def size_of(source, *flags):
    subprocess.run(["cc", "-std=c99", *WARNINGS, "-Os", "-c", *flags, source, "-om.o"], check=True)
    return int(subprocess.check_output(["size", "m.o"], text=True).split()[9])


def test_numbers_need_no_text_matching_and_floats_no_doubles(plexa, write_table):
    write_table("a.csv")
    plexa("train a.csv --target side --ignore colour --model mlp --epochs 1 -o m.plx")
    plexa("convert m.plx m.c")
    assert "plx_find" not in Path("m.c").read_text()
    plexa("train a.csv --target side --set members=1 --epochs 1 -o m.plx")
    plexa("convert m.plx m.c")
    assert size_of("m.c", "-DPLEXA_FLOAT_ONLY", "-Wdouble-promotion") < size_of("m.c") - 1000


def test_pruning_makes_the_file_smaller(plexa):
    """SNNS's format lists links, so taking some out of it is pruning."""
    random = np.random.default_rng(0)
    np.savetxt(
        "b.csv",
        random.normal(size=(20, 41)),
        "%.3f",
        ",",
        header=",".join(f"input{i + 1}" for i in range(41)),
        comments="",
    )
    units = [
        f"{u + 1} | | | 0 | 0.1 | {'iho'[(u >= 41) + (u >= 81)]} | 0,0,0 |||" for u in range(83)
    ]
    sizes = []
    for share in 1, 0.85, 0.7, 0.3, 0.1:
        links = [
            f"{t + 1} | | " + ", ".join(f"{s + 1}:{random.normal():.3f}" for s in sources)
            for t in range(41, 83)
            for every in [range(41) if t < 81 else range(41, 81)]
            for sources in [sorted(random.choice(every, round(share * len(every)), False))]
        ]
        Path("m.net").write_text(NET.format(units="\n".join(units), links="\n".join(links)))
        plexa("convert m.net m.plx")
        check_entries(plexa)
        sizes.append(size_of("m.c"))
    assert all(b < a for a, b in itertools.pairwise(sizes)) and sizes[-1] < 0.6 * sizes[0]


NET = """SNNS network definition file V1.4-3D
generated at Mon Jan 1 00:00:00 2001

network name : pruned
source files :
no. of units : 83
no. of connections : 0
no. of unit types : 0
no. of site types : 0

learning function : Std_Backpropagation
update function   : Topological_Order

unit default section :

act | bias | st | subnet | layer | act func | out func
----|------|----|--------|-------|----------|---------
0 | 0 | h | 0 | 1 | Act_Logistic | Out_Identity
----|------|----|--------|-------|----------|---------

unit definition section :

no. | typeName | unitName | act | bias | st | position | act func | out func | sites
----|----------|----------|-----|------|----|----------|----------|----------|------
{units}
----|----------|----------|-----|------|----|----------|----------|----------|------

connection definition section :

target | site | source:weight
-------|------|--------------
{links}
-------|------|--------------
"""
