/* Drawing from a stack: Gibbs sampling in the top machine, then one pass down. */
#include "core/options.h"
#include "models/rbm/rbm.h"
#include "plexa/rbm.h"
#include "runtime/float_mode.h"

enum { MOST_ROWS = 192, USUAL_STEPS = 1000 };

typedef struct sampler {
    plx_sample_options options;
    plx_stack stack;
    plx_binding *clamps;
    size_t first, count; /* the samples at hand */
    uint64_t round;
} sampler;

static double clamp_of(const sampler *self, size_t sample, size_t feature) {
    const plx_binding *clamps = self->clamps;
    return plx_table_cell(clamps->data, sample % clamps->data->n_rows,
                          clamps->features[feature].column);
}

static void put_clamps(sampler *self) {
    const plx_model *model = self->stack.model;
    const plx_pipeline *pipeline = model->pipeline;
    float *row = self->stack.rows;
    for (size_t i = self->first; i < self->first + self->count; i++, row += pipeline->n_inputs) {
        plx_binding_inputs(self->clamps, i % self->clamps->data->n_rows, row);
        plx_rbm_binarise(model, row, pipeline->n_inputs);
        for (size_t f = 0; f < pipeline->n_features; f++) {
            const plx_field *field = &pipeline->features[f];
            for (size_t u = 0; isnan(clamp_of(self, i, f)) && u < field->width; u++)
                row[field->first + u] = field->flags_missing && u + 1 == field->width ? 0 : NAN;
        }
    }
    plx_gibbs *gibbs = self->stack.machines[0];
    gibbs->ops->put(gibbs, PLX_DATA, self->stack.rows, self->count);
}

static void go_down(sampler *self, plx_gibbs *gibbs, float gain, plx_kept kept) {
    gibbs->ops->half_step(gibbs, &(plx_half_step){PLX_CHAIN_HIDDEN, PLX_CHAIN, true, true,
                                                  self->clamps != NULL, kept, gain, self->round++,
                                                  self->count, self->first});
}

/* The gain rises over the first half of the steps, so that the chains spread over the modes. */
static void run_chains(sampler *self, plx_gibbs *gibbs) {
    uint64_t steps = self->options.steps, warm = steps / 2 + 1;
    memset(self->stack.scratch, 0, self->count * gibbs->machine.n_hidden * sizeof(float));
    gibbs->ops->put(gibbs, PLX_CHAIN_HIDDEN, self->stack.scratch, self->count);
    for (uint64_t step = 0; step < steps; step++) {
        go_down(self, gibbs, (float)plx_min(step, warm) / (float)warm, PLX_KEEP_STATES);
        gibbs->ops->half_step(gibbs,
                              &(plx_half_step){PLX_CHAIN, PLX_CHAIN_HIDDEN, .draws = true,
                                               .gain = (float)plx_min(step + 1, warm) / (float)warm,
                                               .round = self->round++, .n_rows = self->count,
                                               .first_row = self->first});
    }
}

/* A column of categories takes the label whose unit is on, and among several or none, the
 * likeliest. */
static void fill_cells(const sampler *self, float *states, const float *means, double *cells) {
    const plx_pipeline *pipeline = self->stack.model->pipeline;
    for (size_t i = 0; i < self->count; i++, cells += pipeline->n_features) {
        for (const plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features;
             f++)
            for (size_t u = f->first; u < f->first + f->width; u++)
                if (self->options.means || f->categories)
                    states[u] = self->options.means ? means[u] : states[u] + means[u] / 2;
        plx_rbm_decode(pipeline, states, cells);
        for (size_t f = 0; self->clamps && f < pipeline->n_features; f++)
            if (!pipeline->features[f].categories && !isnan(clamp_of(self, self->first + i, f)))
                cells[f] = clamp_of(self, self->first + i, f);
        states += pipeline->n_inputs, means += pipeline->n_inputs;
    }
}

/* The same round twice gives a layer's means and the states that are drawn from them. */
static plx_status draw_block(sampler *self, double *cells, plx_error *err) {
    plx_stack *stack = &self->stack;
    size_t index = self->clamps ? 0 : stack->n_machines - 1;
    self->round = PLX_ROUNDS_OF(PLX_FOR_SAMPLING);
    if (self->clamps) put_clamps(self);
    run_chains(self, stack->machines[index]);
    for (;; index--) {
        plx_gibbs *gibbs = stack->machines[index];
        go_down(self, gibbs, 1, PLX_KEEP_STATES);
        PLX_TRY(gibbs->ops->get(gibbs, PLX_CHAIN, false, stack->rows, self->count, err));
        if (!index) break;
        gibbs = stack->machines[index - 1];
        gibbs->ops->put(gibbs, PLX_CHAIN_HIDDEN, stack->rows, self->count);
    }
    plx_gibbs *lowest = stack->machines[0];
    self->round--;
    go_down(self, lowest, 1, PLX_KEEP_MEANS);
    PLX_TRY(lowest->ops->get(lowest, PLX_CHAIN, false, stack->scratch, self->count, err));
    fill_cells(self, stack->rows, stack->scratch, cells);
    return PLX_OK;
}

/* Gaps are the point here, and need no warning. */
static void pass_on(void *listener, plx_severity severity, const char *message) {
    if (!strstr(message, "filled in")) plx_tell(listener, severity, "%s", message);
}

static plx_status sample(sampler *self, const plx_model *model, size_t count, double *rows,
                         plx_error *err) {
    plx_sample_options *options = &self->options;
    if (!options->steps) options->steps = USUAL_STEPS;
    if (count > UINT32_MAX || options->steps > UINT32_MAX)
        return plx_fail(err, PLX_ERR_LIMIT, "at most %u samples, of as many steps", UINT32_MAX);
    if (options->clamps)
        PLX_TRY(plx_binding_create(&self->clamps, model->pipeline, options->clamps, false,
                                   &(plx_listener){pass_on, &options->listener}, err));
    self->stack =
        (plx_stack){model, options->device, plx_min(plx_max(count, 1), MOST_ROWS), options->seed,
                    .sigmoid = (plx_sigmoid)model->parameters[RBM_SIGMOID]};
    PLX_TRY(plx_stack_open(&self->stack, options->threads ? options->threads : PLX_ALL_CORES, err));
    PLX_TRY(plx_stack_load_all(&self->stack, err));
    for (; self->first < count; self->first += self->count) {
        self->count = plx_min(MOST_ROWS, count - self->first);
        PLX_TRY(draw_block(self, rows + self->first * model->pipeline->n_features, err));
    }
    return PLX_OK;
}

plx_status plx_rbm_sample(const plx_model *model, const plx_sample_options *options, size_t count,
                          double *rows, plx_error *err) {
    sampler self = {0};
    PLX_TRY(plx_options_read(&self.options, options, err));
    PLX_TRY(plx_rbm_check_model(model, err));
    plx_float_mode callers = plx_flush_denormals();
    plx_status status = sample(&self, model, count, rows, err);
    plx_float_mode_set(callers);
    plx_stack_close(&self.stack);
    plx_binding_destroy(self.clamps);
    return status;
}
