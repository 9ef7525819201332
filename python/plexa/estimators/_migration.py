"""Opens the MLP estimators that release 0.1.0 pickled, whose weights were all in `model_`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._stored import Stored
from ._perceptron import Cache, Optimizer

# The layout of plx_trainer_save_state: the steps, the scalars, and each set of moments in panels.
N_SCALARS, PANEL = 12, 16

Layers = tuple[list[NDArray[Any]], list[NDArray[Any]]]


def _layers(stored: Stored, prefix: str, outputs: Any) -> Layers:
    depths = range(stored.description["net"]["bundles"])
    coefs = [stored[f"{prefix}.bundle{n}"] for n in depths]
    biases = [stored[f"{prefix}.biases"][stored[f"bundle{n}.targets"]] for n in depths]
    return [*coefs[:-1], coefs[-1][:, outputs]], [*biases[:-1], biases[-1][outputs]]


def _in_panels(weights: NDArray[Any]) -> NDArray[Any]:
    padded = np.pad(weights, [(0, -size % PANEL) for size in weights.shape])
    return padded.reshape(len(padded), -1, PANEL).swapaxes(0, 1)


def _optimizer(stored: Stored, outputs: Any) -> Optimizer:
    training = stored.description["training"]
    parts = [np.array([training["steps"]], np.uint64), np.zeros(N_SCALARS)]
    for n in range(training["states"]):
        coefs, biases = _layers(stored, f"state{n}", outputs)
        parts += [np.zeros(len(coefs[0]), np.float32), *biases, *map(_in_panels, coefs)]
    state = np.frombuffer(b"".join(part.tobytes() for part in parts), np.uint8)
    return Optimizer(training["rule"], training["settings"]["rate"], training["steps"], state)


def _fitted(state: dict[str, Any]) -> dict[str, Any]:
    """Two classes keep their two outputs, so that `coefs_` is what it was."""
    model = state.pop("model_")
    stored, is_classifier = model._stored(), "classes_" in state
    pipeline, training = stored.description["pipeline"], stored.description["training"]
    outputs: Any = slice(None)
    if is_classifier:
        outputs = [model.targets[0].labels.index(str(label)) for label in state["classes_"]]
    coefs, intercepts = _layers(stored, "weights", outputs)
    found = {
        "coefs_": coefs,
        "intercepts_": intercepts,
        "n_layers_": len(coefs) + 1,
        "n_outputs_": len(intercepts[-1]),
        "out_activation_": "softmax" if is_classifier else "identity",
        "t_": training["epoch"] * training["count"],
        "validation_scores_": None,
        "best_validation_score_": None,
        "_no_improvement_count": 0,
        "_cache": Cache(),
        "_origin": (model, [array.copy() for array in (*coefs, *intercepts)]),
    }
    if pipeline["scaling"] != "none":
        columns = pipeline["features"] + ([] if is_classifier else pipeline["targets"])
        found["_scaling"] = tuple(np.array([c[k] for c in columns]) for k in ("center", "scale"))
    if training["rule"] in ("adam", "momentum"):
        found["_optimizer"] = _optimizer(stored, outputs)
    return found


def migrated(state: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """Today's attributes. That release's "sgd" had plain momentum."""
    state = defaults | {"nesterovs_momentum": False} | state
    fitted = _fitted(state) if "model_" in state else {}
    return state | fitted
