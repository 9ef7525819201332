/* Using a pattern set: windows and remapping. */
#include "snns/files/set.h"

#include <math.h>

#include "core/names.h"

const char *const plx_snns_sides[PLX_SNNS_N_SIDES] = {"input", "output"};

void plx_snns_set_destroy(plx_snns_set *set) {
    if (!set) return;
    plx_dictionary_free(&set->words);
    free(set->path);
    free(set->patterns);
    free(set->values);
    free(set->class_names);
    free(set->shares);
    free(set->sequence);
    free(set);
}

const plx_snns_set_info *plx_snns_set_describe(const plx_snns_set *set) { return &set->info; }

size_t plx_snns_set_class(const plx_snns_set *set, size_t pattern) {
    return set->info.n_classes && pattern < set->info.n_stored ? set->patterns[pattern].class_number
                                                               : SIZE_MAX;
}

static float binary(float v, const float *p) { return (void)p, v < 0.5f ? 0.0f : 1.0f; }
static float inverse(float v, const float *p) { return 1 - binary(v, p); }
static float clip(float v, const float *p) { return v < p[0] ? p[0] : v > p[1] ? p[1] : v; }
static float linear_scale(float v, const float *p) { return p[0] * v + p[1]; }
static float norm(float v, const float *length) { return v / *length; }

static float threshold(float v, const float *p) {
    return (p[0] == p[1] ? v < p[0] : v >= p[0] && v <= p[1]) ? p[2] : p[3];
}

static const plx_snns_remap remaps[] = {{"None", 0, NULL},
                                        {"Binary", 0, binary},
                                        {"Inverse", 0, inverse},
                                        {"Clip", 2, clip},
                                        {"LinearScale", 2, linear_scale},
                                        {"Norm", 0, norm},
                                        {"Threshold", 4, threshold}};

plx_status plx_snns_set_remap(plx_snns_set *set, const char *function, const double *parameters,
                              size_t count, plx_error *err) {
    char choices[100] = "";
    if (!function) function = remaps[0].name;
    for (const plx_snns_remap *row = remaps; row < remaps + PLX_COUNT_OF(remaps); row++) {
        plx_list_append(choices, sizeof choices, row->name);
        if (strcmp(row->name, function) != 0) continue;
        set->remap = row, set->info.remap = row->name;
        for (size_t i = 0; i < row->n_parameters; i++)
            set->remap_parameters[i] = i < count ? (float)parameters[i] : 0;
        return PLX_OK;
    }
    return plx_fail(err, PLX_ERR_ARGUMENT, "there is no remap function \"%.*s\"; there are %s",
                    PLX_QUOTED(function), choices);
}

static plx_status remap(const plx_snns_set *set, size_t pattern, float *values, size_t count,
                        plx_error *err) {
    const float *parameters = set->remap_parameters;
    float length;
    if (set->remap->apply == norm && count) {
        double squares = 0;
        for (size_t i = 0; i < count; i++) squares += (double)values[i] * values[i];
        if (squares == 0)
            return plx_fail(err, PLX_ERR_DATA,
                            "%s: pattern %zu has a target of length 0, which Norm cannot scale",
                            set->path, pattern + 1);
        length = (float)sqrt(squares), parameters = &length;
    }
    for (size_t i = 0; set->remap->apply && i < count; i++)
        values[i] = set->remap->apply(values[i], parameters);
    return PLX_OK;
}

plx_status plx_snns_set_windows(plx_snns_set *set, const size_t *numbers, size_t n_dimensions,
                                plx_error *err) {
    if (n_dimensions > PLX_SNNS_MOST_DIMENSIONS)
        return plx_fail(err, PLX_ERR_ARGUMENT, "windows have one or two dimensions, not %zu",
                        n_dimensions);
    for (size_t s = 0; s < PLX_SNNS_N_SIDES; s++)
        for (size_t d = 0; d < set->sides[s].n_dimensions; d++) {
            set->sides[s].size[d] = d < n_dimensions ? numbers[4 * d + 2 * s] : 0;
            set->sides[s].step[d] = d < n_dimensions ? numbers[4 * d + 2 * s + 1] : 0;
        }
    return PLX_OK;
}

static size_t window_width(const plx_snns_side *side) {
    return side->size[0] * side->size[1] * side->width;
}

plx_status plx_snns_set_widths(const plx_snns_set *set, size_t *n_inputs, size_t *n_outputs,
                               plx_error *err) {
    for (size_t s = 0; s < PLX_SNNS_N_SIDES; s++) {
        const plx_snns_side *side = &set->sides[s];
        for (size_t d = 0; d < side->n_dimensions; d++) {
            if (!side->size[d] || !side->step[d])
                return plx_fail(err, PLX_ERR_DATA,
                                "%s: dimension %zu of the %s is variable, and needs a window's "
                                "size and step above 0, from setSubPattern or --subpattern",
                                set->path, d + 1, plx_snns_sides[s]);
            if (side->size[d] > side->least[d])
                return plx_fail(err, PLX_ERR_DATA,
                                "%s: the %s window has size %zu in dimension %zu, but a pattern "
                                "has only %zu",
                                set->path, plx_snns_sides[s], side->size[d], d + 1, side->least[d]);
        }
    }
    if (n_inputs) *n_inputs = window_width(&set->sides[PLX_SNNS_INPUT]);
    if (n_outputs) *n_outputs = window_width(&set->sides[PLX_SNNS_OUTPUT]);
    return PLX_OK;
}

static size_t positions(const plx_snns_set *set, size_t pattern, size_t s, size_t d) {
    return (set->patterns[pattern].extent[s][d] - set->sides[s].size[d]) / set->sides[s].step[d] +
           1;
}

size_t plx_snns_set_subpattern_count(const plx_snns_set *set, size_t pattern) {
    if (pattern >= set->info.n_stored || plx_snns_set_widths(set, NULL, NULL, NULL) != PLX_OK)
        return 0;
    return positions(set, pattern, PLX_SNNS_INPUT, 0) * positions(set, pattern, PLX_SNNS_INPUT, 1);
}

/* The numbers of the windows wrap around, as an output may have fewer than its input. */
static void cut_window(const plx_snns_set *set, size_t pattern, size_t s, size_t window,
                       float *out) {
    const plx_snns_side *side = &set->sides[s];
    const plx_snns_pattern *stored = &set->patterns[pattern];
    size_t across = positions(set, pattern, s, 1), run = side->size[1] * side->width;
    size_t top = window / across % positions(set, pattern, s, 0) * side->step[0];
    size_t left = window % across * side->step[1];
    for (size_t row = 0; row < side->size[0]; row++, out += run) {
        size_t place = ((top + row) * stored->extent[s][1] + left) * side->width;
        memcpy(out, set->values + stored->first[s] + place, run * sizeof *out);
    }
}

plx_status plx_snns_set_fetch(const plx_snns_set *set, size_t pattern, size_t subpattern,
                              float *input, float *target, plx_error *err) {
    size_t n_outputs;
    PLX_TRY(plx_snns_set_widths(set, NULL, &n_outputs, err));
    if (subpattern >= plx_snns_set_subpattern_count(set, pattern))
        return plx_fail(err, PLX_ERR_ARGUMENT, "%s has no subpattern %zu.%zu", set->path,
                        pattern + 1, subpattern + 1);
    if (input) cut_window(set, pattern, PLX_SNNS_INPUT, subpattern, input);
    if (!target) return PLX_OK;
    cut_window(set, pattern, PLX_SNNS_OUTPUT, subpattern, target);
    return remap(set, pattern, target, n_outputs, err);
}
