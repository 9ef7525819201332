"""SNNS's files in the verbs."""

import gzip
import io
import json
import os
import re
from pathlib import Path

import numpy as np
import pytest

EVERY_SECTION = Path(__file__).resolve().parents[1] / "formats/fixtures/every-section.net"


def assert_close(got, want, **tolerances):
    np.testing.assert_allclose(got, want, equal_nan=False, **tolerances)


def answers(done):
    return np.loadtxt(io.StringIO(done.stdout), delimiter=",", skiprows=1, ndmin=2)


def undated(path):
    return re.sub("generated at.*", "", Path(path).read_text("latin-1"))


def links(path):
    """The connection section as its words, with each number by value."""
    section = undated(path).partition("source:weight")[2].split("section")[0]
    return [np.float32(number) for number in re.findall(r"-?[\d.]+(?:e[-+]\d+)?", section)]


@pytest.fixture
def regression(plexa, write_table):
    """Converts a scaled model and its data, and gives the model's own answers."""
    write_table("rows.csv")
    plexa("train rows.csv --target height --ignore side --activation tanh --hidden 20,5 -o m.plx")
    done = plexa("convert m.plx ours.net")
    for loss in ("scaling went into the weights", "in place of colour", "SNNS lacks adam"):
        assert loss in done.stderr
    rows = [line.split(",") for line in Path("rows.csv").read_text().splitlines()]
    Path("less.csv").write_text("".join(",".join(row[:3] + row[4:]) + "\n" for row in rows))
    done = plexa("convert less.csv ours.pat --target height")
    assert "inputs 3 to 5 stand for blue, green, red" in done.stderr
    return answers(plexa("predict m.plx rows.csv"))


def test_scaling_goes_into_the_weights(plexa, regression):
    assert_close(answers(plexa("predict ours.net ours.pat")), regression, rtol=1e-6)


def test_a_classifier_keeps_its_winner(plexa, write_table):
    write_table("rows.csv")
    train = "train rows.csv --target side --model mlp --ignore colour,height --epochs 20 -o m.plx"
    plexa(train)
    assert "no function like relu" in plexa("convert m.plx m.net", status=1).stderr
    assert not Path("m.net").exists()
    plexa(train, "--activation", "tanh")
    done = plexa("convert m.plx m.net")
    assert "no softmax" in done.stderr and "outputs are opposite, same" in done.stderr
    rows = np.loadtxt("rows.csv", delimiter=",", skiprows=1, usecols=(0, 1))
    np.save("xy.npy", rows)
    scores = np.exp(answers(plexa("predict m.net xy.npy")))
    want = np.loadtxt(
        io.StringIO(plexa("predict m.plx rows.csv").stdout),
        delimiter=",",
        skiprows=1,
        usecols=(1, 2),
    )
    assert_close(scores / scores.sum(1, keepdims=True), want, atol=1e-5)


def test_every_verb_takes_them_by_content(plexa):
    text = EVERY_SECTION.read_text().replace("PruningFeedForward", "Rprop")
    Path("net").write_bytes(gzip.compress(text.replace("\n", "\r\n").encode()))
    Path("bare.pat").write_text("# in\n1 0 1\n# out\n0.5\n0 1 1\n-1\n")
    Path("results").write_text(
        "SNNS result file V1.4-3D\nNo. of patterns : 2\nNo. of input units : 3\n"
        "No. of output units : 1\nstartpattern : 1\nendpattern : 2\ninput patterns included\n"
        "teaching output included\n#1.1\n1 0 1\n0.5\n9\n#2.1\n0 1 1\n-1\n9\n"
    )
    plexa("convert results patterns --to snns")
    assert "format: snns\n" in plexa("info net").stdout
    assert "rows: 2\ncolumns: 4\n" in plexa("info patterns").stdout
    rmse = np.sqrt(np.mean((answers(plexa("predict net patterns"))[:, 0] - [0.5, -1]) ** 2))
    for data in ("bare.pat", "results", "patterns"):
        assert float(plexa("eval net", data).stdout.split()[1]) == pytest.approx(rmse, abs=1e-3)
    assert "optimizer: rprop" in plexa("train bare.pat --from net -o on.plx --epochs 60").stderr
    assert float(plexa("eval on.plx patterns").stdout.split()[1]) < rmse / 10
    plexa("train patterns -o new.plx --epochs 2")
    done = plexa("train patterns -o on.plx --epochs 1 --from", EVERY_SECTION)
    assert "PruningFeedForward, which Plexa lacks" in done.stderr


def test_a_net_without_outputs_converts_but_does_not_answer(plexa):
    Path("in.net").write_text(EVERY_SECTION.read_text().replace("| o  |", "| h  |"))
    Path("rows.pat").write_text("1 2 3\n")
    plexa("convert in.net m.plx")
    plexa("convert m.plx out.net")
    assert sorted(links("out.net")) == sorted(links("in.net"))
    for call in ("predict m.plx rows.pat", "train rows.pat --from m.plx -o n.plx"):
        assert "no output unit" in plexa(call, status=1).stderr


def test_convert_names_what_is_wrong(plexa):
    Path("rows.csv").write_text("x,y,kind\n1,2.5,=a\n3,,b c\n")
    assert "tells no format" in plexa("convert rows.csv out.xyz", status=2).stderr
    assert "only as" in plexa("convert rows.csv out --to plexa", status=2).stderr
    assert 'missing values in "y" are filled in' in plexa("convert rows.csv o.pat").stderr
    assert "apostrophe" in plexa("convert rows.csv out.csv").stderr
    assert Path("out.csv").read_text() == 'x,y,kind\n1,2.5,\'=a\n3,,"b c"\n'
    assert sorted(os.listdir()) == ["o.pat", "out.csv", "rows.csv"]


@pytest.mark.optional
def test_the_examples_of_snns_make_the_round_trip(plexa):
    if "SNNS_SUITE" not in os.environ:
        pytest.skip("SNNS_SUITE does not name a folder with SNNS's examples")
    examples = Path(os.environ["SNNS_SUITE"], "examples")
    nets, patterns = sorted(examples.glob("*.net")), sorted(examples.glob("*.pat"))
    assert nets and patterns
    for net in nets:
        plexa("convert", net, "direct.net")
        plexa("convert", net, "m.plx")
        plexa("convert m.plx stored.net")
        assert undated("stored.net") == undated("direct.net"), net.name
        assert sorted(links("stored.net")) == sorted(links(net)), net.name
    for path in patterns:
        text = path.read_text("latin-1")
        windows = ["--subpattern", "1,1,1,1,1,1,1,1"] if "variable" in text else []
        plexa("convert", path, "again.pat", *windows)
        if not windows and "classes" not in text:
            assert np.array_equal(values(text), values(undated("again.pat"))), path.name


def values(text):
    return np.array(re.sub("#.*", "", text).rpartition("units")[2].split()[2:], np.float32)


def test_a_converted_classifier_scores_the_same_on_its_converted_table(plexa):
    random = np.random.default_rng(1)
    rows = [
        f"2024-01-{i % 28 + 1:02},{'' if i % 9 == 0 else round(x, 3)},{int(x > 0) + int(x > 1)}"
        for i, x in enumerate(random.normal(size=200))
    ]
    Path("a.csv").write_text("\n".join(["day,x,grade", *rows]))
    plexa("train a.csv --target grade --activation tanh -o a.plx")
    plexa("convert a.plx a.net")
    plexa("convert a.csv a.pat --target grade")
    ours, theirs = (
        json.loads(plexa(f"eval {files} --json").stdout) for files in ("a.plx a.csv", "a.net a.pat")
    )
    assert theirs["accuracy"] == ours["accuracy"] > 0.8


def test_a_net_without_weights_learns_from_its_defaults(plexa):
    Path("a.data").write_text("4 2 1\n0 0\n0\n0 1\n1\n1 0\n1\n1 1\n0\n")
    plexa("train a.data --hidden 6 --activation logistic --task regression --epochs 1 -o a.plx")
    plexa("convert a.plx a.net")
    text = Path("a.net").read_text().replace("Act_IdentityPlusBias", "Act_Logistic")
    Path("a.net").write_text(re.sub(r"(\d): *-?[\d.]+(e-\d+)?(?=,|\n)", r"\1: 0", text))
    assert "new ones were drawn" in plexa("train a.data --from a.net -o b.plx").stderr
    assert json.loads(plexa("eval b.plx a.data --json").stdout)["max_error"] < 0.2
