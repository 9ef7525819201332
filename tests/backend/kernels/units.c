#include "cases.h"

enum { ROWS = 5, PANELS = 3, WIDTH = 16 * PANELS, STRIDE = WIDTH + 16, SIZE = ROWS * STRIDE };
static const plx_area area = {ROWS, PANELS, STRIDE};

static const float special[] = {0,     -0.0f, 1,      -1,    2,        0.5f,      1e-20f,
                                1e-4f, 17,    -17,    87,    -87,      88.5f,     100,
                                -100,  5000,  -1e10f, 1e10f, INFINITY, -INFINITY, NAN};

/* The scalar build of the same text calls the C library. */
static void check_activation(const plx_kernels *kernels, plx_act which) {
#define T(name, activation, slope) #name,
    const char *name = (const char *[]){PLX_ACT_TABLE(T)}[which];
#undef T
    float *values = draw(SIZE), *biases = draw(WIDTH), *derivatives = draw(SIZE);
    for (size_t i = 0; i < SIZE; i++) values[i] *= i < SIZE / 2 ? 3 : 12;
    memcpy(values, special, sizeof special);
    memset(biases, 0, sizeof special);
    float *want = copy_of(values, SIZE), *want_derivatives = copy_of(derivatives, SIZE);
    for (size_t i = 0; i < SIZE; i++) {
        if (i % STRIDE >= WIDTH) continue;
        want[i] = plx_act_apply(which, values[i], biases[i % STRIDE], &want_derivatives[i]);
        want_derivatives[i] += 0.1f;
    }
    float *again = copy_of(values, SIZE);
    kernels->activate[which](area, values, biases, derivatives, 0.1f);
    kernels->activate[which](area, again, biases, NULL, 0);
    expect(name, values, want, SIZE, 5e-7f);
    expect(name, derivatives, want_derivatives, SIZE, 1e-6f);
    expect(name, again, values, SIZE, 0);
    forget();
}

static void check_softmax(const plx_kernels *kernels, size_t count) {
    float *values = draw(SIZE), *biases = draw(WIDTH), want[ROWS][WIDTH];
    values[0] = 1000, values[STRIDE] = -1000, values[(size_t)2 * STRIDE] = NAN;
    for (size_t i = 0; i < ROWS; i++)
        for (size_t j = 0; j < count; j++) {
            double total = 0;
            float x = values[i * STRIDE + j] + biases[j];
            for (size_t k = 0; k < count; k++)
                total += exp((double)(values[i * STRIDE + k] + biases[k]) - x);
            want[i][j] = (float)(1 / total);
        }
    kernels->softmax((plx_area){ROWS, plx_ceil_div(count, 16), STRIDE}, count, values, biases);
    for (size_t i = 0; i < ROWS; i++) expect("softmax", values + i * STRIDE, want[i], count, 3e-7f);
    forget();
}

static void check_emit_and_derivatives(const plx_kernels *kernels, plx_output function) {
    float *values = draw(SIZE), *derivatives = draw(SIZE);
    uint16_t mask[PANELS] = {0xffff, (uint16_t)draw_below(1 << 16), (uint16_t)draw_below(1 << 16)};
    memcpy(values, special, sizeof special);
    derivatives[0] = INFINITY;
    float *want = copy_of(values, SIZE);
    for (size_t i = 0; i < SIZE; i++)
        if (i % STRIDE < WIDTH && plx_mask_has(mask, i % STRIDE))
            want[i] = plx_output_apply(function, values[i]);
    kernels->emit(area, function, mask, values);
    expect("emit", values, want, SIZE, 0);
    for (size_t i = 0; i < SIZE; i++)
        if (i % STRIDE < WIDTH && want[i] != 0) want[i] *= derivatives[i];
    kernels->apply_derivatives(area, values, derivatives);
    expect("apply_slopes", values, want, SIZE, 0);
    forget();
}

static void check_squared_error(const plx_kernels *kernels, size_t count) {
    size_t width = plx_padded(count);
    uint16_t learning[PANELS];
    plx_squared_job job = {count, draw(width), draw(width), draw(count),
                           2,     0.3f,        draw(width), learning};
    float want[WIDTH] = {0}, want_loss = 0, learns[WIDTH], want_learns[WIDTH] = {0};
    for (size_t j = 0; j < count; j++) {
        float error = job.targets[j] - job.outputs[j];
        if (fabsf(error) <= 0.3f) continue;
        want_loss += error * error, want[j] = 2 * error * job.derivatives[j], want_learns[j] = 1;
    }
    float loss = kernels->squared_error(&job);
    for (size_t j = 0; j < width; j++) learns[j] = plx_mask_has(learning, j);
    expect("squared_error: loss", &loss, &want_loss, 1, 1e-6f);
    expect("squared_error: deltas", job.deltas, want, width, 1e-7f);
    expect("squared_error: learning", learns, want_learns, width, 0);
    job.deltas = NULL, job.derivatives = NULL;
    ((float *)job.outputs)[count - 1] = want_loss = NAN;
    loss = kernels->squared_error(&job);
    expect("squared_error: NaN", &loss, &want_loss, 1, 0);
    forget();
}

static void check_step(const plx_kernels *kernels, plx_step_kind kind, bool is_outer,
                       bool is_masked) {
    enum { COUNT = 16 * ROWS };
    const float k[PLX_MAX_COEFFICIENTS] = {0.3f, 0.6f, 0.2f, 0.9f, 0.01f, 1e-8f, 0.99f};
    uint16_t trainable[ROWS];
    for (size_t i = 0; i < ROWS; i++) trainable[i] = (uint16_t)draw_below(1 << 16);
    float *gradient = draw(is_outer ? 16 : COUNT);
    plx_step_job job = {ROWS,
                        draw(COUNT),
                        {draw(COUNT), draw(COUNT)},
                        gradient,
                        is_outer ? draw(ROWS) : NULL,
                        is_masked ? trainable : NULL,
                        is_masked ? 0xfe7f : PLX_ALL_COLUMNS,
                        k,
                        {0, 0}};
    float *squares = job.states[kind != PLX_STEP_rmsprop];
    for (size_t i = 0; i < COUNT; i++) squares[i] = fabsf(squares[i]);
    job.weights[0] = job.states[0][0] = job.states[1][0] = gradient[0] = 0;
    job.states[0][1] = job.states[1][1] = 0;
    float *want[] = {copy_of(job.weights, COUNT), copy_of(job.states[0], COUNT),
                     copy_of(job.states[1], COUNT)};
    for (size_t i = 0; i < COUNT; i++) {
        if (is_masked && !(plx_mask_has(trainable, i) && job.columns >> i % 16 & 1)) continue;
        float state[] = {want[1][i], want[2][i]};
        float g = is_outer ? job.factors[i / 16] * gradient[i % 16] : gradient[i];
        want[0][i] = plx_step_apply(kind, want[0][i], g, state, k);
        want[1][i] = state[0], want[2][i] = state[1];
    }
    kernels->step[kind](&job);
    expect("step: weights", job.weights, want[0], COUNT, 1e-6f);
    expect("step: padding", job.weights, &(float){0}, 1, 0);
    for (int s = 0; s < 2; s++) expect("step: state", job.states[s], want[s + 1], COUNT, 1e-6f);
    forget();
}

void check_units(const plx_kernels *kernels) {
    for (int which = 0; which < PLX_N_ACTS; which++) check_activation(kernels, which);
    for (int which = 0; which < PLX_N_OUTPUTS; which++) check_emit_and_derivatives(kernels, which);
    for (size_t count = 1; count <= WIDTH; count++) {
        check_softmax(kernels, count);
        check_squared_error(kernels, count);
    }
    for (int kind = 0; kind < PLX_N_STEPS; kind++)
        for (int form = 0; form < 4; form++) check_step(kernels, kind, form & 1, form & 2);
}
