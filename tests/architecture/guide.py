"""Follows docs/developers/extending.md in a copy of the sources, and builds that copy cheaply.

Only what the changes reach is compiled, without optimisation. Of the kernels only the portable ones
are, so the result must run with PLEXA_ISA=portable, and not on a GPU.
"""

import os
import re
import shlex
import shutil
import subprocess

from sources import ROOT, all_includes_of, compiled

PAGE = (ROOT / "docs/developers/extending.md").read_text()
COMMANDS = re.findall(r"^    (build/plexa .*)", PAGE, re.MULTILINE)
CC = os.environ["CC"]


def patched(text, diff):
    for hunk in diff.split("@@\n"):
        lines = hunk.splitlines(keepends=True)
        before, after = ("".join(line[1:] for line in lines if line[0] != mark) for mark in "+-")
        assert text.count(before) == 1, f"the guide's lines are not in the file once:\n{before}"
        text = text.replace(before, after)
    return text


def edits(text):
    """A block of code belongs to the last path that is named before it."""
    for prose, language, code in re.findall(r"(.*?)```(\w+)\n(.*?)```", text, re.DOTALL):
        yield re.findall(r"`((?:include|src|python)/[^`]+)`", prose)[-1], language, code


def follow(copy):
    """Gives the changed files."""
    for folder in ("include", "src", "examples", "python"):
        shutil.copytree(ROOT / folder, copy / folder)
    changed = set()
    for name, language, code in edits(PAGE):
        path = copy / name
        assert path.exists() == (language == "diff"), path
        path.write_text(patched(path.read_text(), code) if language == "diff" else code)
        changed.add(path)
    return changed


def compile_anew(source, flags, copy):
    output = source.with_suffix(".o")
    folders = [f"-I{copy / folder}" for folder in ("include", "src")]
    subprocess.run([CC, *folders, *flags, "-O0", "-g0", "-c", source, "-o", output], check=True)
    return output


def library_objects(copy, changed):
    for unit in compiled():
        if unit.target in (
            "plexa_command",
            "plexa_python",
            "plexa-mpi",
            "plexa_machine",
            "plexa_r",
        ):
            continue
        is_kept = unit.target not in ("plexa_objects", "plexa_portable")
        if not is_kept and unit.source.is_relative_to(ROOT / "src"):
            source = copy / unit.source.relative_to(ROOT)
            if changed & {source, *all_includes_of(source, copy)}:
                yield compile_anew(source, unit.flags, copy)
                continue
        yield unit.object
    usual = next(unit.flags for unit in compiled() if unit.source == ROOT / "src/catalog.c")
    for source in changed:
        if source.suffix == ".c" and not (ROOT / source.relative_to(copy)).exists():
            yield compile_anew(source, usual, copy)


def build(copy, changed):
    library = list(library_objects(copy, changed))
    (copy / "build").mkdir()
    for target, options in {
        "plexa_command": ["-o", copy / "build/plexa"],
        "plexa_python": ["-shared", "-o", copy / "python/plexa/libplexa_python.so"],
    }.items():
        own = [unit.object for unit in compiled() if unit.target == target]
        libraries = shlex.split(os.environ["LINK_FLAGS"])
        subprocess.run([CC, "-s", *options, *own, *library, *libraries], check=True)
