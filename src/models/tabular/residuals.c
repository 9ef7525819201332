/* From a bag's held-out residuals to the arrays "noise" and "residuals". All is in the units of the
 * model's outputs. */
#include "core/error.h"
#include "math/philox.h"
#include "models/tabular/noise.h"
#include "models/tabular/tabular.h"

enum { MAX_ROWS = 8192, MIN_PROBES = 128, MAX_PROBES = 512, MAX_STUMPS = 48, MIN_STUMPS = 8 };

/* Some of the held-out rows. Every member predicts the first n_probes of them. */
typedef struct sample {
    plx_bag *bag;
    double sharpness;
    const plx_rows *all;
    plx_rows rows;
    size_t n_probes;
    float *logits;       /* by row and output: the mean of the members that held the row out */
    float *probe_logits; /* by probe, member and output; NaN if the member held it out */
    plx_arena owned;
} sample;

static void mark_held_out(const plx_member *member, bool *marks, bool mark) {
    for (size_t i = 0; i < member->held_out.rows.count; i++)
        marks[plx_row_at(&member->held_out.rows, i)] = mark;
}

/* In random order. `marks` is all false, before and after. */
static void draw_rows(sample *self, bool *marks, uint32_t *order) {
    const plx_members *members = &self->bag->members;
    plx_random random = plx_random_start(self->bag->model->seed, PLX_DRAW_MEMBERS, UINT32_MAX);
    size_t count = 0;
    for (size_t m = 0; m < members->count; m++) mark_held_out(&members->at[m], marks, true);
    for (uint32_t row = 0; row < self->all->count; row++) {
        if (marks[row] && plx_row_weight(self->all, row) > 0) order[count++] = row;
        marks[row] = false;
    }
    self->rows = *self->all;
    self->rows.order = order;
    self->rows.count = plx_min(count, MAX_ROWS);
    self->n_probes = plx_min(count, plx_min(plx_max(count / 4, MIN_PROBES), MAX_PROBES));
    for (size_t i = 0; i < self->rows.count; i++) {
        size_t other = i + plx_random_below(&random, (uint32_t)(count - i));
        uint32_t row = order[other];
        order[other] = order[i];
        order[i] = row;
    }
}

static plx_status ask_members(sample *self, bool *marks, plx_error *err) {
    const plx_members *members = &self->bag->members;
    size_t width = self->rows.n_outputs, count = self->rows.count;
    uint32_t *asked = plx_arena_alloc(&self->owned, count, sizeof *asked);
    float *counts = plx_arena_alloc(&self->owned, count, sizeof *counts);
    float *outputs = plx_arena_alloc(&self->owned, self->all->count * width, sizeof *outputs);
    self->logits = plx_arena_alloc(&self->owned, count * width, sizeof(float));
    self->probe_logits =
        plx_arena_alloc(&self->owned, self->n_probes * members->count * width, sizeof(float));
    if (self->owned.failed) return plx_fail_memory(err);
    for (size_t m = 0; m < members->count; m++) {
        plx_member member = members->at[m];
        plx_rows *rows = &member.held_out.rows;
        mark_held_out(&member, marks, true);
        rows->order = asked;
        rows->count = 0;
        for (size_t i = 0; i < count; i++)
            if (i < self->n_probes || marks[self->rows.order[i]])
                asked[rows->count++] = self->rows.order[i];
        PLX_TRY(plx_member_predict(&member, outputs, err));
        for (size_t i = 0; i < count; i++) {
            size_t row = self->rows.order[i];
            if (i >= self->n_probes && !marks[row]) continue;
            counts[i] += marks[row];
            for (size_t k = 0; k < width; k++) {
                float logit = plx_logit_of(self->bag->design.loss, outputs[row * width + k]);
                float *mean = &self->logits[i * width + k];
                if (marks[row]) *mean += (logit - *mean) / counts[i];
                if (i < self->n_probes)
                    self->probe_logits[(i * members->count + m) * width + k] =
                        marks[row] ? NAN : logit;
            }
        }
        mark_held_out(&members->at[m], marks, false);
    }
    return PLX_OK;
}

static const float *pair_of(const sample *self, size_t k) {
    return plx_model_find_array(self->bag->model, "targets")->values.at + 2 * k;
}

/* What the head makes of a logit. */
static float output_of(const sample *self, size_t k, double logit) {
    double constant = self->bag->table->constant[k];
    double x = constant + self->sharpness * (logit - constant);
    if (self->bag->design.loss == PLX_LOSS_POISSON) return (float)exp(x);
    const float *pair = pair_of(self, k);
    return (float)fmin(fmax(pair[0] + pair[1] * x, 0), 1);
}

static float target_of(const sample *self, size_t i, size_t k) {
    const float *pair = pair_of(self, k);
    return pair[0] + pair[1] * self->rows.targets[self->rows.order[i] * self->rows.n_outputs + k];
}

/* Sums over the probes of absolute values, each over its row's scale. */
typedef struct probe_sums {
    double held_out;       /* the residual of the member that held the row out */
    double each, together; /* that of a member that learned it, and that of their mean */
    double spread;         /* such a member's distance from their mean, as if they were many */
} probe_sums;

static void add_probe(probe_sums *sums, const sample *self, size_t i, size_t k, double scale,
                      double score) {
    size_t n_members = self->bag->members.count, width = self->rows.n_outputs;
    const float *logits = self->probe_logits + i * n_members * width + k;
    double mean = 0, n = 0, target = target_of(self, i, k);
    for (size_t m = 0; m < n_members; m++)
        if (!isnan(logits[m * width])) mean += (output_of(self, k, logits[m * width]) - mean) / ++n;
    if (n < 2) return;
    sums->held_out += fabs(score);
    sums->together += fabs(target - mean) / scale;
    for (size_t m = 0; m < n_members; m++) {
        if (isnan(logits[m * width])) continue;
        double output = output_of(self, k, logits[m * width]);
        sums->each += fabs(target - output) / n / scale;
        sums->spread += fabs(output - mean) / sqrt(n * (n - 1)) / scale;
    }
}

/* The size of the bag's residual over a single member's, on new rows. No row is new to two members,
 * so those that learned a row give two estimates. Their own ratio is right while learning scales
 * all residuals alike, and too low once they memorise. The ambiguity decomposition (Krogh and
 * Vedelsby, 1995), bag^2 = member^2 - spread^2, is too high, since learning a row narrows the
 * spread. The first counts by the share of the squared residual that learning leaves. */
static double bagging_ratio(const sample *self, size_t k, const float *scales,
                            const float *scores) {
    probe_sums sums = {0};
    for (size_t i = 0; i < self->n_probes; i++) add_probe(&sums, self, i, k, scales[i], scores[i]);
    if (!(sums.each > 0 && sums.held_out > 0)) return 1;
    double spread = sums.spread / sums.held_out, left = fmin(sums.each / sums.held_out, 1);
    double averaged = 1 - 1 / (double)self->bag->members.count, low = sums.together / sums.each;
    double high = fmax(sqrt(fmax(1 - averaged * spread * spread, 0)), low);
    return high + left * left * (low - high);
}

/* Each residual is scaled by stumps that were fitted without it. `room` has three floats a row. */
static void fit_target(const sample *self, plx_noise_rows *noise, size_t k, float *room,
                       plx_stump *stumps, size_t n_stumps, float *scores) {
    size_t count = self->rows.count;
    float *predictions = room, *residuals = room + count, *scales = residuals + count;
    for (size_t i = 0; i < count; i++) {
        predictions[i] = output_of(self, k, self->logits[i * self->rows.n_outputs + k]);
        residuals[i] = target_of(self, i, k) - predictions[i];
    }
    plx_noise_take_target(noise, predictions, residuals);
    for (size_t fold = 0; fold <= PLX_NOISE_FOLDS; fold++) {
        plx_noise_fit(noise, fold, stumps, n_stumps);
        for (size_t i = fold; fold < PLX_NOISE_FOLDS && i < count; i += PLX_NOISE_FOLDS) {
            scales[i] = noise->scales[i];
            scores[i] = residuals[i] / scales[i];
        }
    }
    float ratio = (float)bagging_ratio(self, k, scales, scores);
    plx_sort_floats(scores, count);
    float median = scores[count / 2];
    for (size_t i = 0; i < count; i++) scores[i] = median + ratio * (scores[i] - median);
}

static plx_status fit(sample *self, plx_model *model, plx_error *err) {
    bool *marks = plx_arena_alloc(&self->owned, self->all->count, sizeof *marks);
    uint32_t *order = plx_arena_alloc(&self->owned, self->all->count, sizeof *order);
    if (self->owned.failed) return plx_fail_memory(err);
    draw_rows(self, marks, order);
    size_t count = self->rows.count, width = self->rows.n_outputs;
    if (count < 2) return PLX_OK;
    PLX_TRY(ask_members(self, marks, err));
    size_t n_stumps = plx_max(plx_min(MAX_STUMPS, 4 * (size_t)MAX_STUMPS / width), MIN_STUMPS);
    plx_noise_rows noise = plx_noise_rows_of(&self->rows, &self->owned);
    float *room = plx_arena_alloc(&self->owned, 3 * count, sizeof *room);
    if (self->owned.failed) return plx_fail_memory(err);
    plx_model_array *stumps, *scores;
    PLX_TRY(plx_model_size_array(
        model, "noise", false, width * n_stumps * sizeof(plx_stump) / sizeof(float), &stumps, err));
    PLX_TRY(plx_model_size_array(model, "residuals", false, width * count, &scores, err));
    for (size_t k = 0; k < width; k++)
        fit_target(self, &noise, k, room, (plx_stump *)stumps->values.at + k * n_stumps, n_stumps,
                   scores->values.at + k * count);
    /* Members that overflow on held-out rows leave a model without intervals. */
    bool is_finite = plx_intervals_are_sound(model);
    for (size_t i = 0; i < width * count; i++) is_finite &= isfinite(scores->values.at[i]) != 0;
    if (!is_finite) plx_forget_intervals(model);
    return PLX_OK;
}

plx_status plx_bag_fit_intervals(plx_bag *bag, double sharpness, plx_model *model, plx_error *err) {
    const plx_bag_table *table = bag->table;
    if (plx_is_log_loss(table->loss)) return PLX_OK;
    sample self = {.bag = bag,
                   .sharpness = sharpness,
                   .all = &(table->validation ? table->validation : table->set)->rows};
    plx_status status = fit(&self, model, err);
    if (status != PLX_OK) plx_forget_intervals(model);
    plx_arena_free(&self.owned);
    return status;
}
