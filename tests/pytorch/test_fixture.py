"""numbers.json is what PyTorch computes today."""

import importlib
import json
from pathlib import Path

import pytest

pytest.importorskip("torch", reason="PyTorch is too large for make test to install")


def leaves(tree, path=()):
    if not isinstance(tree, dict | list):
        return {path: tree}
    branches = tree.items() if isinstance(tree, dict) else enumerate(tree)
    return {k: v for key, branch in branches for k, v in leaves(branch, (*path, key)).items()}


def test_the_fixture_is_pytorchs():
    stored = json.loads(Path(__file__).with_name("numbers.json").read_text())
    fresh = leaves(importlib.import_module("write_numbers").numbers())
    assert leaves(stored) == {
        path: pytest.approx(value, rel=2e-5, abs=1e-6) if isinstance(value, float) else value
        for path, value in fresh.items()
    }
