"""What `train` makes of a table's columns, and what `predict` says of odd cells."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

QUICK = "--epochs 1 --validation 0 --hidden 8 -o m.plx"


def write(path, **columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    Path(path).write_text("".join(",".join(map(str, row)) + "\n" for row in rows), "utf-8")


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(size=count).round(3)


def task_of(plexa, y, flags="", status=0):
    write("a.csv", x=noise(len(y)), y=y)
    said = plexa(f"train a.csv --target y {QUICK} {flags}", status=status).stderr
    return said if status else re.search(r"task: (.*) from", said)[1]


@pytest.mark.parametrize(
    ("labels", "flags"),
    [
        (["00501", "02139", "10001"], ""),
        (["007", "7", "70"], ""),
        (["12345678901234567", "12345678901234568", "12345678901234569"], ""),
        (["3.1", "3.10", "3.9"], "--task classification"),
        (["1.0", "1.5", "2.0"], "--task classification"),
        (["APAC", "EU", "NA"], ""),
        (["DE", "NA", "ZA"], ""),
        (["Asia", "Europe", "NA"], "--categorical y"),
        (["-", "High", "None"], ""),
    ],
)
def test_labels_keep_their_spelling(plexa, labels, flags):
    y = labels * 20
    write("a.csv", x=np.arange(60) % 3 + noise(60) / 10, y=y, z=y)
    plexa(f"train a.csv --target y --ignore z --epochs 300 --validation 0 -o m.plx {flags}")
    header, *rows = plexa("predict m.plx a.csv").stdout.replace("'", "").splitlines()
    assert header == ",".join(["y", *(f"p_{label}" for label in labels)])
    assert [row.split(",")[0] for row in rows] == y
    plexa(f"train a.csv --target y --ignore x --categorical z,y {QUICK}")
    together = plexa("predict m.plx a.csv").stdout.splitlines()[1:4]
    alone = [plexa("predict m.plx -", input=f"z\n{z}\n").stdout.splitlines()[1] for z in labels]
    assert alone == together and len(set(alone)) == 3


def test_convert_keeps_the_spelling_of_labels(plexa):
    write("a.csv", zip=["02139", "00501"], version=["3.1", "3.10"], flag=["TRUE", "FALSE"])
    plexa("convert a.csv b.csv")
    assert Path("b.csv").read_text() == Path("a.csv").read_text()


def test_na_among_ordinary_words_is_missing_and_the_flag_is_named(plexa):
    write("a.csv", x=noise(60), y=["MALE", "FEMALE", "NA"] * 20)
    said = plexa(f"train a.csv --target y {QUICK}").stderr
    assert "2 classes" in said and "left out 20 such rows (if NA is a class" in said


@pytest.mark.parametrize("mark", ["\\N", "None", "-", "\u2013", "."])
def test_marks_among_few_whole_numbers_are_gaps(plexa, mark):
    write("a.csv", x=[mark if row % 5 == 0 else row % 3 for row in range(50)], y=noise(50))
    assert re.search(r"x +number, 10 missing", plexa("info a.csv").stdout)


def test_missing_names_further_marks_and_the_model_keeps_them(plexa):
    x = [*noise(48), "n.a.", -999]
    write("a.csv", x=x, y=noise(50, 1))
    assert "--missing" in plexa(f"train a.csv --target y {QUICK}", status=1).stderr
    plexa(f"train a.csv --target y --missing n.a.,-999 {QUICK}")
    done = plexa("predict m.plx -", input="x,z\nn.a.,1\n-999.0,1\n,1\n0,1\n")
    first, second, empty, zero = done.stdout.split()[1:]
    assert first == second == empty != zero and not done.stderr


def test_a_text_target_whose_cells_nearly_all_differ_is_refused(plexa):
    y = [f"{1000 + 7 * row} shells" for row in range(60)]
    assert '60 different labels in 60 rows, such as "1000 shells"' in task_of(plexa, y, status=1)
    assert "60 classes" in task_of(plexa, y, "--task classification")


@pytest.mark.parametrize(
    ("name", "is_id"),
    [
        ("NO2", 0),
        ("NO", 0),
        ("no_of_visitors", 0),
        ("nr_employed", 0),
        ("price_index", 0),
        ("id", 1),
    ],
)
def test_measurements_are_no_ids(plexa, name, is_id):
    cells = np.random.default_rng(0).choice(9000, 100, replace=False)
    write(
        "a.csv", x=noise(100), y=noise(100, 1), order_no=np.arange(100) * 3 + 500, **{name: cells}
    )
    said = plexa(f"train a.csv --target y {QUICK}").stderr
    assert re.search("as ids.*: (.*)", said)[1] == "order_no" + f", {name}" * is_id


@pytest.mark.parametrize("count", [150, 1000, 20000])
@pytest.mark.parametrize("seed", range(3))
def test_counts_and_ratings_are_quantities_and_codes_are_classes(plexa, count, seed):
    random = np.random.default_rng(seed)
    quantities = [
        np.minimum(random.negative_binomial(0.6, 0.4, count), 8),
        random.poisson(3, count),
        np.clip(random.normal(5.8, 0.9, count).round(), 3, 9).astype(int),
        random.binomial(4, 0.5, count) + 1,
    ]
    classes = [
        random.integers(0, 10, count),
        random.choice(3, count, p=[0.45, 0.35, 0.2]),
        random.choice([1, 2, 3, 4, 5, 6], count, p=[0.3, 0.02, 0.3, 0.03, 0.3, 0.05]),
    ]
    assert [task_of(plexa, y)[:5] for y in quantities + classes] == ["regre"] * 4 + ["class"] * 3


@pytest.mark.parametrize(
    "y",
    [
        np.repeat([0, 1, 2, 3], [700, 220, 45, 35]),
        np.repeat([0, 1, 2], [180, 18, 2]),
        ["3.1", "3.10", "3.9"] * 9,
    ],
)
def test_an_unclear_target_asks_for_the_task(plexa, y):
    assert "--task classification or --task regression" in task_of(plexa, y, status=1)
    assert task_of(plexa, y, "--task regression") == "regression of y"


@pytest.mark.parametrize("flags", ["", "--task classification"])
def test_one_hot_targets_make_a_classifier(plexa, flags):
    classes = np.arange(90) % 3
    x, hot = classes + noise(90) / 10, np.eye(3, dtype=int)[classes]
    rows = (f"{a}\n{' '.join(map(str, b))}\n" for a, b in zip(x, hot, strict=True))
    Path("a.data").write_text("90 1 3\n" + "".join(rows))
    write("a.csv", cat=hot[:, 0], x=x, dog=hot[:, 1], ant=hot[:, 2])
    for data, target, labels in [
        ("a.data", "", "0 1 2"),
        ("a.csv", "--target cat,dog,ant", "cat dog ant"),
    ]:
        plexa(f"train {data} {target} --epochs 300 --validation 0 -o m.plx {flags}")
        rows = np.array(
            [row.split(",") for row in plexa(f"predict m.plx {data}").stdout.split()[1:]]
        )
        assert rows[:, 0].tolist() == labels.split() * 30
        chances = rows[:, 1:].astype(float)
        assert (chances >= 0).all() and chances.sum(1) == pytest.approx(1)
        assert json.loads(plexa(f"eval m.plx {data} --json").stdout)["accuracy"] == 1
        plexa(f"train {data} {target} --from m.plx --epochs 1 -o more.plx")
        plexa(f"plot m.plx {data} --show confusion -o m.png")
    assert "regression" in plexa(f"train a.data --task regression {QUICK}").stderr


def test_cells_far_outside_the_training_range_are_named_and_counted(plexa):
    write("a.csv", a=noise(80), trace=noise(80, 1) * 1e-9, y=noise(80, 2))
    plexa(f"train a.csv --target y {QUICK}")
    assert not plexa("predict m.plx a.csv").stderr
    done = plexa("predict m.plx -", input="a,trace\n3,0\n1,0.5\n0,-1e-7\n")
    assert re.fullmatch(
        r'warning: .*:3: .*0.5 is far outside .* "trace", .*; 2 rows .*\n', done.stderr
    )
    assert len(done.stdout.split()) == 4


@pytest.mark.parametrize("wild", [[999999999], [-99999] * 12, [1e7, 5e8]])
def test_wild_targets_are_named_and_left_out(plexa, wild):
    x = noise(1500)
    y = (10 * x + noise(1500, 1)).round(3)
    write("clean.csv", x=x, y=y)
    write("a.csv", x=x, y=[*y[:7], *wild, *y[7 + len(wild) :]])
    said = plexa("train a.csv --target y --epochs 30 -o m.plx").stderr
    assert re.search(rf'a.csv:9: column 2 \("y"\): .* outlier.* left out {len(wild)} such', said)
    assert json.loads(plexa("eval m.plx clean.csv --json").stdout)["r2"] > 0.97
    scored = plexa("eval m.plx a.csv --json")
    assert json.loads(scored.stdout)["rows"] == 1500 and "the scores include" in scored.stderr


def test_a_wild_target_in_a_small_table_is_left_out(plexa):
    write("a.csv", x=noise(30), y=[999999999, *noise(29, 1)])
    assert "rows: 29 to learn from" in plexa(f"train a.csv --target y {QUICK}").stderr


def test_one_column_under_the_name_of_the_only_input_is_not_split(plexa):
    Path("a.csv").write_text("fee;y\n1,5;0,5\n2.000,5;1,5\n3,5;2,5\n")
    plexa(f"train a.csv --target y {QUICK}")
    want = plexa("predict m.plx -", input="fee\n2.5\n7.5\n").stdout
    for text in ("fee\n2,5\n7,5\n", "Fee\nEUR 2,5\nEUR 7,5\n"):
        assert plexa("predict m.plx -", input=text).stdout == want


def test_a_heavy_tail_has_no_outliers(plexa):
    random = np.random.default_rng(0)
    rare = np.where(random.random(5000) < 0.01, random.uniform(1e4, 1e5, 5000), noise(5000))
    for y in (random.lognormal(0, 2.5, 5000), random.pareto(1.5, 5000), rare):
        write("a.csv", x=noise(5000), y=y)
        assert "rows: 5000 to learn from" in plexa(f"train a.csv --target y {QUICK}").stderr


@pytest.mark.parametrize("names", [["2019", "2020", "2021"], ["400.5", "410.2", "420.1"]])
def test_a_first_row_of_the_models_names_is_the_header(plexa, names):
    write("a.csv", **{name: noise(30, seed) for seed, name in enumerate([*names, "y"])})
    plexa(f"train a.csv --target y --header yes {QUICK}")
    want = plexa("predict m.plx -", input="0.5,1,-1\n").stdout
    assert plexa("predict m.plx -", input=",".join(names[::-1]) + "\n-1,1,0.5\n").stdout == want
    lacking = plexa("predict m.plx -", input=",".join([*names[:2], "7"]) + "\n1,1,1\n", status=1)
    assert f"lacks columns that the model needs: {names[2]}" in lacking.stderr


def test_names_with_spaces_and_full_width_cells_match(plexa):
    write("a.csv", floor_area=noise(30), city=["Lyon", "Nice"] * 15, y=noise(30, 1))
    plexa(f"train a.csv --target y {QUICK}")
    want = plexa("predict m.plx -", input="floor_area,city\n0.25,Lyon\n").stdout
    number, city = ("".join(chr(ord(c) + 0xFEE0) for c in text) for text in ("0.25", "Lyon"))
    done = plexa("predict m.plx -", input=f"Floor Area,City\n{number},{city}\n")
    assert (done.stdout, done.stderr) == (want, "")


def test_one_hot_rows_are_drawn_as_their_labels_are(plexa):
    classes, inputs = np.arange(30) % 3, {"u": noise(30), "v": noise(30, 1)}
    write("hot.csv", **inputs, **{name: (classes == k).astype(int) for k, name in enumerate("abc")})
    write("words.csv", **inputs, label=np.array(list("abc"))[classes])
    for data, target in [("hot", "a,b,c"), ("words", "label")]:
        plexa(f"train {data}.csv --target {target} {QUICK}")
        plexa(f"plot m.plx {data}.csv --show regions -o {data}.png")
    assert Path("hot.png").read_bytes() == Path("words.png").read_bytes()


def test_unequal_class_codes_stay_classes(plexa):
    y = np.repeat([1, 2, 3, 5, 6, 7], [70, 76, 17, 13, 9, 29])
    assert task_of(plexa, y).startswith("classification")
