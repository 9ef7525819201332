"""Tables for prototype models, and their weights as an SNNS file shows them."""

import io
import re
from pathlib import Path

import numpy as np


def write(name, x, y=None):
    names = [f"x{i}" for i in range(x.shape[1])] + ["y"] * (y is not None)
    cells = x if y is None else np.c_[x, y]
    np.savetxt(name, cells, "%.9g", ",", header=",".join(names), comments="")


def blobs(count, width, seed=0):
    """Rows in 0..1 around three centres, and the centres' numbers."""
    random = np.random.default_rng(seed)
    y = random.integers(3, size=count)
    centres = np.random.default_rng(width).uniform(0.2, 0.8, (3, width))
    return np.clip(centres[y] + random.normal(0, 0.07, (count, width)), 0, 1).astype("f4"), y


def answers(plexa, line):
    return np.genfromtxt(io.StringIO(plexa(f"predict {line}").stdout), delimiter=",", names=True)


def links(path):
    """The matrix [target][source] of a .net file without sites, and the biases."""
    units, connections = Path(path).read_text().split("unit definition")[1].split("connection def")
    biases = [float(row.split("|")[4]) for row in re.findall(r"^ *\d+ \|.*", units, re.M)]
    matrix, target = np.zeros((len(biases),) * 2), 0
    for new, source, weight in re.findall(r"^ *(\d+) \||(\d+): *([-+.\de]+)", connections, re.M):
        if new:
            target = int(new)
        else:
            matrix[target - 1, int(source) - 1] = float(weight)
    return matrix, np.array(biases)


def prototypes(plexa, model, width):
    plexa(f"convert {model} weights.net")
    return links("weights.net")[0][width:, :width]
