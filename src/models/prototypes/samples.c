#include "models/prototypes/samples.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "math/philox.h"

enum { ROWS_A_TASK = 40 };

plx_samples plx_samples_of(const plx_patterns *set) {
    return (plx_samples){.set = set,
                         .count = set->rows.count,
                         .n_inputs = set->rows.n_inputs,
                         .n_outputs = set->rows.n_outputs};
}

static void copy_inputs(const plx_rows *rows, size_t row, float *restrict x) {
    size_t n = rows->n_inputs, at = row * rows->input_stride;
    const float *scale = rows->scale, *offset = rows->offset;
    const uint8_t *bytes = rows->bytes;
    if (bytes)
        for (size_t i = 0; i < n; i++) x[i] = bytes[at + i];
    else
        memcpy(x, rows->floats + at, n * sizeof *x);
    if (scale)
        for (size_t i = 0; i < n; i++) x[i] = x[i] * scale[i] + offset[i];
}

void plx_samples_fetch(const plx_samples *samples, size_t first, size_t count, float *inputs,
                       float *targets) {
    const plx_patterns *set = samples->set;
    first += samples->first;
    for (size_t i = 0; i < count; i++, inputs += samples->n_inputs) {
        uint32_t number = samples->order ? samples->order[first + i] : (uint32_t)(first + i);
        float *t = targets ? targets + i * samples->n_outputs : NULL, weight;
        if (set->read) {
            set->read(set->context, &number, 1, inputs, t, &weight, NULL); /* ours never fails */
        } else {
            size_t row = plx_row_at(&set->rows, number);
            copy_inputs(&set->rows, row, inputs);
            if (t && samples->n_outputs)
                memmove(t, plx_row_targets(&set->rows, row, t), samples->n_outputs * sizeof *t);
        }
        if (samples->gaps) plx_open_gaps(samples->gaps, inputs);
    }
}

void plx_open_gaps(const plx_pipeline *pipeline, float *inputs) {
    if (pipeline->projection) return; /* it has mixed the gaps' fills into every input */
    for (size_t f = 0; f < pipeline->n_features; f++) {
        const plx_field *field = &pipeline->features[f];
        float *units = inputs + field->first;
        if (!field->flags_missing || units[field->width - 1] == 0) continue;
        for (size_t i = 0; i < field->width; i++) units[i] = i + 1 < field->width ? NAN : 0;
    }
}

void plx_clear_flags(const plx_pipeline *pipeline, float *inputs) {
    if (pipeline->projection) return;
    for (const plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features;
         f++)
        if (f->flags_missing) inputs[f->first + f->width - 1] = 0;
}

size_t plx_largest(const float *values, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        if (values[i] > values[best]) best = i;
    return best;
}

typedef struct window {
    const plx_samples *samples;
    size_t first, count;
    float *inputs, *targets;
} window;

static void fetch_part(void *context, size_t task, size_t worker) {
    (void)worker;
    const window *w = context;
    size_t at = task * ROWS_A_TASK;
    plx_samples_fetch(w->samples, w->first + at, plx_min(ROWS_A_TASK, w->count - at),
                      w->inputs + at * w->samples->n_inputs,
                      w->targets + at * w->samples->n_outputs);
}

plx_status plx_samples_search(const plx_samples *samples, plx_search *search,
                              const plx_codebook *book, plx_pool *pool,
                              void (*visit)(void *context, const plx_won *won), void *context,
                              plx_error *err) {
    PLX_TRY(plx_search_load(search, book, err));
    plx_arena arena = {0};
    size_t room = plx_min(plx_search_window(search), samples->count);
    window w = {.samples = samples,
                .inputs = plx_arena_alloc(&arena, room, samples->n_inputs * sizeof(float)),
                .targets = plx_arena_alloc(&arena, room, samples->n_outputs * sizeof(float))};
    plx_winner *winners = plx_arena_alloc(&arena, room, sizeof *winners);
    plx_status status = w.inputs && w.targets && winners ? PLX_OK : plx_fail_memory(err);
    for (; status == PLX_OK && w.first < samples->count; w.first += room) {
        w.count = plx_min(room, samples->count - w.first);
        if (plx_samples_stop(samples, w.count, book->count)) break;
        plx_parallel_for(pool, plx_ceil_div(w.count, ROWS_A_TASK), fetch_part, &w);
        status = plx_search_run(search, w.inputs, w.count, winners, err);
        if (status == PLX_OK)
            visit(context, &(plx_won){w.first, w.count, w.inputs, w.targets, winners});
    }
    plx_arena_free(&arena);
    return status;
}

plx_status plx_samples_pick(const plx_samples *samples, plx_codebook *book, const uint64_t *seed,
                            plx_error *err) {
    if (samples->count < book->count)
        return plx_fail(err, PLX_ERR_DATA,
                        "%zu centres need as many rows to start from, but there are only %zu",
                        book->count, samples->count);
    plx_arena arena = {0};
    uint32_t *places = plx_arena_alloc(&arena, seed ? samples->count : 0, sizeof *places);
    float *x = plx_arena_alloc(&arena, samples->n_inputs + samples->n_outputs, sizeof *x);
    plx_status status = places && x ? PLX_OK : plx_fail_memory(err);
    if (status == PLX_OK && seed) {
        plx_random random = plx_random_start(*seed, PLX_DRAW_PROTOTYPES, 0);
        for (size_t i = 0; i < samples->count; i++) places[i] = (uint32_t)i;
        plx_random_shuffle(&random, places, samples->count);
    }
    for (size_t j = 0; status == PLX_OK && j < book->count; j++) {
        size_t even = j * (samples->count - 1) / plx_max(book->count - 1, 1);
        plx_samples_fetch(samples, seed ? places[j] : even, 1, x, x + samples->n_inputs);
        plx_codebook_set(book, j, x);
    }
    plx_arena_free(&arena);
    return status;
}
