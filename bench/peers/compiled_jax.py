"""JAX, with a whole epoch compiled and the nets side by side. gpu.py uses this file by itself."""

from collections.abc import Callable
from itertools import pairwise
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from peers import Setup, Timed
    from problems import Members

Tree = Any  # lists and tuples of arrays


def adam_epoch(
    sizes: tuple[int, ...], inputs: Any, targets: Any, batch: int, n_nets: int
) -> Callable[[], Any]:
    """ReLU nets, each with its own order of rows. A call gives each step's squared error."""
    import jax
    import jax.numpy as jnp
    import optax

    inputs, targets = jnp.asarray(inputs), jnp.asarray(targets)
    adam = optax.adam(1e-3, b2=0.95)

    def error(layers: Tree, rows: Any) -> Any:
        values = inputs[rows]
        for weights, biases in layers[:-1]:
            values = jax.nn.relu(values @ weights + biases)
        return jnp.square(values @ layers[-1][0] + layers[-1][1] - targets[rows]).mean()

    def step(net: Tree, rows: Any) -> Tree:
        loss, gradient = jax.value_and_grad(error)(net[0], rows)
        change, moments = adam.update(gradient, net[1])
        return (optax.apply_updates(net[0], change), moments), loss

    def start(key: Any) -> Tree:
        draw = jax.nn.initializers.glorot_uniform()
        layers = [(draw(key, shape), jnp.zeros(shape[1])) for shape in pairwise(sizes)]
        order = jax.random.permutation(key, len(inputs)).reshape(-1, batch)
        return (layers, adam.init(layers)), order

    def scan(net: Tree, order: Any) -> Tree:
        return jax.lax.scan(step, net, order, unroll=1 if jax.default_backend() == "cpu" else 16)

    nets, orders = jax.vmap(start)(jax.random.split(jax.random.key(1), n_nets))
    run = jax.jit(jax.vmap(scan), donate_argnums=0)

    def epoch() -> Any:
        nonlocal nets
        nets, losses = run(nets, orders)
        return losses

    return epoch


def members(problem: "Members", setup: "Setup") -> "Timed":
    """XLA sizes its pool by the cores that the process may use when it starts."""
    import os

    import numpy as np

    from peers import Timed
    from timing import seconds_per_pass

    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[: setup.threads])
    try:
        epoch = adam_epoch(problem.sizes, problem.inputs, problem.targets, problem.batch, 1)
        seconds = seconds_per_pass(lambda: epoch().block_until_ready())
        return Timed(seconds, np.asarray(epoch()))
    finally:
        os.sched_setaffinity(0, cores)
