"""A program that follows the user docs keeps working: promised/ lists the names that they show."""

import os
import shutil

import c_names
import declarations
import pytest
from promise import PARTS, ROOT, in_order, promised

BROKEN = """\
These were promised, and are now gone or changed. Put them back; or, if users gain by the change,
remove their lines and give the upgrade step in the changelog:"""
NEW = """\
These are new. If they are meant to be public, document them and list them with `make promise`:"""


def complaints(before, now):
    sides = (BROKEN, before - now), (NEW, now - before)
    return "\n".join("\n  ".join([text, *in_order(lines)]) for text, lines in sides if lines)


@pytest.mark.parametrize("part", PARTS)
def test_the_interface_is_as_promised(part):
    assert promised(part)
    if message := complaints(promised(part), set(PARTS[part]())):
        pytest.fail(message, pytrace=False)


def test_python_declares_what_the_headers_do():
    stale = [path.name for path, text in declarations.files().items() if path.read_text() != text]
    assert not stale, "run `make promise`"


def test_the_library_exports_just_what_the_headers_declare():
    assert c_names.exported(os.environ["PLEXA_LIBRARY"]) == c_names.functions(PARTS["c"]())


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ("plx_version(void)", "plx_version(int)", BROKEN),
        ("PLX_ERR_IO = 3", "PLX_ERR_IO = 30", BROKEN),
        ("message[508];", "message[508]; int line;", BROKEN),
        ("    size_t struct_size;\n", "    size_t struct_size; int first;\n", BROKEN),
        ("} plx_predictor_options;", "int last; } plx_predictor_options;", NEW),
        ("PLX_WARNING = 1", "PLX_WARNING = 1, PLX_ALARM", NEW),
        ("plx_error *err);", "plx_error *error);", ""),
    ],
    ids=range(7),
)
def test_an_edit_of_the_headers_is_judged(tmp_path, old, new, verdict):
    shutil.copytree(ROOT / "include/plexa", tmp_path / "plexa")
    before = set(c_names.declared(tmp_path))
    paths = [path for path in tmp_path.glob("plexa/*.h") if old in path.read_text()]
    for path in paths:
        path.write_text(path.read_text().replace(old, new))
    message = complaints(before, set(c_names.declared(tmp_path)))
    assert paths and (message.startswith(verdict) if verdict else not message)
