"""Times a fit on a large frame beside the command on the same rows as CSV, with the memory that
each takes beyond its input.

PYTHONPATH=build/python build/venv/bin/python bench/frames.py build/plexa [ROWS [EPOCHS]]
"""

import multiprocessing
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas
import polars

import plexa


def write_rows(folder: Path, n_rows: int) -> None:
    """Twenty columns: numbers with gaps, counts, words and a date."""
    random = np.random.default_rng(0)
    numbers = random.normal(size=(14, n_rows)).round(4)
    gaps = random.random(numbers.shape) < 0.02
    frame = polars.DataFrame(
        {f"x{i}": column for i, column in enumerate(np.where(gaps, np.nan, numbers))}
        | {f"count{i}": random.poisson(20, n_rows) for i in range(2)}
        | {
            f"word{n}": np.char.add("w", random.integers(0, n, n_rows).astype(str))
            for n in (3, 40, 900)
        }
        | {"day": np.datetime64("2020-01-01") + random.integers(0, 1500, n_rows)}
        | {"y": np.where(numbers[0] * numbers[1] + numbers[2] > 0, "yes", "no")},
        nan_to_null=True,
    )
    frame.write_csv(folder / "rows.csv")
    frame.with_columns(polars.col("day").cast(polars.Datetime)).write_parquet(
        folder / "rows.parquet"
    )


def megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def fit(library: str, folder: Path, epochs: int) -> None:
    frame = {"pandas": pandas, "Polars": polars}[library].read_parquet(folder / "rows.parquet")
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts anew
    before, started = megabytes("VmRSS"), perf_counter()
    plexa.train(frame, target="y", epochs=epochs).save(folder / "frame.plx")
    taken, peak = perf_counter() - started, megabytes("VmHWM") - before
    is_same = (folder / "frame.plx").read_bytes() == (folder / "command.plx").read_bytes()
    print(f"{library}: {taken:.2f} s, {peak:.0f} MB beyond the frame; the same file: {is_same}")


def apart(job: object, *arguments: object) -> None:
    """In a fresh process, so that no peak of memory carries over."""
    assert callable(job)
    (child := multiprocessing.get_context("spawn").Process(target=job, args=arguments)).start()
    child.join()
    if child.exitcode:
        raise RuntimeError("a step failed")


def main(command: str, n_rows: str = "1000000", epochs: str = "1") -> None:
    with tempfile.TemporaryDirectory() as name:
        apart(write_rows, folder := Path(name), int(n_rows))
        line = [command, "train", f"{name}/rows.csv", "--target", "y", "--epochs", epochs, "-q"]
        started = perf_counter()
        _, status, usage = os.wait4(subprocess.Popen([*line, "-o", f"{name}/command.plx"]).pid, 0)
        if status:
            raise RuntimeError("the command failed")
        print(f"command: {perf_counter() - started:.2f} s, {usage.ru_maxrss / 1024:.0f} MB")
        for library in "pandas", "Polars":
            apart(fit, library, folder, int(epochs))


if __name__ == "__main__":
    main(*sys.argv[1:])
