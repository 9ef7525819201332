"""Draws the scenes of docs/guides/models.md into the current folder. It needs NumPy and Pillow."""

import numpy as np
from PIL import Image


def draw_scene(name: str, seed: int, rows: int) -> None:
    """Rings among discs, bars, crosses and hooks, under uneven light and noise."""
    random = np.random.default_rng(seed)
    y, x = np.mgrid[: 24 * rows + 8, :392]
    ink = np.zeros(x.shape)
    rings = ["x,y"]
    for cell in range(16 * rows):
        across, down = 16 + 24 * np.array([cell % 16, cell // 16]) + random.integers(-4, 5, 2)
        turn, size = random.uniform(0, 2 * np.pi), random.uniform(4, 5)
        z = (x - across + 1j * (y - down)) * np.exp(1j * turn)
        u, v = abs(z.real), abs(z.imag)
        distances = [
            abs(abs(z) - size),
            abs(z) - size,
            np.maximum(abs(u - size), v - size),
            np.maximum(np.minimum(u, v), np.maximum(u, v) - size),
            np.maximum(abs(abs(z) - size), z.real - 1),
        ]
        shape = random.integers(len(distances))
        ink += random.uniform(0.25, 0.8) * np.clip(1.3 - distances[shape], 0, 1)
        if shape == 0:
            rings.append(f"{across},{down}")
    light = 150 + 80 * np.sin(x / 90 + y / 130 + seed)
    pixels = light * (1 - ink) + random.normal(0, 2.5, x.shape)
    Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(f"{name}.png", optimize=True)
    with open(f"{name}.csv", "w") as file:
        print(*rings, sep="\n", file=file)


if __name__ == "__main__":
    draw_scene("rings", seed=1, rows=12)
    draw_scene("rings-held-out", seed=4, rows=7)
