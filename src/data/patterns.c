#include "data/patterns.h"

#include <math.h>

#include "core/error.h"
#include "core/options.h"

static plx_status check_values(const float *values, size_t count, size_t width, const char *what,
                               plx_error *err) {
    for (size_t i = 0; values && i < count * width; i++)
        if (!isfinite(values[i]))
            return plx_fail(err, PLX_ERR_DATA, "%s %zu of row %zu is %g, not a finite number", what,
                            i % width, i / width, values[i]);
    return PLX_OK;
}

static plx_status check_weights(const float *weights, size_t count, const char *what,
                                plx_error *err) {
    for (size_t i = 0; weights && i < count; i++)
        if (!(weights[i] >= 0 && isfinite(weights[i])))
            return plx_fail(err, PLX_ERR_DATA, "the weight of %s %zu is %g; it must be 0 or more",
                            what, i, weights[i]);
    return PLX_OK;
}

static plx_status check_spec(const plx_patterns_spec *spec, plx_error *err) {
    if (!spec->count || !spec->n_inputs || !spec->n_outputs)
        return plx_fail(err, PLX_ERR_ARGUMENT, "patterns need a count, inputs and outputs");
    if (spec->count > PLX_MAX_PATTERNS)
        return plx_fail(err, PLX_ERR_LIMIT, "a set holds at most %u rows", PLX_MAX_PATTERNS);
    bool has_arrays = spec->inputs || spec->targets || spec->classes || spec->weights ||
                      spec->starts || spec->groups || spec->sparse;
    if (spec->sparse) PLX_TRY(plx_sparse_check(spec->sparse, spec->count, spec->n_inputs, err));
    size_t n_dense = spec->n_inputs - plx_sparse_width(spec->sparse);
    if (spec->read ? has_arrays : (n_dense && !spec->inputs) || !spec->targets == !spec->classes)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "give inputs with either targets or classes, or a read function alone");
    if (spec->class_weights && !spec->classes)
        return plx_fail(err, PLX_ERR_ARGUMENT, "class weights need classes");
    for (size_t i = 0; spec->classes && i < spec->count; i++)
        if (spec->classes[i] >= spec->n_outputs)
            return plx_fail(err, PLX_ERR_DATA, "row %zu has class %u, but there are only %zu", i,
                            spec->classes[i], spec->n_outputs);
    PLX_TRY(check_values(spec->inputs, spec->count, n_dense, "input", err));
    PLX_TRY(check_values(spec->targets, spec->count, spec->n_outputs, "target", err));
    PLX_TRY(check_weights(spec->weights, spec->count, "row", err));
    return check_weights(spec->class_weights, spec->n_outputs, "class", err);
}

plx_status plx_patterns_create(plx_patterns **out, const plx_patterns_spec *given, plx_error *err) {
    plx_patterns_spec spec;
    *out = NULL;
    PLX_TRY(plx_options_read(&spec, given, err));
    PLX_TRY(check_spec(&spec, err));
    plx_patterns *set = plx_calloc(1, sizeof *set);
    if (!set) return plx_fail_memory(err);
    set->read = spec.read, set->context = spec.context;
    set->rows = (plx_rows){.count = spec.count,
                           .n_inputs = spec.n_inputs,
                           .n_outputs = spec.n_outputs,
                           .floats = spec.inputs,
                           .input_stride = spec.n_inputs - plx_sparse_width(spec.sparse),
                           .targets = spec.targets,
                           .classes = spec.classes,
                           .weights = spec.weights,
                           .starts = spec.starts};
    set->groups = spec.groups;
    if (spec.sparse) {
        set->sparse = *spec.sparse;
        set->rows.sparse = &set->sparse;
    }
    if (spec.class_weights) {
        float *weights = plx_arena_alloc(&set->owned, spec.count, sizeof *weights);
        if (!weights) {
            plx_patterns_destroy(set);
            return plx_fail_memory(err);
        }
        for (size_t i = 0; i < spec.count; i++)
            weights[i] = spec.class_weights[spec.classes[i]] * (spec.weights ? spec.weights[i] : 1);
        set->rows.weights = weights;
    }
    *out = set;
    return PLX_OK;
}

void plx_patterns_destroy(plx_patterns *patterns) {
    if (!patterns) return;
    plx_arena_free(&patterns->owned);
    free(patterns);
}

size_t plx_patterns_count(const plx_patterns *patterns) { return patterns->rows.count; }

plx_status plx_patterns_fetch(const plx_patterns *set, size_t index, float *inputs, float *targets,
                              float *weight, plx_error *err) {
    const plx_rows *rows = &set->rows;
    size_t row = plx_row_at(rows, index);
    *weight = plx_row_weight(rows, row);
    if (set->read)
        return set->read(set->context, &(uint32_t){(uint32_t)row}, 1, inputs, targets, weight, err);
    for (size_t c = 0; c < rows->n_inputs; c++) inputs[c] = plx_row_input(rows, row, c);
    const float *stored = plx_row_targets(rows, row, targets);
    for (size_t k = 0; k < rows->n_outputs; k++) targets[k] = stored[k];
    return PLX_OK;
}
