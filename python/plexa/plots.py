"""Pictures of a model. The command, which comes with the package, draws them."""

import csv
import os
import pathlib
import re
import subprocess
import tempfile
import warnings
from collections.abc import Sequence
from typing import Any

from ._arguments import Path, choice, path_of, text
from ._calls import warn_user
from ._wording import for_python
from .data import Data, as_data, is_arrow_file
from .errors import PlexaWarning, UnsupportedError

_FORMATS = ("png", "svg")


class Picture:
    """A notebook shows it. `content` is a file of the `format`, "png" or "svg"."""

    def __init__(self, content: bytes, format: str) -> None:
        self.content, self.format = content, format

    def save(self, path: Path) -> None:
        if os.path.splitext(path_of(path))[1].lower().decode() != f".{self.format}":
            raise ValueError(f"the picture is a {self.format}; for another kind, plot with format=")
        pathlib.Path(path).write_bytes(self.content)

    def _repr_png_(self) -> bytes | None:
        return self.content if self.format == "png" else None

    def _repr_svg_(self) -> str | None:
        return self.content.decode() if self.format == "svg" else None

    def __repr__(self) -> str:
        return f"<plexa.Picture: {self.format}, {len(self.content)} bytes>"


def _command() -> pathlib.Path:
    """That of this build, and never another on the PATH."""
    in_build = pathlib.Path(__file__).parents[2] / "plexa"
    if in_build.is_file() and in_build.with_name("CMakeCache.txt").exists():
        return in_build
    from importlib import metadata  # it is slow to import

    try:
        files = metadata.files("plexa") or []
    except metadata.PackageNotFoundError:
        files = []
    for file in files:
        if file.parts[-2:] == ("bin", "plexa") and os.path.isfile(found := str(file.locate())):
            return pathlib.Path(found)
    raise UnsupportedError(
        "plots need the command plexa, which was not installed with this package"
    )


def _write(data: Data, path: pathlib.Path, has_header: bool) -> None:
    """As CSV, without the apostrophes that guard a spreadsheet against formulas."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PlexaWarning)
        data.save(path)
    guard = re.compile(r"'(?= *[=+\-@\t\r\n])")
    if has_header and not guard.search(path.read_text("utf-8")):
        return
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))[not has_header :]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([c[1:] if guard.match(c) else c for c in row] for row in rows)


def _table_arguments(x: Any, y: Any, folder: pathlib.Path) -> list[Any]:
    arguments: list[Any] = []
    for name, given in ("x", x), ("y", y):
        if given is None:
            continue
        if name == "y":
            arguments.append("--labels")
        if isinstance(given, str | os.PathLike) and not is_arrow_file(given):
            arguments.append(os.path.abspath(given))
            continue
        data = as_data(given)
        names = data.names
        is_nameless = names[0] in ("column1", "0") and names[-1] in (
            f"column{len(names)}",
            str(len(names) - 1),
        )
        _write(data, folder / f"{name}.csv", not is_nameless)
        arguments.append(f"{name}.csv")
        if name == "x":
            arguments += ["--header", "no" if is_nameless else "yes", "--separator", ","]
            arguments += ["--decimal", "."]
    return arguments


def _listed(name: str, words: str | Sequence[str] | None) -> list[bytes]:
    if words is None:
        return []
    given = words if isinstance(words, list | tuple) else [words]
    return [b"--%s=%s" % (name.encode(), b",".join(text(name, word) for word in given))]


def draw(model: Any, x: Any, y: Any, format: str, **lists: Any) -> Picture:
    choice("format", format, _FORMATS)
    if x is None and y is not None:
        raise ValueError("y needs its rows x")
    if lists["since"] is not None:
        lists["since"] = str(lists["since"])
    options: list[Any] = [word for name, words in lists.items() for word in _listed(name, words)]
    options += ["-q", "-o", f"plot.{format}"]
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        model.save(folder / "model.plx")
        line: list[Any] = [
            _command(),
            "plot",
            "model.plx",
            *_table_arguments(x, y, folder),
            *options,
        ]
        done = subprocess.run(line, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
        said = re.sub(r"(?m)^plexa( plot)?: (warning: )?", "", done.stderr.decode(errors="replace"))
        lines = [for_python(line.replace("DATA", "x")) for line in said.splitlines()]
        if done.returncode:
            raise ValueError("\n".join(lines) or f"plexa plot ended with {done.returncode}")
        for message in lines:
            warn_user(message)
        return Picture((folder / f"plot.{format}").read_bytes(), format)
