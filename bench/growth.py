"""Runs jobs on an input and on one ten times its size, and prints how time and memory grow."""

import argparse
import random
import subprocess
import tempfile
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from pathlib import Path

from report import table


def rows(count: int, width: int) -> str:
    lines = [",".join(f"c{i}" for i in range(width))]
    lines += [",".join(f"{random.random():.4f}" for _ in range(width)) for _ in range(count)]
    return "\n".join(lines) + "\n"


def words(count: int) -> str:
    return "name,y\n" + "".join(f'"n{i % (count // 50)}, x",{i % 7}.5\n' for i in range(count))


def edges(count: int) -> str:
    return "".join(f"n{i // 4},n{i // 4 + 1 + i % 4},1\n" for i in range(count))


def patterns(count: int) -> str:
    head = f"No. of patterns : {count}\nNo. of input units : 2\nNo. of output units : 1\n"
    return "SNNS pattern definition file V3.2\n" + head + "# a pattern\n0.25 0.5\n1\n" * count


def image(count: int) -> str:
    return f"P2 500 {count // 500} 255\n" + " ".join(str(i * i % 251) for i in range(count))


def series(count: int, n_series: int) -> str:
    hours = [datetime(2000, 1, 1, tzinfo=timezone.utc) + timedelta(hours=i) for i in range(count)]
    lines = [
        f"{hour},s{s},{s + hour.hour + random.random():.2f}\n"
        for s in range(n_series)
        for hour in hours
    ]
    random.shuffle(lines)
    return "at,shop,y\n" + "".join(lines)


def labels(count: int, spelling: str, n_labels: int) -> str:
    cells = (f"{random.random():.3f},{spelling.format(i % n_labels)}\n" for i in range(count))
    return "x,label\n" + "".join(cells)


EXPERT = Path(__file__).resolve().parent.parent / "tests/formats/fixtures/v2-expert.plx"
FIT = "plexa train in --target 1 --epochs 2 --threads 1 -o m.plx"
USE = "plexa predict m.plx in"
NET = f"{FIT} --hidden 8 --activation logistic --scaling none"
BAG = "--model tabular --set members=2 --hidden 8 --epochs 1 --threads 1 -o m.plx"
TABULAR = f"plexa train in --target 1 {BAG}"
SERIES = "plexa train in --target y --sequence shop --hidden 8 --epochs 1 --threads 1 -o m.plx"
AHEAD = f"{USE} --steps 30 --interval 0.9 && plexa eval m.plx in"
FORECAST = f"{SERIES} --model forecast --set members=1 && {AHEAD}"
# By name: the smaller size, what the file `in` holds, and the commands.
JOBS: dict[str, tuple[int, Callable[[int], str], str]] = {
    "rows": (50_000, lambda n: rows(n, 10), f"{FIT} --hidden 8 && {USE}"),
    "columns": (10_000, lambda n: rows(20, n), f"{FIT} --hidden 8 && {USE}"),
    "quoted words": (100_000, words, "plexa convert in out.csv"),
    "rows of a map": (20_000, lambda n: rows(n, 10), f"{FIT} --model som && {USE}"),
    "a series": (20_000, lambda n: rows(n, 2), f"{FIT} --model elman --hidden 8 && {USE}"),
    "SNNS and FANN patterns": (100_000, patterns, "plexa convert in a.data && plexa info a.data"),
    "an SNNS net": (
        5000,
        lambda n: rows(4, n),
        f"{NET} && plexa convert m.plx a.net && plexa info a.net",
    ),
    "a FANN net": (
        5000,
        lambda n: rows(4, n),
        f"{NET} && plexa convert m.plx a.fann && plexa info a.fann",
    ),
    "export to C": (5000, lambda n: rows(4, n), f"{NET} && plexa convert m.plx a.c"),
    "edges": (50_000, edges, "plexa anneal in --restarts 1 --sweeps 5"),
    "a batch program": (
        20_000,
        lambda n: "".join(f"v{i} := {i}\n" for i in range(n)),
        "plexa batch in",
    ),
    "edges in the shell": (50_000, edges, "echo 'edges in' > job && plexa shell job"),
    "units named in the shell": (
        20_000,
        lambda n: (
            "units u0 1\n" + "".join(f"units u{i + 1} 1\nlink u{i} u{i + 1} 1\n" for i in range(n))
        ),
        "plexa shell in",
    ),
    "many series": (200, lambda n: series(60, n), FORECAST),
    "a long series": (10_000, lambda n: series(n, 1), FORECAST),
    "a long series for a GRU": (10_000, lambda n: series(n, 1), f"{SERIES} --model gru && {AHEAD}"),
    "dates in a table": (
        20_000,
        lambda n: series(n, 1),
        f"plexa train in --target y {BAG} && {USE}",
    ),
    "categories": (20_000, lambda n: labels(3 * n, "u{}", n), f"{TABULAR} && {USE}"),
    "codes": (20_000, lambda n: labels(3 * n, "{:07}", n), f"{TABULAR} && {USE}"),
    "groups": (20_000, lambda n: series(3, n), f"plexa train in --target y --group shop {BAG}"),
    "classes": (
        200,
        lambda n: labels(10_000, "c{}", n),
        f"plexa train in --target 2 {BAG} && plexa eval m.plx in",
    ),
    "targets": (
        30,
        lambda n: rows(300, n + 1),
        f"plexa train in --target $(head -1 in | cut -d, -f2-) {BAG} && {USE} --interval 0.9",
    ),
    "a wide table": (300, lambda n: rows(200, n), f"{TABULAR} && {USE}"),
    "a wide table's C": (
        300,
        lambda n: rows(50, n),
        f"{TABULAR} && plexa convert m.plx a.c",
    ),
    "importances by rows": (
        10_000,
        lambda n: rows(n, 5),
        f"{TABULAR} && plexa explain m.plx in --threads 1",
    ),
    "importances by columns": (
        30,
        lambda n: rows(200, n),
        f"{TABULAR} && plexa explain m.plx in --threads 1",
    ),
    "contributions": (
        300,
        lambda n: rows(n, 5),
        f"{TABULAR} && plexa explain m.plx in --contributions --threads 1",
    ),
    "int8 by rows": (
        10_000,
        lambda n: rows(n, 5),
        f"{TABULAR} && plexa compress m.plx in --threads 1 -o i.plx",
    ),
    "int8 by columns": (
        30,
        lambda n: rows(200, n),
        f"{TABULAR} && plexa compress m.plx in --threads 1 -o i.plx",
    ),
    "pixels": (500_000, image, f"plexa scan {EXPERT} in --threads 1 -o out.npy"),
}


def cost(text: str, commands: str, build: Path) -> tuple[float, float]:
    """Seconds of processor time, and the peak in MB. GNU time keeps Python's own memory out."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").write_text(text)
        script = f'PATH="$0:$PATH"; {commands}'
        call = ["time", "-o", "cost", "-f", "%U %S %M", "sh", "-c", script, str(build)]
        done = subprocess.run(call, cwd=folder, capture_output=True, check=False)
        if done.returncode:
            raise SystemExit(f"growth.py: {commands}: {done.stderr.decode()}")
        user, system, kilobytes = map(float, Path(folder, "cost").read_text().split())
    return user + system, kilobytes / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", default=list(JOBS))
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build")
    arguments = parser.parse_args()
    random.seed(1)
    lines = []
    for name in arguments.jobs:
        size, make, commands = JOBS[name]
        small, large = (
            cost(make(n), commands, arguments.build.resolve()) for n in (size, 10 * size)
        )
        lines.append(
            [name, f"{size:,}", *(f"{a:.3g} to {b:.3g}" for a, b in zip(small, large, strict=True))]
        )
    print(table(["job", "the smaller size", "seconds", "MB"], lines))


if __name__ == "__main__":
    main()
