"""Exports on emulated microcontrollers: their bits, their flash and their stack."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from exported import (
    WARNINGS,
    constant,
    float_rows,
    integer_outputs,
    integer_rows,
    load,
    pointer,
    predictions,
    read_rows,
)
from firmware import boards
from sensors import CLASSES, STATES, VALUES, add_odd_rows, write_sensors

TOOLS = "arm-none-eabi-gcc", "qemu-system-arm", "avr-gcc", "simavr", "arduino-builder"
pytestmark = pytest.mark.skipif(not all(map(shutil.which, TOOLS)), reason=f"needs {TOOLS}")
BAG = "--set members=2 --hidden 9,6"


def prepare(plexa, training, compression):
    """It gives the flash and the RAM that `compress` reports."""
    write_sensors("a.csv", 150, 1)
    write_sensors("b.csv", 40, 2)
    plexa(f"train a.csv {training} --epochs 10 -o m.plx")
    report = plexa(f"compress m.plx a.csv {compression} -o s.plx").stdout
    return [int(number) for number in re.findall(r": (\d+) bytes", report)]


def extreme_rows(width):
    """Any mix of the ends of int32 and of the host's own range."""
    ends = [-(2**31), -(2**31) + 1, -(2**24) - 1, -1, 0, 1, 65535, 2**24 + 1, 2**31 - 1]
    return np.random.default_rng(0).choice(np.array(ends, np.int32), (30, width))


@pytest.mark.parametrize(
    ("training", "compression"),
    [
        (f"{BAG} {CLASSES} --class-weight idle=2", ""),
        (f"{BAG} {VALUES}", "--flash 4k"),
        (f"--model mlp --hidden 5 --loss poisson {VALUES}", ""),
        (f"--model mlp --hidden 21,10 {CLASSES}", ""),
    ],
)
def test_int8_gives_the_bits_of_predict_on_every_board(plexa, training, compression):
    flash, ram = prepare(plexa, training, compression)
    add_odd_rows("b.csv")
    plexa("convert s.plx m.c")
    answers, width = predictions(plexa, "s.plx", "b.csv", STATES), constant("m.h", "ANSWERS")
    wanted = integer_outputs("m.h", answers)
    labels = answers[:, 0] if answers.shape[1] > width else np.zeros(len(answers))
    assert len(np.unique(wanted, axis=0)) > 30

    rows = integer_rows("m.h", read_rows("b.csv"))
    rows = np.concatenate([rows, extreme_rows(rows.shape[1])])
    host = load("m", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error")
    outputs = np.zeros((len(rows), width), np.int32)
    best = [host.m_predict_int(pointer(x), pointer(y)) for x, y in zip(rows, outputs, strict=True)]
    assert np.array_equal(outputs[: len(wanted)], wanted)
    assert np.array_equal(best[: len(wanted)], labels)

    for board in boards.BOARDS:
        code = boards.compile_for(board, "m.c", "-std=c99", *WARNINGS)
        found, written, stack = boards.run(board, code, "m_predict_int", rows, width)
        assert np.array_equal(written, outputs) and np.array_equal(found, best), board
        if board == "cortex-m0":
            assert not subprocess.check_output(["arm-none-eabi-nm", "-u", code])
            assert 0.95 * flash <= boards.flash_of(code) <= flash
            assert stack == pytest.approx(ram, rel=0.05)
    sections = subprocess.check_output(["avr-size", "-A", "m-avr.o"], text=True)
    assert ".progmem" in sections and not re.search(
        r"^\.(rodata|data|bss)\S* +[1-9]", sections, re.M
    )


@pytest.mark.parametrize(
    ("training", "budget"), [(f"{BAG} {CLASSES}", 16), (f"--model mlp --hidden 5 {VALUES}", 6)]
)
def test_a_float_student_fits_as_reported(plexa, training, budget):
    flash, ram = prepare(plexa, training, f"--precision float32 --flash {budget}k")
    plexa("convert s.plx m.c")
    rows, width = float_rows("m.h", read_rows("b.csv")), constant("m.h", "ANSWERS")
    wanted = predictions(plexa, "s.plx", "b.csv", STATES)[:, -width:]
    for board in "avr", "cortex-m0":
        code = boards.compile_for(board, "m.c", "-std=gnu11", "-Wall", "-Werror")
        _, written, stack = boards.run(board, code, "m_predictf", rows, width)
        assert written == pytest.approx(wanted, rel=1e-4, abs=1e-3)
    assert flash <= budget * 1024 and stack == pytest.approx(ram, rel=0.05)
    assert boards.added_flash(code, "m_predictf", rows, width) == pytest.approx(flash, rel=0.05)


@pytest.mark.parametrize("model", ["s.plx", "m.plx"])
def test_the_arduino_example_runs_on_an_uno(plexa, model):
    prepare(plexa, f"--model mlp --hidden 20 {CLASSES}", "")
    Path("libraries").mkdir()
    plexa(f"convert {model} libraries/Pump/ --to arduino --test-rows b.csv")
    sketch = Path("libraries/Pump/examples/Predict/Predict.ino")
    stop = 'Serial.flush(); cli(); SMCR = 1; asm("sleep");'  # at which simavr ends
    sketch.write_text(edited := sketch.read_text().replace("delay(1000);", stop))
    plexa(f"convert {model} libraries/Pump --to arduino --test-rows b.csv")
    assert sketch.read_text() == edited

    Path("out").mkdir()
    folders = [
        "-hardware",
        "/usr/share/arduino/hardware",
        "-hardware",
        "/usr/share/arduino-builder",
    ]
    folders += [
        "-tools",
        "/usr/bin",
        "-libraries",
        "libraries",
        "-build-path",
        os.path.abspath("out"),
    ]
    folders += ["-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=17"]  # Debian 12's core lacks it
    subprocess.run(["arduino-builder", *folders, "-fqbn", "arduino:avr:uno", sketch], check=True)
    simavr = [*boards.BOARDS["avr"][2], "out/Predict.ino.elf"]
    done = subprocess.run(simavr, capture_output=True, text=True, timeout=60, check=True)
    label = plexa(f"predict {model} b.csv").stdout.splitlines()[1].split(",")[0]
    assert re.search(rf"self-test passed.*{label}", done.stdout + done.stderr, re.S)
