"""Self-organising maps, against MiniSom and against their formulas."""

import json
from pathlib import Path

import numpy as np
import pytest
from minisom import MiniSom
from prototype_files import answers, blobs, prototypes, write

MAP = "train x.csv --model som --scaling none --set width=6 --set height=5"


def start_of(plexa, line, width):
    plexa(f"{line} --set method=online --set rate=0 --epochs 1 -o start.plx")
    return prototypes(plexa, "start.plx", width)


def grid_distances(grid, wrap, width=6, height=4):
    row, column = np.divmod(np.arange(width * height), width)
    is_hexagonal = grid == "hexagonal"
    x = column + 0.5 * (row % 2) * is_hexagonal
    dx, dy = abs(x[:, None] - x), abs(row[:, None] - row)
    if wrap == "yes":
        dx, dy = np.minimum(dx, width - dx), np.minimum(dy, height - dy)
    return dx**2 + dy**2 * (0.75 if is_hexagonal else 1)


@pytest.mark.parametrize(("grid", "width"), [("rectangular", 40), ("hexagonal", 3)])
def test_the_map_agrees_with_minisom(plexa, grid, width):
    x, _ = blobs(150, width)
    write("x.csv", x)
    line = f"{MAP} --set grid={grid} --set order=file --set radius=1.5 --set final-radius=0.5"
    peer = MiniSom(6, 5, width, sigma=1.5, learning_rate=0.6, topology=grid)
    peer.get_weights()[:] = start_of(plexa, line, width).reshape(5, 6, -1).swapaxes(0, 1)
    peer.train(x, 2 * len(x))
    plexa(f"{line} --set rate=0.6 --set final-rate=0.2 --epochs 2 -o m.plx")
    expected = peer.get_weights().swapaxes(0, 1).reshape(30, -1)
    np.testing.assert_allclose(prototypes(plexa, "m.plx", width), expected, atol=1e-4)
    got = answers(plexa, "m.plx x.csv")
    assert list(zip(got["column"], got["row"], strict=True)) == [peer.winner(row) for row in x]
    scores = json.loads(plexa("eval m.plx x.csv --json").stdout)
    assert scores["quantisation_error"] == pytest.approx(peer.quantization_error(x), rel=1e-4)
    assert scores["topographic_error"] == pytest.approx(peer.topographic_error(x))


@pytest.mark.parametrize("method", ["online", "batch"])
@pytest.mark.parametrize(
    ("grid", "wrap", "gaps"),
    [("rectangular", "yes", 0), ("hexagonal", "yes", 0.1), ("hexagonal", "no", 0)],
)
def test_an_epoch_follows_the_formula(plexa, method, grid, wrap, gaps):
    x = blobs(100, 4)[0].astype(float)
    x[:, 3][np.random.default_rng(1).random(100) < gaps] = np.nan
    write("x.csv", x)
    line = f"{MAP} --set height=4 --set grid={grid} --set wrap={wrap} --set order=file"
    line += " --set radius=1.2 --set final-radius=1.2 --set final-rate=0.5"
    n_inputs = 5 if gaps else 4  # a flag follows a column with gaps
    w = start_of(plexa, line, n_inputs)[:, :4]
    h = np.exp(-grid_distances(grid, wrap) / (2 * 1.2**2))
    if method == "batch":
        shares = h[np.nansum((x[:, None] - w) ** 2, axis=2).argmin(axis=1)].T
        w = shares @ np.nan_to_num(x) / (shares @ ~np.isnan(x))
    for row in x if method == "online" else []:
        w += 0.5 * h[np.nansum((row - w) ** 2, axis=1).argmin()][:, None] * np.nan_to_num(row - w)
    plexa(f"{line} --set method={method} --epochs 1 -o m.plx")
    np.testing.assert_allclose(prototypes(plexa, "m.plx", n_inputs)[:, :4], w, atol=1e-4)
    distances = np.sqrt(np.nansum((x[:, None] - w) ** 2, axis=2).min(axis=1))
    np.testing.assert_allclose(answers(plexa, "m.plx x.csv")["distance"], distances, atol=1e-4)


def test_the_start_spans_the_principal_plane(plexa):
    x = np.random.default_rng(0).normal(size=(200, 4)) * [1, 5, 0.2, 2.5] + 7
    write("x.csv", x)
    w = start_of(plexa, MAP, 4)
    variances, axes = np.linalg.eigh(np.cov(x.T, bias=True))
    np.testing.assert_allclose(w.mean(axis=0), x.mean(axis=0), atol=1e-4)
    for edge, k in [(w[5] - w[0], -1), (w[24] - w[0], -2)]:
        np.testing.assert_allclose(
            abs(edge), 2 * np.sqrt(variances[k]) * abs(axes[:, k]), atol=1e-3
        )


def test_a_target_only_labels_the_units(plexa):
    x, y = blobs(200, 5)
    write("x.csv", x, y)
    write("bare.csv", x)
    plexa(f"{MAP} --target y -o m.plx")
    plexa(f"{MAP} --ignore y -o plain.plx")
    got = answers(plexa, "m.plx bare.csv")
    assert np.array_equal(got["unit"], answers(plexa, "plain.plx bare.csv")["unit"])
    assert list(got["y"]) == [np.bincount(y[got["unit"] == unit]).argmax() for unit in got["unit"]]
    assert json.loads(plexa("eval m.plx x.csv --json").stdout)["accuracy"] == np.mean(got["y"] == y)
    assert "accuracy" not in json.loads(plexa("eval m.plx bare.csv --json").stdout)
    assert "  width=6\n" in plexa("info m.plx").stdout


@pytest.mark.parametrize("method", ["online", "batch"])
def test_threads_change_no_byte(plexa, method):
    np.save("x.npy", blobs(700, 300)[0])
    line = f"train x.npy --model som --set width=14 --set method={method} --epochs 2"
    for threads in (1, 3):
        plexa(f"{line} --threads {threads} -o {threads}.plx")
    assert Path("1.plx").read_bytes() == Path("3.plx").read_bytes()
