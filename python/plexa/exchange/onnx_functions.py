"""Plexa's unit functions as ONNX nodes, after src/math/activations.h, layers.h and joins.h."""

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


def _over_rms(x: Value) -> Value:
    return x / ((x * x).reduce("Mean", 1, keep=True) + 1e-5).then("Sqrt")


def _node(operator: str, *constants: float) -> Function:
    return lambda x: x.then(operator, *constants)


def _test(operator: str, limit: float) -> Function:
    return lambda x: x.test(operator, limit)


def _same(x: Value) -> Value:
    return x


# Of the gathered input plus the bias.
BIASED: dict[str, Function] = {
    "identity": _same,
    "logistic": _node("Sigmoid"),
    "centred_logistic": lambda x: x.then("Sigmoid") - 0.5,
    # Runtimes cut Sigmoid off just above 0, and a large x would magnify that.
    "silu": lambda x: x / ((-x).then("Exp") + 1),
    "gelu": lambda x: x * ((x * 0.5**0.5).then("Erf") * 0.5 + 0.5),
    "elu": _node("Elu"),
    "softplus": _node("Softplus"),
    "exp": _exp,
    "tanh": _node("Tanh"),
    "relu": _node("Relu"),
    "leaky_relu": lambda x: x.then("LeakyRelu", alpha=0.01),
    "sine": _node("Sin"),
    "cosine": _node("Cos"),
    "slow_sine": lambda x: (x * 0.1).then("Sin"),
    "raised_sine": lambda x: x.then("Sin") * 0.5 + 0.5,
    "raised_cosine": lambda x: x.then("Cos") * 0.5 + 0.5,
    "half_tanh": lambda x: (x.then("Clip", -9, 9) * 0.5).then("Tanh"),
    "elliott": _node("Softsign"),
    "raised_elliott": lambda x: x.then("Softsign") * 0.5 + 0.5,
    "stepwise_tanh": _stepwise,
    "stepwise_logistic": lambda x: _stepwise(x * 0.5) * 0.5 + 0.5,
    "gaussian": lambda x: (x * x * -0.5).then("Exp"),
    "signed_gaussian": lambda x: (x * x * -0.5).then("Exp") * 2 - 1,
    "negative_exp": lambda x: _exp(-x),
    "ramp": _node("Clip", 0, 1),
    "signed_ramp": _node("Clip", -1, 1),
    "wide_ramp": _node("Clip", -300, 300),
    "threshold": _test("GreaterOrEqual", 0),
    "signed_threshold": lambda x: x.test("GreaterOrEqual", 0) * 2 - 1,
    "multiquadratic": _node("Sqrt"),
}

# Of the gathered input alone.
UNBIASED: dict[str, Function] = {
    "sum": _same,
    "step": _test("Greater", 0),
    "signum": lambda s: s.test("Greater", 0) * 2 - 1,
    "signum0": _node("Sign"),
    "at_least_1": _test("GreaterOrEqual", 1),
    "at_least_2": _test("GreaterOrEqual", 2),
    "at_most_0": _test("LessOrEqual", 0),
    "below_0": _test("Less", 0),
    "exactly_1": lambda s: s.test("Greater", 0.8) * s.test("Less", 1.2),
    "root": _node("Sqrt"),
}

# Of the gathered input and the bias, apart.
MIXED: dict[str, Callable[[Value, Floats], Value]] = {
    "gain": lambda s, b: s * b,
    "perceptron": lambda s, b: s.test("GreaterOrEqual", b),
    "rbf_gaussian": lambda s, b: _exp(s * -b),
    "thin_plate": _thin_plate,
}

# Of a whole layer's gathered inputs plus their biases.
LAYERS: dict[str, Function] = {
    "softmax": lambda x: x.then("Softmax", axis=1),
    "layer_norm": lambda x: _over_rms(x - x.reduce("Mean", 1, keep=True)),
}

OUTPUTS: dict[str, Function] = {
    "identity": _same,
    "clip_01": _node("Clip", 0, 1),
    "clip_11": _node("Clip", -1, 1),
    "threshold": _test("GreaterOrEqual", 0.5),
}

# How a site reduces its links, and what it does then.
SITES: dict[str, tuple[str, Function]] = {
    "sum": ("Sum", _same),
    "pi": ("Prod", _same),
    "product": ("Prod", _same),
    "max": ("Max", _same),
    "min": ("Min", _same),
    "at-least-1": ("Sum", UNBIASED["at_least_1"]),
    "at-least-2": ("Sum", UNBIASED["at_least_2"]),
    "at-most-0": ("Sum", UNBIASED["at_most_0"]),
    "reciprocal": ("Sum", lambda s: s.then("Equal", 0).then("Where", s, s.then("Reciprocal"))),
}
