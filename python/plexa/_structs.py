"""The C API's structs. A test compares each field with the headers."""

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_bool,
    c_char,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
    sizeof,
)
from typing import Any

DECLARED: dict[str, Any] = {}


def struct(c_name: str, /, **fields: Any) -> Any:
    DECLARED[c_name] = type(c_name, (Structure,), {"_fields_": list(fields.items())})
    return DECLARED[c_name]


def sized(c_name: str, /, **fields: Any) -> Any:
    """A struct that starts with `struct_size`, which its constructor sets."""

    def start(self: Structure, **values: Any) -> None:
        Structure.__init__(self, struct_size=sizeof(self), **values)

    declared = struct(c_name, struct_size=c_size_t, **fields)
    declared.__init__ = start
    return declared


Texts = POINTER(c_char_p)
Wake = CFUNCTYPE(None)

# fmt: off
Error = struct("plx_error", status=c_int, message=c_char * 508)
Listener = struct("plx_listener", hear=c_void_p, context=c_void_p)
Setting = struct("plx_setting", name=c_char_p, value=c_double)
Settings = POINTER(Setting)
Parameter = struct(
    "plx_parameter", name=c_char_p, fallback=c_double, least=c_double, most=c_double,
    help=c_char_p)
Entry = struct(
    "plx_entry", name=c_char_p, snns_name=c_char_p, help=c_char_p, parameters=POINTER(Parameter),
    n_parameters=c_size_t, words=Texts, aliases=c_char_p)

DataOptions = sized(
    "plx_data_options", labels=c_char_p, encoding=c_char_p, categorical=c_char_p, header=c_int,
    separator=c_char, decimal=c_char, listener=Listener, subpattern=c_char_p, n_inputs=c_size_t,
    n_outputs=c_size_t, date_order=c_int, missing=c_char_p, model=c_void_p)
ArraySpec = sized(
    "plx_array_spec", n_rows=c_size_t, n_columns=c_size_t, cells=c_void_p, type=c_int, names=Texts,
    words=POINTER(Texts), categorical=c_char_p, date_order=c_int, missing=c_char_p, decimal=c_char)
ColumnInfo = struct("plx_column_info", name=c_char_p, is_text=c_bool, is_target=c_bool)

Progress = struct(
    "plx_progress", outcome=c_int, epoch=c_uint64, last_epoch=c_uint64, position=c_uint64,
    count=c_uint64, learned=c_uint64, loss=c_double, validation_loss=c_double, best_epoch=c_uint64,
    best_loss=c_double)
TrainerOptions = sized(
    "plx_trainer_options", rule=c_char_p, settings=Settings, n_settings=c_size_t, batch=c_size_t,
    loss=c_int, in_order=c_bool, unguarded=c_bool, seed=c_uint64, device=c_char_p, threads=c_int64)
RunOptions = sized(
    "plx_run_options", epochs=c_uint64, validation=c_void_p, patience=c_uint64,
    improvement=c_double, goal=c_double, progress=c_void_p, context=c_void_p)
SparseRows = struct(
    "plx_sparse_rows", n_columns=c_size_t, starts=c_void_p, columns=c_void_p, values=c_void_p)
PatternsSpec = sized(
    "plx_patterns_spec", count=c_size_t, n_inputs=c_size_t, n_outputs=c_size_t, inputs=c_void_p,
    targets=c_void_p, classes=c_void_p, weights=c_void_p, class_weights=c_void_p, read=c_void_p,
    context=c_void_p, starts=c_void_p, groups=c_void_p, sparse=POINTER(SparseRows))

ProjectionOptions = sized(
    "plx_projection_options", n_components=c_size_t, variance=c_double, whiten=c_bool,
    matrix=c_void_p, mean=c_void_p, n_values=c_size_t, normalisation=c_int, patch_width=c_size_t,
    patch_height=c_size_t)
ModelOptions = sized(
    "plx_model_options", kind=c_char_p, target=c_char_p, weight=c_char_p, ignore=c_char_p,
    keep=c_char_p, task=c_int, scaling=c_int, hidden=POINTER(c_size_t), n_hidden=c_size_t,
    activation=c_char_p, seed=c_uint64, listener=Listener, settings=Settings, n_settings=c_size_t,
    sequence=c_char_p, projection=POINTER(ProjectionOptions), cluster=c_void_p, loss=c_int,
    layer_norm=c_bool, group=c_char_p)
FitOptions = sized(
    "plx_fit_options", rule=c_char_p, settings=Settings, n_settings=c_size_t, batch=c_size_t,
    loss=c_int, epochs=c_uint64, patience=c_uint64, validation_share=c_double, validation=c_void_p,
    balanced=c_bool, class_weights=Settings, n_class_weights=c_size_t, seed=c_uint64,
    device=c_char_p, threads=c_int64, progress=c_void_p, context=c_void_p, listener=Listener,
    seconds=c_double)
PruneOptions = sized(
    "plx_prune_options", method=c_char_p, increase=c_double, share=c_double, epochs=c_uint64)
ExportOptions = sized(
    "plx_export_options", name=c_char_p, target=c_char_p, ignore=c_char_p, keep=c_char_p,
    listener=Listener)
ModelInfo = struct(
    "plx_model_info", kind=c_char_p, format=c_char_p, task=c_int, scaling=c_int, n_inputs=c_size_t,
    n_targets=c_size_t, n_answers=c_size_t, trainer=POINTER(TrainerOptions),
    validation_share=c_double, progress=POINTER(Progress), curve=POINTER(c_float),
    settings=Settings, n_settings=c_size_t, decision_weights=POINTER(c_double), metric=c_char_p,
    held_out_score=c_double, constant_score=c_double)
ModelColumn = struct(
    "plx_model_column", name=c_char_p, labels=Texts, n_labels=c_size_t, one_hot=Texts,
    first_unit=c_size_t, n_units=c_size_t)

PredictorOptions = sized(
    "plx_predictor_options", device=c_char_p, threads=c_int64, listener=Listener, weighted=c_bool,
    interval=c_double)
Metric = struct("plx_metric", name=c_char_p, subject=c_char_p, value=c_double)
Scores = struct(
    "plx_scores", n_rows=c_size_t, metrics=POINTER(Metric), n_metrics=c_size_t,
    confusion=POINTER(c_uint64), n_labels=c_size_t)
ExplainerOptions = sized(
    "plx_explainer_options", subject=c_char_p, background=c_void_p, samples=c_size_t, seed=c_uint64,
    threads=c_int64, listener=Listener)
Importance = struct("plx_importance", input=c_size_t, importance=c_double)
Explained = struct("plx_explained", subject=c_size_t, prediction=c_double, base=c_double)
SampleOptions = sized(
    "plx_sample_options", steps=c_uint64, seed=c_uint64, means=c_bool, clamps=c_void_p,
    device=c_char_p, threads=c_int64, listener=Listener)
MapInfo = struct(
    "plx_map_info", width=c_size_t, height=c_size_t, is_hexagonal=c_bool, wraps=c_bool,
    x=POINTER(c_double), y=POINTER(c_double), u_matrix=POINTER(c_double), hits=POINTER(c_double),
    targets=POINTER(c_double), n_components=c_size_t, component_names=Texts,
    components=POINTER(c_double))

UnitSpec = sized(
    "plx_unit_spec", role=c_int, frozen=c_bool, activation=c_char_p, output=c_char_p,
    name=c_char_p, bias=c_float, initial=c_float, group=c_uint32, x=c_int32, y=c_int32, z=c_int32)
Span = struct("plx_unit_span", first=c_uint32, count=c_size_t, width=c_size_t, list=c_void_p)
Wiring = sized(
    "plx_wiring", pattern=c_int, sources=Span, targets=Span, site=c_char_p, weight=c_double,
    spread=c_double, fan_in=c_size_t, density=c_double, size=c_size_t, stride=c_size_t,
    self_links=c_bool, seed=c_uint64)
RunnerOptions = sized(
    "plx_runner_options", device=c_char_p, threads=c_int64, update=c_char_p, seed=c_uint64,
    keep_state=c_bool, n_sparse=c_size_t)
Operation = struct(
    "plx_operation", kind=c_char_p, function=c_char_p, **{"from": c_size_t}, n_from=c_size_t,
    to=c_size_t, n_to=c_size_t, steps=c_size_t, advance=c_size_t, adds=c_bool, n_weights=c_size_t,
    weights=POINTER(c_float), starts=POINTER(c_uint32), sources=POINTER(c_uint32),
    ports=POINTER(c_uint32))

HopfieldSpec = sized(
    "plx_hopfield_spec", n_units=c_size_t, patterns=c_void_p, n_patterns=c_size_t, storage=c_int,
    weights=c_void_p, biases=c_void_p, threads=c_int64)
RecallOptions = sized(
    "plx_recall_options", asynchronous=c_bool, steps=c_uint64, change=c_double,
    seed=c_uint64)

Image = sized(
    "plx_image", pixels=c_void_p, width=c_size_t, height=c_size_t, stride=c_size_t, type=c_int)
BankOptions = sized("plx_bank_options", device=c_char_p, threads=c_int64)
ExpertOptions = sized(
    "plx_expert_options", patch_width=c_size_t, patch_height=c_size_t, label=c_char_p)
ExpertInfo = struct(
    "plx_expert_info", number=c_size_t, patch_width=c_size_t, patch_height=c_size_t)
Region = struct(
    "plx_region", expert=c_size_t, x=c_int64, y=c_int64, width=c_size_t, height=c_size_t,
    map=c_void_p, map_stride=c_size_t)
Peak = struct("plx_peak", x=c_size_t, y=c_size_t, response=c_float)
PatchesOptions = sized(
    "plx_patches_options", width=c_size_t, height=c_size_t, samples=c_size_t, seed=c_uint64,
    listener=Listener)

Inbox = struct("plx_python_inbox", used=c_size_t, text=c_char * 16384)
Watch = struct(
    "plx_python_watch", wake=Wake, every_epoch=c_bool, go_on=c_bool, woken=c_double,
    progress=Progress)
# fmt: on
