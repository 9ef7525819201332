"""ctypes must lay the generated structs out as the compiler does."""

import ctypes
import os
import re
import subprocess
import weakref
from pathlib import Path

import numpy as np
import pytest

from plexa import _arguments, _structs

ROOT = Path(__file__).parents[2]
COMPILER = [os.environ.get("CC", "cc"), f"-I{ROOT}/include", f"-I{ROOT}/python", "-x", "c"]
HEAD = '#include <plexa/plexa.h>\n#include "glue.h"\n'


def c_name(name):
    if name in ("ArrowSchema", "ArrowArray", "ArrowArrayStream"):
        return f"struct {name}"
    return "plx" + re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", name)


STRUCTS = {
    c_name(name): struct for name, struct in vars(_structs).items() if hasattr(struct, "_fields_")
}


def test_every_field_has_its_place_size_and_kind():
    lines = [HEAD, "#define IS_REAL(x) _Generic((x), float: 1, double: 1, default: 0)"]
    for name, struct in STRUCTS.items():
        for field, kind in struct._fields_:
            member, is_real = f"(({name} *)0)->{field}", kind in (ctypes.c_float, ctypes.c_double)
            claim = (
                f"offsetof({name}, {field}) == {getattr(struct, field).offset} && "
                f"sizeof {member} == {ctypes.sizeof(kind)} && IS_REAL({member}) == {is_real:d}"
            )
            lines.append(f'_Static_assert({claim}, "{name}.{field}");')
        lines.append(f'_Static_assert(sizeof({name}) == {ctypes.sizeof(struct)}, "{name}");')
    assert len(lines) > 200
    subprocess.run([*COMPILER, "-fsyntax-only", "-"], input="\n".join(lines), text=True, check=True)


def test_a_field_keeps_its_array_and_checks_its_type():
    array = np.arange(3, dtype=np.float32)
    alive, spec = weakref.ref(array), _structs.PatternsSpec(inputs=_arguments.at(array))
    del array
    assert alive() is not None and spec.inputs[:3] == [0, 1, 2]
    with pytest.raises(TypeError):
        spec.targets = _arguments.at(np.zeros(3))
