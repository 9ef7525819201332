"""The reference for Python, from the package's signatures and docstrings."""

import inspect
import re
from collections.abc import Iterator
from typing import Any

from markup import code, page, prose

import plexa
from plexa import estimators

FIRST = "train", "load", "Model", "Data"
WIDTH = 80


def signature_of(name: str, function: Any) -> str:
    """Without `self` and the modules of types. A long one has a line for each parameter."""
    whole = inspect.signature(function)
    own = whole.replace(parameters=[p for p in whole.parameters.values() if p.name != "self"])
    text = str(own)
    if len(name + text) > WIDTH:
        for parameter in [*map(str, own.parameters.values()), "*"]:
            text = re.sub(rf"(?<=[(,]) ?(?={re.escape(parameter)}[,)])", "\n    ", text, count=1)
    text = re.sub(r"\b(?:collections\.abc|typing|plexa(?:\.[a-z_]+)*)\.", "", text)
    text = re.sub(
        r"numpy\.ndarray\[tuple\[\w+, \.\.\.\], numpy\.dtype\[(.*?)\]\]", r"NDArray[\1]", text
    )
    return name + (text.removesuffix(" -> None") if inspect.isclass(function) else text)


def docstring_of(thing: Any) -> str:
    text = inspect.cleandoc(thing.__doc__ or "")
    is_automatic = inspect.isclass(thing) and text.startswith(f"{thing.__name__}(")
    return "" if is_automatic else prose(text)


def members_of(owner: type) -> Iterator[tuple[str, Any]]:
    """Methods and properties that Plexa defines, and not those of scikit-learn's base classes."""
    for name in dir(owner):
        member = getattr(owner, name)
        function = member.fget if isinstance(member, property) else getattr(member, "func", member)
        if not name.startswith("_") and getattr(function, "__module__", "").startswith("plexa"):
            yield name, member


def section_of(name: str, thing: Any) -> Iterator[str]:
    yield f"## `plexa.{name}`"
    if inspect.isclass(thing) and issubclass(thing, BaseException):
        yield code(
            f"class {name}({', '.join(base.__name__ for base in thing.__bases__)})", "python"
        )
    else:
        yield code(signature_of(name, thing), "python")
    yield docstring_of(thing)
    for member_name, member in members_of(thing) if inspect.isclass(thing) else ():
        yield f"### `{name}.{member_name}`"
        yield (
            code(signature_of(member_name, member), "python") if callable(member) else "*Property.*"
        )
        yield docstring_of(member)


def python_page() -> str:
    names = [*FIRST, *sorted(set(plexa.__all__) - set(FIRST), key=str.lower), *estimators.__all__]
    blocks = ["# Python API", "Start with [the guide](../guides/python.md)."]
    for name in names:
        blocks += section_of(name, getattr(plexa, name))
    return page(blocks)
