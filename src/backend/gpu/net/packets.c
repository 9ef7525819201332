/* Getting patterns to the device: whole sets where they fit, and else in packets. */
#include "backend/gpu/net/net.h"

enum { WORD = sizeof(float), RECORD_WORDS = sizeof(plx_gpu_batch) / WORD };
enum {
    RECORDS_WORDS = PLX_PACKET_BATCHES * RECORD_WORDS,
    USUAL_ENTRIES = 64 /* in a sparse row */
};

/* The inputs that take slots. */
static size_t dense_width(const plx_gpu_net *self) {
    return self->plan.net->n_inputs - self->plan.options.n_sparse;
}

/* A row that is sent along has those inputs, its targets, its number and its weight. */
static size_t sent_width(const plx_gpu_net *self) {
    return dense_width(self) + self->plan.net->n_outputs + 2;
}

/* A batch has room for at least one whole row of sparse entries. */
static size_t max_entries(const plx_gpu_net *self, size_t n_rows) {
    size_t n_sparse = self->plan.options.n_sparse;
    return plx_max(n_sparse, n_rows * plx_min(n_sparse, USUAL_ENTRIES));
}

static size_t sparse_words(const plx_gpu_net *self, size_t n_rows, size_t n_entries) {
    size_t n_sparse = self->plan.options.n_sparse;
    return n_sparse ? n_rows + n_sparse + 2 + 4 * n_entries : 0;
}

size_t plx_gpu_packet_words(const plx_gpu_net *self, size_t n_rows) {
    return RECORDS_WORDS + n_rows * sent_width(self) +
           sparse_words(self, n_rows, max_entries(self, n_rows));
}

static size_t count_entries(const plx_rows *rows, size_t i) {
    const uint64_t *start = rows->sparse->starts + plx_row_at(rows, i);
    return start[1] - start[0];
}

size_t plx_gpu_batch_rows(const plx_gpu_net *self, const plx_rows *rows, size_t first) {
    size_t count = plx_min(self->most_rows, rows->count - first), n_entries = 0;
    for (size_t i = 0; self->plan.options.n_sparse && i < count; i++)
        if ((n_entries += count_entries(rows, first + i)) > max_entries(self, self->most_rows))
            return i;
    return count;
}

/* By row, and by column with a counting sort. `words` will lie at the offset `at`. */
static void pack_sparse(const plx_rows *rows, size_t n_entries, uint32_t *words, plx_offset at,
                        plx_gpu_batch *batch) {
    const plx_sparse_rows *sparse = rows->sparse;
    uint32_t *ends = words + rows->count + 1 + 2 * n_entries, *entry = words + rows->count + 1;
    batch->by_row = at;
    batch->by_column = at + (plx_offset)(ends - words);
    memset(ends, 0, (sparse->n_columns + 1) * WORD);
    for (size_t i = 0; i < rows->count; i++) {
        const uint64_t *start = sparse->starts + plx_row_at(rows, i);
        words[i] = at + (plx_offset)(entry - words);
        for (size_t n = start[0]; n < start[1]; n++, entry += 2) {
            entry[0] = sparse->columns[n];
            memcpy(entry + 1, &(float){plx_sparse_value(sparse, n)}, WORD);
            ends[*entry] += 2;
        }
    }
    words[rows->count] = batch->by_column;
    ends[0] += batch->by_column + (plx_offset)sparse->n_columns + 1;
    for (size_t c = 1; c <= sparse->n_columns; c++) ends[c] += ends[c - 1];
    for (size_t i = rows->count; i--;)
        while (entry > words + (words[i] - at)) {
            entry -= 2;
            uint32_t *to = words + ((ends[*entry] -= 2) - at);
            to[0] = (uint32_t)i;
            to[1] = entry[1];
        }
}

static size_t count_reached(const plx_rows *rows) {
    size_t count = rows->order ? 0 : rows->first + rows->count;
    for (size_t i = 0; rows->order && i < rows->count; i++)
        count = plx_max(count, rows->order[i] + 1ul);
    return count;
}

static const plx_held_set *find_held(const plx_gpu_net *self, const plx_rows *rows) {
    for (const plx_held_set *set = self->held; set < self->held + self->n_held; set++) {
        const plx_rows *its = &set->rows;
        if (its->floats == rows->floats && its->bytes == rows->bytes &&
            its->input_stride == rows->input_stride && its->scale == rows->scale &&
            its->offset == rows->offset && its->targets == rows->targets &&
            its->classes == rows->classes && its->weights == rows->weights &&
            its->sparse == rows->sparse && count_reached(rows) <= set->n_rows)
            return set;
    }
    return NULL;
}

static void hold(plx_gpu_net *self, const plx_rows *rows) {
    plx_held_set set = {*rows, count_reached(rows), {0}};
    plx_gpu_patterns *to = &set.patterns;
    size_t n_cells = (set.n_rows - 1) * rows->input_stride + dense_width(self), words = 0;
    const struct {
        const void *from;
        size_t bytes;
        plx_offset *offset;
    } arrays[] = {{rows->bytes ? (const void *)rows->bytes : rows->floats,
                   n_cells * (rows->bytes ? 1 : WORD), &to->inputs},
                  {rows->scale, dense_width(self) * WORD, &to->scale},
                  {rows->offset, dense_width(self) * WORD, &to->offset},
                  {rows->targets, set.n_rows * rows->n_outputs * WORD, &to->targets},
                  {rows->targets ? NULL : rows->classes, set.n_rows * WORD, &to->classes},
                  {rows->weights, set.n_rows * WORD, &to->weights}};
    for (size_t i = 0; i < PLX_COUNT_OF(arrays); i++)
        if (arrays[i].from) words += plx_ceil_div(arrays[i].bytes, WORD);
    plx_offset next = plx_gpu_try_alloc(self->gpu, words);
    if (!next) return;
    for (size_t i = 0; i < PLX_COUNT_OF(arrays); i++) {
        if (!arrays[i].from) continue;
        plx_gpu_write(self->gpu, *arrays[i].offset = next, arrays[i].from, arrays[i].bytes);
        next += (plx_offset)plx_ceil_div(arrays[i].bytes, WORD);
    }
    to->has_bytes = rows->bytes != NULL, to->input_stride = (uint32_t)rows->input_stride;
    to->target_stride = (uint32_t)rows->n_outputs, to->weight_stride = 1;
    self->held[self->n_held++] = set;
}

void plx_gpu_hold(plx_backend *backend, const plx_rows *set) {
    plx_gpu_net *self = (plx_gpu_net *)backend;
    plx_gpu_start_packet(self);
    if (!set) {
        if (self->n_held) plx_gpu_release(self->gpu, self->held->patterns.inputs);
        self->n_held = 0;
    } else if (set->count && plx_dense_width(set) == dense_width(self) && dense_width(self) &&
               self->n_held < PLX_MAX_HELD && !find_held(self, set)) {
        hold(self, set);
    }
}

static void pack_patterns(const plx_gpu_net *self, const plx_rows *rows, float *to) {
    size_t width = dense_width(self);
    for (size_t i = 0; i < rows->count; i++, to += sent_width(self)) {
        size_t row = plx_row_at(rows, i);
        float *targets = to + width;
        if (width && !rows->bytes && !rows->scale && width == plx_dense_width(rows))
            memcpy(to, rows->floats + row * rows->input_stride, width * WORD);
        else
            for (size_t c = 0; c < width; c++) to[c] = plx_row_input(rows, row, c);
        if (rows->targets || rows->classes)
            memmove(targets, plx_row_targets(rows, row, targets), rows->n_outputs * WORD);
        memcpy(to + sent_width(self) - 2, &(uint32_t){(uint32_t)row}, WORD);
        to[sent_width(self) - 1] = plx_row_weight(rows, row);
    }
}

void plx_gpu_add_batch(plx_gpu_net *self, plx_gpu_task task, const plx_rows *rows,
                       plx_gpu_batch batch) {
    const plx_held_set *held = find_held(self, rows);
    uint32_t width = (uint32_t)sent_width(self);
    size_t dense_words = rows->count * (held ? 1 : width), n_entries = 0;
    bool gathers = self->plan.options.n_sparse && rows->count;
    for (size_t i = 0; gathers && i < rows->count; i++) n_entries += count_entries(rows, i);
    size_t words = dense_words + (gathers ? sparse_words(self, rows->count, n_entries) : 0);
    if (self->n_batches == PLX_PACKET_BATCHES || self->packet_used + words > self->packet_words)
        plx_gpu_start_packet(self);
    if (!self->staged) {
        if (!(self->staged = plx_gpu_stage(self->gpu, self->packet_words * WORD))) return;
        self->packet_used = RECORDS_WORDS;
    }
    plx_offset at = self->packet + (plx_offset)self->packet_used;
    batch.n_rows = (uint32_t)rows->count;
    batch.states =
        self->states + (plx_offset)(rows->first / self->job.steps * self->job.state_size);
    if (held) {
        uint32_t *order = (uint32_t *)self->staged + self->packet_used;
        for (size_t i = 0; i < rows->count; i++) order[i] = (uint32_t)plx_row_at(rows, i);
        batch.patterns = held->patterns, batch.order = at;
    } else {
        pack_patterns(self, rows, (float *)self->staged + self->packet_used);
        batch.patterns = (plx_gpu_patterns){.inputs = at,
                                            .targets = at + (plx_offset)dense_width(self),
                                            .weights = at + width - 1,
                                            .numbers = at + width - 2,
                                            .input_stride = width,
                                            .target_stride = width,
                                            .weight_stride = width};
    }
    if (gathers)
        pack_sparse(rows, n_entries, (uint32_t *)self->staged + self->packet_used + dense_words,
                    at + (plx_offset)dense_words, &batch);
    self->packet_used += words;
    ((plx_gpu_batch *)self->staged)[self->n_batches] = batch;
    self->batches[self->n_batches].task = task;
    self->batches[self->n_batches++].n_rows = rows->count;
    if (task != PLX_INFER)
        self->max_scored_rows = plx_max(self->max_scored_rows, rows->count / self->job.steps);
}

void plx_gpu_send_packet(plx_gpu_net *self) {
    if (self->staged) plx_gpu_send(self->gpu, self->packet, self->packet_used * WORD);
    self->staged = NULL, self->packet_used = 0;
}

void plx_gpu_start_packet(plx_gpu_net *self) {
    plx_gpu_send_packet(self);
    for (size_t i = 0; i < self->n_batches; i++)
        plx_gpu_launch_batch(self, self->packet + (plx_offset)(i * RECORD_WORDS),
                             self->batches[i].task, self->batches[i].n_rows);
    self->n_batches = 0;
    plx_gpu_submit(self->gpu);
}
