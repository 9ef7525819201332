"""plexa plot. The pictures are read back, and their colours compared with the data."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from prototype_files import blobs, write

BLUE, ORANGE, DARKEST, BRIGHTEST = (0, 114, 178), (230, 159, 0), (68, 1, 84), (253, 231, 37)


def where(path, colour):
    return abs(np.asarray(Image.open(path).convert("RGB"), int) - colour).max(axis=2) < 4


def pale(colour):
    return np.array(colour) * 0.3 + 0.7 * 255


@pytest.fixture
def split(plexa):
    """A classifier for which the left quarter of the plane is class 0."""
    x = np.random.default_rng(0).random((400, 2))
    write("x.csv", x, x[:, 0] > 0.25)
    plexa("train x.csv --target y --model fuzzy-artmap -o m.plx")


def test_regions_lie_where_the_classes_do(plexa, split):
    plexa("plot m.plx x.csv --show regions -o p.png")
    left, right = where("p.png", pale(BLUE)), where("p.png", pale(ORANGE))
    assert left.sum() / (left.sum() + right.sum()) == pytest.approx(0.28, abs=0.03)
    assert np.nonzero(left)[1].mean() < np.nonzero(right)[1].mean()
    plexa("plot m.plx x.csv --show regions --axes x1,x0 -o p.png")
    assert np.nonzero(where("p.png", pale(BLUE)))[0].mean() > np.nonzero(right)[0].mean() + 100


def test_a_perfect_confusion_matrix_has_a_bright_diagonal(plexa, split):
    plexa("plot m.plx x.csv --show confusion -o p.png")
    assert np.corrcoef(*np.nonzero(where("p.png", BRIGHTEST)))[0, 1] > 0.7
    assert np.corrcoef(*np.nonzero(where("p.png", DARKEST)))[0, 1] < -0.7


def test_good_predictions_lie_on_the_rising_diagonal(plexa):
    x = np.random.default_rng(0).random((100, 3))
    write("x.csv", x, x.sum(axis=1))
    plexa("train x.csv --target y --model rbf -o m.plx")
    plexa("plot m.plx x.csv --show predicted -o p.png")
    assert np.corrcoef(*np.nonzero(where("p.png", BLUE)))[0, 1] < -0.98


@pytest.mark.parametrize("flags", ["--ignore who", "--sequence who --set horizon=2"])
def test_a_forecast_is_drawn_against_the_next_row_of_its_sequence(plexa, flags):
    """The waves turn by a quarter a row, so a value says nothing of its neighbour's."""
    names = "ab" if "sequence" in flags else "a"
    turns = [(who, 1.5 * t + 2 * i) for t in range(300) for i, who in enumerate(names)]
    rows = [f"{who},{np.sin(turn):.4f},{np.cos(turn):.4f}" for who, turn in turns]
    Path("x.csv").write_text("\n".join(["who,y,z", *rows]))
    plexa(f"train x.csv --target y --model elman --set window=4 --epochs 30 {flags} -o m.plx")
    plexa("plot m.plx x.csv --show predicted -o p.png")
    assert np.corrcoef(*np.nonzero(where("p.png", BLUE)))[0, 1] < -0.95
    assert "the rows before" in plexa("plot m.plx x.csv --show regions", status=2).stderr


def test_a_forecast_is_not_drawn_before_its_window_has_filled(plexa):
    rows = ["y", *(f"{np.sin(t):.4f}" for t in range(60))]
    Path("x.csv").write_text("\n".join(rows))
    plexa("train x.csv --target y --model tdnn --set window=8 --epochs 2 -o m.plx")
    for count in 8, 9:
        Path("few.csv").write_text("\n".join(rows[: 1 + count]))
        plexa("plot m.plx few.csv --show predicted -o p.png")
        assert where("p.png", BLUE).any() == (count == 9)


def test_a_series_is_followed_by_its_backtest_and_its_forecast(plexa):
    lines = (f"{np.datetime64('2022-01-01') + t},{t + 3 * np.sin(t)}" for t in range(120))
    Path("x.csv").write_text("\n".join(["day,y", *lines]))
    plexa("train x.csv --model forecast --target y --set horizon=10 --set members=2 -o m.plx")
    plexa("plot m.plx x.csv --show forecast -o p.png")
    colours = BLUE, ORANGE, (0, 158, 115)
    middles = np.array([np.median(np.nonzero(where("p.png", c)), axis=1) for c in colours])
    assert (np.diff(middles, axis=0) * [-1, 1] > 0).all()


def test_the_curve_marks_the_epoch_that_was_kept(plexa):
    """Labels without a pattern are soon overfitted. The mark is where validation is lowest."""
    rng = np.random.default_rng(0)
    write("x.csv", rng.random((80, 12)), rng.random(80) > 0.5)
    plexa("train x.csv --target y --hidden 64 --lr 0.02 --epochs 100 --validation 0.4 -o m.plx")
    plexa("plot m.plx --show curve -o p.png")
    orange = where("p.png", ORANGE)[:, :540]
    squares = np.lib.stride_tricks.sliding_window_view(orange, (7, 7)).all(axis=(2, 3))
    y, x = np.nonzero(squares)
    assert len(x) and x.max() < 200 and y.min() > np.nonzero(orange)[0].max() - 15


def test_a_nets_inputs_and_outputs_have_their_columns_names(plexa):
    def picture(header):
        Path("x.csv").write_text(header + "\n" + "1,2,3.5\n2,1,0.5\n0,4,1.5\n" * 3)
        plexa("train x.csv --target 3 --hidden 2 --epochs 1 -o m.plx")
        plexa("plot m.plx --show net,hinton -o p.png")
        return np.asarray(Image.open("p.png"))

    first, long = picture("a,b,y"), "a_rather_long_name_of_a_column_" * 3
    for one, other in (first, picture("c,b,y")), (picture(f"a,b,{long}1"), picture(f"a,b,{long}2")):
        assert (one != other)[:, :720].any() and (one != other)[:, 720:].any()


def test_dependence_has_a_line_for_each_output_of_mixed_targets(plexa):
    x = np.linspace(0, 1, 120)
    rows = (f"{a:.3f},{a * 7 % 1:.3f},{'no' if a < 0.5 else 'yes'},{a + 0.01:.3f}" for a in x)
    Path("x.csv").write_text("\n".join(["a,b,kind,size", *rows]))
    plexa("train x.csv --target kind,size --epochs 30 --set members=2 -o m.plx")
    plexa("plot m.plx x.csv --show dependence --axes a -o p.png")
    for colour, slope in (BLUE, 1), (ORANGE, -1), ((0, 158, 115), 1):
        assert slope * np.corrcoef(*np.nonzero(where("p.png", colour)[:, :540]))[0, 1] < -0.7
    assert "one target" in plexa("plot m.plx x.csv --show roc -o p.png", status=2).stderr


def test_the_groups_of_a_shell_lie_apart(plexa):
    plexa("shell", input="units a 3 role=input\nunits b 3 role=output\nlink a b 0\nsave m.plx\n")
    plexa("plot m.plx --show net -o p.png")
    heights = np.nonzero(where("p.png", (0, 158, 115))[:, :540])[0]
    assert heights.min() > 350


@pytest.mark.parametrize(
    ("flags", "data", "panels", "colour"),
    [
        ("--model som", "", 3, BRIGHTEST),
        (
            "--model som --target y --set grid=hexagonal --set height=1 --set width=7",
            "x.csv",
            3,
            ORANGE,
        ),
        ("--target y --hidden 4 --epochs 3", "", 2, BLUE),
        ("--target y --hidden 4 --epochs 1", "x.csv", 3, pale(BLUE)),
        ("--model fuzzy-art --ignore y", "x.csv", 2, pale(ORANGE)),
    ],
)
def test_it_draws_what_suits_the_model(plexa, flags, data, panels, colour):
    write("x.csv", *blobs(90, 2))
    plexa(f"train x.csv {flags} -o m.plx")
    plexa(f"plot m.plx {data}")
    assert Image.open("m.png").size == (720 * panels, 600)
    assert where("m.png", colour).sum() > 50
    assert "exists" in plexa(f"plot m.plx {data}", status=2).stderr


def test_labels_stay_text_in_an_svg(plexa):
    rows = [f"{i},{i * i % 7},{'<script>&' if i < 9 else 'é' * 200}" for i in range(20)]
    Path("x.csv").write_text("\n".join(["a,b,y", *rows]), "utf-8")
    plexa("train x.csv --target y --keep a --hidden 3 -o m.plx")
    plexa("plot m.plx x.csv --show curve,confusion,regions,net,hinton -o p.svg")
    tags = [element.tag for element in ElementTree.parse("p.svg").iter()]
    assert len(tags) > 200 and not any("script" in tag for tag in tags)


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("--show hits -o p.png", 2, "needs a model of the kind som"),
        ("--show confusion -o p.png", 2, "needs DATA"),
        ("x.csv --show regions --axes x0,z -o p.png", 2, "--axes"),
        ("--show pie", 2, "u-matrix"),
        ("-o p.jpg", 2, ".png or .svg"),
        ("-o no/p.png", 1, "cannot write"),
    ],
)
def test_a_message_names_the_cause(plexa, split, flags, status, words):
    assert words in plexa(f"plot m.plx {flags}", status=status).stderr
    assert sorted(path.name for path in Path().iterdir()) == ["m.plx", "x.csv"]


def curve_in(path, width=0.75):
    """The blue line's pixels, as shares of their extent, with y upward. The key is cut off."""
    blue = where(path, BLUE)
    y, x = np.nonzero(blue[:, : int(width * blue.shape[1])])
    return (x - x.min()) / np.ptp(x), (y.max() - y) / np.ptp(y)


def test_curves_of_probabilities_follow_their_formulas(plexa):
    """With P(y = 1) = x uniform, recall r = 1 - t^2 has a false positive rate of (1 - t)^2 and a
    precision of (1 + t) / 2."""
    random = np.random.default_rng(0)
    x = random.random((20_000, 1))
    write("x.csv", x, random.random(20_000) < x[:, 0])
    plexa("train x.csv --target y --hidden 8 --activation tanh --epochs 20 --lr 0.01 -o m.plx")
    for name, formula in [
        ("roc", lambda rate: 1 - (1 - np.sqrt(rate)) ** 2),
        ("precision-recall", lambda recall: np.sqrt(1 - recall)),
        ("calibration", lambda predicted: predicted),
    ]:
        plexa(f"plot m.plx x.csv --show {name} -o p.png")
        across, up = curve_in("p.png")
        assert np.median(abs(up - formula(across))) < 0.03, name


def test_residuals_importances_and_dependence_show_what_was_learned(plexa):
    x = np.random.default_rng(0).uniform(-1, 1, (1000, 2))
    write("x.csv", x, 3 * x[:, 1] + x[:, 1] ** 2 + 1.5 * x[:, 0])
    write("less.csv", x, 3 * x[:, 1] + x[:, 1] ** 2)
    plexa("train less.csv --target y --ignore x0 --hidden 0 --epochs 50 --lr 0.02 -o m.plx")
    plexa("plot m.plx less.csv --show residuals -o p.png")
    across, up = curve_in("p.png", width=1)
    assert np.corrcoef(up, (across - 0.5) ** 2)[0, 1] > 0.95
    plexa("train x.csv --target y --hidden 16 --activation tanh --epochs 100 --lr 0.02 -o m.plx")
    plexa("plot m.plx x.csv --show dependence --axes x1 -o p.png")
    across, up = curve_in("p.png")
    assert np.median(abs(up - np.polyval(np.polyfit(across, up, 2), across))) < 0.01
    assert np.polyfit(across, up, 2)[0] > 0.3
    plexa("plot m.plx x.csv --show importances -o p.png")
    lengths = [n for n in where("p.png", BLUE).sum(axis=1) if n]
    assert lengths[-2] / lengths[1] == pytest.approx(1.5 / np.sqrt(9 + 4 / 15), abs=0.05)
    assert (
        "--axes" in plexa("plot m.plx x.csv --show dependence --axes z -o p.png", status=2).stderr
    )
