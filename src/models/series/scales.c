/* What a forecaster measures on its training rows before its net learns. */
#include "models/series/series.h"

/* A sixteenth of the smallest series' mean, so that asinh(x / c) is a logarithm for nearly all
 * values and still takes 0. It is 0 if some value is negative. */
static float find_knee(const plx_timeline *line, const uint32_t *cuts, size_t target) {
    double least = INFINITY;
    for (size_t s = 0; s < line->all.count; s++) {
        double sum = 0, count = 0;
        for (size_t place = line->firsts[s]; place < cuts[s]; place++) {
            double x = line->actual[place * line->framing.n_targets + target];
            if (x < 0) return 0;
            sum += isnan(x) ? 0 : x;
            count += !isnan(x);
        }
        if (sum > 0) least = fmin(least, sum / count);
    }
    return least > 1e-30 && least < 1e30 ? (float)(least / 16) : 0;
}

static plx_status fit_with(const plx_timeline *line, const uint32_t *cuts, size_t target,
                           float knee, double *error, plx_error *err) {
    const plx_framing *framing = &line->framing;
    plx_arena arena = {0};
    plx_examples examples;
    plx_status status = PLX_OK;
    framing->knees[target] = knee;
    for (size_t c = 0; c < framing->n_future; c++)
        framing->effects[target * framing->n_future + c] = 0;
    for (int has_effects = !framing->n_future; has_effects < 2 && status == PLX_OK; has_effects++) {
        plx_timeline_adjust(line);
        status = !plx_examples_open(&examples, line, cuts, &arena) ? plx_fail_memory(err)
                 : has_effects ? plx_baseline_fit(&examples, target, error, err)
                               : plx_effects_fit(&examples, target, err);
    }
    plx_arena_free(&arena);
    return status;
}

static plx_status fit_target(const plx_timeline *line, const uint32_t *cuts, size_t target,
                             const plx_listener *listener, plx_error *err) {
    float knee = find_knee(line, cuts, target);
    double logarithmic = INFINITY, plain;
    PLX_TRY(fit_with(line, cuts, target, 0, &plain, err));
    if (knee > 0) PLX_TRY(fit_with(line, cuts, target, knee, &logarithmic, err));
    if (logarithmic < plain)
        plx_tell(listener, PLX_NOTE,
                 "scale: \"%.*s\" changes by factors, so it is taken in logarithms",
                 PLX_QUOTED(line->framing.pipeline->targets[target].name));
    else if (knee > 0)
        return fit_with(line, cuts, target, 0, &plain, err);
    return PLX_OK;
}

/* The history needs each target in its own units, and a float holds those unless all share a large
 * offset. A series may leave the training range without a warning. */
static void keep_units(const plx_framing *framing) {
    for (size_t t = 0; t < framing->n_targets; t++) {
        plx_field *field = &framing->pipeline->features[framing->features[t]];
        if (field->scale != 0 && fabs(field->center * field->scale) < 100) field->center = 0;
        field->scale = 1;
        field->deviation = 0;
    }
}

plx_status plx_scales_fit(plx_model *model, const plx_binding *binding, plx_cut_fn cut,
                          const void *context, const plx_listener *listener, plx_error *err) {
    plx_framing framing = plx_framing_of(model);
    if (!framing.lookback) return PLX_OK;
    keep_units(&framing);
    plx_timeline line;
    plx_status status = plx_timeline_open(&line, model, binding, 0, NULL, err);
    uint32_t *cuts = plx_arena_alloc(&line.arena, line.all.count, sizeof *cuts);
    if (status == PLX_OK && !cuts) status = plx_fail_memory(err);
    if (status == PLX_OK) cut(&line, context, cuts);
    for (size_t t = 0; status == PLX_OK && t < framing.n_targets; t++)
        status = fit_target(&line, cuts, t, listener, err);
    plx_arena_free(&line.arena);
    return status;
}
