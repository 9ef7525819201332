#include "kernels/cpu/int8.h"

#include "math/vec_int.h"

enum { VECTORS = VF_LANES == 4 ? 4 : 2, PANEL = VECTORS * VF_LANES };
/* As many as leave registers for the operands, and without a dot product for the products. */
#if defined(VI_VNNI) || defined(VI_NEON_DOT)
enum { ROWS = VF_LANES == 16 ? 8 : 6 };
#else
enum { ROWS = VI_DEPTH > 1 ? 4 : 2 };
#endif

#define EACH_ROW PLX_UNROLL for (size_t r = 0; r < n_rows; r++)
#define EACH_VECTOR PLX_UNROLL for (size_t v = 0; v < VECTORS; v++)

static void finish(const plx_int8_product *p, const plx_int8_rows *rows, size_t row, size_t n_rows,
                   size_t t, const vi *sums) {
    const int32_t *table = p->table;
    vi shift = vi_load(p->shifts + t), top = vi_load(p->tops + t);
    vi offset = p->offsets ? vi_load(p->offsets + t) : vi_set(0);
    size_t stride = p->offsets ? rows->output_stride : rows->stride;
    int32_t *outputs = p->offsets ? rows->outputs + row * stride + t : NULL;
    vi_operand *operands = (vi_operand *)rows->operands + row * rows->stride + p->to + t;
    for (size_t r = 0; r < n_rows; r++) {
        vi y = vi_clamp(sums[r] >> shift, top);
        if (table) {
            vi entry = vi_look_up(table, y >> 6);
            y = (entry & 0xffff) + ((entry >> 16) * (y & 63) >> 6);
        }
        if (outputs)
            vi_store(outputs + r * stride, y + offset);
        else
            vi_store_operands(operands + r * stride, table ? y >> 7 : y);
    }
}

/* Inlined for each number of rows, so that the sums stay in registers. */
PLX_INLINE void tile(const plx_int8_product *p, const plx_int8_rows *rows, size_t row,
                     size_t n_rows, size_t t) {
    const int32_t *w = p->weights + t * (p->runs[0].n_words + p->runs[1].n_words);
    size_t stride = rows->stride;
    vi sums[ROWS][VECTORS], done[VECTORS][ROWS];
    EACH_ROW EACH_VECTOR sums[r][v] = vi_load(p->biases + t + v * VF_LANES);
    for (const struct plx_int8_run *run = p->runs; run < p->runs + 2; run++) {
        const vi_operand *x = (const vi_operand *)rows->operands + row * stride + run->first;
        for (const int32_t *end = w + run->n_words * PANEL; w < end; w += PANEL, x += VI_DEPTH) {
            vi weights[VECTORS];
            EACH_VECTOR weights[v] = vi_load(w + v * VF_LANES);
            EACH_ROW {
                int32_t word;
                memcpy(&word, x + r * stride, sizeof word);
                EACH_VECTOR sums[r][v] = vi_dot(sums[r][v], vi_set(word), weights[v]);
            }
        }
    }
    EACH_ROW EACH_VECTOR done[v][r] = sums[r][v];
    for (size_t v = 0; v < VECTORS && t + v * VF_LANES < p->n_to; v++)
        finish(p, rows, row, n_rows, t + v * VF_LANES, done[v]);
}

/* A panel's weights stay in the first cache while the rows go by. */
static void multiply(const plx_int8_product *p, const plx_int8_rows *rows) {
    for (size_t t = 0; t < p->n_to; t += PANEL) {
        size_t row = 0;
        for (; row + ROWS <= rows->count; row += ROWS) tile(p, rows, row, ROWS, t);
        for (; row < rows->count; row++) tile(p, rows, row, 1, t);
    }
}

static void encode(const plx_int8_columns *columns, const float *cells, const plx_int8_rows *rows) {
    const plx_int8_columns c = *columns;
    for (size_t r = 0, count = rows->count; r < count; r++, cells += c.count) {
        vi_operand *operands = (vi_operand *)rows->operands + r * rows->stride;
        for (size_t i = 0; i < c.count; i += VF_LANES) {
            vf x =
                i + VF_LANES <= c.count ? vf_load(cells + i) : vf_load_part(cells + i, c.count - i);
            vmask is_number = x <= INFINITY;
            x = (x - vf_load(c.origins + i)) * vf_load(c.scales + i);
            x = vf_at_most(vf_at_least(x, vf_set(-0x1p24f)), vf_set(0x1p24f));
            vi rest =
                vi_clamp(vi_round((vf)((vi)x & is_number)) - vi_load(c.lows + i), vi_set(0x7fffff));
            vi level = vi_clamp(rest << 8 >> vi_load(c.shifts + i), vi_set(255));
            vi_store_operands(operands + i, vi_select(is_number, level, vi_load(c.missing + i)));
        }
    }
}

static void widen(const uint8_t *restrict values, size_t count, const plx_int8_rows *rows,
                  size_t row) {
    vi_operand *restrict operands = (vi_operand *)rows->operands + row * rows->stride;
    for (size_t i = 0; i < count; i += PLX_INT8_PADDING)
        for (size_t k = 0; k < PLX_INT8_PADDING; k++)
            operands[i + k] = (vi_operand)(values[i + k] - VI_ZERO);
}

static void decode(const plx_int8_rows *rows, size_t width, const float *steps,
                   const float *origins, float *answers) {
    for (size_t r = 0, count = rows->count; r < count; r++, answers += width) {
        const int32_t *outputs = rows->outputs + r * rows->output_stride;
        for (size_t k = 0; k < width; k += VF_LANES) {
            vf y = __builtin_convertvector(vi_load(outputs + k), vf) * vf_load(steps + k) +
                   vf_load(origins + k);
            if (k + VF_LANES <= width)
                vf_store(answers + k, y);
            else
                vf_store_part(answers + k, y, width - k);
        }
    }
}

#define QUOTED(name) #name
#define NAME_OF(isa) QUOTED(isa)

const plx_int8_kernels PLX_ISA_NAME(plx_int8_kernels) = {.isa = NAME_OF(ISA),
                                                         .depth = VI_DEPTH,
                                                         .panel = PANEL,
                                                         .zero = VI_ZERO,
                                                         .multiply = multiply,
                                                         .encode = encode,
                                                         .widen = widen,
                                                         .decode = decode};
