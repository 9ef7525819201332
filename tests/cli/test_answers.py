"""plexa predict and plexa eval."""

import csv
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest


def rows_of(done):
    return list(csv.reader(io.StringIO(done.stdout)))


def test_a_classifier_is_scored_on_what_it_predicts(plexa, write_table):
    write_table("a.csv")
    truth = write_table("b.csv", seed=1)["side"]
    plexa("train a.csv --target side --epochs 3")
    header, *rows = rows_of(plexa("predict a.plx b.csv"))
    assert header == ["side", "p_opposite", "p_same"]
    labels = ["opposite", "same"]
    guesses = np.array([row[0] for row in rows])
    chances = np.array([row[1:] for row in rows], dtype=float)
    assert chances.sum(axis=1) == pytest.approx(1, abs=1e-6)
    assert list(guesses) == [labels[i] for i in chances.argmax(axis=1)]

    scores = json.loads(plexa("eval a.plx b.csv --json").stdout)
    counts = [[int(((truth == a) & (guesses == b)).sum()) for b in labels] for a in labels]
    assert (scores["rows"], scores["labels"], scores["confusion"]) == (300, labels, counts)
    assert scores["accuracy"] == pytest.approx((guesses == truth).mean())
    assert scores["by_label"]["same"]["recall"] == pytest.approx(counts[1][1] / sum(counts[1]))
    surprise = -np.log(chances[np.arange(300), (truth == "same").astype(int)]).mean()
    assert scores["log_loss"] == pytest.approx(surprise)
    shown = plexa("eval a.plx b.csv")
    assert re.search(rf"^same +{counts[1][0]} +{counts[1][1]}$", shown.stdout, re.MULTILINE)
    assert re.search(r"CPS .* of loading", shown.stderr)


def test_a_regression_is_scored_on_what_it_predicts(plexa, write_table):
    table = write_table("a.csv")
    plexa("train a.csv --target height,x --epochs 3")
    header, *rows = rows_of(plexa("predict a.plx a.csv"))
    assert header == ["height", "x"]
    errors = np.array(rows, dtype=float) - np.column_stack([table["height"], table["x"]])
    scores = json.loads(plexa("eval a.plx a.csv --json").stdout)
    assert scores["rmse"] == pytest.approx(np.sqrt((errors**2).mean()), rel=1e-5)
    assert scores["by_target"]["x"]["mae"] == pytest.approx(abs(errors[:, 1]).mean(), rel=1e-5)
    assert plexa("eval a.plx a.csv").stdout.startswith("rmse ")


def test_an_undefined_score_is_null(plexa):
    Path("a.csv").write_text("x,y\n1.5,2.5\n2.5,4.5\n4,8.1\n")
    Path("one.csv").write_text("x,y\n2,4\n")
    plexa("train a.csv --target y --epochs 1")
    assert json.loads(plexa("eval a.plx one.csv --json").stdout)["r2"] is None


def test_columns_are_found_by_name(plexa, write_table):
    write_table("a.csv")
    plexa("train a.csv --target height --ignore side --epochs 3")
    clean = plexa("predict a.plx -", input="x,y,colour\n0.5,-0.25,red\n")
    other = plexa("predict a.plx -", input="\ufeffNote;Colour;Y;X\r\nhello;red;-0,25;0,5")
    assert len(rows_of(clean)) == 2 and other.stdout == clean.stdout
    unseen = plexa("predict a.plx -", input="x,y,colour\n0.5,,mauve\n")
    assert "mauve" in unseen.stderr and np.isfinite(float(rows_of(unseen)[1][0]))
    lacking = plexa("predict a.plx -", input="x,colour\n0.5,red\n", status=1)
    assert "y" in lacking.stderr and not lacking.stdout


def test_labels_stay_text(plexa):
    labels = ["=1+1", "@SUM(A1)", "-2+3", "+cmd", 'a,"b"', "c;=d", "-1", "é\x1b[2J"]
    cells = ["'=1+1", "'@SUM(A1)", "'-2+3", "'+cmd", *labels[4:]]
    with Path("a.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(f"k{i}", label) for i, label in enumerate(labels)] * 20
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([("key", "=y"), *rows])
    trained = plexa("train a.csv --target =y")
    predicted = plexa("predict a.plx a.csv")
    assert [row[0] for row in rows_of(predicted)[:9]] == ["'=y", *cells]
    assert '\n"c;=d",' in predicted.stdout
    assert set(json.loads(plexa("eval a.plx a.csv --json").stdout)["labels"]) == set(labels)
    for text in (trained.stderr, plexa("eval a.plx a.csv").stdout, plexa("info a.plx").stdout):
        assert "é?[2J" in text and "\x1b" not in text


def test_a_full_disk_is_an_error(plexa, write_table):
    write_table("a.csv")
    plexa("train a.csv --target side --epochs 1")
    with open("/dev/full", "w") as full:
        assert "cannot write" in plexa("predict a.plx a.csv", stdout=full, status=1).stderr


def test_names_beyond_ascii_match_in_any_case(plexa, monkeypatch):
    monkeypatch.delenv("LOCPATH", raising=False)  # glibc's newlocale leaks its copy of this
    rows = "".join(f"{i * 0.37:.2f},{i * 1.3 + 0.1:.2f}\n" for i in range(30))
    Path("a.csv").write_text("Fläche,Цена\n" + rows, encoding="utf-8")
    Path("b.csv").write_text("FLÄCHE,ЦЕНА\n" + rows, encoding="utf-8")
    plexa("train a.csv --target цена --epochs 2 -o a.plx")
    assert plexa("eval a.plx b.csv").stdout == plexa("eval a.plx a.csv").stdout
