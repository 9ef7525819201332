"""batch's flags, its signals, the links under SNNS's names, and SNNS's own cases."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest


def tool(plexa, name, *arguments, **options):
    command = [Path(plexa.path).with_name(name), *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300, **options)


def test_flags_choose_what_is_shown_and_where(plexa):
    Path("p").write_text('setSeed(3, 4)\ncontinue\nprint("hi")\nexit(5)')
    everything = "# The seed is 3\nhi\n# Exiting with status 5\n"
    done = plexa("batch -f p", status=5)
    assert done.stdout == everything
    assert "p:1: setSeed takes at most 1" in done.stderr and "p:2: 'continue'" in done.stderr
    for flags, shown in [("-s", everything), ("-q", "hi\n"), ("-sl log", "")]:
        done = plexa(f"batch p {flags}", status=5)
        assert (done.stdout, done.stderr) == (shown, "")
    assert Path("log").read_text() == everything
    assert plexa("batch -p p").stdout == ""
    assert plexa("batch -q", input="x :=", status=1).stderr == ""
    assert plexa("batch", input="continue\n" * 30).stderr.count("warning") == 10


@pytest.mark.parametrize(
    "flags, status, words",
    [
        ("nothing.bat", 1, "cannot read nothing.bat"),
        (".", 1, "cannot read ."),
        ("p -l no/log", 1, "cannot write no/log"),
        ("p -l /dev/full", 1, "No space left"),
        ("p -f p", 2, "two programs"),
        ("p p", 2, 'does not expect "p"'),
        ("p --device abacus", 2, "list devices"),
    ],
)
def test_a_call_that_cannot_work_names_the_cause(plexa, flags, status, words):
    Path("p").write_text("print(1)")
    assert words in plexa(f"batch {flags}", status=status).stderr


def test_a_terminal_gets_prompts(plexa):
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"print(6 * 7)\n\x04")
    done = plexa("batch", stdin=terminal)
    os.close(keyboard), os.close(terminal)
    assert done.stdout == "42\n" and done.stderr.count("batchman> ") == 2


def test_under_the_name_batchman_a_program_has_a_shell(plexa):
    done = tool(plexa, "batchman", input='execute("echo 8", n); print(n + 1)')
    assert (done.returncode, done.stdout) == (0, "9\n")
    assert tool(plexa, "batchman", "-h").returncode == 0
    assert tool(plexa, "batchman", "-x").returncode == 1
    assert "--high" in tool(plexa, "analyze", "--help").stdout


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_the_first_signal_is_noted_and_the_second_ends_the_run(plexa, number):
    Path("p").write_text(
        "print(); while SIGNAL == 0 do endwhile; print(SIGNAL); while TRUE do endwhile"
    )
    with subprocess.Popen([plexa.path, "batch", "p"], stdout=subprocess.PIPE, text=True) as run:
        try:
            assert run.stdout.readline() == "\n"
            run.send_signal(number)
            assert run.stdout.readline() == f"{number.value}\n"
            run.send_signal(number)
            assert run.wait(60) == -number
        finally:
            run.kill()


@pytest.mark.parametrize(
    "group", ["assoc", "ff", "func", "lang", "pat", "prune", "rec", "recall", "roundtrip", "tdnn"]
)
@pytest.mark.optional
def test_the_cases_that_snns_itself_ran(plexa, group):
    if "SNNS_SUITE" not in os.environ:
        pytest.skip("SNNS_SUITE does not name a folder with SNNS's reference cases")
    suite = Path(os.environ["SNNS_SUITE"])
    cases = {case.name for case in suite.glob(f"cases/{group}-*")}
    run = f"'{plexa.path}' batch --allow-shell {{}}"
    command = [sys.executable, suite / "check", "--run", run, *cases]
    done = subprocess.run(command, capture_output=True, text=True)
    assert cases and done.stdout == f"{len(cases)} passed, 0 failed\n"
