"""Help, wrong calls, and the verbs that describe things."""

import re
from pathlib import Path

import pytest

VERBS = [
    "train",
    "predict",
    "eval",
    "info",
    "list",
    "selftest",
    "batch",
    "analyze",
    "shell",
    "anneal",
    "sample",
    "scan",
    "plot",
    "compress",
    "convert",
    "workbench",
]


@pytest.mark.parametrize("verb", VERBS)
def test_help_has_an_example(plexa, verb):
    assert f"  {verb} " in plexa("--help").stdout
    text = plexa(f"{verb} --help").stdout
    assert f"\n  plexa {verb} " in text.split("example:")[1]
    assert plexa(f"help {verb}").stdout == text


def test_version(plexa):
    assert re.fullmatch(r"plexa \d+\.\d+\.\d+\n", plexa("--version").stdout)


@pytest.mark.parametrize(
    "line, words",
    [
        ("", "usage"),
        ("fly", 'no verb "fly"'),
        ("train", "needs DATA"),
        ("train a.csv b.csv", 'does not expect "b.csv"'),
        ("predict m.plx", "needs MODEL DATA"),
        ("train a.csv --colour", "no option --colour"),
        ("train a.csv --tar side", "did you mean --target?"),
        ("train a.csv --tar=side", "did you mean --target?"),
        ("train a.csv -x", "no option -x"),
        ("train a.csv --target", "--target needs a value"),
        ("eval m.plx a.csv --json=1", "--json takes no value"),
        ("train a.csv", "--target"),
        ("train a.csv --target wings", "wings"),
        ("list birds", "models|optimizers"),
        ("list models somm", "did you mean som"),
        *[
            (f"train a.csv --target side {option}", words)
            for option, words in [
                ("--epochs -1", "whole number"),
                ("--epochs 0", "from 1 on"),
                ("--epochs 99999999999999999999", "whole number"),
                ("--batch 1.5", "whole number"),
                ("--hidden 8,,4", "such as 64,32"),
                ("--hidden 8,0", "such as 64,32"),
                ("--threads 0", "from 1 to"),
                ("--validation 1", "below 1"),
                ("--validation-labels a.csv", "needs a file"),
                ("--set rate", "NAME=VALUE"),
                ("--set rate=nan", "needs a number"),
                ("--set speed=1", "it has rate"),
                ("--rule magic", "adam"),
                ("--activation magic", "logistic"),
                ("--model magic", "mlp"),
                ("--model net", "not made from data"),
                ("--class-weight up=2", "opposite, same"),
                ("-o a.csv", "would replace the input"),
            ]
        ],
    ],
)
def test_a_wrong_call_exits_with_2_and_writes_nothing(plexa, write_table, line, words):
    write_table("a.csv", 20)
    before = Path("a.csv").read_bytes()
    done = plexa(line, status=2)
    assert words in done.stderr and not done.stdout
    assert [path.name for path in Path().iterdir()] == ["a.csv"]
    assert Path("a.csv").read_bytes() == before


@pytest.mark.parametrize(
    "line, words",
    [
        ("train absent.csv --target y", "absent.csv"),
        ("predict absent.plx a.csv", "absent.plx"),
        ("predict a.csv a.csv", "a.csv is not a model file"),
        ("train a.csv --target side --hidden 100000,100000", "limits"),
    ],
)
def test_a_failure_exits_with_1(plexa, write_table, line, words):
    write_table("a.csv", 20)
    assert words in plexa(line, status=1).stderr


def test_list(plexa):
    assert re.search(r"^adam .*\n +rate=0.001 ", plexa("list rules").stdout, re.MULTILINE)
    assert "[Act_Logistic]" in plexa("list functions").stdout
    assert plexa("list models").stdout.startswith("mlp ")
    assert "reference" in plexa("list devices").stdout
    assert "[OptimalBrainDamage]" in plexa("list pruning").stdout


def test_list_describes_one_row(plexa):
    som = plexa("list models som").stdout
    assert re.match(r"som .*\n +width=auto ", som) and "topographic_error" in som
    assert "hopfield" not in som
    assert plexa("list optimizers Rprop").stdout.startswith("rprop ")
    assert plexa("list functions Site_Pi").stdout.startswith("pi ")


def test_selftest(plexa):
    assert plexa("selftest").stdout.endswith("all checks passed\n")
    assert "abacus" in plexa("selftest --device abacus", status=2).stderr


def test_info_tells_a_model_from_data_by_content(plexa, write_table):
    write_table("data.plx", 40)
    text = plexa("info data.plx").stdout
    assert "rows: 40" in text and re.search(r"colour +text, 3 distinct", text)
    plexa("train data.plx --target side --hidden 6,4 --epochs 3 -o model.csv")
    text = plexa("info model.csv").stdout
    assert "task: classification" in text and re.search(r"side +one of opposite, same", text)
    assert f"{6 * 6 + 6 * 4 + 4 * 2} links\n  6 input\n  6 hidden, relu\n  4 hidden" in text
    curve = plexa("info model.csv --curve").stdout.splitlines()
    assert [line.split(",")[0] for line in curve] == ["epoch", "1", "2", "3"]
