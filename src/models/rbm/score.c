/* A stack's scores. The likelihoods are those of its first machine, with the free energy
 * F(v) = -a.v - sum of softplus(x_j), where x = b + v W. */
#include "models/rbm/rbm.h"
#include "runtime/float_mode.h"

enum { FACTORS = 8, LANES = 4, UNITS_A_TASK = 16 };

typedef struct scoring {
    plx_stack *stack;
    const plx_machine *machine;
    size_t n_rows, stride; /* of the block at hand, and of its rows below */
    float *inputs;
    double *on, *off; /* each hidden unit's chances */
    double *powers;   /* for each worker of the pool: e^W and e^-W of one visible unit */
    double *by_unit;  /* the summed log P(v_i | the others) */
    double squared, free_energy;
    bool has_rounded;
} scoring;

/* The log of the product of off + on power. */
static double log_product(const double *off, const double *on, const double *powers, size_t count) {
    double sum = 0;
    for (size_t first = 0; first < count; first += (size_t)FACTORS * LANES) {
        double workers[LANES] = {1, 1, 1, 1};
        for (size_t j = first; j < first + (size_t)FACTORS * LANES; j += LANES)
            for (int k = 0; k < LANES; k++) workers[k] *= off[j + k] + on[j + k] * powers[j + k];
        double product = workers[0] * workers[1] * workers[2] * workers[3];
        sum += isnormal(product)
                   ? log(product)
                   : log(workers[0]) + log(workers[1]) + log(workers[2]) + log(workers[3]);
    }
    return sum;
}

/* Flipping v_i by s changes -F by s a_i + the sum of log(1 - p_j + p_j e^(s W_ij)). */
static void flip_units(void *context, size_t task, size_t worker) {
    const scoring *self = context;
    const plx_machine *m = self->machine;
    double *powers = self->powers + 2 * worker * self->stride;
    for (size_t i = task * UNITS_A_TASK; i < plx_min(m->n_visible, (task + 1) * UNITS_A_TASK);
         i++) {
        for (size_t j = 0; j < m->n_hidden; j++) {
            powers[j] = exp((double)m->weights[plx_panel_index(m->n_visible, i, j)]);
            powers[self->stride + j] = 1 / powers[j];
        }
        for (size_t row = 0; row < self->n_rows; row++) {
            bool is_on = self->inputs[row * m->n_visible + i] != 0;
            double change =
                log_product(self->off + row * self->stride, self->on + row * self->stride,
                            powers + is_on * self->stride, self->stride);
            self->by_unit[i] -= plx_softplus(change + (is_on ? -m->biases[i] : m->biases[i]));
        }
    }
}

static void add_energies(scoring *self, const float *fields) {
    const plx_machine *m = self->machine;
    const float *v = self->inputs;
    for (size_t row = 0; row < self->n_rows; row++, v += m->n_visible, fields += m->n_hidden) {
        for (size_t i = 0; i < m->n_visible; i++)
            self->free_energy += m->is_gaussian ? pow((double)v[i] - m->biases[i], 2) / 2
                                                : -(double)m->biases[i] * v[i];
        for (size_t j = 0, at = row * self->stride; j < self->stride; j++, at++) {
            double x = j < m->n_hidden ? fields[j] : -INFINITY;
            self->free_energy -= plx_softplus(x);
            self->on[at] = 1 / (1 + exp(-x)), self->off[at] = 1 / (1 + exp(x));
        }
    }
}

static plx_status add_block(scoring *self, plx_error *err) {
    plx_stack *stack = self->stack;
    plx_gibbs *gibbs = stack->machines[0];
    const plx_machine *m = self->machine;
    size_t count = self->n_rows * m->n_visible;
    plx_rbm_binarise(stack->model, self->inputs, count);
    memcpy(stack->rows, self->inputs, count * sizeof(float));
    PLX_TRY(plx_stack_go_up(stack, stack->n_machines, self->n_rows, err));
    PLX_TRY(plx_stack_go_down(stack, stack->n_machines, self->n_rows, err));
    for (size_t i = 0; i < count; i++) {
        float x = self->inputs[i];
        self->squared += pow((double)stack->rows[i] - x, 2);
        if (!m->is_gaussian && x != 0 && x != 1)
            self->inputs[i] = x > 0.5f, self->has_rounded = true;
    }
    gibbs->ops->put(gibbs, PLX_DATA, self->inputs, self->n_rows);
    gibbs->ops->half_step(gibbs,
                          &(plx_half_step){PLX_DATA, PLX_DATA_HIDDEN, .kept = PLX_KEEP_FIELDS,
                                           .gain = 1, .n_rows = self->n_rows});
    PLX_TRY(gibbs->ops->get(gibbs, PLX_DATA_HIDDEN, false, stack->scratch, self->n_rows, err));
    add_energies(self, stack->scratch);
    if (!m->is_gaussian)
        plx_parallel_for(stack->pool, plx_ceil_div(m->n_visible, UNITS_A_TASK), flip_units, self);
    return PLX_OK;
}

static plx_status sum_up(const scoring *self, plx_predictor *predictor, size_t n_rows,
                         plx_error *err) {
    plx_metric *metrics = plx_arena_alloc(&predictor->scores_owned, 5, sizeof *metrics),
               *next = metrics;
    double pseudo = 0, n = (double)n_rows;
    plx_estimate log_z;
    if (!metrics) return plx_fail_memory(err);
    for (size_t i = 0; i < self->machine->n_visible; i++) pseudo += self->by_unit[i];
    if (!self->machine->is_gaussian) *next++ = (plx_metric){"pseudo_likelihood", NULL, pseudo / n};
    if (predictor->model->parameters[RBM_RUNS]) {
        PLX_TRY(plx_rbm_log_z(self->stack, &log_z, err));
        *next++ = (plx_metric){"log_likelihood", NULL, -self->free_energy / n - log_z.value};
        *next++ = (plx_metric){"log_z", NULL, log_z.value};
        *next++ = (plx_metric){"log_z_error", NULL, log_z.error};
    }
    *next++ =
        (plx_metric){"rmse", NULL, sqrt(self->squared / n / (double)self->machine->n_visible)};
    predictor->scores =
        (plx_scores){.n_rows = n_rows, .metrics = metrics, .n_metrics = (size_t)(next - metrics)};
    if (self->has_rounded)
        plx_tell(&predictor->listener, PLX_WARNING,
                 "the likelihoods are of the data rounded to 0 and 1, which is all that binary "
                 "units can be");
    return PLX_OK;
}

static plx_status score(plx_predictor *predictor, const plx_binding *binding, plx_arena *arena,
                        plx_error *err) {
    scoring self = {0};
    PLX_TRY(plx_model_check_widths(predictor->model, err));
    PLX_TRY(plx_rbm_stack_of(predictor, &self.stack, err));
    const plx_machine *m = self.machine = &self.stack->machines[0]->machine;
    self.stride = plx_round_up(m->n_hidden, (size_t)FACTORS * LANES);
    self.inputs = plx_arena_alloc(arena, m->most_rows, m->n_visible * sizeof(float));
    self.on = plx_arena_alloc(arena, m->most_rows, self.stride * sizeof(double));
    self.off = plx_arena_alloc(arena, m->most_rows, self.stride * sizeof(double));
    self.powers = plx_arena_alloc(arena, 2 * plx_pool_workers(self.stack->pool),
                                  self.stride * sizeof(double));
    self.by_unit = plx_arena_alloc(arena, m->n_visible, sizeof(double));
    if (arena->failed) return plx_fail_memory(err);
    for (size_t first = 0; first < binding->n_rows; first += self.n_rows) {
        self.n_rows = plx_min(m->most_rows, binding->n_rows - first);
        for (size_t i = 0; i < self.n_rows; i++)
            plx_binding_inputs(binding, binding->rows[first + i], self.inputs + i * m->n_visible);
        PLX_TRY(add_block(&self, err));
    }
    return sum_up(&self, predictor, binding->n_rows, err);
}

plx_status plx_rbm_score(plx_predictor *predictor, const plx_data *data, plx_error *err) {
    plx_binding *binding;
    plx_arena arena = {0};
    PLX_TRY(plx_binding_create(&binding, predictor->model->pipeline, data, false,
                               &predictor->listener, err));
    plx_float_mode callers = plx_flush_denormals();
    plx_status status = score(predictor, binding, &arena, err);
    plx_float_mode_set(callers);
    plx_arena_free(&arena);
    plx_binding_destroy(binding);
    return status;
}
