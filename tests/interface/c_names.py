"""The C interface, a fact a line: prototypes, fields by their place, and constants by value."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from pycparser import c_ast, c_generator, c_parser

SYSTEM_TYPES = "FILE bool size_t int8_t int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t"
IN_ARRAYS = {"plx_curve_point", "plx_metric", "plx_parameter", "plx_setting"}
spell = c_generator.CGenerator().visit


def preprocess(include, *flags, more=()):
    """The system's headers are left empty, so that its types keep their names."""
    with tempfile.TemporaryDirectory() as system:
        for name in "stdbool.h", "stddef.h", "stdint.h", "stdio.h":
            Path(system, name).touch()
        paths = [*sorted(include.glob("plexa/*.h")), *more]
        headers = "".join(f'#include "{path}"\n' for path in paths)
        call = [os.environ.get("CC", "cc"), "-E", "-P", "-nostdinc", "-D__attribute__(x)=", *flags]
        call += [f"-I{system}", f"-I{include}", "-x", "c", "-"]
        return subprocess.check_output(call, input=headers, text=True)


def walk(node):
    yield node
    for _, child in node.children():
        yield from walk(child)


def drop_parameter_names(tree):
    for parameters in [node for node in walk(tree) if isinstance(node, c_ast.ParamList)]:
        for node in walk(parameters):
            if isinstance(node, c_ast.TypeDecl):
                node.declname = None


def enum_lines(name, enum):
    value = -1
    for member in enum.values.enumerators:
        value = int(spell(member.value), 0) if member.value else value + 1
        yield f"enum {name}: {member.name} = {value}"


def struct_lines(name, struct, is_handed_out):
    for place, field in enumerate(struct.decls):
        yield f"struct {name}, field {place}: {spell(field)}"
    if struct.decls[0].name != "struct_size" and not is_handed_out:
        yield f"struct {name} never grows past {len(struct.decls)} fields"


def parse(include, *more):
    prelude = "".join(f"typedef int {name};" for name in SYSTEM_TYPES.split())
    tree = c_parser.CParser().parse(prelude + preprocess(include, more=more))
    drop_parameter_names(tree)
    return tree.ext[len(SYSTEM_TYPES.split()) :]


def declared(include):
    nodes = parse(include)
    texts = [" ".join(spell(node).removeprefix("extern ").split()) for node in nodes]
    # The library owns what it returns, or passes to a callback, so it may add fields to that.
    owned = r"^const (\w+) \*|const (\w+) \*\*|\)\(void \*, (?:const )?(\w+) \*"
    handed_out = {name for text in texts for names in re.findall(owned, text) for name in names}
    for node, text in zip(nodes, texts, strict=True):
        inner = getattr(node.type, "type", None) if node.name else node.type
        if isinstance(inner, c_ast.Enum) and inner.values:
            yield from enum_lines(node.name, inner)
        elif isinstance(inner, c_ast.Struct) and inner.decls:
            name = node.name or inner.name
            yield from struct_lines(name, inner, name in handed_out - IN_ARRAYS)
        else:
            yield text
    for name, value in re.findall(r"#define (PLX_\w+) (.*)", preprocess(include, "-dM")):
        if name not in ("PLX_API", "PLX_LINKAGE"):
            yield f"#define {name}" + f" {value}" * (name != "PLX_VERSION")
    yield from (f"#include <plexa/{path.name}>" for path in include.glob("plexa/*.h"))


def functions(lines):
    prototypes = (line for line in lines if not line.startswith(("typedef", "struct", "#")))
    return {name for line in prototypes for name in re.findall(r"(plx_\w+)\(", line)}


def exported(library):
    table = subprocess.check_output(["nm", "--dynamic", "--defined-only", library], text=True)
    return {line.split()[-1] for line in table.splitlines()}
