"""ONNX Runtime: fixed shapes, every graph optimisation, and buffers that are bound beforehand."""

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from peers import Setup, Timed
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
