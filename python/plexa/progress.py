"""Watching a fit, and stopping it: by a callback, by an exception, or by Ctrl-C."""

import ctypes
from collections.abc import Callable, Generator
from typing import Any, NamedTuple

from . import _structs as c
from ._api import lib
from ._calls import Guard, Messages, address, call
from ._display import ProgressBar

_OUTCOMES = ("running", "finished", "stopped-early", "interrupted", "diverged")


class Progress(NamedTuple):
    """Where training stands. Losses are means over the rows, and NaN where there is none."""

    outcome: str
    epoch: int
    last_epoch: int
    loss: float
    validation_loss: float
    best_epoch: int
    best_loss: float


Callback = Callable[[Progress], bool | None]
"""Runs after each epoch. Returning False stops the fit."""


def progress_of(found: Any) -> Progress:
    return Progress(_OUTCOMES[found.outcome], *(getattr(found, f) for f in Progress._fields[1:]))


def _steps(
    watch: Any,
    guard: Guard,
    messages: Messages,
    callback: Callback | None,
    bar: ProgressBar | None,
    raised: list[Any],
) -> Generator[None, None, None]:
    """A generator resumes inside its `try`, so it also catches a signal that was pending. A
    function would raise that on entry, and ctypes would drop it."""
    try:
        while True:
            yield
            guard.paused = True
            messages.deliver()
            if bar:
                bar.show(watch.progress)
            verdict = None
            if callback and not watch.progress.position:
                verdict = callback(progress_of(watch.progress))
            guard.paused = False
            watch.go_on = verdict is None or bool(verdict)
    except GeneratorExit:
        return
    except BaseException as error:
        guard.paused = watch.go_on = False
        raised.append(error)
    while True:
        yield


def run_watched(
    guard: Guard,
    messages: Messages,
    callback: Callback | None,
    options: Any,
    function: Any,
    *arguments: Any,
    bar: ProgressBar | None = None,
) -> None:
    """Calls a function that trains under `options`, and then raises whatever stopped it."""
    if callback is not None and not callable(callback):
        raise ValueError(f"callback is {callback!r}, but must be a function")
    watch, raised = c.PythonWatch(every_epoch=callback is not None), list[BaseException]()
    steps = _steps(watch, guard, messages, callback, bar, raised)
    next(steps)
    wake = ctypes.CFUNCTYPE(None)(steps.__next__)
    watch.wake = address(wake)
    options.progress, options.context = address(lib.plx_python_progress), ctypes.addressof(watch)
    try:
        call(function, *arguments)
    except ValueError:
        if not raised:  # else it failed for being stopped
            raise
    finally:
        guard.paused = False
        steps.close()
        if bar:
            bar.close()
    if raised:
        raise raised.pop()
