#include "train/feed.h"

#include <math.h>

#include "core/error.h"

enum { WINDOW_FLOATS = 1 << 21, PAGE_BYTES = 4096 };

/* Arrays larger than this may be a mapped file that is not in memory. */
#define SURELY_RESIDENT ((size_t)1 << 28)

size_t plx_feed_room(const plx_patterns *set) {
    if (!set->read) return SIZE_MAX;
    return plx_max(WINDOW_FLOATS / (set->rows.n_inputs + set->rows.n_outputs), 1);
}

static plx_status check_window(const plx_rows *rows, const uint32_t *numbers, plx_error *err) {
    for (size_t i = 0; i < rows->count; i++) {
        const float *inputs = rows->floats + i * rows->n_inputs;
        const float *targets = rows->targets + i * rows->n_outputs;
        unsigned strays = !(rows->weights[i] >= 0 && isfinite(rows->weights[i]));
        for (size_t c = 0; c < rows->n_inputs; c++) strays |= inputs[c] * 0.0f != 0.0f;
        for (size_t c = 0; c < rows->n_outputs; c++) strays |= targets[c] * 0.0f != 0.0f;
        if (strays)
            return plx_fail(err, PLX_ERR_DATA,
                            "row %u has a value that is not finite, or a negative weight",
                            numbers[i]);
    }
    return PLX_OK;
}

static void read_window(void *context) {
    plx_feed *feed = context;
    plx_feed_buffer *buffer = &feed->buffers[feed->filling];
    plx_rows *rows = &feed->coming;
    for (size_t i = 0; i < rows->count; i++) {
        buffer->numbers[i] = (uint32_t)plx_row_at(rows, i);
        buffer->weights.at[i] = 1;
    }
    *rows = (plx_rows){.count = rows->count,
                       .n_inputs = rows->n_inputs,
                       .n_outputs = rows->n_outputs,
                       .floats = buffer->inputs.at,
                       .input_stride = rows->n_inputs,
                       .targets = buffer->targets.at,
                       .weights = buffer->weights.at};
    plx_error_set(&feed->error, PLX_ERR_IO, "the rows could not be read");
    feed->status =
        feed->set->read(feed->set->context, buffer->numbers, rows->count, buffer->inputs.at,
                        buffer->targets.at, buffer->weights.at, &feed->error);
    if (feed->status == PLX_OK && !feed->set->is_trusted)
        feed->status = check_window(rows, buffer->numbers, &feed->error);
}

static size_t cell_size(const plx_rows *rows) { return rows->floats ? sizeof(float) : 1; }

/* Takes the page faults of a mapped file off the learning thread. */
static void touch_window(void *context) {
    const plx_rows *rows = &((const plx_feed *)context)->coming;
    const volatile uint8_t *cells = rows->floats ? (const uint8_t *)rows->floats : rows->bytes;
    size_t size = cell_size(rows), bytes = plx_dense_width(rows) * size;
    for (size_t i = 0; i < rows->count; i++) {
        const volatile uint8_t *row = cells + plx_row_at(rows, i) * rows->input_stride * size;
        for (size_t at = 0; at < bytes; at += PAGE_BYTES) (void)row[at];
        (void)row[bytes - 1];
    }
}

static void order_next(plx_feed *feed) {
    size_t count = plx_min(feed->all.count - feed->next, feed->period - feed->next % feed->period);
    feed->coming = plx_rows_slice(&feed->all, feed->next, plx_min(count, feed->window));
    feed->next += feed->coming.count;
    feed->filling ^= 1;
    if (!feed->coming.count) return;
    if (feed->set->read)
        plx_read_ahead_start(&feed->ahead, feed->beside, read_window, feed);
    else if (feed->beside &&
             feed->all.count * feed->all.input_stride * cell_size(&feed->all) > SURELY_RESIDENT)
        plx_read_ahead_start(&feed->ahead, true, touch_window, feed);
}

static bool make_room(plx_feed_buffer *buffer, const plx_rows *rows, size_t count) {
    return plx_floats_resize(&buffer->inputs, count * rows->n_inputs) &&
           plx_floats_resize(&buffer->targets, count * rows->n_outputs) &&
           plx_floats_resize(&buffer->weights, count) &&
           plx_reserve(&buffer->numbers, &buffer->capacity, count);
}

plx_status plx_feed_start(plx_feed *feed, const plx_patterns *set, plx_rows all, size_t first,
                          size_t window, size_t period, bool beside, plx_error *err) {
    window = plx_min(window, all.count);
    for (size_t i = 0; set->read && i < PLX_COUNT_OF(feed->buffers); i++)
        if (!make_room(&feed->buffers[i], &all, window)) return plx_fail_memory(err);
    feed->set = set, feed->all = all, feed->next = first;
    feed->window = window, feed->period = period, feed->beside = beside && window < all.count;
    feed->status = PLX_OK;
    order_next(feed);
    return PLX_OK;
}

plx_status plx_feed_next(plx_feed *feed, plx_rows *window, plx_error *err) {
    plx_read_ahead_wait(&feed->ahead);
    if (feed->status != PLX_OK) return plx_fail(err, feed->status, "%s", feed->error.message);
    *window = feed->coming;
    order_next(feed);
    return PLX_OK;
}

void plx_feed_stop(plx_feed *feed) { plx_read_ahead_cancel(&feed->ahead); }

void plx_feed_free(plx_feed *feed) {
    for (size_t i = 0; i < PLX_COUNT_OF(feed->buffers); i++) {
        plx_floats_free(&feed->buffers[i].inputs);
        plx_floats_free(&feed->buffers[i].targets);
        plx_floats_free(&feed->buffers[i].weights);
        free(feed->buffers[i].numbers);
    }
}
