/* The baseline is a blend of exponential smoothers, among them naive, seasonal naive, drift and the
 * theta method. Each is linear in the window, so the blend is one matrix. They need no training, so
 * any origin tests them fairly, and the blend is picked greedily (Caruana and others, 2004). */
#include "core/error.h"
#include "models/series/timeline.h"

enum { MAX_METHODS = 128, MAX_ORIGINS = 2000, MAX_CELLS = 32000, MAX_WORK = 400000, PICKS = 12 };

typedef struct method {
    size_t season;
    double memory; /* each season counts this much of the next in the seasonal pattern */
    double alpha;  /* the weight of the newest row in the level */
    double drift;  /* the share of the window's slope that goes on */
} method;

static size_t list_methods(const plx_framing *framing, method *methods) {
    static const double memories[] = {0, 0.6, 1}, alphas[] = {1, 0.4, 0.15, 0.03};
    size_t seasons[] = {1, framing->season, framing->long_season}, count = 0;
    for (size_t s = 0; s < PLX_COUNT_OF(seasons); s++)
        for (size_t m = 0; m < (!s ? 1 : seasons[s] > 1 ? PLX_COUNT_OF(memories) : 0); m++)
            for (size_t a = 0; a < (s && !m ? 1 : PLX_COUNT_OF(alphas)); a++)
                for (int halves = 0; halves <= 2; halves++)
                    methods[count++] = (method){seasons[s], memories[m], alphas[a], halves / 2.0};
    return count;
}

/* The least-squares slope through the means of the window's whole seasons. */
static double find_slope(const float *z, size_t n_seasons, size_t season) {
    double sum = 0, n = (double)n_seasons;
    for (size_t k = 0; k < n_seasons; k++)
        for (size_t j = 0; j < season; j++) sum += ((double)k - (n - 1) / 2) * *z++;
    return n_seasons > 1 ? 12 * sum / (n * (n * n - 1)) / (double)(season * season) : 0;
}

/* Adds `share` of the method's forecast to `to`. */
static void forecast_by(const plx_framing *framing, method how, const float *z, float share,
                        float *to) {
    size_t season = how.season, n_seasons = framing->lookback / season, length = n_seasons * season;
    double pattern[PLX_MAX_LOOKBACK], total = 0, level = 0, weight = 1;
    z += framing->lookback - length;
    double slope = how.drift * find_slope(z, n_seasons, season);
    memset(pattern, 0, season * sizeof *pattern);
    for (size_t k = n_seasons; season > 1 && k-- && weight > 0;) {
        for (size_t j = 0, i = k * season; j < season; j++, i++)
            pattern[j] += weight * (z[i] - slope * (double)i);
        total += weight;
        weight *= how.memory;
    }
    for (size_t j = 0; season > 1 && j < season; j++) pattern[j] /= total;
    total = 0;
    weight = 1;
    for (size_t i = length; i-- && weight > 1e-4;) {
        level += weight * (z[i] - slope * (double)i - pattern[i % season]);
        total += weight;
        weight *= 1 - how.alpha;
    }
    for (size_t h = 0; h < framing->horizon; h++)
        to[h] +=
            share * (float)(level / total + slope * (double)(length + h) + pattern[h % season]);
}

/* A cell is one step ahead of one origin. */
typedef struct contest {
    const plx_examples *examples;
    size_t target, n_cells, n_methods;
    method methods[MAX_METHODS];
    float *errors;          /* by method and cell, weighted; 0 where there is no target */
    float *sums;            /* by cell: of the errors of those picked */
    double *actual, *units; /* by cell: the transformed target, and what an error of 1 is in it */
    size_t *sequences;
} contest;

static void run_methods(const contest *self) {
    const plx_timeline *line = self->examples->line;
    const plx_framing *framing = &line->framing;
    size_t horizon = framing->horizon, t = self->target;
    plx_random random = plx_random_start(0, PLX_DRAW_SPLIT, 0);
    float z[PLX_MAX_LOOKBACK];
    for (size_t cell = 0, s; cell < self->n_cells; cell += horizon) {
        size_t place = plx_examples_draw(self->examples, &random, &s);
        plx_scale by = plx_framing_window(framing, plx_origin_at(line, s, place), t, z);
        float weight = plx_example_weight(self->examples, s, t, by.scale);
        for (size_t m = 0; m < self->n_methods; m++)
            forecast_by(framing, self->methods[m], z, weight,
                        self->errors + m * self->n_cells + cell);
        for (size_t i = cell, at = place + 1; i < cell + horizon; i++, at++) {
            bool is_known =
                at < self->examples->cuts[s] && !isnan(line->actual[at * framing->n_targets + t]);
            const double *row = plx_history_at(line, is_known ? at : place);
            float wanted = (float)(weight * (row[t] - by.level) / by.scale);
            self->actual[i] = is_known ? row[t] + plx_framing_effect(framing, t, row) : NAN;
            self->units[i] = by.scale / weight;
            self->sequences[i] = s;
            for (float *e = self->errors + i; e < self->errors + self->n_methods * self->n_cells;
                 e += self->n_cells)
                *e = is_known ? *e - wanted : 0;
        }
    }
}

static size_t pick_next(const contest *self) {
    size_t best = 0;
    double least = INFINITY;
    for (size_t m = 0; m < self->n_methods; m++) {
        const float *errors = self->errors + m * self->n_cells;
        double sum = 0;
        for (size_t i = 0; i < self->n_cells; i++) sum += fabsf(self->sums[i] + errors[i]);
        if (!(sum < least * (1 - 1e-6))) continue;
        best = m;
        least = sum;
    }
    for (size_t i = 0; i < self->n_cells; i++)
        self->sums[i] += self->errors[best * self->n_cells + i];
    return best;
}

/* Each series' errors count relative to its own changes. */
static double measure_blend(const contest *self, const double *changes) {
    double knee = self->examples->line->framing.knees[self->target], sum = 0;
    for (size_t i = 0; i < self->n_cells; i++) {
        if (isnan(self->actual[i]) || !(changes[self->sequences[i]] > 0)) continue;
        double guess = self->actual[i] + self->sums[i] / PICKS * self->units[i];
        sum += fabs(plx_transform_back(knee, guess) - plx_transform_back(knee, self->actual[i])) /
               changes[self->sequences[i]];
    }
    return sum;
}

static void write_matrix(const contest *self, const size_t *picks) {
    const plx_framing *framing = &self->examples->line->framing;
    size_t size = framing->lookback * framing->horizon;
    float *matrix = memset(framing->baseline + self->target * size, 0, size * sizeof *matrix);
    float impulse[PLX_MAX_LOOKBACK] = {0};
    for (size_t i = 0; i < framing->lookback; i++) {
        impulse[i] = 1;
        for (size_t m = 0; m < self->n_methods; m++)
            if (picks[m])
                forecast_by(framing, self->methods[m], impulse, (float)picks[m] / PICKS,
                            matrix + i * framing->horizon);
        impulse[i] = 0;
    }
}

plx_status plx_baseline_fit(const plx_examples *examples, size_t target, double *error,
                            plx_error *err) {
    const plx_timeline *line = examples->line;
    const plx_framing *framing = &line->framing;
    size_t n_origins = plx_min(MAX_CELLS / framing->horizon, MAX_WORK / framing->lookback);
    n_origins = plx_min(plx_min(n_origins, MAX_ORIGINS), 4 * examples->count);
    contest self = {examples, target, n_origins * framing->horizon, .n_methods = 0};
    size_t picks[MAX_METHODS] = {0};
    plx_arena arena = {0};
    self.n_methods = list_methods(framing, self.methods);
    self.errors = plx_arena_alloc(&arena, self.n_methods * self.n_cells, sizeof(float));
    self.sums = plx_arena_alloc(&arena, self.n_cells, sizeof(float));
    self.actual = plx_arena_alloc(&arena, self.n_cells, sizeof(double));
    self.units = plx_arena_alloc(&arena, self.n_cells, sizeof(double));
    self.sequences = plx_arena_alloc(&arena, self.n_cells, sizeof(size_t));
    double *changes = plx_arena_alloc(&arena, line->all.count, sizeof *changes);
    plx_status status = arena.failed ? plx_fail_memory(err) : PLX_OK;
    if (status == PLX_OK) {
        run_methods(&self);
        for (size_t n = 0; n < PICKS; n++) picks[pick_next(&self)]++;
        for (size_t s = 0; s < line->all.count; s++)
            changes[s] = plx_naive_error(line, s, target, examples->cuts[s]);
        *error = measure_blend(&self, changes);
        write_matrix(&self, picks);
    }
    plx_arena_free(&arena);
    return status;
}
