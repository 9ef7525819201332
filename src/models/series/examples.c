/* The examples that a net with a local scale learns from. */
#include "models/series/timeline.h"

/* A target far from a flat window would swamp a squared loss. Its weight is near 0 in any case. */
#define MAX_TARGET 1e3
#define MAX_WEIGHT 20.0

/* An origin has two seasons behind it, or half of a series that is shorter than four. */
static size_t count_origins(const plx_examples *self, size_t s) {
    size_t first = self->line->firsts[s],
           length = self->cuts[s] > first ? self->cuts[s] - first : 0;
    size_t behind = plx_min(plx_max(2 * self->line->framing.season, 4), plx_ceil_div(length, 2));
    return length - behind;
}

static double naive_error(const plx_examples *self, size_t s, size_t target) {
    const plx_timeline *line = self->line;
    size_t first = line->firsts[s], cut = self->cuts[s], lag = line->framing.season;
    if (cut < first + 2 * lag) lag = 1;
    double sum = 0;
    for (size_t place = first + lag; place < cut; place++)
        sum +=
            fabs(plx_history_at(line, place)[target] - plx_history_at(line, place - lag)[target]);
    return sum > 0 ? sum / (double)(cut - first - lag) : 0;
}

bool plx_examples_open(plx_examples *self, const plx_timeline *line, const uint32_t *cuts,
                       plx_arena *arena) {
    size_t count = line->all.count, n_targets = line->framing.n_targets;
    *self = (plx_examples){line, cuts, plx_arena_alloc(arena, count, n_targets * sizeof(double)),
                           plx_arena_alloc(arena, count, sizeof(double)), 0};
    if (arena->failed) return false;
    for (size_t s = 0; s < count; s++) {
        self->count += count_origins(self, s);
        for (size_t t = 0; t < n_targets; t++)
            self->scales[s * n_targets + t] = naive_error(self, s, t);
    }
    double sum = 0, mean = (double)self->count / (double)count;
    for (size_t s = 0; s < count; s++)
        self->chances[s] = sum += fmin((double)count_origins(self, s), 0.6 * mean);
    return true;
}

static double draw_share(plx_random *random) { return (plx_random_bits(random) + 0.5) * 0x1p-32; }

size_t plx_examples_draw(const plx_examples *self, plx_random *random, size_t *sequence) {
    size_t s = 0, count = self->line->all.count;
    double drawn = draw_share(random) * self->chances[count - 1];
    for (size_t left = count; left > 1; left -= left / 2)
        if (self->chances[s + left / 2 - 1] < drawn) s += left / 2;
    double age = draw_share(random);
    *sequence = s;
    return self->cuts[s] - 2 - (size_t)(age * sqrt(age) * (double)count_origins(self, s));
}

float plx_example_weight(const plx_examples *self, size_t s, size_t target, double scale) {
    double naive = self->scales[s * self->line->framing.n_targets + target];
    return naive > 0 ? (float)fmin(scale / naive, MAX_WEIGHT) : 1;
}

float plx_example_at(const plx_examples *self, size_t s, size_t place, float *inputs,
                     float *targets, double *basis) {
    const plx_timeline *line = self->line;
    const plx_framing *framing = &line->framing;
    size_t n_targets = framing->n_targets;
    float weight = 0;
    plx_framing_inputs(framing, plx_origin_at(line, s, place), inputs, basis);
    for (size_t t = 0; t < n_targets; t++, basis += PLX_BASES + framing->horizon) {
        double inverse = 1 / basis[PLX_SCALE];
        weight += plx_example_weight(self, s, t, basis[PLX_SCALE]);
        for (size_t h = 0, at = place + 1; h < framing->horizon; h++, at++) {
            targets[h * n_targets + t] = NAN;
            if (at >= self->cuts[s] || isnan(line->actual[at * n_targets + t])) continue;
            const double *row = plx_history_at(line, at);
            double z =
                (row[t] + plx_framing_effect(framing, t, row) - basis[PLX_BASES + h]) * inverse;
            targets[h * n_targets + t] = (float)(z > MAX_TARGET    ? MAX_TARGET
                                                 : z < -MAX_TARGET ? -MAX_TARGET
                                                                   : z);
        }
    }
    return weight / (float)n_targets;
}
