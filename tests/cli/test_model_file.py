"""The .plx file as other programs see it, and files of each format version."""

import csv
import io
import json
import zlib
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open

FIXTURES = Path(__file__).parents[1] / "formats" / "fixtures"


def encode(column, cell):
    if "categories" in column:
        units = [cell == category for category in column["categories"]]
    else:
        units = [((float(cell) if cell else column["fill"]) - column["center"]) * column["scale"]]
    return units + [not cell] * column["flags_missing"]


def answers_by_the_manual(path, table):
    """What docs/developers/model-file.md says that a ReLU perceptron's file means."""
    with safe_open(path, "numpy") as file:
        model = json.loads(file.get_tensor("model").tobytes())
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    features, target = model["pipeline"]["features"], model["pipeline"]["targets"][0]
    rows = csv.DictReader(io.StringIO(Path(table).read_text()))
    values = np.array([sum((encode(f, row[f["name"]]) for f in features), []) for row in rows])
    for n in range(model["net"]["bundles"]):
        biases = tensors["weights.biases"][tensors[f"bundle{n}.targets"]]
        values = (np.maximum(values, 0) if n else values) @ tensors[f"weights.bundle{n}"] + biases
    if "categories" in target:
        return np.exp(values) / np.exp(values).sum(axis=1, keepdims=True)
    return values / target["scale"] + target["center"]


def assert_answers_follow_the_manual(plexa, path, table):
    wanted = answers_by_the_manual(path, table)
    _, *rows = csv.reader(io.StringIO(plexa("predict", path, table).stdout))
    answers = np.array([row[-wanted.shape[1] :] for row in rows], dtype=float)
    np.testing.assert_allclose(answers, wanted, rtol=1e-5, atol=1e-5, equal_nan=False)


@pytest.mark.parametrize("target", ["side", "height"])
def test_safetensors_reads_a_new_file(plexa, write_table, target):
    write_table("a.csv")
    plexa(f"train a.csv --target {target} --hidden 21,17 --epochs 5 --validation 0.2")
    assert_answers_follow_the_manual(plexa, "a.plx", "a.csv")
    content = Path("a.plx").read_bytes()
    assert int.from_bytes(content[-4:], "little") == zlib.crc32(content[:-4])


def test_a_version_1_file_answers_and_trains_on(plexa):
    path, table = FIXTURES / "v1-mlp.plx", FIXTURES / "v1-mlp.csv"
    assert_answers_follow_the_manual(plexa, path, table)
    curve = plexa("info --curve", path).stdout
    plexa("train --epochs 5 -o more.plx --from", path, table)
    longer = plexa("info --curve more.plx").stdout
    assert longer.startswith(curve) and len(longer.splitlines()) == 1 + 20 + 5


def test_a_model_is_not_data(plexa):
    assert "is a model" in plexa("train --target y", FIXTURES / "v1-mlp.plx", status=1).stderr


@pytest.mark.parametrize("line", ["info a.plx", "predict a.plx a.csv", "eval a.plx a.csv"])
def test_a_damaged_file_is_refused(plexa, line):
    content = bytearray((FIXTURES / "v1-mlp.plx").read_bytes())
    Path("a.csv").write_bytes((FIXTURES / "v1-mlp.csv").read_bytes())
    Path("a.plx").write_bytes(content[:-100])
    assert f"header promises {len(content)}" in plexa(line, status=1).stderr
    content[-100] ^= 1
    Path("a.plx").write_bytes(content)
    assert "a.plx is damaged: its checksum" in plexa(line, status=1).stderr
