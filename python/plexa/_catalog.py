"""The library's tables, and settings by their names."""

import ctypes
import itertools
import math
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, Literal, NamedTuple, get_args

from . import _structs as c
from ._api import lib
from ._arguments import choice, real, text
from ._calls import call

# fmt: off
Table = Literal[  # in the order of plx_table
    "rules", "activations", "output-functions", "site-functions", "models", "devices", "updates",
    "link-functions", "pruning-methods", "losses", "schedules", "gradients", "settings",
]
# fmt: on
Settings = Mapping[str, float | str]


class Parameter(NamedTuple):
    """`least` and `most` are its min and max, and `default` is None where it depends on the data.
    `words` name the values 0, 1, 2..."""

    default: float | str | None
    least: float
    most: float
    words: tuple[str, ...]
    help: str

    def spell(self, value: float) -> float | str | None:
        if math.isnan(value):
            return None
        return self.words[int(value)] if 0 <= value < len(self.words) else value


class Entry(NamedTuple):
    name: str
    snns_name: str | None
    help: str
    parameters: dict[str, Parameter]


def _parameter(entry: Any, index: int) -> tuple[str, Parameter]:
    row = entry.parameters[index]
    words = entry.words[index].decode().split("|") if entry.words and entry.words[index] else []
    parameter = Parameter(None, row.least, row.most, tuple(words), row.help.decode())
    return row.name.decode(), parameter._replace(default=parameter.spell(row.fallback))


def catalog(table: Table) -> dict[str, Entry]:
    """What `plexa list` shows: optimizers ("rules"), models and so on, with parameters."""
    number, entries = choice("table", table, get_args(Table)), {}
    for index in itertools.count():
        if not (found := lib.plx_catalog_entry(number, index)):
            break
        row = found.contents
        parameters = dict(_parameter(row, i) for i in range(row.n_parameters))
        snns_name = row.snns_name.decode() if row.snns_name else None
        entries[row.name.decode()] = Entry(
            row.name.decode(), snns_name, row.help.decode(), parameters
        )
    return entries


@cache
def _by_name(table: Table) -> dict[str, dict[str, Parameter]]:
    return {
        name.lower(): entry.parameters
        for entry in catalog(table).values()
        for name in (entry.name, entry.snns_name)
        if name
    }


def parameters_of(table: Table, name: object) -> dict[str, Parameter]:
    """Empty for an unknown name, which the library will refuse."""
    return _by_name(table).get(str(name).lower(), {})


def trainer_parameters(rule: object) -> dict[str, Parameter]:
    """An optimizer's own, and the settings that go with any."""
    return parameters_of("settings", "training") | parameters_of("rules", rule)


def row_of(table: Table, option: str, name: object) -> int:
    """By any of the row's names. The error suggests the nearest."""
    index = ctypes.c_size_t()
    call(
        lib.plx_catalog_find, get_args(Table).index(table), text(option, name), ctypes.byref(index)
    )
    return index.value


def setting_array(pairs: Iterable[tuple[str, Any]]) -> Any:
    rows = [c.Setting(text("a name", name), real(name, value)) for name, value in pairs]
    return (c.Setting * len(rows))(*rows)


def pack(settings: Settings | None, parameters: Mapping[str, Parameter]) -> Any:
    """An array of plx_setting, in which words have become their numbers."""
    if not isinstance(settings, Mapping | None):
        raise ValueError(f"settings is {settings!r}, but must be a dict")
    pairs = []
    for name, value in (settings or {}).items():
        if isinstance(value, str) and name not in parameters:
            raise ValueError(f"there is no parameter {name!r}; there are {', '.join(parameters)}")
        if isinstance(value, str) and parameters[name].words:
            value = choice(name, value, parameters[name].words)
        pairs.append((name, value))
    return setting_array(pairs)


def unpack(owner: Any, parameters: Mapping[str, Parameter]) -> dict[str, float | str | None]:
    """The `settings` of a C struct."""
    rows = ((row.name.decode(), row.value) for row in owner.settings[: owner.n_settings])
    return {name: parameters[name].spell(value) for name, value in rows}
