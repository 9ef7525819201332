"""plexa train under mpirun, on this host alone, against one process."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

PLEXA = os.environ["PLEXA"]
MPIRUN = [
    os.environ["MPIRUN"],
    *("--oversubscribe", "--bind-to", "none", "--mca", "mpi_yield_when_idle", "1"),
    *("--mca", "pml", "ob1", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"),
    *(["--allow-run-as-root"] if os.geteuid() == 0 else []),
]
# For Open MPI without its launcher: no daemon, and no network.
ALONE = {"OMPI_MCA_ess_singleton_isolated": "1", "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self"}
MLP = "train a.csv --target side --hidden 70,37,50 --activation tanh --batch 13 --validation 0.2"


def command(ranks, line):
    return [*(MPIRUN + ["-n", str(ranks)] if ranks else []), PLEXA, *line.split()]


def run(ranks, line, status=0):
    """With 0 ranks, there is no mpirun."""
    done = subprocess.run(command(ranks, line), capture_output=True, text=True, timeout=300)
    assert done.returncode == status, done.stderr
    return done


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = np.random.default_rng(1).uniform(size=(203, 35)).round(4)
    sides = np.where(cells[:, 0] + cells[:, 1] > 1, "up", "down")
    lines = [",".join([*map(str, row), side]) for row, side in zip(cells, sides, strict=True)]
    header = ",".join([*(f"x{i}" for i in range(35)), "side"])
    Path("a.csv").write_text("\n".join([header, *lines, ""]))


def assert_alike(name, other, tolerance=2e-5):
    got, want = load_file(name), load_file(other)
    assert got.keys() == want.keys()
    for key in (key for key in want if want[key].dtype == np.float32):
        assert np.allclose(got[key], want[key], tolerance, tolerance, equal_nan=key == "curve"), key


@pytest.mark.parametrize(
    "ranks, grid",
    [(1, "1x1x1"), (2, "2x1x1"), (3, "3x1x1"), (4, "4x1x1"), (2, "1x1x2"), (3, "1x1x3")]
    + [(4, "1x1x4"), (2, "1x2x1"), (3, "1x3x1"), (4, "1x2x2"), (4, "2x1x2")],
)
def test_each_mapping_matches_one_process_and_repeats(ranks, grid):
    run(0, f"{MLP} --epochs 3 -o one.plx")
    notes = run(ranks, f"{MLP} --epochs 3 --grid {grid} -o many.plx").stderr
    assert notes.count("saved many.plx") == 1 and (ranks == 1 or f"grid: {grid}" in notes)
    assert_alike("many.plx", "one.plx")
    if ranks > 2:
        run(ranks, f"{MLP} --epochs 3 --grid {grid} -o again.plx")
        assert Path("many.plx").read_bytes() == Path("again.plx").read_bytes()


@pytest.mark.parametrize(
    "ranks, line, grid",
    [
        (3, "--target side --rule quickprop", "1x3x1"),
        (2, "--target side --rule scg --activation tanh --set sigma=0.1", "2x1x1"),
        *[(n, "--ignore side --model som --set method=batch", f"{n}x1x1") for n in (2, 3, 4)],
        *[
            (n, f"--model rbm --hidden 20,9 --batch 10 --set chains={n % 2}", f"{n}x1x1")
            for n in (2, 3, 4)
        ],
        (3, "--target side --ensemble 4", "3x1x1"),
    ],
)
def test_other_rules_and_kinds_match_one_process(ranks, line, grid):
    run(0, f"train a.csv {line} --epochs 4 -o one.plx")
    run(ranks, f"train a.csv {line} --epochs 4 --grid {grid} -o many.plx")
    assert_alike("many.plx", "one.plx", 1e-3 if "scg" in line else 5e-5)


@pytest.mark.parametrize(
    "ranks, line",
    [(2, "--target x0 --set members=3 --epochs 4"), (3, "--target side --set members=2")],
)
def test_a_tabular_model_has_the_bytes_of_one_process(ranks, line):
    line = f"train a.csv --model tabular --hidden 8 --set frequency=0 --threads 1 {line}"
    run(0, f"{line} -o one.plx")
    run(ranks, f"{line} -o many.plx")
    assert Path("many.plx").read_bytes() == Path("one.plx").read_bytes()


def test_a_sweep_gives_the_table_of_one_process():
    line = "train a.csv --target side --sweep hidden=2,8 --folds 3 --epochs 5 -o m.plx"
    assert run(0, line).stdout == run(4, line).stdout != ""


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_the_library_on_a_communicator(ranks):
    subprocess.run([*MPIRUN, "-n", str(ranks), os.environ["PLEXA_RANKS"]], check=True, timeout=300)


@pytest.mark.parametrize("cell, words", [("oops", "oops"), ("0.5", "differs from what rank 0 has")])
def test_bad_data_on_one_rank_gives_one_message(cell, words):
    lines = Path("a.csv").read_text().splitlines()
    lines[9] = cell + lines[9][lines[9].index(",") :]
    Path("b.csv").write_text("\n".join(lines))
    other = command(0, f"{MLP} -o m.plx".replace("a.csv", "b.csv"))
    done = subprocess.run(
        [*command(2, f"{MLP} -o m.plx"), ":", "-n", "1", *other],
        capture_output=True,
        text=True,
        timeout=300,
    )
    complaints = [line for line in done.stderr.splitlines() if line.startswith("plexa:")]
    assert done.returncode and len(complaints) == 1 and not Path("m.plx").exists()
    assert "rank 2: b.csv" in complaints[0] and words in complaints[0]


@pytest.mark.parametrize(
    "line, status, words",
    [
        ("--grid 3x1x1", 2, "does not fit 2 ranks"),
        ("--rule sgd", 1, "set a batch"),
        ("--model lvq", 1, "trained by one process"),
    ],
)
def test_what_ranks_cannot_do_is_said_once(line, status, words):
    assert run(2, f"train a.csv --target side {line} -o m.plx", status).stderr.count(words) == 1


@pytest.mark.parametrize(
    "line, status, words",
    [
        ("train a.csv --grid 3x1x1", 2, "does not fit 2 ranks"),
        ("train a.csv --epochs some", 2, "--epochs"),
        ("train missing.csv", 1, "missing.csv"),
    ],
)
def test_no_rank_fails_before_a_slow_rank_0_has_said_why(line, status, words):
    """Rank 0 complains into a full pipe, and mpirun ends it if the other rank exits meanwhile."""
    os.mkfifo("said")
    with open(os.open("said", os.O_RDWR | os.O_NONBLOCK), "r+b", buffering=0) as pipe:
        while pipe.write(b"\n" * 4096):
            pass
        slow = ["-n", "1", "sh", "-c", 'exec "$@" 2>said', "sh", *command(0, line)]
        with subprocess.Popen([*MPIRUN, *slow, ":", "-n", "1", *command(0, line)]) as launcher:
            time.sleep(3)
            said = pipe.readall()
        assert launcher.returncode == status
        assert (said + (pipe.readall() or b"")).decode().count(words) == 1


def test_a_wrong_option_on_one_rank_ends_all():
    ranks = [*command(1, f"{MLP} -o m.plx"), ":", "-n", "1", *command(0, f"{MLP} --epochs some")]
    done = subprocess.run(ranks, capture_output=True, text=True, timeout=300)
    assert done.returncode == 2 and done.stderr.count("different options") == 1


def test_a_rank_that_cannot_load_mpi_says_so_itself():
    line = f"{MLP} -o m.plx"
    without = ["env", "PLEXA_MPI_MODULE=./missing.so", *command(0, line)]
    done = subprocess.run(
        [*command(1, line), ":", "-n", "1", *without], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 1 and done.stderr.count("MPI cannot be loaded") == 1


def test_a_killed_rank_leaves_a_checkpoint_that_resumes_on_other_ranks():
    line = f"{MLP} --epochs 1000000 --checkpoint 1 --grid 1x1x2 -q -o m.plx"
    with subprocess.Popen(command(2, line), stderr=subprocess.DEVNULL) as launcher:
        while not Path("m.plx").exists():
            assert launcher.poll() is None
            time.sleep(0.05)
        lists = Path(f"/proc/{launcher.pid}/task").glob("*/children")
        os.kill(max(int(pid) for path in lists for pid in path.read_text().split()), signal.SIGKILL)
    assert launcher.returncode
    run(0, "train a.csv --from m.plx --epochs 1 -o one.plx")
    run(3, "train a.csv --from m.plx --epochs 1 --grid 1x3x1 -o many.plx")
    assert len(load_file("many.plx")["curve"]) == len(load_file("m.plx")["curve"]) + 1 > 1
    assert_alike("many.plx", "one.plx", 1e-3)


def run_pair(first, second):
    ranks = [*command(1, first), ":", "-n", "1", *command(0, second)]
    return subprocess.run(ranks, capture_output=True, text=True, timeout=300)


@pytest.mark.parametrize(
    "first, second",
    [
        ("--seed 1 -o m.plx", "--seed 2 -o n.plx"),
        ("-o m.plx", "-o n.plx"),
        ("--set rate=0.1 -o m.plx", "--set rate=0.2 -o m.plx"),
        ("--seed 1 --epochs 2 -o m.plx", "--seed 2 --epochs 1 -o m.plx"),
    ],
)
def test_ranks_with_different_options_are_refused(first, second):
    done = run_pair(f"{MLP} {first}", f"{MLP} {second}")
    assert done.returncode == 2 and done.stderr.count("different options; --no-mpi") == 1
    assert not list(Path().glob("*.plx"))


def test_each_rank_may_have_its_own_threads_and_copy_of_the_data():
    shutil.copy("a.csv", "b.csv")
    line = f"{MLP} --epochs 2 -o m.plx"
    done = run_pair(f"{line} --threads 1", f"{line} --device=cpu".replace("a.csv", "b.csv"))
    assert done.returncode == 0 and "grid: 2x1x1" in done.stderr, done.stderr


def test_no_mpi_makes_separate_jobs():
    script = f'for n in 1 2; do "$0" {MLP} --epochs 2 --no-mpi --seed $n$R -o $n$R.plx; done'
    ranks = [*MPIRUN, "-n", "2", "sh", "-ec", f"R=$OMPI_COMM_WORLD_RANK; {script}", PLEXA]
    subprocess.run(ranks, check=True, timeout=300)
    for seed in 10, 11, 20, 21:
        run(0, f"{MLP} --epochs 2 --seed {seed} -o alone.plx")
        assert Path(f"{seed}.plx").read_bytes() == Path("alone.plx").read_bytes()


def test_members_over_mpich_give_the_bytes_of_one_process():
    found = subprocess.run(["pkg-config", "--exists", "mpich"])
    if found.returncode or not shutil.which("mpiexec.hydra"):
        pytest.skip("MPICH and its headers are not installed")
    root = Path(__file__).parents[2]
    source = [f"-I{root}/include", f"-I{root}/src", root / "src/cluster/mpi.module.c"]
    subprocess.run(["mpicc.mpich", "-shared", "-fPIC", *source, "-o", "mpich.so"], check=True)
    launcher = ["mpiexec.hydra", "-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo"]
    local = {"UCX_TLS": "self,sm", "FI_PROVIDER": "tcp", "FI_TCP_IFACE": "lo"}
    for kind in ("tabular --set members=3", "mlp --ensemble 3"):
        line = f"train a.csv --target x0 --model {kind} --hidden 8 --epochs 3 --threads 1"
        run(0, f"{line} -o one.plx")
        subprocess.run(
            [*launcher, "-n", "2", *command(0, f"{line} -o many.plx")],
            check=True,
            timeout=300,
            env=os.environ | local | {"PLEXA_MPI_MODULE": os.path.abspath("mpich.so")},
        )
        assert Path("many.plx").read_bytes() == Path("one.plx").read_bytes()


def test_on_the_stand_in_the_ranks_of_a_host_take_different_cards(monkeypatch):
    folder = Path(PLEXA).parent / "tests" / "stand-in"
    if not folder.is_dir():
        pytest.skip("the CUDA toolkit is not in this build")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(folder))
    monkeypatch.setenv("STAND_IN_LOG", os.path.abspath("driver.log"))
    line = "train a.csv --target x0 --model tabular --set members=2 --hidden 8 --epochs 1"
    line += " --device cuda --precision float32"
    run(2, f"{line} -o many.plx")
    log = Path("driver.log").read_text().splitlines()
    assert sorted(x for x in log if x.startswith("context")) == ["context 0", "context 1"]
    run(0, f"{line} -o one.plx")
    assert Path("many.plx").read_bytes() == Path("one.plx").read_bytes()


@pytest.mark.parametrize("options", [[], ["-pmi-port"]])
def test_the_launcher_of_another_mpi_is_refused(options):
    if not (hydra := shutil.which("mpiexec.hydra")):
        pytest.skip("MPICH's mpiexec.hydra is not installed")
    launcher = [hydra, "-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo", *options]
    done = subprocess.run(
        [*launcher, "-n", "2", *command(0, f"{MLP} -o m.plx")],
        capture_output=True,
        text=True,
        timeout=300,
        env=os.environ | ALONE,
    )
    assert done.returncode and not Path("m.plx").exists()
    assert "MPICH's mpiexec, but this Plexa was built with Open MPI" in done.stderr


@pytest.mark.parametrize("order", ["first", "last"])
def test_clusters_may_be_destroyed_in_any_order(order):
    subprocess.run([*MPIRUN, "-n", "2", os.environ["PLEXA_RANKS"], order], check=True, timeout=300)
