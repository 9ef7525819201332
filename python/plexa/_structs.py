"""The C API's structs. `make promise` writes this file from the C headers."""

import ctypes as t
from typing import Any


class Sized(t.Structure):
    """A struct that starts with `struct_size`."""

    def __init__(self, **fields: Any) -> None:
        super().__init__(struct_size=t.sizeof(self), **fields)


class ArrowArray(t.Structure):
    _fields_ = [
        ("length", t.c_int64),
        ("null_count", t.c_int64),
        ("offset", t.c_int64),
        ("n_buffers", t.c_int64),
        ("n_children", t.c_int64),
        ("buffers", t.POINTER(t.c_void_p)),
        ("children", t.POINTER(t.c_void_p)),
        ("dictionary", t.c_void_p),
        ("release", t.c_void_p),
        ("private_data", t.c_void_p),
    ]


class ArrowArrayStream(t.Structure):
    _fields_ = [
        ("get_schema", t.c_void_p),
        ("get_next", t.c_void_p),
        ("get_last_error", t.c_void_p),
        ("release", t.c_void_p),
        ("private_data", t.c_void_p),
    ]


class ArrowSchema(t.Structure):
    _fields_ = [
        ("format", t.c_char_p),
        ("name", t.c_char_p),
        ("metadata", t.c_char_p),
        ("flags", t.c_int64),
        ("n_children", t.c_int64),
        ("children", t.POINTER(t.c_void_p)),
        ("dictionary", t.c_void_p),
        ("release", t.c_void_p),
        ("private_data", t.c_void_p),
    ]


class AnnealOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("problem", t.c_int),
        ("restarts", t.c_size_t),
        ("sweeps", t.c_uint64),
        ("hot", t.c_double),
        ("cold", t.c_double),
        ("seed", t.c_uint64),
        ("threads", t.c_int64),
    ]


class AnnealResult(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("best", t.c_double),
        ("mean", t.c_double),
        ("restarts", t.c_size_t),
        ("n_best", t.c_size_t),
        ("hot", t.c_double),
        ("cold", t.c_double),
        ("device", t.c_char_p),
    ]


class Listener(t.Structure):
    _fields_ = [
        ("hear", t.c_void_p),
        ("context", t.c_void_p),
    ]


class ForecastErrors(t.Structure):
    _fields_ = [
        ("rmse", t.c_double),
        ("mae", t.c_double),
        ("smape", t.c_double),
        ("mase", t.c_double),
    ]


class BankOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("device", t.c_char_p),
        ("threads", t.c_int64),
        ("variant", t.c_int),
    ]


class CalibrationPoint(t.Structure):
    _fields_ = [
        ("predicted", t.c_double),
        ("observed", t.c_double),
        ("weight", t.c_double),
    ]


class Callback(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("name", t.c_char_p),
        ("unit", t.c_void_p),
        ("site", t.c_void_p),
        ("link", t.c_void_p),
        ("context", t.c_void_p),
    ]


class ClusterOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("communicator", t.c_void_p),
        ("copies", t.c_size_t),
        ("rows", t.c_size_t),
        ("columns", t.c_size_t),
    ]


class ColumnInfo(t.Structure):
    _fields_ = [
        ("name", t.c_char_p),
        ("is_text", t.c_bool),
        ("is_target", t.c_bool),
        ("n_missing", t.c_size_t),
        ("n_distinct", t.c_size_t),
        ("type", t.c_char_p),
    ]


class CurvePoint(t.Structure):
    _fields_ = [
        ("loss", t.c_float),
        ("validation_loss", t.c_float),
    ]


class ThresholdPoint(t.Structure):
    _fields_ = [
        ("false_positive_rate", t.c_double),
        ("recall", t.c_double),
        ("precision", t.c_double),
    ]


class DataSpec(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("n_rows", t.c_size_t),
        ("n_columns", t.c_size_t),
        ("values", t.POINTER(t.c_float)),
        ("names", t.POINTER(t.c_char_p)),
        ("n_targets", t.c_size_t),
        ("targets", t.POINTER(t.c_float)),
    ]


class Edge(t.Structure):
    _fields_ = [
        ("source", t.c_uint32),
        ("target", t.c_uint32),
        ("weight", t.c_double),
    ]


class Parameter(t.Structure):
    _fields_ = [
        ("name", t.c_char_p),
        ("fallback", t.c_double),
        ("least", t.c_double),
        ("most", t.c_double),
        ("help", t.c_char_p),
    ]


class Error(t.Structure):
    _fields_ = [
        ("status", t.c_int),
        ("message", t.c_char * 508),
    ]


class ExpertInfo(t.Structure):
    _fields_ = [
        ("number", t.c_size_t),
        ("patch_width", t.c_size_t),
        ("patch_height", t.c_size_t),
    ]


class ExpertOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("patch_width", t.c_size_t),
        ("patch_height", t.c_size_t),
        ("label", t.c_char_p),
    ]


class Explained(t.Structure):
    _fields_ = [
        ("subject", t.c_size_t),
        ("prediction", t.c_double),
        ("base", t.c_double),
    ]


class Setting(t.Structure):
    _fields_ = [
        ("name", t.c_char_p),
        ("value", t.c_double),
    ]


class FlowId(t.Structure):
    _fields_ = [
        ("node", t.c_uint32),
        ("index", t.c_uint32),
        ("generation", t.c_uint32),
    ]


class FlowFunction(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("name", t.c_char_p),
        ("fibers", t.POINTER(t.c_void_p)),
        ("n_fibers", t.c_size_t),
        ("n_slots", t.c_size_t),
        ("frame_size", t.c_size_t),
    ]


class FlowOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("threads", t.c_int64),
        ("nodes", t.c_size_t),
        ("context", t.c_void_p),
        ("cluster", t.c_void_p),
    ]


class Footprint(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("flash", t.c_size_t),
        ("ram", t.c_size_t),
        ("n_weights", t.c_size_t),
    ]


class Forecast(t.Structure):
    _fields_ = [
        ("sequence", t.c_char_p),
        ("n_past", t.c_size_t),
        ("steps", t.c_size_t),
        ("times", t.POINTER(t.c_double)),
        ("actual", t.POINTER(t.c_double)),
        ("has_seconds", t.c_bool),
        ("dates", t.POINTER(t.c_char_p)),
        ("values", t.POINTER(t.c_double)),
        ("lower", t.POINTER(t.c_double)),
        ("upper", t.POINTER(t.c_double)),
    ]


class ForecastOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("steps", t.c_size_t),
        ("held_back", t.c_size_t),
        ("take", t.c_void_p),
        ("context", t.c_void_p),
    ]


class HopfieldSpec(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("n_units", t.c_size_t),
        ("patterns", t.POINTER(t.c_float)),
        ("n_patterns", t.c_size_t),
        ("storage", t.c_int),
        ("weights", t.POINTER(t.c_float)),
        ("biases", t.POINTER(t.c_float)),
        ("threads", t.c_int64),
        ("cluster", t.c_void_p),
    ]


class Image(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("pixels", t.c_void_p),
        ("width", t.c_size_t),
        ("height", t.c_size_t),
        ("stride", t.c_size_t),
        ("type", t.c_int),
    ]


class Importance(t.Structure):
    _fields_ = [
        ("input", t.c_size_t),
        ("importance", t.c_double),
    ]


class LinkCall(t.Structure):
    _fields_ = [
        ("link", t.c_uint64),
        ("source", t.c_uint32),
        ("target", t.c_uint32),
        ("target_output", t.c_float),
        ("data", t.c_float),
        ("weight", t.c_float),
        ("signal", t.c_float),
    ]


class LinkInfo(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("source", t.c_uint32),
        ("target", t.c_uint32),
        ("site", t.c_uint32),
        ("frozen", t.c_bool),
        ("weight", t.c_double),
    ]


class MapInfo(t.Structure):
    _fields_ = [
        ("width", t.c_size_t),
        ("height", t.c_size_t),
        ("is_hexagonal", t.c_bool),
        ("wraps", t.c_bool),
        ("x", t.POINTER(t.c_double)),
        ("y", t.POINTER(t.c_double)),
        ("u_matrix", t.POINTER(t.c_double)),
        ("hits", t.POINTER(t.c_double)),
        ("targets", t.POINTER(t.c_double)),
        ("n_components", t.c_size_t),
        ("component_names", t.POINTER(t.c_char_p)),
        ("components", t.POINTER(t.c_double)),
    ]


class Metric(t.Structure):
    _fields_ = [
        ("name", t.c_char_p),
        ("subject", t.c_char_p),
        ("value", t.c_double),
    ]


class ModelColumn(t.Structure):
    _fields_ = [
        ("name", t.c_char_p),
        ("labels", t.POINTER(t.c_char_p)),
        ("n_labels", t.c_size_t),
        ("one_hot", t.POINTER(t.c_char_p)),
        ("first_unit", t.c_size_t),
        ("n_units", t.c_size_t),
        ("is_date", t.c_bool),
    ]


class Progress(t.Structure):
    _fields_ = [
        ("outcome", t.c_int),
        ("epoch", t.c_uint64),
        ("last_epoch", t.c_uint64),
        ("position", t.c_uint64),
        ("count", t.c_uint64),
        ("learned", t.c_uint64),
        ("loss", t.c_double),
        ("validation_loss", t.c_double),
        ("best_epoch", t.c_uint64),
        ("best_loss", t.c_double),
    ]


class ProjectionOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("n_components", t.c_size_t),
        ("variance", t.c_double),
        ("whiten", t.c_bool),
        ("matrix", t.POINTER(t.c_float)),
        ("mean", t.POINTER(t.c_float)),
        ("n_values", t.c_size_t),
        ("normalisation", t.c_int),
        ("patch_width", t.c_size_t),
        ("patch_height", t.c_size_t),
    ]


class NpyInfo(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("n_axes", t.c_size_t),
        ("last_axis", t.c_size_t),
        ("cell_size", t.c_size_t),
        ("kind", t.c_char),
    ]


class Operation(t.Structure):
    _fields_ = [
        ("kind", t.c_char_p),
        ("function", t.c_char_p),
        ("from", t.c_size_t),
        ("n_from", t.c_size_t),
        ("to", t.c_size_t),
        ("n_to", t.c_size_t),
        ("steps", t.c_size_t),
        ("advance", t.c_size_t),
        ("adds", t.c_bool),
        ("n_weights", t.c_size_t),
        ("weights", t.POINTER(t.c_float)),
        ("starts", t.POINTER(t.c_uint32)),
        ("sources", t.POINTER(t.c_uint32)),
        ("ports", t.POINTER(t.c_uint32)),
    ]


class SparseRows(t.Structure):
    _fields_ = [
        ("n_columns", t.c_size_t),
        ("starts", t.POINTER(t.c_uint64)),
        ("columns", t.POINTER(t.c_uint32)),
        ("values", t.POINTER(t.c_float)),
    ]


class Peak(t.Structure):
    _fields_ = [
        ("x", t.c_size_t),
        ("y", t.c_size_t),
        ("response", t.c_float),
    ]


class Point(t.Structure):
    _fields_ = [
        ("x", t.c_int64),
        ("y", t.c_int64),
    ]


class ProjectionInfo(t.Structure):
    _fields_ = [
        ("normalisation", t.c_int),
        ("patch_width", t.c_size_t),
        ("patch_height", t.c_size_t),
        ("n_values", t.c_size_t),
        ("n_components", t.c_size_t),
        ("matrix", t.POINTER(t.c_float)),
        ("mean", t.POINTER(t.c_float)),
        ("is_pca", t.c_bool),
        ("is_whitened", t.c_bool),
        ("variance", t.c_double),
    ]


class PrototypesCall(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("job", t.c_int),
        ("function", t.c_char_p),
        ("parameters", t.POINTER(t.c_double)),
        ("n_parameters", t.c_size_t),
        ("seed", t.c_uint64),
        ("count", t.c_size_t),
        ("inputs", t.POINTER(t.c_float)),
        ("targets", t.POINTER(t.c_float)),
        ("order", t.POINTER(t.c_uint32)),
        ("error", t.POINTER(t.c_double)),
        ("outputs", t.POINTER(t.c_float)),
        ("activations", t.POINTER(t.c_float)),
    ]


class PrototypesOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("threads", t.c_int64),
    ]


class PruneOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("method", t.c_char_p),
        ("increase", t.c_double),
        ("share", t.c_double),
        ("epochs", t.c_uint64),
    ]


class PrunerOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("method", t.c_char_p),
        ("keep_inputs", t.c_bool),
        ("keep_hidden", t.c_bool),
        ("ridge", t.c_double),
    ]


class PythonInbox(t.Structure):
    _fields_ = [
        ("used", t.c_size_t),
        ("text", t.c_char * 16384),
    ]


class RecallOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("asynchronous", t.c_bool),
        ("steps", t.c_uint64),
        ("change", t.c_double),
        ("seed", t.c_uint64),
        ("barriers", t.c_bool),
    ]


class RecallResult(t.Structure):
    _fields_ = [
        ("outcome", t.c_int),
        ("steps", t.c_uint64),
    ]


class Region(t.Structure):
    _fields_ = [
        ("expert", t.c_size_t),
        ("x", t.c_int64),
        ("y", t.c_int64),
        ("width", t.c_size_t),
        ("height", t.c_size_t),
        ("map", t.POINTER(t.c_float)),
        ("map_stride", t.c_size_t),
    ]


class RunOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("epochs", t.c_uint64),
        ("validation", t.c_void_p),
        ("patience", t.c_uint64),
        ("improvement", t.c_double),
        ("goal", t.c_double),
        ("progress", t.c_void_p),
        ("context", t.c_void_p),
        ("order", t.POINTER(t.c_uint32)),
    ]


class RunnerOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("device", t.c_char_p),
        ("threads", t.c_int64),
        ("update", t.c_char_p),
        ("seed", t.c_uint64),
        ("keep_state", t.c_bool),
        ("n_sparse", t.c_size_t),
    ]


class Schedule(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("order", t.c_int),
        ("share", t.c_double),
        ("limit", t.c_uint32),
        ("seed", t.c_uint64),
    ]


class SequenceSpec(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("shape", t.c_int),
        ("sizes", t.POINTER(t.c_size_t)),
        ("n_layers", t.c_size_t),
        ("hidden_activation", t.c_char_p),
        ("output_activation", t.c_char_p),
        ("memory", t.c_double),
        ("window", t.c_size_t),
        ("delays", t.POINTER(t.c_size_t)),
    ]


class SiteCall(t.Structure):
    _fields_ = [
        ("unit", t.c_uint32),
        ("site", t.c_uint32),
        ("signals", t.POINTER(t.c_float)),
        ("weights", t.POINTER(t.c_float)),
        ("n_links", t.c_size_t),
        ("data", t.c_float),
        ("value", t.c_float),
    ]


class SiteInfo(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("name", t.c_char_p),
        ("function", t.c_char_p),
        ("unit", t.c_uint64),
    ]


class SnnsResults(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("count", t.c_size_t),
        ("n_inputs", t.c_size_t),
        ("n_outputs", t.c_size_t),
        ("first_pattern", t.c_size_t),
        ("last_pattern", t.c_size_t),
        ("patterns", t.POINTER(t.c_uint32)),
        ("subpatterns", t.POINTER(t.c_uint32)),
        ("inputs", t.POINTER(t.c_float)),
        ("targets", t.POINTER(t.c_float)),
        ("outputs", t.POINTER(t.c_float)),
    ]


class SnnsSetInfo(t.Structure):
    _fields_ = [
        ("n_patterns", t.c_size_t),
        ("n_stored", t.c_size_t),
        ("n_input_dimensions", t.c_size_t),
        ("n_output_dimensions", t.c_size_t),
        ("n_classes", t.c_size_t),
        ("class_names", t.POINTER(t.c_char_p)),
        ("shares", t.POINTER(t.c_size_t)),
        ("is_redistributed", t.c_bool),
        ("remap", t.c_char_p),
    ]


class SnnsSetOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("n_inputs", t.c_size_t),
        ("n_outputs", t.c_size_t),
    ]


class Trace(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("sums", t.POINTER(t.c_float)),
        ("activations", t.POINTER(t.c_float)),
        ("outputs", t.POINTER(t.c_float)),
        ("targets", t.POINTER(t.c_float)),
        ("deltas", t.POINTER(t.c_float)),
    ]


class TrialOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("folds", t.c_size_t),
        ("seed", t.c_uint64),
        ("threads", t.c_int64),
        ("cluster", t.c_void_p),
        ("progress", t.c_void_p),
        ("context", t.c_void_p),
        ("checkpoint", t.c_char_p),
        ("metric", t.c_char_p),
    ]


class TrialScore(t.Structure):
    _fields_ = [
        ("metric", t.c_char_p),
        ("mean", t.c_double),
        ("deviation", t.c_double),
        ("place", t.c_size_t),
    ]


class UnitCall(t.Structure):
    _fields_ = [
        ("unit", t.c_uint32),
        ("time", t.c_uint64),
        ("sum", t.c_float),
        ("bias", t.c_float),
        ("sites", t.POINTER(t.c_float)),
        ("n_sites", t.c_size_t),
        ("data", t.c_float),
        ("potential", t.c_float),
        ("output", t.c_float),
        ("state", t.c_float),
    ]


class UnitSpan(t.Structure):
    _fields_ = [
        ("first", t.c_uint32),
        ("count", t.c_size_t),
        ("width", t.c_size_t),
        ("list", t.POINTER(t.c_uint32)),
    ]


class UnitSpec(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("role", t.c_int),
        ("frozen", t.c_bool),
        ("activation", t.c_char_p),
        ("output", t.c_char_p),
        ("name", t.c_char_p),
        ("bias", t.c_float),
        ("initial", t.c_float),
        ("group", t.c_uint32),
        ("x", t.c_int32),
        ("y", t.c_int32),
        ("z", t.c_int32),
    ]


class ArrowSource(t.Structure):
    _fields_ = [
        ("stream", t.POINTER(ArrowArrayStream)),
        ("schema", t.POINTER(ArrowSchema)),
        ("array", t.POINTER(ArrowArray)),
        ("is_plain", t.c_bool),
    ]


class AssessmentOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("rows", t.c_int),
        ("max_rows", t.c_size_t),
        ("constant_of", t.c_void_p),
        ("threads", t.c_int64),
        ("listener", Listener),
    ]


class CompressOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("flash", t.c_size_t),
        ("precision", t.c_char_p),
        ("seed", t.c_uint64),
        ("threads", t.c_int64),
        ("progress", t.c_void_p),
        ("context", t.c_void_p),
        ("listener", Listener),
    ]


class DataOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("labels", t.c_char_p),
        ("encoding", t.c_char_p),
        ("categorical", t.c_char_p),
        ("header", t.c_int),
        ("separator", t.c_char),
        ("decimal", t.c_char),
        ("listener", Listener),
        ("subpattern", t.c_char_p),
        ("n_inputs", t.c_size_t),
        ("n_outputs", t.c_size_t),
        ("date_order", t.c_int),
        ("missing", t.c_char_p),
        ("model", t.c_void_p),
        ("copy", t.c_char_p),
        ("threads", t.c_int64),
    ]


class ExplainerOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("subject", t.c_char_p),
        ("background", t.c_void_p),
        ("samples", t.c_size_t),
        ("seed", t.c_uint64),
        ("threads", t.c_int64),
        ("listener", Listener),
    ]


class ExportOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("name", t.c_char_p),
        ("target", t.c_char_p),
        ("ignore", t.c_char_p),
        ("keep", t.c_char_p),
        ("listener", Listener),
        ("test_rows", t.c_void_p),
    ]


class PatchesOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("width", t.c_size_t),
        ("height", t.c_size_t),
        ("samples", t.c_size_t),
        ("seed", t.c_uint64),
        ("listener", Listener),
    ]


class PredictorOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("device", t.c_char_p),
        ("threads", t.c_int64),
        ("listener", Listener),
        ("weighted", t.c_bool),
        ("interval", t.c_double),
        ("since", t.c_char_p),
    ]


class SampleOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("steps", t.c_uint64),
        ("seed", t.c_uint64),
        ("means", t.c_bool),
        ("clamps", t.c_void_p),
        ("device", t.c_char_p),
        ("threads", t.c_int64),
        ("listener", Listener),
    ]


class SimulationOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("device", t.c_char_p),
        ("threads", t.c_int64),
        ("listener", Listener),
    ]


class SnnsSaveOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("activations", t.POINTER(t.c_float)),
        ("exact", t.c_bool),
        ("listener", Listener),
    ]


class BacktestScores(t.Structure):
    _fields_ = [
        ("n_origins", t.c_size_t),
        ("is_held_out", t.c_bool),
        ("model", ForecastErrors),
        ("seasonal_naive", ForecastErrors),
    ]


class Curves(t.Structure):
    _fields_ = [
        ("points", t.POINTER(ThresholdPoint)),
        ("n_points", t.c_size_t),
        ("calibration", t.POINTER(CalibrationPoint)),
        ("n_calibration", t.c_size_t),
    ]


class Edges(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("n_nodes", t.c_size_t),
        ("n_edges", t.c_size_t),
        ("edges", t.POINTER(Edge)),
        ("names", t.POINTER(t.c_char_p)),
    ]


class Entry(t.Structure):
    _fields_ = [
        ("name", t.c_char_p),
        ("snns_name", t.c_char_p),
        ("help", t.c_char_p),
        ("parameters", t.POINTER(Parameter)),
        ("n_parameters", t.c_size_t),
        ("words", t.POINTER(t.c_char_p)),
        ("aliases", t.c_char_p),
        ("details", t.c_char_p),
    ]


class FitOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("rule", t.c_char_p),
        ("settings", t.POINTER(Setting)),
        ("n_settings", t.c_size_t),
        ("batch", t.c_size_t),
        ("loss", t.c_int),
        ("epochs", t.c_uint64),
        ("patience", t.c_uint64),
        ("validation_share", t.c_double),
        ("validation", t.c_void_p),
        ("balanced", t.c_bool),
        ("class_weights", t.POINTER(Setting)),
        ("n_class_weights", t.c_size_t),
        ("seed", t.c_uint64),
        ("device", t.c_char_p),
        ("threads", t.c_int64),
        ("progress", t.c_void_p),
        ("context", t.c_void_p),
        ("listener", Listener),
        ("seconds", t.c_double),
        ("metric", t.c_char_p),
        ("precision", t.c_char_p),
    ]


class TrainerOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("rule", t.c_char_p),
        ("settings", t.POINTER(Setting)),
        ("n_settings", t.c_size_t),
        ("batch", t.c_size_t),
        ("loss", t.c_int),
        ("in_order", t.c_bool),
        ("unguarded", t.c_bool),
        ("seed", t.c_uint64),
        ("device", t.c_char_p),
        ("threads", t.c_int64),
        ("cluster", t.c_void_p),
        ("precision", t.c_char_p),
    ]


class FlowArray(t.Structure):
    _fields_ = [
        ("id", FlowId),
    ]


class FlowPlace(t.Structure):
    _fields_ = [
        ("frame", FlowId),
        ("offset", t.c_uint32),
    ]


class FlowSlot(t.Structure):
    _fields_ = [
        ("frame", FlowId),
        ("number", t.c_uint32),
    ]


class PythonWatch(t.Structure):
    _fields_ = [
        ("wake", t.c_void_p),
        ("every_epoch", t.c_bool),
        ("go_on", t.c_bool),
        ("woken", t.c_double),
        ("progress", Progress),
    ]


class ModelOptions(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("kind", t.c_char_p),
        ("target", t.c_char_p),
        ("weight", t.c_char_p),
        ("ignore", t.c_char_p),
        ("keep", t.c_char_p),
        ("task", t.c_int),
        ("scaling", t.c_int),
        ("hidden", t.POINTER(t.c_size_t)),
        ("n_hidden", t.c_size_t),
        ("activation", t.c_char_p),
        ("seed", t.c_uint64),
        ("listener", Listener),
        ("settings", t.POINTER(Setting)),
        ("n_settings", t.c_size_t),
        ("sequence", t.c_char_p),
        ("projection", t.POINTER(ProjectionOptions)),
        ("cluster", t.c_void_p),
        ("loss", t.c_int),
        ("layer_norm", t.c_bool),
        ("group", t.c_char_p),
        ("date", t.c_char_p),
        ("future", t.c_char_p),
    ]


class PatternsSpec(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("count", t.c_size_t),
        ("n_inputs", t.c_size_t),
        ("n_outputs", t.c_size_t),
        ("inputs", t.POINTER(t.c_float)),
        ("targets", t.POINTER(t.c_float)),
        ("classes", t.POINTER(t.c_uint32)),
        ("weights", t.POINTER(t.c_float)),
        ("class_weights", t.POINTER(t.c_float)),
        ("read", t.c_void_p),
        ("context", t.c_void_p),
        ("starts", t.POINTER(t.c_bool)),
        ("groups", t.POINTER(t.c_uint32)),
        ("sparse", t.POINTER(SparseRows)),
    ]


class Wiring(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("pattern", t.c_int),
        ("sources", UnitSpan),
        ("targets", UnitSpan),
        ("site", t.c_char_p),
        ("weight", t.c_double),
        ("spread", t.c_double),
        ("fan_in", t.c_size_t),
        ("density", t.c_double),
        ("size", t.c_size_t),
        ("stride", t.c_size_t),
        ("self_links", t.c_bool),
        ("seed", t.c_uint64),
    ]


class ArraySpec(Sized):
    _fields_ = [
        ("struct_size", t.c_size_t),
        ("n_rows", t.c_size_t),
        ("n_columns", t.c_size_t),
        ("cells", t.c_void_p),
        ("type", t.c_int),
        ("names", t.POINTER(t.c_char_p)),
        ("words", t.POINTER(t.POINTER(t.c_char_p))),
        ("categorical", t.c_char_p),
        ("date_order", t.c_int),
        ("missing", t.c_char_p),
        ("decimal", t.c_char),
        ("arrow", t.POINTER(ArrowSource)),
        ("n_arrow", t.c_size_t),
    ]


class Scores(t.Structure):
    _fields_ = [
        ("n_rows", t.c_size_t),
        ("metrics", t.POINTER(Metric)),
        ("n_metrics", t.c_size_t),
        ("confusion", t.POINTER(t.c_uint64)),
        ("n_labels", t.c_size_t),
        ("reading_seconds", t.c_double),
        ("curves", t.POINTER(Curves)),
    ]


class ModelInfo(t.Structure):
    _fields_ = [
        ("kind", t.c_char_p),
        ("format", t.c_char_p),
        ("task", t.c_int),
        ("scaling", t.c_int),
        ("n_inputs", t.c_size_t),
        ("n_targets", t.c_size_t),
        ("n_answers", t.c_size_t),
        ("trainer", t.POINTER(TrainerOptions)),
        ("validation_share", t.c_double),
        ("progress", t.POINTER(Progress)),
        ("curve", t.POINTER(CurvePoint)),
        ("settings", t.POINTER(Setting)),
        ("n_settings", t.c_size_t),
        ("decision_weights", t.POINTER(t.c_double)),
        ("metric", t.c_char_p),
        ("held_out_score", t.c_double),
        ("constant_score", t.c_double),
    ]


class Trial(t.Structure):
    _fields_ = [
        ("model", t.POINTER(ModelOptions)),
        ("fit", t.POINTER(FitOptions)),
    ]


class AssessmentInfo(t.Structure):
    _fields_ = [
        ("n_rows", t.c_size_t),
        ("n_eligible", t.c_size_t),
        ("rows", t.POINTER(t.c_uint32)),
        ("targets", t.POINTER(t.c_double)),
        ("answers", t.POINTER(t.c_double)),
        ("scores", t.POINTER(Scores)),
    ]
