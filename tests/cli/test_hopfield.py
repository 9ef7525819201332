"""Hopfield models, annealing, and the one associative function that SNNS's cases leave out."""

import itertools
import json
import os
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

ROOT = Path(__file__).parents[2]


def table(text):
    return np.loadtxt(text.splitlines(), delimiter=",", skiprows=1)


@pytest.mark.parametrize("order", ["synchronous", "asynchronous"])
@pytest.mark.parametrize("storage", ["hebb", "storkey", "pseudo-inverse"])
def test_noisy_images_come_back_clean(plexa, storage, order):
    random = np.random.default_rng(0)
    images = random.integers(2, size=(8, 12, 13), dtype=np.uint8) * np.uint8(255)
    np.save("clean.npy", images)
    np.save("noisy.npy", np.where(random.random(images.shape) < 0.1, 255 - images, images))
    plexa(f"train clean.npy --model hopfield --set storage={storage} --set order={order} -o m.plx")
    assert np.array_equal(table(plexa("predict m.plx noisy.npy").stdout), images.reshape(8, -1))
    scores = json.loads(plexa("eval m.plx noisy.npy --json").stdout)
    assert scores["recalled"] == 1 and scores["flipped"] == pytest.approx(0.1, abs=0.03)


def test_the_weights_are_the_projection_however_the_rows_arrive(plexa):
    rows = np.random.default_rng(1).choice([-1.0, 1.0], (9, 70))
    rows[8] = -rows[0]
    np.save("all.npy", rows)
    np.save("some.npy", rows[:4])
    plexa("train all.npy --model hopfield --threads 1 -o all.plx")
    plexa("train some.npy --model hopfield --threads 2 -o some.plx")
    plexa("train all.npy --from some.plx -o more.plx")
    assert Path("all.plx").read_bytes() == Path("more.plx").read_bytes()
    weights = next(x for x in load_file("all.plx").values() if x.shape == (70, 70))
    assert np.allclose(weights, np.linalg.pinv(rows) @ rows * (1 - np.eye(70)), atol=1e-6)


def test_the_stored_model_of_format_2_mends_letters_and_fills_gaps(plexa):
    model, clean = (
        ROOT / "tests/formats/fixtures/v2-hopfield.plx",
        (ROOT / "examples/letters.csv").read_text(),
    )
    assert plexa("predict", model, ROOT / "examples/letters-noisy.csv").stdout == clean
    header, *rows = clean.splitlines()
    Path("gaps.csv").write_text("\n".join([header, *(row[:29] + "," * 10 for row in rows)]))
    assert plexa("predict", model, "gaps.csv").stdout == clean


def test_too_many_rows_and_text_columns_are_named(plexa):
    np.save("many.npy", np.random.default_rng(2).choice([0.0, 1.0], (30, 40)))
    assert "not stable" in plexa("train many.npy --model hopfield --set storage=hebb").stderr
    Path("t.csv").write_text("kind,x,y\na,0,1\na,1,0\nb,1,1\n")
    assert '"kind" has text' in plexa("train t.csv --model hopfield", status=1).stderr


@pytest.mark.parametrize("problem", ["max-cut", "qubo", "ising"])
def test_annealing_finds_what_enumeration_finds(plexa, problem):
    states = np.array(list(itertools.product([-1 if problem == "ising" else 0, 1], repeat=14)))
    for seed in range(6):
        random = np.random.default_rng(seed)
        i, j = np.r_[np.arange(14), random.integers(14, size=40)], random.integers(14, size=54)
        w = random.normal(size=54) * 100.0 ** (seed - 3)
        np.savetxt("e.csv", np.c_[i, j, w], fmt="%d,%d,%.17g")

        def cost(x, i=i, j=j, w=w):
            a, b = x[..., i], x[..., j]
            return -((a != b) @ w) if problem == "max-cut" else np.where(i == j, a, a * b) @ w

        found = json.loads(plexa(f"anneal e.csv --problem {problem} --sweeps 100 --json").stdout)
        solution = np.array([found["solution"][str(node)] for node in range(14)])
        best = -found["best"] if problem == "max-cut" else found["best"]
        assert [best, cost(solution)] == pytest.approx([cost(states).min()] * 2, rel=1e-9)


def test_annealing_gives_the_same_bytes_everywhere(plexa):
    random = np.random.default_rng(3)
    np.savetxt(
        "e.csv",
        np.c_[random.integers(300, size=(2000, 2)), random.normal(size=2000)],
        fmt="%d %d %g",
    )
    outputs = {
        plexa(
            f"anneal e.csv --sweeps 20 --restarts 37 --json --threads {threads}",
            env=os.environ | {"PLEXA_ISA": isa},
        ).stdout
        for threads, isa in enumerate(["portable", "avx2", "avx512"], 1)
    }
    assert len(outputs) == 1


def test_edge_lists_as_people_write_them(plexa):
    assert "best cut: 12," in plexa("anneal", ROOT / "examples/petersen.csv").stderr
    for text in [
        "3 3\n1 2 1\n2 3 1\n1 3 1\n",
        "a,b,1\nb,c,1\nc,a,1",
        "from\tto\na\tb\nb\tc\nc\ta\n",
        "0 1\n1 2\n2 0",
    ]:
        Path("e").write_text(text)
        assert "3 nodes and 3 edges" in plexa("anneal e").stderr
    for text, words in [("a,b\nb,c\nc,a\n", "--header"), ("source,target\n1,2\n3,\n", "e:3")]:
        Path("e").write_text(text)
        assert words in plexa("anneal e", status=1).stderr


@pytest.mark.parametrize("count", [3, 9])
def test_pseudoinv_gives_the_moore_penrose_weights(plexa, batch, count):
    random = np.random.default_rng(count)
    x, y = random.integers(-3, 4, (count, 5)), random.integers(-3, 4, (count, 2))
    x[2] = x[0] + x[1]
    np.savetxt("p.pat", np.c_[x, y], fmt="%d")
    plexa("shell", input="units i 5 role=input\nunits o 2 role=output\nwire full i o\nsave n.plx")
    plexa("convert n.plx n.net")
    batch(
        'loadNet("n.net"); loadPattern("p.pat"); setInitFunc("PseudoInv"); '
        'initNet(); saveNet("o.net")'
    )
    lines = plexa("shell", input="load o.net\nlinks all").stdout.splitlines()
    weights = [float(words[3]) for words in sorted(map(str.split, lines))]
    assert weights == pytest.approx((np.linalg.pinv(x) @ y).ravel(), abs=2e-5)
