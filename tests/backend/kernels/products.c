#include "cases.h"

static void multiply_plainly(const plx_product *p, float *c) {
    for (size_t i = 0; i < p->n_rows; i++)
        for (size_t j = 0; j < p->n_panels * 16; j++) {
            double sum = 0;
            for (size_t d = 0; d < p->depth; d++)
                sum += (double)p->a[i * p->a_row + d * p->a_depth] *
                       p->b[j / 16 * p->b_panel + d * p->b_depth + j % 16];
            float *to = &c[j / 16 * p->c_panel + i * p->c_row + j % 16];
            *to = (float)(p->scale * sum + (p->adds ? *to : 0));
        }
}

/* In the layout of either the forward pass or the gradient. */
static void check_product(void (*multiply)(const plx_product *), size_t n_rows, size_t n_panels,
                          size_t depth) {
    size_t width = 16 * n_panels, c_size = (n_rows + 1) * (width + 16);
    float *a = draw(n_rows * depth);
    plx_product p = {n_rows,
                     n_panels,
                     depth,
                     .a = a,
                     .b = draw(depth * width),
                     .c = draw(c_size),
                     .scale = -0.5f,
                     .adds = draw_below(2)};
    if (draw_below(2))
        p.a_row = depth, p.a_depth = 1, p.b_depth = 16, p.b_panel = 16 * depth,
        p.c_row = width + 16, p.c_panel = 16;
    else
        p.a_row = 1, p.a_depth = n_rows, p.b_depth = width, p.b_panel = 16, p.c_row = 16,
        p.c_panel = 16 * (n_rows + 1);
    p.cold = draw_below(3);
    if (!draw_below(8)) a[draw_below((uint32_t)(n_rows * depth))] = draw_below(2) ? NAN : INFINITY;
    float *want = copy_of(p.c, c_size);
    multiply_plainly(&p, want);
    multiply(&p);
    expect("multiply", p.c, want, c_size, depth > 100 ? 5e-5f : 2e-6f);
    forget();
}

static void check_thin(const plx_kernels *kernels, size_t n_sources, size_t n_targets) {
    size_t n_rows = 1 + draw_below(3), height = plx_padded(n_sources);
    plx_thin_job job = {n_rows,
                        n_sources,
                        n_targets,
                        draw(n_rows * n_sources),
                        draw(n_targets * height),
                        draw(n_rows * 16),
                        n_sources,
                        16};
    float *want = copy_of(job.sums, n_rows * 16);
    for (size_t i = 0; i < n_rows; i++)
        for (size_t t = 0; t < n_targets; t++)
            for (size_t s = 0; s < n_sources; s++)
                want[i * 16 + t] += job.values[i * n_sources + s] * job.weights[t * height + s];
    kernels->multiply_thin(&job);
    expect("multiply_thin", job.sums, want, n_rows * 16, 1e-5f);
    forget();
}

static void check_back(const plx_kernels *kernels, size_t source_panels, size_t target_panels) {
    size_t n_sources = 16 * source_panels, n_targets = 16 * target_panels;
    float *weights = draw(n_sources * n_targets), *deltas = draw(n_targets);
    float *errors = draw(n_sources), *want = copy_of(errors, n_sources);
    bool adds = draw_below(2);
    uint32_t power = 1 + draw_below(3);
    for (size_t s = 0; s < n_sources; s++) {
        if (!adds) want[s] = 0;
        for (size_t t = 0; t < n_targets; t++)
            want[s] += powf(weights[plx_panel_index(n_sources, s, t)], (float)power) * deltas[t];
    }
    kernels->multiply_back[power](weights, source_panels, target_panels, deltas, errors, adds);
    expect("multiply_back", errors, want, n_sources, 5e-6f);
    forget();
}

static void check_descent(const plx_kernels *kernels, size_t n_sources, size_t target_panels) {
    size_t height = plx_padded(n_sources), n_targets = 16 * target_panels,
           size = height * n_targets;
    uint32_t nonzero[64];
    float *values = draw(height), *errors = draw(height), *want_errors = copy_of(errors, height);
    for (size_t s = 0; s < height; s++)
        if (s >= n_sources || draw_below(2)) values[s] = 0;
    plx_pattern_job job = {draw(size),      height / 16,
                           target_panels,   values,
                           draw(n_targets), 0.25f,
                           nonzero,         kernels->list_nonzero(height / 16, values, nonzero)};
    float *want = copy_of(job.weights, size), *sums = draw(n_targets), *want_sums = draw(n_targets);
    for (size_t t = 0; t < n_targets; t++) {
        want_sums[t] = 0;
        for (size_t s = 0; s < height; s++) {
            float *w = &want[plx_panel_index(height, s, t)],
                  change = 0.25f * values[s] * job.deltas[t];
            want_sums[t] += values[s] * *w;
            want_errors[s] += (*w + change) * job.deltas[t];
            *w += 2 * change;
        }
    }
    kernels->sum_nonzero(&job, sums);
    kernels->descend_nonzero(&job);
    for (size_t s = n_sources; s < height; s++) values[s] = NAN;
    kernels->back_and_descend(&job, n_sources, errors, true);
    expect("sum_nonzero", sums, want_sums, n_targets, 2e-6f);
    expect("back_and_descend", errors, want_errors, height, 1e-5f);
    expect("both descents", job.weights, want, size, 1e-6f);
    forget();
}

static void check_measure(const plx_kernels *kernels, size_t count) {
    float *values = draw(count), *weights = draw(16 * count), *sums = draw(32),
          *want = copy_of(sums, 32);
    uint16_t trainable[16];
    for (size_t s = 0; s < count; s++) {
        trainable[s] = count % 2 ? (uint16_t)draw_below(1 << 16) : 0xffff;
        for (size_t t = 0; t < 16; t++) {
            if (trainable[s] >> t & 1) want[t] += values[s] * values[s];
            if (count % 3) want[16 + t] += fabsf(weights[16 * s + t]);
        }
    }
    kernels->measure_panel(count, values, count % 3 ? weights : NULL, count % 2 ? trainable : NULL,
                           sums, sums + 16);
    expect("measure_panel", sums, want, 32, 1e-6f);
    forget();
}

static void check_listed(const plx_kernels *all, size_t n_rows) {
    const plx_csr_kernels *kernels = n_rows == 1 ? &all->by_row : &all->by_columns;
    enum { SOURCES = 23, TARGETS = 19, MAX_LINKS = 11, FIRST_SLOT = 32 };
    uint32_t starts[TARGETS + 1] = {0}, slots[TARGETS * MAX_LINKS];
    for (size_t t = 0; t < TARGETS; t++) starts[t + 1] = starts[t] + draw_below(MAX_LINKS + 1);
    for (size_t i = 0; i < starts[TARGETS]; i++) slots[i] = FIRST_SLOT + draw_below(SOURCES);
    plx_csr links = {TARGETS, FIRST_SLOT, starts, slots};
    size_t n_links = plx_padded(starts[TARGETS]), n_from = SOURCES * n_rows,
           n_to = TARGETS * n_rows;
    float *weights = draw(n_links), *values = draw(n_from), *deltas = draw(n_to);
    float *sums = draw(n_to), *errors = draw(n_from), *gradient = draw(n_links);
    float *want_sums = copy_of(sums, n_to), *want_errors = copy_of(errors, n_from);
    float *want_gradient = copy_of(gradient, n_links);
    for (size_t t = 0; t < TARGETS; t++)
        for (size_t i = starts[t]; i < starts[t + 1]; i++)
            for (size_t row = 0; row < n_rows; row++) {
                size_t from = (slots[i] - FIRST_SLOT) * n_rows + row, to = t * n_rows + row;
                want_sums[to] += weights[i] * values[from];
                want_errors[from] += weights[i] * deltas[to];
                want_gradient[i] += values[from] * deltas[to];
            }
    float *again = copy_of(sums, n_to);
    kernels->forward(&links, weights, values, sums);
    if (n_rows == 1) {
        float *kept = draw(starts[TARGETS]), *own = draw(n_links);
        float want[TARGETS * MAX_LINKS + PLX_PANEL] = {0};
        for (size_t t = 0; t < TARGETS; t++)
            for (size_t i = starts[t]; i < starts[t + 1]; i++)
                want[i] = values[slots[i] - FIRST_SLOT] * deltas[t];
        all->sum_and_keep(&links, weights, values, again, kept);
        all->kept_gradient(&links, kept, deltas, own);
        expect("sum_and_keep", again, sums, n_to, 0);
        expect("kept_gradient", own, want, n_links, 0);
    }
    kernels->backward(&links, weights, deltas, errors);
    kernels->gradient(&links, values, deltas, gradient);
    expect("listed forward", sums, want_sums, n_to, 2e-6f);
    expect("listed backward", errors, want_errors, n_from, 2e-6f);
    expect("listed gradient", gradient, want_gradient, n_links, 2e-6f);
    forget();
}

/* `share` targets for each panel of sources. */
static void check_pool(const plx_kernels *kernels, size_t n_panels, size_t share, bool adds) {
    enum { MAX_LINKS = 10 * 7 * 16 };
    size_t n_rows = 1 + draw_below(5), count = n_panels * share, to = 16 * n_panels;
    size_t stride = to + plx_padded(count), size = n_rows * stride;
    uint32_t slots[MAX_LINKS];
    float *weights = draw(16 * count), *values = draw(size), *deltas = draw(size);
    float *gradient = draw(16 * count), *want_gradient = copy_of(gradient, 16 * count);
    for (size_t i = 0; i < size; i++)
        if (i % stride >= to + count) values[i] = 0;
    float *want_values = copy_of(values, size), *want_deltas = copy_of(deltas, size);
    for (size_t i = 0; !adds && i < size; i++) (i % stride < to ? want_deltas : want_values)[i] = 0;
    for (size_t n = 0; n < 16 * count; n++) {
        slots[n] = (uint32_t)(n / 16 / share * 16 + n % 16);
        for (size_t row = 0; row < size; row += stride) {
            want_values[row + to + n / 16] += weights[n] * values[row + slots[n]];
            want_deltas[row + slots[n]] += weights[n] * deltas[row + to + n / 16];
            want_gradient[n] += values[row + slots[n]] * deltas[row + to + n / 16];
        }
    }
    plx_blocks_job job = {{n_rows, n_panels, stride}, slots, to, share};
    kernels->pool(&job, weights, values, adds);
    kernels->pool_back(&job, weights, deltas, adds);
    kernels->pool_gradient(&job, values, deltas, gradient);
    expect("pool", values, want_values, size, 2e-6f);
    expect("pool_back", deltas, want_deltas, size, 2e-6f);
    expect("pool_gradient", gradient, want_gradient, 16 * count, 2e-6f);
    forget();
}

static void check_gather(const plx_kernels *kernels, size_t n_panels, bool adds) {
    enum { ROWS = 4, SOURCES = 7, MAX_GIVEN = 5, PITCH = 16 * SOURCES };
    uint64_t starts[ROWS + 1] = {0};
    uint32_t columns[ROWS * MAX_GIVEN];
    for (size_t i = 0; i < ROWS; i++) starts[i + 1] = starts[i] + draw_below(MAX_GIVEN + 1);
    for (size_t n = 0; n < starts[ROWS]; n++) columns[n] = draw_below(SOURCES);
    plx_sparse_rows sparse = {SOURCES, starts, columns, adds ? draw(starts[ROWS]) : NULL};
    size_t width = 16 * n_panels, size = n_panels * PITCH;
    float *weights = draw(size), *sums = draw(ROWS * width), *deltas = draw(ROWS * width);
    float *want_weights = copy_of(weights, size), *want = copy_of(sums, ROWS * width);
    for (size_t i = 0; i < ROWS * width; i++) {
        if (!adds) want[i] = 0;
        for (size_t n = starts[i / width]; n < starts[i / width + 1]; n++) {
            size_t at = i % width / 16 * PITCH + 16 * (size_t)columns[n] + i % 16;
            float x = adds ? sparse.values[n] : 1;
            want[i] += x * weights[at];
            want_weights[at] += 0.5f * x * deltas[i];
        }
    }
    plx_gather_job job = {&(plx_rows){.count = ROWS, .sparse = &sparse}, n_panels, PITCH, width};
    kernels->gather(&job, weights, sums, adds);
    kernels->scatter(&job, deltas, 0.5f, weights);
    expect("gather", sums, want, ROWS * width, 2e-6f);
    expect("scatter", weights, want_weights, size, 2e-6f);
    forget();
}

void check_products(const plx_kernels *kernels) {
    for (size_t n_panels = 1; n_panels <= 10; n_panels++) {
        for (size_t n_rows = 1; n_rows <= 19; n_rows++)
            check_product(kernels->multiply, n_rows, n_panels, 1 + draw_below(20));
        for (size_t depth = 1; depth <= 19; depth++)
            check_product(kernels->multiply_row, 1, n_panels, depth);
        check_back(kernels, 1 + draw_below(3), n_panels);
        check_measure(kernels, n_panels);
        check_descent(kernels, 1 + draw_below(64), n_panels);
        check_listed(kernels, 1);
        check_listed(kernels, 16);
    }
    for (size_t n = 0; n < 140; n++) check_pool(kernels, 1 + n % 10, 1 + n / 20, n / 10 % 2);
    for (size_t n = 0; n < 34; n++) check_gather(kernels, 1 + n / 2, n % 2);
    check_product(kernels->multiply, 7, 2, 2500);
    for (size_t n = 1; n <= 150; n++) check_thin(kernels, n, 1 + draw_below(4));
}
