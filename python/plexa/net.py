"""A net that is wired by hand, with no columns or scaling."""

import ctypes
from collections.abc import Sequence
from ctypes import byref
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _recipes as recipes
from . import _structs as c
from ._api import lib
from ._arguments import (
    Floats,
    at,
    choice,
    floats,
    maybe_text,
    positive,
    real,
    seed_of,
    text,
    threads_of,
    whole,
)
from ._calls import Guard, Handle, Messages, call, exception, exclusive
from ._catalog import Settings, pack, trainer_parameters
from ._patterns import patterns_of, sparse_rows
from .progress import Callback, Progress, progress_of, run_watched

Role = Literal["hidden", "input", "output", "dual", "constant"]
Units = int | Sequence[int] | NDArray[np.integer[Any]]

_ROLES: tuple[Role, ...] = ("hidden", "input", "output", "dual", "constant")
_PATTERNS = ("full", "one-to-one", "random", "field", "lateral")


class Unit(NamedTuple):
    role: Role
    activation: str
    output: str
    bias: float
    initial: float
    frozen: bool
    name: str | None


class Links(NamedTuple):
    """An element for each link. A handle is good until its link is removed."""

    handles: NDArray[np.uint64]
    sources: NDArray[np.uint32]
    targets: NDArray[np.uint32]
    weights: Floats


def _unit(value: Any) -> int:
    return whole("a unit", value, 0, 2**32 - 1)


def _link(value: Any) -> int:
    return whole("a link", value, 1, 2**64 - 1)


def _units(name: str, given: Units) -> NDArray[np.uint32]:
    units = np.atleast_1d(given)
    if (
        units.dtype.kind not in "iu"
        or units.ndim != 1
        or not np.all((units >= 0) & (units < 2**32))
    ):
        raise ValueError(f"{name} must be a unit's number, or a list of them")
    return units.astype(np.uint32)


def _is_run(units: NDArray[np.uint32]) -> bool:
    return len(units) > 0 and np.array_equal(units, np.arange(len(units)) + units[0])


def _span(units: NDArray[np.uint32], width: int | None) -> Any:
    first, listed = (units[0], None) if _is_run(units) else (0, at(units))
    return c.UnitSpan(first, len(units), positive("a width", width), listed)


def _fill(spec: Any, unit: Unit) -> Any:
    spec.role = choice("role", unit.role, _ROLES)
    spec.activation, spec.output = text("activation", unit.activation), text("output", unit.output)
    spec.bias, spec.initial = real("bias", unit.bias), real("initial", unit.initial)
    spec.frozen, spec.name = bool(unit.frozen), maybe_text("name", unit.name)
    return byref(spec)


class Network:
    """Units, sites and links, in any graph. Units are numbered from 0 as they are added.

    `update` is the order in which units are updated; see `catalog("updates")`. To save a net, or to
    give it columns and scaling, make a `Model` with `start=` it.
    """

    def __init__(self, update: str | None = None) -> None:
        if hasattr(self, "_handle"):
            raise RuntimeError("the net has been made already")
        self._guard = Guard()
        self._handle = Handle("net").create(lib.plx_net_create)
        self._edit(lib.plx_net_set_attribute, b"update", maybe_text("update", update))

    @exclusive
    def add_units(
        self,
        count: int,
        role: Role = "hidden",
        activation: str = "logistic",
        *,
        bias: Any = 0.0,
        output: str = "identity",
        initial: float = 0.0,
        frozen: bool = False,
        name: str | None = None,
        group: int = 0,
    ) -> range:
        """Adds `count` units of one kind, and returns their numbers. `bias` may be one for each.

        Neighbouring units of one `group` are one softmax, or one normalised layer.
        """
        count, first, spec = whole("count", count, 1), ctypes.c_uint32(), c.UnitSpec()
        spec.group = whole("group", group, 0, 2**32 - 1)
        biases = floats("bias", bias, count) if np.ndim(bias) else None
        unit = Unit(role, activation, output, bias if biases is None else 0, initial, frozen, name)
        self._edit(lib.plx_net_add_units, count, _fill(spec, unit), byref(first))
        arguments = byref(spec), byref(error := c.Error())
        for number, spec.bias in enumerate([] if biases is None else biases.tolist(), first.value):
            if lib.plx_net_set_unit(self._handle, number, *arguments):
                raise exception(error)
        return range(first.value, first.value + count)

    @exclusive
    def unit(self, number: int) -> Unit:
        return self._read_unit(number, c.UnitSpec())

    @exclusive
    def set_unit(self, number: int, **changes: Any) -> None:
        """Changes the fields of `Unit` that are named."""
        unit = self._read_unit(number, spec := c.UnitSpec())._replace(**changes)
        self._edit(lib.plx_net_set_unit, _unit(number), _fill(spec, unit))

    @exclusive
    def remove_unit(self, number: int) -> None:
        """Its links go with it, and the units above it move down by one number."""
        self._edit(lib.plx_net_remove_unit, _unit(number))

    @exclusive
    def add_site(self, unit: int, name: str, function: str = "sum") -> None:
        """A site joins its links by a function, and enters the unit as one more input."""
        arguments = _unit(unit), text("name", name), text("function", function), None
        self._edit(lib.plx_net_add_site, *arguments)

    @exclusive
    def connect(self, sources: Units, targets: Units, weights: Any = None) -> None:
        """Links each of a range of units to each of another, by `weights[source, target]` or 0."""
        froms, tos = _units("sources", sources), _units("targets", targets)
        if not _is_run(froms) or not _is_run(tos):
            raise ValueError("connect takes two ranges of units; for lists, use wire or add_link")
        matrix = None if weights is None else floats("weights", weights, len(froms), len(tos))
        cells = None if matrix is None else matrix.ctypes.data
        self._edit(lib.plx_net_connect, froms[0], len(froms), tos[0], len(tos), cells)

    @exclusive
    def wire(
        self,
        sources: Units,
        targets: Units,
        pattern: Literal["full", "one-to-one", "random", "field", "lateral"] = "full",
        *,
        weight: float = 0.0,
        spread: float = 0.0,
        site: str | None = None,
        fan_in: int | None = None,
        density: float = 0.0,
        size: int | None = None,
        stride: int | None = None,
        source_width: int | None = None,
        target_width: int | None = None,
        self_links: bool = False,
        seed: int = 0,
    ) -> None:
        """Many links in a pattern, with weights within `spread` of `weight`; see plexa/wiring.h."""
        froms, tos = _units("sources", sources), _units("targets", targets)
        wiring = c.Wiring(
            pattern=choice("pattern", pattern, _PATTERNS),
            sources=_span(froms, source_width),
            targets=_span(tos, target_width),
            site=maybe_text("site", site),
            weight=real("weight", weight),
            spread=real("spread", spread),
            fan_in=positive("fan_in", fan_in),
            density=real("density", density),
            size=positive("size", size),
            stride=positive("stride", stride),
            self_links=bool(self_links),
            seed=seed_of(seed),
        )
        self._edit(lib.plx_net_wire, byref(wiring))

    @exclusive
    def add_link(self, source: int, target: int, weight: float, site: str | None = None) -> int:
        """Returns the link's handle."""
        link, place = ctypes.c_uint64(), 0
        if site is not None:
            place = lib.plx_net_find_site(self._handle, _unit(target), text("site", site))
            if not place:
                raise ValueError(f"unit {target} has no site {site!r}")
        arguments = _unit(source), _unit(target), place, real("weight", weight), byref(link)
        self._edit(lib.plx_net_add_link, *arguments)
        return link.value

    @exclusive
    def links(self) -> Links:
        count = lib.plx_net_link_count(self._handle)
        arrays = [np.zeros(count, t) for t in (np.uint64, np.uint32, np.uint32, np.float32)]
        lib.plx_python_links(self._handle, count, *(array.ctypes.data for array in arrays))
        return Links(*arrays)

    @exclusive
    def set_weight(self, link: int, weight: float) -> None:
        self._edit(lib.plx_net_set_weight, _link(link), real("weight", weight))

    @exclusive
    def freeze_link(self, link: int, frozen: bool = True) -> None:
        self._edit(lib.plx_net_freeze_link, _link(link), bool(frozen))

    @exclusive
    def remove_link(self, link: int) -> None:
        self._edit(lib.plx_net_remove_link, _link(link))

    @exclusive
    def randomize(self, seed: int = 0, range: float = 0.0) -> None:
        """Draws every free weight and bias within `range` of 0. At 0 it suits each unit's links."""
        self._edit(lib.plx_net_randomize, seed_of(seed), real("range", range))
        self._guard.workers.pop("trainer", None)

    @exclusive
    def run(
        self,
        inputs: Any,
        *,
        keep_state: bool = False,
        device: str = "auto",
        threads: int | None = 1,
        seed: int = 0,
    ) -> Floats:
        """The output units' values, for one row of inputs or for each of many, dense or sparse.

        A recurrent net makes a step for each row, and keeps its state between calls until `reset`.
        `keep_state` allows `activations`, at the price of being interpreted.
        """
        options = c.RunnerOptions(
            device=text("device", device),
            threads=threads_of(threads),
            seed=seed_of(seed),
            keep_state=bool(keep_state),
        )
        runner = self._worker("runner", (device, threads, seed, keep_state), options)
        if sparse := sparse_rows(inputs, self.n_inputs):
            outputs = np.empty((sparse.count, self.n_outputs), np.float32)
            call(
                lib.plx_runner_run_sparse,
                runner,
                None,
                byref(sparse),
                sparse.count,
                outputs.ctypes.data,
            )
            return outputs
        rows = floats("inputs", np.atleast_2d(inputs), None, self.n_inputs)
        outputs = np.empty((len(rows), self.n_outputs), np.float32)
        call(lib.plx_runner_run, runner, rows.ctypes.data, len(rows), outputs.ctypes.data)
        return outputs if np.ndim(inputs) == 2 else outputs[0]

    @exclusive
    def activations(self) -> Floats:
        """Each unit's activation, after the last `run` with `keep_state`."""
        if "runner" not in self._guard.workers:
            raise ValueError("there are no activations before run(..., keep_state=True)")
        values = np.empty(self.n_units, np.float32)
        call(lib.plx_runner_get_state, self._guard.workers["runner"][1], values.ctypes.data, None)
        return values

    @exclusive
    def reset(self) -> None:
        """The next `run` starts from the units' initial activations."""
        self._guard.workers.pop("runner", None)

    @exclusive
    def train(
        self,
        inputs: Any,
        targets: Any,
        epochs: int,
        *,
        rule: str = "adam",
        settings: Settings | None = None,
        batch: recipes.Batch = None,
        loss: str | None = None,
        optimizer: str | None = None,
        learning_rate: float | None = None,
        lr: float | None = None,
        batch_size: recipes.Batch = None,
        weight_decay: float | None = None,
        dropout: float | None = None,
        schedule: str | None = None,
        warmup: float | None = None,
        clip: float | None = None,
        shuffle: bool = True,
        starts: Any = None,
        sample_weight: Any = None,
        seed: int = 0,
        device: str = "auto",
        threads: int | None = None,
        callback: Callback | None = None,
    ) -> Progress:
        """Trains on the rows. Another call with the same options resumes the optimizer's state.

        For a recurrent net, `starts` tells whether each row begins a new sequence.
        """
        given = locals() | {"rule": None if optimizer and rule == "adam" else rule}
        rule, batch, settings = recipes.learning(given)
        patterns = patterns_of(
            inputs, targets, self.n_inputs, self.n_outputs, starts, sample_weight
        )
        options = c.TrainerOptions(
            rule=text("rule", rule),
            batch=recipes.batch_of(batch),
            loss=recipes.loss_of(loss),
            in_order=not shuffle,
            seed=seed_of(seed),
            device=text("device", device),
            threads=threads_of(threads),
        )
        recipes.set_settings(options, pack(settings, trainer_parameters(rule)))
        key = rule, dict(settings or {}), batch, loss, shuffle, seed, device, threads
        trainer = self._worker("trainer", key, options)
        run = c.RunOptions(epochs=whole("epochs", epochs, 1))
        self._guard.predictors.clear()
        arguments = trainer, patterns, byref(run)
        run_watched(Guard(), Messages(), callback, run, lib.plx_trainer_run, *arguments)
        return progress_of(lib.plx_trainer_progress(trainer).contents)

    @property
    def n_units(self) -> int:
        return self._count(lib.plx_net_unit_count)

    @property
    def n_inputs(self) -> int:
        return self._count(lib.plx_net_input_count)

    @property
    def n_outputs(self) -> int:
        return self._count(lib.plx_net_output_count)

    @property
    def n_links(self) -> int:
        return self._count(lib.plx_net_link_count)

    def __repr__(self) -> str:
        return f"<plexa.Network: {self.n_units} units, {self.n_links} links>"

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError("a Network cannot be copied or pickled, but Model(start=net) can")

    def _count(self, function: Any) -> int:
        with self._guard.lock:
            return function(self._handle)

    def _edit(self, function: Any, *arguments: Any) -> None:
        self._guard.predictors.clear()
        call(function, self._handle, *arguments)

    def _read_unit(self, number: int, spec: Any) -> Unit:
        call(lib.plx_net_get_unit, self._handle, _unit(number), byref(spec))
        functions = spec.activation.decode(), spec.output.decode()
        name = None if spec.name is None else spec.name.decode(errors="replace")
        return Unit(_ROLES[spec.role], *functions, spec.bias, spec.initial, spec.frozen, name)

    def _worker(self, kind: str, key: object, options: Any) -> Handle:
        """The runner or the trainer, which lasts while its options stay the same."""
        workers = self._guard.workers
        if kind not in workers or workers[kind][0] != key:
            create = getattr(lib, f"plx_{kind}_create")
            workers[kind] = (
                key,
                Handle(kind, self._handle).create(create, self._handle, byref(options)),
            )
        return workers[kind][1]

    @exclusive
    def _wrap(self, data: Handle | None, options: Any) -> Handle:
        """Gives the net to a new model. This object goes on as a view of it."""
        if self._handle.owner is not None:
            raise ValueError("the net belongs to a model already")
        model = Handle("model")
        try:
            return model.create(lib.plx_model_wrap, self._handle, data, options)
        finally:
            if model.pointer:
                self._handle.cede(model)

    @classmethod
    def _inside(cls, model: Handle, guard: Guard) -> "Network":
        net = cls.__new__(cls)
        net._guard, net._handle = guard, Handle("net")
        net._handle.cede(model)
        net._handle.pointer.value = lib.plx_model_net(model)
        return net
