"""plexa shell, through scripts and at a terminal."""

import json
import os
import pty
import select
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def shell(plexa):
    def run(script, status=0):
        done = plexa("shell -q", input=script.replace("; ", "\n") + "\n", status=status)
        return done.stderr if status else done.stdout

    return run


def recorded():
    return np.loadtxt("r.csv", delimiter=",", skiprows=1, ndmin=2)[:, 1:].T.tolist()


def links(text):
    return {(w[0], w[2]): float(w[3]) for w in map(str.split, text.splitlines())}


@pytest.mark.parametrize("device", ["reference", "cpu"])
def test_inputs_sites_and_link_functions_give_the_worked_values(shell, device):
    shell(
        f"device {device}; units a 2; units b; site b peak max; link a b 2 site=peak; units c 5; "
        "link a[0] c[0] function=delay; link a[0] c[1] function=change; "
        "link a[0] c[2] function=trace; link a[0] c[3] function=above data=1; "
        "link a[0] c[4] 3 function=rectify; input a[1] 1; output a[0] 4; record r.csv; step 3"
    )
    sustained, momentary, peak = [0, 1, 1, 1], [4, 0, 0, 0], [0, 8, 2, 2]
    functions = [[0, 0, 4, 0], [0, 4, -4, 0], [0, 2, 1, 0.5], [0, 1, 0, 0], [0, 12, 0, 0]]
    assert recorded() == [momentary, sustained, peak, *functions]
    assert Path("r.csv").read_text().startswith("time,a[0],a[1],b,c[0],")


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("g[1][0..1]", [3, 4]),
        ("g[0..1][2],v[1]", [2, 5, 7]),
        ("odd&!g", [7]),
        ("!odd&2..6,1", [1, 2, 4, 6]),
        ("on", [6]),
        ('"v, 0"', [0, 6, 7]),
    ],
)
def test_selections(shell, text, units):
    out = shell(f"units g 2x3; units v 2; set odd 1,3,5,7; states off on; state 6 on; show {text}")
    assert [int(line.split()[0]) for line in out.splitlines()[1:]] == units


def test_the_builders_make_the_links_that_they_name(shell):
    def pairs(script):
        found = links(shell(f"units a 4x5; units b 2x2; units c 4; wire {script}; links all"))
        return {tuple(int(end[2:-1]) for end in ends) for ends in found}

    cells = [(i, *divmod(i, 5)) for i in range(20)]
    assert pairs("full b") == {(s, t) for s in range(4) for t in range(4) if s != t}
    assert len(pairs("full b self-links=yes")) == len(pairs("full b c")) == 16
    assert pairs("one-to-one b c") == {(i, i) for i in range(4)}
    assert pairs("field a b size=2 stride=2") == {
        (i, y // 2 * 2 + x // 2) for i, y, x in cells if x < 4
    }
    near = {(i, j) for i, y, x in cells for j, v, u in cells if max(abs(y - v), abs(x - u)) == 1}
    assert pairs("lateral a size=1") == near
    assert pairs("random a fan-in=19") == pairs("lateral a") == pairs("random a density=1")
    some = np.array(list(pairs("random a fan-in=7")))
    assert np.bincount(some[:, 1]).tolist() == [7] * 20 and len(set(some[:, 0])) == 20
    weights = list(
        links(shell("units a 100; wire random a density=0.2 weight=1 spread=0.5; links a")).values()
    )
    assert (
        abs(len(weights) - 1980) < 160 and 0.5 <= min(weights) < 0.51 and 1.49 < max(weights) <= 1.5
    )


def test_an_edge_list_names_old_units_and_new_ones(shell):
    Path("e.csv").write_bytes(b"\xef\xbb\xbfWeight;To;From\r\n0,5;b;a\r\n-2;=c;b")
    assert links(shell("units a; edges e.csv; links all")) == {("a", "b"): 0.5, ("b", "=c"): -2}
    shell("edges e.csv; record r.csv")
    assert Path("r.csv").read_text().startswith("time,a,b,'=c\n")


def test_a_net_goes_from_the_interpreter_through_a_file_to_the_cpu_and_back(shell):
    build = "device reference; units u 50 activation=tanh bias=0.3; "
    build += "wire random u fan-in=9 spread=0.5"
    shell(f"{build}; step 9; record r.csv")
    want = recorded()
    shell(f"{build}; step 4; save a.plx; new; device cpu 2; load a.plx; step 4; save b.plx")
    assert "time: 9" in shell("device reference; load b.plx; step; record r.csv; status")
    assert np.allclose(recorded(), want, atol=1e-5) and np.ptp(want) > 0.5


def test_the_stored_simulation_of_format_2_goes_on(shell):
    out = shell(
        f"load {ROOT}/tests/formats/fixtures/v2-simulation.plx; record r.csv ends; step; show busy"
    )
    assert recorded() == [[1, 1], [0, 2]] and "a[1]" in out


def test_a_wired_net_learns_and_then_steps_to_its_answers(shell):
    Path("xor.csv").write_text("0,0,0\n0,1,1\n1,0,1\n1,1,0\n")
    shell(
        "units i 2 role=input; units h 6 activation=tanh; units o role=output; wire full i h; "
        "wire full h o; randomize; train xor.csv 500 rule=rprop; record r.csv o; "
        "input i 0 1; step 2; input i 1 1; step 2"
    )
    assert recorded()[0][2::2] == pytest.approx([1, 0], abs=0.05)


def test_the_necker_cube_settles_in_either_reading(shell):
    script = "".join(f"seed {s}; reset; step 20; grid left,right; " for s in range(60))
    rows = np.loadtxt(shell(f"read {ROOT}/examples/necker.shell; {script}").splitlines()[4:])
    rows = rows.reshape(60, 16)  # each group has a line
    n_left, n_right = (
        (rows == np.repeat(reading, 8)).all(axis=1).sum() for reading in ([1, 0], [0, 1])
    )
    assert min(n_left, n_right) >= 15 and n_left + n_right >= 45


def test_the_map_gets_a_proper_colouring(plexa):
    lines = plexa("shell", ROOT / "examples/map-colouring.shell").stdout.splitlines()[1:]
    colours = {
        name: row.split().index("1.00") for name, row in zip(lines[::2], lines[1::2], strict=True)
    }
    ring = [colours[name] for name in ["WA", "NT", "Q", "NSW", "V"]]
    assert colours["SA"] == 0 and 0 not in ring and np.diff(ring).all()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("stpe", 'no command "stpe"'),
        ("link a", "usage: link FROM TO"),
        ("units b bais=1", 'no option "bais"'),
        ("units a", "is taken"),
        ("units b 99999x99999", "at most"),
        ("input a 1 2", "2 values for 3 units"),
        ("input a nan", "expected a number"),
        ("show a[3]", "3 to 3 of 3"),
        ("show b", 'named "b"'),
        ("wire random a fan-in=3", "more than the 2 sources"),
        ("wire field a a size=2", "need 1 x 2 targets"),
        ("link a a site=s", 'no site "s"'),
        ("link a a function=late", "delay"),
        ("read s", "at most 16 deep"),
        ("device gpu9", "gpu9"),
    ],
)
def test_a_wrong_line_stops_the_script_with_its_place(plexa, line, words):
    Path("s").write_bytes(
        f"{'' if line == 'read s' else 'units a 3'}\r\n{line}\r\necho on".encode()
    )
    done = plexa("shell s", status=1)
    assert done.stderr.count("s:2: ") == 1 and words in done.stderr and not done.stdout


def test_the_terminal_completes_remembers_and_survives_a_mistake(plexa):
    ours, theirs = pty.openpty()
    home = os.environ | {"HOME": os.getcwd(), "TERM": "dumb"}
    with subprocess.Popen(
        [plexa.path, "shell"], stdin=theirs, stdout=theirs, stderr=theirs, env=home
    ) as run:
        for keys in ["uni\tretina act\ttan\t", "oops", "sho\tret\t", "quit"]:
            seen = b""
            while not seen.endswith(b"plexa> ") and select.select([ours], [], [], 20)[0]:
                seen += os.read(ours, 4096)
            os.write(ours, keys.encode() + b"\n")
        assert run.wait(20) == 0 and b"tanh" in seen
    assert "retina" in Path(".plexa_history").read_text()


def test_ten_million_random_links_take_at_most_16_bytes_each(plexa):
    if os.environ.get("PLEXA_SANITIZE"):
        pytest.skip("a sanitizer has its own heap, which the workload cannot measure")
    assert 12 <= json.loads(plexa("bench wiring --json").stdout)["bytes_per_link"] <= 16
