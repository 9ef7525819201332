"""Response maps. Each peer gets the folded filters, and counts with the fastest of its layouts: a
convolution or a product with unrolled patches, over the frame or strips that stay in cache."""

from collections.abc import Callable, Iterable
from functools import partial
from time import perf_counter

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from peers import Setup, Timed
from problems import Floats
from scan_problems import BIAS, SIDE, Frame, N
from timing import seconds_per_pass

Scorer = Callable[[Floats], Floats]  # from experts x lines x columns of pixels, to their maps
STRIPS = (10, 47, 470)  # lines of the map


def band(count: int) -> Floats:
    """A row times this gives the sums of its runs of SIDE cells."""
    ones = np.ones((count, count - SIDE + 1), np.float32)
    return np.triu(np.tril(ones), 1 - SIDE)


def in_strips(problem: Frame, make: Callable[[int], Scorer], lines: int) -> Callable[[], Floats]:
    score, maps = make(lines + SIDE - 1), np.zeros(problem.map_shape, np.float32)

    def frame() -> Floats:
        pixels = problem.pixels.take(problem.places) if problem.map_side else problem.pixels[None]
        regions = np.subtract(pixels, 128, dtype=np.float32)
        for y in range(0, maps.shape[1], lines):
            maps[:, y : y + lines] = score(regions[:, y : y + lines + SIDE - 1])
        return maps

    return frame


def least_seconds(frame: Callable[[], Floats]) -> float:
    times: list[float] = []
    while len(times) < 2 or sum(times) < 0.02:
        start = perf_counter()
        frame()
        times.append(perf_counter() - start)
    return min(times)


def time_fastest(problem: Frame, layouts: Iterable[Callable[[int], Scorer]]) -> Timed:
    strips = (problem.map_side,) if problem.map_side else STRIPS
    frames = [in_strips(problem, make, lines) for make in layouts for lines in strips]
    best = min(frames, key=least_seconds)
    return Timed(seconds_per_pass(best), best())


def numpy(problem: Frame, setup: Setup) -> Timed:
    from threadpoolctl import threadpool_limits

    sums = band(problem.places.shape[2])
    first, second = -problem.filters, -problem.weights[2][:, None]

    def score(x: Floats) -> Floats:
        mean, squares = (sums.T @ part @ sums for part in (x, x * x))
        length = np.sqrt(squares - mean * mean / N)
        columns = sliding_window_view(x, length.shape[1:], axis=(1, 2)).reshape(len(x), N, -1)
        hidden = 1 / (1 + np.exp(first @ columns / length.reshape(len(x), 1, -1) - BIAS))
        maps: Floats = (1 / (1 + np.exp(second @ hidden - BIAS))).reshape(length.shape)
        return maps

    with threadpool_limits(setup.threads):
        return time_fastest(problem, [lambda _: score])


def pytorch(problem: Frame, setup: Setup) -> Timed:
    import torch

    from peers.pytorch import prepare

    prepare(setup)
    count = problem.n_experts
    first, second = torch.from_numpy(problem.filters), torch.from_numpy(problem.weights[2][:, None])
    filters, bias = first.view(-1, 1, SIDE, SIDE), torch.tensor(BIAS)

    def make(lines: int, unrolls: bool) -> Scorer:
        down = torch.from_numpy(band(lines).T.copy())

        def score(pixels: Floats) -> Floats:
            x = torch.from_numpy(pixels)
            moments = (down @ torch.stack([x, x * x])).unfold(3, SIDE, 1).sum(4)
            factor = moments[1].addcmul_(moments[0], moments[0], value=-1 / N).rsqrt_()
            if unrolls:
                columns = x.unfold(1, factor.shape[1], 1).unfold(2, factor.shape[2], 1)
                sums = torch.bmm(first, columns.reshape(count, N, -1))
            else:
                sums = torch.conv2d(x[None], filters, groups=count).view(count, first.shape[1], -1)
            hidden = torch.addcmul(bias, sums, factor.view(count, 1, -1), out=sums).sigmoid_()
            maps: Floats = torch.baddbmm(bias, second, hidden).sigmoid_().view_as(factor).numpy()
            return maps

        return score

    with torch.inference_mode():
        return time_fastest(problem, [partial(make, unrolls=each) for each in (False, True)])


def onnx_graph(problem: Frame, lines: int, pools: bool) -> bytes:
    from onnx import TensorProto, helper, numpy_helper

    count, columns = problem.n_experts, problem.places.shape[2]
    cells = (lines - SIDE + 1) * (columns - SIDE + 1)
    constants = {
        "filters": problem.filters.reshape(-1, 1, SIDE, SIDE) / np.float32(SIDE),
        "second": problem.weights[2][:, None],
        "bias": np.array(BIAS, np.float32),
        "by_unit": np.array([count, problem.n_hidden, cells]),
        "by_expert": np.array([count, 1, cells]),
    }
    node = helper.make_node
    nodes = [node("Mul", ["x", "x"], ["xx"])]
    for part in ("x", "xx"):
        if pools:
            nodes += [
                node("AveragePool", [part], [f"{part}_down"], kernel_shape=[SIDE, 1]),
                node("AveragePool", [f"{part}_down"], [f"{part}_mean"], kernel_shape=[1, SIDE]),
            ]
        else:
            constants |= {"down": band(lines).T / SIDE, "across": band(columns) / SIDE}
            nodes += [
                node("MatMul", ["down", part], [f"{part}_down"]),
                node("MatMul", [f"{part}_down", "across"], [f"{part}_mean"]),
            ]
    nodes += [
        node("Mul", ["x_mean", "x_mean"], ["squared_mean"]),
        node("Sub", ["xx_mean", "squared_mean"], ["variance"]),
        node("Sqrt", ["variance"], ["deviation"]),
        node("Reciprocal", ["deviation"], ["factor"]),
        node("Reshape", ["factor", "by_expert"], ["factors"]),
        node("Conv", ["x", "filters"], ["planes"], group=count),
        node("Reshape", ["planes", "by_unit"], ["sums"]),
        node("Mul", ["sums", "factors"], ["scaled"]),
        node("Add", ["scaled", "bias"], ["biased"]),
        node("Sigmoid", ["biased"], ["hidden"]),
        node("MatMul", ["second", "hidden"], ["total"]),
        node("Add", ["total", "bias"], ["last"]),
        node("Sigmoid", ["last"], ["maps"]),
    ]
    graph = helper.make_graph(
        nodes,
        "experts",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, count, lines, columns])],
        [helper.make_tensor_value_info("maps", TensorProto.FLOAT, [count, 1, cells])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    serialised: bytes = model.SerializeToString()
    return serialised


def onnx_runtime(problem: Frame, setup: Setup) -> Timed:
    import onnxruntime

    levels = onnxruntime.GraphOptimizationLevel

    def make(lines: int, pools: bool, level: int) -> Scorer:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.graph_optimization_level = setup.threads, level
        options.add_session_config_entry("session.set_denormal_as_zero", "1")
        session = onnxruntime.InferenceSession(
            onnx_graph(problem, lines, pools), options, providers=["CPUExecutionProvider"]
        )

        def score(x: Floats) -> Floats:
            maps: Floats = session.run(None, {"x": x[None]})[0]
            return maps.reshape(len(x), lines - SIDE + 1, -1)

        return score

    # The highest level turns convolutions to a blocked layout, which need not be the faster.
    layouts = [
        partial(make, pools=pools, level=level)
        for pools in (False, True)
        for level in (levels.ORT_ENABLE_EXTENDED, levels.ORT_ENABLE_ALL)
    ]
    return time_fastest(problem, layouts)
