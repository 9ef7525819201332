"""Writes pump.csv and pump-held-out.csv: the simulated sensors of a pump, and its state."""

import csv

import numpy as np


def write_readings(path: str, count: int, seed: int) -> None:
    random = np.random.default_rng(seed)
    state = random.choice(["normal", "blocked", "worn"], count, p=[0.6, 0.2, 0.2])
    mode = random.choice(["eco", "full"], count)
    is_blocked, is_worn = state == "blocked", state == "worn"
    speed = np.where(mode == "eco", 0.6, 1) * random.normal(1, 0.08, count)
    current = 2.4 * speed**2 * np.where(is_blocked, 1.3, 1) * random.normal(1, 0.06, count)
    vibration = speed * np.where(is_worn, 2.6, 1) * random.lognormal(0, 0.22, count)
    heat = 24 + 9 * current + 6 * is_worn + random.normal(0, 3, count)
    columns = mode, (2900 * speed).astype(int), current.round(2), vibration.round(2), heat.round(1)
    with open(path, "w", newline="") as file:
        rows = csv.writer(file, lineterminator="\n")
        rows.writerow(["mode", "rpm", "amperes", "vibration", "celsius", "state"])
        rows.writerows(zip(*columns, state, strict=True))


if __name__ == "__main__":
    write_readings("pump.csv", 600, 1)
    write_readings("pump-held-out.csv", 200, 2)
