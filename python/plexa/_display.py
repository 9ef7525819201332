"""What a notebook shows: a progress bar, and tables of text."""

import html
import math
import sys
import threading
from collections.abc import Sequence
from time import monotonic
from typing import Any

QUIET_SECONDS = 0.3  # a shorter run shows no bar
BAR_WIDTH = 30


def _notebook() -> Any:
    """IPython's display module, if this is a kernel's main thread."""
    ipython = sys.modules.get("IPython")
    is_main = threading.current_thread() is threading.main_thread()
    if ipython and is_main and hasattr(ipython.get_ipython(), "kernel"):
        return sys.modules.get("IPython.display")
    return None


class ProgressBar:
    """It counts `unit`s, and clears itself at the end. Outside a notebook it goes to stderr."""

    def __init__(self, notebook: Any, unit: str, seconds: float) -> None:
        self.notebook, self.unit, self.seconds = notebook, unit, seconds
        self.started = monotonic()
        self.due = self.started + QUIET_SECONDS
        self.handle: Any = None
        self.width = 0

    @staticmethod
    def create(
        wanted: bool | None, unit: str = "epoch", seconds: float = 0
    ) -> "ProgressBar | None":
        notebook = _notebook()
        shows = notebook is not None if wanted is None else wanted
        return ProgressBar(notebook, unit, seconds) if shows else None

    def show(self, progress: Any) -> None:
        if (now := monotonic()) < self.due:
            return
        self.due = now + 0.1
        done = progress.epoch + progress.position / max(progress.count, 1)
        share = (now - self.started) / self.seconds if self.seconds else 0
        share = min(share or done / max(progress.last_epoch, 1), 1)
        text = f"{self.unit} {progress.epoch}" + f" of {progress.last_epoch}" * (not self.seconds)
        losses = {"loss": progress.loss, "validation": progress.validation_loss}
        if self.unit == "epoch":
            text += "".join(f", {k} {v:.4g}" for k, v in losses.items() if math.isfinite(v))
        text += f", {now - self.started:.0f} s"
        if self.notebook:
            self._publish(f'<progress value="{share:.3f}"></progress> {text}', text)
        else:
            line = f"[{'#' * round(share * BAR_WIDTH):{BAR_WIDTH}}] {text}"
            self.width = max(self.width, len(line))
            print(f"\r{line:{self.width}}", end="", file=sys.stderr, flush=True)

    def close(self) -> None:
        if self.handle:
            self._publish("", "")
        if self.width:
            print(f"\r{'':{self.width}}\r", end="", file=sys.stderr, flush=True)

    def _publish(self, markup: str, text: str) -> None:
        bundle = {"text/html": markup, "text/plain": text}
        if self.handle:
            self.handle.update(bundle, raw=True)
        else:
            self.handle = self.notebook.display(bundle, raw=True, display_id=True)


class Summary(str):
    """Lines of a name and a text, which a notebook shows as a table."""

    _rows: Sequence[tuple[str, str]] = ()

    @staticmethod
    def of(rows: Sequence[tuple[str, str]]) -> "Summary":
        width = max(len(name) for name, _ in rows)
        summary = Summary("\n".join(f"{name:{width}}  {text}".rstrip() for name, text in rows))
        summary._rows = rows
        return summary

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        def line(name: str, text: str) -> str:
            tag, indent = ("td", 2) if name.startswith(" ") else ("th", 0.5)
            return (
                f'<tr><{tag} style="text-align:left;padding-left:{indent}em">'
                f'{html.escape(name.strip())}</{tag}><td style="text-align:left">'
                f"{html.escape(text)}</td></tr>"
            )

        # The classes keep MathJax from reading a pair of dollars as a formula.
        start = '<table class="tex2jax_ignore mathjax_ignore">'
        return start + "".join(line(*row) for row in self._rows) + "</table>"
