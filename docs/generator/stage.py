"""Usage: stage.py PLEXA FOLDER. Gathers the site's pages, and generates its reference.

The pages keep their places in the checkout, so the same links work there and on the site.
"""

import shutil
import sys
from pathlib import Path

from c_reference import c_page
from command_reference import command_page
from parameter_reference import parameter_page
from python_reference import python_page
from shell_reference import shell_page

ROOT = Path(__file__).resolve().parents[2]
COPIED = (
    "*.md",
    "LICENSE",
    "docs/**/*.md",
    "docs/images/*",
    "docs/generator/*.css",
    "bench/*.md",
    "examples/*.md",
    "examples/*.png",
)


def reference(plexa: str) -> dict[str, str]:
    return {
        "command": command_page(plexa),
        "parameters": parameter_page(),
        "shell": shell_page(plexa),
        "c": c_page(ROOT / "include/plexa"),
        "python": python_page(),
    }


def stage(plexa: str, folder: Path) -> None:
    for source in (path for pattern in COPIED for path in ROOT.glob(pattern)):
        copy = folder / source.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, copy)
    for name, text in reference(plexa).items():
        (folder / f"docs/reference/{name}.md").write_text(text)


if __name__ == "__main__":
    stage(sys.argv[1], Path(sys.argv[2]))
