/* How much of the net's correction is added to the baseline. The held-out rows are one period, and
 * they chose the epoch too, so a small gain there seldom lasts. If the best share leaves r of the
 * baseline's error, the model takes (1 - r) / (1 - r + DOUBT r^2) of that share. */
#include "models/series/series.h"

enum { STEPS = 5 };
#define DOUBT 0.2

plx_status plx_series_choose_trust(plx_model *model, const plx_timeline *line, const uint32_t *cuts,
                                   const plx_fit_options *options, plx_error *err) {
    /* The baseline is no quantile. */
    if (!line->framing.lookback || model->recipe.loss == PLX_LOSS_QUANTILE) return PLX_OK;
    plx_model_array *trust;
    PLX_TRY(plx_model_size_array(model, "trust", false, 1, &trust, err));
    double errors[STEPS + 1];
    int best = 0;
    for (int step = 0; step <= STEPS; step++) {
        plx_backtest_scores scores;
        *trust->values.at = (float)step / STEPS;
        PLX_TRY(plx_series_backtest(model, model, line, cuts, true, options->threads, err));
        errors[step] = !plx_model_backtest(model, &scores)      ? NAN
                       : model->recipe.loss == PLX_LOSS_SQUARED ? scores.model.rmse
                                                                : scores.model.mase;
        if (errors[step] < errors[best]) best = step;
    }
    if (isnan(errors[0])) return PLX_OK;
    double r = best ? errors[best] / errors[0] : 1;
    *trust->values.at = (float)((double)best / STEPS * (1 - r) / (1 - r + DOUBT * r * r));
    plx_tell(&options->listener, PLX_NOTE,
             "validation chose to add %.0f%% of the net's correction to the baseline",
             100.0 * *trust->values.at);
    return PLX_OK;
}
