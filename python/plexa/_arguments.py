"""From Python's values to C's. ctypes would wrap a number round, and cut text at a NUL."""

import ctypes
import math
import os
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

Path = str | os.PathLike[str]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]


def _shown(value: object) -> str:
    return (
        repr(value)
        if value is None or np.isscalar(value)
        else f"of the type {type(value).__name__}"
    )


def whole(name: str, value: Any, least: int = 0, most: int = 2**63 - 1) -> int:
    if not isinstance(value, Integral) or not least <= int(value) <= most:
        span = f"of {least} or more" if most >= 2**63 - 1 else f"from {least} to {most}"
        raise ValueError(f"{name} is {_shown(value)}, but must be a whole number {span}")
    return int(value)


def positive(name: str, value: Any) -> int:
    """None becomes 0, which is C's default."""
    return 0 if value is None else whole(name, value, 1)


def seed_of(value: Any) -> int:
    return whole("seed", value, 0, 2**64 - 1)


def threads_of(value: Any) -> int:
    return -1 if value is None or value == -1 else whole("threads", value, 1, 4096)


def real(name: str, value: Any) -> float:
    if not isinstance(value, Real | np.bool_) or not math.isfinite(value):
        raise ValueError(f"{name} is {_shown(value)}, but must be a finite number")
    return float(value)


def text(name: str, value: Any) -> bytes:
    if not isinstance(value, str) or "\0" in value:
        raise ValueError(f"{name} is {_shown(value)}, but must be text without a NUL")
    return value.encode()


def maybe_text(name: str, value: Any) -> bytes | None:
    return None if value is None else text(name, value)


def texts(name: str, values: Sequence[str]) -> Any:
    """An array of C strings, with a NULL after the last."""
    return (ctypes.c_char_p * (len(values) + 1))(*(text(name, value) for value in values))


def path_of(value: Any) -> bytes:
    if not isinstance(value, str | os.PathLike) or b"\0" in os.fsencode(value):
        raise ValueError(f"the path is {_shown(value)}, but must be text without a NUL")
    return os.fsencode(value)


def choice(name: str, value: Any, choices: Sequence[str | None]) -> int:
    """The place of a word among those of a C enum."""
    if not isinstance(value, str | None) or value not in choices:
        listed = ", ".join(map(repr, choices))
        raise ValueError(f"{name} is {_shown(value)}, but must be one of {listed}")
    return choices.index(value)


def any_floats(name: str, values: Any, *shape: int | None) -> Floats:
    """A float32 array of that shape, where None is any length. It is copied only if it must be."""
    array = np.asarray(values)
    if array.dtype.kind not in "fiub":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}")
    if array.ndim != len(shape) or any(
        want not in (None, size) for want, size in zip(shape, array.shape, strict=True)
    ):
        expected = ", ".join("any" if size is None else str(size) for size in shape)
        raise ValueError(f"{name} has the shape {array.shape}, expected ({expected})")
    with np.errstate(over="ignore"):
        return np.require(array, np.float32, ["C", "A"])


def floats(name: str, values: Any, *shape: int | None, allow_nan: bool = False) -> Floats:
    """As `any_floats`, but finite."""
    array = any_floats(name, values, *shape)
    if np.isinf(array).any() if allow_nan else not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN, infinity or a number too large for float32")
    return array


def at(array: NDArray[Any] | None) -> Any:
    """For a struct's field, which then keeps the array alive and checks its type."""
    if array is None:
        return None
    # A field keeps a ctypes array itself, but of a pointer only the address.
    start = (np.ctypeslib.as_ctypes_type(array.dtype) * 0).from_address(array.ctypes.data)
    start.kept = array
    return start


def copied(pointer: Any, *shape: int) -> NDArray[Any]:
    """The library's array, as one of our own."""
    return np.ctypeslib.as_array(pointer, shape).copy() if all(shape) else np.empty(shape)
