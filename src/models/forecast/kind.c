/* The kind's parameters, and its untrained net. */
#include "models/forecast/forecast.h"

enum { USUAL_WIDTH = 64, USUAL_DEPTH = 2 };

static const plx_parameter parameters[] = {
    {"window", NAN, 2, PLX_MAX_LOOKBACK,
     "rows to look back on; 4 horizons or seasons, at least 36, at most about half a series"},
    {"horizon", NAN, 1, PLX_MAX_HORIZON,
     "rows ahead to forecast; whole seasons, of at least 8 rows"},
    {"members", 8, 1, 256, "nets that are averaged"},
    PLX_SEASON_PARAMETER};

static plx_status build(plx_model *model, const plx_data *data, const plx_model_options *options,
                        plx_error *err) {
    plx_ordering_rules rules;
    size_t n_hidden = options->hidden ? options->n_hidden : USUAL_DEPTH;
    if (!n_hidden || n_hidden > FORECAST_MAX_LAYERS)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "a model of the kind forecast has 1 to %d hidden layers",
                        FORECAST_MAX_LAYERS);
    if (options->weight)
        return plx_fail(
            err, PLX_ERR_ARGUMENT,
            "the kind forecast weighs each series by its own scale, and takes no --weight");
    PLX_TRY(plx_series_survey(model, data, options, &rules, err));
    PLX_TRY(plx_series_check(model, err));
    plx_framing framing = plx_framing_of(model);
    plx_forecast_shape shape = {{plx_framing_width(&framing)},
                                n_hidden + 2,
                                options->activation ? options->activation : "relu"};
    for (size_t n = 0; n < n_hidden; n++)
        shape.sizes[n + 1] = options->hidden ? options->hidden[n] : USUAL_WIDTH;
    shape.sizes[n_hidden + 1] = framing.n_targets * framing.horizon;
    PLX_TRY(
        plx_forecast_net(&model->net, &shape, (size_t)model->parameters[FORECAST_MEMBERS], err));
    return plx_series_keep_rules(model, &rules, err);
}

static const char details[] =
    "Nets of 64,64 units learn to correct a baseline from exponential smoothing, on a window\n"
    "that is scaled by its own level and spread. They learn the absolute error, unless --loss\n"
    "is squared, huber or quantile. A series that was never negative gets no negative\n"
    "forecast or bound.\n\n"
    "Of every other column the model reads the past. Beyond the horizon it is fed its own\n"
    "forecasts, so such columns must then be in --target, --future or --ignore.\n\n"
    "--validation is the share of each series that the backtest and the intervals come from:\n"
    "by default a tenth to a quarter, and at least a horizon; 0 leaves no intervals. --from\n"
    "resumes an interrupted fit, and trains a finished one anew. It takes no row weights,\n"
    "validation file or MPI ranks.\n\n"
    "A forecast has at most 2^28 values, and --future at most 1,000 numbers and categories.";

const plx_kind plx_forecast_kind = {
    .entry = {.name = "forecast",
              .help =
                  "for time series: a bag of nets on a scaled window, with seasons and intervals",
              .details = details,
              .parameters = parameters,
              .n_parameters = PLX_COUNT_OF(parameters)},
    .build = build,
    .fit = plx_forecast_fit,
    PLX_SERIES_HOOKS};
