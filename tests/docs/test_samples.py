"""Runs every sample of the manual. Those of a page run in order, in one fresh folder."""

import re
import shutil
from pathlib import Path

import pytest
from pages import PLEXA, Sample, all_samples, fits, samples_in
from runners import LANGUAGES, Reader

# What cannot run here, by how it starts. Anything else must run.
ELSEWHERE = {
    r"make (demo|test)\b|cmake --build --preset test": "it builds or runs this suite; CI calls it",
    r"make (wheel|deb|r-package)\b|"
    r"(pip|sudo apt) install|R CMD INSTALL|scripts/need|cmake -S \. |include\(FetchContent": (
        "it installs; make check-install tries each way"
    ),
    r"(\w+=\S+ )*(make bench|\S+/python bench/)|\S*plexa bench( +#.*)?$": "a long benchmark",
    r"#!/bin/bash\n#SBATCH": "it needs Slurm",
}
HAS_MPI = shutil.which("mpirun") and (Path(PLEXA).parent / "libplexa-mpi.so").exists()


@pytest.fixture(scope="session")
def reader_of(tmp_path_factory):
    readers = {}

    def find(page):
        if page not in readers:
            readers[page] = Reader(page, tmp_path_factory.mktemp("page"))
        return readers[page]

    return find


def check(sample, reader):
    assert sample.language in LANGUAGES, f"{sample}: name one of {list(LANGUAGES)} after the ```"
    program = f"exec 2>&1\n{sample.text}" if sample.output else sample.text
    output = LANGUAGES[sample.language](reader, program)
    assert not sample.output or fits(sample.output, output), f"{sample} printed:\n{output}"
    for text in sample.prints:
        assert fits([f"...{text}..."], output), f"{sample} printed:\n{output}"


def case_of(sample):
    for start, reason in ELSEWHERE.items():
        if re.match(start, sample.text):
            marks = pytest.mark.optional, pytest.mark.skip(reason=f"{sample}: {reason}")
            return pytest.param(sample, marks=marks)
    return sample


@pytest.mark.parametrize("sample", [case_of(sample) for sample in all_samples()], ids=str)
def test_sample(sample, reader_of):
    if sample.text.startswith("mpirun") and not HAS_MPI:
        pytest.skip(f"{sample}: this build has no MPI")
    check(sample, reader_of(sample.page))


@pytest.mark.parametrize(
    "page",
    [
        "    plexa info no-such-file.csv",
        "    false | cat",
        "    $ echo one\n    two",
        "    $ echo one; echo two\n    one",
        "    $ echo one; echo two >&2\n    one",
        "    echo one  # prints two",
        "    plexa workbench no-such-file.csv",
        "```\ntrue\n```",
        "```python\nprint(1)  # prints 2\n```",
        "```c\nint main(void) { return 1; }\n```",
        "```batchman\nnoSuchCall()\n```",
        "```plexa-shell\nno-such-command\n```",
    ],
)
def test_a_wrong_sample_fails(page, reader_of):
    (sample,) = samples_in("wrong", page)
    with pytest.raises(AssertionError):
        check(sample, reader_of("wrong"))


def test_commands_are_parted_from_their_output():
    page = "Text.\n\n    $ a \\\n      b\n    out\n    $ c\n"
    assert list(samples_in("p", page)) == [
        Sample("p", 3, "command", "a \\\n  b", ["out"]),
        Sample("p", 6, "command", "c"),
    ]
