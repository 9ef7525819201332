"""The library and its functions. ctypes releases the GIL for each call."""

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_double, c_float, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

from . import _structs as c

lib = ctypes.CDLL(str(Path(__file__).with_name("libplexa_python.so")))

P, TEXT, SIZE, UNIT, LINK = c_void_p, c_char_p, c_size_t, ctypes.c_uint32, c_uint64

# These return a status, and take a plx_error after the arguments that are listed.
FALLIBLE: dict[str, list[Any]] = {
    "catalog_find": [c_int, TEXT, P],
    "data_open": [P, TEXT, P],
    "data_borrow": [P, P, P],
    "default_kind": [P, P, P, P],
    "model_create": [P, P, P],
    "model_wrap": [P, P, P, P],
    "model_fit": [P, P, P],
    "model_prune": [P, P, P, P],
    "model_tune": [P, P, SIZE],
    "model_set_threshold": [P, TEXT, c_double],
    "model_set_scaling": [P, P, P, SIZE],
    "model_save": [P, TEXT],
    "model_load": [P, TEXT],
    "model_export": [P, TEXT, TEXT, P],
    "predictor_create": [P, P, P],
    "predictor_run": [P, P, P, SIZE, P],
    "predictor_bind": [P, P],
    "predictor_run_bound": [P, SIZE, SIZE, P],
    "predictor_evaluate": [P, P, P],
    "explainer_create": [P, P, P, P],
    "explainer_importances": [P, P],
    "explainer_contributions": [P, SIZE, SIZE, P, P],
    "explainer_gradients": [P, SIZE, SIZE, P, P],
    "explainer_dependence": [P, SIZE, P, P, P],
    "stream_create": [P, P, P],
    "stream_step": [P, P, P, P],
    "stream_forecast": [P, SIZE, P],
    "rbm_sample": [P, P, SIZE, P],
    "rbm_unfold": [P, P, P, P],
    "map_create": [P, P, P],
    "net_create": [P],
    "net_set_attribute": [P, TEXT, TEXT],
    "net_add_units": [P, SIZE, P, P],
    "net_get_unit": [P, UNIT, P],
    "net_set_unit": [P, UNIT, P],
    "net_remove_unit": [P, UNIT],
    "net_add_site": [P, UNIT, TEXT, TEXT, P],
    "net_connect": [P, UNIT, SIZE, UNIT, SIZE, P],
    "net_wire": [P, P],
    "net_add_link": [P, UNIT, UNIT, UNIT, c_float, P],
    "net_set_weight": [P, LINK, c_float],
    "net_freeze_link": [P, LINK, c_bool],
    "net_remove_link": [P, LINK],
    "net_randomize": [P, c_uint64, c_float],
    "operations_create": [P, P],
    "runner_create": [P, P, P],
    "runner_run": [P, P, SIZE, P],
    "runner_run_sparse": [P, P, P, SIZE, P],
    "runner_get_state": [P, P, P],
    "runner_set_state": [P, P, P],
    "patterns_create": [P, P],
    "trainer_create": [P, P, P],
    "trainer_run": [P, P, P],
    "hopfield_create": [P, P],
    "hopfield_recall": [P, P, SIZE, P, P],
    "bank_create": [P, P],
    "bank_add": [P, P, P, P],
    "bank_scan": [P, P, P, SIZE],
    "patches_create": [P, P],
    "patches_add": [P, P, c_bool],
    "patches_add_points": [P, P, P, SIZE],
    "patches_add_mask": [P, P, P],
    "patches_data": [P, P],
}

# The result, then the arguments.
INFALLIBLE: dict[str, list[Any]] = {
    "version": [TEXT],
    "nearest_name": [TEXT, TEXT, P, SIZE],
    "catalog_entry": [POINTER(c.Entry), c_int, SIZE],
    "data_row_count": [SIZE, P],
    "data_column_count": [SIZE, P],
    "data_column": [POINTER(c.ColumnInfo), P, SIZE],
    "model_describe": [POINTER(c.ModelInfo), P],
    "model_category": [c_double, P, SIZE, TEXT],
    "model_input": [POINTER(c.ModelColumn), P, SIZE],
    "model_target": [POINTER(c.ModelColumn), P, SIZE],
    "model_answer": [POINTER(c.ModelColumn), P, SIZE],
    "model_net": [P, P],
    "stream_reset": [None, P],
    "map_describe": [POINTER(c.MapInfo), P],
    "net_unit_count": [SIZE, P],
    "net_input_count": [SIZE, P],
    "net_output_count": [SIZE, P],
    "net_link_count": [SIZE, P],
    "net_attribute": [TEXT, P, TEXT],
    "net_find_site": [UNIT, P, UNIT, TEXT],
    "operations_at": [POINTER(c.Operation), P, SIZE],
    "trainer_progress": [POINTER(c.Progress), P],
    "hopfield_energy": [c_double, P, P],
    "find_peaks": [SIZE, P, SIZE, SIZE, SIZE, c_float, P, SIZE],
    "python_links": [None, P, SIZE, P, P, P, P],
}

for _name, _arguments in FALLIBLE.items():
    INFALLIBLE[_name] = [c_int, *_arguments, P]
for _name, (_result, *_arguments) in INFALLIBLE.items():
    _function = getattr(lib, f"plx_{_name}")
    _function.restype, _function.argtypes = _result, _arguments
