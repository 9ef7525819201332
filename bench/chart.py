"""Draws the ratios in the table of docs/benchmarks.md, as docs/images/speed.svg."""

import math
import re
from html import escape
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
WIDTH, LEFT, TOP, PITCH, DECADE = 720, 150, 44, 19, 220  # pixels


def read_ratios(page: str) -> dict[str, float]:
    """By workload: the first cell that is a ratio and nothing else."""
    return {
        name: float(ratio)
        for name, ratio in re.findall(r"^\| `([\w-]+)` \|.*?\| ([\d.]+)x \|", page, re.MULTILINE)
    }


def place(ratio: float) -> float:
    return LEFT + DECADE * math.log10(ratio)


def draw(ratios: dict[str, float]) -> str:
    bottom = TOP + PITCH * len(ratios)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 30}"'
        f' width="{WIDTH}" font-family="sans-serif" font-size="12" fill="#222">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        f'<text x="{LEFT}" y="26" font-size="14" font-weight="bold">'
        "Times as fast as the fastest peer, on one core (log scale)</text>",
    ]
    for tick in 1, 10, 100:
        x = place(tick)
        parts.append(f'<path d="M{x:.0f} {TOP}V{bottom}" stroke="#ccc"/>')
        parts.append(f'<text x="{x:.0f}" y="{bottom + 18}" text-anchor="middle">{tick}x</text>')
    for row, (name, ratio) in enumerate(sorted(ratios.items(), key=lambda pair: -pair[1])):
        y, end = TOP + PITCH * (row + 0.5), place(ratio)
        label = f"{ratio:.{int(ratio < 10)}f}x"
        parts += [
            f'<path d="M{LEFT} {y}H{end:.1f}" stroke="#0072b2" stroke-width="13"/>',
            f'<text x="{LEFT - 8}" y="{y + 4}" text-anchor="end">{escape(name)}</text>',
            f'<text x="{max(end, LEFT) + 5:.1f}" y="{y + 4}">{label}</text>',
        ]
    return "\n".join([*parts, "</svg>", ""])


if __name__ == "__main__":
    speed_section = (DOCS / "benchmarks.md").read_text().split("### Threads")[0]
    (DOCS / "images/speed.svg").write_text(draw(read_ratios(speed_section)))
