#include "models/shrinkage.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/error.h"
#include "graph/fan_in.h"
#include "models/objective.h"

enum { MAX_SAMPLE = 100000, BLOCK = 64 };

/* Head starts in log-likelihood. Few rows make noisy evidence, so they overrule the defaults, which
 * were tuned on many tables, only by a clear gain. But some choice must clearly beat the constant.
 */
#define DEFAULT_LEAD 5.0
#define LAST_STOP_LEAD 3.0
#define CONSTANT_LEAD 1.5

bool plx_can_shrink(const plx_model *model, plx_loss loss) {
    const plx_net *net = model->net;
    for (const plx_unit_record *unit = net->units; unit < net->units + net->n_units; unit++)
        if (plx_is_output(unit) && unit->frozen) return false;
    return !net->grid &&
           plx_outputs_are(net, plx_is_classifier(model) ? "softmax" : plx_loss_outputs(loss));
}

/* The inverse of a regression's output activation, kept finite; and that activation. */
static double link_of(plx_loss loss, double y) {
    if (loss == PLX_LOSS_POISSON) return log(fmax(y, FLT_EPSILON));
    return loss == PLX_LOSS_MULTI_LABEL ? log(fmax(y, FLT_EPSILON) / fmax(1 - y, FLT_EPSILON)) : y;
}

static double output_of(plx_loss loss, double x) {
    if (loss == PLX_LOSS_POISSON) return exp(x);
    return loss == PLX_LOSS_MULTI_LABEL ? 1 / (1 + exp(-x)) : x;
}

static bool predicts_mean(plx_loss loss) {
    return !plx_is_for_numbers(loss) || strcmp(plx_loss_outputs(loss), "identity") != 0;
}

/* The losses are convex, so bisection finds where the gradient of their sum changes sign. A row of
 * the sample has `width` targets, and then its weight. */
static double minimise(plx_objective objective, const float *sample, size_t count, size_t width,
                       size_t k) {
    float low = INFINITY, high = -INFINITY, descent;
    for (size_t i = 0; i < count; i++) {
        low = fminf(low, sample[i * (width + 1) + k]);
        high = fmaxf(high, sample[i * (width + 1) + k]);
    }
    for (int halving = 0; halving < 40; halving++) {
        float middle = low / 2 + high / 2;
        double sum = 0;
        for (const float *row = sample; row < sample + count * (width + 1); row += width + 1) {
            plx_formula_loss(objective.measure, objective.parameter, middle, row[k], &descent);
            if (!isnan(row[k])) sum += (double)row[width] * descent;
        }
        *(sum > 0 ? &low : &high) = middle;
    }
    return high;
}

/* Its targets, and then its weight. */
static plx_status fetch_row(const plx_patterns *set, size_t index, float *row, plx_error *err) {
    size_t width = set->rows.n_outputs, at = plx_row_at(&set->rows, index);
    if (set->read) return plx_patterns_fetch(set, index, row + width + 1, row, row + width, err);
    memmove(row, plx_row_targets(&set->rows, at, row), width * sizeof *row);
    row[width] = plx_row_weight(&set->rows, at);
    return PLX_OK;
}

/* A class that the rows lack gets half a row, so that its loss is finite. */
plx_status plx_best_constant(double **out, const plx_pipeline *pipeline, plx_loss loss,
                             plx_objective objective, const plx_patterns *training,
                             plx_error *err) {
    size_t width = training->rows.n_outputs, count = plx_min(training->rows.count, MAX_SAMPLE);
    size_t n_numbers = pipeline->n_targets - plx_class_targets(pipeline);
    double *sums = *out = plx_calloc(2 * width, sizeof *sums);
    float *row = plx_calloc(width + 1 + training->rows.n_inputs, sizeof *row);
    float *sample = predicts_mean(loss) ? NULL : plx_calloc(count, (width + 1) * sizeof *sample);
    plx_status status =
        sums && row && (sample || predicts_mean(loss)) ? PLX_OK : plx_fail_memory(err);
    for (size_t i = 0; status == PLX_OK && i < count; i++) {
        status = fetch_row(training, i * training->rows.count / count, row, err);
        for (size_t k = 0; status == PLX_OK && k < width; k++) {
            sums[k] += isnan(row[k]) ? 0 : (double)row[width] * row[k];
            sums[width + k] += isnan(row[k]) ? 0 : row[width];
        }
        if (sample) memcpy(sample + i * (width + 1), row, (width + 1) * sizeof *sample);
    }
    for (size_t k = 0; status == PLX_OK && k < width; k++) {
        double mean = sums[k] / (sums[width + k] + DBL_MIN);
        sums[k] = k >= n_numbers ? log(mean > 0 ? mean : 0.5 / (double)count)
                  : sample       ? minimise(objective, sample, count, width, k)
                                 : link_of(loss, mean);
    }
    free(sample);
    free(row);
    return status;
}

typedef struct row {
    const float *outputs, *targets;
    double weight;
} row;

static void add_class(plx_held_out *sums, size_t width, const double *constant, row one,
                      double *logits) {
    size_t actual = 0;
    for (size_t k = 0; k < width; k++) {
        logits[k] = logf(fmaxf(one.outputs[k], FLT_MIN));
        if (one.targets[k] > one.targets[actual]) actual = k;
    }
    for (size_t step = 0; step <= PLX_SHRINKAGE_STEPS; step++) {
        double s = (double)step / PLX_SHRINKAGE_STEPS, total = 0, largest = 0, own = 0;
        size_t predicted = 0;
        for (size_t k = 0; k < width; k++) {
            double odds = expf((float)(s * constant[k] + (1 - s) * logits[k]));
            if (odds > largest) {
                largest = odds;
                predicted = k;
            }
            if (k == actual) own = odds;
            total += odds;
        }
        sums->losses[step] -= one.weight * log(own / total);
        sums->scores[step] += one.weight * (predicted == actual);
    }
}

static void add_errors(plx_held_out *sums, const plx_model *model, const double *constant,
                       row one) {
    const plx_pipeline *pipeline = model->pipeline;
    plx_loss loss = model->recipe.loss;
    plx_objective objective = plx_recipe_objective(&model->recipe, false);
    for (size_t step = 0; step <= PLX_SHRINKAGE_STEPS; step++)
        for (size_t k = 0; k < pipeline->n_outputs; k++) {
            double s = (double)step / PLX_SHRINKAGE_STEPS, scale = pipeline->targets[k].scale;
            double output =
                output_of(loss, s * constant[k] + (1 - s) * link_of(loss, one.outputs[k]));
            double error = output - one.targets[k];
            float delta;
            sums->losses[step] +=
                plx_is_for_numbers(loss)
                    ? one.weight * plx_output_loss(objective.measure, objective.parameter, true,
                                                   (float)output, one.targets[k], 1, 0, &delta)
                    : one.weight * error * error;
            sums->scores[step] += one.weight * (error / scale) * (error / scale);
        }
}

static plx_status add_rows(plx_held_out *sums, const plx_model *model, plx_runner *runner,
                           const double *constant, const plx_patterns *rows, plx_arena *arena,
                           plx_error *err) {
    size_t n_inputs = rows->rows.n_inputs, width = rows->rows.n_outputs;
    float *inputs = plx_arena_alloc(arena, BLOCK, n_inputs * sizeof(float)), weights[BLOCK];
    float *targets = plx_arena_alloc(arena, BLOCK, width * sizeof(float));
    float *outputs = plx_arena_alloc(arena, BLOCK, width * sizeof(float));
    double *logits = plx_arena_alloc(arena, width, sizeof *logits);
    if (arena->failed) return plx_fail_memory(err);
    for (size_t first = 0; first < rows->rows.count; first += BLOCK) {
        size_t count = plx_min(BLOCK, rows->rows.count - first);
        for (size_t i = 0; i < count; i++)
            PLX_TRY(plx_patterns_fetch(rows, first + i, inputs + i * n_inputs, targets + i * width,
                                       &weights[i], err));
        PLX_TRY(plx_runner_run(runner, inputs, count, outputs, err));
        for (size_t i = 0; i < count; i++) {
            row one = {outputs + i * width, targets + i * width, weights[i]};
            if (plx_is_classifier(model))
                add_class(sums, width, constant, one, logits);
            else
                add_errors(sums, model, constant, one);
            sums->weight += one.weight;
            sums->n_rows += one.weight > 0;
        }
    }
    return PLX_OK;
}

plx_status plx_held_out_add(plx_held_out *sums, const plx_model *model, const plx_net *net,
                            const double *constant, const plx_patterns *rows,
                            const plx_fit_options *options, plx_error *err) {
    plx_runner_options running = {.struct_size = sizeof running, .device = options->device};
    plx_runner *runner;
    plx_arena arena = {0};
    PLX_TRY(plx_runner_create(&runner, net, &running, err));
    plx_status status = add_rows(sums, model, runner, constant, rows, &arena, err);
    plx_arena_free(&arena);
    plx_runner_destroy(runner);
    return status;
}

/* The negative log-likelihood. A regression's errors have the scale that was found: they are
 * Laplacian under a piecewise linear loss, and otherwise normal. */
static double cost_of(const plx_held_out *sums, size_t step, const plx_model *model) {
    double loss = sums->losses[step] / sums->weight;
    plx_loss kind = model->recipe.loss;
    if (plx_is_classifier(model) || kind == PLX_LOSS_MULTI_LABEL) return sums->n_rows * loss;
    bool is_linear = kind == PLX_LOSS_ABSOLUTE || kind == PLX_LOSS_QUANTILE;
    return sums->n_rows * (log(loss + DBL_MIN) / (is_linear ? 1 : 2));
}

/* The best step short of the constant. */
static plx_choice best_at(const plx_held_out *sums, size_t stop, const plx_model *model,
                          double *cost) {
    plx_choice best = {.stop = stop};
    for (size_t step = 1; step < PLX_SHRINKAGE_STEPS; step++)
        if (cost_of(&sums[stop], step, model) < cost_of(&sums[stop], best.step, model))
            best.step = step;
    *cost = cost_of(&sums[stop], best.step, model);
    return best;
}

plx_choice plx_held_out_choose(const plx_held_out *sums, size_t count, const plx_model *model) {
    double of_default = cost_of(&sums[count - 1], 0, model), of_last, cost;
    double of_constant = cost_of(&sums[count - 1], PLX_SHRINKAGE_STEPS, model);
    plx_choice last = best_at(sums, count - 1, model, &of_last), best = last;
    double least = of_last;
    for (size_t stop = 0; stop + 1 < count; stop++) {
        plx_choice choice = best_at(sums, stop, model, &cost);
        if (!(cost < least)) continue;
        least = cost;
        best = choice;
    }
    if (!(least < of_constant - CONSTANT_LEAD)) return (plx_choice){.step = PLX_SHRINKAGE_STEPS};
    if (of_default - DEFAULT_LEAD <= least) return (plx_choice){.stop = count - 1};
    return of_last - LAST_STOP_LEAD <= least ? last : best;
}

void plx_held_out_tell(const plx_held_out *sums, size_t step, const plx_model *model,
                       const plx_listener *listener) {
    const double *losses = sums->losses, *scores = sums->scores;
    size_t last = PLX_SHRINKAGE_STEPS;
    double weight = sums->weight, cells = weight * (double)model->pipeline->n_outputs;
    if (plx_is_classifier(model))
        plx_tell(
            listener, PLX_NOTE,
            "held out: log loss %.4g and accuracy %.4g on %.0f rows; a constant gives %.4g and "
            "%.4g",
            losses[step] / weight, scores[step] / weight, sums->n_rows, losses[last] / weight,
            scores[last] / weight);
    else if (plx_is_for_numbers(model->recipe.loss))
        plx_tell(listener, PLX_NOTE, "held out: %s loss %.4g on %.0f rows; a constant gives %.4g",
                 plx_loss_row_of(model->recipe.loss)->entry.name, losses[step] / weight,
                 sums->n_rows, losses[last] / weight);
    else
        plx_tell(listener, PLX_NOTE, "held out: RMSE %.4g on %.0f rows; a constant gives %.4g",
                 sqrt(scores[step] / cells), sums->n_rows, sqrt(scores[last] / cells));
    if (step == last)
        plx_tell(listener, PLX_WARNING,
                 "the net did no better than a constant on held-out rows, so the model is that "
                 "constant; --validation 0 fits the rows all the same");
}

plx_status plx_shrink(plx_net *net, const double *constant, double shrinkage, plx_error *err) {
    plx_fan_in links;
    PLX_TRY(plx_fan_in_build(&links, net, err));
    for (plx_unit unit = 0; unit < net->n_units; unit++) {
        if (!plx_is_output(&net->units[unit])) continue;
        for (size_t i = plx_fan_in_list(&links, unit); i--;)
            *plx_param(&net->weights, links.list[i].address) *= (float)(1 - shrinkage);
        float *bias = plx_param(&net->weights, net->units[unit].bias);
        *bias = (float)(shrinkage * *constant++ + (1 - shrinkage) * *bias);
    }
    plx_fan_in_free(&links);
    net->weights_version++;
    return PLX_OK;
}
