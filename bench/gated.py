"""GRU and LSTM on one thread, in µs: a training step against PyTorch and JAX, and a streamed step
against ONNX Runtime's C API and its own GRU and LSTM operators.

    python bench/gated.py train [--peers pytorch jax]
    python bench/gated.py stream --include DIR --library libonnxruntime.so

It needs the target recurrent, and the peers; `stream` also needs the package onnx.
"""

import argparse
import itertools
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from peers import recurrent as peers

ROOT = Path(__file__).resolve().parents[1]
INPUTS, STEPS = 8, 32


def run(*words: Any) -> str:
    return subprocess.check_output(list(map(str, words)), text=True)


def write_onnx(path: Path, kind: str, units: int) -> None:
    from onnx import TensorProto, helper, numpy_helper, save

    random, states = np.random.default_rng(0), ["h", "c"][: 1 + (kind == "lstm")]
    rows = (2 + len(states)) * units
    shapes = {
        "W": (1, rows, INPUTS),
        "R": (1, rows, units),
        "B": (1, 2 * rows),
        "M": (units, 1),
        "b": (1,),
    }
    weights = [
        numpy_helper.from_array(random.normal(0, 0.1, shape).astype(np.float32), name)
        for name, shape in shapes.items()
    ]
    nexts = [f"next_{name}" for name in states]
    options: dict[str, Any] = {"linear_before_reset": 1} if kind == "gru" else {}
    nodes = [
        helper.make_node(
            kind.upper(),
            ["x", "W", "R", "B", "", *states],
            ["", *nexts],
            hidden_size=units,
            **options,
        ),
        helper.make_node("MatMul", ["next_h", "M"], ["sum"]),
        helper.make_node("Add", ["sum", "b"], ["y"]),
    ]
    inputs, outputs = (
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, [1, 1, w]) for n, w in side.items()]
        for side in (
            {"x": INPUTS, **dict.fromkeys(states, units)},
            {"y": 1, **dict.fromkeys(nexts, units)},
        )
    )
    graph = helper.make_graph(nodes, kind, inputs, outputs, weights)
    save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), path)


def time_streams(options: Any, kind: str, units: int, folder: Path) -> dict[str, float]:
    plexa, model = options.build / "plexa", folder / "m.plx"
    np.savetxt(
        folder / "a.csv", np.random.default_rng(0).normal(size=(200, INPUTS + 1)), delimiter=","
    )
    line = f"--model {kind} --target column{INPUTS + 1} --hidden {units} --set horizon=0"
    line += " --epochs 1 --validation 0 -q -o"
    run(plexa, "train", folder / "a.csv", *line.split(), model)
    run(plexa, "convert", model, folder / "m.c")
    write_onnx(folder / "m.onnx", kind, units)
    cc = ["cc", "-O3", "-march=native", "-I", ROOT / "apps", "-I", folder, "-o", folder / "step"]
    seconds = {"plx_stream_step": float(run(options.build / "bench/recurrent", "stream", model))}
    run(*cc, ROOT / "bench/peers/exported_step.c", folder / "m.c", "-lm")
    seconds["exported C"] = float(run(folder / "step"))
    linking = [options.library, f"-Wl,-rpath,{options.library.parent}", "-lm"]
    run(*cc, "-I", options.include, ROOT / "bench/peers/onnx_step.c", *linking)
    arguments = folder / "m.onnx", INPUTS, units, 1 + (kind == "lstm")
    return {**seconds, "ONNX Runtime": float(run(folder / "step", *arguments))}


def time_training(options: Any, kind: str, units: int) -> dict[str, float]:
    shape = kind, units, INPUTS, STEPS
    seconds = {"Plexa": float(run(options.build / "bench/recurrent", "train", *shape))}
    return seconds | {name: getattr(peers, name)(*shape) for name in options.peers}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["train", "stream"])
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--peers", nargs="*", default=["pytorch", "jax"])
    parser.add_argument("--include", type=Path, help="the folder of onnxruntime_c_api.h")
    parser.add_argument("--library", type=Path, help="ONNX Runtime's shared library")
    options = parser.parse_args()
    if options.job == "stream" and not (options.include and options.library):
        parser.error("stream needs --include and --library")
    for kind, units in itertools.product(["lstm", "gru"], [32, 64]):
        with tempfile.TemporaryDirectory() as folder:
            if options.job == "train":
                seconds = time_training(options, kind, units)
            else:
                seconds = time_streams(options, kind, units, Path(folder))
        cells = "  ".join(f"{name} {1e6 * value:.4g}" for name, value in seconds.items())
        print(f"{kind:4} {units}  {cells}", flush=True)


if __name__ == "__main__":
    main()
