/* log Z by annealed importance sampling (Neal, 2001; Salakhutdinov and Murray, 2008). At the gain
 * t,
 *
 *   L_t(v) = m.v + sum of softplus(t x_j),  where m = (1 - t) base + t a  and  x = b + v W,
 *
 * and Gaussian units have -|v - m|^2 / 2 in place of m.v. A run adds up L_t(v) - L_t'(v) as it goes
 * from each gain t' to the next. */
#include "kernels/cpu/gibbs.h"
#include "kernels/cpu/net.h"
#include "models/rbm/rbm.h"

typedef struct annealing {
    plx_stack *stack;
    const plx_gibbs_kernels *kernels;
    double *log_weights; /* of the runs at hand */
    double gain, rise;
} annealing;

static void weigh_run(void *context, size_t run, size_t worker) {
    const annealing *self = context;
    const plx_machine *m = &self->stack->machines[0]->machine;
    const float *v = self->stack->rows + run * m->n_visible;
    float middle = (float)(self->gain + self->rise / 2), sums[PLX_PANEL] = {0};
    float follows = m->is_gaussian ? 1 : 0;
    (void)worker;
    size_t i = 0;
#define TERM(i)                                                                                    \
    ((m->biases[i] - m->base[i]) *                                                                 \
     (v[i] - follows * (m->base[i] + middle * (m->biases[i] - m->base[i]))))
    for (; i + PLX_PANEL <= m->n_visible; i += PLX_PANEL)
        for (size_t j = 0; j < PLX_PANEL; j++) sums[j] += TERM(i + j);
    for (; i < m->n_visible; i++) sums[0] += TERM(i);
    double sum = self->kernels->softplus_rise(m->n_hidden, self->stack->scratch + run * m->n_hidden,
                                              (float)self->gain, (float)self->rise);
    for (size_t j = 0; j < PLX_PANEL; j++) sum += self->rise * sums[j];
    self->log_weights[run] += sum;
}

static plx_status anneal(annealing *self, size_t first, size_t n_runs, size_t n_levels,
                         plx_error *err) {
    plx_stack *stack = self->stack;
    plx_gibbs *gibbs = stack->machines[0];
    plx_half_step down = {
        PLX_CHAIN_HIDDEN,        PLX_CHAIN,        .reads_states = true, .draws = true,
        .kept = PLX_KEEP_STATES, .n_rows = n_runs, .first_row = first};
    plx_half_step up = {PLX_CHAIN,        PLX_CHAIN_HIDDEN,  .draws = true, .kept = PLX_KEEP_FIELDS,
                        .n_rows = n_runs, .first_row = first};
    memset(stack->scratch, 0, n_runs * gibbs->machine.n_hidden * sizeof(float));
    gibbs->ops->put(gibbs, PLX_CHAIN_HIDDEN, stack->scratch, n_runs);
    for (size_t level = 0; level < n_levels; level++) {
        self->gain = (double)level * self->rise;
        down.gain = (float)self->gain, up.gain = (float)(self->gain + self->rise);
        down.round = PLX_ROUNDS_OF(PLX_FOR_ANNEALING) + 2 * level, up.round = down.round + 1;
        gibbs->ops->half_step(gibbs, &down);
        gibbs->ops->half_step(gibbs, &up);
        PLX_TRY(gibbs->ops->get(gibbs, PLX_CHAIN, false, stack->rows, n_runs, err));
        PLX_TRY(gibbs->ops->get(gibbs, PLX_CHAIN_HIDDEN, false, stack->scratch, n_runs, err));
        plx_parallel_for(gibbs->machine.n_hidden > 64 ? stack->pool : NULL, n_runs, weigh_run,
                         self);
    }
    return PLX_OK;
}

static double log_z_without_weights(const plx_machine *m) {
    double sum = (double)m->n_hidden * M_LN2;
    for (size_t i = 0; i < m->n_visible; i++)
        sum += m->is_gaussian ? log(2 * M_PI) / 2 : plx_softplus(m->base[i]);
    return sum;
}

/* The error of the logarithm is the relative error of the weights' mean. */
static plx_estimate log_mean(const double *log_weights, size_t count) {
    double most = -INFINITY, sum = 0, squares = 0, n = (double)count;
    for (size_t i = 0; i < count; i++) most = fmax(most, log_weights[i]);
    for (size_t i = 0; i < count; i++) {
        double weight = exp(log_weights[i] - most);
        sum += weight, squares += weight * weight;
    }
    return (plx_estimate){most + log(sum / n), sqrt(fabs(n * squares / (sum * sum) - 1) / (n - 1))};
}

plx_status plx_rbm_log_z(plx_stack *stack, plx_estimate *log_z, plx_error *err) {
    const double *p = stack->model->parameters;
    size_t n_runs = (size_t)ceil(p[RBM_RUNS]), n_levels = (size_t)p[RBM_LEVELS];
    const plx_kernels *dense;
    PLX_TRY(plx_kernels_pick(&dense, err));
    double *log_weights = plx_calloc(n_runs, sizeof *log_weights);
    annealing self = {stack, PLX_ISA_PICK(plx_gibbs_kernels, dense->level),
                      .rise = 1 / (double)n_levels};
    plx_status status = log_weights ? PLX_OK : plx_fail_memory(err);
    for (size_t first = 0; status == PLX_OK && first < n_runs; first += stack->most_rows) {
        self.log_weights = log_weights + first;
        status = anneal(&self, first, plx_min(stack->most_rows, n_runs - first), n_levels, err);
    }
    if (status == PLX_OK) {
        *log_z = log_mean(log_weights, n_runs);
        log_z->value += log_z_without_weights(&stack->machines[0]->machine);
    }
    free(log_weights);
    return status;
}
