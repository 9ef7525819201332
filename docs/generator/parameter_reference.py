"""The reference for models, optimizers and functions, from the library's tables."""

from collections.abc import Iterator
from typing import Any, get_args

from markup import escaped, page, prose, table

from plexa import Entry, Parameter, catalog
from plexa._api import lib
from plexa._catalog import Table

TITLES: dict[Table, str] = {
    "models": "Models",
    "rules": "Optimizers",
    "settings": "Settings for any optimizer",
    "losses": "Losses",
    "schedules": "Learning-rate schedules",
    "gradients": "Gradient sources",
    "pruning-methods": "Pruning methods",
    "activations": "Activation functions",
    "output-functions": "Output functions",
    "site-functions": "Site functions",
    "link-functions": "Link functions",
    "updates": "Update orders",
    "devices": "Devices",
}


def c_entry(name: Table, index: int) -> Any:
    return lib.plx_catalog_entry(get_args(Table).index(name), index).contents


def other_names(row: Any) -> str:
    names = b"|".join(filter(None, [row.aliases, row.snns_name])).decode()
    return ", ".join(f"`{name}`" for name in names.split("|") if name)


def row_of(name: str, parameter: Parameter) -> list[str]:
    default = "auto" if parameter.default is None else parameter.default
    words = ", ".join(f"`{word}`" for word in parameter.words)
    return [
        f"`{name}`",
        f"`{default}`" if isinstance(default, str) else f"{default:g}",
        words or f"{parameter.least:.10g} to {parameter.most:.10g}",
        escaped(parameter.help),
    ]


def section_of(entry: Entry, row: Any) -> Iterator[str]:
    others = other_names(row)
    yield f"### {entry.name}"
    yield escaped(entry.help[0].upper() + entry.help[1:]) + "." + (others and f" Also {others}.")
    yield prose((row.details or b"").decode())
    if entry.parameters:
        rows = (row_of(*pair) for pair in entry.parameters.items())
        yield table(["parameter", "default", "values", "meaning"], rows)


def parameter_page() -> str:
    blocks = [
        "# Models and parameters",
        "Set a parameter with `--set NAME=VALUE`, or with `settings` in Python and C. "
        "A default of `auto` is chosen from the data. `plexa train` also "
        "[suits some other defaults to the data](#mlp), and prints them.",
    ]
    for name, title in TITLES.items():
        entries = [(row, c_entry(name, i)) for i, row in enumerate(catalog(name).values())]
        blocks.append(f"## {title}")
        if any(entry.parameters for entry, _ in entries):
            blocks += [block for pair in entries for block in section_of(*pair)]
        else:
            rows = (
                [f"`{entry.name}`", escaped(entry.help), other_names(row)] for entry, row in entries
            )
            blocks.append(table(["name", "meaning", "other names"], rows))
    return page(blocks)
