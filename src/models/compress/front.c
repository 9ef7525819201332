/* From a row of integers to bytes. Each column gets a decimal scale, and a step of the program
 * that follows what the pipeline makes of it. */
#include "models/compress/compress.h"

/* The data stays within MAX_CODE, so that floats round it rightly and curves have room beyond. */
enum { MAX_CODE = 1 << 21, MAX_END = 1 << 24, MAX_SEGMENTS = 255, MAX_UNITS = 3 };
enum { DAY = 86400, WEEK = 7 * DAY, WHOLE_TURN = 1 << 16 };
enum { MAX_WIDTH = 3 + PLX_N_CYCLES * PLX_UNITS_A_CYCLE };

typedef struct column {
    plx_front *front;
    plx_field source; /* with its units from 0 on */
    size_t first;     /* where they really start */
    plx_field *integer;
    const double *sorted;
    size_t count;
    double tolerance;
    size_t last_head; /* in the program */
} column;

/* Some neighbouring units as functions of an integer, from `low` to `high`. */
typedef struct curve {
    const column *column;
    bool is_cycle;
    size_t first, n;
    double low, high;
    plx_levels levels[MAX_UNITS];
} curve;

static double code_of(const column *c, double value) {
    return plx_encode_integer(c->integer, value);
}
static double value_of(const column *c, double code) {
    return code / c->integer->scale + c->integer->center;
}

static void put_head(column *c, unsigned kind, size_t n) {
    c->last_head = c->front->steps.count;
    plx_bytes_put(&c->front->steps, kind | n << 3, 1);
}

static void add_value(const column *c, size_t unit, plx_levels levels) {
    c->front->places[c->first + unit] = (uint32_t)c->front->n_values;
    c->front->levels[c->front->n_values++] = levels;
}

static double level_of(plx_levels levels, double value) {
    return levels.step == 0 ? 0 : fmin(fmax((value - levels.zero) / levels.step, 0), UINT8_MAX);
}

static void add_category(column *c) {
    const plx_field *f = &c->source;
    double missing = plx_category_of_number(f, NAN);
    put_head(c, PLX_CATEGORY, 0);
    plx_bytes_put(&c->front->steps, (int64_t)f->n_units, 2);
    plx_bytes_put(&c->front->steps,
                  missing >= 0 ? (int64_t)plx_unit_of_category(f, (size_t)missing) : UINT16_MAX, 2);
    for (size_t u = 0; u < f->n_units; u++) add_value(c, u, (plx_levels){0, 1.0f / PLX_ON});
}

/* The mean change that rounding makes to the last unit, as a share of its range. */
static double rounding_error(const column *c) {
    size_t unit = c->source.has_rank, stride = plx_ceil_div(c->count, 512), n = 0;
    float a[MAX_WIDTH], b[MAX_WIDTH];
    double sum = 0;
    for (size_t i = 0; i < c->count; i += stride, n++) {
        plx_encode_value(&c->source, c->sorted[i], a);
        plx_encode_value(&c->source, value_of(c, code_of(c, c->sorted[i])), b);
        sum += fabs((double)a[unit] - b[unit]);
    }
    plx_encode_value(&c->source, c->sorted[c->count / 1000], a);
    plx_encode_value(&c->source, c->sorted[c->count - 1 - c->count / 1000], b);
    return sum == 0 ? 0 : sum / (double)n / fabs((double)a[unit] - b[unit]);
}

/* The fewest decimals that lose nothing, and an origin only where the integers would be too large.
 */
static void choose_scale(column *c) {
    double min = c->sorted[0], max = c->sorted[c->count - 1], median = c->sorted[c->count / 2];
    double range = max > min ? max - min : fmax(fabs(min), 1);
    int last = (int)fmin(floor(log10(MAX_CODE / range)), 300);
    for (int k = (int)fmin(fmax(floor(-log10(range)), 0), last); k <= last; k++) {
        double scale = c->integer->scale = pow(10, k), step = pow(10, floor(log10(range)));
        bool is_far = fmax(fabs(min), fabs(max)) * scale > MAX_CODE;
        c->integer->center = is_far ? round(median / step) * step : 0;
        if (rounding_error(c) < 1e-4) break;
    }
}

/* Days, unless the hour counts. */
static void choose_date_scale(column *c) {
    double min = c->sorted[0], max = c->sorted[c->count - 1];
    bool has_hours = c->source.cycles >> (PLX_N_CYCLES - 1) || max - min < 100.0 * DAY;
    c->integer->center = floor((min + max) / 2 / WEEK) * WEEK;
    c->integer->scale = 1.0 / (!has_hours ? DAY : max - min < 60.0 * MAX_END ? 60 : 3600);
}

/* 256 levels over a power of two, with the median in the middle of one. Beyond a thousandth of the
 * rows, a wider range would cost the others more than saturation costs those. */
static void add_linear(column *c) {
    size_t tail = c->count / 1000;
    double min = code_of(c, c->sorted[0]), max = code_of(c, c->sorted[c->count - 1]);
    double a = code_of(c, c->sorted[tail]), b = code_of(c, c->sorted[c->count - 1 - tail]);
    double low = b > a ? fmax(min, a - (b - a) / 2) : min,
           high = b > a ? fmin(max, b + (b - a) / 2) : max;
    bool is_count = c->sorted[0] == 0 && c->integer->scale == 1 && high < PLX_LEVELS;
    int shift = (int)fmin(ceil(log2(is_count ? fmax(high + 1, 2) : 1.1 * (high - low) + 3)), 23);
    double level = ldexp(1, shift - 8), median = code_of(c, c->sorted[c->count / 2]);
    double start = c->sorted[0] == 0 ? low : (low + high - ldexp(1, shift)) / 2,
           step = fmax(level, 1);
    start = median - ceil((median - start) / step) * step;
    plx_levels levels = {plx_encode_number(&c->source, value_of(c, start)),
                         (float)(level / c->integer->scale * c->source.scale)};
    put_head(c, PLX_LINEAR, 0);
    plx_bytes_put(&c->front->steps, (int64_t)(start - floor(level / 2)), 4);
    plx_bytes_put(&c->front->steps, shift, 1);
    plx_bytes_put(&c->front->steps, lround(level_of(levels, plx_encode_number(&c->source, NAN))),
                  1);
    add_value(c, 0, levels);
}

/* NaN is a missing value. */
static void evaluate(const curve *k, double code, double *levels) {
    float units[MAX_WIDTH];
    if (k->is_cycle) /* any cycle has the units of the hour's */
        plx_encode_cycles(1u << (PLX_N_CYCLES - 1),
                          code >= WHOLE_TURN ? DAY - 1 : code * DAY / WHOLE_TURN, units);
    else
        plx_encode_value(&k->column->source, value_of(k->column, code), units);
    for (size_t u = 0; u < k->n; u++) levels[u] = level_of(k->levels[u], units[u]);
}

/* It is tried at even steps, and at the pipeline's knots. Beyond the data it may be looser. */
static bool fits(const curve *k, double start, double length, double tolerance) {
    enum { N_PROBES = 8 };
    const column *c = k->column;
    double from[MAX_UNITS], to[MAX_UNITS], exact[MAX_UNITS];
    evaluate(k, start, from);
    evaluate(k, start + length, to);
    for (size_t i = 0; i < N_PROBES + (k->is_cycle ? 0 : c->source.n_knots); i++) {
        double code = i < N_PROBES ? start + floor(length * (double)i / N_PROBES)
                                   : code_of(c, c->source.knots[i - N_PROBES].value);
        if (code <= start || code >= start + length) continue;
        bool is_beyond = !k->is_cycle && (code < code_of(c, c->sorted[0]) ||
                                          code > code_of(c, c->sorted[c->count - 1]));
        evaluate(k, code, exact);
        for (size_t u = 0; u < k->n; u++)
            if (fabs(from[u] + (to[u] - from[u]) * (code - start) / length - exact[u]) >
                tolerance * (is_beyond ? 3 : 1))
                return false;
    }
    return true;
}

/* Each is the longest that fits. It fails if there would be too many. */
static bool cut_segments(const curve *k, double tolerance, uint8_t *shifts, size_t *count) {
    double start = k->low;
    for (*count = 0; *count < MAX_SEGMENTS && start < k->high; ++*count) {
        int shift = (int)fmin(ceil(log2(k->high - start)), floor(log2(MAX_END - start)));
        while (shift && !fits(k, start, ldexp(1, shift), tolerance)) shift--;
        shifts[*count] = (uint8_t)shift;
        start += ldexp(1, shift);
    }
    return start >= k->high;
}

static void put_levels(const curve *k, double code) {
    double levels[MAX_UNITS];
    evaluate(k, code, levels);
    for (size_t u = 0; u < k->n; u++) plx_bytes_put(&k->column->front->steps, lround(levels[u]), 1);
}

static void put_curve(const curve *k) {
    plx_bytes *steps = &k->column->front->steps;
    uint8_t shifts[MAX_SEGMENTS];
    size_t count;
    double tolerance = k->column->tolerance, code = k->low;
    while (!cut_segments(k, tolerance, shifts, &count)) tolerance *= 2;
    plx_bytes_put(steps, (int64_t)k->low, 4);
    plx_bytes_put(steps, (int64_t)count, 1);
    put_levels(k, NAN);
    put_levels(k, code);
    for (size_t s = 0; s < count; s++) {
        plx_bytes_put(steps, shifts[s], 1);
        put_levels(k, code += ldexp(1, shifts[s]));
    }
    for (size_t u = 0; u < k->n; u++) add_value(k->column, k->first + u, k->levels[u]);
}

/* The z-score and the rank, which both rise. They go on for two deviations beyond the data. */
static void add_ranked(column *c) {
    const plx_field *f = &c->source;
    double min = c->sorted[0], max = c->sorted[c->count - 1];
    double margin = f->has_rank && f->scale != 0 ? 2 / fabs(f->scale) : 0;
    curve k = {.column = c,
               .n = 1 + f->has_rank,
               .low = fmax(code_of(c, min == 0 ? 0 : min - margin), -MAX_END),
               .high = code_of(c, max + margin)};
    float first[MAX_WIDTH] = {0}, last[MAX_WIDTH] = {0};
    plx_encode_value(f, value_of(c, k.low), first);
    plx_encode_value(f, value_of(c, k.high), last);
    for (size_t u = 0; u < k.n; u++)
        k.levels[u] = (plx_levels){first[u], (last[u] - first[u]) / UINT8_MAX};
    put_head(c, PLX_CURVE, k.n);
    put_curve(&k);
}

/* The phase wraps with the 32 bits of a product. Half a minute keeps midnight in its own day. */
static void add_cycle(column *c, const plx_cycle *cycle, size_t first) {
    const float wave = (float)M_SQRT2, ramp = sqrtf(3);
    double unit = rint(1 / c->integer->scale), step = ceil(cycle->step / unit);
    double start =
        (c->integer->center + cycle->offset + (cycle->step < DAY ? 30 : 0)) / cycle->period;
    uint32_t factor = (uint32_t)llround(ldexp(step * unit / cycle->period, 32));
    uint32_t addend =
        (uint32_t)llround(ldexp(start - floor(start), 32)) - (step > 1 ? factor << 20 : 0);
    put_head(c, PLX_CYCLE, PLX_UNITS_A_CYCLE);
    plx_bytes_put(&c->front->steps, (int64_t)step, 2);
    plx_bytes_put(&c->front->steps, factor, 4);
    plx_bytes_put(&c->front->steps, addend, 4);
    put_curve(&(curve){.column = c,
                       .is_cycle = true,
                       .first = first,
                       .n = PLX_UNITS_A_CYCLE,
                       .high = WHOLE_TURN,
                       .levels = {{-wave, 2 * wave / UINT8_MAX},
                                  {-wave, 2 * wave / UINT8_MAX},
                                  {-ramp, 2 * ramp / UINT8_MAX}}});
}

static void add_column(column *c) {
    const plx_field *f = &c->source;
    if (f->categories) {
        add_category(c);
    } else {
        (f->is_date ? choose_date_scale : choose_scale)(c);
        (f->is_squashed ? add_ranked : add_linear)(c);
    }
    for (size_t i = 0, first = 2; i < PLX_N_CYCLES; i++) {
        if (!(f->cycles >> i & 1)) continue;
        add_cycle(c, &plx_cycles[i], first);
        first += PLX_UNITS_A_CYCLE;
    }
    if (f->flags_missing) {
        put_head(c, PLX_FLAG, 0);
        add_value(c, f->width - 1, (plx_levels){0, 1.0f / PLX_ON});
    }
    if (!c->front->steps.failed) c->front->steps.at[c->last_head] |= PLX_NEXT_CELL;
}

plx_status plx_front_open(plx_front *front, const plx_sample *sample, double tolerance,
                          plx_error *err) {
    const plx_pipeline *pipeline = sample->pipeline;
    *front = (plx_front){.n_columns = pipeline->n_features};
    if (pipeline->n_encoded > PLX_MAX_VALUES)
        return plx_fail(err, PLX_ERR_LIMIT, "an int8 model has at most %d inputs and units",
                        PLX_MAX_VALUES);
    plx_arena *arena = &front->owned;
    front->fields = plx_arena_alloc(arena, front->n_columns, sizeof *front->fields);
    front->cells = plx_arena_alloc(arena, front->n_columns, sizeof *front->cells);
    front->places = plx_arena_alloc(arena, pipeline->n_encoded, sizeof *front->places);
    front->levels = plx_arena_alloc(arena, pipeline->n_encoded, sizeof *front->levels);
    front->values = plx_arena_alloc(arena, pipeline->n_encoded, 1);
    double *sorted = plx_arena_alloc(arena, PLX_MAX_SORTED, sizeof *sorted);
    if (arena->failed) return plx_fail_memory(err);
    plx_bytes_put(&front->steps, (int64_t)front->n_columns, 2);
    for (size_t i = 0; i < front->n_columns; i++) {
        const plx_field *f = &pipeline->features[i];
        column c = {.front = front,
                    .source = *f,
                    .first = f->first,
                    .integer = &front->fields[i],
                    .sorted = sorted,
                    .count = f->categories ? 0 : plx_sample_sort(sample, i, sorted),
                    .tolerance = tolerance};
        c.source.first = 0;
        *c.integer = *f;
        c.integer->is_integer = true;
        add_column(&c);
    }
    plx_bytes_put(&front->steps, 0, 2);
    return front->steps.failed ? plx_fail_memory(err) : PLX_OK;
}

void plx_front_close(plx_front *front) {
    free(front->steps.at);
    plx_arena_free(&front->owned);
    *front = (plx_front){0};
}

void plx_front_encode(const plx_front *front, const double *row) {
    for (size_t c = 0; c < front->n_columns; c++)
        front->cells[c] = (int32_t)plx_encode_integer(&front->fields[c], row[c]);
    plx_encode(front->steps.at, front->cells, front->values);
}
