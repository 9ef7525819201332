"""Frames, Parquet and LIBSVM files hold the cells that their CSV would."""

import datetime as dt
import decimal
import subprocess
import sys

import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pytest
from pyarrow import feather, parquet
from sklearn.datasets import dump_svmlight_file

import plexa
from plexa._api import lib

LONG = "a word of more than twelve bytes, é"
NOON = dt.datetime(1969, 12, 31, 12, 0, 1, 250000)
INTEGERS = [pa.int8(), pa.uint8(), pa.int16(), pa.uint16(), pa.int32(), pa.uint32(), pa.int64()]
TEXTS = [pa.string(), pa.large_string(), pa.string_view(), pa.binary()]
DECIMALS = [pa.decimal32(9, 2), pa.decimal64(12, 3), pa.decimal128(30, 4), pa.decimal256(50, 2)]
CASES = [  # a type, two values, and the cells that they become
    *[(kind, [3, 100], [3, 100]) for kind in INTEGERS],
    *[(kind, [-0.5, 3.25], [-0.5, 3.25]) for kind in (pa.float16(), pa.float32(), pa.float64())],
    *[(kind, ["b", LONG], ["b", LONG]) for kind in TEXTS],
    *[(kind, [decimal.Decimal("-12.34"), 5], [-12.34, 5]) for kind in DECIMALS],
    *[
        (kind, [dt.date(2024, 2, 29), dt.date(1900, 1, 1)], ["2024-02-29", "1900-01-01"])
        for kind in (pa.date32(), pa.date64())
    ],
    *[
        (kind, [NOON, dt.datetime(2000, 1, 2)], ["1969-12-31 12:00:01.25", "2000-01-02"])
        for kind in (pa.timestamp("ms"), pa.timestamp("ns"))
    ],
    (
        pa.timestamp("us", "UTC"),
        [NOON, dt.datetime(2000, 1, 2)],
        ["1969-12-31 12:00:01.25Z", "2000-01-02 00:00:00Z"],
    ),
    (
        pa.timestamp("us", "Asia/Tokyo"),
        [NOON, dt.datetime(2000, 1, 2)],
        ["1969-12-31T21:00:01.250000+09:00", "2000-01-02T09:00:00+09:00"],
    ),
    *[
        (kind, [dt.time(0), dt.time(9, 5, 7)], ["00:00:00", "09:05:07"])
        for kind in (pa.time32("s"), pa.time64("us"))
    ],
    (pa.duration("ms"), [dt.timedelta(1), dt.timedelta(0, -1.5)], [86400, -1.5]),
    (pa.uint64(), [2**64 - 1, 7], [str(2**64 - 1), "7"]),
    (pa.bool_(), [True, False], ["True", "False"]),
    (pa.dictionary(pa.int8(), pa.string()), ["x", LONG], ["x", LONG]),
    (pa.null(), [None, None], [None, None]),
]


def cells(data, column=0):
    def cell(row):
        text = lib.plx_data_text(data._handle, row, column)
        number = lib.plx_data_number(data._handle, row, column)
        return text.decode() if text else None if np.isnan(number) else number

    return [cell(row) for row in range(len(data))]


@pytest.mark.parametrize(("kind", "values", "expected"), CASES, ids=[str(c[0]) for c in CASES])
def test_each_type_in_slices_and_chunks(kind, values, expected):
    picks = np.random.default_rng(0).integers(0, 3, 1300).tolist()
    array = pa.array([[*values, None][pick] for pick in picks], kind)
    chunks = pa.chunked_array([array[3:700], array[:0], array[700:]])
    table, wanted = pa.table({"a": chunks}), [[*expected, None][pick] for pick in picks[3:]]
    frames = [table, table.to_reader(), {"a": chunks}, array[3:]]
    frames += [pa.StructArray.from_arrays([array], ["a"])[3:]]
    if kind not in (*DECIMALS[:2], DECIMALS[3], pa.date64()):
        frames += [polars.from_arrow(table), table.to_pandas(types_mapper=pd.ArrowDtype)]
    if kind not in (pa.uint64(), pa.string_view()):  # pandas would round the first
        frames += [table.to_pandas()]
    for frame in frames:
        found = cells(plexa.Data(frame))
        if getattr(kind, "tz", None) == "Asia/Tokyo":  # each library has its own spelling
            found = [cell and pd.Timestamp(cell).isoformat() for cell in found]
        assert found == wanted, type(frame)


def test_pandas_own_types_need_no_pyarrow():
    program = """
import sys
sys.modules["pyarrow"] = None
import pandas as pd, plexa
frame = pd.DataFrame({
    "text": ["é", None, "b"], "n": pd.array([1, None, 3], "Int32"), "f": [0.5, None, 2],
    "kind": pd.Categorical([7, 5, None], [5, 7, 9]), "truth": pd.array([True, None, False]),
    "day": pd.to_datetime(["2024-03-01 10:00+02:00", None, "2024-03-02 02:00+02:00"]),
}, index=["x", "y", "z"])
plexa.Data(frame).save("/dev/stdout", "csv")
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).splitlines() == [
        "text,n,f,kind,truth,day",
        "é,1,0.5,7,True,2024-03-01T10:00:00+02:00",
        ",,,5,,",
        "b,3,2,,False,2024-03-02T02:00:00+02:00",
    ]


def test_no_python_runs_for_each_cell():
    n, n_calls = 5000, []
    words = [f"w{i}" for i in range(n)]
    frame = pd.DataFrame({"a": words, "b": np.arange(n), "c": pd.date_range("2020", periods=n)})
    frame = frame.assign(d=frame.a.astype(object), e=frame.a.astype("category"), f=frame.b > 5)
    tables = frame, polars.from_pandas(frame), pa.table(frame)
    sys.setprofile(lambda *_: n_calls.append(1))
    lengths = [len(plexa.Data(table)) for table in tables]
    sys.setprofile(None)
    assert lengths == [n] * 3 and len(n_calls) < n


def test_one_row_gets_its_answer_in_the_table(penguins):
    n = len(penguins)
    frame = penguins.assign(
        day=pd.date_range("2020", periods=n, freq="31h"),
        kind=pd.Categorical(np.arange(n) % 3),
        truth=np.arange(n) % 2 == 0,
        count=pd.array([None, *range(1, n)], "Int64") % 5,
    )
    frame.loc[1, ["day", "island"]] = None
    model = plexa.train(frame, target="species", epochs=2)
    expected = model.answer(frame)
    for row in 0, 1, 3, 8:
        one = frame.iloc[[row], ::-1]
        for given in one, polars.from_pandas(one), pa.table(one), one.to_dict("records")[0]:
            np.testing.assert_allclose(np.ravel(model.answer(given)), expected[row], 1e-5, 1e-7)


def broken_stream():
    def batches():
        yield pa.record_batch({"a": [1]})
        raise RuntimeError("the cable broke")

    return pa.RecordBatchReader.from_batches(pa.schema({"a": pa.int64()}), batches())


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: pa.table({"a": [[1]]}), 'column "a" .*nested'),
        (lambda: pd.DataFrame({"a": [[1]]}), "column 'a' .* holds a list"),
        (lambda: pa.table({"a": [b"\xff"]}), "not UTF-8"),
        (lambda: pd.DataFrame({"a": ["x\0y"]}, dtype=object), "NUL"),
        (lambda: pa.table({"a": pa.array([2**62], pa.timestamp("s"))}), "years 0 to 9999"),
        (lambda: polars.LazyFrame({"a": [1]}), r"collect\(\)"),
        (lambda: pa.table({"a": pa.array([], pa.int8())}), "empty"),
        (broken_stream, "the cable broke"),
    ],
)
def test_what_is_no_table_gets_its_cause(make, cause):
    with pytest.raises((ValueError, OSError), match=cause):
        plexa.Data(make())


def test_parquet_and_feather(penguins, examples, command, tmp_path):
    options = {"target": "species", "epochs": 2}
    expected = plexa.train(examples / "penguins.csv", **options).answer(penguins)
    table = pa.Table.from_pandas(penguins.set_axis([f"row{i}" for i in penguins.index]))
    for write in feather.write_feather, parquet.write_table:
        write(table, path := tmp_path / "birds")
        assert plexa.train(path, **options).answer(path).tolist() == expected.tolist()
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        command("info", path)
    assert "Parquet file, which Python reads" in refusal.value.stderr


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_text_as_scikit_learn_writes_it(zero_based, tmp_path, command):
    random = np.random.default_rng(0)
    x = (random.normal(size=(60, 5)) * (random.random((60, 5)) < 0.5)).round(3)
    y, path = np.where(x.sum(1) > 0, 1, -1), str(tmp_path / "rows")
    dump_svmlight_file(x, y, path, zero_based=zero_based, comment="by hand", query_id=range(60))
    data = plexa.Data.open(path)
    assert [cells(data, c) for c in range(6)] == np.column_stack([x, y]).T.tolist()
    command("train", path, "--epochs", 3, "-o", tmp_path / "m.plx")
    model = plexa.load(tmp_path / "m.plx")
    x[:, [0, 4]] = 0  # so the new file tells neither its first index nor its last
    dump_svmlight_file(x, y, path, zero_based=zero_based)
    assert model.classes.tolist() == [-1, 1]
    assert model.answer(path).tolist() == model.answer(x).tolist()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 1:2\n0 2:x\n", ':2: found "2:x", expected INDEX:VALUE'),
        ("1 3:2 2:1\n", ':1: found "2:1", expected rising'),
        ("1,2 1:2\n", "one number as the label"),
        ("1\n" * 50 + "1 90000:1\n", "the limit for this file"),
        ("1 99999999999999999999:2\n", "past the limit"),
    ],
)
def test_bad_libsvm_text_gets_its_line(text, cause, tmp_path):
    (path := tmp_path / "rows").write_text(text)
    with pytest.raises(ValueError, match=cause):
        plexa.Data.open(path)


def test_times_of_day_are_no_libsvm_pairs(tmp_path):
    (path := tmp_path / "rows").write_text("1 12:30\n2 09:15\n")
    assert cells(plexa.Data.open(path, header=False), 1) == ["12:30", "09:15"]


@pytest.mark.parametrize("zone", ["America/St_Johns", "Europe/London", "UTC"])
def test_zoned_timestamps_count_on_their_own_clock(zone, tmp_path):
    when = pd.Series(pd.date_range("2024-02-20", periods=400, freq="5h", tz=zone))
    frame = pd.DataFrame({"when": when, "y": when.dt.hour + 0.5})
    frame.loc[3, "when"] = pd.NaT
    frame.to_csv(tmp_path / "a.csv", index=False)
    model = plexa.train(tmp_path / "a.csv", target="y", kind="tabular", epochs=2)
    want = model.predict(tmp_path / "a.csv")
    table = pa.Table.from_pandas(frame)
    for given in frame, table, table.to_batches()[0], polars.from_arrow(table):
        assert np.array_equal(model.predict(given), want)
        assert model.predict(given[7:8]) == pytest.approx(want[7:8], rel=1e-6)
    again = plexa.train(frame, target="y", kind="tabular", epochs=2)
    assert np.array_equal(again.predict(frame), want)
    if zone == "America/St_Johns":  # it had two offsets, so a time in UTC has no one local time
        with pytest.raises(ValueError, match="offset"):
            model.predict(frame.assign(when=when.dt.tz_convert("UTC")))
