/* Learning in a recurrent net. Errors go back step by step, and then the gradient of a whole window
 * is one product for each block. Only that window's steps are kept. */
#include "backend/temporal/recurrent.h"

void plx_recurrent_forget(plx_recurrent *self) {
    size_t bytes = self->cpu->stride * sizeof(float);
    for (size_t row = 0; row < self->depth; row++) {
        self->is_start[row] = false;
        if (row == self->newest) continue;
        memset(self->values + row * self->cpu->stride, 0, bytes);
        memcpy(self->slopes + row * self->cpu->stride, self->blank_slopes, bytes);
    }
}

void plx_recurrent_copy_past(plx_backend *to, const plx_backend *from) {
    plx_recurrent *self = (plx_recurrent *)to;
    const plx_recurrent *old = (const plx_recurrent *)from;
    size_t stride = self->cpu->stride, n_carriers = self->view.n_carriers;
    if (old->newest == old->depth) return; /* no step yet */
    memcpy(self->learning_state, old->learning_state, n_carriers * sizeof(float));
    self->newest = self->depth - 1;
    for (size_t back = 0; back < plx_min(self->depth, old->depth); back++) {
        size_t row = self->newest - back, source = (old->newest + old->depth - back) % old->depth;
        memcpy(self->values + row * stride, old->values + source * stride, stride * sizeof(float));
        memcpy(self->slopes + row * stride, old->slopes + source * stride, stride * sizeof(float));
        memcpy(self->carry_slopes + row * n_carriers, old->carry_slopes + source * n_carriers,
               n_carriers * sizeof(float));
        self->is_start[row] = old->is_start[source];
    }
}

static bool begins(plx_recurrent *self, const plx_rows *rows, size_t i) {
    bool starts = rows->starts && (self->at_start || rows->starts[plx_row_at(rows, i)]);
    self->at_start = false;
    if (starts) plx_recurrent_reset(self, self->learning_state);
    return starts;
}

static void step_forward(plx_recurrent *self, size_t place, const plx_rows *rows, size_t i,
                         const plx_objective *objective) {
    plx_tile row = plx_recurrent_row(self, place, objective);
    self->newest = place;
    self->is_start[place] = begins(self, rows, i);
    plx_recurrent_forward(self, &row, rows, i, self->learning_state);
    plx_recurrent_judge(self, &row, rows, i, objective,
                        self->head_deltas + place * self->head.count);
    plx_recurrent_carry(self, &row, rows, i, self->learning_state,
                        self->carry_slopes + place * self->view.n_carriers);
}

/* The errors that the later step found at its carriers go to what fed them. */
static void carry_back(const plx_recurrent *self, size_t place, const float *later, float *errors) {
    const float *slopes = self->carry_slopes + place * self->view.n_carriers;
    for (size_t c = 0, i = 0; c < self->view.n_carriers; c++) {
        float error = later[self->carriers[c].slot] * (self->has_plain_carriers ? 1 : slopes[c]);
        for (size_t end = self->carriers[c].end; i < end; i++)
            errors[self->link_slots[i]] += self->link_weights[i] * error;
    }
}

/* `later` is the next step's row of deltas, or NULL. `share` of the step's own error counts. */
static void step_back(const plx_recurrent *self, size_t place, const float *later, float share,
                      const plx_objective *objective) {
    const plx_cpu *cpu = self->cpu;
    plx_tile row = plx_recurrent_row(self, place, objective);
    const float *own = self->head_deltas + place * self->head.count;
    memset(row.deltas, 0, cpu->stride * sizeof(float));
    if (later) carry_back(self, place, later, row.deltas);
    for (const plx_stage *stage = cpu->plan.stages + cpu->plan.n_stages - 1; stage->is_computed;
         stage--) {
        if (stage != self->carrier_stage)
            cpu->kernels->apply_slopes(plx_tile_area(&row, plx_stage_panels(stage)),
                                       row.deltas + stage->slot, row.slopes + stage->slot);
        for (size_t k = 0; share != 0 && stage->columns && k < self->head.count; k++) {
            size_t slot = self->slots[self->head.outputs[k].unit];
            if (slot - stage->slot < stage->count) row.deltas[slot] += share * own[k];
        }
        for (size_t b = 0; b < stage->n_blocks; b++)
            plx_block_backward(&row, stage, &stage->blocks[b]);
    }
}

static void add_gradient(const plx_recurrent *self, size_t n_rows, const plx_objective *objective) {
    static const float one = 1;
    plx_cpu *cpu = self->cpu;
    plx_tile tile = plx_recurrent_row(self, 0, objective);
    tile.n_rows = n_rows;
    if (!cpu->n_parts_used) memset(cpu->parts[0], 0, cpu->gradient_size * sizeof(float));
    cpu->n_parts_used = 1;
    for (const plx_stage *stage = cpu->plan.stages + cpu->plan.n_stages - 1; stage->is_computed;
         stage--) {
        cpu->kernels->multiply_row(
            &(plx_product){.n_rows = 1,
                           .n_panels = plx_stage_panels(stage),
                           .depth = n_rows,
                           .a = &one,
                           .b = tile.deltas + stage->slot,
                           .b_depth = cpu->stride,
                           .b_panel = PLX_PANEL,
                           .c = cpu->parts[0] + cpu->planes[stage->biases].gradient,
                           .c_panel = PLX_PANEL,
                           .scale = 1,
                           .adds = true});
        for (const plx_block *block = stage->blocks; block < stage->blocks + stage->n_blocks;
             block++) {
            float *gradient = cpu->parts[0] + cpu->planes[block->segment].gradient;
            if (block->kind == PLX_DENSE) {
                plx_product product = plx_gradient_product(&tile, stage, block, gradient);
                product.adds = true;
                cpu->kernels->multiply(&product);
            } else {
                plx_listed_gradient(&tile, stage, block, gradient);
            }
        }
    }
}

/* The rows are a ring. SNNS descends the whole squared error here, hence the 2. */
static void slide(plx_recurrent *self, const plx_rows *rows, size_t i,
                  const plx_objective *objective) {
    size_t place = (self->newest + 1) % self->depth, stride = self->cpu->stride;
    step_forward(self, place, rows, i, objective);
    const float *later = NULL;
    for (size_t back = 0; back < self->depth; back++) {
        step_back(self, place, later, back ? 0 : 2, objective);
        later = self->is_start[place] || (back && !later) ? NULL : self->deltas + place * stride;
        place = (place + self->depth - 1) % self->depth;
    }
    add_gradient(self, self->depth, objective);
}

static void unfold(plx_recurrent *self, const plx_rows *rows, const plx_objective *objective) {
    for (size_t i = 0; i < rows->count; i++) step_forward(self, i, rows, i, objective);
    for (size_t i = rows->count; i--;) {
        bool goes_on = self->takes_errors && i + 1 < rows->count && !self->is_start[i + 1];
        step_back(self, i, goes_on ? self->deltas + (i + 1) * self->cpu->stride : NULL, 1,
                  objective);
    }
    add_gradient(self, rows->count, objective);
}

bool plx_recurrent_accumulate(plx_backend *backend, const plx_rows *rows,
                              const plx_objective *objective) {
    plx_recurrent *self = (plx_recurrent *)backend;
    if (self->setup.timing.recurrence == PLX_SLIDING) {
        for (size_t i = 0; i < rows->count; i++) slide(self, rows, i, objective);
        return true;
    }
    for (size_t first = 0; first < rows->count; first += self->depth) {
        plx_rows window = plx_rows_slice(rows, first, plx_min(self->depth, rows->count - first));
        unfold(self, &window, objective);
    }
    return true;
}

bool plx_recurrent_learn(plx_backend *backend, const plx_rows *rows, const plx_objective *objective,
                         const plx_step *step) {
    plx_rows none = plx_rows_slice(rows, 0, 0);
    plx_recurrent_accumulate(backend, rows, objective);
    return plx_cpu_learn(&((plx_recurrent *)backend)->cpu->base, &none, objective, step);
}

void plx_recurrent_learn_each(plx_backend *backend, const plx_rows *rows,
                              const plx_objective *objective, const plx_step *step) {
    plx_recurrent *self = (plx_recurrent *)backend;
    plx_tile row = plx_recurrent_row(self, 0, objective);
    for (size_t i = 0; i < rows->count; i++) {
        plx_rows one = plx_rows_slice(rows, i, 1);
        if (self->takes_errors) {
            plx_recurrent_learn(backend, &one, objective, step);
            continue;
        }
        begins(self, rows, i);
        plx_recurrent_forward(self, &row, rows, i, self->learning_state);
        plx_recurrent_carry(self, &row, rows, i, self->learning_state, NULL);
        plx_row_learn(&row, &one, objective, step);
    }
}
