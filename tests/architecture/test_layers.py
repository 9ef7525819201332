"""The order of folders in docs/developers/architecture.md holds, for includes and for symbols."""

import re
import subprocess
from functools import cache

import pytest
from sources import ROOT, compiled, includes_of

TABLE = (
    (ROOT / "docs/developers/architecture.md").read_text().split("## Folders")[1].split("\n## ")[0]
)
LAYERS = re.findall(r"^\| `([^`]+)` \|", TABLE, re.MULTILINE)
PUBLIC = "include/plexa/"
TABLES_WITH_SNNS_ROWS = [
    ROOT / "src" / name
    for name in (
        "train/rule.c",
        "formats/data_formats.c",
        "formats/export.c",
        "formats/model_file.c",
        "formats/pattern_write.c",
    )
]
SOURCES = [
    path
    for folder in ("include", "src", "apps", "python", "examples")
    for path in sorted((ROOT / folder).rglob("*"))
    if path.suffix in (".c", ".h", ".cl", ".def")
]


def layer_of(path):
    name = str(path.relative_to(ROOT))
    found = [layer for layer in LAYERS if name.startswith(layer)]
    assert len(found) == 1, f"{name} needs one row in the table of docs/developers/architecture.md"
    return found[0]


def is_library(layer):
    return layer.startswith("src/")


def may_include(user, used):
    ours, theirs = layer_of(user), layer_of(used)
    if theirs == "src/snns/" and user in TABLES_WITH_SNNS_ROWS:
        return True
    if is_library(ours):
        return LAYERS.index(theirs) <= LAYERS.index(ours)
    return theirs in (ours, PUBLIC)


@cache
def public_functions():
    text = " ".join(path.read_text() for path in (ROOT / PUBLIC).glob("*.h"))
    return set(re.findall(r"PLX_API [^;(]*?(plx_\w+)\(", text))


def may_call(user, symbol, owner):
    is_public = symbol in public_functions() and not is_library(layer_of(user))
    return is_public or may_include(user, owner)


@cache
def symbols():
    """Where each symbol is defined, and each (source, symbol) that is used. Generated files, which
    only embed text, have no layer."""
    sources = {str(unit.object): unit.source for unit in compiled() if unit.source in SOURCES}
    owners, uses = {}, []
    for line in subprocess.check_output(["nm", "-APg", *sources], text=True).splitlines():
        path, symbol, kind = re.match(r"(.*): (\S+) (\w)", line).groups()
        if kind == "U":
            uses.append((sources[path], symbol))
        else:
            owners[symbol] = sources[path]
    return owners, uses


def test_the_table_and_the_tree_have_the_same_folders():
    assert [layer for layer in LAYERS if not (ROOT / layer).exists()] == []
    assert {layer_of(path) for path in SOURCES} >= set(filter(is_library, LAYERS))


def test_a_file_includes_only_what_lies_above_it():
    pairs = [(user, used) for user in SOURCES for used in includes_of(user)]
    assert {layer_of(user) for user, _ in pairs} == set(map(layer_of, SOURCES))
    assert [f"{user} includes {used}" for user, used in pairs if not may_include(user, used)] == []


def test_an_object_calls_only_what_lies_above_it():
    owners, uses = symbols()
    assert (ROOT / "apps/cli/train.c", "plx_model_fit") in uses
    assert owners["plx_model_fit"] == ROOT / "src/models/fit.c"
    wrong = [(u, s) for u, s in uses if s in owners and not may_call(u, s, owners[s])]
    assert [f"{user} uses {symbol} of {owners[symbol]}" for user, symbol in wrong] == []


@pytest.mark.parametrize(
    "user, used",
    [
        ("src/graph/net.c", "src/train/rule.h"),
        ("src/formats/dot.c", "apps/cli/verbs.h"),
        ("include/plexa/net.h", "src/core/error.h"),
        ("apps/cli/main.c", "src/core/error.h"),
        ("examples/xor.c", "apps/cli/verbs.h"),
        ("python/glue.c", "src/core/error.h"),
    ],
)
def test_a_wrong_include_is_found(user, used):
    assert not may_include(ROOT / user, ROOT / used)


@pytest.mark.parametrize(
    "user, symbol",
    [("src/graph/net.c", "plx_model_fit"), ("apps/cli/main.c", "plx_rule_at")],
)
def test_a_wrong_call_is_found(user, symbol):
    assert not may_call(ROOT / user, symbol, symbols()[0][symbol])
