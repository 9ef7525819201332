"""Whole jobs on a GPU, beside the CPU: through OpenCL, and through the stand-in for CUDA."""

import os
from pathlib import Path

import numpy as np
import pytest

TABLE = "train a.csv --target height --ignore side"


@pytest.fixture
def opencl(plexa, write_table):
    if "found: opencl" not in plexa("list devices").stdout:
        pytest.skip("no OpenCL device")
    return write_table("a.csv")


@pytest.fixture
def stand_in(plexa, opencl):
    """Runs the command on the stand-in driver, and gives what that was asked to do."""
    folder = Path(plexa.path).parent / "tests" / "stand-in"
    if not folder.is_dir():
        pytest.skip("the CUDA toolkit is not in this build")

    def run(line, status=0):
        log = Path("driver.log")
        log.write_text("")
        ours = {"LD_LIBRARY_PATH": str(folder), "STAND_IN_LOG": str(log)}
        done = plexa(line, status=status, env=os.environ | ours)
        return done, log.read_text().splitlines()

    return run


def predictions(plexa, model, device="cpu"):
    lines = plexa(f"predict {model} a.csv --device {device}").stdout.splitlines()
    return np.loadtxt(lines[1:], delimiter=",")


@pytest.mark.parametrize(
    "options",
    [
        "--epochs 3",
        "--model mlp --hidden 9 --batch 32 --ensemble 5 --epochs 3",
        "--model rbf --set centres=20",
        "--model rbf --set centres=9 --set basis=thin-plate",
    ],
)
@pytest.mark.optional
def test_a_model_learns_and_predicts_as_on_the_cpu(plexa, opencl, options):
    for device in ("cpu", "opencl"):
        plexa(f"{TABLE} {options} --device {device} -o {device}.plx")
    want = predictions(plexa, "cpu.plx")
    np.testing.assert_allclose(predictions(plexa, "opencl.plx", "opencl"), want, atol=0.1)
    assert want.std() > 1


@pytest.mark.parametrize("options", ["", "--set grid=hexagonal --set wrap=1"])
@pytest.mark.optional
def test_a_map_learns_row_by_row_as_on_the_cpu(plexa, opencl, options):
    lines = Path("a.csv").read_text().splitlines()
    lines[5] = lines[5][lines[5].index(",") :]
    Path("a.csv").write_text("\n".join(lines))
    line = f"train a.csv --model som --ignore side --set width=20 --set height=14 {options}"
    for device in ("cpu", "opencl"):
        plexa(f"{line} --epochs 1 --device {device} -o {device}.plx")
    got, want = predictions(plexa, "opencl.plx"), predictions(plexa, "cpu.plx")
    # A near tie may go the other way, and the maps then differ a little.
    assert (got[:, 0] == want[:, 0]).mean() > 0.9
    assert got[:, 3].mean() == pytest.approx(want[:, 3].mean(), rel=0.01)


@pytest.mark.parametrize(
    "options",
    [
        "--folds 3 --epochs 2 --set members=2",
        "--model mlp --batch 32 --epochs 2 --folds 2 --sweep hidden=4,40",
    ],
)
@pytest.mark.optional
def test_folds_and_sweeps_score_as_on_the_cpu(plexa, opencl, options):
    def numbers(device):
        words = (
            plexa(f"{TABLE} {options} --device {device} -o {device}.plx")
            .stdout.replace(",", " ")
            .split()
        )
        return [float(word) for word in words if word.replace(".", "", 1).isdigit()]

    assert numbers("cpu")
    np.testing.assert_allclose(numbers("opencl"), numbers("cpu"), rtol=2e-3)


@pytest.mark.optional
def test_a_time_limit_holds_a_race_there(plexa, opencl):
    plexa(f"{TABLE} --time 2 --device opencl -o a.plx")
    assert np.std(predictions(plexa, "a.plx") - opencl["height"]) < np.std(opencl["height"])


@pytest.mark.optional
def test_streamed_rows_give_the_same_file(plexa, opencl):
    rows = np.random.default_rng(1).normal(3, 7, (8000, 40))
    np.savetxt("b.csv", rows, "%.3f", ",", header=",".join(f"c{i}" for i in range(40)), comments="")
    line = "train b.csv --target c0 --model mlp --hidden 8 --batch 300 --epochs 2 --device opencl"
    plexa(f"{line} -o held.plx")
    plexa(f"{line} -o streamed.plx", env=os.environ | {"PLEXA_GPU_MEMORY": "1"})
    assert Path("held.plx").read_bytes() == Path("streamed.plx").read_bytes()


@pytest.mark.optional
def test_on_the_stand_in_the_table_model_takes_tf32_and_opens_one_context(plexa, stand_in):
    line = f"{TABLE} --epochs 2 --set members=2 --hidden 16"
    plexa(f"{line} --device cpu -o cpu.plx")
    for options, module in (("", "tensor_16"), ("--precision float32", "float_8")):
        _, log = stand_in(f"{line} --device cuda:1 {options} -o a.plx")
        assert [x for x in log if x.startswith("context")] == ["context 1"]
        assert [x for x in log if x.startswith("module")] == [f"module {module}", "module totals"]
        got, want = predictions(plexa, "a.plx"), predictions(plexa, "cpu.plx")
        np.testing.assert_allclose(got, want, atol=1)


@pytest.mark.optional
def test_on_the_stand_in_auto_leaves_a_small_job_alone(stand_in):
    assert stand_in(f"{TABLE} --epochs 1 -o a.plx")[1] == []
    done, _ = stand_in(f"{TABLE} --device cuda:2 -o a.plx", status=1)
    assert "cuda has 2 cards" in done.stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [("--precision tf32 --device cpu", "has no tf32"), ("--precision half", "float32 or tf32")],
)
def test_a_precision_is_used_or_refused(plexa, write_table, options, words):
    write_table("a.csv")
    done = plexa(f"{TABLE} {options} -o a.plx", status=1 if "cpu" in options else 2)
    assert words in done.stderr
