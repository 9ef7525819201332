#include "kernels/cpu/nearest.h"

#include "math/elementary.h"

/* A tile of sums fills most of the registers. */
#if VF_LANES == 16
enum { TILE_ROWS = 8, TILE_PANELS = 3, LONE_PANELS = 6 };
#elif VF_LANES == 8 || REGISTERS == 32
enum { TILE_ROWS = 5, TILE_PANELS = 1, LONE_PANELS = 3 };
#else
enum { TILE_ROWS = 2, TILE_PANELS = 1, LONE_PANELS = 2 };
#endif
enum { PER_PANEL = PLX_PANEL / VF_LANES, MAX_VECTORS = LONE_PANELS * PER_PANEL };

/* out[r][j] = the sum over k of term(x[r][k], w[k][j]), for any strides. */
typedef struct product {
    const float *w, *x, *keep;
    float *out;
    size_t w_step, w_panel, x_row, x_step, out_row, out_panel, depth;
    bool adds;
} product;

PLX_INLINE vf add_term(plx_score score, vf x, vf w, vf sum) {
    if (score == PLX_PRODUCT) return vf_fma(x, w, sum);
    vf gap = w - x;
    return score == PLX_DISTANCE ? vf_fma(gap, gap, sum) : sum + vf_at_least(gap, vf_set(0));
}

PLX_INLINE size_t place_of(int vector, size_t panel_stride) {
    return (size_t)(vector / PER_PANEL) * panel_stride + (size_t)(vector % PER_PANEL) * VF_LANES;
}

/* `ahead` is a panel to bring into cache meanwhile. */
PLX_INLINE void tile(plx_score score, int n_rows, int n_panels, const product *p, size_t row,
                     size_t panel, const float *ahead) {
    const float *w = p->w + panel * p->w_panel, *x = p->x + row * p->x_row;
    float *out = p->out + row * p->out_row + panel * p->out_panel;
    int n_vectors = n_panels * PER_PANEL;
    vf sums[TILE_ROWS][MAX_VECTORS];
    PLX_UNROLL for (int r = 0; r < n_rows; r++) {
        PLX_UNROLL for (int v = 0; v < n_vectors; v++) sums[r][v] = vf_set(0);
    }
    for (size_t k = 0; k < p->depth; k++, w += p->w_step, x += p->x_step) {
        vf weights[MAX_VECTORS];
        if (!p->adds && n_rows > 1) __builtin_prefetch(ahead + k * PLX_PANEL, 0, 2);
        PLX_UNROLL for (int v = 0; v < n_vectors; v++) {
            weights[v] = vf_load(w + place_of(v, p->w_panel));
        }
        PLX_UNROLL for (int r = 0; r < n_rows; r++) {
            vf cell = vf_set(x[(size_t)r * p->x_row]);
            PLX_UNROLL for (int v = 0; v < n_vectors; v++) {
                sums[r][v] = add_term(score, cell, weights[v], sums[r][v]);
            }
        }
    }
    PLX_UNROLL for (int v = 0; v < n_vectors; v++) {
        vf keep = p->keep ? vf_load(p->keep + panel * PLX_PANEL + v * VF_LANES) : vf_set(1);
        PLX_UNROLL for (int r = 0; r < n_rows; r++) {
            float *to = out + (size_t)r * p->out_row + place_of(v, p->out_panel);
            vf_store(to, p->adds ? vf_fma(keep, vf_load(to), sums[r][v]) : sums[r][v]);
        }
    }
}

PLX_INLINE void strip(plx_score score, int n_panels, const product *p, size_t n_rows, size_t panel,
                      size_t last_panel) {
    for (size_t row = 0; row < n_rows; row += TILE_ROWS) {
        size_t next = panel + (size_t)n_panels + plx_min(row / TILE_ROWS, TILE_PANELS - 1);
        const float *ahead = p->adds ? NULL : p->w + plx_min(next, last_panel) * p->w_panel;
        tile(score, TILE_ROWS, n_panels, p, row, panel, ahead);
    }
}

PLX_INLINE void cover(plx_score score, const product *p, size_t n_rows, size_t n_panels) {
    size_t tiled = n_rows - n_rows % TILE_ROWS, panel = 0;
    for (; panel + TILE_PANELS <= n_panels; panel += TILE_PANELS)
        strip(score, TILE_PANELS, p, tiled, panel, n_panels - 1);
    for (; panel < n_panels; panel++) strip(score, 1, p, tiled, panel, n_panels - 1);
    for (size_t row = tiled; row < n_rows; row++) {
        for (panel = 0; panel + LONE_PANELS <= n_panels; panel += LONE_PANELS)
            tile(score, 1, LONE_PANELS, p, row, panel, NULL);
        for (; panel < n_panels; panel++) tile(score, 1, 1, p, row, panel, NULL);
    }
}

PLX_INLINE void compare(plx_score score, const plx_comparison *m) {
    product p = {.w = m->panels,
                 .w_step = PLX_PANEL,
                 .w_panel = plx_padded(m->width) * PLX_PANEL,
                 .x = m->rows,
                 .x_row = m->width,
                 .x_step = 1,
                 .out = m->table,
                 .out_row = m->stride,
                 .out_panel = PLX_PANEL,
                 .depth = m->width};
    cover(score, &p, m->count, m->n_panels);
}

static void products(const plx_comparison *m) { compare(PLX_PRODUCT, m); }
static void distances(const plx_comparison *m) { compare(PLX_DISTANCE, m); }
static void excesses(const plx_comparison *m) { compare(PLX_EXCESS, m); }

static void blend(const plx_comparison *m, const float *keep) {
    product p = {.w = m->table,
                 .w_step = m->stride,
                 .w_panel = PLX_PANEL,
                 .x = m->rows,
                 .x_row = 1,
                 .x_step = m->width,
                 .out = m->panels,
                 .out_row = PLX_PANEL,
                 .out_panel = plx_padded(m->width) * PLX_PANEL,
                 .depth = m->count,
                 .keep = keep,
                 .adds = true};
    cover(PLX_PRODUCT, &p, m->width, m->n_panels);
}

PLX_INLINE float pair(plx_score score, const float *x, const float *w, size_t width) {
    enum { CHAINS = 4, STEP = CHAINS * VF_LANES };
    vf sums[CHAINS] = {0};
    size_t i = 0;
    for (; i + STEP <= width; i += STEP) {
        PLX_UNROLL for (size_t c = 0; c < CHAINS; c++) {
            size_t at = i + c * VF_LANES;
            sums[c] = add_term(score, vf_load(x + at), vf_load(w + at), sums[c]);
        }
    }
    for (; i < width; i += VF_LANES) {
        size_t part = plx_min(width - i, VF_LANES);
        sums[0] = add_term(score, vf_load_part(x + i, part), vf_load_part(w + i, part), sums[0]);
    }
    return vf_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

static float product_of(const float *x, const float *w, size_t n) {
    return pair(PLX_PRODUCT, x, w, n);
}
static float distance_of(const float *x, const float *w, size_t n) {
    return pair(PLX_DISTANCE, x, w, n);
}
static float excess_of(const float *x, const float *w, size_t n) {
    return pair(PLX_EXCESS, x, w, n);
}

static size_t least(const float *scores, size_t count) {
    vf low = vf_set(INFINITY);
    for (size_t i = 0; i < count; i += VF_LANES) low = vf_at_most(low, vf_load(scores + i));
    float lowest = -vf_greatest(-low);
    for (size_t i = 0; i < count; i += VF_LANES) {
        unsigned found = vf_bits(vf_load(scores + i) == lowest);
        if (found) return i + (size_t)__builtin_ctz(found);
    }
    return 0;
}

static float two_least(float *scores, const float *offsets, size_t count, uint32_t places[2]) {
    for (size_t i = 0; i < count; i += VF_LANES)
        vf_store(scores + i, vf_load(offsets + i) - vf_load(scores + i));
    places[0] = (uint32_t)least(scores, count);
    float lowest = scores[places[0]];
    scores[places[0]] = INFINITY;
    places[1] = (uint32_t)least(scores, count);
    return scores[places[1]] - lowest;
}

static void follow(float *d, const float *shares, const float *moved, float apart, size_t count) {
    for (size_t i = 0; i < count; i += VF_LANES) {
        vf g = vf_load(shares + i), rest = vf_fma(-g, vf_load(moved + i), vf_load(d + i));
        vf_store(d + i, vf_fma(1.0f - g, rest, g * apart));
    }
}

static void gaussians(const float *s, const float *b, float *a, size_t count) {
    for (size_t i = 0; i < count; i += VF_LANES) {
        vf x = -vf_load(b + i) * vf_load(s + i);
        vf_store(a + i, vf_select(x < -87.0f, vf_set(0), vf_exp(x)));
    }
}

static void add_scaled(float *restrict to, float factor, const float *restrict x, size_t count) {
    for (size_t i = 0; i < count; i++) to[i] = vf_fma_one(factor, x[i], to[i]);
}

static float centre(float *restrict to, const float *restrict x, const float *restrict middle,
                    size_t count) {
    for (size_t i = 0; i < count; i++) to[i] = x[i] - middle[i];
    return product_of(to, to, count);
}

static void add_four(double *restrict to, const double *restrict f, const double *restrict rows,
                     size_t stride, size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] += (f[0] * rows[i] + f[1] * rows[stride + i]) +
                 (f[2] * rows[2 * stride + i] + f[3] * rows[3 * stride + i]);
}

static void accumulate(double *restrict to, const float *restrict x, size_t count) {
    for (size_t i = 0; i < count; i++) to[i] += x[i];
}

static void count_shared(const uint64_t *sets, size_t n_words, size_t count, const uint64_t *x,
                         double *shared) {
    for (size_t j = 0; j < count; j++, sets += n_words) {
        int sum = 0;
        for (size_t i = 0; i < n_words; i++) sum += __builtin_popcountll(sets[i] & x[i]);
        shared[j] = sum;
    }
}

const plx_nearest_kernels PLX_ISA_NAME(plx_nearest_kernels) = {
    .compare = {products, distances, excesses},
    .blend = blend,
    .pair = {product_of, distance_of, excess_of},
    .least = least,
    .two_least = two_least,
    .follow = follow,
    .gaussians = gaussians,
    .add_scaled = add_scaled,
    .centre = centre,
    .add_four = add_four,
    .accumulate = accumulate,
    .count_shared = count_shared};
