"""One Adam step of a GRU or an LSTM on 32 sequences, in PyTorch and in compiled JAX: seconds.

Both have a linear output at every step and the squared error, as recurrent.c has.
"""

from typing import Any

import numpy as np

from timing import seconds_per_pass

BATCH, BATCHES = 32, 16


def _batches(inputs: int, steps: int) -> tuple[Any, Any]:
    """Steps come before sequences, as both peers prefer."""
    x = np.sin(np.arange(BATCHES * BATCH * steps * inputs) % 1000 * 0.37, dtype=np.float32)
    x = np.ascontiguousarray(x.reshape(BATCHES, BATCH, steps, inputs).transpose(0, 2, 1, 3))
    return x, np.pad(x[:, :-1, :, :1], [(0, 0), (1, 0), (0, 0), (0, 0)])


def pytorch(kind: str, units: int, inputs: int, steps: int) -> float:
    import torch

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    cells, head = getattr(torch.nn, kind.upper())(inputs, units), torch.nn.Linear(units, 1)
    adam = torch.optim.Adam([*cells.parameters(), *head.parameters()], fused=True)
    batches = list(zip(*map(torch.tensor, _batches(inputs, steps)), strict=True))

    def epoch() -> None:
        for x, y in batches:
            adam.zero_grad()
            torch.nn.functional.mse_loss(head(cells(x)[0]), y).backward()
            adam.step()

    return seconds_per_pass(epoch) / BATCHES


def jax(kind: str, units: int, inputs: int, steps: int) -> float:
    """A whole epoch is one compiled call, and the inputs' products are taken out of the scan."""
    import jax
    import jax.numpy as jnp
    import optax
    from jax.nn import sigmoid

    width, random = units * (4 if kind == "lstm" else 3), np.random.default_rng(0)
    shapes = [(inputs, width), (units, width), (width,), (units,), (units, 1), (1,)]
    weights = [jnp.asarray(random.uniform(-0.1, 0.1, shape), jnp.float32) for shape in shapes]
    adam, batches = optax.adam(1e-3), tuple(map(jnp.asarray, _batches(inputs, steps)))

    def loss(weights: list[Any], x: Any, y: Any) -> Any:
        from_x, from_h, bias, own_bias, head, head_bias = weights

        def lstm(state: Any, sums: Any) -> Any:
            i, f, g, o = jnp.split(sums + state[0] @ from_h, 4, axis=1)
            c = sigmoid(f) * state[1] + sigmoid(i) * jnp.tanh(g)
            h = sigmoid(o) * jnp.tanh(c)
            return (h, c), h

        def gru(h: Any, sums: Any) -> Any:
            (xr, xz, xn), (hr, hz, hn) = jnp.split(sums, 3, 1), jnp.split(h @ from_h, 3, 1)
            n = jnp.tanh(xn + sigmoid(xr + hr) * (hn + own_bias))
            h = n + sigmoid(xz + hz) * (h - n)
            return h, h

        zeros = jnp.zeros((BATCH, units))
        cell, start = (lstm, (zeros, zeros)) if kind == "lstm" else (gru, zeros)
        outputs = jax.lax.scan(cell, start, x @ from_x + bias)[1]
        return jnp.mean((outputs @ head + head_bias - y) ** 2)

    def step(state: Any, batch: Any) -> Any:
        changes, moments = adam.update(jax.grad(loss)(state[0], *batch), state[1])
        return (optax.apply_updates(state[0], changes), moments), None

    epoch = jax.jit(lambda state, batches: jax.lax.scan(step, state, batches)[0])
    start = weights, adam.init(weights)
    return seconds_per_pass(lambda: jax.block_until_ready(epoch(start, batches))) / BATCHES
