/* Each stump lowers the Laplace loss, the sum of |r| / s + log s over the residuals r and their
 * scales s. For n rows whose |r| / s add up to u, the best factor on s is u / n. */
#include "models/tabular/noise.h"

#include <math.h>
#include <string.h>

enum { BINS = 32, EDGE_ROWS = 256, PRIOR_ROWS = 8, MAX_DOUBLINGS = 10 };

/* An outlier counts as this many scales. A split must gain more than chance does. */
static const float max_ratio = 6, min_scale = 1e-9f, min_rise = 0.125f;
static const double min_gain = 2.5, min_ramp_gain = 1;

typedef struct plx_noise_sum {
    float ratios, count;
} noise_sum;

static int compare_floats(const void *a, const void *b) {
    float x = *(const float *)a, y = *(const float *)b;
    return (x > y) - (x < y);
}

void plx_sort_floats(float *values, size_t count) {
    qsort(values, count, sizeof *values, compare_floats);
}

static size_t count_binned(const plx_noise_rows *self) { return plx_dense_width(self->rows) + 1; }

static float feature_of(const plx_noise_rows *self, size_t i, size_t feature) {
    return feature == self->rows->n_inputs
               ? self->predictions[i]
               : plx_row_input(self->rows, plx_row_at(self->rows, i), feature);
}

static size_t feature_in(const plx_noise_rows *self, size_t column) {
    return column + 1 == count_binned(self) ? self->rows->n_inputs : column;
}

static void bin_column(plx_noise_rows *self, size_t column) {
    size_t count = self->rows->count, n_sorted = plx_min(count, EDGE_ROWS);
    size_t feature = feature_in(self, column);
    float *edges = self->thresholds + column * BINS, sorted[EDGE_ROWS];
    for (size_t i = 0; i < n_sorted; i++)
        sorted[i] = feature_of(self, i * count / n_sorted, feature);
    plx_sort_floats(sorted, n_sorted);
    for (size_t b = 0; b + 1 < BINS; b++) edges[b] = sorted[(b + 1) * n_sorted / BINS];
    for (size_t i = 0; i < count; i++) {
        float x = feature_of(self, i, feature);
        size_t bin = 0;
        for (size_t step = BINS / 2; step; step /= 2) bin += x > edges[bin + step - 1] ? step : 0;
        self->bins[i * count_binned(self) + column] = (uint8_t)bin;
    }
}

plx_noise_rows plx_noise_rows_of(const plx_rows *rows, plx_arena *arena) {
    plx_noise_rows self = {.rows = rows};
    size_t width = count_binned(&self);
    self.bins = plx_arena_alloc(arena, rows->count, width);
    self.thresholds = plx_arena_alloc(arena, width * BINS, sizeof(float));
    for (size_t column = 0; !arena->failed && column + 1 < width; column++)
        bin_column(&self, column);
    return self;
}

plx_noise_rows plx_noise_fork(const plx_noise_rows *self, plx_arena *arena) {
    plx_noise_rows fork = *self;
    size_t n_sums = count_binned(self) * BINS + plx_sparse_width(self->rows->sparse);
    fork.scales = plx_arena_alloc(arena, self->rows->count, sizeof(float));
    fork.sums = plx_arena_alloc(arena, n_sums, sizeof(noise_sum));
    return fork;
}

void plx_noise_take_target(plx_noise_rows *self, const float *predictions, const float *residuals) {
    self->predictions = predictions;
    self->residuals = residuals;
    bin_column(self, count_binned(self) - 1);
}

static void add(noise_sum *sum, noise_sum more) {
    sum->ratios += more.ratios;
    sum->count += more.count;
}

static noise_sum add_up(plx_noise_rows *self, size_t fold) {
    const plx_sparse_rows *sparse = self->rows->sparse;
    size_t width = count_binned(self);
    noise_sum all = {0}, *sums = self->sums;
    memset(sums, 0, (width * BINS + plx_sparse_width(sparse)) * sizeof *sums);
    for (size_t i = 0; i < self->rows->count; i++) {
        if (i % PLX_NOISE_FOLDS == fold) continue;
        noise_sum own = {fminf(fabsf(self->residuals[i]) / self->scales[i], max_ratio), 1};
        const uint8_t *bins = self->bins + i * width;
        size_t row = plx_row_at(self->rows, i);
        add(&all, own);
        for (size_t column = 0; column < width; column++)
            add(&sums[column * BINS + bins[column]], own);
        if (!sparse) continue;
        for (size_t n = sparse->starts[row]; n < sparse->starts[row + 1]; n++)
            if (plx_sparse_value(sparse, n) > 0) add(&sums[width * BINS + sparse->columns[n]], own);
    }
    return all;
}

typedef struct split {
    plx_stump stump;
    double gain;
} split;

/* The gain is the score test's form of the fall in loss. The step is half the best one. */
static void consider(split *best, size_t feature, float threshold, noise_sum below, noise_sum all) {
    float n_above = all.count - below.count;
    if (below.count < PRIOR_ROWS || n_above < PRIOR_ROWS) return;
    float mean = all.ratios / all.count, excess = below.ratios / mean - below.count;
    double gain = excess * excess * all.count / (2 * below.count * n_above);
    if (!(gain > best->gain)) return;
    float low = (below.ratios + PRIOR_ROWS * mean) / (below.count + PRIOR_ROWS);
    float high = (fmaxf(all.ratios - below.ratios, 0) + PRIOR_ROWS * mean) / (n_above + PRIOR_ROWS);
    *best = (split){{(float)feature, threshold, sqrtf(low), sqrtf(high)}, gain};
}

static split find_split(plx_noise_rows *self, size_t fold) {
    size_t width = count_binned(self);
    noise_sum all = add_up(self, fold);
    split best = {.gain = min_gain};
    for (size_t column = 0; column < width; column++) {
        noise_sum below = {0};
        for (size_t b = column * BINS; b + 1 < (column + 1) * BINS; b++) {
            add(&below, self->sums[b]);
            if (self->sums[b].count)
                consider(&best, feature_in(self, column), self->thresholds[b], below, all);
        }
    }
    for (size_t c = 0; c < plx_sparse_width(self->rows->sparse); c++) {
        noise_sum above = self->sums[width * BINS + c];
        consider(&best, width - 1 + c, 0,
                 (noise_sum){all.ratios - above.ratios, all.count - above.count}, all);
    }
    return best;
}

static float factor_of(const plx_stump *stump, float x) {
    return x > stump->threshold ? stump->above : stump->below;
}

static float ramp_at(const plx_stump *ramp, float prediction) {
    float past = prediction - ramp->threshold;
    return 1 + (past > 0 ? past * ramp->above : -past * ramp->below);
}

/* The loss under the best common factor, less a constant. */
static double loss_with(const plx_noise_rows *self, size_t fold, const plx_stump *ramp,
                        float *factor) {
    double ratios = 0, logs = 0, n = 0;
    for (size_t i = 0; i < self->rows->count; i++) {
        if (i % PLX_NOISE_FOLDS == fold) continue;
        float rise = ramp_at(ramp, self->predictions[i]);
        ratios += fabsf(self->residuals[i]) / (self->scales[i] * rise);
        if (rise > 1) logs += logf(rise);
        n++;
    }
    *factor = (float)(ratios / n);
    return n * log(ratios / n) + logs;
}

/* Stumps are flat beyond their last bin, where the errors of a skewed target still grow. The ramp
 * rises from one bin edge towards another, and its slope doubles while that lowers the loss. */
static plx_stump fit_ramp(plx_noise_rows *self, size_t fold, size_t from, size_t to, float *level) {
    const float *edges = self->thresholds + (count_binned(self) - 1) * BINS;
    plx_stump flat = {(float)(self->rows->n_inputs + 1), edges[from], 0, 0}, best = flat,
              ramp = flat;
    float factor, best_factor = 1, *slope = to > from ? &ramp.above : &ramp.below;
    double first = loss_with(self, fold, &flat, &factor), least = first;
    for (int i = 0; i < MAX_DOUBLINGS; i++) {
        *slope = ldexpf(min_rise / fabsf(edges[to] - edges[from]), i);
        if (!isfinite(*slope)) break;
        double loss = loss_with(self, fold, &ramp, &factor);
        if (!(loss < least)) break;
        least = loss;
        best = ramp;
        best_factor = factor;
    }
    if (!(first - least > min_ramp_gain)) return flat;
    *level *= best_factor;
    for (size_t i = 0; i < self->rows->count; i++)
        self->scales[i] *= best_factor * ramp_at(&best, self->predictions[i]);
    return best;
}

void plx_noise_fit(plx_noise_rows *self, size_t fold, plx_stump *stumps, size_t n_stumps) {
    size_t count = self->rows->count;
    double sum = 0, n = 0;
    for (size_t i = 0; i < count; i++) {
        if (i % PLX_NOISE_FOLDS == fold) continue;
        sum += fabsf(self->residuals[i]);
        n++;
    }
    float mean = fmaxf((float)(sum / n), min_scale);
    for (size_t i = 0; i < count; i++) self->scales[i] = mean;
    for (size_t s = 0; s < n_stumps; s++) stumps[s] = (plx_stump){0, 0, s ? 1 : mean, s ? 1 : mean};
    static const size_t ramps[][2] = {{0, BINS - 2}, {BINS - 2, 0}, {BINS - 5, BINS - 2}};
    size_t n_taken = 1;
    for (size_t r = 0; r < PLX_COUNT_OF(ramps); r++) {
        plx_stump ramp = fit_ramp(self, fold, ramps[r][0], ramps[r][1], &stumps->below);
        if (ramp.below + ramp.above > 0) stumps[n_taken++] = ramp;
    }
    stumps->above = stumps->below;
    for (size_t s = n_taken; s < n_stumps; s++) {
        split best = find_split(self, fold);
        if (best.gain == min_gain) break;
        stumps[s] = best.stump;
        for (size_t i = 0; i < count; i++) {
            float factor = factor_of(&best.stump, feature_of(self, i, (size_t)best.stump.feature));
            self->scales[i] *= factor;
        }
    }
    for (size_t i = 0; i < count; i++) self->scales[i] = fmaxf(self->scales[i], min_scale);
}

bool plx_noise_is_sound(const plx_stump *stumps, size_t n_stumps, size_t n_inputs) {
    for (const plx_stump *s = stumps; s < stumps + n_stumps; s++) {
        bool is_ramp = s->feature == (double)n_inputs + 1;
        float least = fminf(s->below, s->above);
        if (!(is_ramp ? least >= 0
                      : s->feature >= 0 && s->feature <= (double)n_inputs && least > 0) ||
            !isfinite(s->threshold) || !isfinite(s->below + s->above))
            return false;
    }
    return true;
}

double plx_noise_scale(const plx_stump *stumps, size_t n_stumps, const float *inputs,
                       size_t n_inputs, float prediction) {
    double scale = 1;
    for (const plx_stump *s = stumps; s < stumps + n_stumps; s++) {
        size_t feature = (size_t)s->feature;
        scale *= feature > n_inputs
                     ? ramp_at(s, prediction)
                     : factor_of(s, feature < n_inputs ? inputs[feature] : prediction);
    }
    return fmax(scale, min_scale);
}
