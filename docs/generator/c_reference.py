"""The reference for C, from the public headers. A comment describes the declaration below it."""

import re
from collections.abc import Iterator
from pathlib import Path

from markup import code, page, prose

FIRST = "base", "data", "model", "predictor"
COMMENT = r"/\*(?s:.*?)\*/"
ITEM = re.compile(
    rf"^(?:(?P<comment>{COMMENT})"
    rf"|(?P<directive>#(?:.*\\\n)*.*)"
    rf"|(?P<declaration>\w(?:{COMMENT}|\{{(?s:.*?)\}}|[^;])*;(?: +{COMMENT})?))",
    re.MULTILINE,
)
CONSTANT = r"#define (?!PLX_API|PLX_LINKAGE)(PLX_\w+)"


def text_of(comment: str) -> str:
    return prose(re.sub(r"^ \* ?", "", comment[2:-2].strip(), flags=re.MULTILINE))


def name_of(declaration: str) -> str:
    """A callback's type, a function, a tagged type, or else the last word before the semicolon."""
    bare = re.sub(COMMENT, "", declaration)
    patterns = r"^typedef [^({]*\(\*(\w+)\)", r"^PLX_API [^(]*?(\w+)\(", r"(\w+) \{", r"(\w+);"
    return next(found[1] for pattern in patterns if (found := re.search(pattern, bare)))


def section_of(header: Path) -> Iterator[str]:
    yield f"## plexa/{header.name}"
    comment = ""
    for item in ITEM.finditer(header.read_text()):
        if item["comment"]:
            yield comment
            comment = text_of(item[0])
            continue
        if item["declaration"]:
            yield f"### `{name_of(item[0])}`"
            yield code(re.sub(r"^(PLX_API | {8}(?= ))", "", item[0], flags=re.MULTILINE), "c")
        elif constant := re.match(CONSTANT, item[0]):
            yield f"### `{constant[1]}`"
            yield code(item[0], "c")
        yield comment
        comment = ""


def c_page(folder: Path) -> str:
    others = sorted({path.stem for path in folder.glob("*.h")} - {*FIRST, "plexa"})
    blocks = [
        "# C API",
        "`<plexa/plexa.h>` includes them all. Start with [the guide](../guides/c.md).",
    ]
    for name in [*FIRST, *others]:
        blocks += section_of(folder / f"{name}.h")
    return page(blocks)
