"""The generated reference has every option, parameter, C function and Python name."""

import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
from pages import PLEXA, ROOT, help_of, verbs

import plexa
from plexa._catalog import Table

sys.path.append(str(ROOT / "docs/generator"))
from markup import prose
from stage import reference


@pytest.fixture(scope="module")
def pages():
    return reference(PLEXA)


def sections_of(page, level):
    parts = re.split(rf"^{level} `?(.+?)`?\n", page, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


@pytest.mark.parametrize("verb", verbs())
def test_a_verb_has_all_its_options(pages, verb):
    sections = sections_of(pages["command"], "##")
    text = sections[f"plexa {verb}"]
    if "#options-for-reading-data" in text:
        text += sections["Options for reading data"]
    option = r"(?:-\w, )?(--[a-z-]+)"
    shown = re.findall(rf"^\| `{option}", text, re.MULTILINE)
    assert sorted(shown) == sorted(re.findall(rf"^  {option}", help_of(verb), re.MULTILINE))


@pytest.mark.parametrize("table", get_args(Table))
def test_a_table_has_all_its_rows_and_parameters(pages, table):
    page = pages["parameters"]
    for name, entry in plexa.catalog(table).items():
        assert f"\n### {name}\n" in page or f"\n| `{name}` |" in page
        assert not entry.snns_name or f"`{entry.snns_name}`" in page
        sections = re.findall(rf"\n### {name}\n(.*?)(?=\n#)", page, re.DOTALL)
        rows = [re.findall(r"^\| `(.+?)` \|", section, re.MULTILINE) for section in sections]
        assert not entry.parameters or list(entry.parameters) in rows


def test_c_has_what_the_library_exports(pages):
    library = Path(PLEXA).parent / "libplexa.so"
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    exported = set(re.findall(r" T (plx_\w+)", symbols))
    sections = sections_of(pages["c"], "###")
    assert "plx_model_fit" in exported
    assert {name for name in exported if f"{name}(" not in sections.get(name, "")} == set()
    assert "It allocates nothing." in sections["plx_predictor_run"]
    assert "struct_size;" in sections["plx_predictor_options"]
    assert "plx_predictions_fn" in sections


def test_c_loses_no_word_of_a_comment(pages):
    shown = set(re.findall(r"\w+", pages["c"].replace("\\", "")))
    for header in (ROOT / "include/plexa").glob("*.h"):
        comments = " ".join(re.findall(r"/\*.*?\*/", header.read_text(), re.DOTALL))
        assert header.name == "plexa.h" or set(re.findall(r"\w+", comments)) <= shown, header


def test_python_has_every_name(pages):
    sections = sections_of(pages["python"], "##")
    assert {f"plexa.{name}" for name in [*plexa.__all__, *plexa._ESTIMATORS]} == set(sections)
    members = {f"Model.{name}" for name in dir(plexa.Model) if not name.startswith("_")}
    assert set(sections_of(sections["plexa.Model"], "###")) == members
    assert "time_limit: float | None = None" in sections["plexa.TabularClassifier"]


def test_plain_text_stays_text():
    text = "Sets *out if a < b,\nas `a*b` does:\n    y = a * b\n- one\n  item\n- two"
    assert prose(text).split("\n\n") == [
        r"Sets \*out if a &lt; b, as `a*b` does:",
        "```text\ny = a * b\n```",
        "- one item",
        "- two",
    ]


def words_of(text):
    return set(re.findall(r"\w+", text.replace("\\", "").lower()))


def output_of(*words, typed=""):
    return subprocess.check_output([PLEXA, *words], input=typed, text=True)


@pytest.mark.parametrize("verb", verbs())
def test_a_verb_loses_no_word_of_its_help(pages, verb):
    sections = sections_of(pages["command"], "##")
    shown = words_of(sections[f"plexa {verb}"] + sections["Options for reading data"])
    assert words_of(help_of(verb)) - shown <= {"usage"}


def test_the_help_has_every_environment_variable(pages):
    sources = "".join(path.read_text() for path in ROOT.glob("src/**/*.c"))
    names = set(re.findall(r'getenv\("(PLEXA_\w+)', sources))
    assert "PLEXA_ISA" in names
    assert names == set(re.findall(r"^\| `(PLEXA_\w+)", pages["command"], re.MULTILINE))


@pytest.mark.parametrize(("subject", "name"), [("models", "som"), ("optimizers", "quickprop")])
def test_a_row_has_its_details(pages, subject, name):
    _, details = output_of("list", subject, name).split("\n\n", 1)
    assert words_of(details) <= words_of(sections_of(pages["parameters"], "###")[name])
    assert details not in output_of("list", subject)


def test_the_shell_has_every_command(pages):
    sections = sections_of(pages["shell"], "##")
    assert list(sections) == re.findall(r"^  (\w+)", output_of("shell", typed="help"), re.M)
    assert words_of(output_of("shell", typed="help wire")) <= words_of(sections["wire"])
    assert "alias: go" in sections["step"]
