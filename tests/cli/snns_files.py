"""A small net and its patterns as SNNS files, and the same net in NumPy."""

import re
from pathlib import Path

import numpy as np

SIZES = (3, 4, 2)
INPUTS = np.sin(np.arange(21).reshape(7, 3) * 1.7).round(3)
TARGETS = (0.5 + 0.4 * np.cos(np.arange(14).reshape(7, 2) * 2.3)).round(3)
LOAD = 'loadNet("a.net"); loadPattern("a.pat")\n'


def section(title, heading, rows):
    rule = "|".join("---" for _ in heading.split("|"))
    return "\n".join([f"{title} section :", "", heading, rule, *rows, rule, "", ""])


class Net:
    """Logistic layers. weights[source, target] covers all units, numbered from 0."""

    def __init__(self):
        self.layers = np.split(np.arange(sum(SIZES)), np.cumsum(SIZES)[:-1])
        self.kinds = [kind for kind, size in zip("iho", SIZES, strict=True) for _ in range(size)]
        self.functions = [""] * sum(SIZES)
        self.linked = np.zeros((sum(SIZES),) * 2, bool)
        for below, above in zip(self.layers, self.layers[1:], strict=False):
            self.linked[np.ix_(below, above)] = True
        self.weights = self.linked * np.sin(np.arange(81).reshape(9, 9) * 0.9).round(3)
        self.biases = np.cos(np.arange(9.0)).round(3)

    def write(self, path="a.net", rule="Std_Backpropagation"):
        units = [
            f"{u + 1} | | | 0.25 | {self.biases[u]} | {kind} | {u},1,0 | {self.functions[u]} ||"
            for u, kind in enumerate(self.kinds)
        ]
        links = [
            f"{t + 1} | | " + ", ".join(f"{s + 1}:{self.weights[s, t]}" for s in sources)
            for t in range(len(units))
            if (sources := list(np.flatnonzero(self.linked[:, t])))
        ]
        Path(path).write_text(
            "SNNS network definition file V1.4-3D\ngenerated at noon\n\nnetwork name : a\n"
            f"source files :\nno. of units : {len(units)}\n"
            f"no. of connections : {self.linked.sum()}\nno. of unit types : 0\n"
            f"no. of site types : 0\n\nlearning function : {rule}\n"
            "update function : Topological_Order\n\n"
            + section(
                "unit default",
                "act | bias | st | subnet | layer | act func | out func",
                ["0 | 0 | h | 0 | 1 | Act_Logistic | Out_Identity"],
            )
            + section(
                "unit definition",
                "no. | typeName | unitName | act | bias | st | position | act func | out func "
                "| sites",
                units,
            )
            + section("connection definition", "target | site | source:weight", links)
        )

    def activations(self, x):
        a = np.zeros(len(self.kinds))
        a[self.layers[0]] = x
        for layer in self.layers[1:]:
            a[layer] = 1 / (1 + np.exp(-(a @ self.weights + self.biases)[layer]))
        return a

    def errors(self, inputs=INPUTS, targets=TARGETS):
        return targets - [self.activations(x)[self.layers[2]] for x in inputs]

    def learn(self, rate, inputs=INPUTS, targets=TARGETS):
        """One epoch of Std_Backpropagation, and its SSE."""
        _, hidden, outputs = self.layers
        sse = 0
        for x, t in zip(inputs, targets, strict=True):
            a = self.activations(x)
            slope, delta = a * (1 - a), np.zeros_like(a)
            delta[outputs] = (t - a[outputs]) * slope[outputs]
            delta[hidden] = (self.weights @ delta * slope)[hidden]
            self.weights += rate * np.outer(a, delta) * self.linked
            self.biases += rate * delta
            sse += np.sum((t - a[outputs]) ** 2)
        return sse


def write_patterns(path="a.pat", inputs=INPUTS, targets=TARGETS, more="", rows=None):
    if rows is None:
        rows = [" ".join(map(str, row)) for row in np.hstack([inputs, targets])]
    Path(path).write_text(
        "SNNS pattern definition file V4.2\ngenerated at noon\n\n"
        f"No. of patterns : {len(rows)}\nNo. of input units : {inputs.shape[1]}\n"
        f"No. of output units : {targets.shape[1]}\n{more}\n" + "\n".join(rows) + "\n"
    )


def read_units(path):
    """Each unit's activation and bias."""
    rows = [line.split("|") for line in Path(path).read_text().splitlines()]
    return np.array([r[3:5] for r in rows if len(r) == 10 and r[0].strip().isdigit()], float)


def read_records(path):
    """The values of a result file, a row for each record."""
    records = re.split(r"#\d+\.\d+", Path(path).read_text())[1:]
    return np.array([record.split() for record in records], float)


class Rand48:
    """The generator that POSIX defines for drand48 and lrand48."""

    def __init__(self, seed):
        self.x = seed % 2**32 << 16 | 0x330E

    def step(self):
        self.x = (0x5DEECE66D * self.x + 0xB) % 2**48
        return self.x

    def below(self, bound):
        return (self.step() >> 17) % bound

    def shuffle(self, items):
        for i in range(len(items)):
            j = i + self.below(len(items) - i)
            items[i], items[j] = items[j], items[i]
        return items
