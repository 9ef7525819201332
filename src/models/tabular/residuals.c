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
    bool *marks; /* by row of the arrays; all false between uses */
    struct questions *questions;
    float *logits;       /* by row and output: the mean of the members that held the row out */
    float *probe_logits; /* by probe, member and output; NaN if the member held it out */
    plx_arena owned;
} sample;

static void mark_held_out(const plx_member *member, bool *marks, bool mark) {
    for (size_t i = 0; i < member->held_out.rows.count; i++)
        marks[plx_row_at(&member->held_out.rows, i)] = mark;
}

static bool has_target(const sample *self, size_t row, size_t k) {
    return !isnan(self->all->targets[row * self->all->n_outputs + k]);
}

/* Lists the held-out rows that have target k and a weight, and counts them. */
static size_t list_rows(const sample *self, size_t k, uint32_t *order) {
    const plx_members *members = &self->bag->members;
    size_t count = 0;
    for (size_t m = 0; m < members->count; m++) mark_held_out(&members->at[m], self->marks, true);
    for (size_t i = 0; i < self->all->count; i++) {
        size_t row = plx_row_at(self->all, i);
        if (self->marks[row] && plx_row_weight(self->all, row) > 0 && has_target(self, row, k))
            order[count++] = (uint32_t)row;
        self->marks[row] = false;
    }
    return count;
}

/* The first n_drawn of them, in random order. */
static void draw_rows(sample *self, size_t k, uint32_t *order, size_t n_drawn) {
    plx_random random = plx_random_start(self->bag->model->seed, PLX_DRAW_MEMBERS, UINT32_MAX);
    size_t count = list_rows(self, k, order);
    self->rows = *self->all;
    self->rows.order = order;
    self->rows.count = n_drawn;
    self->n_probes = plx_min(n_drawn, plx_min(plx_max(count / 4, MIN_PROBES), MAX_PROBES));
    for (size_t i = 0; i < n_drawn; i++) {
        size_t other = i + plx_random_below(&random, (uint32_t)(count - i));
        uint32_t row = order[other];
        order[other] = order[i];
        order[i] = row;
    }
}

/* What one member is asked: the probes, and the other rows that it has held out. */
typedef struct questions {
    plx_rows rows;
    bool *is_held_out; /* by row of the sample */
    float *outputs;
} questions;

static plx_status ask_member(void *context, size_t m, plx_error *err) {
    const sample *self = context;
    const questions *own = &self->questions[m];
    return plx_member_predict(&self->bag->members.at[m], &own->rows, own->outputs, err);
}

static void list_questions(sample *self, size_t m) {
    const plx_member *member = &self->bag->members.at[m];
    questions *own = &self->questions[m];
    size_t count = self->rows.count, n_asked = 0;
    uint32_t *asked = plx_arena_alloc(&self->owned, count, sizeof *asked);
    own->is_held_out = plx_arena_alloc(&self->owned, count, sizeof(bool));
    if (self->owned.failed) return;
    mark_held_out(member, self->marks, true);
    for (size_t i = 0; i < count; i++) {
        own->is_held_out[i] = self->marks[self->rows.order[i]];
        if (i < self->n_probes || own->is_held_out[i]) asked[n_asked++] = self->rows.order[i];
    }
    mark_held_out(member, self->marks, false);
    own->rows = self->rows;
    own->rows.order = asked;
    own->rows.count = n_asked;
    own->outputs = plx_arena_alloc(&self->owned, n_asked, self->rows.n_outputs * sizeof(float));
}

static plx_status ask_members(sample *self, plx_error *err) {
    plx_members *members = &self->bag->members;
    size_t width = self->rows.n_outputs, count = self->rows.count;
    float *counts = plx_arena_alloc(&self->owned, count, sizeof *counts);
    self->questions = plx_arena_alloc(&self->owned, members->count, sizeof(questions));
    self->logits = plx_arena_alloc(&self->owned, count * width, sizeof(float));
    self->probe_logits =
        plx_arena_alloc(&self->owned, self->n_probes * members->count * width, sizeof(float));
    for (size_t m = 0; !self->owned.failed && m < members->count; m++) list_questions(self, m);
    if (self->owned.failed) return plx_fail_memory(err);
    PLX_TRY(plx_members_each(members, ask_member, self, err));
    for (size_t m = 0; m < members->count; m++) {
        const float *outputs = self->questions[m].outputs;
        for (size_t i = 0; i < count; i++) {
            bool is_held_out = self->questions[m].is_held_out[i];
            if (i >= self->n_probes && !is_held_out) continue;
            counts[i] += is_held_out;
            for (size_t k = 0; k < width; k++) {
                float logit = plx_logit_of(self->bag->design.loss, *outputs++);
                float *mean = &self->logits[i * width + k];
                if (is_held_out) *mean += (logit - *mean) / counts[i];
                if (i < self->n_probes)
                    self->probe_logits[(i * members->count + m) * width + k] =
                        is_held_out ? NAN : logit;
            }
        }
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
    return plx_number_output(self->bag->design.loss, pair_of(self, k), x);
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

/* Fold PLX_NOISE_FOLDS is none, and gives the model's stumps. */
typedef struct noise_fits {
    plx_noise_rows folds[PLX_NOISE_FOLDS + 1];
    plx_stump *stumps[PLX_NOISE_FOLDS + 1];
    size_t n_stumps;
} noise_fits;

static void fit_fold(void *context, size_t fold, size_t worker) {
    noise_fits *fits = context;
    (void)worker;
    plx_noise_fit(&fits->folds[fold], fold, fits->stumps[fold], fits->n_stumps);
}

/* Each residual is scaled by stumps that were fitted without it. */
static plx_status fit_target(const sample *self, plx_noise_rows *noise, size_t k, plx_stump *stumps,
                             size_t n_stumps, float *scores, plx_error *err) {
    size_t count = self->rows.count;
    plx_arena arena = {0};
    float *predictions = plx_arena_alloc(&arena, 3 * count, sizeof(float));
    if (!predictions) return plx_fail_memory(err);
    float *residuals = predictions + count, *scales = residuals + count;
    for (size_t i = 0; i < count; i++) {
        predictions[i] = output_of(self, k, self->logits[i * self->rows.n_outputs + k]);
        residuals[i] = target_of(self, i, k) - predictions[i];
    }
    plx_noise_take_target(noise, predictions, residuals);
    noise_fits fits = {.n_stumps = n_stumps};
    for (size_t fold = 0; fold <= PLX_NOISE_FOLDS; fold++) {
        fits.folds[fold] = plx_noise_fork(noise, &arena);
        fits.stumps[fold] =
            fold < PLX_NOISE_FOLDS ? plx_arena_alloc(&arena, n_stumps, sizeof *stumps) : stumps;
    }
    plx_status status = arena.failed ? plx_fail_memory(err) : PLX_OK;
    if (status == PLX_OK) {
        plx_parallel_for(self->bag->members.team.pool, PLX_NOISE_FOLDS + 1, fit_fold, &fits);
        for (size_t i = 0; i < count; i++) {
            scales[i] = fits.folds[i % PLX_NOISE_FOLDS].scales[i];
            scores[i] = residuals[i] / scales[i];
        }
        float ratio = (float)bagging_ratio(self, k, scales, scores);
        plx_sort_floats(scores, count);
        float median = scores[count / 2];
        for (size_t i = 0; i < count; i++) scores[i] = median + ratio * (scores[i] - median);
    }
    plx_arena_free(&arena);
    return status;
}

/* Targets with missing values each draw their own rows, and all keep as many as the sparsest has.
 */
static plx_status fit(sample *self, plx_model *model, uint32_t *order, plx_error *err) {
    size_t width = self->all->n_outputs, count = MAX_ROWS;
    bool has_missing = false;
    for (size_t i = 0; width > 1 && i < self->all->count * width; i++)
        has_missing |= !has_target(self, plx_row_at(self->all, i / width), i % width);
    for (size_t k = 0; k < (has_missing ? width : 1); k++)
        count = plx_min(count, list_rows(self, k, order));
    if (count < 2) return PLX_OK;
    size_t n_stumps = plx_max(plx_min(MAX_STUMPS, 4 * (size_t)MAX_STUMPS / width), MIN_STUMPS);
    plx_model_array *stumps, *scores;
    plx_noise_rows noise = {0};
    PLX_TRY(plx_model_size_array(
        model, "noise", false, width * n_stumps * sizeof(plx_stump) / sizeof(float), &stumps, err));
    PLX_TRY(plx_model_size_array(model, "residuals", false, width * count, &scores, err));
    for (size_t k = 0; k < width; k++) {
        if (!k || has_missing) {
            plx_arena_free(&self->owned);
            draw_rows(self, k, order, count);
            PLX_TRY(ask_members(self, err));
            noise = plx_noise_rows_of(&self->rows, &self->owned);
            if (self->owned.failed) return plx_fail_memory(err);
        }
        PLX_TRY(fit_target(self, &noise, k, (plx_stump *)stumps->values.at + k * n_stumps, n_stumps,
                           scores->values.at + k * count, err));
    }
    /* Members that overflow on held-out rows leave a model without intervals. */
    bool is_finite = plx_intervals_are_sound(model);
    for (size_t i = 0; i < width * count; i++) is_finite &= isfinite(scores->values.at[i]) != 0;
    if (!is_finite) plx_forget_intervals(model);
    return PLX_OK;
}

plx_status plx_bag_fit_intervals(plx_bag *bag, double sharpness, plx_model *model, plx_error *err) {
    if (plx_is_log_loss(bag->table->loss)) return PLX_OK;
    sample self = {.bag = bag,
                   .sharpness = sharpness,
                   .all = plx_held_out_rows(bag->table),
                   .marks = plx_calloc(plx_held_out_span(bag->table), sizeof(bool))};
    uint32_t *order = plx_calloc(self.all->count, sizeof *order);
    plx_status status = self.marks && order ? fit(&self, model, order, err) : plx_fail_memory(err);
    if (status != PLX_OK) plx_forget_intervals(model);
    plx_arena_free(&self.owned);
    free(self.marks);
    free(order);
    return status;
}
