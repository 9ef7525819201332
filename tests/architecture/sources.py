"""What the sources include, and how the build compiled them."""

import json
import os
import re
import shlex
from functools import cache
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["PLEXA_BUILD"]).resolve()


class Compiled(NamedTuple):
    target: str
    source: Path
    object: Path
    flags: list[str]


@cache
def compiled():
    """The objects of the library, the command and the Python module."""
    found = []
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        output = words[words.index("-o") + 1]
        if target := re.match(r"CMakeFiles/(plexa[\w-]+)\.dir/", output):
            flags = words[1 : words.index("-o")]
            found.append(Compiled(target[1], Path(entry["file"]).resolve(), BUILD / output, flags))
    return found


@cache
def includes_of(path, root=ROOT):
    """The project's files that a file includes, in either kind of brackets, under any #if."""
    names = re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(), re.MULTILINE)
    folders = path.parent, root / "include", root / "src", root / "apps"
    return {(f / name).resolve() for name in names for f in folders if (f / name).is_file()}


def all_includes_of(path, root):
    found, waiting = set(), [path]
    while waiting:
        new = includes_of(waiting.pop(), root) - found
        found |= new
        waiting += new
    return found
