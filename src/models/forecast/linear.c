/* The linear model. Rows with large errors count for less, which brings least squares near the
 * absolute error that the nets learn. */
#include "math/linear.h"

#include "kernels/cpu/net.h"
#include "models/forecast/forecast.h"

enum { BLOCK = 256, MAX_ROWS = 16384, MAX_INPUTS = 1200 };

typedef struct regression {
    const plx_examples *examples;
    const plx_kernels *kernels;
    size_t n_inputs, n_outputs, width; /* a row has the inputs and then the targets, padded */
    float *rows, *products;
    double *sums, *basis, *matrix, *sides;
    double weight, squares;
} regression;

static void add_block(regression *self, size_t count) {
    self->kernels->multiply(&(plx_product){.n_rows = self->n_inputs,
                                           .n_panels = self->width / PLX_PANEL,
                                           .depth = count,
                                           .a = self->rows,
                                           .a_row = 1,
                                           .a_depth = self->width,
                                           .b = self->rows,
                                           .b_depth = self->width,
                                           .b_panel = PLX_PANEL,
                                           .c = self->products,
                                           .c_row = self->width,
                                           .c_panel = PLX_PANEL,
                                           .scale = 1});
    for (size_t i = 0; i < self->n_inputs * self->width; i++) self->sums[i] += self->products[i];
}

/* A masked target counts as the baseline's. */
static void draw_row(regression *self, plx_random *random, float *row) {
    size_t s, place = plx_examples_draw(self->examples, random, &s);
    float *targets = row + self->n_inputs, size = 0, squares = 0;
    float weight = plx_example_at(self->examples, s, place, row, targets, self->basis);
    for (size_t k = 0; k < self->n_outputs; k++) {
        if (isnan(targets[k])) targets[k] = 0;
        size += fabsf(targets[k]) / (float)self->n_outputs;
        squares += targets[k] * targets[k] / (float)self->n_outputs;
    }
    weight /= 1 + size;
    self->weight += weight;
    self->squares += weight * squares;
    for (size_t i = 0; i < self->n_inputs + self->n_outputs; i++) row[i] *= sqrtf(weight);
}

/* It gives the mean squared error that is left. */
static plx_status solve(const regression *self, double ridge, double *left, plx_error *err) {
    size_t n = self->n_inputs;
    for (size_t i = 0; i < n; i++) {
        memcpy(self->matrix + i * n, self->sums + i * self->width, n * sizeof(double));
        self->matrix[i * n + i] += ridge + 1e-5 * self->sums[i * self->width + i] + 1e-9;
        for (size_t k = 0; k < self->n_outputs; k++)
            self->sides[k * n + i] = self->sums[i * self->width + n + k];
    }
    PLX_TRY(plx_solve_positive(n, self->matrix, self->n_outputs, self->sides, err));
    double explained = 0;
    for (size_t i = 0; i < n; i++)
        for (size_t k = 0; k < self->n_outputs; k++)
            explained += self->sides[k * n + i] * self->sums[i * self->width + n + k];
    *left = fmax(self->squares - explained / (double)self->n_outputs, 0) / self->weight;
    return PLX_OK;
}

/* The ridge is the noise over the prior's variance, for as many rows as are distinct. The noise is
 * first the targets' own variance, and then what the fit has left. */
static plx_status fit(regression *self, float *weights, plx_error *err) {
    plx_random random = plx_random_start(0, PLX_DRAW_SPLIT, 1);
    size_t count = plx_round_up(plx_min(4 * self->examples->count, MAX_ROWS), BLOCK);
    for (size_t i = 0; i < count; i++) {
        draw_row(self, &random, self->rows + i % BLOCK * self->width);
        if ((i + 1) % BLOCK == 0) add_block(self, BLOCK);
    }
    double noise = self->squares / self->weight;
    double row_weight = self->weight / (double)plx_min(self->examples->count, count);
    for (int round = 0; round < 3 && self->weight > 0; round++) {
        plx_error fault;
        plx_status status = solve(self, 400 * noise * row_weight, &noise, &fault);
        if (status == PLX_ERR_DATA) return PLX_OK;
        if (status != PLX_OK) return plx_fail(err, status, "%s", fault.message);
    }
    for (size_t i = 0; i < self->n_inputs; i++)
        for (size_t k = 0; k < self->n_outputs; k++)
            weights[i * self->n_outputs + k] = (float)self->sides[k * self->n_inputs + i];
    return PLX_OK;
}

/* `weights` arrives as 0, and stays so for very many inputs. */
plx_status plx_forecast_linear(const plx_examples *examples, float *weights, plx_error *err) {
    const plx_framing *framing = &examples->line->framing;
    size_t n = plx_framing_width(framing), n_outputs = framing->n_targets * framing->horizon;
    regression self = {examples, .n_inputs = n, .n_outputs = n_outputs,
                       .width = plx_padded(n + n_outputs)};
    if (n > MAX_INPUTS) return PLX_OK;
    PLX_TRY(plx_kernels_pick(&self.kernels, err));
    plx_arena arena = {0};
    self.rows = plx_arena_alloc(&arena, BLOCK * self.width, sizeof(float));
    self.products = plx_arena_alloc(&arena, n * self.width, sizeof(float));
    self.sums = plx_arena_alloc(&arena, n * self.width, sizeof(double));
    self.basis = plx_arena_alloc(&arena, plx_basis_size(framing), sizeof(double));
    self.matrix = plx_arena_alloc(&arena, n * n, sizeof(double));
    self.sides = plx_arena_alloc(&arena, n * n_outputs, sizeof(double));
    plx_status status = arena.failed ? plx_fail_memory(err) : fit(&self, weights, err);
    plx_arena_free(&arena);
    return status;
}
