/* What the held-out rows say of a bag: how sharp its logits should be, and how well it does. */
#include "core/error.h"
#include "math/losses.h"
#include "models/tabular/tabular.h"
#include "train/losses.h"

/* The mean logits of the members that did not learn from each row, less the constant's. */
typedef struct held_out {
    plx_bag *bag;
    const plx_rows *rows;
    float *logits;
    uint32_t *counts; /* of those members */
} held_out;

float plx_logit_of(plx_loss loss, float output) {
    if (plx_has_linear_link(loss)) return output;
    float logit = logf(plx_positive(output));
    return loss == PLX_LOSS_MULTI_LABEL ? logit - logf(fmaxf(1 - output, 0x1p-24f)) : logit;
}

static plx_status collect(const held_out *self, float *outputs, plx_error *err) {
    plx_bag *bag = self->bag;
    size_t width = self->rows->n_outputs;
    for (plx_member *m = bag->members.at; m < bag->members.at + bag->members.count; m++) {
        PLX_TRY(plx_member_predict(m, outputs, err));
        for (size_t i = 0; i < m->held_out.rows.count; i++) {
            size_t row = plx_row_at(&m->held_out.rows, i);
            float *mean = self->logits + row * width, n = (float)++self->counts[row];
            for (size_t k = 0; k < width; k++)
                mean[k] += (plx_logit_of(bag->design.loss, outputs[row * width + k]) -
                            bag->table->constant[k] - mean[k]) /
                           n;
        }
    }
    return PLX_OK;
}

static double softmax_loss(const held_out *self, size_t row, double sharpness) {
    const plx_bag_table *table = self->bag->table;
    size_t width = self->rows->n_outputs;
    double most = -INFINITY, sum = 0, own = 0;
    for (size_t k = 0; k < width; k++) {
        double weight = table->class_weights ? table->class_weights[k] : 1;
        double logit = table->constant[k] + sharpness * self->logits[row * width + k] -
                       (weight > 0 && weight != 1 ? log(weight) : 0);
        sum = logit > most ? sum * exp(most - logit) + 1 : sum + exp(logit - most);
        most = fmax(most, logit);
        if (k == self->rows->classes[row]) own = logit;
    }
    return most + log(sum) - own;
}

/* With `as_metric`, a regression's is the squared error in the user's units. */
static double row_loss(const held_out *self, size_t row, double sharpness, bool as_metric) {
    const plx_bag *bag = self->bag;
    plx_loss loss = bag->design.loss;
    if (self->rows->classes) return softmax_loss(self, row, sharpness);
    const float *pairs = plx_model_find_array(bag->model, "targets")->values.at;
    size_t width = self->rows->n_outputs;
    float parameter =
        (float)bag->design.p[loss == PLX_LOSS_HUBER ? TABULAR_HUBER_DELTA : TABULAR_QUANTILE];
    double sum = 0;
    for (size_t k = 0; k < width; k++) {
        double x = bag->table->constant[k] + sharpness * self->logits[row * width + k];
        float target = self->rows->targets[row * width + k], unused;
        float output = (float)(loss == PLX_LOSS_POISSON ? exp(x) : x);
        if (loss == PLX_LOSS_MULTI_LABEL)
            sum += fmax(x, 0) + log1p(exp(-fabs(x))) - target * x;
        else if (as_metric)
            sum += pow(
                (target - output) * pairs[2 * k + 1] / bag->model->pipeline->targets[k].scale, 2);
        else
            sum += plx_formula_loss(plx_loss_row_of(loss)->measure, parameter, output, target,
                                    &unused);
    }
    return sum / (double)width;
}

/* Class weights do not count here, so that the probabilities suit the rows as they come. */
static double mean_loss(const held_out *self, double sharpness, bool as_metric, size_t stride) {
    const float *class_weights = self->bag->table->class_weights;
    double sum = 0, total = 0;
    for (size_t row = 0, seen = 0; row < self->rows->count; row++) {
        double weight = plx_row_weight(self->rows, row);
        if (!self->counts[row] || weight == 0 || seen++ % stride) continue;
        if (class_weights) weight /= class_weights[self->rows->classes[row]];
        sum += weight * row_loss(self, row, sharpness, as_metric);
        total += weight;
    }
    return sum / total;
}

/* Golden-section search; the loss is convex in the sharpness. */
static double find_sharpness(const held_out *self, double high) {
    enum { ENOUGH_LOGITS = 200000 };
    const double ratio = 0.6180339887498949;
    size_t stride = plx_ceil_div(self->rows->count * self->rows->n_outputs, ENOUGH_LOGITS) | 1;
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
    double n = 0;
    for (size_t row = 0; row < self->rows->count; row++) n += self->counts[row] > 0;
    if (n < (double)self->rows->count / 2) return false; /* too few to overrule all the others */
    double gain = plx_is_log_loss(self->bag->design.loss) ? constant_loss - loss
                                                          : log(constant_loss / loss) / 2;
    return n * gain < fmin(3, n / 5);
}

static void score_bag(const held_out *self, double max_sharpness, plx_bag_score *score) {
    score->sharpness = find_sharpness(self, max_sharpness);
    score->loss = mean_loss(self, score->sharpness, false, 1);
    double constant_loss = mean_loss(self, 0, false, 1);
    if (is_luck(self, score->loss, constant_loss)) {
        score->sharpness = 0;
        score->loss = constant_loss;
    }
    for (int i = 0; i < TABULAR_N_SCORES; i++) {
        double loss = mean_loss(self, i == TABULAR_SCORE ? score->sharpness : 0, true, 1);
        score->scores[i] = plx_is_log_loss(self->bag->design.loss) ? loss : sqrt(loss);
    }
    /* That was for one member. The mean of K has 1 / K of their noise, about half of the shortfall.
     */
    double count = (double)self->bag->members.count, s = score->sharpness;
    if (s < 1 && !self->bag->table->validation && !self->bag->table->share)
        score->sharpness = s / (s + (1 - s) * (1 + 1 / count) / 2);
}

plx_status plx_bag_calibrate(plx_bag *bag, double max_sharpness, plx_bag_score *score,
                             plx_error *err) {
    const plx_bag_table *table = bag->table;
    const plx_rows *rows = &(table->validation ? table->validation : table->set)->rows;
    *score = (plx_bag_score){1, NAN, {NAN, NAN}};
    if (!bag->members.at->held_out.rows.count) return PLX_OK;
    size_t size = rows->count * rows->n_outputs;
    held_out self = {bag, rows, plx_calloc(size, 2 * sizeof(float)),
                     plx_calloc(rows->count, sizeof(uint32_t))};
    plx_status status =
        self.logits && self.counts ? collect(&self, self.logits + size, err) : plx_fail_memory(err);
    if (status == PLX_OK) score_bag(&self, max_sharpness, score);
    free(self.logits);
    free(self.counts);
    return status;
}

const char *plx_tabular_metric(const plx_model *model) {
    return plx_is_log_loss(model->recipe.loss) ? "log_loss" : "rmse";
}
