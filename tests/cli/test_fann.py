"""FANN's files as people have them, and damaged ones. tests/fann/ compares with libfann itself."""

import math
import re
from pathlib import Path

import pytest

NET = (Path(__file__).parents[1] / "fuzz/seeds/fann_net/scaled.net").read_text()


def answer(x, y):
    x = (x - 1) / 2
    first = math.tanh(0.5 * (1.25 * x - 0.5 * y + 0.25))
    second = 1 / (1 + math.exp(-2 * (2 * x + 0.75 * y - 1)))
    return 10 + 4 * (1.5 * first - 2.5 * second + 0.125)


@pytest.mark.parametrize(
    "dress",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace("e+00", "e+000"),
        lambda text: (
            text.replace("network_type", "sarprop_temperature=0.015\nnetwork_type") + "a=b\n"
        ),
        lambda text: "FANN_FLO_2.1" + re.sub(r"(\d)\.(\d)", r"\1,\2", text[12:]),
    ],
)
def test_oddities_give_the_same_answers(plexa, dress):
    Path("a.net").write_bytes(dress(NET).encode())
    Path("a.data").write_bytes(b"2 2 1\r\n3 -1\r\n0\r\n0.5 2\r\n0")
    got = [float(line) for line in plexa("predict a.net a.data").stdout.split()[1:]]
    assert got == pytest.approx([answer(3, -1), answer(0.5, 2)], abs=1e-5)


def test_no_truncated_net_loads(plexa):
    for length in range(12, len(NET.rstrip()), 7):
        Path("a.net").write_text(NET[:length])
        assert re.search(r"a\.net:\d+:", plexa("info a.net", status=1).stderr)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(3, 5, 0.5)", "(3, 25, 0.5)", ":17:105: .*activation function"),
        ("(1, -0.5)", "(1, nan)", ":18:.*a weight"),
        ("(5, 0.125)", "(5, 0.125) (5, 1)", ":18:.*end of the line"),
        ("layer_sizes=3 3 2", "layer_sizes=3 99999999 2", ":7:.*the file can hold"),
        ("scale_mean_in=1 2", "scale_mean_in=1", ":9:.*each column"),
        ("(3, 5, 0.5)", "(3, 5, -0.5)", ":17:108: .*not negative"),
        ("FLO_2.1", "FLO_1.1", "2.0 and 2.1"),
    ],
)
def test_damage_is_named(plexa, old, new, message):
    Path("a.net").write_text(NET.replace(old, new))
    assert re.search(message, plexa("info a.net", status=1).stderr)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3 2 1\n0 0\n1\n0 1\n1\n1", ":6:.*3 patterns"),
        ("3 3 1\n1 2\n1\n4 5 6\n0\n4 5 6\n0\n", ":2: found 2 values, expected the 3 inputs"),
        ("3 2 1\n0 0\n1\n0 1 1 1\n1\n1 1\n0\n", ":4: found 4 values, expected the 2 inputs"),
        ("2 2 2\n0 0\n1 1\n0 1\n1\n", ":5: found 1 value, expected the 2 outputs"),
        ("2 2 1\n0 0\n1\n0\n1\n1 1\n0\n1 0\n1\n", ":4: found 1 value, expected the 2 inputs"),
        ("2 2 1\n0 0 0\n1\n0 1 0\n1\n", ":3: found 1 value"),
        ("4000000000 2 1\n0 0\n1\n", "4000000000 patterns"),
    ],
)
def test_data_must_match_its_counts(plexa, text, message):
    Path("a.data").write_text(text)
    assert re.search(message, plexa("info a.data", status=1).stderr)


def test_a_table_of_three_columns_is_not_taken_for_fann_data(plexa):
    Path("a.txt").write_text("5 1 2\n3 4 5\n6 7 8\n")
    assert "fann" not in plexa("info a.txt").stdout


def test_a_fann_net_learns_from_fann_data(plexa):
    Path("a.net").write_text(NET)
    Path("a.data").write_text("3 2 1\n0 0\n8\n0 1\n12\n3 0\n9\n")
    plexa("train a.data --from a.net --epochs 300 -o a.plx")
    got = [float(line) for line in plexa("predict a.plx a.data").stdout.split()[1:]]
    assert got == pytest.approx([8, 12, 9], abs=0.05)


def test_conversion_says_what_is_lost(plexa, write_table):
    write_table("a.csv")
    plexa("train a.csv --target side --activation tanh --epochs 1 -o a.plx")
    said = plexa("convert a.plx a.net --to fann").stderr
    assert all(word in said for word in ("softmax", "categories", "fann_scale_input"))


def test_training_does_not_turn_the_net_into_another_format(plexa):
    Path("a.net").write_text(NET)
    Path("a.data").write_text("1 2 1\n0 0\n8\n")
    assert "plexa convert" in plexa("train a.data --from a.net -o a.net", status=2).stderr
    assert Path("a.net").read_text() == NET


@pytest.mark.parametrize("header", ['"","a","b"', '"a","b"', ",a,b"])
def test_a_net_skips_row_names(plexa, header):
    Path("a.csv").write_text("0,1,1\n1,0,1\n1,1,0\n0,0,0\n")
    plexa("train a.csv --target 3 --task regression --scaling none --hidden 3 --epochs 5 -o a.plx")
    plexa("convert a.plx a.net --to fann")
    Path("plain.csv").write_text("0.5,0.25\n0.75,0.5\n")
    Path("named.csv").write_text(f'{header}\n"1",0.5,0.25\n"2",0.75,0.5\n')
    assert plexa("predict a.net named.csv").stdout == plexa("predict a.net plain.csv").stdout


@pytest.mark.parametrize(("rest", "count"), [("1 1\n0\n", "has 3;"), ("1 1\n", "more than 2;")])
def test_patterns_past_the_count_are_skipped_as_in_fann(plexa, rest, count):
    Path("a.data").write_text("2 2 1\n0 0\n5\n0 1\n6\n" + rest)
    said = plexa("convert a.data a.csv").stderr
    assert "counts 2 patterns" in said and count in said
    assert Path("a.csv").read_text().split()[1:] == ["0,0,5", "0,1,6"]


@pytest.mark.parametrize("out", ["b.fann", "b.plx", "b.net", "b.c"])
def test_a_conversion_names_the_keys_that_it_loses(plexa, out):
    Path("a.net").write_text(NET)
    assert "keys" not in plexa("convert a.net", out).stderr
    Path("a.net").write_text(NET.replace("network_type", "adam_beta1=0.9\nnetwork_type") + "unit=m")
    assert "lost: adam_beta1, unit\n" in plexa("convert a.net", out).stderr


LINE = """FANN_FLO_2.1
num_layers=2
connection_rate=1
network_type=0
layer_sizes=2 2
neurons (num_inputs, activation_function, activation_steepness)=(0, 0, 0) (0, 0, 0) {} (0, 0, 0)
connections (connected_to_neuron, weight)=(0, 200) (1, 0)
"""


@pytest.mark.parametrize("copy", ["b.fann", "b.plx", "b.net"])
@pytest.mark.parametrize(
    ("neuron", "expected"),
    [
        ("(2, 0, 0.5)", [100, 250, 300, -300]),
        ("(2, 5, 100)", [math.tanh(1.5)] * 3 + [-math.tanh(1.5)]),
        ("(2, 11, 50)", [0.75] * 3 + [-0.75]),
    ],
)
def test_the_clip_survives_a_conversion(plexa, neuron, expected, copy):
    Path("a.net").write_text(LINE.format(neuron))
    Path("a.csv").write_text("1\n2.5\n4\n-1000\n")
    assert "lost" not in plexa("convert a.net", copy).stderr
    for model in "a.net", copy:
        got = [float(line) for line in plexa("predict", model, "a.csv").stdout.split()[1:]]
        assert got == pytest.approx(expected, rel=1e-6)


def test_a_clipped_neuron_learns(plexa):
    Path("a.net").write_text(LINE.format("(2, 0, 0.5)"))
    Path("a.data").write_text("3 1 1\n0\n2\n1\n97\n2\n192\n")
    plexa("train a.data --from a.net --rule rprop --epochs 300 -o a.plx")
    got = [float(line) for line in plexa("predict a.plx a.data").stdout.split()[1:]]
    assert got == pytest.approx([2, 97, 192], abs=0.05)
