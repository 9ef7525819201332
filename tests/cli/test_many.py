"""Ensembles, cross-validation and sweeps."""

import csv
import io
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

FIXTURE = Path(__file__).parent.parent / "formats" / "fixtures" / "v2-ensemble.plx"


def column(done, name):
    return np.array([float(row[name]) for row in csv.DictReader(io.StringIO(done.stdout))])


@pytest.mark.parametrize(
    "options, answer",
    [
        ("--target height --validation 0.3", "height"),
        ("--target side", "p_same"),
    ],
)
def test_an_ensemble_is_its_members_trained_alone(plexa, write_table, options, answer):
    write_table("a.csv")
    lines = Path("a.csv").read_text().splitlines()
    lines[5:40:5] = [line[line.index(",") :] for line in lines[5:40:5]]
    Path("a.csv").write_text("\n".join(lines))
    train = f"train a.csv {options} --hidden 9,5 --epochs 20"
    alone = []
    for seed in (7, 8, 9):
        plexa(f"{train} --seed {seed} -o one.plx")
        alone.append(column(plexa("predict one.plx a.csv"), answer))
    for threads in (1, 3):
        plexa(f"{train} --seed 7 --ensemble 3 --threads {threads} -o {threads}.plx")
    assert Path("1.plx").read_bytes() == Path("3.plx").read_bytes()
    done = plexa("predict 3.plx a.csv")
    assert np.allclose(column(done, answer), np.mean(alone, axis=0), 1e-6, 1e-5)
    spread = column(done, f"spread_{options.split()[1]}")
    assert np.allclose(spread, np.std(alone, axis=0, ddof=1), 1e-4, 1e-4) and spread.max() > 0.01
    assert "rows" in plexa("eval 3.plx a.csv").stdout


def test_a_sweep_ranks_and_then_trains_the_best(plexa, write_table):
    write_table("a.csv")
    train = "train a.csv --target side --ignore height --epochs 40"
    table = plexa(f"{train} --sweep hidden=0,16x8 --sweep rate=0,0.02 -o best.plx").stdout
    header, *rows = [line.split() for line in table.splitlines()]
    assert header == ["rank", "log_loss", "deviation", "hidden", "rate"] and len(rows) == 4
    assert rows[0][3:] == ["16x8", "0.02"] and float(rows[0][1]) < 0.3 < 0.6 < float(rows[1][1])
    plexa(f"{train} --hidden 16,8 --set rate=0.02 -o alone.plx")
    assert Path("best.plx").read_bytes() == Path("alone.plx").read_bytes()


def test_a_sweep_sees_differences_that_accuracy_hides(plexa):
    """The rare class is never the likelier one, so every net has the same accuracy."""
    random = np.random.default_rng(0)
    x = random.uniform(size=(1000, 1))
    np.save("x.npy", x)
    np.save("y.npy", random.uniform(size=1000) < 0.3 * x[:, 0] ** 2)
    done = plexa("train x.npy --labels y.npy --epochs 40 --sweep l2=10,0 -o m.plx")
    assert done.stdout.splitlines()[1].split()[3] == "0"


def test_folds_are_held_out_from_their_training(plexa):
    """Noise can be learned by heart, but not foretold."""
    random = np.random.default_rng(1)
    np.save("x.npy", random.normal(size=(120, 30)))
    np.save("y.npy", random.integers(2, size=120))
    done = plexa("train x.npy --labels y.npy --folds 4 --set l2=0 --validation 0 -o m.plx")
    assert 0.3 < float(done.stdout.split()[4]) < 0.7
    assert float(plexa("eval m.plx x.npy --labels y.npy").stdout.split()[1]) == 1


@pytest.mark.parametrize(
    "options, words",
    [
        ("--folds 1", "2 to 10000 folds"),
        ("--ensemble 1", "from 2 to 1000"),
        ("--sweep rate=1,,2", "NAME=VALUE,VALUE"),
        ("--sweep speed=1,2", "no parameter"),
        ("--sweep hidden=4,many", "such as 16,64,64x32"),
        ("--grid 2x1x1", "mpirun"),
    ],
)
def test_a_wrong_call_names_its_cause(plexa, write_table, options, words):
    write_table("a.csv", 20)
    assert words in plexa(f"train a.csv --target side {options} -o m.plx", status=2).stderr


def test_a_version_2_ensemble_answers(plexa):
    held_out = Path(__file__).parents[2] / "examples" / "penguins-held-out.csv"
    assert float(plexa("eval", FIXTURE, held_out).stdout.split()[1]) > 0.95


def test_an_interrupted_sweep_resumes_to_the_same_ranking(plexa, write_table):
    write_table("a.csv")
    write_table("other.csv", seed=1)
    line = "train a.csv --target side --epochs 400 --sweep lr=0.001,0.01,0.1 -o m.plx"
    whole, scores = plexa(line), Path("m.plx.folds")
    model = Path("m.plx").read_bytes()
    assert "folds: 0/15 done" in whole.stderr and not scores.exists()
    call = [plexa.path, *line.split(), "--threads", "1"]
    with subprocess.Popen(call, stderr=subprocess.PIPE, text=True) as run:
        while run.poll() is None and not (scores.exists() and scores.stat().st_size):
            time.sleep(0.001)
        run.send_signal(signal.SIGINT)
        assert "the same command resumes" in run.stderr.read() and run.wait() == 1
    kept = scores.read_bytes()
    assert "other options" in plexa(f"{line} --seed 1", status=2).stderr
    assert "other data" in plexa(line.replace("a.csv", "other.csv"), status=2).stderr
    assert scores.read_bytes() == kept and Path("m.plx").read_bytes() == model
    scores.write_bytes(kept + b"torn")
    resumed = plexa(line)
    assert f"folds: {len(kept) // 16 - 1}/15 done" in resumed.stderr
    assert resumed.stdout == whole.stdout and Path("m.plx").read_bytes() == model
    assert not scores.exists()


def test_a_fold_under_way_stops_at_ctrl_c(plexa, write_table):
    write_table("a.csv")
    line = "train a.csv --target side --epochs 1000000000 --folds 3 -o m.plx"
    with subprocess.Popen([plexa.path, *line.split()], stderr=subprocess.PIPE, text=True) as run:
        assert any("folds: 0/3" in text for text in run.stderr)
        run.send_signal(signal.SIGINT)
        assert "nothing was saved" in run.stderr.read() and run.wait() == 1
    assert [path.name for path in Path().iterdir()] == ["a.csv"]


def test_another_file_is_not_taken_for_fold_scores(plexa, write_table):
    write_table("a.csv", 20)
    Path("m.plx.folds").write_text("my notes")
    assert "no file of" in plexa("train a.csv --target side --folds 2 -o m.plx", status=2).stderr
    assert Path("m.plx.folds").read_text() == "my notes"


@pytest.mark.parametrize(
    ("target", "metric", "is_loss"),
    [
        ("side", "auc", False),
        ("side", "brier", True),
        ("height", "r2", False),
        ("height", "mae", True),
    ],
)
def test_a_metric_ranks_in_its_own_direction(plexa, write_table, target, metric, is_loss):
    write_table("a.csv")
    call = (
        f"train a.csv --target {target} --hidden 16 --lr 0.02 --folds 2 -o a.plx --metric {metric}"
    )
    header, first, second = map(str.split, plexa(f"{call} --sweep epochs=1,80").stdout.splitlines())
    assert header[1] == metric and first[3] == "80"
    assert float(first[1]) < float(second[1]) if is_loss else float(first[1]) > float(second[1])


def test_a_metric_must_suit_the_model(plexa, write_table):
    write_table("a.csv")
    call = "train a.csv --target height --metric auc"
    assert "it has rmse, mae" in plexa(f"{call} --folds 2", status=2).stderr
    assert "it has rmse, mae" in plexa(call, status=2).stderr
