"""The batch language without a net: values, statements, errors and limits."""

import operator
import random
from pathlib import Path

import pytest


def test_expressions(batch):
    cases = {
        "3 ^ 2 ^ 2": "81",
        "-3 ** 2": "9",
        "9 / 2": "4.5",
        "-9 div 2": "-4",
        "-9 mod 4": "-1",
        "log 100 ^ 3": "8",
        "sqrt 16 * 2 + ln 1": "8",
        "2147483647 + 1": "-2147483648",
        "(-2147483647 - 1) div -1": "-2147483648",
        "1e7 + .5": "1e+07",
        "TRUE or TRUE and FALSE": "FALSE",
        "2 =< 1 == FALSE": "TRUE",
        "1 == 1.0": "TRUE",
        '"a" != "b"': "TRUE",
        '"n" + 4 / 2 + 1': "n2.0000001",
        '1 + 1 + ""': "2",
        '"\\n;#é"': "\\n;#é",
        '"SSE", PAT, nothing': "SSE0<undef>",
    }
    assert batch("\n".join(f"print({text})" for text in cases)) == list(cases.values())


def test_random_integer_expressions_agree_with_python(batch):
    chance = random.Random(1)
    operators = {"+": (1, operator.add), "-": (1, operator.sub), "*": (2, operator.mul)}

    def expression(depth):
        """Its text with as few brackets as will do, how tightly it binds, and its value."""
        if depth == 0 or chance.random() < 0.15:
            number = chance.randint(-999, 999)
            return str(number), 3, number
        sign, (level, apply) = chance.choice(list(operators.items()))
        (a, a_level, x), (b, b_level, y) = expression(depth - 1), expression(depth - 1)
        a, b = a if a_level >= level else f"({a})", b if b_level > level else f"({b})"
        return f"{a} {sign} {b}", level, (apply(x, y) + 2**31) % 2**32 - 2**31

    cases = [expression(5) for _ in range(200)]
    assert batch("\n".join(f"print({c[0]})" for c in cases)) == [str(c[2]) for c in cases]


@pytest.mark.parametrize(
    "program, lines",
    [
        ("n := 6; for i := 1 to n do n := n - 2 endfor; print(i)", ["3"]),
        ("n := 6; for i := 1 to +n do n := n - 2 endfor; print(i)", ["7"]),
        ("for x := .5 to 2 do continue; print(0) endfor; print(x)", ["2.5"]),
        ("i = 0; repeat i = i + 1; continue until i == 3; print(i)", ["3"]),
        ("while TRUE do repeat break until FALSE; print(1); break endwhile", ["1"]),
        ("v := TRUE; if v then v := FALSE; print(1) else print(2) endif", ["1"]),
        ('a := ""; for i := 1 to 2 do b := a; a := "s" + i endfor; print(b, a)', ["s1s2"]),
        ("print(1); if TRUE then break endif; print(2)", ["1"]),
        ("while TRUE do exit() endwhile; print(2)", []),
        ("\ufeffprint(1)\r\n\r\nprint(2) # no newline", ["1", "2"]),
        ("delCandUnits(); st_out()", []),
        ("", []),
    ],
)
def test_statements(batch, program, lines):
    assert batch(program) == lines


@pytest.mark.parametrize(
    "line, words",
    [
        ("x := 1.", '"1." is not a number'),
        ("x := 0x10", "is not a number"),
        ("x := 2147483648", "too large"),
        ("x := 1e999", "too large"),
        ('x := "open', "no closing quote"),
        ("x := (1 +", "expected a value, but the line ends"),
        ("x := 1 y := 2", "found 'y'"),
        ("x := “a”", "byte 0xE2"),
        ("x := 1 \0", "byte 0x00"),
        ("x := $", "character '$'"),
        ("print(1,)", "found ')'"),
        ("fly()", "no function fly"),
        ("if TRUE", "expected 'then'"),
        ("while TRUE do endif", "'endwhile' for the 'while' of line 3"),
        ("endfor", "expected a statement"),
        pytest.param("x := " + "(" * 10**5, "more than 200 deep", id="brackets"),
        pytest.param("x := " + "-" * 10**5, "more than 200 deep", id="signs"),
        pytest.param("if TRUE then " * 10**5, "more than 200 deep", id="bodies"),
    ],
)
def test_a_syntax_error_gives_its_line_before_anything_runs(plexa, line, words):
    done = plexa("batch", input=f"print(1)\n\n{line}\nprint(2)\n", status=1)
    assert done.stdout == "" and ":3: " in done.stderr and words in done.stderr


@pytest.mark.parametrize(
    "line, words",
    [
        ("x := 1 / 0", "division by zero"),
        ("x := 1 mod 0", "division by zero"),
        ("x := 1.0 div 2", "'div' cannot take a real and an integer"),
        ('x := "a" + TRUE', "a string and a boolean"),
        ('x := "a" < "b"', "'<' cannot"),
        ("x := not 1", "'not' cannot"),
        ("x := FALSE and 1 / 0 > 0", "division by zero"),
        ("x := sqrt -1", "'sqrt' cannot take -1"),
        ("x := ln 0", "'ln' cannot take 0"),
        ("x := -8 ^ 2.0", "negative base"),
        ("x := a", "the variable a has no value"),
        ("SSE := 0", "SSE is read-only"),
        ("if 1 then endif", "must be a boolean"),
        ('for i := 1 to 2 do i := "a" endfor', "counts with numbers"),
        ("loadNet(1)", "argument 1 of loadNet must be a string"),
        ("loadNet()", "needs 1 argument"),
        ("jogWeights(0, 1)", "must be a real"),
        ("exit(1.0)", "must be an integer"),
        ("setSeed(1e300)", "cannot be a seed"),
        ('s := "a"; while TRUE do s := s + s endwhile', "a string holds at most"),
    ],
)
def test_a_run_time_error_gives_its_line_and_ends_the_run(plexa, line, words):
    done = plexa("batch -q", input=f"print(1)\n\n{line}\nprint(2)\n", status=1)
    assert done.stdout == "1\n" and ":3: " in done.stderr and words in done.stderr


def test_programs_up_to_the_limits_run(batch):
    assert batch("print(" + "(" * 200 + "7" + ")" * 200 + ")") == ["7"]
    assert batch("print(0" + " + 1" * 10**5 + ")") == ["100000"]
    assert batch("".join(f"v{i} := {i}\n" for i in range(20000)) + "print(v12345)") == ["12345"]


def test_an_endless_file_is_refused(plexa):
    assert "a program has at most" in plexa("batch /dev/zero", status=1).stderr


def test_execute_needs_leave_and_reads_words_by_their_look(batch):
    program = 'e := 5\nexecute("touch ran; echo -7 +.5 FALSE 1e 9999999999; exit 4", a, b, c, d, f)'
    assert "run.bat:2: execute runs a shell" in batch(program, status=1)
    assert batch(program, "-p") == [] and not Path("ran").exists()
    program += '\nprint(a div 2, b * 4, not c, d + "", f, " ", EXIT_CODE)'
    program += '\nexecute("seq 99999", a); execute("true", e); print(a, e, EXIT_CODE)'
    assert batch(program, "--allow-shell") == ["-32TRUE1e1e+10 4", "150"]
    assert "must be a variable" in batch('execute("true", 1)', "--allow-shell", status=1)
    assert "read-only" in batch('execute("echo 1", PAT)', "--allow-shell", status=1)
