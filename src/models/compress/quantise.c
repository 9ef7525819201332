/* Float layers to integers, one after another. A unit's weights get the step that makes its
 * rescaling a shift. They are then trained on the quantised values that they will really get, by
 * coordinate descent among the integers, to give the float layer's sums. */
#include "models/compress/compress.h"
#include "runtime/float_mode.h"
#include "runtime/pool.h"

/* The rows after N_LEARNED judge whether the training has helped. */
enum { N_ROWS = 4096, N_LEARNED = 3072, N_SWEEPS = 2, MAX_WEIGHT = 127, MAX_BIAS = 1 << 29 };

/* A value on all rows: in the float net, and as a level. */
typedef struct value {
    float *exact, *level;
    plx_levels levels;
    float mean, energy; /* of the learned rows' levels: their mean, and their squares about it */
} value;

/* Its sum z becomes clamp(round((z - low) / step), 0, top). */
typedef struct unit {
    double low, step, weight_step;
    int32_t bias, shift, top, offset;
    int8_t *weights;
    bool has_learned;
} unit;

typedef struct quantiser {
    const plx_lowered *net;
    plx_field *targets;
    value *values;
    float *residuals; /* a row for each worker */
    plx_pool *pool;
    int logit_bits;
    size_t n_learned, n_units;
    /* The layer at hand. */
    const plx_float_layer *layer;
    unit *units;
    bool has_table;
    uint16_t table[PLX_SEGMENTS + 1];
    plx_arena owned;
} quantiser;

static void add_scaled(float *restrict y, const float *restrict x, float factor) {
    for (size_t i = 0; i < N_ROWS; i++) y[i] += factor * x[i];
}

static float dot(const float *x, const float *y, size_t count) {
    float sums[16] = {0}, sum = 0;
    for (size_t i = 0; i < count; i += 16)
        for (size_t k = 0; k < 16; k++) sums[k] += x[i + k] * y[i + k];
    for (size_t k = 0; k < 16; k++) sum += sums[k];
    return sum;
}

static double mean_of(const float *x) {
    double sum = 0;
    for (size_t i = 0; i < N_LEARNED; i++) sum += x[i];
    return sum / N_LEARNED;
}

static void measure(value *v) {
    v->mean = (float)mean_of(v->level);
    v->energy = fmaxf(dot(v->level, v->level, N_LEARNED) - N_LEARNED * v->mean * v->mean, 0);
}

static const value *source_of(const quantiser *q, size_t s) {
    return &q->values[plx_source_place(&q->layer->shape, s)];
}

static value *value_of(const quantiser *q, size_t t) { return &q->values[q->layer->shape.to + t]; }

/* What one level of a source adds to a unit's sum. */
static double weight_at(const quantiser *q, size_t t, size_t s) {
    return (double)q->layer->weights[t * plx_count_sources(&q->layer->shape) + s] *
           source_of(q, s)->levels.step;
}

static void sum_exactly(void *context, size_t t, size_t worker) {
    const quantiser *q = context;
    size_t n = plx_count_sources(&q->layer->shape);
    float *sums = value_of(q, t)->exact;
    double largest = 0, constant = q->layer->biases[t];
    (void)worker;
    for (size_t i = 0; i < N_ROWS; i++) sums[i] = q->layer->biases[t];
    for (size_t s = 0; s < n; s++) {
        if (q->layer->weights[t * n + s] != 0)
            add_scaled(sums, source_of(q, s)->exact, q->layer->weights[t * n + s]);
        size_t partner = plx_partner_of(&q->layer->shape, s);
        largest = fmax(largest, fabs(weight_at(q, t, s)));
        if (partner < s)
            largest = fmax(largest, fabs(weight_at(q, t, s) + weight_at(q, t, partner)));
        constant += (double)q->layer->weights[t * n + s] * source_of(q, s)->levels.zero;
    }
    q->units[t].weight_step =
        fmax(largest / MAX_WEIGHT, fmax(fabs(constant) * 4 / MAX_BIAS, 1e-30));
}

/* The weights' step becomes the least that is the unit's over a power of two. */
static void set_step(unit *u, double step) {
    u->step = step;
    u->shift = (int32_t)fmin(fmax(floor(log2(step / u->weight_step)), 0), 20);
    u->weight_step = ldexp(step, -u->shift);
}

static void extend(const float *x, double *min, double *max) {
    for (size_t i = 0; i < N_ROWS; i++) {
        if (x[i] < *min) *min = x[i];
        if (x[i] > *max) *max = x[i];
    }
}

/* The next power of two costs the levels or the weights at most half a bit. */
static void plan_relu(const quantiser *q, size_t t) {
    unit *u = &q->units[t];
    double min = INFINITY, max = 0;
    extend(value_of(q, t)->exact, &min, &max);
    double step = 1.1 * fmax(max, (max - min) / 8) / UINT8_MAX;
    set_step(u, fmax(step, ldexp(u->weight_step,
                                 (int)fmax(round(log2(fmax(step / u->weight_step, 1))), 0)) *
                               1.000001));
    u->top = UINT8_MAX;
    value_of(q, t)->levels = (plx_levels){0, (float)u->step};
}

/* A classifier's logistic outputs are made to sum to 1, which is a softmax of their logarithms. */
static bool gives_logits(const quantiser *q) {
    return q->layer->shape.is_last && q->net->has_softmax;
}

static double activate(const quantiser *q, double x) {
    float slope, y = plx_act_apply(q->layer->activation, (float)x, 0, &slope);
    y = plx_act_apply(q->layer->outer, y, 0, &slope);
    return gives_logits(q) ? logf(fmaxf(y, 1.0f / PLX_CERTAIN)) : y;
}

/* The sums' range, less the ends where the function is flat. */
static void find_span(const quantiser *q, double *low, double *high) {
    double min = INFINITY, max = -INFINITY, least = INFINITY, most = -INFINITY;
    for (size_t t = 0; t < q->layer->shape.n_to; t++) extend(value_of(q, t)->exact, &min, &max);
    double margin = fmax((max - min) / 16, 1e-3), stride = (max - min + 2 * margin) / 1024;
    *low = min - margin;
    *high = max + margin;
    for (int i = 0; i <= 1024; i++) {
        double y = activate(q, *low + i * stride);
        least = fmin(least, y);
        most = fmax(most, y);
    }
    double flat = (most - least) / (q->layer->shape.is_last ? 4096 : 1024);
    double first = activate(q, *low), last = activate(q, *high);
    while (*low + 2 * stride < *high && fabs(activate(q, *low + stride) - first) < flat)
        *low += stride;
    while (*low + 2 * stride < *high && fabs(activate(q, *high - stride) - last) < flat)
        *high -= stride;
}

/* One table serves the layer. It has a knot at 0, and its knots make up for the chords' sag. */
static void plan_table(quantiser *q) {
    const plx_int8_layer *shape = &q->layer->shape;
    double low, high, knots[PLX_SEGMENTS + 1], min = INFINITY, max = -INFINITY;
    find_span(q, &low, &high);
    double width = (high - low) / (PLX_SEGMENTS - 1);
    for (size_t t = 0; t < shape->n_to; t++) width = fmax(width, 64 * q->units[t].weight_step);
    low = floor(low / width) * width;
    bool has_kink = q->layer->activation == PLX_ACT_leaky_relu;
    for (int i = 0; i <= PLX_SEGMENTS; i++) {
        double x = low + i * width, y = activate(q, x);
        bool is_end = !i || i == PLX_SEGMENTS || has_kink;
        knots[i] =
            is_end ? y : y - (activate(q, x - width / 2) - 2 * y + activate(q, x + width / 2)) / 3;
        knots[i] =
            fmin(fmax(knots[i], fmin(y, fmin(activate(q, x - width), activate(q, x + width)))),
                 fmax(y, fmax(activate(q, x - width), activate(q, x + width))));
        min = fmin(min, knots[i]);
        max = fmax(max, knots[i]);
    }
    double range = fmax(max - min, 1e-6),
           step = shape->is_last ? exp2(ceil(log2(range / (PLX_MAX_TABLE_ENTRY - 1))))
                                 : range / (UINT8_MAX * 128);
    if (gives_logits(q)) step = ldexp(M_LN2, -(q->logit_bits = 10));
    double zero = shape->is_last ? floor(min / step) * step : min - 64 * step;
    for (int i = 0; i <= PLX_SEGMENTS; i++)
        q->table[i] = (uint16_t)lround((knots[i] - zero) / step);
    for (size_t t = 0; t < shape->n_to; t++) {
        unit *u = &q->units[t];
        set_step(u, width / 64);
        u->low = low;
        u->top = PLX_TABLE_TOP;
        value_of(q, t)->levels = (plx_levels){(float)min, (float)(128 * step)};
        if (!shape->is_last) continue;
        u->offset = (int32_t)fmin(fmax(zero / step, -0x1p30), 0x1p30);
        if (!gives_logits(q)) q->targets[t].scale /= step;
    }
}

/* An output with this step reaches as far as any row could take it, within low..high. */
static void plan_output(const quantiser *q, size_t t, double step, double phase, double low,
                        double high) {
    unit *u = &q->units[t];
    size_t n = plx_count_sources(&q->layer->shape);
    double min = q->layer->biases[t], max = min;
    set_step(u, step);
    for (size_t s = 0; s < n; s++) {
        double constant = (double)q->layer->weights[t * n + s] * source_of(q, s)->levels.zero;
        min += constant + UINT8_MAX * fmin(weight_at(q, t, s), 0);
        max += constant + UINT8_MAX * fmax(weight_at(q, t, s), 0);
    }
    double first = ceil(fmin(fmax(min - step, low), high) / step + phase - 1e-6);
    double last = floor(fmin(fmax(max + step, low), high) / step + phase + 1e-6);
    u->low = (first - phase) * step;
    u->offset = (int32_t)fmin(fmax(first, -0x1p30), 0x1p30);
    u->top = (int32_t)fmin(fmax(last - first, 0), 0x1p30 - 1);
}

/* Each target is counted in a power of ten of its own units. */
static void plan_values(const quantiser *q) {
    double low, high;
    plx_is_clamp(q->layer->activation, &low, &high);
    for (size_t t = 0; t < q->layer->shape.n_to; t++) {
        plx_field *target = &q->targets[t];
        double size = fabs(target->scale), sign = copysign(1, target->scale);
        double scale = pow(10, floor(log10(size / fmax(q->units[t].weight_step, 1e-7)))),
               center = target->center;
        double origin =
            fabs(center * scale) > 0x1p22 ? round(center * scale / 1e4) * 1e4 / scale : 0;
        plan_output(q, t, size / scale, sign * (center - origin) * scale, low, high);
        target->center = origin;
        target->scale = sign * scale;
    }
}

static plx_status plan_logits(quantiser *q, plx_error *err) {
    double coarsest = 0;
    for (size_t t = 0; t < q->layer->shape.n_to; t++)
        coarsest = fmax(coarsest, q->units[t].weight_step);
    q->logit_bits = (int)fmin(floor(log2(M_LN2 / coarsest)), PLX_MAX_LOGIT_BITS);
    if (q->logit_bits < 0)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "its output weights are too large");
    for (size_t t = 0; t < q->layer->shape.n_to; t++)
        plan_output(q, t, ldexp(M_LN2, -q->logit_bits), 0, -INFINITY, INFINITY);
    return PLX_OK;
}

static double held_out_error(const float *residuals) {
    double mean = mean_of(residuals), sum = 0;
    for (size_t i = N_LEARNED; i < N_ROWS; i++)
        sum += (residuals[i] - mean) * (residuals[i] - mean);
    return sum;
}

/* The nearest weight that is allowed beside its partner. */
static int8_t limit(const quantiser *q, const unit *u, size_t s, double weight) {
    size_t partner = plx_partner_of(&q->layer->shape, s);
    double other = partner == SIZE_MAX ? 0 : u->weights[partner];
    return (int8_t)fmin(fmax(round(weight), fmax(-MAX_WEIGHT, -PLX_MAX_PAIR - other)),
                        fmin(MAX_WEIGHT, PLX_MAX_PAIR - other));
}

/* The bias takes the residuals' mean. A ridge holds each weight near the float one. */
static void descend(const quantiser *q, size_t t, float *residuals) {
    const unit *u = &q->units[t];
    double mean = mean_of(residuals),
           ridge = 4 * held_out_error(residuals) / (N_ROWS - N_LEARNED) + 1e-3;
    for (int sweep = 0; sweep < N_SWEEPS; sweep++)
        for (size_t s = 0; s < plx_count_sources(&q->layer->shape); s++) {
            const value *x = source_of(q, s);
            double exact = weight_at(q, t, s) / u->weight_step;
            if (exact == 0) continue;
            double pull = dot(x->level, residuals, N_LEARNED) - N_LEARNED * mean * x->mean +
                          ridge * (exact - u->weights[s]);
            int8_t next = limit(q, u, s, u->weights[s] + pull / (x->energy + ridge));
            double change = next - u->weights[s];
            if (change == 0) continue;
            add_scaled(residuals, x->level, (float)-change);
            mean -= change * x->mean;
            u->weights[s] = next;
        }
}

/* The residuals are what the integer sums lack of the float ones, in steps of the weights. */
static void round_weights(const quantiser *q, size_t t, float *residuals) {
    const unit *u = &q->units[t];
    memset(u->weights, 0, plx_count_sources(&q->layer->shape));
    for (size_t i = 0; i < N_ROWS; i++)
        residuals[i] = (float)((value_of(q, t)->exact[i] - u->low) / u->weight_step);
    for (size_t s = 0; s < plx_count_sources(&q->layer->shape); s++) {
        u->weights[s] = limit(q, u, s, weight_at(q, t, s) / u->weight_step);
        if (u->weights[s]) add_scaled(residuals, source_of(q, s)->level, (float)-u->weights[s]);
    }
}

static void fit_unit(void *context, size_t t, size_t worker) {
    const quantiser *q = context;
    unit *u = &q->units[t];
    value *y = value_of(q, t);
    float *residuals = q->residuals + worker * N_ROWS;
    round_weights(q, t, residuals);
    double rounded = held_out_error(residuals);
    descend(q, t, residuals);
    u->has_learned = held_out_error(residuals) < rounded;
    if (!u->has_learned) round_weights(q, t, residuals);
    double bias = round(mean_of(residuals) + (ldexp(1, u->shift) - 1) / 2);
    u->bias = (int32_t)fmin(fmax(bias, -2.0 * MAX_BIAS), 2.0 * MAX_BIAS);
    for (size_t i = 0; !q->layer->shape.is_last && i < N_ROWS; i++) {
        double sum = (y->exact[i] - u->low) / u->weight_step - residuals[i] + u->bias;
        int32_t level = (int32_t)(sum > 0 ? sum < 0x1p30 ? sum + 0.5 : 0x1p30 : 0) >> u->shift;
        level = level > u->top ? u->top : level;
        const uint16_t *knot = q->table + (q->has_table ? level >> 6 : 0);
        y->level[i] =
            (float)(q->has_table ? (knot[0] * (64 - (level & 63)) + knot[1] * (level & 63)) >> 13
                                 : level);
        y->exact[i] = (float)activate(q, y->exact[i]);
    }
    measure(y);
}

static void put_layer(const quantiser *q, plx_bytes *program) {
    const plx_int8_layer *shape = &q->layer->shape;
    const size_t head[] = {shape->n_shared, shape->from, shape->n_from, shape->to, shape->n_to};
    for (size_t i = 0; i < PLX_COUNT_OF(head); i++) plx_bytes_put(program, (int64_t)head[i], 2);
    plx_bytes_put(program, q->has_table, 1);
    for (size_t i = 0; q->has_table && i <= PLX_SEGMENTS; i++)
        plx_bytes_put(program, q->table[i], 2);
    for (size_t t = 0; t < shape->n_to; t++) {
        for (size_t s = 0; t % PLX_BLOCK == 0 && s < plx_count_sources(shape); s++)
            for (size_t k = t; k < t + PLX_BLOCK; k++)
                plx_bytes_put(program, k < shape->n_to ? q->units[k].weights[s] : 0, 1);
        plx_bytes_put(program, q->units[t].bias, 4);
        plx_bytes_put(program, q->units[t].shift, 1);
        if (!shape->is_last) continue;
        plx_bytes_put(program, q->units[t].top, 4);
        plx_bytes_put(program, q->units[t].offset, 4);
    }
}

static plx_status add_layer(quantiser *q, const plx_float_layer *layer, plx_bytes *program,
                            plx_error *err) {
    const plx_int8_layer *shape = &layer->shape;
    q->layer = layer;
    q->has_table = plx_needs_table(layer);
    q->units = plx_arena_alloc(&q->owned, shape->n_to, sizeof *q->units);
    int8_t *weights = plx_arena_alloc(&q->owned, shape->n_to, plx_count_sources(shape) + 1);
    if (q->owned.failed) return plx_fail_memory(err);
    for (size_t t = 0; t < shape->n_to; t++)
        q->units[t].weights = weights + t * plx_count_sources(shape);
    plx_parallel_for(q->pool, shape->n_to, sum_exactly, q);
    for (size_t t = 0; t < shape->n_to; t++)
        if (!isfinite(dot(value_of(q, t)->exact, value_of(q, t)->exact, N_ROWS)))
            return plx_fail(err, PLX_ERR_UNSUPPORTED, "its sums are not finite");
    if (q->has_table)
        plan_table(q);
    else if (gives_logits(q))
        PLX_TRY(plan_logits(q, err));
    else if (shape->is_last)
        plan_values(q);
    for (size_t t = 0; !q->has_table && !shape->is_last && t < shape->n_to; t++) plan_relu(q, t);
    plx_parallel_for(q->pool, shape->n_to, fit_unit, q);
    for (size_t t = 0; t < shape->n_to; t++) q->n_learned += q->units[t].has_learned;
    q->n_units += shape->n_to;
    put_layer(q, program);
    return PLX_OK;
}

/* The float layers read these levels themselves. Every fourth row is dealt to the judges. */
static plx_status take_rows(quantiser *q, const plx_front *front, const plx_sample *sample,
                            uint64_t seed, plx_error *err) {
    const plx_lowered *net = q->net;
    size_t n_encoded = front->n_values + net->n_tables;
    size_t n_values = net->n_values + net->layers[net->n_layers - 1].shape.n_to;
    q->values = plx_arena_alloc(&q->owned, n_values, sizeof *q->values);
    q->residuals = plx_arena_alloc(&q->owned, plx_pool_workers(q->pool), N_ROWS * sizeof(float));
    float *next = plx_arena_alloc(&q->owned, 2 * n_values - n_encoded, N_ROWS * sizeof(float));
    double *row = plx_arena_alloc(&q->owned, front->n_columns, sizeof *row);
    if (q->owned.failed) return plx_fail_memory(err);
    for (size_t i = 0; i < n_values; i++, next += N_ROWS) {
        q->values[i] = (value){.exact = next, .levels = {0, 1}};
        q->values[i].level = next += i < n_encoded ? 0 : N_ROWS;
    }
    for (size_t r = 0; r < N_ROWS; r++) {
        plx_sample_row(sample, seed, r < N_LEARNED ? r + r / 3 : 4 * (r - N_LEARNED) + 3, row);
        plx_front_encode(front, row);
        for (size_t i = 0; i < front->n_values; i++) q->values[i].level[r] = front->values[i];
        for (size_t i = 0; i < net->n_tables; i++)
            q->values[front->n_values + i].level[r] =
                net->tables[i].levels[front->values[net->tables[i].source]];
    }
    for (size_t i = 0; i < n_encoded; i++) measure(&q->values[i]);
    return PLX_OK;
}

static void put_front(plx_bytes *program, const plx_lowered *net, const plx_front *front) {
    plx_bytes_put(program, (int64_t)net->n_layers, 2);
    plx_bytes_put(program,
                  net->has_softmax ? (int64_t)net->layers[net->n_layers - 1].shape.n_to : 0, 2);
    plx_bytes_put(program, 0, 1);
    for (size_t i = 0; i + 2 < front->steps.count; i++)
        plx_bytes_put(program, front->steps.at[i], 1);
    plx_bytes_put(program, (int64_t)net->n_tables, 2);
    for (const plx_byte_table *table = net->tables; table < net->tables + net->n_tables; table++) {
        plx_bytes_put(program, (int64_t)table->source, 2);
        for (int i = 0; i < PLX_LEVELS; i++) plx_bytes_put(program, table->levels[i], 1);
    }
}

plx_status plx_quantise(plx_bytes *program, const plx_lowered *net, const plx_front *front,
                        const plx_sample *sample, plx_field *targets,
                        const plx_compress_options *options, plx_error *err) {
    quantiser q = {.net = net, .targets = targets};
    PLX_TRY(plx_pool_create(&q.pool, options->threads, err));
    plx_float_mode callers = plx_flush_denormals();
    plx_status status = take_rows(&q, front, sample, options->seed, err);
    put_front(program, net, front);
    for (size_t n = 0; status == PLX_OK && n < net->n_layers; n++)
        status = add_layer(&q, &net->layers[n], program, err);
    plx_float_mode_set(callers);
    plx_pool_destroy(q.pool);
    plx_arena_free(&q.owned);
    PLX_TRY(status);
    if (program->failed) return plx_fail_memory(err);
    program->at[PLX_PROGRAM_HEAD - 1] = (uint8_t)q.logit_bits;
    plx_tell(&options->listener, PLX_NOTE, "int8: further training improved %zu of %zu units",
             q.n_learned, q.n_units);
    return PLX_OK;
}
