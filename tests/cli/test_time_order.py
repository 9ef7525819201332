"""Models of sequences follow their table's dates."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

COUNT = 160
WAVE = (np.sin(np.arange(COUNT) / 3) + np.arange(COUNT) / 100).round(4)
TRAIN = "--target x --epochs 5 --set window=8"


def series(step="D", start="2021-01-04"):
    return pd.DataFrame({"when": pd.date_range(start, periods=COUNT, freq=step), "x": WAVE})


def fit(plexa, table, kind="elman", more="", **options):
    table.to_csv("a.csv", index=False, **options)
    return plexa(f"train a.csv --model {kind} {TRAIN} {more} -o m.plx").stderr


def predict(plexa, table, more="", **options):
    table.to_csv("b.csv", index=False, **options)
    return plexa(f"predict m.plx b.csv {more}").stdout.splitlines()[1:]


def numbers(lines):
    return [float(line.split(",")[-1]) for line in lines]


@pytest.mark.parametrize("kind", ["elman", "tdnn"])
@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y"])
def test_any_order_of_rows_gives_the_same_forecasts(plexa, kind, spelling):
    table = series()
    fit(plexa, table[["x"]], kind)
    answers, ahead = predict(plexa, table[["x"]]), predict(plexa, table[["x"]], "--steps 3")
    for order in (np.arange(COUNT)[::-1], np.random.default_rng(0).permutation(COUNT)):
        assert 'in the order of "when"' in fit(plexa, table.iloc[order], kind, date_format=spelling)
        got = predict(plexa, table.iloc[order], date_format=spelling)
        assert numbers(got) == pytest.approx(numbers([answers[i] for i in order]), abs=1e-5)
        got = predict(plexa, table.iloc[order], "--steps 3", date_format=spelling)
        assert numbers(got) == pytest.approx(numbers(ahead), abs=1e-5)
        plexa("plot m.plx b.csv -o m.svg")


def test_each_sequence_is_sorted_and_stacked_series_need_their_column(plexa):
    table = pd.concat([series().assign(shop="a"), series().assign(shop="b", x=-WAVE)])
    fit(plexa, table, more="--sequence shop")
    answers = predict(plexa, table)
    order = np.random.default_rng(1).permutation(2 * COUNT)
    assert predict(plexa, table.iloc[order]) == [answers[i] for i in order]
    done = plexa(f"train a.csv --model elman {TRAIN} -o m.plx", status=1)
    assert "--sequence" in done.stderr
    plexa(f"train a.csv --model elman {TRAIN} --ignore when -o m.plx")


@pytest.mark.parametrize("step", ["D", "B", "h", "15min", "W", "MS", "ME", "QE", "YS"])
def test_a_missing_date_is_a_gap_that_repeats_the_row_before(plexa, step):
    table = series(step)
    assert "missing steps" not in fit(plexa, table)
    missing = [50, 51, 52, 100]
    filled = table.assign(x=table.x.drop(missing).reindex(table.index).ffill())
    want = np.delete(predict(plexa, filled), missing)
    assert predict(plexa, table.drop(missing)) == list(want)
    assert "4 missing steps" in fit(plexa, table.drop(missing))


def test_a_missing_date_is_like_an_empty_cell_and_never_scored(plexa):
    table, missing = series(), [50, 51, 100]
    blanked = table.assign(x=table.x.drop(missing))
    fit(plexa, blanked)
    want = np.delete(predict(plexa, blanked), missing)
    scores = json.loads(plexa("eval m.plx b.csv --json").stdout)
    assert predict(plexa, table.drop(missing)) == list(want)
    assert json.loads(plexa("eval m.plx b.csv --json").stdout) == scores
    empty = blanked.assign(when=table.when.drop(missing))
    assert list(np.delete(predict(plexa, empty[::-1])[::-1], missing)) == list(want)


def test_a_date_and_a_time_of_day_or_a_year_order_the_rows(plexa):
    hours = series("h")
    split = pd.DataFrame({"day": hours.when.dt.date, "time": hours.when.dt.time, "x": WAVE})
    for table in (split, pd.DataFrame({"Year": 1850 + np.arange(COUNT), "x": WAVE})):
        fit(plexa, table)
        order = np.random.default_rng(2).permutation(COUNT)
        answers = predict(plexa, table)
        assert predict(plexa, table.iloc[order]) == [answers[i] for i in order]


def test_uneven_dates_are_told_and_ignored_ones_are_not_used(plexa):
    seconds = np.random.default_rng(3).integers(1, 10000, COUNT).cumsum()
    table = pd.DataFrame({"when": pd.to_datetime(seconds + 1.6e9, unit="s"), "x": WAVE})
    said = fit(plexa, table)
    assert "uneven" in said and "missing steps" not in said
    fit(plexa, table[::-1], more="--ignore when")
    assert predict(plexa, table[::-1]) == predict(plexa, table[::-1][["x"]])


def test_blank_lines_in_one_column_are_gaps(plexa):
    cells = ["" if i % 20 == 7 else str(x) for i, x in enumerate(WAVE)]
    Path("blank.csv").write_text("\n".join(["x", *cells]))
    Path("marked.csv").write_text("\n".join(["x", *(cell or "NA" for cell in cells)]))
    for name in ("blank", "marked"):
        plexa(f"train {name}.csv --model elman {TRAIN} -o {name}.plx")
    assert Path("blank.plx").read_bytes() == Path("marked.plx").read_bytes()
    assert len(plexa("predict blank.plx blank.csv").stdout.splitlines()) == 1 + COUNT
