"""Runs jobs on an input and on one ten times its size, and prints how time and memory grow."""

import argparse
import random
import subprocess
import tempfile
from collections.abc import Callable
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


EXPERT = Path(__file__).resolve().parent.parent / "tests/formats/fixtures/v2-expert.plx"
FIT = "plexa train in --target 1 --epochs 2 --threads 1 -o m.plx"
USE = "plexa predict m.plx in"
NET = f"{FIT} --hidden 8 --activation logistic --scaling none"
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
