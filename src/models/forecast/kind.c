/* The kind's parameters, and its untrained net. */
#include "models/forecast/forecast.h"

enum { USUAL_WIDTH = 64, USUAL_DEPTH = 2 };

static const plx_parameter parameters[] = {
    {"window", NAN, 2, PLX_MAX_LOOKBACK, "rows of a series that a forecast looks back on"},
    {"horizon", NAN, 1, PLX_MAX_HORIZON, "rows ahead to forecast"},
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

const plx_kind plx_forecast_kind = {
    .entry = {.name = "forecast",
              .help =
                  "for time series: a bag of nets on a scaled window, with seasons and intervals",
              .parameters = parameters,
              .n_parameters = PLX_COUNT_OF(parameters)},
    .build = build,
    .fit = plx_forecast_fit,
    PLX_SERIES_HOOKS};
