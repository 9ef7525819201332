"""Input past a limit, or a count that the file cannot hold, is refused within little memory."""

import os
import resource
import struct
import subprocess
import zlib
from pathlib import Path

import pytest
from injection import IS_SANITIZED

CAP = 1 << 30  # bytes of address space, libraries included
HUGE = 2_000_000_000
pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="ASan needs terabytes of address space")


def npy(shape):
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(4)


def png(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    size = b"IHDR" + struct.pack(">2I5B", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        map(chunk, [size, b"IDAT" + zlib.compress(b"0"), b"IEND"])
    )


def patterns(count, inputs, more=""):
    counts = f"No. of patterns : {count}\nNo. of input units : {inputs}\nNo. of output units : 1\n"
    return f"SNNS pattern definition file V4.2\n{counts}{more}"


def edited(name, old, new):
    def make(inputs):
        text = (inputs / name).read_text()
        assert old in text
        return text.replace(old, new)

    return make


TRAIN = "train ../penguins.csv --target species -o out.plx"
CLASSES = f"No. of classes : 2\nClass redistribution : [ 1 {HUGE} ]\n1 2 a\n3 4 b\n"
# By name: the command, what the file `in` holds, and a part of the message.
CASES = {
    "columns": ("info in", lambda _: "1," * 4_000_001 + "1\n", "4000000"),
    "classes": (
        "train in --target y --task classification",
        lambda _: "x,y\n" + "".join(f"{i % 7},c{i}\n" for i in range(30_001)),
        "30000",
    ),
    "categories": (
        "train in --target y --categorical x --model mlp",
        lambda _: "x,y\n" + "".join(f"{i},{i % 7}.5\n" for i in range(30_001)),
        "30000",
    ),
    "markers": (f"{TRAIN} --missing " + ",".join(f"m{i}" for i in range(101)), "", "100"),
    "LIBSVM's indices": ("info in", "1 1:1 2:1\n0 100001:1\n", "100000"),
    "LIBSVM's cells": ("info in", "1 1:1 100000:1\n" * 20_000, "cells"),
    "a forecast's values": (
        f"predict ../v3-elman.plx ../quarters.csv --steps {HUGE}",
        "",
        str(1 << 28),
    ),
    "known inputs": (
        "train in --target y --future f --categorical f",
        lambda _: "f,y\n" + "".join(f"c{i % 1001},{i % 7}.5\n" for i in range(2002)),
        "1000",
    ),
    "a cell of many lines": (
        "predict ../v3-net.plx in",
        lambda _: 'a,b,c\n1,2,"' + "x\n" * (2 << 20) + '"\n',
        "quote",
    ),
    "axes": ("info in", npy((1,) * 65), "64"),
    "npy's rows": ("info in", npy((HUGE, 1000)), "bytes"),
    "IDX's rows": ("info in", struct.pack(">4B2I", 0, 0, 8, 2, HUGE, 1000), "bytes"),
    "SNNS's patterns": ("info in", patterns(HUGE, 2, "1 2 3\n"), "cut short"),
    "SNNS's inputs": ("info in", patterns(1, HUGE, "1 2 3\n"), str(HUGE)),
    "virtual patterns": ("info in", patterns(2, 1, CLASSES), "more than 1002000 patterns"),
    "SNNS's results": (
        "analyze -i in",
        edited("seeds/snns_results/whole.res", "input units : 2", f"input units : {HUGE}"),
        str(HUGE),
    ),
    "FANN's patterns": ("info in", f"{HUGE} 2 1\n0 0\n1\n", str(HUGE)),
    "FANN's layers": (
        "info in",
        edited("seeds/fann_net/sparse.net", "sizes=3 1 1", f"sizes=3 {HUGE} 1"),
        "that the file can hold",
    ),
    "a model's header": ("info in", struct.pack("<Q", 100_000_008) + b'{"__metadata__":', "header"),
    "an image's side": ("scan ../v2-expert.plx in", png(1_000_001, 1), "1000000"),
    "an image's area": ("scan ../v2-expert.plx in", png(50_000, 50_000), "2000000000"),
    "PNG's pixels": ("scan ../v2-expert.plx in", png(40_000, 40_000), "40000"),
    "PGM's pixels": ("scan ../v2-expert.plx in", "P5 40000 40000 255\n0", "40000"),
    "nesting": ("batch in", "x := " + "(" * 100_000 + "1" + ")" * 100_000, "200"),
    "a program": ("batch in", lambda _: "#" * (65 << 20), str(64 << 20)),
    "a string": ("batch in", 's := "x"\nwhile TRUE do s := s + s endwhile', str(16 << 20)),
    "a memory's units": (
        "train in --model hopfield",
        lambda _: "0,1," * 16_384 + "0\n" + "1,0," * 16_384 + "1\n",
        "32768",
    ),
    "a projection": (
        "train in --target 1 --pca 2",
        lambda _: "".join(f"{i}," * 16_385 + f"{i}\n" for i in (0.5, 1.5, 4.5)),
        "16384",
    ),
    "OBS's links": (f"{TRAIN} --hidden 2000,2000 --prune obs", "", "4000"),
    "a net past the memory": (f"{TRAIN} --hidden 30000,30000", "", "memory"),
    "a map past the memory": (
        f"{TRAIN} --model som --set width=4000 --set height=4000",
        "",
        "memory",
    ),
    "units past the memory": ("shell in", "units a 100000000\n", "memory"),
}


@pytest.mark.parametrize("name", CASES)
def test_it_is_refused_and_the_cause_is_named(inputs, name):
    line, content, cause = CASES[name]
    content = content(inputs) if callable(content) else content
    folder = Path(inputs, name)
    folder.mkdir()
    (folder / "in").write_bytes(content.encode() if isinstance(content, str) else content)
    done = subprocess.run(
        [os.environ["PLEXA"], *line.split()],
        cwd=folder,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1, done.stderr
    assert cause in done.stderr.splitlines()[-1].replace(",", ""), done.stderr
    assert [path.name for path in folder.iterdir()] == ["in"]
