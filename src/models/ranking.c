#include "models/ranking.h"

#include <math.h>
#include <string.h>

enum {
    OCTAVES = 64, /* the bins cover odds of 2^-32 to 2^32 */
    MAX_BINS = 1 << 16,
    BINS_IN_ALL = 1 << 20,
    MAX_CURVES = 100,
    CURVE_STEPS = 400,
    CALIBRATION_BINS = 10
};

/* The key is the bits of the odds as a float. Odds keep their precision near 0 and near 1. */
typedef struct entry {
    uint32_t key;
    float weight; /* below 0 for a negative row */
} entry;

typedef struct mass {
    double positive, negative;
} mass;

typedef struct label_ranking {
    entry *entries;
    size_t count;
    mass *bins; /* in place of the entries */
    mass total;
    bool has_nan;
    plx_calibration_point calibration[CALIBRATION_BINS]; /* sums, until it is finished */
    plx_threshold_point *points;
} label_ranking;

struct plx_ranking {
    plx_arena *arena;
    label_ranking *labels;
    plx_curves *curves;
    size_t n_labels, n_rows, capacity, n_bins;
    entry *scratch; /* for sorting */
};

plx_ranking *plx_ranking_create(size_t n_labels, plx_arena *arena) {
    plx_ranking *self = plx_arena_alloc(arena, 1, sizeof *self);
    if (!self) return NULL;
    *self = (plx_ranking){.arena = arena,
                          .labels = plx_arena_alloc(arena, n_labels, sizeof *self->labels),
                          .n_labels = n_labels};
    if (n_labels <= MAX_CURVES)
        self->curves = plx_arena_alloc(arena, n_labels, sizeof *self->curves);
    for (size_t k = 0; !arena->failed && self->curves && k < n_labels; k++)
        self->labels[k].points =
            plx_arena_alloc(arena, CURVE_STEPS + 3, sizeof(plx_threshold_point));
    return arena->failed ? NULL : self;
}

static void add_mass(mass *sum, double weight) {
    *(weight > 0 ? &sum->positive : &sum->negative) += fabs(weight);
}

/* A float's bits are a piecewise linear logarithm of it. */
static void add_to_bin(const plx_ranking *self, label_ranking *label, entry row) {
    const uint64_t low = (uint64_t)(127 - OCTAVES / 2) << 23, span = (uint64_t)OCTAVES << 23;
    size_t bin = row.key < low ? 0 : (size_t)((row.key - low) * self->n_bins / span);
    add_mass(&label->bins[plx_min(bin, self->n_bins - 1)], row.weight);
}

static bool move_to_bins(plx_ranking *self) {
    self->n_bins = plx_min(plx_max(BINS_IN_ALL / self->n_labels, OCTAVES), MAX_BINS);
    mass *bins = plx_arena_alloc(self->arena, self->n_labels * self->n_bins, sizeof *bins);
    for (size_t k = 0; bins && k < self->n_labels; k++) {
        label_ranking *label = &self->labels[k];
        label->bins = bins + k * self->n_bins;
        for (size_t i = 0; i < label->count; i++) add_to_bin(self, label, label->entries[i]);
    }
    return bins;
}

/* One table gets the room that it needs, and a second all there is. */
bool plx_ranking_reserve(plx_ranking *self, size_t n_rows) {
    size_t max_rows = PLX_MAX_RANKED / self->n_labels;
    self->n_rows += n_rows;
    if (self->n_bins || self->n_rows <= self->capacity) return true;
    if (self->n_rows > max_rows) return move_to_bins(self);
    self->capacity = self->capacity ? max_rows : self->n_rows;
    entry *entries =
        plx_arena_alloc(self->arena, (self->n_labels + 1) * self->capacity, sizeof *entries);
    if (!entries) return false;
    for (size_t k = 0; k < self->n_labels; k++, entries += self->capacity) {
        label_ranking *label = &self->labels[k];
        if (label->count) memcpy(entries, label->entries, label->count * sizeof *entries);
        label->entries = entries;
    }
    self->scratch = entries;
    return true;
}

void plx_ranking_add(plx_ranking *self, size_t k, double probability, bool is_positive,
                     double weight) {
    label_ranking *label = &self->labels[k];
    entry row = {.weight = (float)(is_positive ? weight : -weight)};
    if (row.weight == 0) return;
    if (!(probability >= 0 && probability <= 1)) {
        label->has_nan = true;
        return;
    }
    float odds = probability < 1 ? fabsf((float)(probability / (1 - probability))) : INFINITY;
    memcpy(&row.key, &odds, sizeof row.key);
    add_mass(&label->total, row.weight);
    if (label->bins)
        add_to_bin(self, label, row);
    else
        label->entries[label->count++] = row;
    size_t bin = plx_min((size_t)(probability * CALIBRATION_BINS), CALIBRATION_BINS - 1);
    label->calibration[bin].predicted += weight * probability;
    label->calibration[bin].observed += is_positive ? weight : 0;
    label->calibration[bin].weight += weight;
}

/* A radix sort. After its four passes the entries are back in their own array. */
static void sort(entry *from, entry *to, size_t count) {
    for (unsigned shift = 0; shift < 32; shift += 8) {
        size_t starts[257] = {0};
        for (size_t i = 0; i < count; i++) starts[1 + (from[i].key >> shift & 255)]++;
        for (size_t d = 1; d < 256; d++) starts[d] += starts[d - 1];
        for (size_t i = 0; i < count; i++) to[starts[from[i].key >> shift & 255]++] = from[i];
        entry *sorted = to;
        to = from;
        from = sorted;
    }
}

/* The threshold falls from above the largest probability to below the smallest. */
typedef struct sweep {
    mass total, above;
    plx_areas areas;
    plx_threshold_point *points;
    size_t n_points;
    double next_point; /* the sum of both rates at which one is kept */
} sweep;

/* Ties enter together: a trapezoid under the ROC curve, and a step under precision. */
static void pass(sweep *s, mass tied) {
    if (tied.positive + tied.negative == 0) return;
    s->areas.auc += tied.negative / s->total.negative * (s->above.positive + tied.positive / 2) /
                    s->total.positive;
    s->above.positive += tied.positive;
    s->above.negative += tied.negative;
    plx_threshold_point point = {.false_positive_rate = s->above.negative / s->total.negative,
                                 .recall = s->above.positive / s->total.positive,
                                 .precision =
                                     s->above.positive / (s->above.positive + s->above.negative)};
    s->areas.average_precision += tied.positive / s->total.positive * point.precision;
    if (!s->points) return;
    double progress = point.false_positive_rate + point.recall;
    s->points[s->n_points] = point; /* the latest, in case it is the last */
    if (progress >= s->next_point && progress < 2 && s->n_points <= CURVE_STEPS) {
        s->next_point = progress + 2.0 / CURVE_STEPS;
        s->points[++s->n_points] = point;
    }
}

static size_t finish_calibration(plx_calibration_point *bins) {
    size_t count = 0;
    for (size_t b = 0; b < CALIBRATION_BINS; b++) {
        plx_calibration_point sums = bins[b];
        if (sums.weight > 0)
            bins[count++] = (plx_calibration_point){.predicted = sums.predicted / sums.weight,
                                                    .observed = sums.observed / sums.weight,
                                                    .weight = sums.weight};
    }
    return count;
}

plx_areas plx_ranking_finish(plx_ranking *self, size_t k) {
    label_ranking *label = &self->labels[k];
    if (label->has_nan || label->total.positive == 0 || label->total.negative == 0)
        return (plx_areas){NAN, NAN};
    sweep s = {.total = label->total, .points = label->points};
    for (size_t b = self->n_bins; b--;) pass(&s, label->bins[b]);
    size_t left = self->n_bins ? 0 : label->count;
    sort(label->entries, self->scratch, left);
    while (left) {
        mass tied = {0};
        for (uint32_t key = label->entries[left - 1].key;
             left && label->entries[left - 1].key == key; left--)
            add_mass(&tied, label->entries[left - 1].weight);
        pass(&s, tied);
    }
    if (self->curves)
        self->curves[k] = (plx_curves){.points = s.points,
                                       .n_points = s.n_points + 1,
                                       .calibration = label->calibration,
                                       .n_calibration = finish_calibration(label->calibration)};
    return s.areas;
}

const plx_curves *plx_ranking_curves(const plx_ranking *self) { return self->curves; }
