"""plexa analyze, on results that are small enough to rate on paper."""

import os
from pathlib import Path

import numpy as np
import pytest
from snns_files import LOAD, Net, write_patterns

# Targets and outputs of patterns 11 to 16.
RECORDS = [
    ("1 0 0", "0.6 0.4 0"),
    ("0 1 0", "0.9 0.2 0"),
    ("0 0 1", "0.5 0 0.7"),
    ("0 0 1", "0.5 0.5 0.5"),
    ("0 0 0", "0 1 0"),
    ("0 1 0", "0 0.95 0.05"),
]


def results(records=RECORDS, included="teaching output included", marks=None):
    marks = marks or [f"{11 + i}.1" for i in range(len(records))]
    return (
        f"SNNS result file V1.4-3D\ngenerated at noon\n\nNo. of patterns : {len(records)}\n"
        f"No. of input units : 1\nNo. of output units : {len(records[0][1].split())}\n"
        f"startpattern : 11\nendpattern : {marks[-1].split('.')[0]}\n{included}\n"
    ) + "".join(f"#{mark}\n{t}\n{o}\n" for mark, (t, o) in zip(marks, records, strict=True))


@pytest.mark.parametrize(
    "flags, numbers",
    [
        ("", "12"),
        ("-r", "11 16"),
        ("-u", "13 14"),
        ("-wr", "11 12 16"),
        ("-a", "11 12 13 14 16"),
        ("-r -l 0.5 -h 0.65", "13 16"),
        ("-r -e WTA", "11 13 16"),
        ("-u -e WTA", "14"),
        ("-r -e WTA -l 0.3", "16"),
        ("-r -e WTA -h 0.65", "13 16"),
        ("-r -e band", "16"),
        ("-w -e band", "14"),
        ("-r -e band -l 0.45 -h 0.45", "11 16"),
    ],
)
def test_lists(plexa, flags, numbers):
    assert plexa(f"analyze {flags}", input=results()).stdout.split() == numbers.split()


def test_verbose_and_specific(plexa):
    done = plexa("analyze -v -w -S", "2 -1", input=results())
    assert done.stdout == "wrong   : 12\nspecific : 13\nspecific : 14\n"
    assert plexa("analyze -S", "-1 1", input=results()).stdout == "15\n"


def test_subpatterns_are_numbered_from_one(plexa):
    text = results(RECORDS[:2], marks=["11.1", "11.2"])
    assert plexa("analyze", input=text).stdout == "2\n"


def test_statistics_classes_and_matrix(plexa):
    Path("in.res").write_text(results())
    statistics = (
        "STATISTICS ( 6 patterns )\n"
        "wrong   : 16.67 %  ( 1 pattern(s) )\n"
        "right   : 33.33 %  ( 2 pattern(s) )\n"
        "unknown : 33.33 %  ( 2 pattern(s) )\n"
        "error   : 3.865000\n"
    )
    assert plexa("analyze -s -i in.res").stdout == statistics
    assert plexa("analyze -s -c -m -i in.res -o out").stdout == ""
    parts = Path("out").read_text().split("\n\n")
    assert parts[0] + "\n" == statistics
    assert [[row.split()[-3] for row in part.splitlines()[1:]] for part in parts[1:4]] == [
        list(counts) for counts in ("010", "110", "002")
    ]
    matrix = [" ".join(row.split()) for row in parts[4].splitlines()[2:]]
    assert matrix == ["0 1 0 0 0", "1 1 1 0 0", "2 0 0 0 2", "noclass 0 1 0 0"]


def test_a_lone_output_is_rated_whatever_its_target(plexa):
    text = results([("0", "0.05"), ("1", "0.95"), ("0", "0.8")])
    assert plexa("analyze -r -e band", input=text).stdout == "11\n12\n"
    assert plexa("analyze -av", input=text).stdout == "unknown : 11\nright   : 12\nwrong   : 13\n"
    assert plexa("analyze -u -e WTA", input=text).stdout == "11\n12\n13\n"


def test_a_batch_program_reads_the_statistics_by_position(plexa, batch, monkeypatch):
    monkeypatch.setenv("PATH", os.path.dirname(plexa.path), prepend=os.pathsep)
    net = Net()
    net.write()
    write_patterns()
    program = (
        'saveResult("r", 1, PAT, FALSE, TRUE)\n'
        f'execute("analyze -s -i r", x, x, count, {"x, " * 28}error); print(count); print(error)'
    )
    count, error = map(float, batch(LOAD + program, "--allow-shell"))
    assert (count, error) == (7, pytest.approx(np.sum(net.errors() ** 2), abs=1e-4))


@pytest.mark.parametrize(
    "flags, text, status, words",
    [
        ("", results([("", "1 0")], included=""), 1, "no teaching output"),
        ("", results()[:-12], 1, "standard input"),
        ("-i none.res", "", 1, "none.res"),
        ("-o no/out", results(), 1, "cannot write no/out"),
        ("-e band -m", "", 2, "no winner"),
        ("-e best", "", 2, "402040, WTA or band"),
        ("-S 1", "", 2, "two classes"),
        ("-h", "", 2, "--high needs a value"),
    ],
)
def test_a_call_that_cannot_work_names_the_cause(plexa, flags, text, status, words):
    assert words in plexa(f"analyze {flags}", input=text, status=status).stderr
