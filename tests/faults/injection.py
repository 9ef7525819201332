"""Runs the jobs of jobs.txt under injector.c: each first without a fault, and then with many."""

import os
import re
import shlex
import shutil
import socket
import struct
import subprocess
import tempfile
from dataclasses import dataclass
from enum import IntEnum
from fcntl import F_SETPIPE_SZ, fcntl
from functools import cache
from pathlib import Path

HERE = Path(__file__).parent
ROOT = HERE.parent.parent
OLD = b"/* Written by Plexa. */ and older\n"  # as a header starts that may be replaced
STACK_DEPTH = 24
IS_SANITIZED = bool(os.environ.get("PLEXA_SANITIZE"))
IS_THOROUGH = bool(os.environ.get("PLEXA_ALL_FAULTS"))

Fault = IntEnum(
    "Fault", "SURVEY ONE_ALLOCATION ALL_ALLOCATIONS FULL_DISK FAILED_SYNC KILL FULL_OUTPUT", start=0
)


def job_lines():
    lines = (HERE / "jobs.txt").read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def gather_inputs(folder):
    tests = ROOT / "tests"
    for source in [ROOT / "examples", HERE / "inputs", tests / "formats/fixtures"]:
        shutil.copytree(source, folder, dirs_exist_ok=True)
    shutil.copytree(tests / "fuzz/seeds", folder / "seeds")
    header, *rows = (folder / "v3-flats.csv").read_text("utf-8").splitlines()
    padded = "".join(f"{row};{'x' * 2000}\n" for row in rows)
    (folder / "batches.csv").write_text(f"{header};note\n" + padded * 250, "utf-8")


@dataclass
class Run:
    status: int  # minus the signal, if one ended it
    n_blocks: int  # still allocated at the end
    n_syncs: int
    output: bytes
    message: str
    files: dict


class Job:
    """A command line. It runs in an empty folder, and what it writes without a fault goes to the
    folder above, for later jobs. A run with a fault finds old files of those names."""

    def __init__(self, line, inputs):
        self.folder = Path(tempfile.mkdtemp(dir=inputs))
        self.socket, far_end = socket.socketpair()
        self.stack_file = os.memfd_create("stacks")
        name, *arguments = shlex.split(line)
        self.program = os.path.realpath(os.environ[name.upper()])
        environment = os.environ | {
            "LD_PRELOAD": os.environ["INJECTOR"],
            "FAULT_SOCKET": f"{far_end.fileno()} {self.stack_file}",
            "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0",
            "OPENBLAS_NUM_THREADS": "1",
        }
        self.server = subprocess.Popen(
            [self.program, *arguments],
            cwd=self.folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[far_end.fileno(), self.stack_file],
        )
        far_end.close()
        for pipe in self.server.stdout, self.server.stderr:
            fcntl(pipe, F_SETPIPE_SZ, 1 << 20)
            os.set_blocking(pipe.fileno(), False)
        self.clean = self.run(Fault.SURVEY, old_names=[])
        assert self.clean.status == 0, self.clean.message
        for name, content in self.clean.files.items():
            (inputs / name).write_bytes(content)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()
        os.close(self.stack_file)
        self.server.communicate()
        self.folder.rmdir()

    def run(self, fault, at=0, old_names=None):
        for name in self.clean.files if old_names is None else old_names:
            (self.folder / name).write_bytes(OLD)
        self.socket.sendall(struct.pack("2q", fault, at))
        status, _, n_blocks, n_syncs = struct.unpack("4q", self.socket.recv(32))
        files = {}
        for path in self.folder.iterdir():
            files[path.name] = re.sub(rb"generated at .*", b"", path.read_bytes())
            path.unlink()
        output, message = self.server.stdout.read() or b"", self.server.stderr.read() or b""
        status = os.waitstatus_to_exitcode(status)
        return Run(status, n_blocks, n_syncs, output, message.decode(errors="replace"), files)

    def stacks(self):
        """For each allocation of the clean run, its callers as (file, offset)."""
        spans = {}
        for line in Path(f"/proc/{self.server.pid}/maps").read_text().splitlines():
            start, end = (int(x, 16) for x in line.split()[0].split("-"))
            name = line.split()[-1]
            spans[name] = (spans.get(name, [start])[0], end)
        spans.pop(os.path.realpath(os.environ["INJECTOR"]))

        @cache
        def place(address):
            for name, (start, end) in spans.items():
                if start <= address < end and "/" in name:
                    return name, address - start
            return None

        @cache
        def places(stack):
            return tuple(filter(None, map(place, stack)))

        raw = os.pread(self.stack_file, os.fstat(self.stack_file).st_size, 0)
        return [places(stack) for stack in struct.iter_unpack(f"{STACK_DEPTH}P", raw)]

    def name_callers(self, stack):
        offsets = [hex(offset - 1) for file, offset in stack if file == self.program][:5]
        names = subprocess.check_output(
            ["addr2line", "-fe", self.program, *offsets], text=True, input=""
        )
        return " < ".join(names.splitlines()[::2])

    def flaw(self, run, cause):
        """What is wrong with a run that met a fault, or None. It must give the clean result, or
        fail and name the cause; each file is then the old one or the whole new one."""
        if run.status not in (0, 1) or "Sanitizer" in run.message or "runtime error" in run.message:
            return f"status {run.status}: {run.message[-1500:]}"
        # ASan's own strdup passes the injector by, so blocks cannot be counted under it.
        if run.n_blocks > self.clean.n_blocks and not IS_SANITIZED:
            return f"{run.n_blocks - self.clean.n_blocks} blocks leak"
        if run.status == 0:
            is_same = (run.output, run.files) == (self.clean.output, self.clean.files)
            return None if is_same else "another result, with status 0"
        if not re.search(cause, run.message):
            return f"the message is: {run.message.splitlines()[-1:]}"
        # The folds that had finished are kept, so that the same command resumes.
        if run.files.keys() - {f"{name}.folds" for name in run.files} != self.clean.files.keys():
            return f"the files are {sorted(run.files)}"
        return self.broken_file(run)

    def broken_file(self, run):
        for name, new in self.clean.files.items():
            found = run.files.get(name)
            if found in (OLD, new) or name.startswith("live."):
                continue
            # A model may have been saved on the way.
            info = [self.program, "info", self.folder.parent / "found.plx"]
            info[2].write_bytes(found or b"")
            if not name.endswith(".plx") or subprocess.run(info, capture_output=True).returncode:
                return f"{name} is neither the old file nor the new one"
        return None
