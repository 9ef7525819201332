"""Times each job through the command, Python and R, on a small and a large table.

    PYTHONPATH=build/python R_LIBS=build/r/library build/venv/bin/python bench/languages.py

Words after that pick the jobs whose titles hold them. The command's time includes its start and
reading the CSV file; Python and R start from a data frame. All three use every core.
"""

import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
import pandas
import polars

import plexa

ROOT = Path(__file__).parents[1]
SECONDS = 0.3  # a job repeats for this long and at least twice, and its best time counts


class Job(NamedTuple):
    title: str
    python: Callable[[], object]
    command: str = ""
    r: str = ""  # an expression of `rows`, `one` and `model`


def best(job: Callable[[], object]) -> float:
    times: list[float] = []
    while sum(times) < SECONDS or len(times) < 2:
        start = perf_counter()
        job()
        times.append(perf_counter() - start)
    return min(times)


def table(n_rows: int) -> pandas.DataFrame:
    """Twelve numbers with missing values, three columns of text, and a noisy target."""
    random = np.random.default_rng(0)
    x, codes = random.normal(size=(n_rows, 12)).round(3), random.integers(0, 9, (3, n_rows))
    y = np.sin(x[:, 0]) + x[:, 1] * x[:, 2] + codes[0] / 4 + random.normal(0, 0.3, n_rows)
    x[random.random(x.shape) < 0.02] = np.nan
    columns: dict[str, Any] = {f"x{i}": cells for i, cells in enumerate(x.T)}
    columns |= {f"text{i}": np.array([*"abcdefghi"])[cells] for i, cells in enumerate(codes)}
    return pandas.DataFrame(columns | {"y": y.round(3)})


def series(n_rows: int) -> pandas.DataFrame:
    """Shops of 200 days each, with a weekly season."""
    shop, day = np.divmod(np.arange(n_rows), 200)
    y = 20 + shop % 7 + 5 * np.sin(day * 2 * np.pi / 7) + np.random.default_rng(0).random(n_rows)
    dates = np.datetime64("2024-01-01") + day
    return pandas.DataFrame({"shop": [f"s{one}" for one in shop], "day": dates, "y": y.round(2)})


def table_jobs(rows: pandas.DataFrame, folder: Path) -> Iterator[Job]:
    def train(frame: Any = rows, **options: Any) -> Any:
        return plexa.train(frame, target="y", epochs=2, **options)

    model, one, arrow = train(), rows[:1], polars.from_pandas(rows)
    model.save(folder / "model.plx")
    fit = "train rows.csv --target y --epochs 2 -o new.plx"
    ask = "model.plx rows.csv"
    yield Job("fit", train, fit, "plexa(y ~ ., rows, epochs = 2)")
    yield Job("fit, Polars", lambda: train(arrow))
    yield Job(
        "predict",
        lambda: model.predict(rows, threads=None),
        f"predict {ask}",
        "predict(model, rows)",
    )
    yield Job("predict, Polars", lambda: model.predict(arrow, threads=None))
    yield Job("one row", lambda: model.predict(one), r="predict(model, one)")
    bounds = f"predict {ask} --interval 0.9", "predict(model, rows, interval = 'prediction')"
    yield Job("intervals", lambda: model.predict_interval(rows, threads=None), *bounds)
    bound = "predict(model, one, interval = 'prediction')"
    yield Job("one interval", lambda: model.predict_interval(one), r=bound)
    yield Job("evaluate", lambda: model.evaluate(rows), f"eval {ask}", "plexa_scores(model, rows)")
    importances = f"explain {ask}", "plexa_importances(model, rows)"
    yield Job("explain", lambda: model.explain(rows), *importances)
    yield Job("folds", lambda: train(hidden=32, folds=3), f"{fit} --hidden 32 --folds 3")
    sweep = f"{fit} --hidden 32 --folds 2 --sweep rate=0.01,0.001"
    yield Job("sweep", lambda: train(hidden=32, folds=2, sweep={"rate": [0.01, 0.001]}), sweep)
    yield Job("ensemble", lambda: train(hidden=32, ensemble=4), f"{fit} --hidden 32 --ensemble 4")
    yield Job("compress", lambda: plexa.compress(model, rows), f"compress {ask} -o new.plx")
    yield Job("ONNX", lambda: model.save(folder / "new.onnx"))
    path = folder / "new.plx"
    yield Job("save", lambda: model.save(path), r="write_plexa(model, 'new.plx')")
    load = "info model.plx", "read_plexa('model.plx')"
    yield Job("load", lambda: plexa.load(folder / "model.plx"), *load)


def series_jobs(rows: pandas.DataFrame, folder: Path) -> Iterator[Job]:
    def train(kind: str) -> Any:
        return plexa.train(rows, target="y", kind=kind, date="day", sequence="shop", epochs=1)

    model = train("forecast")
    model.save(folder / "model.plx")
    ordering = "--date day --sequence shop"
    for kind in "forecast", "gru", "lstm":
        yield Job(
            f"fit {kind}",
            lambda kind=kind: train(kind),  # type: ignore[misc]
            f"train rows.csv --target y --model {kind} {ordering} --epochs 1 -o new.plx",
            f"plexa(y ~ ., rows, kind = '{kind}', date = 'day', sequence = 'shop', epochs = 1)",
        )
    ahead = "predict model.plx rows.csv --steps 7", "predict(model, rows, steps = 7)"
    yield Job("forecast", lambda: model.forecast(rows, 7, threads=None), *ahead)


def in_r(jobs: list[Job], folder: Path) -> dict[str, float]:
    asked = [job for job in jobs if job.r]
    line = ["Rscript", str(ROOT / "bench/languages.R"), str(folder), *(job.r for job in asked)]
    said = subprocess.run(line, check=True, stdout=subprocess.PIPE).stdout.split()
    return {job.title: float(word) for job, word in zip(asked, said, strict=True)}


def in_command(arguments: str, folder: Path) -> float:
    line = [str(ROOT / "build/plexa"), *arguments.split()]
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return best(lambda: subprocess.run(line, cwd=folder, check=True, **quiet))


def main(words: list[str]) -> None:
    warnings.simplefilter("ignore")
    print(f"{'ms':30}{'command':>10}{'Python':>10}{'R':>10}")
    for make, jobs_for in (table, table_jobs), (series, series_jobs):
        for n_rows in 1000, 100_000:
            with tempfile.TemporaryDirectory() as name:
                rows, folder = make(n_rows), Path(name)
                rows.to_csv(folder / "rows.csv", index=False)
                jobs = [j for j in jobs_for(rows, folder) if any(w in j.title for w in words)]
                r = in_r(jobs, folder)
                for job in jobs:
                    command = in_command(job.command, folder) if job.command else None
                    times = command, best(job.python), r.get(job.title)
                    cells = (f"{1e3 * one:10.3f}" if one else " " * 10 for one in times)
                    print(f"{f'{job.title}, {n_rows:,} rows':30}", *cells, sep="", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or [""])
