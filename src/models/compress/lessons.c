/* What a student learns from: real and made-up rows, with the teacher's answers. */
#include "data/projection.h"
#include "models/compress/compress.h"
#include "models/predictor.h"

enum { MAX_MADE_UP = 120000, MAX_FLOATS = 1 << 26, N_PROBED = 256 };

static plx_status open_teacher(plx_predictor **out, const plx_lessons *lessons, plx_error *err) {
    plx_predictor_options options = {.struct_size = sizeof options,
                                     .threads = lessons->options->threads};
    return plx_predictor_create(out, lessons->teacher, &options, err);
}

/* Makes a row the predictor's ith. `encoded` has room for it before any projection. */
static void present(plx_predictor *predictor, size_t i, const double *row, float *encoded) {
    const plx_pipeline *pipeline = predictor->model->pipeline;
    float *inputs = predictor->inputs + i * pipeline->n_inputs;
    for (size_t c = 0; c < pipeline->n_features; c++)
        plx_encode_value(&pipeline->features[c], row[c], pipeline->projection ? encoded : inputs);
    if (pipeline->projection) plx_projection_apply(pipeline->projection, encoded, inputs);
}

static const double *outputs_of(const plx_predictor *predictor, size_t i) {
    return predictor->answers + i * predictor->width + plx_is_classifier(predictor->model);
}

/* The answers' squared second differences, as a column moves from knot to knot. */
static plx_status measure_roughness(plx_lessons *lessons, plx_predictor *predictor, size_t column,
                                    double *row, double *roughness, plx_error *err) {
    const plx_pipeline *pipeline = lessons->teacher->pipeline;
    const plx_field *field = &pipeline->features[column];
    size_t count = plx_min(N_PROBED, predictor->block / 3);
    for (size_t i = 0; i < 3 * count; i++) {
        plx_sample_row(lessons->sample, lessons->options->seed, i / 3, row);
        size_t knot = 0;
        while (knot + 3 < field->n_knots && field->knots[knot + 2].value <= row[column]) knot++;
        row[column] = field->knots[knot + i % 3].value;
        present(predictor, i, row, NULL);
    }
    PLX_TRY(plx_predict_inputs(predictor, 3 * count, predictor->answers, err));
    for (size_t i = 0; i < 3 * count; i += 3)
        for (size_t k = 0; k < pipeline->n_outputs; k++) {
            double bend = outputs_of(predictor, i)[k] - 2 * outputs_of(predictor, i + 1)[k] +
                          outputs_of(predictor, i + 2)[k];
            *roughness += pow(
                bend * (plx_is_classifier(lessons->teacher) ? 1 : pipeline->targets[k].scale), 2);
        }
    return PLX_OK;
}

static plx_status rank_columns(plx_lessons *lessons, plx_predictor *predictor, plx_error *err) {
    const plx_pipeline *pipeline = lessons->teacher->pipeline;
    double *roughness = plx_arena_alloc(&lessons->owned, pipeline->n_features, sizeof *roughness);
    double *row = plx_arena_alloc(&lessons->owned, pipeline->n_features, sizeof *row), total = 0;
    size_t *ranking = lessons->ranking =
        plx_arena_alloc(&lessons->owned, pipeline->n_features, sizeof *ranking);
    if (lessons->owned.failed) return plx_fail_memory(err);
    for (size_t c = 0; c < pipeline->n_features; c++) {
        if (pipeline->features[c].n_knots < 8) continue;
        PLX_TRY(measure_roughness(lessons, predictor, c, row, &roughness[c], err));
        size_t place = lessons->n_ranked++;
        for (; place && roughness[ranking[place - 1]] < roughness[c]; place--)
            ranking[place] = ranking[place - 1];
        ranking[place] = c;
        total += roughness[c];
    }
    while (lessons->n_ranked && !(roughness[ranking[lessons->n_ranked - 1]] > total / 100))
        lessons->n_ranked--;
    return PLX_OK;
}

plx_status plx_lessons_open(plx_lessons *lessons, plx_error *err) {
    plx_loss own = lessons->teacher->recipe.loss;
    plx_predictor *predictor;
    lessons->loss = plx_is_classifier(lessons->teacher) ? PLX_LOSS_CROSS_ENTROPY
                    : own == PLX_LOSS_MULTI_LABEL || own == PLX_LOSS_POISSON ? own
                                                                             : PLX_LOSS_SQUARED;
    PLX_TRY(open_teacher(&predictor, lessons, err));
    plx_status status = rank_columns(lessons, predictor, err);
    plx_predictor_destroy(predictor);
    return status;
}

typedef struct writing {
    plx_lessons *lessons;
    size_t count, n_dense;
    float *dense, *encoded;
    double *answers, *row;
    uint64_t *starts;
    uint32_t *ones;
} writing;

/* An int8 student learns from the very levels that it will get. */
static void add_inputs(const writing *w, size_t i) {
    const plx_pipeline *pipeline = w->lessons->teacher->pipeline;
    const plx_front *front = w->lessons->front;
    if (front) plx_front_encode(front, w->row);
    for (size_t u = 0; front && u < pipeline->n_encoded; u++) {
        uint32_t place = front->places[u];
        w->encoded[u] =
            front->levels[place].zero + front->levels[place].step * (float)front->values[place];
    }
    for (size_t c = 0; !front && c < pipeline->n_features; c++)
        plx_encode_value(&pipeline->features[c], w->row[c], w->encoded);
    memcpy(w->dense + i * w->n_dense, w->encoded, w->n_dense * sizeof *w->dense);
    w->starts[i + 1] =
        w->starts[i] + plx_list_ones(w->encoded + w->n_dense, pipeline->n_encoded - w->n_dense,
                                     w->ones + w->starts[i]);
}

static plx_status ask_teacher(const writing *w, plx_predictor *predictor, plx_error *err) {
    const plx_lessons *lessons = w->lessons;
    size_t width = lessons->teacher->pipeline->n_outputs;
    for (size_t first = 0; first < w->count; first += predictor->block) {
        size_t count = plx_min(predictor->block, w->count - first);
        for (size_t i = 0; i < count; i++) {
            plx_sample_row(lessons->sample, lessons->options->seed, first + i, w->row);
            present(predictor, i, w->row, w->encoded);
            add_inputs(w, first + i);
        }
        PLX_TRY(plx_predict_inputs(predictor, count, predictor->answers, err));
        for (size_t i = 0; i < count; i++)
            memcpy(w->answers + (first + i) * width, outputs_of(predictor, i),
                   width * sizeof(double));
    }
    return PLX_OK;
}

/* A plain regression learns standardised answers. It ends as a ramp over their range, and a little
 * beyond where that keeps their sign. */
static void set_targets(const writing *w, size_t k, float *targets) {
    plx_lessons *lessons = w->lessons;
    size_t width = lessons->teacher->pipeline->n_outputs;
    double mean = 0, squares = 0, min = INFINITY, max = -INFINITY;
    for (size_t i = 0; i < w->count; i++) {
        double y = w->answers[i * width + k], step = y - mean;
        mean += step / (double)(i + 1);
        squares += step * (y - mean);
        min = fmin(min, y);
        max = fmax(max, y);
    }
    double center = 0, spread = lessons->loss == PLX_LOSS_POISSON ? fmax(mean, 1e-30) : 1;
    lessons->targets[k] = (plx_field){.scale = 1 / spread};
    if (lessons->loss == PLX_LOSS_SQUARED) {
        double margin = max > min ? (max - min) / 4 : fmax(fabs(max), 1);
        double low = min >= 0 ? fmax(min - margin, 0) : min - margin;
        double high = max <= 0 && low < 0 ? fmin(max + margin, 0) : max + margin;
        center = mean;
        spread = fmax(sqrt(squares / (double)w->count), 1e-6 * margin);
        lessons->targets[k] = (plx_field){.center = low, .scale = 1 / (high - low)};
        lessons->ramps[k] =
            (plx_levels){(float)((mean - low) / (high - low)), (float)(spread / (high - low))};
    }
    for (size_t i = 0; i < w->count; i++)
        targets[i * width + k] = (float)((w->answers[i * width + k] - center) / spread);
    double share = fmin(fmax(mean, 1e-6), 1 - 1e-6);
    lessons->constant[k] =
        (float)(lessons->loss == PLX_LOSS_CROSS_ENTROPY ? log(share)
                : lessons->loss == PLX_LOSS_MULTI_LABEL ? log(share / (1 - share))
                                                        : 0);
}

/* The cross-entropy of soft targets with themselves. */
static double entropy_of(const plx_lessons *lessons, const float *targets, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        double p = targets[i], rest = lessons->loss == PLX_LOSS_MULTI_LABEL ? 1 - p : 0;
        sum -= (p > 0 ? p * log(p) : 0) + (rest > 0 ? rest * log(rest) : 0);
    }
    return lessons->loss == PLX_LOSS_CROSS_ENTROPY || lessons->loss == PLX_LOSS_MULTI_LABEL ? sum
                                                                                            : 0;
}

plx_status plx_lessons_write(plx_lessons *lessons, plx_error *err) {
    const plx_pipeline *pipeline = lessons->teacher->pipeline;
    size_t width = pipeline->n_outputs, n_real = lessons->sample->count,
           n_sparse = pipeline->n_sparse;
    writing w = {.lessons = lessons, .n_dense = pipeline->n_encoded - n_sparse};
    w.count = plx_min(plx_min(40 * n_real + 2000, MAX_MADE_UP + n_real),
                      n_real + 64 + MAX_FLOATS / (w.n_dense + 3 * width + pipeline->n_features));
    lessons->n_held_out = plx_min((w.count - n_real) / 8, 4096);
    plx_arena *arena = &lessons->owned;
    w.dense = plx_arena_alloc(arena, w.count * w.n_dense, sizeof *w.dense);
    w.encoded = plx_arena_alloc(arena, pipeline->n_encoded, sizeof *w.encoded);
    w.answers = plx_arena_alloc(arena, w.count * width, sizeof *w.answers);
    w.row = plx_arena_alloc(arena, pipeline->n_features, sizeof *w.row);
    w.starts = plx_arena_alloc(arena, w.count + 1, sizeof *w.starts);
    w.ones =
        plx_arena_alloc(arena, w.count * plx_min(n_sparse, pipeline->n_features), sizeof *w.ones);
    float *targets = plx_arena_alloc(arena, w.count * width, sizeof *targets);
    lessons->constant = plx_arena_alloc(arena, width, sizeof *lessons->constant);
    lessons->targets = plx_arena_alloc(arena, width, sizeof *lessons->targets);
    lessons->ramps = plx_arena_alloc(arena, width, sizeof *lessons->ramps);
    if (arena->failed) return plx_fail_memory(err);
    plx_predictor *predictor;
    PLX_TRY(open_teacher(&predictor, lessons, err));
    plx_status status = ask_teacher(&w, predictor, err);
    plx_predictor_destroy(predictor);
    PLX_TRY(status);
    for (size_t k = 0; k < width; k++) set_targets(&w, k, targets);
    lessons->floor = entropy_of(lessons, targets + (w.count - lessons->n_held_out) * width,
                                lessons->n_held_out * width) /
                     (double)lessons->n_held_out;
    lessons->sparse =
        (plx_sparse_rows){.n_columns = n_sparse, .starts = w.starts, .columns = w.ones};
    plx_patterns_spec spec = {.struct_size = sizeof spec,
                              .count = w.count,
                              .n_inputs = pipeline->n_encoded,
                              .n_outputs = width,
                              .inputs = w.dense,
                              .targets = targets,
                              .sparse = n_sparse ? &lessons->sparse : NULL};
    return plx_patterns_create(&lessons->set, &spec, err);
}

void plx_lessons_close(plx_lessons *lessons) {
    plx_patterns_destroy(lessons->set);
    plx_arena_free(&lessons->owned);
}

static plx_status compare(double *share, plx_predictor *const both[2], const plx_sample *sample,
                          plx_arena *arena, plx_error *err) {
    const plx_pipeline *pipeline = sample->pipeline;
    size_t count = plx_min(sample->count, plx_min(both[0]->block, both[1]->block));
    float *encoded = plx_arena_alloc(arena, pipeline->n_encoded, sizeof *encoded);
    if (!encoded) return plx_fail_memory(err);
    for (int m = 0; m < 2; m++) {
        for (size_t i = 0; i < count; i++)
            present(both[m], i, sample->values + i * pipeline->n_features, encoded);
        PLX_TRY(plx_predict_inputs(both[m], count, both[m]->answers, err));
    }
    double apart = 0, spread = 0;
    for (size_t k = 0; k < pipeline->n_outputs; k++) {
        double mean = 0,
               scale = pipeline->task == PLX_TASK_REGRESSION ? pipeline->targets[k].scale : 1;
        for (size_t i = 0; i < count; i++) mean += outputs_of(both[0], i)[k] / (double)count;
        for (size_t i = 0; i < count; i++) {
            apart += pow((outputs_of(both[0], i)[k] - outputs_of(both[1], i)[k]) * scale, 2);
            spread += pow((outputs_of(both[0], i)[k] - mean) * scale, 2);
        }
    }
    *share = sqrt(apart / fmax(spread, 1e-6 * (double)count));
    return PLX_OK;
}

plx_status plx_compare_models(double *share, const plx_model *a, const plx_model *b,
                              const plx_sample *sample, int64_t threads, plx_error *err) {
    plx_predictor_options options = {.struct_size = sizeof options, .threads = threads};
    plx_predictor *both[2] = {NULL, NULL};
    plx_arena arena = {0};
    plx_status status = plx_predictor_create(&both[0], a, &options, err);
    if (status == PLX_OK) status = plx_predictor_create(&both[1], b, &options, err);
    if (status == PLX_OK) status = compare(share, both, sample, &arena, err);
    plx_predictor_destroy(both[0]);
    plx_predictor_destroy(both[1]);
    plx_arena_free(&arena);
    return status;
}
