/* What the held-out rows say of a bag: how sharp its logits should be, and how well it does. */
#include "core/error.h"
#include "math/losses.h"
#include "models/many/metrics.h"
#include "models/predictor.h"
#include "models/tabular/tabular.h"

enum { N_CHUNKS = 64, MIN_SHARED_LOGITS = 4096 };

typedef struct held_out {
    plx_bag *bag;
    const plx_rows *rows;
    const float *pairs;
    float **outputs; /* by member, for its own held-out rows */
    /* By row of the arrays: the mean logits of the members that did not learn from it, less the
     * constant's. */
    float *logits;
    uint32_t *scored; /* the rows that have such members, and a weight */
    size_t n_scored;
    plx_arena owned;
} held_out;

float plx_logit_of(plx_loss link, float output) {
    if (plx_has_linear_link(link)) return output;
    float logit = logf(plx_positive(output));
    return link == PLX_LOSS_MULTI_LABEL ? logit - logf(fmaxf(1 - output, 0x1p-24f)) : logit;
}

static plx_status ask_member(void *context, size_t index, plx_error *err) {
    const held_out *self = context;
    const plx_bag *bag = self->bag;
    const plx_member *member = &bag->members.at[index];
    size_t width = self->rows->n_outputs;
    float *outputs = self->outputs[index];
    PLX_TRY(plx_member_predict(member, &member->held_out.rows, outputs, err));
    for (size_t i = 0; i < member->held_out.rows.count; i++, outputs += width)
        for (size_t k = 0; k < width; k++)
            outputs[k] =
                plx_logit_of(plx_link_of(bag->model->pipeline, bag->design.loss, k), outputs[k]) -
                bag->table->constant[k];
    return PLX_OK;
}

static plx_status collect(held_out *self, size_t n_stored, plx_error *err) {
    plx_members *members = &self->bag->members;
    size_t width = self->rows->n_outputs;
    uint32_t *counts = plx_arena_alloc(&self->owned, n_stored, sizeof *counts);
    self->logits = plx_arena_alloc(&self->owned, n_stored, width * sizeof(float));
    self->scored = plx_arena_alloc(&self->owned, self->rows->count, sizeof(uint32_t));
    self->outputs = (float **)plx_arena_alloc(&self->owned, members->count, sizeof(float *));
    for (size_t m = 0; self->outputs && m < members->count; m++)
        self->outputs[m] = plx_arena_alloc(&self->owned, members->at[m].held_out.rows.count,
                                           width * sizeof(float));
    if (self->owned.failed) return plx_fail_memory(err);
    PLX_TRY(plx_members_each(members, ask_member, self, err));
    for (size_t m = 0; m < members->count; m++)
        for (size_t i = 0; i < members->at[m].held_out.rows.count; i++) {
            size_t row = plx_row_at(&members->at[m].held_out.rows, i);
            float *mean = self->logits + row * width, n = (float)++counts[row];
            for (size_t k = 0; k < width; k++)
                mean[k] += (self->outputs[m][i * width + k] - mean[k]) / n;
        }
    for (size_t i = 0; i < self->rows->count; i++) {
        size_t row = plx_row_at(self->rows, i);
        if (counts[row] && plx_row_weight(self->rows, row) > 0)
            self->scored[self->n_scored++] = (uint32_t)row;
    }
    return PLX_OK;
}

/* A class's weight has multiplied its odds, which this undoes. */
static double logit_at(const held_out *self, size_t row, size_t k, double sharpness) {
    const plx_bag_table *table = self->bag->table;
    double weight = table->class_weights ? table->class_weights[k] : 1;
    return table->constant[k] + sharpness * self->logits[row * self->rows->n_outputs + k] -
           (weight > 0 && weight != 1 ? log(weight) : 0);
}

static double log_sum(const held_out *self, size_t row, const plx_field *target, double sharpness) {
    double max = -INFINITY, sum = 0;
    for (size_t k = target->first; k < target->first + target->width; k++) {
        double logit = logit_at(self, row, k, sharpness);
        sum = logit > max ? sum * exp(max - logit) + 1 : sum + exp(logit - max);
        max = fmax(max, logit);
    }
    return max + log(sum);
}

/* NaN if the row lacks this target. With `as_metric`, a number's is the squared error in the user's
 * units. */
static double target_loss(const held_out *self, size_t row, const plx_field *target,
                          double sharpness, bool as_metric) {
    const plx_rows *rows = self->rows;
    const plx_design *design = &self->bag->design;
    size_t k = target->first;
    if (target->categories) {
        if (rows->classes) k = rows->classes[row];
        while (!rows->classes && !rows->targets[row * rows->n_outputs + k])
            if (++k == target->first + target->width) return NAN;
        return log_sum(self, row, target, sharpness) - logit_at(self, row, k, sharpness);
    }
    double x = logit_at(self, row, k, sharpness);
    float wanted = rows->targets[row * rows->n_outputs + k], unused;
    float output =
        (float)(design->loss == PLX_LOSS_POISSON ? fmin(exp(x), 1 / self->pairs[2 * k + 1]) : x);
    if (isnan(wanted)) return NAN;
    if (design->loss == PLX_LOSS_MULTI_LABEL) return fmax(x, 0) + log1p(exp(-fabs(x))) - wanted * x;
    if (!isfinite(output)) return INFINITY;
    if (as_metric) return pow((wanted - output) * self->pairs[2 * k + 1] / target->scale, 2);
    plx_objective objective = plx_bag_objective(design->loss, design->p);
    return plx_formula_loss(objective.measure, objective.parameter, output, wanted, &unused);
}

/* Class weights do not count here, so that the probabilities suit the rows as they come. */
static double weight_of(const held_out *self, size_t row) {
    const float *class_weights = self->bag->table->class_weights;
    double weight = plx_row_weight(self->rows, row);
    return class_weights ? weight / class_weights[self->rows->classes[row]] : weight;
}

typedef struct loss_sums {
    const held_out *held;
    double sharpness;
    bool as_metric;
    size_t stride;
    double losses[N_CHUNKS], weights[N_CHUNKS];
} loss_sums;

static void sum_chunk(void *context, size_t chunk, size_t worker) {
    loss_sums *job = context;
    const held_out *self = job->held;
    const plx_pipeline *pipeline = self->bag->model->pipeline;
    size_t count = plx_ceil_div(self->n_scored, job->stride);
    double sum = 0, total = 0;
    (void)worker;
    for (size_t i = count * chunk / N_CHUNKS; i < count * (chunk + 1) / N_CHUNKS; i++)
        for (size_t t = 0, row = self->scored[i * job->stride]; t < pipeline->n_targets; t++) {
            double loss =
                target_loss(self, row, &pipeline->targets[t], job->sharpness, job->as_metric);
            if (isnan(loss) && plx_keeps_partial_rows(pipeline)) continue;
            sum += weight_of(self, row) * loss;
            total += weight_of(self, row);
        }
    job->losses[chunk] = sum;
    job->weights[chunk] = total;
}

static double mean_loss(const held_out *self, double sharpness, bool as_metric, size_t stride) {
    loss_sums job = {self, sharpness, as_metric, stride, {0}, {0}};
    bool is_shared = self->n_scored * self->rows->n_outputs >= MIN_SHARED_LOGITS;
    double sum = 0, total = 0;
    plx_parallel_for(is_shared ? self->bag->members.team.pool : NULL, N_CHUNKS, sum_chunk, &job);
    for (size_t chunk = 0; chunk < N_CHUNKS; chunk++) {
        sum += job.losses[chunk];
        total += job.weights[chunk];
    }
    return sum / total;
}

/* Golden-section search; the loss is convex in the sharpness. */
static double find_sharpness(const held_out *self, double high) {
    enum { ENOUGH_LOGITS = 200000 };
    const double ratio = 0.6180339887498949;
    size_t stride = plx_ceil_div(self->n_scored * self->rows->n_outputs, ENOUGH_LOGITS) | 1;
    double low = 0, inner = ratio * high, inner_loss = mean_loss(self, inner, false, stride);
    for (int step = 0; step < 12; step++) {
        double other = low + high - inner, other_loss = mean_loss(self, other, false, stride);
        bool is_better = other_loss < inner_loss;
        double worse = is_better ? inner : other;
        if (is_better) inner = other, inner_loss = other_loss;
        *(worse < inner ? &low : &high) = worse;
    }
    return round(inner * 100) / 100;
}

/* The best of many epochs gains a little log-likelihood over a constant even on noise. */
static bool is_luck(const held_out *self, double loss, double constant_loss) {
    double n = (double)self->n_scored;
    if (n < (double)self->rows->count / 2) return false; /* too few to overrule all the others */
    double gain = plx_is_log_loss(self->bag->design.loss) ? constant_loss - loss
                                                          : log(constant_loss / loss) / 2;
    return n * gain < fmin(3, n / 5);
}

/* The net's outputs for a row, as the head would make them. */
static void put_outputs(const held_out *self, size_t row, double sharpness, float *outputs) {
    const plx_pipeline *pipeline = self->bag->model->pipeline;
    plx_loss loss = self->bag->design.loss;
    for (const plx_field *t = pipeline->targets; t < pipeline->targets + pipeline->n_targets; t++) {
        double sum = t->categories ? log_sum(self, row, t, sharpness) : 0;
        for (size_t k = t->first; k < t->first + t->width; k++) {
            double x = logit_at(self, row, k, sharpness);
            outputs[k] = t->categories ? (float)exp(x - sum)
                         : loss == PLX_LOSS_MULTI_LABEL
                             ? (float)(1 / (1 + exp(-x)))
                             : plx_number_output(loss, self->pairs + 2 * k, x);
        }
    }
}

/* Any score that an evaluation gives. */
static plx_status find_metric(held_out *self, double sharpness, double *value, plx_error *err) {
    const plx_bag *bag = self->bag;
    const plx_bag_table *table = bag->table;
    const plx_binding *binding = table->validation ? table->validation_binding : table->binding;
    plx_predictor scorer = {.model = bag->model};
    plx_score_sums *sums;
    float *outputs = plx_arena_alloc(&self->owned, self->rows->n_outputs, sizeof *outputs);
    double *answers = plx_arena_alloc(&self->owned, bag->model->n_answers, sizeof *answers);
    plx_status status =
        self->owned.failed ? plx_fail_memory(err) : plx_score_sums_begin(&sums, &scorer, err);
    if (status == PLX_OK) status = plx_score_sums_bind(sums, binding, err);
    for (size_t i = 0; status == PLX_OK && i < self->n_scored; i++) {
        size_t row = self->scored[i];
        put_outputs(self, row, sharpness, outputs);
        plx_pipeline_answer(bag->model->pipeline, outputs, answers);
        plx_score_sums_add_row(sums, self->rows->order ? row : binding->rows[row],
                               weight_of(self, row), answers);
    }
    if (status == PLX_OK) plx_score_sums_end(sums, &scorer);
    *value = plx_score_named(&scorer.scores, bag->design.metric);
    plx_arena_free(&scorer.scores_owned);
    return status;
}

static plx_status score_bag(held_out *self, double max_sharpness, plx_bag_score *score,
                            plx_error *err) {
    const plx_bag *bag = self->bag;
    const char *metric = bag->design.metric;
    score->sharpness = find_sharpness(self, max_sharpness);
    score->loss = mean_loss(self, score->sharpness, false, 1);
    double constant_loss = mean_loss(self, 0, false, 1);
    if (is_luck(self, score->loss, constant_loss)) {
        score->sharpness = 0;
        score->loss = constant_loss;
    }
    score->scores[TABULAR_SCORE] = score->loss;
    score->scores[TABULAR_CONSTANT_SCORE] = constant_loss;
    for (int i = 0; i < TABULAR_N_SCORES; i++) {
        double sharpness = i == TABULAR_SCORE ? score->sharpness : 0;
        if (metric)
            PLX_TRY(find_metric(self, sharpness, &score->scores[i], err));
        else if (!plx_is_log_loss(bag->design.loss))
            score->scores[i] = sqrt(mean_loss(self, sharpness, true, 1));
    }
    double own = score->scores[TABULAR_SCORE];
    score->cost = !metric || isnan(own) ? score->loss : plx_metric_is_loss(metric) ? own : -own;
    score->unexplained = score->loss / constant_loss;
    /* That was for one member. The mean of K has 1 / K of their noise, about half of the shortfall.
     */
    double count = (double)bag->members.count, s = score->sharpness;
    if (s < 1 && !bag->table->validation && !bag->table->share)
        score->sharpness = s / (s + (1 - s) * (1 + 1 / count) / 2);
    return PLX_OK;
}

plx_status plx_bag_calibrate(plx_bag *bag, double max_sharpness, plx_bag_score *score,
                             plx_error *err) {
    *score = (plx_bag_score){1, NAN, NAN, 1, {NAN, NAN}};
    if (!bag->members.at->held_out.rows.count) return PLX_OK;
    held_out self = {bag, plx_held_out_rows(bag->table),
                     .pairs = plx_model_find_array(bag->model, "targets")->values.at};
    plx_status status = collect(&self, plx_held_out_span(bag->table), err);
    if (status == PLX_OK) status = score_bag(&self, max_sharpness, score, err);
    plx_arena_free(&self.owned);
    return status;
}

const char *plx_tabular_metric(const plx_model *model) {
    const char *named = plx_metric_name(plx_net_attribute(model->net, "metric"));
    return named                                     ? named
           : model->pipeline->task == PLX_TASK_MIXED ? "loss"
           : plx_is_log_loss(model->recipe.loss)     ? "log_loss"
                                                     : "rmse";
}
