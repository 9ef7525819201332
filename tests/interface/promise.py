"""Lists the public interface as it is built. Run as a program, it adds what is new to promised/."""

import hashlib
import json
import os
import re
import subprocess
import typing
from pathlib import Path

import c_names
import python_names

import plexa

ROOT = Path(__file__).resolve().parents[2]
PROMISED = Path(__file__).parent / "promised"
FIXTURES = ROOT / "tests/formats/fixtures"
RECORDED = json.loads((FIXTURES / "answers.json").read_text())
PLEXA = os.environ["PLEXA"]


def run(*words, typed=""):
    return subprocess.check_output([PLEXA, *words], input=typed, text=True)


def names_in(text):
    """The first words of a help's indented rows."""
    return re.findall(r"^  ([a-z][a-z-]*) ", text.split("\nexample:")[0], re.MULTILINE)


def rows_of(folder, table):
    """The name in each row of a C table that the program has no way to print."""
    text = "".join(path.read_text() for path in (ROOT / folder).rglob("*.c"))
    (rows,) = re.findall(rf"\b{table}\[\](?:\[2\])? = \{{(.*?)\}};", text, re.DOTALL)
    return re.findall(r'\{(?:\.name = )?"([^"]+)"', rows)


def operand_lines(name, operands):
    yield f"{name} needs {sum(word[0] != '[' for word in operands)} operands"
    for place, word in enumerate(operands):
        yield f"{name} takes operand {place}" + ", and more" * ("..." in word)
        yield from (f"{name} takes {choice}" for choice in re.findall(r"[a-z][a-z-]+", word))


def command_lines():
    for verb in names_in(run("--help")):
        usage, *lines = run(verb, "--help").splitlines()
        yield from operand_lines(verb, [w for w in usage.split()[3:] if w != "[OPTIONS]"])
        for line in lines:
            if option := re.match(r"  (?:(-\w), )?(--[\w-]+)( \S)?", line):
                letter, name, value = option.groups()
                yield f"{verb} {name}" + " VALUE" * bool(value)
                yield from [f"{verb} {letter} is {name}"] * bool(letter)
    yield from (f"the link {name}" for name in rows_of("apps/cli", "tools"))
    yield from (f"plot --show {name}" for name in rows_of("apps/cli/plot", "plots"))
    sources = "".join(path.read_text() for path in ROOT.glob("src/**/*.c"))
    yield from (f"the variable {name}" for name in re.findall(r'getenv\("(PLEXA_\w+)', sources))


def json_lines():
    """`eval` runs on each stored model whose rows have its targets."""
    calls = {"anneal": ("anneal", ROOT / "examples/petersen.csv"), "bench": ("bench", "latency")}
    for name, call in calls.items():
        yield from (f"{name} --json: {key}" for key in json.loads(run(*call, "--json")))
    for name, recorded in RECORDED.items():
        call = [PLEXA, "eval", FIXTURES / name, "-", "--json"]
        done = subprocess.run(
            call, input="\n".join(recorded["rows"]), text=True, capture_output=True
        )
        scores = json.loads(done.stdout or "{}")
        yield from (f"eval {name} --json: {key}" for key in scores)
        for group in "by_label", "by_target":
            for member in scores.get(group, {}).values():
                yield from (f"eval {name} --json: {group}.{key}" for key in member)


def table_lines():
    """A rule's parameters may be given by position, and a word stands for its number."""
    for table in typing.get_args(typing.get_type_hints(plexa.catalog)["table"]):
        for entry in plexa.catalog(table).values():
            name = f"{table}: {entry.name}"
            yield name
            yield from [f"{name} is also {entry.snns_name}"] * bool(entry.snns_name)
            for place, (key, parameter) in enumerate(entry.parameters.items()):
                yield f"{name}, parameter {place}: {key}"
                yield from (
                    f"{name}, {key}={word} is {n}" for n, word in enumerate(parameter.words)
                )


def language_lines():
    for command in names_in(run("shell", typed="help")):
        usage = run("shell", typed=f"help {command}").splitlines()[0].split()[1:]
        yield from operand_lines(f"shell {command}", [word for word in usage if "=" not in word])
        yield from (f"shell {command} {word.strip('[]')}" for word in usage if "=" in word)
    yield from (f"shell alias {name}" for name in rows_of("apps/shell", "aliases"))
    yield from (f"batch {name}()" for name in rows_of("apps/script", "function functions"))


def fixture_lines():
    for path in FIXTURES.glob("*.plx"):
        yield f"{path.name} {hashlib.sha256(path.read_bytes()).hexdigest()[:16]}"


PARTS = {
    "c": lambda: c_names.declared(ROOT / "include"),
    "command": command_lines,
    "json": json_lines,
    "tables": table_lines,
    "languages": language_lines,
    "python": python_names.declared,
    "fixtures": fixture_lines,
}


def promised(part):
    path = PROMISED / f"{part}.txt"
    return set(path.read_text().splitlines()) if path.exists() else set()


def in_order(lines):
    return sorted(lines, key=lambda line: re.sub(r"\d+", lambda n: n[0].zfill(6), line))


if __name__ == "__main__":
    for part, find in PARTS.items():
        lines = in_order(promised(part) | set(find()))
        print(f"{part}: {len(lines) - len(promised(part))} lines added")
        (PROMISED / f"{part}.txt").write_text("".join(f"{line}\n" for line in lines))
