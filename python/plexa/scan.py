"""Response maps: small models, slid over grey images."""

from collections.abc import Iterable, Sequence
from ctypes import POINTER, byref
from typing import Any, NamedTuple

import numpy as np

from . import _structs as c
from ._api import lib
from ._arguments import Floats, at, floats, maybe_text, real, seed_of, text, threads_of, whole
from ._calls import Guard, Handle, Messages, call, exclusive
from ._recipes import patch_of
from .data import Data
from .model import Model

_PIXELS = (np.dtype(np.uint8), np.dtype(np.uint16), np.dtype(np.float32))


class Region(NamedTuple):
    """A part of an image, for one expert. (x, y) is its top left pixel."""

    expert: int
    x: int
    y: int
    width: int
    height: int


class Peak(NamedTuple):
    """A cell of a response map."""

    x: int
    y: int
    response: float


def _image(name: str, given: Any) -> Any:
    pixels = np.asarray(given)
    if pixels.ndim != 2:
        raise ValueError(f"{name} has the shape {pixels.shape}, expected grey (height, width)")
    if pixels.dtype in _PIXELS[:2]:
        pixels = np.require(pixels, None, ["C", "A"])
    else:
        pixels = floats(name, pixels, None, None)
    image = c.Image(pixels=pixels.ctypes.data, type=_PIXELS.index(pixels.dtype))
    image.height, image.width = pixels.shape
    image.kept = pixels
    return image


class Bank:
    """Experts: models with one output, whose columns are the pixels of a patch."""

    def __init__(
        self, experts: Iterable[Model] = (), *, device: str = "auto", threads: int | None = 1
    ) -> None:
        if hasattr(self, "_handle"):
            raise RuntimeError("the bank has been made already")
        options = c.BankOptions(device=text("device", device), threads=threads_of(threads))
        self._guard = Guard()
        self._patches: dict[int, tuple[int, int]] = {}
        self._handle = Handle("bank").create(lib.plx_bank_create, byref(options))
        for expert in experts:
            self.add(expert)

    @exclusive
    def add(self, model: Model, patch: tuple[int, int] | None = None, label: object = None) -> int:
        """Copies a model, and returns the expert's number.

        `patch` is (height, width), if the model does not know it. Of two classes, `label` is the
        one to look for; the default is the second.
        """
        if not isinstance(model, Model):
            raise ValueError(f"an expert is a plexa.Model, not a {type(model).__name__}")
        options = c.ExpertOptions(label=maybe_text("label", None if label is None else str(label)))
        options.patch_height, options.patch_width = patch_of(patch)
        info = POINTER(c.ExpertInfo)()
        call(lib.plx_bank_add, self._handle, model.copy()._handle, byref(options), byref(info))
        self._patches[info.contents.number] = info.contents.patch_height, info.contents.patch_width
        return info.contents.number

    @exclusive
    def scan(self, image: Any, regions: Sequence[Region] | None = None) -> list[Floats]:
        """A map for each region, or for each expert over the whole image.

        It has a cell for each patch that lies within the region, from the top left one on.
        """
        view = _image("the image", image)
        if regions is None:
            regions = [Region(e, 0, 0, view.width, view.height) for e in self._patches]
        jobs, maps = (c.Region * len(regions))(), []
        for job, (expert, x, y, width, height) in zip(jobs, regions, strict=True):
            job.expert = whole("expert", expert)
            if job.expert not in self._patches:
                raise ValueError(f"the bank has no expert {expert}")
            job.x, job.y = whole("x", x, -(2**31), 2**31), whole("y", y, -(2**31), 2**31)
            patch_height, patch_width = self._patches[job.expert]
            job.width = whole("the region's width", width, patch_width, 1_000_000)
            job.height = whole("the region's height", height, patch_height, 1_000_000)
            shape = job.height - patch_height + 1, job.width - patch_width + 1
            maps.append(np.empty(shape, np.float32))
            job.map = at(maps[-1])
        call(lib.plx_bank_scan, self._handle, byref(view), jobs, len(jobs))
        return maps


def find_peaks(
    response: Any, threshold: float = 0.5, radius: int = 5, most: int = 100
) -> list[Peak]:
    """The highest cells of a map that no other within `radius` exceeds, highest first."""
    cells = floats("the map", response, None, None)
    peaks = (c.Peak * min(whole("most", most), cells.size))()
    limits = whole("radius", radius, 0, 2**31), real("threshold", threshold)
    height, width = cells.shape
    count = lib.plx_find_peaks(cells.ctypes.data, width, height, *limits, peaks, len(peaks))
    return [Peak(peak.x, peak.y, peak.response) for peak in peaks[:count]]


def patches(
    examples: Iterable[tuple[Any, Any]],
    patch: int | tuple[int, int] = 11,
    *,
    samples: int = 4000,
    seed: int = 0,
) -> Data:
    """A table to train an expert on: a row for each patch, with the target 1 for the object.

    Each example is an image and what it shows: a list of the objects' (x, y), a bool mask of the
    image's shape, True for an object of the patch's size, or False for background.
    """
    messages = Messages()
    with messages as listener:
        options = c.PatchesOptions(
            samples=whole("samples", samples, 1), seed=seed_of(seed), listener=listener
        )
        options.height, options.width = patch_of(patch)
        collector = Handle("patches", messages).create(lib.plx_patches_create, byref(options))
        for image, shown in examples:
            _collect(collector, byref(_image("an image", image)), np.asarray(shown))
        table = Handle("data")
        table.cede(collector)
        call(lib.plx_patches_data, collector, byref(table.pointer))
    return Data._of(table)


def _collect(collector: Handle, image: Any, shown: Any) -> None:
    if shown.dtype == bool and shown.ndim == 0:
        call(lib.plx_patches_add, collector, image, bool(shown))
    elif shown.dtype == bool:
        mask = _image("a mask", shown.astype(np.uint8))
        call(lib.plx_patches_add_mask, collector, image, byref(mask))
    else:
        points = floats("the points", shown if shown.size else np.empty((0, 2)), None, 2)
        pixels = np.rint(np.clip(points, -(2**31), 2**31)).astype(np.int64)
        call(lib.plx_patches_add_points, collector, image, pixels.ctypes.data, len(pixels))
