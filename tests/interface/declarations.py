"""Writes the Python package's ctypes declarations from the C headers. `make promise` runs it."""

from graphlib import TopologicalSorter
from pathlib import Path

from c_names import parse, spell, walk
from pycparser import c_ast

ROOT = Path(__file__).resolve().parents[2]
NOTICE = "`make promise` writes this file from the C headers."
SCALARS = {
    **{name: f"c_{name}" for name in ("bool", "char", "int", "float", "double", "size_t")},
    **{f"{u}int{bits}_t": f"c_{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64)},
    "unsigned": "c_uint",
    "unsigned char": "c_ubyte",
    "void": "None",
}

STRUCTS = f'''"""The C API's structs. {NOTICE}"""

import ctypes as t
from typing import Any


class Sized(t.Structure):
    """A struct that starts with `struct_size`."""

    def __init__(self, **fields: Any) -> None:
        super().__init__(struct_size=t.sizeof(self), **fields)
'''

API = f'''"""The library's functions. {NOTICE}"""

import ctypes as t
from pathlib import Path
from typing import Any

from . import _structs as c

lib = t.CDLL(str(Path(__file__).with_name("libplexa_python.so")))  # each call releases the GIL
P, TEXT = t.c_void_p, t.c_char_p

# The result, then the arguments.
# fmt: off
PROTOTYPES: dict[str, list[Any]] = {{
%s}}
# fmt: on

for _name, (_result, *_arguments) in PROTOTYPES.items():
    _function = getattr(lib, _name)
    _function.restype, _function.argtypes = _result, _arguments
'''


def class_name(name):
    return name.removeprefix("plx_").title().replace("_", "") if "_" in name else name


class Headers:
    def __init__(self):
        nodes = parse(ROOT / "include", ROOT / "python/glue.h")
        self.typedefs = {n.name: n.type for n in nodes if isinstance(n, c_ast.Typedef)}
        inner = [n for node in nodes for n in walk(node) if isinstance(n, c_ast.Struct)]
        self.structs = {struct.name: struct.decls for struct in inner if struct.decls}
        self.functions = {
            n.name: n.type
            for n in nodes
            if isinstance(n, c_ast.Decl) and isinstance(n.type, c_ast.FuncDecl)
        }

    def ctype(self, node, module="", within=None):
        """None for what ctypes can only point to: a handle, a function or the enclosing struct."""
        match node:
            case c_ast.TypeDecl() | c_ast.Typename() | c_ast.Decl():
                return self.ctype(node.type, module, within)
            case c_ast.IdentifierType(names=names) if " ".join(names) in SCALARS:
                return None if names == ["void"] else "t." + SCALARS[" ".join(names)]
            case c_ast.IdentifierType(names=[name]) if name != "FILE":
                return self.ctype(self.typedefs[name], module, within)
            case c_ast.Enum():
                return "t.c_int"
            case c_ast.Struct(name=name) if name in self.structs and name != within:
                return module + class_name(name)
            case c_ast.ArrayDecl():
                return f"{self.ctype(node.type, module, within)} * {spell(node.dim)}"
            case c_ast.PtrDecl():
                target = self.ctype(node.type, module, within)
                if target == "t.c_char":
                    return "t.c_char_p"
                return f"t.POINTER({target})" if target else "t.c_void_p"
        return None

    def argument(self, node):
        """A plain address takes a handle, a byref or an array's data at the least cost."""
        kind = self.ctype(node, "c.")
        if isinstance(node.type, c_ast.ArrayDecl) or kind.startswith(("t.POINTER", "t.c_void_p")):
            return "P"
        return "TEXT" if kind == "t.c_char_p" else kind

    def structs_text(self):
        fields = {
            name: [(field.name, self.ctype(field, within=name)) for field in decls]
            for name, decls in sorted(self.structs.items())
        }
        named = {class_name(name): name for name in fields}
        needs = {
            name: sorted(filter(None, (named.get(kind.split("(")[-1].strip(")")) for _, kind in f)))
            for name, f in fields.items()
        }
        text = STRUCTS
        for name in TopologicalSorter(needs).static_order():
            base = "Sized" if fields[name][0][0] == "struct_size" else "t.Structure"
            rows = "".join(f'        ("{field}", {kind}),\n' for field, kind in fields[name])
            text += f"\n\nclass {class_name(name)}({base}):\n    _fields_ = [\n{rows}    ]\n"
        return text

    def api_text(self):
        rows = ""
        for name, function in sorted(self.functions.items()):
            taken = [one for one in function.args.params if spell(one) != "void"]
            kinds = [str(self.ctype(function.type, "c.")), *map(self.argument, taken)]
            row = f'    "{name}": [{", ".join(kinds)}],'
            rows += row + "  # noqa: E501" * (len(row) > 100) + "\n"
        return API % rows


def files():
    headers, package = Headers(), ROOT / "python/plexa"
    return {
        package / "_structs.py": headers.structs_text(),
        package / "_api.py": headers.api_text(),
    }


def write():
    for path, text in files().items():
        path.write_text(text)


if __name__ == "__main__":
    write()
