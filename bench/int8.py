"""Times `recall` in int8 on one thread, beside ONNX Runtime and OpenVINO in float32 and int8.

    python bench/int8.py [--plexa build/plexa]

All go from floats to floats. The peers' int8 net is ONNX Runtime's static quantisation.
"""

import argparse
import json
import logging
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from onnxruntime import quantization

from peers import Setup, Timed
from peers.onnx_runtime import logistic_net, time_session
from peers.openvino_recall import PIECES, time_requests
from problems import Layered

PROBLEM = Layered((128, 128, 128), 16_384, 16_384)


class Rows(quantization.CalibrationDataReader):
    def __init__(self, count: int) -> None:
        self.pieces = iter(np.split(PROBLEM.inputs[:4096], 4096 // count))

    def get_next(self) -> Any:
        return None if (piece := next(self.pieces, None)) is None else {"y0": piece}


def quantised(rows: int) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        before, after = Path(folder, "a.onnx"), Path(folder, "b.onnx")
        before.write_bytes(logistic_net(PROBLEM, rows))
        unsigned = quantization.QuantType.QUInt8
        quantization.quantize_static(before, after, Rows(rows), activation_type=unsigned)
        return after.read_bytes()


def in_onnx_runtime(net: bytes, rows: int) -> Timed:
    return time_session(net, rows, PROBLEM, Setup(1, Path()))


def in_openvino(net: bytes, rows: int) -> Timed:
    return time_requests(net, rows, PROBLEM, Setup(1, Path()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--plexa", type=Path, default=Path("build/plexa"))
    plexa = parser.parse_args().plexa
    logging.disable(logging.WARNING)
    onnxruntime.set_default_logger_severity(3)
    print("| program | precision | GCPS | error of the outputs, RMS |\n|---|---|---|---|")
    for precision, workload in ("float32", "recall"), ("int8", "recall-int8"):
        nets = {
            n: quantised(n) if precision == "int8" else logistic_net(PROBLEM, n) for n in PIECES
        }
        for name, run in ("ONNX Runtime", in_onnx_runtime), ("OpenVINO", in_openvino):
            best = min((run(net, rows) for rows, net in nets.items()), key=lambda t: t.seconds)
            error = np.sqrt(np.mean((best.answer - PROBLEM.first_outputs) ** 2))
            print(f"| {name} | {precision} | {PROBLEM.rate(best.seconds):.1f} | {error:.1e} |")
        done = subprocess.check_output([plexa, "bench", workload, "--threads", "1", "--json"])
        report = json.loads(done)
        print(f"| Plexa | {precision} | {report['rate']:.1f} | {report['error']:.1e} |", flush=True)


if __name__ == "__main__":
    main()
