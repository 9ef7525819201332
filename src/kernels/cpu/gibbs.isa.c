#include "kernels/cpu/gibbs.h"

enum { WIDTH = PLX_WORD_UNITS, VECTORS = WIDTH / VF_LANES, GROUPS = WIDTH / 4 };

/* The 16 sums of four rows. One of them then stands for four multiply-adds (Arlazarov, Dinic,
 * Kronrod and Faradzev, 1970). */
PLX_INLINE void tabulate(const plx_selection *job, size_t group, vf table[16][VECTORS]) {
    PLX_UNROLL for (int v = 0; v < VECTORS; v++) {
        const float *b = job->b + 4 * group * job->b_depth +
                         v * VF_LANES / PLX_PANEL * job->b_panel + v * VF_LANES % PLX_PANEL;
        vf rows[4], low[4];
        PLX_UNROLL for (int d = 0; d < 4; d++) rows[d] = job->scale * vf_load(b + d * job->b_depth);
        low[0] = vf_set(0.0f), low[1] = rows[0], low[2] = rows[1], low[3] = rows[0] + rows[1];
        vf high[4] = {low[0], rows[2], rows[3], rows[2] + rows[3]};
        PLX_UNROLL for (int n = 0; n < 16; n++) {
            table[n][v] = n < 4 ? low[n] : n % 4 ? high[n / 4] + low[n % 4] : high[n / 4];
        }
    }
}

PLX_INLINE void select_rows(const plx_selection *job, const char *tables, const bool adds) {
    const uint32_t *words = job->words;
    const float *first = job->ahead[0], *second = job->ahead[1];
    vf *sums = (vf *)job->sums;
    for (size_t i = 0, n_rows = job->n_rows; i < n_rows; i++, sums += VECTORS) {
        /* Each byte of these is 16 times a group's four bits, which is cheap to turn into a place.
         */
        uint32_t halves[2] = {words[i] << 4 & 0xf0f0f0f0, words[i] & 0xf0f0f0f0};
        vf total[VECTORS];
        if (i < 2 * WIDTH) __builtin_prefetch((i & 1 ? second : first) + i / 2 * PLX_PANEL, 0, 2);
        PLX_UNROLL for (int g = 0; g < GROUPS; g++) {
            if (g == 4) halves[0] >>= 16, halves[1] >>= 16;
            if (g % 4 == 0) __asm__("" : "+r"(halves[0]), "+r"(halves[1]));
            const char *entry =
                tables + (halves[g % 2] >> g % 4 / 2 * 8 & 255) * (sizeof total / 16);
            __asm__("" : "+r"(entry)); /* a plain address keeps each load fused with its add */
            PLX_UNROLL for (int v = 0; v < VECTORS; v++) {
                vf part = ((const vf *)entry)[g * 16 * VECTORS + v];
                total[v] = g ? total[v] + part : adds ? sums[v] + part : part;
            }
        }
        PLX_UNROLL for (int v = 0; v < VECTORS; v++) sums[v] = total[v];
    }
}

static void add_selected(const plx_selection *job) {
    vf tables[GROUPS][16][VECTORS];
    for (size_t g = 0; g < GROUPS; g++)
        if (4 * g < job->depth)
            tabulate(job, g, tables[g]);
        else
            memset(tables[g][0], 0, sizeof tables[g][0]);
    if (job->adds)
        select_rows(job, (const char *)tables, true);
    else
        select_rows(job, (const char *)tables, false);
}

#define LANE(i) (i)

/* plx_gibbs_uniform for neighbouring units, in the four rows that share a counter. */
PLX_INLINE void draw_uniform(const plx_drawing *job, size_t row, size_t unit, bool second,
                             vf to[4]) {
    plx_philox_words start =
        plx_gibbs_counter(job->step->round, (uint32_t)row, (uint32_t)unit, second);
    vbits none = {0}, c[4] = {(vbits){VF_EACH(LANE)} + start.at[0], none + start.at[1],
                              none + start.at[2], none + start.at[3]};
    uint32_t low = (uint32_t)job->seed, high = (uint32_t)(job->seed >> 32);
    PLX_UNROLL for (int i = 0; i < PLX_PHILOX_ROUNDS;
                    i++, low += PLX_PHILOX_LOW_STEP, high += PLX_PHILOX_HIGH_STEP) {
        vbits p_low, p = vbits_multiply(c[0], PLX_PHILOX_FIRST, &p_low);
        vbits q_low, q = vbits_multiply(c[2], PLX_PHILOX_SECOND, &q_low);
        c[0] = q ^ c[1] ^ low, c[1] = q_low, c[2] = p ^ c[3] ^ high, c[3] = p_low;
    }
    PLX_UNROLL for (int n = 0; n < 4; n++) to[n] =
        __builtin_convertvector((vmask)(c[n] >> 8), vf) * 0x1p-24f;
}

PLX_INLINE vmask real_units(const plx_strip *to, size_t j) {
    return (vmask){VF_EACH(LANE)} + (int32_t)j < (int32_t)to->n_units;
}

/* Notes which of a row's units from j on are on. `column` gathers them for 32 rows. */
PLX_INLINE void note_states(const plx_strip *to, size_t i, size_t j, vmask on, vmask *column) {
    to->words[i] = (j ? to->words[i] : 0) | vf_bits(on) << j;
    if (!to->columns) return;
    *column = (i % 32 ? *column : (vmask){0}) | (on & (int32_t)(1u << i % 32));
    if (i % 32 == 31 || i + 1 == to->n_rows)
        memcpy(to->columns + i / 32 * to->column_stride + j, column, sizeof *column);
}

PLX_INLINE void draw_with(const plx_drawing *given, const float *sums, const plx_strip *strip,
                          const plx_sigmoid sigmoid) {
    const plx_drawing job = *given;
    const plx_half_step step = *job.step;
    const plx_strip to = *strip;
    for (size_t j = 0; j < WIDTH; j += VF_LANES) {
        size_t unit = to.first_unit + j,
               count = j < to.n_units ? plx_min(to.n_units - j, VF_LANES) : 0;
        vf bias = vf_load_part(job.biases + unit, count), first[4] = {0}, second[4] = {0};
        vf shift =
            job.base ? (1.0f - step.gain) * vf_load_part(job.base + unit, count) : vf_set(0.0f);
        vmask is_real = real_units(&to, j), column = {0};
        for (size_t i = 0, row = job.first_row; i < to.n_rows; i++, row++) {
            if (step.draws && (!i || row % 4 == 0)) {
                draw_uniform(&job, row, unit, false, first);
                if (sigmoid == PLX_NO_SIGMOID) draw_uniform(&job, row, unit, true, second);
            }
            vf field = vf_load(sums + i * WIDTH + j) + bias;
            vf mean = plx_unit_mean(sigmoid, step.gain * field + shift, job.table), state = mean;
            vmask on = (first[row % 4] < mean) & is_real;
            if (sigmoid != PLX_NO_SIGMOID)
                state = vf_choose(on, 1.0f, 0.0f);
            else if (step.draws)
                state += plx_normal(first[row % 4], second[row % 4]);
            vf kept = step.kept == PLX_KEEP_MEANS    ? mean
                      : step.kept == PLX_KEEP_STATES ? state
                                                     : field;
            if (job.clamps) {
                vf clamp = vf_load(job.clamps + i * to.stride + j);
                kept = vf_select(clamp >= -INFINITY, clamp, kept);
            }
            vf_store(to.values + i * to.stride + j, vf_select(is_real, kept, vf_set(0.0f)));
            if (step.draws) note_states(&to, i, j, on, &column);
        }
    }
}

static void draw(const plx_drawing *job, const float *sums, const plx_strip *to) {
    if (job->sigmoid == PLX_SIGMOID_NATIVE)
        draw_with(job, sums, to, PLX_SIGMOID_NATIVE);
    else
        draw_with(job, sums, to, job->sigmoid);
}

static bool pack(const float *rows, size_t width, const plx_strip *strip) {
    const plx_strip to = *strip;
    vmask strays = {0};
    for (size_t j = 0; j < WIDTH; j += VF_LANES) {
        size_t count = j < to.n_units ? plx_min(to.n_units - j, VF_LANES) : 0;
        vmask column = {0};
        for (size_t i = 0; i < to.n_rows; i++) {
            vf x = vf_load_part(rows + i * width + (count ? j : 0), count);
            vf_store(to.values + i * to.stride + j, x);
            strays |= (x != 0.0f) & (x != 1.0f);
            note_states(&to, i, j, x == 1.0f, &column);
        }
    }
    return !vf_bits(strays);
}

static void step(size_t n_rows, const float *gradient, size_t gradient_stride, float *weights,
                 float *velocity, plx_gibbs_rates rates) {
    for (size_t i = 0; i < n_rows; i++)
        PLX_UNROLL for (size_t j = 0; j < PLX_PANEL; j += VF_LANES) {
            size_t at = i * PLX_PANEL + j;
            vf d = velocity ? vf_load(velocity + at) : vf_set(0.0f);
            vf g = vf_load(gradient + i * gradient_stride + j);
            vf_store(weights + at, plx_gibbs_step(vf_load(weights + at), g, &d, rates));
            if (velocity) vf_store(velocity + at, d);
        }
}

static void add_rows(size_t n_rows, const float *rows, size_t stride, float scale, float *sums) {
    vf totals[VECTORS] = {0};
    for (size_t i = 0; i < n_rows; i++)
        PLX_UNROLL for (int v = 0; v < VECTORS; v++) totals[v] +=
            vf_load(rows + i * stride + v * VF_LANES);
    PLX_UNROLL for (int v = 0; v < VECTORS; v++)
        vf_store(sums + v * VF_LANES, vf_load(sums + v * VF_LANES) + scale * totals[v]);
}

/* Each term is log(1 + y), with y = sigmoid(gain x) (e^(rise x) - 1). The lanes multiply their
 * factors as (1 + a)(1 + y) - 1, which keeps small terms exact, and few logarithms are left. */
static double softplus_rise(size_t count, const float *x, float gain, float rise) {
    enum { FACTORS = 8 };
    double sum = 0;
    for (size_t i = 0; i < count;) {
        vf excess = vf_set(0.0f);
        for (int n = 0; n < FACTORS && i < count; n++, i += VF_LANES) {
            vf field = vf_load_part(x + i, plx_min(count - i, VF_LANES)), power;
            vf rest = vf_exp_parts(vf_clip(rise * field, -88.0f, 88.0f), &power);
            vf y = vf_logistic(gain * field) * vf_fma(rest, power, power - 1.0f);
            excess += vf_fma(excess, y, y);
        }
        double product = 1;
        for (int lane = 0; lane < VF_LANES; lane++) product *= 1.0 + excess[lane];
        sum += log(product);
    }
    return sum;
}

const plx_gibbs_kernels PLX_ISA_NAME(plx_gibbs_kernels) = {add_selected, draw,     pack,
                                                           step,         add_rows, softplus_rise};
