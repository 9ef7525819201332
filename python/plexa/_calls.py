"""Calling the library safely: errors, messages, lifetimes and locks."""

import ctypes
import errno
import functools
import logging
import os
import sys
import threading
import warnings
import weakref
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

from . import _structs as c
from ._api import lib
from ._wording import for_python
from .errors import DeviceError, DivergedError, PlexaWarning, UnsupportedError

_log = logging.getLogger("plexa")
_EXCEPTIONS = {2: MemoryError, 3: OSError, 8: UnsupportedError, 9: DivergedError, 10: DeviceError}


def exception(error: Any) -> Exception:
    message = for_python(error.message.decode(errors="replace"))
    kind = _EXCEPTIONS.get(error.status, ValueError)
    if kind is OSError and os.strerror(errno.ENOENT) in message:
        return FileNotFoundError(message)
    return kind(message)


def call(function: Any, *arguments: Any) -> None:
    """Calls a function that returns a status, and raises its error."""
    error = c.Error()
    if function(*arguments, ctypes.byref(error)):
        raise exception(error)


def address(function: Any) -> int | None:
    return ctypes.cast(function, ctypes.c_void_p).value


def _release(pointer: ctypes.c_void_p, destroy: Any, needs: object) -> None:
    destroy(pointer)
    pointer.value = None


class Handle:
    """Owns a C object, which `needs` outlive even when a whole cycle is collected at once."""

    def __init__(self, kind: str, *needs: object) -> None:
        self.pointer = ctypes.c_void_p()
        self.owner: Handle | None = None
        destroy = getattr(lib, f"plx_{kind}_destroy")
        destroy.restype = None
        self._finalizer = weakref.finalize(self, _release, self.pointer, destroy, needs)
        self._finalizer.atexit = False  # a daemon thread may still be inside the library

    def create(self, function: Any, *arguments: Any) -> "Handle":
        call(function, ctypes.byref(self.pointer), *arguments)
        return self

    def cede(self, owner: "Handle | None") -> None:
        """From now on another object frees this one."""
        self._finalizer.detach()
        self.owner = owner

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("of Plexa's objects, only a Model or an estimator can be pickled")

    @property
    def _as_parameter_(self) -> ctypes.c_void_p:
        if not self.pointer or (self.owner is not None and not self.owner.pointer):
            raise RuntimeError("the object has been freed")
        return self.pointer


class Messages:
    """Gathers notes and warnings in C, and passes them on when the `with` block ends."""

    def __init__(self) -> None:
        self._inbox = c.PythonInbox()
        self.listener = c.Listener(address(lib.plx_python_hear), ctypes.addressof(self._inbox))

    def __enter__(self) -> Any:
        return self.listener

    def __exit__(self, failure: object, *_: object) -> None:
        self.deliver(warn=failure is None)

    def deliver(self, warn: bool = True) -> None:
        if not self._inbox.used:
            return
        text = ctypes.string_at(
            ctypes.addressof(self._inbox) + c.PythonInbox.text.offset, self._inbox.used
        )
        self._inbox.used = 0
        for line in text.decode(errors="replace").split("\0")[:-1]:
            if line[0] != "0" and warn:
                warn_user(for_python(line[1:]))
            elif _log.isEnabledFor(logging.INFO):
                _log.info("%s", for_python(line[1:]))


def warn_user(message: str) -> None:
    """Warns at the first line outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "plexa":
        frame, level = frame.f_back, level + 1
    warnings.warn(message, PlexaWarning, stacklevel=level)


class _Abandoned:
    """Takes the place of a lock that nobody will release."""

    def __enter__(self) -> None:
        raise RuntimeError(
            "this process was forked while another thread was changing the object; fork when it "
            'is idle, or use the start method "spawn"'
        )

    def __exit__(self, *_: object) -> None:
        """It is never entered."""


class Guard:
    """Lets one thread at a time use a C object. A model and its net share one."""

    def __init__(self) -> None:
        self.lock: threading.RLock | _Abandoned = threading.RLock()
        self.busy = False  # this thread is within a call, so the caller is a callback or a handler
        self.changing = False  # that call may leave the object half changed if it is cut off
        self.paused = False  # in a fit's callback, where the library allows saving
        self.predictors: dict[object, Any] = {}  # any change to the net or the model drops them
        self.workers: dict[str, tuple[object, Handle]] = {}  # a bare net's runner and trainer
        _guards.add(self)

    def after_fork(self) -> None:
        """The child has only the thread that forked, so another's call never ends there."""
        if isinstance(self.lock, _Abandoned):
            return
        if self.lock.acquire(blocking=False):
            self.lock.release()
        elif self.changing:
            self.lock = _Abandoned()
        else:
            self.lock, self.busy, self.predictors = threading.RLock(), False, {}


_guards: weakref.WeakSet[Guard] = weakref.WeakSet()


def _after_fork() -> None:
    for guard in list(_guards):
        guard.after_fork()


os.register_at_fork(after_in_child=_after_fork)


class Guarded(Protocol):
    _guard: Guard


Self = TypeVar("Self", bound=Guarded)
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

BUSY = "the object is in use; a callback may only save, copy, describe or ask a model"


def exclusive(
    method: Callable[Concatenate[Self, Arguments], Result],
) -> Callable[Concatenate[Self, Arguments], Result]:
    """Other threads wait for the method to end, and its own callbacks are refused."""

    @functools.wraps(method)
    def guarded(self: Self, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        guard = self._guard
        with guard.lock:
            if guard.busy:
                raise RuntimeError(BUSY)
            try:
                guard.busy = guard.changing = True
                return method(self, *arguments, **options)
            finally:
                guard.busy = guard.changing = False

    return guarded
