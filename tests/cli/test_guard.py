"""No verb replaces its own input, or a file of another kind."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def files(plexa, write_table):
    write_table("a.csv", 50)
    write_table("other.csv", 50)
    write_table("table", 50)
    plexa("train a.csv --target side --epochs 1 -o m.plx")
    for name, copy in [("res", "results"), ("net", "n.net"), ("net", "net"), ("pat", "p.pat")]:
        shutil.copy(EXAMPLES / f"segments.{name}", copy)
    Path("program").write_text('saveNet("program")'.join(['loadNet("n.net")\n', "\n"]))
    Path("script").write_text("unit a\nrecord script\n")
    Path("folder").mkdir()
    return lambda: {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def spell(name, way):
    if way in ("symlink", "link"):
        getattr(os, way)(name, "alias")
        return "alias"
    return {"same": name, "absolute": Path(name).resolve(), "detour": f"folder/../{name}"}[way]


@pytest.mark.parametrize("way", ["same", "absolute", "detour", "symlink", "link"])
@pytest.mark.parametrize(
    "call, name",
    [
        ("analyze -i results -o {}", "results"),
        ("batch -f program -l {}", "program"),
        ("batch program --log={}", "program"),
        ("convert m.plx {} --to c", "m.plx"),
        ("convert net {} --to fann", "net"),
        ("convert a.csv {} --to csv", "a.csv"),
        ("train table --target side -o {}", "table"),
        ("train a.csv --target side --validation table -o {}", "table"),
        ("train p.pat --from net -o {}", "net"),
        ("train a.csv --target side -o {}", "other.csv"),
        ("train a.csv --target side -o {}", "table"),
        ("analyze -i results -o {}", "m.plx"),
        ("analyze -i results -o {}", "net"),
    ],
)
def test_a_file_is_guarded_by_any_path(plexa, files, call, name, way):
    output = spell(name, way)
    before = files()
    done = plexa(call.format(output), status=1 if call.startswith("batch") else 2)
    assert "replace" in done.stderr
    assert files() == before


@pytest.mark.parametrize(
    "line",
    [
        "analyze -o results < results",
        "batch -l program < program",
        "batch program",
        "batch program -l p.pat",
        "shell script",
        "convert m.plx other.csv --to dot",
        "predict m.plx a.csv >> a.csv",
    ],
)
def test_other_ways_to_lose_a_file_are_refused(plexa, files, line):
    before = files()
    done = subprocess.run(f"{plexa.path} {line}", shell=True, capture_output=True, text=True)
    assert done.returncode in (1, 2)
    assert "replace" in done.stderr or "standard output" in done.stderr
    assert files() == before


@pytest.mark.parametrize(
    "call",
    [
        "train a.csv --from m.plx --epochs 1 -o m.plx",
        "train a.csv --target side --epochs 1 -o model",
        "convert m.plx m.plx",
        "convert m.plx m.c",
        "convert n.net copy --to snns",
        "analyze -i results -o report",
        "plot m.plx -o m.svg",
    ],
)
def test_a_call_may_replace_its_own_output(plexa, files, call):
    plexa(call)
    plexa(call)
