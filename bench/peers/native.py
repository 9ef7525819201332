"""FANN and SNNS, each timed on one thread inside a program of its own: fann.c and rsnns.R."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from peers import Setup, Timed
from problems import NETTALK_DIR, Floats, Layered, Nettalk
from timing import LEAST_SECONDS


def read_result(raw: bytes) -> Timed:
    values = np.frombuffer(raw, np.float32)
    return Timed(float(values[0]), values[1:])


def arguments(problem: Layered) -> list[str]:
    mode = {"sgd": "online", "rprop": "rprop", None: "recall"}[problem.rule]
    return [mode, *map(str, (*problem.sizes, problem.count, problem.step))]


def fann(problem: Layered, setup: Setup) -> Timed:
    with_biases = [np.pad(layer.T, [(0, 0), (0, 1)]) for layer in problem.weights]
    raw = b"".join(part.tobytes() for part in [problem.inputs, problem.targets, *with_biases])
    command = [str(setup.build / "bench" / "fann_peer"), *arguments(problem)]
    return read_result(
        subprocess.run(command, input=raw, stdout=subprocess.PIPE, check=True).stdout
    )


def snns_net(problem: Layered) -> str:
    """The net as an SNNS file, which loads far sooner than R can add the links."""
    roles = [role for role, size in zip("iho", problem.sizes, strict=True) for _ in range(size)]
    units = [f"{n} | | | 0 | 0 | {role} | {n},1,0 |||" for n, role in enumerate(roles, 1)]
    links, first = [], 1
    for layer in problem.weights:
        for target, column in enumerate(layer.T, first + len(layer)):
            sources = ",\n".join(f"{n}:{weight:.9f}" for n, weight in enumerate(column, first))
            links.append(f"{target} | | {sources}")
        first += len(layer)

    def section(name: str, heading: str, rows: list[str]) -> str:
        rule = "|".join("---" for _ in heading.split("|"))
        return "\n".join([f"{name} section :", "", heading, rule, *rows, rule, ""])

    return "\n".join(
        [
            "SNNS network definition file V1.4-3D\ngenerated at no time\n",
            "network name : bench\nsource files :",
            f"no. of units : {len(units)}\nno. of connections : {problem.links}",
            "no. of unit types : 0\nno. of site types : 0\n",
            "learning function : Std_Backpropagation\nupdate function : Topological_Order\n",
            section(
                "unit default",
                "act | bias | st | subnet | layer | act func | out func",
                ["0 | 0 | h | 0 | 1 | Act_Logistic | Out_Identity"],
            ),
            section(
                "unit definition",
                "no. | typeName | unitName | act | bias | st | position | "
                "act func | out func | sites",
                units,
            ),
            section("connection definition", "target | site | source:weight", links),
        ]
    )


def run_snns(
    script: str, words: Iterable[object], net: str, inputs: Floats, targets: Floats
) -> Timed:
    """Runs an R script of this folder beside the files that it reads."""
    command = [Path(sys.executable).with_name("Rscript"), Path(__file__).with_name(script), *words]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(Path(__file__).with_name("open_net.R"), folder)
        (folder / "net").write_text(net)
        (folder / "patterns").write_bytes(inputs.tobytes() + targets.tobytes())
        subprocess.run(
            [*map(str, command), str(LEAST_SECONDS)],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            check=True,
        )
        return read_result((folder / "result").read_bytes())


def rsnns(problem: Layered, setup: Setup) -> Timed:
    return run_snns(
        "rsnns.R", arguments(problem), snns_net(problem), problem.inputs, problem.targets
    )


def rsnns_nettalk(problem: Nettalk, setup: Setup) -> Timed:
    rscript = Path(sys.executable).with_name("Rscript")
    script = Path(__file__).with_name("nettalk.R")
    words = [rscript, script, NETTALK_DIR, problem.epochs, problem.rule, *problem.parameters]
    done = subprocess.run([str(word) for word in words], stdout=subprocess.PIPE, check=True)
    loading, epoch, *errors = map(float, done.stdout.split()[-4:])
    return Timed(loading + problem.epochs * epoch, np.array(errors, np.float32))
