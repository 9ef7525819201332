/* TACOMA adds a layer at a time. A competitive map parts the input space into regions, and each
 * region with much error gets a unit under a Gaussian window. The layer then climbs
 *
 *     F = (sum of the units' scores) / (INDEPENDENCE + sum over pairs of |correlation|). */
#include "train/cascade/cascade.h"

#define INDEPENDENCE 0.7f

typedef struct layer {
    plx_cascade *all;
    size_t n_inputs;
    plx_unit_bank bank;
    plx_window *windows; /* unit by input */
    float *shades;       /* each unit's window, by pattern */
    float *standard;     /* each unit's values, with mean 0 and length 1 */
    float *lengths, *correlations;
} layer;

static const float *inputs_of(const layer *self, size_t pattern) {
    return self->all->by_pattern + pattern * self->all->width + 1;
}

static size_t nearest(const layer *self, size_t count, const float *x) {
    size_t best = 0;
    float least = INFINITY;
    for (size_t c = 0; c < count; c++) {
        const plx_window *windows = self->windows + c * self->n_inputs;
        float distance = 0;
        for (size_t i = 0; i < self->n_inputs; i++)
            distance += (x[i] - windows[i].centre) * (x[i] - windows[i].centre);
        if (distance < least) least = distance, best = c;
    }
    return best;
}

/* Draws a pattern with a chance in proportion to its error; `ends` has their running sums. */
static const float *draw_by_error(const layer *self, const double *ends) {
    size_t low = 0, high = self->all->n_patterns - 1;
    double point = (plx_random_signed(&self->all->random) + 1) / 2 * ends[high];
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ends[middle] > point)
            high = middle;
        else
            low = middle + 1;
    }
    return inputs_of(self, low);
}

static void learn_map(const layer *self, size_t count, const double *ends) {
    size_t steps = (size_t)self->all->parameters[CC_MAP_STEPS];
    for (size_t step = 0; step < count + steps; step++) {
        const float *x = draw_by_error(self, ends);
        bool places = step < count;
        float rate = places ? 1 : 0.1f * (float)(count + steps - step) / (float)steps;
        plx_window *windows =
            self->windows + (places ? step : nearest(self, count, x)) * self->n_inputs;
        for (size_t i = 0; i < self->n_inputs; i++)
            windows[i].centre += rate * (x[i] - windows[i].centre);
    }
}

/* At the region's mean distance along an input, that input's part of the window is `width`. */
static size_t choose_regions(const layer *self, size_t count, const double *ends, double *errors) {
    const double *p = self->all->parameters;
    double most = 0, reach = 1 / sqrt(-log(p[CC_WIDTH]));
    for (size_t n = 0; n < self->all->n_patterns; n++) {
        size_t c = nearest(self, count, inputs_of(self, n));
        plx_window *windows = self->windows + c * self->n_inputs;
        double error = ends[n] - (n ? ends[n - 1] : 0);
        most = fmax(most, errors[c] += error);
        for (size_t i = 0; i < self->n_inputs; i++)
            windows[i].radius += (float)(error * fabsf(inputs_of(self, n)[i] - windows[i].centre));
    }
    size_t kept = 0;
    reach *= sqrt((double)self->n_inputs);
    for (size_t c = 0; c < count; c++) {
        if (!(errors[c] > 0 && errors[c] >= p[CC_SHARE] * most)) continue;
        for (size_t i = 0; i < self->n_inputs; i++) {
            plx_window window = self->windows[c * self->n_inputs + i];
            window.radius = (float)fmax(window.radius / errors[c] * reach, 1e-3);
            self->windows[kept * self->n_inputs + i] = window;
        }
        kept++;
    }
    return kept;
}

static float dot(const float *a, const float *b, size_t count) {
    float sum = 0;
    for (size_t i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

static void go_forward(const layer *self) {
    const plx_cascade *all = self->all;
    plx_unit_bank_forward(all, &self->bank, 0);
    for (size_t c = 0; c < self->bank.count; c++)
        plx_cascade_window(all, self->windows + c * self->n_inputs, self->shades + c * all->length,
                           self->bank.values + c * all->length);
}

/* An earlier unit is a source only if the cosine between its size and the window is large. */
static void choose_sources(const layer *self) {
    const plx_cascade *all = self->all;
    go_forward(self);
    for (size_t s = 1 + self->n_inputs; s < all->n_sources; s++) {
        float *sizes = self->standard;
        for (size_t p = 0; p < all->n_patterns; p++)
            sizes[p] = fabsf(all->by_source[s * all->length + p]);
        for (size_t c = 0; c < self->bank.count; c++) {
            const float *shade = self->shades + c * all->length;
            float lengths = dot(sizes, sizes, all->n_patterns) * dot(shade, shade, all->n_patterns);
            if (dot(sizes, shade, all->n_patterns) > all->parameters[CC_OVERLAP] * sqrtf(lengths))
                continue;
            self->bank.live[c * all->width + s] = false;
            self->bank.weights[c * all->width + s] = 0;
        }
    }
}

/* Gives F, and leaves its derivatives by the units' values as their deltas. */
static double score_of(const layer *self) {
    const plx_cascade *all = self->all;
    size_t count = self->bank.count, n = all->n_patterns;
    float score = FLT_MIN, likeness = INDEPENDENCE;
    go_forward(self);
    plx_candidates_score(all, &self->bank);
    for (size_t c = 0; c < count; c++) {
        const float *values = self->bank.values + c * all->length;
        float *z = self->standard + c * all->length,
              mean = dot(values, all->by_source, n) / (float)n;
        for (size_t p = 0; p < n; p++) z[p] = values[p] - mean;
        self->lengths[c] = fmaxf(sqrtf(dot(z, z, n)), 1e-12f);
        for (size_t p = 0; p < n; p++) z[p] /= self->lengths[c];
        score += (float)all->scores[c];
        for (size_t d = 0; d < c; d++) {
            float r = dot(z, self->standard + d * all->length, n);
            self->correlations[c * count + d] = self->correlations[d * count + c] = r;
            likeness += fabsf(r);
        }
    }
    for (size_t c = 0; c < count; c++) {
        float *restrict deltas = self->bank.deltas + c * all->length;
        const float *z = self->standard + c * all->length;
        for (size_t p = 0; p < n; p++) deltas[p] /= likeness;
        for (size_t d = 0; d < count; d++) {
            const float *other = self->standard + d * all->length;
            float r = self->correlations[c * count + d];
            float factor = vf_sign(r) * score / (likeness * likeness * self->lengths[c]);
            for (size_t p = 0; p < n; p++) deltas[p] -= factor * (other[p] - r * z[p]);
        }
    }
    return score / likeness;
}

/* Up the gradient of ln F, in units of the radius, and by a tenth of it at most. */
static void move_windows(const layer *self, double value) {
    const plx_cascade *all = self->all;
    float rate = (float)(2 * all->parameters[CC_WINDOW_RATE] * (double)self->bank.count / value);
    for (size_t c = 0; c < self->bank.count; c++)
        for (size_t i = 0; i < self->n_inputs; i++) {
            plx_window *window = &self->windows[c * self->n_inputs + i];
            const float *x = all->by_source + (1 + i) * all->length;
            float by_centre = 0, by_radius = 0, scale = 1 / window->radius;
            for (size_t p = 0, at = c * all->length; p < all->n_patterns; p++, at++) {
                float offset = (x[p] - window->centre) * scale;
                float pull = self->bank.deltas[at] * self->bank.values[at] * offset;
                by_centre += pull, by_radius += pull * offset;
            }
            window->centre += window->radius * vf_clip(rate * by_centre, -0.1f, 0.1f);
            window->radius *= 1 + vf_clip(rate * by_radius, -0.1f, 0.1f);
        }
}

static void train(const layer *self) {
    const plx_cascade *all = self->all;
    const double *p = all->parameters;
    plx_area area = {self->bank.count, all->length / PLX_PANEL, all->length};
    double last = 0;
    for (size_t epoch = 0; epoch < (size_t)p[CC_CANDIDATE_EPOCHS]; epoch++) {
        if (plx_cascade_stops(self->all, &self->bank)) break;
        double value = score_of(self);
        if (epoch % (size_t)p[CC_CANDIDATE_PATIENCE] == 0 &&
            plx_has_stalled(value, p[CC_CANDIDATE_CHANGE], epoch, &last))
            break;
        move_windows(self, value);
        all->kernels->apply_derivatives(area, self->bank.deltas, self->bank.derivatives);
        all->kernels->apply_derivatives(area, self->bank.deltas, self->shades);
        plx_unit_bank_learn(all, &self->bank, false);
    }
    go_forward(self);
}

plx_status plx_cascade_add_layer(plx_cascade *all, plx_error *err) {
    size_t count = (size_t)all->parameters[CC_CANDIDATES];
    layer self = {.all = all,
                  .n_inputs = all->net->n_inputs,
                  .shades = plx_cascade_rows(all, count, all->length),
                  .standard = plx_cascade_rows(all, count, all->length),
                  .lengths = plx_cascade_rows(all, 1, count),
                  .correlations = plx_cascade_rows(all, count, count)};
    self.windows = plx_arena_alloc(&all->arena, count, self.n_inputs * sizeof(plx_window));
    double *ends = plx_arena_alloc(&all->arena, all->n_patterns, sizeof *ends);
    double *errors = plx_arena_alloc(&all->arena, count, sizeof *errors), sum = 0;
    if (all->arena.failed) return plx_fail_memory(err);
    for (size_t p = 0; p < all->n_patterns; p++) {
        for (size_t at = p; at < all->outputs.count * all->length; at += all->length)
            sum += all->pattern_weights[p] * fabsf(all->targets[at] - all->outputs.values[at]);
        ends[p] = sum;
    }
    learn_map(&self, count, ends);
    count = choose_regions(&self, count, ends, errors);
    if (!plx_candidates_create(all, &self.bank, count)) return plx_fail_memory(err);
    for (size_t c = 0; c < count; c++) self.bank.acts[c] = PLX_ACT_centred_logistic;
    choose_sources(&self);
    train(&self);
    PLX_TRY(plx_cascade_install(all, &self.bank, 0, count, "tacoma", self.windows, err));
    plx_cascade_train_outputs(all);
    return PLX_OK;
}
