"""A seeded table with every kind of column, for the tests of compression."""

import csv
from pathlib import Path

import numpy as np

NAME = 'site */ "x" ??/'
SITES = ["größe", "%s\\", *(f"s{i}" for i in range(14))]
CLASSES, VALUES = "--target state --ignore load", "--target load --ignore state"
STATES = {"high": 0, "idle": 1, "low": 2}


def write_sensors(name, count, seed):
    random = np.random.default_rng(seed)
    at = np.datetime64("2021-01-01T00:00") + random.integers(10**6, size=count)
    heat, flow = random.normal(20, 5, count).round(2), random.lognormal(size=count).round(3)
    door, site = random.integers(2, size=count), random.zipf(1.6, count) % len(SITES)
    hour = (at - at.astype("datetime64[D]")).astype(int) / 60
    load = (heat - 20) / 3 + 2 * np.tanh(flow) * door + (site == 1) + np.sin(hour / 24 * 2 * np.pi)
    state = np.array(["low", "idle", "high"])[np.digitize(load, [0, 2])]
    cells = [
        at,
        np.where(random.random(count) < 0.05, "", heat),
        flow,
        door,
        np.array(SITES)[site],
        (5e9 + 100 * random.normal(size=count)).round(),
        state,
        (100 + 10 * load).round(3),
    ]
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        header = ["at", "heat", "flow", "door", NAME, "hertz", "state", "load"]
        csv.writer(file).writerows([header, *zip(*cells, strict=True)])


def add_odd_rows(name):
    with Path(name).open("a", encoding="utf-8") as file:
        file.write(",,,,,,low,1\n1900-01-01T00:00,1e9,-1e9,7,new,0,low,1\n")
        file.write(
            "2300-01-01T00:00,-1e30,1e30,-1,s1,1e20,low,1\n2021-03-01T00:00,20,0,0,s1,5e9,low,1\n"
        )
