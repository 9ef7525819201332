"""Plexa's unit functions as ONNX nodes, after src/math/transfers.h and joins.h."""

from collections.abc import Callable

from .._arguments import Floats
from .onnx_graph import Value

Function = Callable[[Value], Value]


def _stepwise(x: Value) -> Value:
    knots, values = (0.0, 0.549306, 1.472219, 2.646653), (0.0, 0.5, 0.9, 0.99)
    y = (x.test("GreaterOrEqual", knots[3]) - x.test("Less", -knots[3])) * (1 - values[3])
    for i in range(3):
        piece = x.then("Abs").then("Clip", knots[i], knots[i + 1]) - knots[i]
        y += piece * x.then("Sign") * ((values[i + 1] - values[i]) / (knots[i + 1] - knots[i]))
    return y


def _exp(x: Value) -> Value:
    """Plexa's stops at the largest float."""
    return x.then("Exp").then("Clip", 0, 3.4028234e38)


def _thin_plate(s: Value, b: Floats) -> Value:
    curve = s * (b * b) * (s.then("Sqrt") * b).then("Log")
    return s.then("Equal", 0).then("Where", s, curve)


def _node(operator: str, *constants: float) -> Function:
    return lambda x: x.then(operator, *constants)


def _test(operator: str, limit: float) -> Function:
    return lambda x: x.test(operator, limit)


def _same(x: Value) -> Value:
    return x


# Of the gathered input plus the bias.
BIASED: dict[str, Function] = {
    **dict.fromkeys(["identity", "softmax"], _same),
    **dict.fromkeys(["logistic", "logistic-table", "uninhibited-logistic"], _node("Sigmoid")),
    **dict.fromkeys(["centred-logistic", "tacoma"], lambda x: x.then("Sigmoid") - 0.5),
    "tanh": _node("Tanh"),
    "relu": _node("Relu"),
    "leaky-relu": lambda x: x.then("LeakyRelu", alpha=0.01),
    "sine": _node("Sin"),
    "cosine": _node("Cos"),
    "slow-sine": lambda x: (x * 0.1).then("Sin"),
    "raised-sine": lambda x: x.then("Sin") * 0.5 + 0.5,
    "raised-cosine": lambda x: x.then("Cos") * 0.5 + 0.5,
    "half-tanh": lambda x: (x.then("Clip", -9, 9) * 0.5).then("Tanh"),
    "elliott": _node("Softsign"),
    "raised-elliott": lambda x: x.then("Softsign") * 0.5 + 0.5,
    "stepwise-tanh": _stepwise,
    "stepwise-logistic": lambda x: _stepwise(x * 0.5) * 0.5 + 0.5,
    "gaussian": lambda x: (x * x * -0.5).then("Exp"),
    "signed-gaussian": lambda x: (x * x * -0.5).then("Exp") * 2 - 1,
    "negative-exp": lambda x: _exp(-x),
    "ramp": _node("Clip", 0, 1),
    "signed-ramp": _node("Clip", -1, 1),
    "wide-ramp": _node("Clip", -300, 300),
    "threshold": _test("GreaterOrEqual", 0),
    "signed-threshold": lambda x: x.test("GreaterOrEqual", 0) * 2 - 1,
    "rbf-multiquadratic": _node("Sqrt"),
}

# Of the gathered input alone.
UNBIASED: dict[str, Function] = {
    **dict.fromkeys(["sum", "product", "min-plus", "component"], _same),
    "step": _test("Greater", 0),
    "signum": lambda s: s.test("Greater", 0) * 2 - 1,
    "signum0": _node("Sign"),
    "at-least-1": _test("GreaterOrEqual", 1),
    "at-least-2": _test("GreaterOrEqual", 2),
    "at-most-0": _test("LessOrEqual", 0),
    "below-0": _test("Less", 0),
    "exactly-1": lambda s: s.test("Greater", 0.8) * s.test("Less", 1.2),
    "euclid": _node("Sqrt"),
}

# Of the gathered input and the bias, apart.
MIXED: dict[str, Callable[[Value, Floats], Value]] = {
    "gain": lambda s, b: s * b,
    "perceptron": lambda s, b: s.test("GreaterOrEqual", b),
    "rbf-gaussian": lambda s, b: _exp(s * -b),
    "rbf-thin-plate": _thin_plate,
}

OUTPUTS: dict[str, Function] = {
    "identity": _same,
    "clip-01": _node("Clip", 0, 1),
    "clip-11": _node("Clip", -1, 1),
    "threshold": _test("GreaterOrEqual", 0.5),
}

# How a site reduces its links, and what it does then.
SITES: dict[str, tuple[str, Function]] = {
    "sum": ("Sum", _same),
    "pi": ("Prod", _same),
    "product": ("Prod", _same),
    "max": ("Max", _same),
    "min": ("Min", _same),
    **{name: ("Sum", UNBIASED[name]) for name in ("at-least-1", "at-least-2", "at-most-0")},
    "reciprocal": ("Sum", lambda s: s.then("Equal", 0).then("Where", s, s.then("Reciprocal"))),
}
