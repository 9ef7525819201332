/* Getting rows to the device: whole sets where they fit, and else along with their batches. */
#include "backend/gpu/net/net.h"

enum { WORD = sizeof(float), RECORD_WORDS = sizeof(plx_gpu_batch) / WORD };
enum { USUAL_ENTRIES = 64 }; /* in a sparse row */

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

/* The rows come after their scales and offsets. */
static size_t sent_words(const plx_gpu_net *self, size_t n_rows) {
    return 2 * dense_width(self) + n_rows * sent_width(self);
}

size_t plx_gpu_batch_words(const plx_gpu_net *self, size_t n_rows) {
    return RECORD_WORDS + sent_words(self, n_rows) +
           sparse_words(self, n_rows, max_entries(self, n_rows));
}

static size_t count_entries(const plx_rows *rows, size_t i) {
    const uint64_t *start = rows->sparse->starts + plx_row_at(rows, i);
    return start[1] - start[0];
}

size_t plx_gpu_batch_rows(const plx_gpu_net *self, const plx_rows *rows, size_t first) {
    size_t count = plx_min(self->max_rows, rows->count - first), n_entries = 0;
    for (size_t i = 0; self->plan.options.n_sparse && i < count; i++)
        if ((n_entries += count_entries(rows, first + i)) > max_entries(self, self->max_rows))
            return i;
    return count;
}

/* By row, and by column with a counting sort. `words` is `at` words after the record. */
static void pack_sparse(const plx_rows *rows, size_t n_entries, uint32_t *words, uint32_t at,
                        plx_gpu_batch *batch) {
    const plx_sparse_rows *sparse = rows->sparse;
    uint32_t *ends = words + rows->count + 1 + 2 * n_entries, *entry = words + rows->count + 1;
    batch->by_row = at;
    batch->by_column = at + (uint32_t)(ends - words);
    memset(ends, 0, (sparse->n_columns + 1) * WORD);
    for (size_t i = 0; i < rows->count; i++) {
        const uint64_t *start = sparse->starts + plx_row_at(rows, i);
        words[i] = at + (uint32_t)(entry - words);
        for (size_t n = start[0]; n < start[1]; n++, entry += 2) {
            entry[0] = sparse->columns[n];
            memcpy(entry + 1, &(float){plx_sparse_value(sparse, n)}, WORD);
            ends[*entry] += 2;
        }
    }
    words[rows->count] = batch->by_column;
    ends[0] += batch->by_column + (uint32_t)sparse->n_columns + 1;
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

static void drop_set(plx_gpu_net *self, const plx_gpu_patterns *set) {
    plx_offset copies[] = {set->inputs,  set->scale,   set->offset,
                           set->targets, set->classes, set->weights};
    for (size_t i = 0; i < PLX_COUNT_OF(copies); i++) plx_gpu_group_drop(self->group, copies[i]);
}

void plx_gpu_drop_sets(plx_gpu_net *self) {
    while (self->n_held) drop_set(self, &self->held[--self->n_held].patterns);
}

static void hold(plx_gpu_net *self, const plx_rows *rows) {
    plx_held_set set = {.rows = *rows,
                        .n_rows = count_reached(rows),
                        .patterns = {.has_bytes = rows->bytes != NULL,
                                     .input_stride = (uint32_t)rows->input_stride,
                                     .target_stride = (uint32_t)rows->n_outputs,
                                     .weight_stride = 1}};
    plx_gpu_patterns *to = &set.patterns;
    size_t n_cells = (set.n_rows - 1) * rows->input_stride + dense_width(self);
    const struct {
        const void *from;
        size_t bytes;
        plx_offset *copy;
    } arrays[] = {{rows->bytes ? (const void *)rows->bytes : rows->floats,
                   n_cells * (rows->bytes ? 1 : WORD), &to->inputs},
                  {rows->scale, dense_width(self) * WORD, &to->scale},
                  {rows->offset, dense_width(self) * WORD, &to->offset},
                  {rows->targets, set.n_rows * rows->n_outputs * WORD, &to->targets},
                  {rows->targets ? NULL : rows->classes, set.n_rows * WORD, &to->classes},
                  {rows->weights, set.n_rows * WORD, &to->weights}};
    for (size_t i = 0; i < PLX_COUNT_OF(arrays); i++) {
        if (!arrays[i].from) continue;
        *arrays[i].copy = plx_gpu_group_hold(self->group, arrays[i].from, arrays[i].bytes);
        if (*arrays[i].copy) continue;
        drop_set(self, to);
        return;
    }
    self->held[self->n_held++] = set;
}

void plx_gpu_hold(plx_backend *backend, const plx_rows *set) {
    plx_gpu_net *self = (plx_gpu_net *)backend;
    if (set && (!set->count || !dense_width(self) || plx_dense_width(set) != dense_width(self) ||
                self->n_held == PLX_MAX_HELD || find_held(self, set)))
        return;
    plx_gpu_flush(self);
    plx_gpu_group_lock(self->group);
    if (set)
        hold(self, set);
    else
        plx_gpu_drop_sets(self);
    plx_gpu_group_unlock(self->group);
}

/* Inputs are scaled on the device, as those of a held set are, and so to the same bits. */
static plx_gpu_patterns pack_rows(const plx_gpu_net *self, const plx_rows *rows, float *to) {
    size_t width = dense_width(self), first = RECORD_WORDS + 2 * width;
    uint32_t stride = (uint32_t)sent_width(self);
    plx_gpu_patterns sent = {.inputs = first,
                             .targets = first + width,
                             .numbers = first + stride - 2,
                             .weights = first + stride - 1,
                             .input_stride = stride,
                             .target_stride = stride,
                             .weight_stride = stride};
    plx_rows stored = *rows;
    bool is_plain = width && width == plx_dense_width(rows);
    if (is_plain && rows->scale) {
        sent.scale = RECORD_WORDS;
        sent.offset = RECORD_WORDS + width;
        memcpy(to, rows->scale, width * WORD);
        memcpy(to + width, rows->offset, width * WORD);
        stored.scale = stored.offset = NULL;
    }
    to += 2 * width;
    for (size_t i = 0; i < rows->count; i++, to += stride) {
        size_t row = plx_row_at(rows, i);
        float *targets = to + width;
        if (is_plain && !rows->bytes)
            memcpy(to, rows->floats + row * rows->input_stride, width * WORD);
        else
            for (size_t c = 0; c < width; c++) to[c] = plx_row_input(&stored, row, c);
        if (rows->targets || rows->classes)
            memmove(targets, plx_row_targets(rows, row, targets), rows->n_outputs * WORD);
        memcpy(to + stride - 2, &(uint32_t){(uint32_t)row}, WORD);
        to[stride - 1] = plx_row_weight(rows, row);
    }
    return sent;
}

void plx_gpu_add_batch(plx_gpu_net *self, plx_gpu_task task, const plx_rows *rows,
                       plx_gpu_batch batch) {
    plx_gpu_queue *queue = &self->queue;
    const plx_held_set *held = find_held(self, rows);
    size_t sparse_at = RECORD_WORDS + (held ? rows->count : sent_words(self, rows->count)),
           n_entries = 0;
    bool gathers = self->plan.options.n_sparse && rows->count;
    for (size_t i = 0; gathers && i < rows->count; i++) n_entries += count_entries(rows, i);
    size_t n_words = sparse_at + (gathers ? sparse_words(self, rows->count, n_entries) : 0);
    if (queue->count >= PLX_QUEUED_LAUNCHES || queue->n_words + n_words > queue->max_words)
        plx_gpu_flush(self);
    uint32_t *words = plx_gpu_queue_extend(queue, self->group, n_words);
    if (!words) return;
    batch.n_rows = (uint32_t)rows->count;
    batch.states = self->states + rows->first / self->job.steps * self->job.state_size;
    if (held) {
        batch.patterns = held->patterns;
        batch.order = RECORD_WORDS;
        for (size_t i = 0; i < rows->count; i++)
            words[RECORD_WORDS + i] = (uint32_t)plx_row_at(rows, i);
    } else {
        batch.patterns = pack_rows(self, rows, (float *)words + RECORD_WORDS);
    }
    if (gathers) pack_sparse(rows, n_entries, words + sparse_at, (uint32_t)sparse_at, &batch);
    memcpy(words, &batch, sizeof batch);
    plx_gpu_launch_batch(self, (size_t)(words - queue->words), task, rows->count);
}
