/* Prediction intervals, from the errors on held-out rows (split conformal prediction). A half-width
 * is the origin's spread, times a width for the step ahead, times a quantile for the level.
 *
 * The array "widths" has for each target a width for each step, and then the power of the step by
 * which they grow. "quantiles" has those of the errors in such units, evenly from 0 to 1. */
#include "models/series/series.h"

enum { N_QUANTILES = 501, TRUSTED_COUNT = 200 };

static int by_size(const void *left, const void *right) {
    float a = ((const struct plx_error_sample *)left)->size,
          b = ((const struct plx_error_sample *)right)->size;
    return (a > b) - (a < b);
}

/* A power law through the steps' mean errors, which a step with many errors may leave. */
static void fit_widths(const double *sums, const double *counts, size_t horizon, size_t stride,
                       double n_independent, float *widths) {
    double n = 0, x = 0, y = 0, xx = 0, xy = 0;
    for (size_t h = 0; h < horizon; h++) {
        double count = sums[h * stride] > 0 ? counts[h * stride] : 0, step = log((double)h + 1);
        double size = count ? log(sums[h * stride] / count) : 0;
        n += count;
        x += count * step;
        y += count * size;
        xx += count * step * step;
        xy += count * step * size;
    }
    double spread = xx * n - x * x, trust = n_independent / (n_independent + 10);
    double power = spread > 1e-6 * n * n
                       ? trust * fmin(fmax((xy * n - x * y) / spread, 0), 1) + (1 - trust) * 0.3
                       : 0.5;
    for (size_t h = 0; h < horizon; h++) {
        double law = n ? exp((y - power * x) / n) * pow((double)h + 1, power) : 1;
        widths[h] = (float)((sums[h * stride] + TRUSTED_COUNT * law) /
                            (counts[h * stride] + TRUSTED_COUNT));
    }
    widths[horizon] = (float)power;
}

plx_status plx_intervals_fit(plx_model *model, plx_errors *errors, plx_error *err) {
    size_t horizon = plx_horizon(model), n_targets = model->pipeline->n_targets,
           count = errors->count;
    plx_model_array *widths, *quantiles;
    if (errors->has_failed) return plx_fail_memory(err);
    if (count < 4) return PLX_OK;
    PLX_TRY(plx_model_size_array(model, "widths", false, n_targets * (horizon + 1), &widths, err));
    double *sums = plx_calloc(2 * model->n_answers, sizeof *sums);
    if (!sums) return plx_fail_memory(err);
    double *counts = sums + model->n_answers;
    qsort(errors->at, count, sizeof *errors->at, by_size);
    float cap = errors->at[count - 1 - count / 100].size;
    for (size_t i = 0; i < count; i++) {
        sums[errors->at[i].answer] += fminf(errors->at[i].size, cap);
        counts[errors->at[i].answer]++;
    }
    for (size_t t = 0; t < n_targets; t++)
        fit_widths(sums + t, counts + t, horizon, n_targets, errors->n_independent,
                   widths->values.at + t * (horizon + 1));
    free(sums);
    for (struct plx_error_sample *e = errors->at; e < errors->at + count; e++)
        e->size /= widths->values.at[e->answer % n_targets * (horizon + 1) + e->answer / n_targets];
    qsort(errors->at, count, sizeof *errors->at, by_size);
    PLX_TRY(plx_model_size_array(model, "quantiles", false, N_QUANTILES, &quantiles, err));
    /* A few errors tell too little of the tail, so it is widened as Student's t widens a normal. */
    for (size_t k = 0; k < N_QUANTILES; k++) {
        double level = (double)k / (N_QUANTILES - 1), tail = -log(1.002 - level);
        size_t place = plx_min((size_t)(level * (double)count), count - 1);
        quantiles->values.at[k] =
            errors->at[place].size * (float)(1 + 0.6 * fmax(tail, 0) / (errors->n_independent + 1));
    }
    return PLX_OK;
}

static size_t count_of(const plx_model *model, const char *name) {
    const plx_model_array *array = plx_model_find_array(model, name);
    return array ? array->values.count : 0;
}

bool plx_intervals_suit(const plx_model *model) {
    return !count_of(model, "quantiles") ||
           (count_of(model, "quantiles") == N_QUANTILES && plx_forecasts_numbers(model) &&
            count_of(model, "widths") == model->pipeline->n_targets * (plx_horizon(model) + 1));
}

plx_status plx_series_check_interval(const plx_model *model, double level, plx_error *err) {
    if (!plx_forecasts_numbers(model))
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "intervals need a horizon of 1 or more");
    if (!count_of(model, "quantiles"))
        return plx_fail(
            err, PLX_ERR_UNSUPPORTED,
            "the model has no intervals, as too few rows were held out from its training, or the "
            "series has no noise; give it a share in --validation, and let it finish");
    if (level <= 1 - 1.0 / (N_QUANTILES - 1)) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT, "the level of a forecast's interval is at most %g",
                    1 - 1.0 / (N_QUANTILES - 1));
}

plx_band plx_band_of(const plx_model *model, const plx_framing *framing, double level) {
    const float *quantiles = plx_model_find_array(model, "quantiles")->values.at;
    double place = level * (N_QUANTILES - 1), share = place - floor(place);
    quantiles += (size_t)place;
    return (plx_band){framing, plx_model_find_array(model, "widths")->values.at,
                      (1 - share) * quantiles[0] + share * quantiles[1]};
}

void plx_band_bounds(plx_band band, const double *basis, size_t step, size_t target,
                     double forecast, double *lower, double *upper) {
    size_t horizon = band.framing->horizon;
    const float *widths = band.widths + target * (horizon + 1);
    double knee = band.framing->lookback ? band.framing->knees[target] : 0;
    double width = step < horizon ? widths[step]
                                  : widths[horizon - 1] * pow((double)(step + 1) / (double)horizon,
                                                              fmax(widths[horizon], 0.25));
    basis += target * (PLX_BASES + horizon);
    double middle = plx_transform(knee, forecast), reach = band.factor * width * basis[PLX_SPREAD];
    *lower = fmin(fmax(plx_transform_back(knee, middle - reach), basis[PLX_FLOOR]), forecast);
    *upper = fmax(plx_transform_back(knee, middle + reach), forecast);
}
