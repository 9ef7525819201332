"""What ctypes is told must be what the headers say."""

import ctypes
import os
import re
import subprocess
from pathlib import Path

from plexa import _api, _structs

ROOT = Path(__file__).parents[2]
COMPILER = [os.environ.get("CC", "cc"), f"-I{ROOT}/include", f"-I{ROOT}/python", "-x", "c"]
HEAD = '#include <plexa/plexa.h>\n#include "glue.h"\n'
IN_ARRAYS = ["plx_setting", "plx_parameter", "plx_metric", "plx_region", "plx_peak"]
IN_ARRAYS += ["plx_importance", "plx_explained"]
IN_FULL = [*IN_ARRAYS, "plx_error", "plx_python_inbox", "plx_python_watch"]


def test_every_field_has_its_place_size_and_kind():
    lines = [HEAD, "#define IS_REAL(x) _Generic((x), float: 1, double: 1, default: 0)"]
    for name, struct in _structs.DECLARED.items():
        for field, kind in struct._fields_:
            member, is_real = f"(({name} *)0)->{field}", kind in (ctypes.c_float, ctypes.c_double)
            claim = (
                f"offsetof({name}, {field}) == {getattr(struct, field).offset} && "
                f"sizeof {member} == {ctypes.sizeof(kind)} && IS_REAL({member}) == {is_real:d}"
            )
            lines.append(f'_Static_assert({claim}, "{name}.{field}");')
    for name in IN_FULL:
        size = ctypes.sizeof(_structs.DECLARED[name])
        lines.append(f'_Static_assert(sizeof({name}) == {size}, "{name}");')
    assert len(lines) > 200
    subprocess.run([*COMPILER, "-fsyntax-only", "-"], input="\n".join(lines), text=True, check=True)


def kind_of(declaration):
    if "*" in declaration:
        return "pointer"
    return {
        "void": None,
        "bool": "?",
        "_Bool": "?",
        "float": "f",
        "double": "d",
        **dict.fromkeys(["plx_status", "plx_table"], ctypes.c_int._type_),
        **dict.fromkeys(["plx_unit", "plx_site"], ctypes.c_uint32._type_),
        **dict.fromkeys(["uint64_t", "plx_link"], ctypes.c_uint64._type_),
        "size_t": ctypes.c_size_t._type_,
    }[declaration.split()[0]]


def declared(kind):
    code = kind and kind._type_
    return "pointer" if code in ("P", "z") or isinstance(code, type) else code


def test_every_function_has_its_prototype():
    text = subprocess.check_output([*COMPILER, "-E", "-P", "-"], input=HEAD, text=True)
    prototypes = re.findall(r'"default"\)\)\)\s+([^;(]*?)plx_(\w+)\(([^;]*)\);', text)
    found = {name: [result, *arguments.split(",")] for result, name, arguments in prototypes}
    for name, kinds in _api.INFALLIBLE.items():
        expected = [
            kind_of(one) for one in found[name][:1] + [a for a in found[name][1:] if a != "void"]
        ]
        assert [declared(kind) for kind in kinds] == expected, name
