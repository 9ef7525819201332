"""What a page names within its text must exist: links, files, verbs, options and calls."""

import re
from functools import cache

import pytest
from pages import PAGES, ROOT, help_of, tokens_of, verbs

import plexa

C_NAME = r"\b(?:plx|PLX)_\w+"
HEADERS = [*ROOT.glob("include/plexa/*.h"), *ROOT.glob("src/**/*.h")]
C_NAMES = {name for path in HEADERS for name in re.findall(C_NAME, path.read_text())}
OPTION = r"(?<![\w-])--[a-z][a-z-]*"
OF_OTHER_TOOLS = ("pkg-config", "cmake", "tsc", "pip", "make")


@cache
def spans_of(page):
    blocks = tokens_of((ROOT / page).read_text())
    return [span for block in blocks for span in block.children or []]


def anchors_of(path):
    blocks = tokens_of(path.read_text())
    titles = (blocks[i + 1].content for i, b in enumerate(blocks) if b.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    path = (ROOT / page).parent / name if name else ROOT / page
    return "://" in link or (path.exists() and (not anchor or anchor in anchors_of(path)))


@cache
def options_of(*names):
    return {"--help", *re.findall(OPTION, " ".join(map(help_of, names)))}


def unknown_in(code):
    """The names in a span of code that Plexa does not have."""
    unknown = []
    call = re.match(r"(?:build/)?plexa ([a-z]+)", code)
    if call and call[1] not in verbs():
        return [call[1]]
    if not code.startswith(OF_OTHER_TOOLS):
        known = options_of(call[1]) if call else options_of(*verbs()) | {"--version"}
        unknown += set(re.findall(OPTION, code)) - known
    if target := re.match(r"make ([a-z-]+)", code):
        unknown += [target[1]] * (f"\n{target[1]}:" not in (ROOT / "Makefile").read_text())
    unknown += set(re.findall(C_NAME, code)) - C_NAMES
    if name := re.match(r"plexa\.(\w+)", code):
        unknown += [name[1]] * (name[1] != "estimators" and not hasattr(plexa, name[1]))
    path = code.split(" ")[0].replace("plexa/", "include/plexa/", code.startswith("plexa/"))
    if re.fullmatch(
        r"(apps|bench|docs|examples|include|python|scripts|src|tests)/[a-z\d_./-]*", path
    ):
        unknown += [path] * (not (ROOT / path).exists())
    return unknown


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    links = (span.attrs.get("href") or span.attrs.get("src") for span in spans_of(page))
    assert [link for link in links if link and not leads_somewhere(page, link)] == []


@pytest.mark.parametrize("page", PAGES)
def test_names_exist(page):
    codes = (span.content for span in spans_of(page) if span.type == "code_inline")
    assert [name for code in codes for name in unknown_in(code)] == []


@pytest.mark.parametrize(
    "code",
    [
        "plexa fly",
        "plexa eval --epochs",
        "--wings",
        "make pie",
        "plx_fly",
        "plexa.fly",
        "src/fly.c",
    ],
)
def test_a_wrong_name_is_found(code):
    assert unknown_in(code)


def test_a_wrong_link_is_found():
    assert leads_somewhere("README.md", "docs/guides/data.md#missing-values")
    assert not leads_somewhere("README.md", "docs/guides/data.md#fly")
    assert not leads_somewhere("README.md", "docs/fly.md")
