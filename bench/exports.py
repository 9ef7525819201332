"""Compares exported C with emlearn's, for the same nets from scikit-learn.

    PYTHONPATH=build/python:tests/cli python bench/exports.py

On a Cortex-M0 it counts the instructions for one row under QEMU, and on the host it times one.
All must give scikit-learn's classes. emlearn's form is `loadable`, as 0.23 cannot write `inline`.
"""

import os
import subprocess
import tempfile
import warnings
from pathlib import Path
from typing import Any

import emlearn
import numpy as np
from exported import integer_rows
from firmware import boards
from sklearn import datasets
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import scale

import plexa

ROOT = Path(__file__).absolute().parents[1]
NETS = ("digits", (128,)), ("breast_cancer", (128,)), ("wine", (32, 16))
HOST_FLAGS = ["-O2"], ["-O3", "-march=native"]
INCLUDE = f"-I{emlearn.includedir}"
N_EMULATED = 3


def write_emlearn(net: Any, n_columns: int) -> None:
    code = emlearn.convert(net, method="loadable").save(name="net")
    call = f"int peer(const float *row, float *y) {{ return net_predict(row, {n_columns}); }}"
    Path("peer.c").write_text(f"{code}\n{call}\n")


def on_board(source: str, entry: str, rows: Any, classes: Any, width: int) -> tuple[float, int]:
    code, few = boards.compile_for("cortex-m0", source, INCLUDE, "-w"), rows[:N_EMULATED]
    if np.mean(boards.run("cortex-m0", code, entry, rows[:50], width)[0] == classes[:50]) < 0.98:
        raise SystemExit(f"{source} gives other classes than scikit-learn")
    return boards.count_instructions(code, entry, few, width), boards.added_flash(
        code, entry, few, width
    )


def on_host(source: str, entry: str, rows: Any, flags: list[str]) -> float:
    defines = [f"-DPREDICT={entry}", f"-DN_COLUMNS={rows.shape[1]}", f"-I{ROOT / 'apps'}"]
    driver = str(ROOT / "bench/one_row.c")
    subprocess.run(["cc", "-w", *flags, *defines, INCLUDE, driver, source, "-lm"], check=True)
    return float(subprocess.check_output(["./a.out"], input=rows.tobytes()))


def compare(name: str, hidden: tuple[int, ...]) -> None:
    x, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    x, width = scale(x).astype(np.float32), int(y.max()) + 1
    net = MLPClassifier(hidden, max_iter=60, random_state=0).fit(x, y)
    classes, model = net.predict(x), plexa.from_sklearn(net)
    write_emlearn(net, x.shape[1])
    model.save("f.c")
    plexa.compress(model, x).save("q.c")
    cells = [
        {c.name: str(cell) for c, cell in zip(model.inputs, row, strict=True)} for row in x[:50]
    ]
    theirs = on_board("peer.c", "peer", x, classes, width)
    floats = on_board("f.c", "f_predictf", x, classes, width)
    integers = on_board("q.c", "q_predict_int", integer_rows("q.h", cells), classes, width)
    line = ["-".join(map(str, [x.shape[1], *hidden, width]))]
    line += [f"{count:,.0f}; {flash:,}" for count, flash in (theirs, floats, integers)]
    line.append(f"{theirs[0] / integers[0]:.1f}x")
    for flags in HOST_FLAGS:
        peer = on_host("peer.c", "peer", x, flags)
        ours = on_host("f.c", "f_predictf", x, flags)
        line.append(f"{peer:.0f} / {ours:.0f} = {peer / ours:.1f}x")
    print(f"| {' | '.join(line)} |", flush=True)


def main() -> None:
    warnings.simplefilter("ignore")
    np.seterr(all="warn")  # importing emlearn makes an underflow an error
    hosts = " | ".join(f"host ns, `{' '.join(flags)}`" for flags in HOST_FLAGS)
    print(f"| net | emlearn: M0 instructions; flash | float | int8 | fewer | {hosts} |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, hidden in NETS:
            compare(name, hidden)


if __name__ == "__main__":
    main()
