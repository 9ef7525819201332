/* plexa predict --steps, and the backtest that training ends with. */
#include <math.h>

#include "cli/answering.h"
#include "cli/predictions.h"

int forecast(answering *job, uint64_t steps) {
    bool has_any;
    plx_status status =
        print_forecasts(stdout, job->model, job->predictor, job->data, steps, &has_any, &job->err);
    if (status != PLX_OK || has_any) return exit_status(status, &job->err);
    complain("no sequence has rows both before and since %s", job->running.since);
    return EXIT_FAILED;
}

static void note_errors(const char *name, plx_forecast_errors errors) {
    note("  %-14s %10.4g %10.4g %7.2f %7.3f", name, errors.mae, errors.rmse, errors.smape,
         errors.mase);
}

void note_backtest(const plx_model *model) {
    plx_backtest_scores scores;
    if (!plx_model_backtest(model, &scores)) return;
    note("backtest from %zu origins, on rows %s:", scores.n_origins,
         scores.is_held_out ? "that were held out" : "that the model has learned from");
    note("  %-14s %10s %10s %7s %7s", "", "mae", "rmse", "smape", "mase");
    note_errors(plx_model_describe(model)->kind, scores.model);
    note_errors("seasonal naive", scores.seasonal_naive);
    if (scores.model.mase > scores.seasonal_naive.mase &&
        scores.model.mae > scores.seasonal_naive.mae && scores.model.smape > 0.01)
        warn_user("in the backtest, seasonal naive did better than the model");
}
