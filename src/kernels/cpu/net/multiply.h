/* Matrix products. A tile of up to 8 rows by a few panels of C stays in registers while the whole
 * depth goes by. Every tile size has its own function, so ragged edges run at full speed. */

enum {
    TILE_ROWS = 8,
    TILE_PANELS = 8,
    ACCUMULATORS = REGISTERS * 3 / 4,
    CHAINS = 8,         /* independent sums that hide the multiply-add's latency */
    PREFETCH_EVERY = 4, /* steps of depth */
    MAX_DEPTH =
        512 /* at a time, so that this strip of B and the next stay in the second-level cache */
};

/* Besides its sums, a tile needs registers for a row of B and an element of A. */
#define TILE_FITS(rows, panels)                                                                    \
    ((rows) == 1 ? (panels)*VECTORS <= CHAINS                                                      \
                 : (panels) <= 4 && (rows) * (panels)*VECTORS <= ACCUMULATORS &&                   \
                       ((rows) + 1) * (panels)*VECTORS < REGISTERS)

/* A scale that is known to be 1 leaves the multipliers to the next tile. */
PLX_INLINE void store_sum(float *c, vf sum, float scale, bool adds) {
    if (__builtin_constant_p(scale) && scale == 1)
        vf_store(c, adds ? vf_load(c) + sum : sum);
    else
        vf_store(c, adds ? vf_fma(sum, vf_set(scale), vf_load(c)) : sum * scale);
}

PLX_INLINE void store_tile(const int rows, const int width, const plx_product *p, const vf *sums,
                           float *c, float scale, bool adds) {
    PLX_UNROLL for (int i = 0; i < rows; i++, c += p->c_row) {
        PLX_UNROLL for (int j = 0; j < width; j++) {
            float *to = c + j / VECTORS * p->c_panel + j % VECTORS * VF_LANES;
            store_sum(to, sums[i * width + j], scale, adds);
        }
        __asm__("" : "+r"(c)); /* one running pointer, not a table of addresses */
    }
}

/* Adds one column of A times one row of B. */
PLX_INLINE void add_outer(const int rows, const int width, const plx_product *p, const float *a,
                          const float *b, vf *sums) {
    vf row[CHAINS];
    PLX_UNROLL for (int j = 0; j < width; j++) {
        row[j] = vf_load(b + j / VECTORS * p->b_panel + j % VECTORS * VF_LANES);
    }
    PLX_UNROLL for (int i = 0; i < rows; i++) {
        vf factor = vf_set(a[i * p->a_row]);
        PLX_UNROLL for (int j = 0; j < width; j++) {
            sums[i * width + j] = vf_fma(factor, row[j], sums[i * width + j]);
        }
    }
}

/* Cache lines in a row, which a tile asks for as it goes: one for each step of depth. */
typedef struct stretch {
    const float *first;
    size_t n_lines;
} stretch;

PLX_INLINE void tile(const int rows, const int panels, const plx_product *product, const float *a,
                     const float *b, float *c, stretch ahead) {
    const int width = panels * VECTORS;
    const plx_product p = *product;
    vf sums[ACCUMULATORS];
    PLX_UNROLL for (int i = 0; i < rows; i++) {
        PLX_UNROLL for (int j = 0; j < width; j++) sums[i * width + j] = vf_set(0.0f);
    }
    size_t left = p.depth;
    if (rows > 3 && ahead.n_lines) {
        const float *end = ahead.first + ahead.n_lines * PLX_PANEL;
        left -= ahead.n_lines;
        for (; ahead.first != end; a += p.a_depth, b += p.b_depth, ahead.first += PLX_PANEL) {
            __builtin_prefetch(ahead.first, 0, 2);
            add_outer(rows, width, &p, a, b, sums);
        }
    }
    if (rows > 3 && p.prefetches) {
        const void **address = p.prefetches->next;
        size_t count = plx_min((size_t)(p.prefetches->end - address), left / PREFETCH_EVERY);
        p.prefetches->next += count, left -= count * PREFETCH_EVERY;
        for (; count; count--) {
            __builtin_prefetch(*address++, 0, 2);
            _Pragma("GCC unroll 1") for (int d = 0; d < PREFETCH_EVERY;
                                         d++, a += p.a_depth, b += p.b_depth) {
                add_outer(rows, width, &p, a, b, sums);
            }
        }
    }
    _Pragma("GCC unroll 2") for (; left; left--, a += p.a_depth, b += p.b_depth)
        add_outer(rows, width, &p, a, b, sums);
    /* Read anew, so that the loop above has every register to itself. */
    __asm__("" : "+r"(product));
    const plx_product out = *product;
    if (out.scale != 1)
        store_tile(rows, width, &out, sums, c, out.scale, out.adds);
    else if (out.adds)
        store_tile(rows, width, &out, sums, c, 1, true);
    else
        store_tile(rows, width, &out, sums, c, 1, false);
}

/* Makes `count` tiles, one below another. */
typedef void (*tile_fn)(const plx_product *p, const float *a, const float *b, float *c,
                        size_t count, stretch ahead);

// clang-format off
#define EACH_WIDTH(F, rows) \
    F(rows, 1) F(rows, 2) F(rows, 3) F(rows, 4) F(rows, 5) F(rows, 6) F(rows, 7) F(rows, 8)
#define EACH_TILE(F) \
    EACH_WIDTH(F, 1) EACH_WIDTH(F, 2) EACH_WIDTH(F, 3) EACH_WIDTH(F, 4) \
    EACH_WIDTH(F, 5) EACH_WIDTH(F, 6) EACH_WIDTH(F, 7) EACH_WIDTH(F, 8)
// clang-format on

#define DEFINE_TILE(rows, panels)                                                                  \
    static inline void tile_##rows##_##panels(const plx_product *p, const float *a,                \
                                              const float *b, float *c, size_t count,              \
                                              stretch ahead) {                                     \
        for (; TILE_FITS(rows, panels) && count--; a += (rows)*p->a_row, c += (rows)*p->c_row)     \
            tile(rows, panels, p, a, b, c, ahead);                                                 \
    }
EACH_TILE(DEFINE_TILE)

#define LIST_TILE(rows, panels)                                                                    \
    [rows][panels] = TILE_FITS(rows, panels) ? tile_##rows##_##panels : 0,
static const tile_fn tiles[TILE_ROWS + 1][TILE_PANELS + 1] = {EACH_TILE(LIST_TILE)};

/* The next share of `left`, such that all shares are about equal and none is over `most`. */
PLX_INLINE size_t next_share(size_t left, size_t most) {
    return left <= most ? left : left < 2 * most ? (left + 1) / 2 : most;
}

/* The tiles of a strip take turns: each asks for a piece of one panel that will come soon. That is
 * the next strip of B, which lies `b_next` floats on, or the rows of C that follow. */
PLX_INLINE stretch look_ahead(const plx_product *p, size_t b_next, size_t j, size_t panels,
                              size_t turn, size_t i, size_t rows) {
    if (p->cold == PLX_COLD_C)
        return (stretch){p->c + (j + turn % panels) * p->c_panel +
                             (i + 2 * panels * rows) * PLX_PANEL,
                         plx_min(panels * rows, p->depth)};
    size_t n_pieces = p->n_rows >= 12 * panels ? 2 : 1, lines = p->depth / n_pieces;
    if (turn >= n_pieces * panels) return (stretch){0};
    const float *next = j + panels < p->n_panels ? p->b + (j + panels) * p->b_panel : p->b + b_next;
    return (stretch){next + turn % panels * p->b_panel + turn / panels * lines * PLX_PANEL, lines};
}

static void multiply_strips(const plx_product *p, size_t b_next) {
    size_t widest = TILE_PANELS, usual_rows = p->n_rows <= TILE_ROWS && p->cold == PLX_COLD_B
                                                  ? p->n_rows
                                                  : plx_min(p->n_rows, 6);
    while (widest > 1 && !tiles[usual_rows][widest]) widest--;
    for (size_t j = 0, panels; j < p->n_panels; j += panels) {
        panels = next_share(p->n_panels - j, widest);
        size_t tallest = plx_min(p->n_rows, TILE_ROWS);
        while (!tiles[tallest][panels]) tallest--;
        for (size_t i = 0, rows, count, turn = 0; i < p->n_rows; i += count * rows, turn++) {
            size_t left = p->n_rows - i;
            rows = next_share(left, tallest);
            count = p->cold ? 1 : left > 2 * rows + 1 ? left / rows - 1 : 1 + (left == 2 * rows);
            tiles[rows][panels](
                p, p->a + i * p->a_row, p->b + j * p->b_panel, p->c + i * p->c_row + j * p->c_panel,
                count, p->cold ? look_ahead(p, b_next, j, panels, turn, i, rows) : (stretch){0});
        }
    }
}

static void multiply(const plx_product *product) {
    if (!product->n_rows) return;
    size_t following = product->n_panels * product->b_panel;
    if (product->depth <= MAX_DEPTH) {
        multiply_strips(product, following);
        return;
    }
    plx_product part = *product;
    for (size_t d = 0; d < product->depth; d += part.depth, part.adds = true) {
        part.depth = next_share(product->depth - d, MAX_DEPTH);
        part.a = product->a + d * part.a_depth;
        part.b = product->b + d * part.b_depth;
        multiply_strips(&part, d + part.depth < product->depth ? part.depth * part.b_depth
                                                               : following - d * part.b_depth);
    }
}

/* Too few panels to fill the chains, so the depth is dealt out among them. */
PLX_INLINE void narrow_row(const int panels, const plx_product *p) {
    const int width = panels * VECTORS, ways = CHAINS / width;
    const float *a = p->a, *b = p->b;
    vf sums[CHAINS];
    PLX_UNROLL for (int i = 0; i < CHAINS; i++) sums[i] = vf_set(0.0f);
    size_t left = p->depth;
    for (; left >= (size_t)ways; left -= ways) {
        PLX_UNROLL for (int way = 0; way < ways; way++, a += p->a_depth, b += p->b_depth) {
            PLX_UNROLL for (int j = 0; j < width; j++) {
                vf weights = vf_load(b + j / VECTORS * p->b_panel + j % VECTORS * VF_LANES);
                sums[way * width + j] = vf_fma(vf_set(*a), weights, sums[way * width + j]);
            }
        }
    }
    for (; left; left--, a += p->a_depth, b += p->b_depth) {
        PLX_UNROLL for (int j = 0; j < width; j++) {
            vf weights = vf_load(b + j / VECTORS * p->b_panel + j % VECTORS * VF_LANES);
            sums[j] = vf_fma(vf_set(*a), weights, sums[j]);
        }
    }
    PLX_UNROLL for (int half = ways / 2; half; half /= 2) {
        PLX_UNROLL for (int i = 0; i < half * width; i++) sums[i] += sums[i + half * width];
    }
    PLX_UNROLL for (int j = 0; j < width; j++) {
        store_sum(p->c + j / VECTORS * p->c_panel + j % VECTORS * VF_LANES, sums[j], p->scale,
                  p->adds);
    }
}

static void multiply_row(const plx_product *p) {
    if (p->n_panels == 1)
        narrow_row(1, p);
    else if (p->n_panels == 2 && 2 * VECTORS < CHAINS)
        narrow_row(2, p);
    else if (p->n_panels == 3 && 3 * VECTORS < CHAINS)
        narrow_row(3, p);
    else if (p->n_panels == 4 && 4 * VECTORS < CHAINS)
        narrow_row(4, p);
    else
        multiply(p);
}

/* Several rows go side by side, since memory serves a few streams faster than one. */
PLX_INLINE void thin_group(const int n_targets, const int n_rows, const plx_thin_job *job,
                           size_t first) {
    const int ways = n_targets > 2 ? 1 : 2, chains = n_targets * ways;
    const float *values = job->values + first * job->values_stride;
    size_t height = plx_padded(job->n_sources), at_once = (size_t)ways * VF_LANES, s = 0;
    vf sums[CHAINS];
    PLX_UNROLL for (int n = 0; n < n_rows * chains; n++) sums[n] = vf_set(0.0f);
    while (s + at_once <= job->n_sources) {
        PLX_UNROLL for (int way = 0; way < ways; way++, s += VF_LANES) {
            PLX_UNROLL for (int n = 0; n < n_rows * n_targets; n++) {
                vf x = vf_load(values + n / n_targets * job->values_stride + s);
                sums[n * ways + way] = vf_fma(x, vf_load(job->weights + n % n_targets * height + s),
                                              sums[n * ways + way]);
            }
        }
    }
    for (; s < job->n_sources; s += VF_LANES) {
        PLX_UNROLL for (int n = 0; n < n_rows * n_targets; n++) {
            vf x = vf_load_part(values + n / n_targets * job->values_stride + s,
                                lanes_before(job->n_sources, s));
            sums[n * ways] =
                vf_fma(x, vf_load(job->weights + n % n_targets * height + s), sums[n * ways]);
        }
    }
    PLX_UNROLL for (int i = 0; i < n_rows; i++) {
        vf totals = vf_set(0.0f);
        PLX_UNROLL for (int t = 0; t < n_targets; t++) {
            const vf *own = sums + i * chains + t * ways;
            vf sum = ways > 1 ? own[0] + own[1] : own[0];
            totals = vf_select(vf_mask(1u << t), vf_set(vf_sum(sum)), totals);
        }
        float *to = job->sums + (first + i) * job->sums_stride;
        vf_store(to, vf_load(to) + totals);
    }
}

PLX_INLINE void thin_rows(const int n_targets, const plx_thin_job *given) {
    const plx_thin_job job = *given;
    const int abreast = n_targets == 1 ? 4 : 2;
    size_t i = 0;
    for (; i + abreast <= job.n_rows; i += abreast) thin_group(n_targets, abreast, &job, i);
    for (; i < job.n_rows; i++) thin_group(n_targets, 1, &job, i);
}

static void multiply_thin(const plx_thin_job *job) {
    switch (job->n_targets) {
    case 1: thin_rows(1, job); break;
    case 2: thin_rows(2, job); break;
    case 3: thin_rows(3, job); break;
    default: thin_rows(4, job); break;
    }
}

PLX_INLINE void multiply_back(const int power, const float *weights, size_t source_panels,
                              size_t target_panels, const float *deltas, float *errors, bool adds) {
    size_t n_sources = source_panels * PLX_PANEL;
    for (size_t s = 0; s < n_sources; s += VF_LANES) {
        vf sums[VF_LANES];
        PLX_UNROLL for (int i = 0; i < VF_LANES; i++) sums[i] = vf_set(0.0f);
        for (size_t panel = 0; panel < target_panels; panel++) {
            const float *from = weights + (panel * n_sources + s) * PLX_PANEL;
            PLX_UNROLL for (int j = 0; j < PLX_PANEL; j += VF_LANES) {
                vf delta = vf_load(deltas + panel * PLX_PANEL + j);
                PLX_UNROLL for (int i = 0; i < VF_LANES; i++) {
                    vf w = vf_load(from + i * PLX_PANEL + j);
                    sums[i] = vf_fma(power == 1   ? w
                                     : power == 2 ? w * w
                                                  : w * w * w,
                                     delta, sums[i]);
                }
            }
        }
        vf total = vf_sum_each(sums);
        vf_store(errors + s, adds ? vf_load(errors + s) + total : total);
    }
}

#define DEFINE_BACK(name, power)                                                                   \
    static void name(const float *weights, size_t source_panels, size_t target_panels,             \
                     const float *deltas, float *errors, bool adds) {                              \
        multiply_back(power, weights, source_panels, target_panels, deltas, errors, adds);         \
    }
DEFINE_BACK(back_by_weights, 1)
DEFINE_BACK(back_by_squares, 2)
DEFINE_BACK(back_by_cubes, 3)

static void measure_panel(size_t n_sources, const float *values, const float *weights,
                          const uint16_t *trainable, float *squares, float *sizes) {
    for (size_t j = 0; j < PLX_PANEL; j += VF_LANES) {
        vf square = vf_load(squares + j), size = vf_load(sizes + j), none = vf_set(0.0f);
        for (size_t s = 0; s < n_sources; s++) {
            vmask counts = vf_mask(trainable ? (unsigned)trainable[s] >> j : PLX_ALL_COLUMNS);
            square += vf_select(counts, vf_set(values[s] * values[s]), none);
            if (weights) size += vf_abs(vf_load(weights + s * PLX_PANEL + j));
        }
        vf_store(squares + j, square);
        vf_store(sizes + j, size);
    }
}
