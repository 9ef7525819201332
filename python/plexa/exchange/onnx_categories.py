"""A column of text as ONNX nodes that match its categories as `predict` does.

ONNX can look a text up, and put its ASCII letters in lower case. So the library is asked about the
usual spellings of each category, and the file holds its results.
"""

import contextlib
import itertools
import math
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np

from .onnx_graph import Value

# The place of a text's category; NaN if it is missing, and negative if it is unseen.
Reader = Callable[[str], float]
UNSEEN, MISSING, UNLISTED = -1, -2, -3

# Texts that the library may take for a missing value, or for a boolean.
MARKS = ["", "?", "na", "n/a", "#N/A", "<NA>", "NaN", "-nan", "null", "\\N", "none", "NaT"]
MARKS += [".", "#DIV/0!", "#NUM!", "#VALUE!", "-", "--", "---", "\u2013", "\u2014", "\u2212"]
TRUTHS = ["false", "true", "0", "1", "0.0", "1.0", "f", "t", "no", "yes", "n", "y"]
CASES = str, str.lower, str.upper, str.title, str.capitalize, str.casefold


def _spellings(word: str) -> set[str]:
    words = {case(word) for case in CASES}
    with contextlib.suppress(ValueError):
        words |= {repr(float(word)), repr(float(word)).removesuffix(".0")}
    words = {unicodedata.normalize(form, w) for form in ("NFC", "NFD") for w in words} | {word}
    words |= {w.replace(" ", "\u00a0") for w in words}
    return {start + w + end for w in words for start, end in itertools.product(["", " "], repeat=2)}


def _ascii_lower(text: str) -> str:
    return text.encode().lower().decode()


def _encode(cells: Value, codes: dict[str, int], default: int) -> Value:
    return cells.then(
        "LabelEncoder",
        domain="ai.onnx.ml",
        keys_strings=list(codes),
        values_int64s=list(codes.values()),
        default_int64=default,
    )


def _lower(cells: Value) -> Value:
    """StringNormalizer takes a flat list that is not empty. Only the locale C is everywhere."""
    flat = cells.then("Reshape", np.array([-1])).then("Concat", np.array(["x"], object), axis=0)
    lower = flat.then("StringNormalizer", case_change_action="LOWER", locale="C")
    return lower.then("Slice", np.array([0]), np.array([-1])).then("Unsqueeze", np.array([1]))


def category_codes(cells: Value, field: dict[str, Any], marks: list[str], read: Reader) -> Value:
    """Each cell's unit, or UNSEEN or MISSING."""
    unit_of = field.get("units", range(len(field["categories"])))

    def lookup(text: str) -> int:
        place = read(text)
        return MISSING if math.isnan(place) else UNSEEN if place < 0 else unit_of[int(place)]

    words = [*field["categories"], *marks, *MARKS, *TRUTHS]
    texts = sorted({text for word in words for text in _spellings(word)})
    in_any_case = {
        key: code
        for key in sorted({_ascii_lower(text) for text in texts})
        if (code := lookup(key)) >= 0 and code == lookup(key.encode().upper().decode())
    }
    exceptions = {
        text: code
        for text in texts
        if (code := lookup(text)) != in_any_case.get(_ascii_lower(text), UNSEEN) or not text
    }
    codes = _encode(cells, exceptions, UNLISTED)
    if in_any_case:
        is_unlisted = codes.then("Equal", np.array(UNLISTED))
        # Some runtimes' StringNormalizer drops empty texts.
        others = _lower(is_unlisted.then("Where", cells, np.array("x", object)))
        codes = is_unlisted.then("Where", _encode(others, in_any_case, UNSEEN), codes)
    return codes


def category_units(cells: Value, field: dict[str, Any], marks: list[str], read: Reader) -> Value:
    """A unit for each category, which rare ones may share, and perhaps one for a missing value."""
    count = max(field.get("units", range(len(field["categories"])))) + 1
    units = [*range(count), *[MISSING] * field["flags_missing"]]
    return category_codes(cells, field, marks, read).test("Equal", np.array(units, np.int64))
