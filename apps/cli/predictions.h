/* Predictions and forecasts as CSV, for `plexa predict` and the workbench. */
#ifndef CLI_PREDICTIONS_H
#define CLI_PREDICTIONS_H

#include <stdio.h>

#include "plexa/sequences.h"

/* A line for each row of a file. `has_bounds` says that the predictor has an interval. */
plx_status print_predictions(FILE *stream, const plx_model *model, plx_predictor *predictor,
                             bool has_bounds, const char *path, const plx_data_options *reading,
                             plx_error *err);

/* A line for each step after the end of each sequence; 0 steps are the model's horizon. */
plx_status print_forecasts(FILE *stream, plx_model *model, plx_predictor *predictor,
                           const plx_data *data, size_t steps, bool *has_any, plx_error *err);

#endif
