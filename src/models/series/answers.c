/* Running a model along a whole table, a block of rows at a time. */
#include "backend/time.h"
#include "backend/tracks.h"
#include "models/series/series.h"
#include "runtime/float_mode.h"

enum { BLOCK_FLOATS = 1 << 20, MAX_BLOCK_ROWS = 1 << 14 };

typedef struct block {
    plx_series *series;
    const plx_timeline *line;
    plx_visitor visitor;
    size_t count, capacity, basis_size;
    bool recurs;
    float *inputs, *outputs;
    double *bases;
    bool *starts;
    uint32_t *places, *sequences;
} block;

static void run_net(const block *self) {
    plx_backend *backend = self->series->backend;
    const plx_net *net = self->series->model->net;
    plx_rows rows = plx_input_rows(self->inputs, NULL, self->count, net->n_inputs);
    rows.starts = self->starts;
    plx_float_mode callers = plx_flush_denormals();
    if (!self->recurs)
        backend->ops->infer(backend, self->inputs, NULL, self->count, self->outputs);
    else if (plx_has_tracks(backend))
        plx_tracks_infer(backend, &rows, self->outputs);
    else
        for (size_t i = 0; i < self->count; i++) {
            if (self->starts[i]) plx_time_reset(backend);
            backend->ops->infer(backend, self->inputs + i * net->n_inputs, NULL, 1,
                                self->outputs + i * net->n_outputs);
        }
    plx_float_mode_set(callers);
}

static void flush(block *self) {
    plx_series *series = self->series;
    if (self->count) run_net(self);
    for (size_t i = 0; i < self->count; i++) {
        if (self->places[i] < self->visitor.firsts[self->sequences[i]]) continue;
        const double *basis = self->basis_size ? self->bases + i * self->basis_size : series->basis;
        plx_series_decode(series, basis, self->outputs + i * series->model->net->n_outputs,
                          series->answers);
        self->visitor.visit(self->visitor.context, self->sequences[i], self->places[i],
                            series->answers, basis);
    }
    self->count = 0;
}

/* A net without a state needs no rows before those that it sees. */
static void add_sequence(block *self, size_t s) {
    const plx_timeline *line = self->line;
    const plx_model *model = self->series->model;
    size_t n_inputs = model->net->n_inputs, first = line->firsts[s], seen = plx_rows_seen(model);
    if (self->visitor.firsts[s] >= self->visitor.ends[s]) return;
    if (!self->recurs && self->visitor.firsts[s] >= first + seen)
        first = self->visitor.firsts[s] + 1 - seen;
    for (size_t place = first; place < self->visitor.ends[s]; place++) {
        float *inputs = self->inputs + self->count * n_inputs;
        if (line->history)
            plx_framing_inputs(&line->framing, plx_origin_at(line, s, place), inputs,
                               self->bases + self->count * self->basis_size);
        else
            memcpy(inputs, line->encoded + place * model->pipeline->n_inputs,
                   model->pipeline->n_inputs * sizeof *inputs);
        if (seen > 1) {
            plx_series_slide(self->series, inputs, place == first);
            memcpy(inputs, self->series->window, n_inputs * sizeof *inputs);
        }
        self->starts[self->count] = place == first;
        self->places[self->count] = (uint32_t)place;
        self->sequences[self->count] = (uint32_t)s;
        if (++self->count == self->capacity) flush(self);
    }
}

plx_status plx_series_visit(plx_series *series, const plx_timeline *line, plx_visitor visitor,
                            plx_error *err) {
    const plx_net *net = series->model->net;
    PLX_TRY(plx_series_begin(series, true, err));
    block self = {series, line, visitor,
                  .basis_size = line->history ? plx_basis_size(&line->framing) : 0,
                  .recurs = !plx_is_time_delay(series->model) && !line->framing.lags};
    self.capacity =
        plx_ceil_div(BLOCK_FLOATS, net->n_inputs + net->n_outputs + 2 * self.basis_size);
    self.capacity = plx_min(plx_min(self.capacity, MAX_BLOCK_ROWS), line->all.n_places);
    plx_arena arena = {0};
    self.inputs = plx_arena_alloc(&arena, self.capacity, net->n_inputs * sizeof(float));
    self.outputs = plx_arena_alloc(&arena, self.capacity, net->n_outputs * sizeof(float));
    self.bases = plx_arena_alloc(&arena, self.capacity * self.basis_size, sizeof(double));
    self.starts = plx_arena_alloc(&arena, self.capacity, sizeof(bool));
    self.places = plx_arena_alloc(&arena, self.capacity, sizeof(uint32_t));
    self.sequences = plx_arena_alloc(&arena, self.capacity, sizeof(uint32_t));
    for (size_t s = 0; !arena.failed && s < line->all.count; s++) add_sequence(&self, s);
    flush(&self);
    plx_status status =
        arena.failed ? plx_fail_memory(err) : plx_backend_status(series->backend, err);
    plx_arena_free(&arena);
    return status;
}

typedef struct filling {
    const plx_model *model;
    const plx_sequences *all;
    double *table;
} filling;

static void fill_row(void *context, size_t s, size_t place, const double *answers,
                     const double *basis) {
    const filling *self = context;
    size_t width = self->model->n_answers, first = place;
    (void)basis;
    if (plx_answers_sequences(self->model) && place + 1 == self->all->starts[s + 1])
        first = self->all->starts[s];
    for (size_t p = first; p <= place; p++)
        if (self->all->rows[p] != PLX_NO_ROW)
            memcpy(self->table + self->all->rows[p] * width, answers, width * sizeof *answers);
}

plx_status plx_series_answer_rows(plx_series *self, const plx_timeline *line, double **answers,
                                  plx_error *err) {
    size_t n_rows = line->binding->data->n_rows, width = self->model->n_answers;
    if (!*answers) *answers = plx_calloc(n_rows, width * sizeof **answers);
    if (!*answers) return plx_fail_memory(err);
    for (size_t i = 0; line->history && i < n_rows * width; i++) (*answers)[i] = NAN;
    filling job = {self->model, &line->all, *answers};
    return plx_series_visit(
        self, line, (plx_visitor){fill_row, &job, line->all.starts, line->all.starts + 1}, err);
}

static plx_status fill_table(plx_series *self, const plx_binding *binding,
                             const plx_listener *listener, plx_error *err) {
    plx_timeline line;
    plx_status status =
        plx_timeline_open(&line, self->model, binding, plx_rows_seen(self->model), listener, err);
    if (status == PLX_OK) status = plx_series_answer_rows(self, &line, &self->table, err);
    if (status == PLX_OK) self->table_version = plx_net_version(self->model->net);
    plx_arena_free(&line.arena);
    return status;
}

/* Sequences may be interleaved, so all of the table is answered at once. */
plx_status plx_series_bind(plx_predictor *predictor, plx_error *err) {
    plx_series *self = predictor->own;
    PLX_TRY(plx_series_check_rows(predictor, err));
    free(self->table);
    self->table = NULL;
    return fill_table(self, predictor->binding, &predictor->listener, err);
}

plx_status plx_series_look_up(plx_predictor *predictor, const plx_binding *binding, size_t row,
                              double *answers, plx_error *err) {
    plx_series *self = predictor->own;
    size_t width = self->model->n_answers;
    if (self->table_version != plx_net_version(self->model->net))
        PLX_TRY(fill_table(self, binding, NULL, err));
    memcpy(answers, self->table + row * width, width * sizeof *answers);
    return PLX_OK;
}
