"""A self-organising map as arrays to draw."""

from typing import Any, NamedTuple

from ._api import lib
from ._arguments import Doubles, copied
from ._calls import Handle
from .data import Data


class Map(NamedTuple):
    """Each array has the grid's shape, (height, width)."""

    x: Doubles  # where a unit lies; the nearest neighbours are 1 apart
    y: Doubles
    u_matrix: Doubles
    hits: Doubles
    targets: Doubles | None  # a place in the model's classes, or a mean
    components: dict[str, Doubles]  # in the user's units


def map_of(model: Handle, data: Data | None) -> Map:
    handle = Handle("map").create(lib.plx_map_create, model, None if data is None else data._handle)
    info = lib.plx_map_describe(handle).contents

    def grid(pointer: Any) -> Doubles:
        return copied(pointer, info.height, info.width)

    names = [name.decode() for name in info.component_names[: info.n_components]]
    planes = copied(info.components, info.n_components, info.height, info.width)
    return Map(
        grid(info.x),
        grid(info.y),
        grid(info.u_matrix),
        grid(info.hits),
        grid(info.targets) if info.targets else None,
        dict(zip(names, planes, strict=True)),
    )
