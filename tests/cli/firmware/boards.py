"""Builds a firmware around an exported model, and runs it on an emulated board."""

import re
import subprocess
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent
SMALL = ["-Os", "-ffunction-sections", "-fdata-sections"]
ARM = ["arm-none-eabi-gcc", "-mthumb", *SMALL]
QEMU = ["qemu-system-arm", "-nographic", "-semihosting", "-monitor", "none", "-M"]
LINK_ARM = ["-nostartfiles", "--specs=nano.specs", f"-T{HERE / 'cortex.ld'}"]
# The compiler, what it links with, and the emulator.
BOARDS = {
    "cortex-m0": ([*ARM, "-mcpu=cortex-m0"], LINK_ARM, [*QEMU, "microbit", "-kernel"]),
    "cortex-m4": (
        [*ARM, "-mcpu=cortex-m4", "-mfloat-abi=hard"],
        LINK_ARM,
        [*QEMU, "mps2-an386", "-kernel"],
    ),
    "avr": (
        ["avr-gcc", "-mmcu=atmega328p", *SMALL],
        [],
        ["simavr", "-m", "atmega328p", "-f", "16000000"],
    ),
}


def compile_for(board, source, *flags):
    target = f"{Path(source).stem}-{board}.o"
    subprocess.run([*BOARDS[board][0], *flags, "-c", source, "-o", target], check=True)
    return target


def link(board, model, entry, rows, n_outputs, measures_stack=True):
    """`rows` are int32 or float32."""
    Path("job.h").write_text(
        f"#define CELL {'float' if rows.dtype == np.float32 else 'int32_t'}\n"
        f"#define PREDICT {entry}\n#define MEASURES_STACK {int(measures_stack)}\n"
        f"enum {{ N_COLUMNS = {rows.shape[1]}, N_OUTPUTS = {n_outputs} }};\n"
        "static const uint32_t cells[] PROGMEM = "
        f"{{{', '.join(f'{cell}u' for cell in rows.view(np.uint32).flat)}}};\n"
    )
    compiler, flags, _ = BOARDS[board]
    sources = [HERE / "main.c", HERE / "board.c", model]
    command = [*compiler, "-std=gnu11", "-I.", *sources, *flags, "-Wl,--gc-sections", "-lm"]
    subprocess.run([*command, "-o", "firmware.elf"], check=True)


def emulate(board, *more):
    command = [*BOARDS[board][2], "firmware.elf", *more]
    done = subprocess.run(
        command, capture_output=True, stdin=subprocess.DEVNULL, timeout=60, check=True
    )
    words = re.findall(rb"=([0-9a-f]{8})", done.stdout + done.stderr)
    return np.array([int(word, 16) for word in words], np.uint32)


def run(board, model, entry, rows, n_outputs):
    """What each call returned and wrote, and on a Cortex its bytes of stack."""
    link(board, model, entry, rows, n_outputs)
    words = emulate(board)
    table = words[:-1].reshape(len(rows), 1 + n_outputs)
    return table[:, 0].astype(int), table[:, 1:].copy().view(rows.dtype), int(words[-1])


def flash_of(path):
    text, data = subprocess.check_output(["arm-none-eabi-size", path]).split()[6:8]
    return int(text) + int(data)


def stub(entry):
    Path("stub.c").write_text(f"int {entry}(const void *row, void *outputs) {{ return 0; }}\n")
    return compile_for("cortex-m0", "stub.c")


def added_flash(model, entry, rows, n_outputs):
    """Of a Cortex-M0 firmware, over one whose entry does nothing."""
    sizes = []
    for code in model, stub(entry):
        link("cortex-m0", code, entry, rows, n_outputs)
        sizes.append(flash_of("firmware.elf"))
    return sizes[0] - sizes[1]


def count_instructions(model, entry, rows, n_outputs):
    """For a row on a Cortex-M0, from QEMU's log of single steps."""
    counts = []
    for code in model, stub(entry):
        link("cortex-m0", code, entry, rows, n_outputs, measures_stack=False)
        emulate("cortex-m0", "-singlestep", "-d", "exec,nochain", "-D", "steps.log")
        with Path("steps.log").open("rb") as log:
            counts.append(sum(line.startswith(b"Trace") for line in log))
    return (counts[0] - counts[1]) / len(rows)
