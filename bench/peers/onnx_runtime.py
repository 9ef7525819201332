"""ONNX Runtime: fixed shapes, every graph optimisation, and buffers that are bound beforehand."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from peers import Setup, Timed
from peers.native import read_result
from problems import Layered
from timing import seconds_per_pass

# All patterns are quicker in pieces that stay in the cache.
PIECE = 1024


def logistic_net(problem: Layered, rows: int) -> bytes:
    nodes, constants = [], []
    for n, weights in enumerate(problem.weights):
        constants += [
            numpy_helper.from_array(weights, f"w{n}"),
            numpy_helper.from_array(np.zeros_like(weights[0]), f"b{n}"),
        ]
        nodes += [
            helper.make_node("Gemm", [f"y{n}", f"w{n}", f"b{n}"], [f"z{n}"]),
            helper.make_node("Sigmoid", [f"z{n}"], [f"y{n + 1}"]),
        ]
    first, last = (
        helper.make_tensor_value_info(f"y{n}", TensorProto.FLOAT, [rows, problem.sizes[n]])
        for n in (0, len(problem.weights))
    )
    graph = helper.make_graph(nodes, "net", [first], [last], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return model.SerializeToString()


def recall(problem: Layered, setup: Setup) -> Timed:
    rows = min(problem.batch, PIECE * setup.threads, problem.count)
    while problem.count % rows:
        rows -= 1
    return time_session(logistic_net(problem, rows), rows, problem, setup)


def recall_in_c(problem: Layered, setup: Setup) -> Timed:
    """It needs conda-forge's onnxruntime-cpp beside this Python."""
    here, prefix = Path(__file__).parent, Path(sys.prefix)
    headers = prefix / "include/onnxruntime/core/session"
    library = (prefix / "lib/libonnxruntime.so").resolve(strict=True)
    with tempfile.TemporaryDirectory() as folder:
        program, net = Path(folder, "row"), Path(folder, "net.onnx")
        net.write_bytes(logistic_net(problem, 1))
        flags = ["-O2", f"-I{headers}", f"-I{here.parents[1]}/apps", f"-Wl,-rpath,{library.parent}"]
        subprocess.run(["cc", *flags, here / "onnx_row.c", library, "-o", program], check=True)
        shape = map(str, (problem.count, problem.sizes[0], problem.sizes[-1]))
        command = [str(program), str(net), f"y{len(problem.weights)}", *shape]
        return read_result(subprocess.check_output(command, input=problem.inputs.tobytes()))


def time_session(net: bytes, rows: int, problem: Layered, setup: Setup) -> Timed:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = setup.threads
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    session = onnxruntime.InferenceSession(net, options, providers=["CPUExecutionProvider"])
    outputs = np.zeros_like(problem.targets)
    bindings, last = [], f"y{len(problem.weights)}"
    for first in range(0, problem.count, rows):
        x, y = problem.inputs[first : first + rows], outputs[first : first + rows]
        binding = session.io_binding()
        binding.bind_input("y0", "cpu", 0, np.float32, x.shape, x.ctypes.data)
        binding.bind_output(last, "cpu", 0, np.float32, y.shape, y.ctypes.data)
        bindings.append(binding)

    def run() -> None:
        for binding in bindings:
            session.run_with_iobinding(binding)

    return Timed(seconds_per_pass(run), outputs)
