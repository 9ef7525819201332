/* How far to trust the nets and the linear model beside the baseline. */
#include "models/forecast/forecast.h"
#include "plexa/runner.h"

enum { MAX_CELLS = 1 << 16, GRID = 10 };

typedef struct trial {
    size_t count, n_inputs, n_outputs;
    float *inputs, *targets, *weights, *parts[2];
    double *basis;
    size_t n_rows; /* held out in all */
} trial;

/* Origins from the last row before each cut on, evenly. */
static void frame_rows(trial *self, const plx_examples *all, const uint32_t *cuts) {
    size_t stride = plx_ceil_div(self->n_rows, plx_max(self->count, 1)) | 1, count = 0;
    for (size_t s = 0, seen = 0; s < all->line->all.count; s++)
        for (size_t place = cuts[s]; place < all->cuts[s]; place++) {
            if (seen++ % stride) continue;
            self->weights[count] =
                plx_example_at(all, s, place - 1, self->inputs + count * self->n_inputs,
                               self->targets + count * self->n_outputs, self->basis);
            count++;
        }
    self->count = count;
}

static double loss_of(const trial *self, plx_shares shares) {
    double sum = 0;
    for (size_t i = 0, at = 0; i < self->count; i++)
        for (size_t k = 0; k < self->n_outputs; k++, at++)
            if (!isnan(self->targets[at]))
                sum +=
                    self->weights[i] * fabs(self->targets[at] - shares.nets * self->parts[0][at] -
                                            shares.linear * self->parts[1][at]);
    return sum;
}

plx_shares plx_usual_shares(size_t n_examples) {
    return (plx_shares){0.9 * (double)n_examples / ((double)n_examples + 1000), 0.05};
}

/* Shares count by how well they do, the more sharply the more independent errors there are. With
 * few, the result stays near the usual shares. */
static plx_shares weigh(const trial *self, plx_shares usual, double n_independent) {
    double losses[GRID + 1][GRID + 1], least = INFINITY, total = 0;
    for (int a = 0; a <= GRID; a++)
        for (int b = 0; a + b <= GRID; b++)
            least = fmin(least, losses[a][b] = loss_of(
                                    self, (plx_shares){(double)a / GRID, (double)b / GRID}));
    plx_shares mean = {0};
    for (int a = 0; a <= GRID; a++)
        for (int b = 0; a + b <= GRID; b++) {
            plx_shares own = {(double)a / GRID, (double)b / GRID};
            double distance = pow(own.nets - usual.nets, 2) + pow(own.linear - usual.linear, 2);
            double excess = losses[a][b] == least ? 0 : log(losses[a][b] / least);
            double weight = exp(-n_independent * excess - 20 * distance);
            if (!(weight > 0)) continue;
            mean.nets += weight * own.nets;
            mean.linear += weight * own.linear;
            total += weight;
        }
    return total > 0 ? (plx_shares){mean.nets / total, mean.linear / total} : (plx_shares){0};
}

plx_status plx_forecast_blend(plx_shares *shares, const plx_examples *all, const uint32_t *cuts,
                              plx_net *scouts, const struct plx_member *members, size_t count,
                              const float *linear, plx_error *err) {
    const plx_framing *framing = &all->line->framing;
    trial self = {.n_inputs = scouts->n_inputs, .n_outputs = scouts->n_outputs};
    for (size_t s = 0; s < all->line->all.count; s++) self.n_rows += all->cuts[s] - cuts[s];
    self.count = plx_min(plx_min(self.n_rows, plx_max(MAX_CELLS / self.n_outputs, 64)), 4096);
    /* Neighbouring origins err alike, and so do many series at one time. */
    double n_independent = (double)self.n_rows / (1 + (double)framing->horizon / 3) /
                           sqrt((double)all->line->all.count);
    plx_arena arena = {0};
    plx_runner *runner = NULL;
    self.inputs = plx_arena_alloc(&arena, self.count * self.n_inputs, sizeof(float));
    self.targets = plx_arena_alloc(&arena, self.count * self.n_outputs, sizeof(float));
    self.weights = plx_arena_alloc(&arena, self.count, sizeof(float));
    self.basis = plx_arena_alloc(&arena, plx_basis_size(framing), sizeof(double));
    for (int p = 0; p < 2; p++)
        self.parts[p] = plx_arena_alloc(&arena, self.count * self.n_outputs, sizeof(float));
    plx_status status =
        arena.failed ? plx_fail_memory(err) : plx_runner_create(&runner, scouts, NULL, err);
    if (status == PLX_OK) frame_rows(&self, all, cuts);
    for (int p = 0; status == PLX_OK && p < 2; p++) {
        plx_forecast_assemble(scouts, members, count, linear, (plx_shares){1 - p, p});
        status = plx_runner_run(runner, self.inputs, self.count, self.parts[p], err);
    }
    if (status == PLX_OK) *shares = weigh(&self, plx_usual_shares(all->count), n_independent);
    plx_runner_destroy(runner);
    plx_arena_free(&arena);
    return status;
}
