"""OpenVINO in float32, with a request for each piece whose buffers are bound beforehand."""

import numpy as np
import openvino

from peers import Setup, Timed
from peers.onnx_runtime import logistic_net
from problems import Layered
from timing import seconds_per_pass

PIECES = 256, 1024  # rows a call; the better counts


def time_requests(net: bytes, rows: int, problem: Layered, setup: Setup) -> Timed:
    core, outputs, requests = openvino.Core(), np.zeros_like(problem.targets), []
    settings = {"INFERENCE_NUM_THREADS": setup.threads, "INFERENCE_PRECISION_HINT": "f32"}
    compiled = core.compile_model(core.read_model(net), "CPU", settings)
    for first in range(0, problem.count, rows):
        requests.append(request := compiled.create_infer_request())
        request.set_input_tensor(openvino.Tensor(problem.inputs[first : first + rows], True))
        request.set_output_tensor(openvino.Tensor(outputs[first : first + rows], True))
    return Timed(seconds_per_pass(lambda: [r.infer(share_outputs=True) for r in requests]), outputs)


def recall(problem: Layered, setup: Setup) -> Timed:
    runs = (time_requests(logistic_net(problem, rows), rows, problem, setup) for rows in PIECES)
    return min(runs, key=lambda timed: timed.seconds)
