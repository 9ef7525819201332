"""A row gets one prediction, however it is spelled and whichever way it comes in."""

import csv
import ctypes
import gzip
import io
import math
import os
import subprocess
import unicodedata
import warnings

import numpy as np
import pandas as pd
import polars
import pyarrow
import pytest

import plexa

N_ROWS = 60
CITIES = ["Orléans", "Saint Étienne", "Köln", "São Paulo"]
NAMES = ["area", "income", "rooms", "lift", "city", "region", "zip", "2020", "price"]
TRAINING = {"target": "price", "epochs": 3, "validation": 0, "hidden": 8, "seed": 1}


def random_table(random):
    """None is a missing value."""

    def with_gaps(cells):
        return [None if row % 7 == 3 else cell for row, cell in enumerate(cells)]

    columns = [
        (random.integers(1000, 20000, N_ROWS) / 100).tolist(),
        random.integers(900, 3_000_000, N_ROWS).tolist(),
        with_gaps(random.integers(1, 6, N_ROWS).tolist()),
        (random.random(N_ROWS) < 0.5).tolist(),
        with_gaps(random.choice(CITIES, N_ROWS).tolist()),
        random.choice(["NA", "EU", "APAC"], N_ROWS).tolist(),
        random.choice(["02139", "00501", "10001"], N_ROWS).tolist(),
        random.integers(-50, 50, N_ROWS).tolist(),
        (random.integers(10**6, 10**8, N_ROWS) / 100).tolist(),
    ]
    return dict(zip(NAMES, columns, strict=True))


class Spelling:
    """One way to save a table."""

    def __init__(self, random):
        self.random = random
        pick = lambda *choices: choices[random.integers(len(choices))]  # noqa: E731
        self.separator = pick(",", ";", "\t", "|")
        self.point = pick(".", ",")
        self.group = pick("", " ", "'", ".") if self.point == "," else pick("", ",", "lakh")
        self.money = pick("{}", "₹{}", "R$ {}", "{} kr", "USD {}", "{}\u00a0€", "Rs. {}", "{} zł")
        self.truths = pick(("False", "True"), ("FALSE", "TRUE"), ("false", "True"), ("0", "1"))
        self.no_number = pick("", "NA", "None", "\\N", "-", "NaN", "null")
        self.no_text = pick("", "N/A", "\\N", "?")
        self.line_end, self.start = pick("\n", "\r\n"), pick("", "\ufeff")
        self.quoting, self.pack = pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL), pick(bytes, gzip.compress)

    def number(self, value):
        whole, _, fraction = (
            f"{value:,.2f}" if isinstance(value, float) else f"{value:,}"
        ).partition(".")
        if self.group == "lakh" and len(digits := whole.replace(",", "")) > 5:
            head = digits[:-3]
            pairs = [head[max(end - 2, 0) : end] for end in range(len(head), 0, -2)]
            whole = ",".join([*reversed(pairs), digits[-3:]])
        elif self.group != "lakh":
            whole = whole.replace(",", self.group)
        return whole + self.point + fraction if fraction else whole

    def cell(self, name, value):
        if value is None:
            return self.no_text if name == "city" else self.no_number
        if isinstance(value, bool):
            return self.truths[value]
        if isinstance(value, str):
            text = unicodedata.normalize(self.random.choice(["NFC", "NFD"]), value)
            return text.replace(" ", self.random.choice([" ", "\u00a0"]))
        return (self.money if name in ("income", "price") else "{}").format(self.number(value))

    def cells(self, table):
        return {name: [self.cell(name, value) for value in table[name]] for name in table}

    def write(self, path, table):
        text = io.StringIO()
        rows = csv.writer(
            text, delimiter=self.separator, lineterminator=self.line_end, quoting=self.quoting
        )
        rows.writerows([list(table), *zip(*self.cells(table).values(), strict=True)])
        path.write_bytes(self.pack((self.start + text.getvalue()).encode()))
        return path


def exported_predictions(model, table, folder):
    model.save(folder / "m.c")
    compiler = [os.environ.get("CC", "cc"), "-shared", "-fPIC", "-lm"]
    subprocess.run([*compiler, folder / "m.c", "-o", folder / "m.so"], check=True)
    library = ctypes.CDLL(str(folder / "m.so"))
    names = [column.name for column in model.inputs]
    is_text = (ctypes.c_ubyte * len(names)).in_dll(library, "m_is_text")
    answer = ctypes.c_double()
    for row in zip(*(table[name] for name in names), strict=True):
        cells = list(zip(row, is_text, strict=True))
        numbers = [math.nan if text or cell is None else float(cell) for cell, text in cells]
        texts = [cell.encode() if text and cell is not None else None for cell, text in cells]
        library.m_predict(
            (ctypes.c_double * len(row))(*numbers),
            (ctypes.c_char_p * len(row))(*texts),
            ctypes.byref(answer),
        )
        yield answer.value


@pytest.mark.filterwarnings("ignore:.*dashes")
@pytest.mark.parametrize("seed", range(30))
def test_every_spelling_and_door_gives_the_same_predictions(seed, tmp_path, command):
    random = np.random.default_rng(seed)
    table, own, other = random_table(random), Spelling(random), Spelling(random)
    frame = pd.DataFrame(table)
    want = plexa.train(frame, **TRAINING).predict(frame)
    assert want.shape == (N_ROWS,) and want.std() > 0

    def check(got, rows=slice(None), rtol=1e-7):
        np.testing.assert_allclose(
            np.array(got, float), want[rows], rtol, equal_nan=False, strict=True
        )

    model = plexa.train(own.write(tmp_path / "own.txt", table), **TRAINING)
    model.save(tmp_path / "m.plx")
    model = plexa.load(tmp_path / "m.plx")
    assert [column.name for column in model.inputs] == NAMES[:-1]
    shuffled = {name: table[name] for name in random.permutation(NAMES).tolist()}
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", ".*dashes")
        check(model.predict(other.write(tmp_path / "other.txt", shuffled)))
        for make in (dict, pd.DataFrame, pyarrow.table, polars.DataFrame):
            check(model.predict(make(shuffled)))
        check(model.predict(pd.DataFrame(other.cells(shuffled))))
        check(model.predict(frame.convert_dtypes(dtype_backend="pyarrow")))
        check(model.predict(pd.read_csv(io.StringIO(frame.to_csv(index=False)))))
        stream = model.stream()
        check([stream.step({name: table[name][row] for name in table}) for row in range(N_ROWS)])
        for row in range(6):
            # Without its fractions, the row cannot tell what 45.000 or 45,000 is.
            alone = {name: table[name][row : row + 1] for name in NAMES[:-1]}
            alone["area"] = [round(alone["area"][0])]
            got = model.predict(own.write(tmp_path / "row.txt", alone))
            assert got.tolist() == model.predict(alone).tolist()
            assert model.predict(own.cells(alone)).tolist() == got.tolist()
    check(command("predict", tmp_path / "m.plx", tmp_path / "other.txt").split()[1:])
    if seed < 4:
        spelled = table | {"city": [c and c.upper() for c in other.cells(table)["city"]]}
        check(list(exported_predictions(model, spelled, tmp_path)), rtol=1e-5)


@pytest.mark.parametrize("truths", [("False", "True"), ("false", "TRUE"), ("0", "1")])
def test_a_boolean_target_is_one_type(truths, tmp_path):
    x = np.linspace(-1, 1, 40)
    frame = pd.DataFrame({"x": x, "b": x > 0.2})
    frame.assign(b=[truths[b] for b in frame.b]).to_csv(tmp_path / "a.csv", index=False)
    for data in (frame, tmp_path / "a.csv"):
        model = plexa.train(data, target="b", epochs=300, validation=0)
        assert model.predict(frame).tolist() == frame.b.tolist()
        for scored in (frame, tmp_path / "a.csv", frame.astype({"b": int})):
            assert model.evaluate(scored)["accuracy"] == 1
    assert plexa.train(frame[["x"]], frame.b, epochs=1).predict(frame).dtype == bool


@pytest.mark.parametrize("names", [[0, 1, 2], [2019, 2020, 2021]])
def test_integer_names_are_names(names):
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)), columns=names)
    model = plexa.train(x, x.to_numpy() @ [1, 10, 100], epochs=5)
    want = model.predict(x.to_numpy())
    assert model.predict(x[names[::-1]]).tolist() == want.tolist()
    assert model.predict(x[names[::-1]].iloc[0]) == want[0]
    with pytest.raises(ValueError, match=f"lacks columns that the model needs: {names[0]}"):
        model.predict(x.rename(columns={names[0]: 7}))


def test_the_names_that_pandas_makes_up_go_by_position():
    x = np.random.default_rng(0).normal(size=(50, 2))
    named, bare = pd.DataFrame(x, columns=["a", "b"]), pd.DataFrame(x)
    for trained_on, asked in ((named, bare), (bare, named)):
        model = plexa.train(trained_on, x.sum(1), epochs=2)
        assert model.predict(asked).tolist() == model.predict(x).tolist()


def test_a_target_that_is_given_apart_is_no_input():
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (50, 3)), columns=["a", "y", "b"])
    for y in (frame.y, frame[["y"]], frame.y.to_numpy(), np.log(frame.y)):
        with pytest.warns(plexa.PlexaWarning, match="copy of the target.*: y"):
            assert [column.name for column in plexa.Model(frame, y).inputs] == ["a", "b"]
    assert len(plexa.Model(frame, frame.y, keep="y").inputs) == 3
    assert len(plexa.Model(frame, frame).inputs) == 3


def test_the_special_columns_of_pandas_and_arrow_are_read():
    random = np.random.default_rng(0)
    x, hours = random.uniform(0, 3, 60), random.integers(1, 99, 60)
    codes = 12345678901234567 + np.arange(60) % 3
    plain = {
        "bin": [f"({int(v)}, {int(v) + 1}]" for v in x],
        "wait": hours * 3600.0,
        "kind": ["b" if v > 1 else "a" for v in x],
        "code": [None, *map(str, codes[1:])],
        "y": x,
    }
    frame = pd.DataFrame(plain).assign(
        bin=pd.cut(x, [0, 1, 2, 3]),
        wait=pd.to_timedelta(hours, "h"),
        kind=pd.arrays.ArrowExtensionArray(pyarrow.array(plain["kind"]).dictionary_encode()),
        code=pd.array([None, *codes[1:].tolist()], "Int64"),
    )
    options = {"target": "y", "epochs": 2}
    want = plexa.train(plain, **options).predict(plain)
    table = pyarrow.Table.from_pandas(frame.assign(bin=plain["bin"]))
    for data in (frame, table, frame.astype({"wait": "duration[s][pyarrow]"})):
        model = plexa.train(data, **options)
        assert model.inputs[3].labels == tuple(map(str, codes[:3]))
        assert model.predict(data).tolist() == want.tolist()


def test_marks_of_the_user_hold_through_every_door(tmp_path):
    x = [1.0, 2.0, -999.0, 4.0, 3.0, 5.0]
    table = {"x": x, "kind": ["a", "b", "a", "unknown", "b", "a"], "y": [0.5, 1, 2, 3, 4, 5]}
    gaps = table | {"x": [None if v < 0 else v for v in x], "kind": ["a", "b", "a", None, "b", "a"]}
    want = plexa.train(gaps, target="y", epochs=3).predict(gaps)
    model = plexa.train(plexa.Data(table, missing=[-999, "unknown"]), target="y", epochs=3).copy()
    assert model.predict(table).tolist() == want.tolist()
    assert model.stream().step([-999, "a"]) == pytest.approx(want[2], rel=1e-6)
    assert list(exported_predictions(model, table, tmp_path)) == pytest.approx(want, rel=1e-5)


def test_a_file_opened_without_its_model_is_not_misread(tmp_path):
    german, years = tmp_path / "german.tsv", tmp_path / "years.csv"
    german.write_text("a\tb\ty\n1,5\t2.000\t1,5\n2,5\t45.000\t2,5\n3,5\t7.000\t0,5\n")
    years.write_text("2019,2020,2021,y\n5,3,9,0.5\n2,2,8,1.5\n7,1,3,2.5\n")
    cases = [
        (german, "a\tb\n2\t45.000\n", [2, 45000], "decimal mark"),
        (years, "2019,2020,2021\n2,2,8\n", [2, 2, 8], "the model's names"),
    ]
    for path, text, row, cause in cases:
        model = plexa.train(path, target="y", epochs=2)
        (new := tmp_path / "new.txt").write_text(text)
        assert model.predict(plexa.Data.open(new, model=model)).tolist() == [model.predict(row)]
        with pytest.raises(ValueError, match=cause):
            model.predict(plexa.Data.open(new))


def test_one_row_of_an_array_gets_the_range_warning_too():
    x = np.random.default_rng(0).normal(size=(50, 2))
    model = plexa.train(x, x.sum(1), epochs=2)
    with pytest.warns(plexa.PlexaWarning, match='far outside the training range of "column2"'):
        model.predict(np.array([0.0, 50.0]))
