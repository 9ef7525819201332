/* Forecasts from rolling origins, against what came and against the naive forecasts. */
#ifndef PLX_MODELS_SERIES_BACKTEST_H
#define PLX_MODELS_SERIES_BACKTEST_H

#include "models/series/series.h"

enum { PLX_OWN, PLX_SEASONAL, PLX_N_FORECASTERS };

typedef struct plx_error_sums {
    double count, naive_squares, n_covered;
    struct {
        double squares, sizes, shares, scaled; /* the last is of each series' mean */
    } of[PLX_N_FORECASTERS];
    double n_series; /* that have a scale */
} plx_error_sums;

typedef struct plx_backtest {
    const plx_timeline *line;
    const uint32_t *cuts; /* each sequence's first place to score; NULL for all that can be */
    double level;         /* of the intervals to try, or 0 */
    plx_errors *errors;   /* to gather; may be NULL */
    plx_error_sums *sums; /* for each answer, and then for all; zeroed */
    size_t n_origins;
} plx_backtest;

/* The first origin with enough rows behind it: a window, but for most kinds no more than half of
 * the sequence. */
size_t plx_first_origin(const plx_model *model, const plx_timeline *line, size_t s);
plx_status plx_backtest_run(plx_backtest *test, plx_series *series, plx_error *err);

/* rmse, mae, smape and mase; the same of seasonal naive; and naive_rmse. */
enum { PLX_N_BACKTEST_METRICS = 9 };
void plx_backtest_metrics(const plx_error_sums *sums, const char *subject, plx_metric *metrics);

#endif
