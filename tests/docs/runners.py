"""Runs a sample in a folder, as a reader would, and gives what it printed."""

import contextlib
import gzip
import io
import os
import re
import shutil
import signal
import struct
import subprocess
import threading
import urllib.request
from pathlib import Path

import numpy as np
from pages import HELP, PLEXA, ROOT

PREFIX = Path(os.environ["PLEXA_PREFIX"])
LIBRARIES = PREFIX / os.environ["PLEXA_LIBDIR"]
PATIENCE = 600
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(PLEXA).parent}:{os.environ['PATH']}",
    "PKG_CONFIG_PATH": f"{LIBRARIES}/pkgconfig",
    "LD_LIBRARY_PATH": str(LIBRARIES),
    "CMAKE_PREFIX_PATH": str(PREFIX),
    # Ranks stay on this host, however few its cores.
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


def write_small_fashion(folder):
    """Random pictures under Fashion-MNIST's four names, for the commands behind its figures."""
    random = np.random.default_rng(0)
    for part in "train", "t10k":
        arrays = {
            "images-idx3": random.integers(256, size=(100, 28, 28), dtype=np.uint8),
            "labels-idx1": np.arange(100, dtype=np.uint8) % 10,
        }
        for name, array in arrays.items():
            head = struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape)
            (folder / f"{part}-{name}-ubyte.gz").write_bytes(gzip.compress(head + array.tobytes()))


class Reader:
    """Goes through one page, in a folder that looks like a checkout after `make`."""

    def __init__(self, page, folder):
        self.folder, self.names = folder, {}
        shutil.copytree(ROOT / "examples", folder / "examples")
        (folder / "build").symlink_to(Path(PLEXA).parent)
        write_small_fashion(folder)
        if page == HELP:
            self.folder = folder / "examples"

    def start(self, line, **options):
        call = ["bash", "-e", "-o", "pipefail", "-c", line]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen(
            call, cwd=self.folder, env=ENVIRONMENT, text=True, **pipes, **options
        )

    def shell(self, line, typed=""):
        with self.start(line) as process:
            try:
                output, messages = process.communicate(typed, PATIENCE)
            finally:
                process.kill()
        assert process.returncode == 0, f"{line}\n{output}{messages}"
        return output

    def serve(self, line):
        """The workbench runs until Ctrl-C."""
        with self.start(f"exec {line}") as server:
            watchdog = threading.Timer(PATIENCE, server.kill)
            watchdog.start()
            try:
                address = re.search(r"http://127\.0\.0\.1:\S+", server.stdout.readline())
                assert address, server.stderr.read()
                browser = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                assert b"<html" in browser.open(address.group()).read()
            finally:
                server.send_signal(signal.SIGINT)
                server.wait()
                watchdog.cancel()
        assert server.returncode == 0
        return address.group()

    def command(self, text):
        return self.serve(text) if re.match(r"\S*plexa workbench", text) else self.shell(text)

    def python(self, text):
        """A page's blocks share their names."""
        before = Path.cwd()
        os.chdir(self.folder)
        try:
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(text, self.names)
        finally:
            os.chdir(before)
        return output.getvalue()

    def r(self, text):
        (self.folder / "sample.R").write_text(text)
        return self.command("R_LIBS=build/r/library Rscript sample.R")

    def c(self, text):
        """A whole program. One that includes an exported model gets that in the library's place."""
        (self.folder / "main.c").write_text(text)
        exported = [f"{name}.c" for name in re.findall(r'#include "(\w+)\.h"', text)]
        more = " ".join(exported) or "$(pkg-config --cflags --libs plexa)"
        strict = "-Wall -Wextra -Wno-unused-parameter -Werror"
        return self.shell(f"cc {strict} main.c {more} -lm -o main && ./main")

    def cmake(self, text):
        """It follows the making of a target `main`."""
        head = "cmake_minimum_required(VERSION 3.21)\nproject(main C)\n"
        target = "add_executable(main examples/xor.c)\n"
        (self.folder / "CMakeLists.txt").write_text(head + target + text)
        return self.shell("cmake -B project && cmake --build project && project/main")

    def batchman(self, text):
        return self.shell("plexa batch --quiet", text)

    def plexa_shell(self, text):
        return self.shell("plexa shell", text)


LANGUAGES = {
    "command": Reader.command,
    "python": Reader.python,
    "r": Reader.r,
    "c": Reader.c,
    "cmake": Reader.cmake,
    "batchman": Reader.batchman,
    "plexa-shell": Reader.plexa_shell,
}
