/* Making a Hopfield model, and storing rows in it. */
#include "models/hopfield/model.h"

#include <math.h>
#include <string.h>

#include "backend/devices.h"
#include "core/error.h"
#include "runtime/float_mode.h"

static const plx_parameter parameters[] = {
    {"storage", PLX_STORE_PSEUDO_INVERSE, 0, 2, "how rows become weights"},
    {"order", 1, 0, 1, "of the updates in recall"},
    {"steps", 100, 1, 1e9, "max steps of a recall"},
    {"change", 0, 0, PLX_HUGE, "stop once a step's squared changes sum to no more; a flip adds 4"},
    {"threshold", 0.5, 0, 1,
     "a unit is on above this share of all cells' range, or with --scaling range its column's"}};
static const char *const words[] = {"hebb|storkey|pseudo-inverse", "synchronous|asynchronous", NULL,
                                    NULL, NULL};

static plx_status check_columns(const plx_pipeline *pipeline, plx_error *err) {
    for (const plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features;
         f++)
        if (f->categories || f->flags_missing)
            return plx_fail(err, PLX_ERR_DATA,
                            "a Hopfield net stores whole rows of numbers, but the column \"%.80s\" "
                            "has %s; ignore it",
                            f->name, f->categories ? "text" : "missing values");
    if (pipeline->scaling != PLX_SCALING_POOLED_RANGE && pipeline->scaling != PLX_SCALING_RANGE)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "a Hopfield net takes range or pooled-range scaling");
    if (pipeline->n_features > PLX_MAX_HOPFIELD_UNITS)
        return plx_fail(err, PLX_ERR_LIMIT, "a Hopfield net has at most %d units, not %zu",
                        PLX_MAX_HOPFIELD_UNITS, pipeline->n_features);
    return PLX_OK;
}

static plx_status build(plx_model *model, const plx_data *data, const plx_model_options *options,
                        plx_error *err) {
    (void)data;
    size_t n = model->pipeline->n_inputs, side = (size_t)ceil(sqrt((double)n));
    plx_unit_spec unit = {
        .struct_size = sizeof unit, .role = PLX_DUAL, .activation = "bam", .initial = -1};
    if (options->hidden || options->activation)
        return plx_fail(err, PLX_ERR_ARGUMENT, "a Hopfield net has no hidden units");
    PLX_TRY(check_columns(model->pipeline, err));
    PLX_TRY(plx_net_create(&model->net, err));
    PLX_TRY(plx_net_add_units(model->net, n, &unit, NULL, err));
    for (size_t u = 0; u < n; u++)
        model->net->units[u].x = (int32_t)(u % side), model->net->units[u].y = (int32_t)(u / side);
    PLX_TRY(plx_net_set_attribute(model->net, "update", "Hopfield_Synchronous", err));
    return plx_net_connect(model->net, 0, n, 0, n, NULL, err);
}

static size_t row_size(const plx_model *model) { return plx_ceil_div(model->net->n_units, 32); }

static plx_status check(const plx_model *model, plx_error *err) {
    const plx_net *net = model->net;
    const plx_model_array *stored = plx_model_find_array(model, "patterns");
    size_t n = model->pipeline->n_features;
    bool fits = n && n == model->pipeline->n_inputs && net->n_units == n && net->n_bundles == 1 &&
                !net->n_singles && net->bundles->n_sources == n && net->bundles->n_targets == n &&
                (!stored || stored->values.count % row_size(model) == 0);
    for (size_t u = 0; fits && u < n; u++)
        fits = net->bundles->sources[u] == u && net->bundles->targets[u] == u;
    if (fits) return check_columns(model->pipeline, err);
    return plx_fail(err, PLX_ERR_ARGUMENT,
                    "a Hopfield net has a unit for each column, and one bundle among them all");
}

static plx_status name_answers(plx_model *model, plx_error *err) {
    (void)err;
    model->answers = model->inputs, model->n_answers = model->pipeline->n_features;
    return PLX_OK;
}

plx_status plx_hopfield_check_device(const char *device, plx_error *err) {
    return plx_device_need_host("run a Hopfield model", device, false, err);
}

void plx_hopfield_make_cues(const plx_model *model, float *cells, size_t count) {
    float threshold = (float)model->parameters[PLX_HOPFIELD_THRESHOLD];
    for (size_t i = 0; i < count; i++)
        cells[i] = fabsf(cells[i] - threshold) < 1e-6f ? 0 : cells[i] - threshold;
}

plx_status plx_hopfield_from_patterns(plx_hopfield **out, const plx_model *model, size_t more,
                                      int64_t threads, plx_error *err) {
    const plx_model_array *stored = plx_model_find_array(model, "patterns");
    size_t n = model->net->n_units, count = stored ? stored->values.count / row_size(model) : 0;
    PLX_TRY(plx_hopfield_begin(out, n, count + more, threads, err));
    for (size_t p = 0; p < count; p++) {
        uint64_t *bits = (*out)->patterns + p * (*out)->n_words;
        memcpy(bits, plx_array_wholes(stored) + p * row_size(model), 4 * row_size(model));
        if (n % 64) bits[n / 64] &= ((uint64_t)1 << n % 64) - 1;
    }
    (*out)->n_patterns = count;
    return PLX_OK;
}

/* A row that is stored already is not stored again, so a second fit on it changes nothing. */
static plx_status add_rows(const plx_model *model, const plx_binding *binding, plx_hopfield *net,
                           plx_error *err) {
    size_t n_places = 2 * (net->n_patterns + binding->n_rows), bytes = net->n_words * 8;
    uint32_t *places = plx_calloc(n_places, sizeof *places); /* a hash table of numbers plus 1 */
    if (!places) return plx_fail_memory(err);
    float *cells = net->recallers->band.fields;
    for (size_t p = 0, n_old = net->n_patterns; p < n_old + binding->n_rows; p++) {
        uint64_t *bits = net->patterns + (p < n_old ? p : net->n_patterns) * net->n_words, hash = 0;
        if (p >= n_old) {
            plx_binding_inputs(binding, binding->rows[p - n_old], cells);
            plx_hopfield_make_cues(model, cells, net->n_units);
            net->kernels->pack(cells, net->n_units, bits);
        }
        for (size_t w = 0; w < net->n_words; w++)
            hash = (hash ^ hash >> 29 ^ bits[w]) * 0x9e3779b97f4a7c15;
        size_t at = (hash >> 20) % n_places;
        while (places[at] && memcmp(net->patterns + (places[at] - 1) * net->n_words, bits, bytes))
            at = (at + 1) % n_places;
        if (!places[at]) places[at] = (uint32_t)(p < n_old ? p + 1 : ++net->n_patterns);
    }
    free(places);
    return PLX_OK;
}

/* Warns of rows that the net does not hold, and gives their share. */
static double check_stability(plx_hopfield *net, plx_storage storage,
                              const plx_listener *listener) {
    plx_recaller *r = net->recallers;
    size_t n_lost = 0, used = plx_ceil_div(net->n_units, 64);
    plx_float_mode callers = plx_flush_denormals();
    for (size_t p = 0; p < net->n_patterns; p++) {
        const uint64_t *pattern = net->patterns + p * net->n_words;
        plx_band_start(net, &r->band, 0, 1);
        plx_band_step(net, &r->band, pattern, r->states[0]);
        n_lost += plx_count_differences(pattern, r->states[0], used) != 0;
    }
    plx_float_mode_set(callers);
    plx_tell(listener, PLX_NOTE, "stored %zu different rows in %zu units", net->n_patterns,
             net->n_units);
    if (n_lost)
        plx_tell(listener, PLX_WARNING, "%zu of the %zu rows are not stable; store fewer%s", n_lost,
                 net->n_patterns,
                 storage == PLX_STORE_PSEUDO_INVERSE ? "" : ", or set storage=pseudo-inverse");
    else if (2 * net->n_patterns > net->n_units)
        plx_tell(listener, PLX_WARNING,
                 "with more rows than half the units, the net will mend little noise");
    return (double)n_lost / (double)net->n_patterns;
}

static plx_status keep(plx_model *model, const plx_hopfield *net, double loss, plx_error *err) {
    plx_model_array *stored;
    plx_checkpoint *course = &model->checkpoint;
    size_t size = row_size(model);
    if (!plx_reserve(&course->curve, &course->curve_capacity, 1)) return plx_fail_memory(err);
    PLX_TRY(plx_model_size_array(model, "patterns", true, net->n_patterns * size, &stored, err));
    for (size_t p = 0; p < net->n_patterns; p++)
        memcpy(plx_array_wholes(stored) + p * size, net->patterns + p * net->n_words, 4 * size);
    const plx_bundle *bundle = model->net->bundles;
    for (size_t s = 0; s < net->n_units; s++)
        for (size_t t = 0; t < net->n_units; t++) {
            plx_address address = plx_bundle_address(bundle, s, t);
            if (!plx_mask_has(bundle->absent, address - bundle->first))
                *plx_param(&model->net->weights, address) = net->rows[s * net->width + t];
        }
    model->net->weights_version++;
    model->checkpoint_version = plx_net_version(model->net);
    course->curve[0] = (plx_curve_point){(float)loss, NAN};
    course->epoch = model->recipe.last_epoch = 1, course->count = net->n_patterns;
    model->recipe.outcome = PLX_FINISHED, model->awaits_scaling = false;
    return PLX_OK;
}

static plx_status store(plx_model *model, const plx_binding *binding,
                        const plx_fit_options *options, plx_hopfield **net, plx_error *err) {
    plx_pipeline *pipeline = model->pipeline;
    plx_storage storage = (plx_storage)model->parameters[PLX_HOPFIELD_STORAGE];
    PLX_TRY(plx_hopfield_from_patterns(net, model, binding->n_rows,
                                       options->threads ? options->threads : PLX_ALL_CORES, err));
    if (model->awaits_scaling)
        PLX_TRY(plx_pipeline_fit(pipeline, binding, NULL, 0, &options->listener, err));
    for (plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features; f++)
        if (f->scale != 0)
            f->fill = f->center + model->parameters[PLX_HOPFIELD_THRESHOLD] / f->scale;
    PLX_TRY(add_rows(model, binding, *net, err));
    PLX_TRY(plx_hopfield_store(*net, storage, err));
    plx_hopfield_finish(*net);
    model->progress.learned = binding->n_rows;
    return keep(model, *net, check_stability(*net, storage, &options->listener), err);
}

static plx_status fit(plx_model *model, const plx_data *data, const plx_fit_options *options,
                      plx_error *err) {
    plx_binding *binding;
    plx_hopfield *net = NULL;
    if (options->rule || options->batch || options->loss || options->epochs > 1 ||
        options->validation || options->validation_share > 0)
        return plx_fail(
            err, PLX_ERR_ARGUMENT,
            "a Hopfield net stores its rows in one pass, with no optimizer, batch, epochs "
            "or validation; its parameter storage picks the method");
    PLX_TRY(plx_hopfield_check_device(options->device, err));
    PLX_TRY(plx_model_set(model, options->settings, options->n_settings, err));
    PLX_TRY(plx_binding_create(&binding, model->pipeline, data, false, &options->listener, err));
    plx_status status = binding->n_rows ? store(model, binding, options, &net, err)
                                        : plx_fail(err, PLX_ERR_DATA, "there are no rows to store");
    plx_hopfield_destroy(net);
    plx_binding_destroy(binding);
    return status;
}

static const char details[] =
    "train stores each different row, and with --from adds rows. It warns of those that are\n"
    "not stable, and their share is the loss. Columns are numbers, at most 32,768, and stored\n"
    "rows have no missing values. N columns take 4 N^2 bytes, twice while in use, on the CPU\n"
    "only.\n\n"
    "hebb sums x x^T / N, and holds about 0.14 N random rows. storkey holds more, also if\n"
    "they are somewhat alike. pseudo-inverse projects onto the rows' span; it holds any that\n"
    "are fewer than N, and corrects noise up to about N / 2 rows.\n\n"
    "predict writes the state that each row ends in, as the training data's minimum or\n"
    "maximum in each cell, and fills in missing values. Asynchronous recall always settles;\n"
    "synchronous recall may alternate between two states. eval gives the shares of rows that\n"
    "are recalled exactly, have settled or are in two_cycles, and the mean steps, flipped\n"
    "share and energy. A Hebbian model keeps N times its weights, which is exact, so its\n"
    "energy is N times as large.";

const plx_kind plx_hopfield_kind = {
    .entry = {.name = "hopfield",
              .help = "an associative memory, which stores rows and cleans noisy ones",
              .details = details,
              .parameters = parameters,
              .n_parameters = PLX_COUNT_OF(parameters),
              .words = words},
    .target = PLX_TARGET_UNUSED,
    .scaling = PLX_SCALING_POOLED_RANGE,
    .build = build,
    .check = check,
    .name_answers = name_answers,
    .fit = fit,
    .answerer = &plx_hopfield_answerer,
    .score = plx_hopfield_score};
