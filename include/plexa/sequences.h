/* Forecasts, nets for sequences, and predictions for one sample at a time. Models of the kinds
 * "forecast", "gru", "lstm", "elman", "jordan", "rnn" and "tdnn" learn from tables in time order;
 * plx_model_create makes them. */
#ifndef PLEXA_SEQUENCES_H
#define PLEXA_SEQUENCES_H

#include "plexa/predictor.h"

/* One sequence's forecast. Its arrays last until the function that takes it returns. Values go by
 * row, and within that by target; a class comes as its number. */
typedef struct plx_forecast {
    const char *sequence; /* its name, or NULL if the table is all one */
    size_t n_past, steps; /* rows of history, missing ones included; and rows ahead */
    /* For all those rows: seconds since 1970 on the dates' own clock if has_seconds, or else the
     * numbers that stand for dates; without dates 1, 2, 3... And the table's targets, or NaN. */
    const double *times, *actual;
    bool has_seconds;
    const char *const *dates;    /* of the rows ahead, in ISO 8601; or NULL */
    const double *values;        /* of the rows ahead */
    const double *lower, *upper; /* NULL unless the predictor has an interval */
} plx_forecast;

typedef struct plx_forecast_options {
    size_t struct_size;
    size_t steps;     /* the default is the model's horizon */
    size_t held_back; /* start this many rows before the last target, but keep half of the rows */
    void (*take)(void *context, const plx_forecast *forecast);
    void *context;
} plx_forecast_options;

/* Forecasts each sequence of a table from its end, or from the predictor's `since`. For the kind
 * "forecast" the end is the last target, and the rows after that hold the inputs that are known in
 * advance. Past its horizon a model is fed its own forecasts, so it can read no other column. */
PLX_API plx_status plx_predictor_forecast(plx_predictor *predictor, const plx_data *data,
                                          const plx_forecast_options *options, plx_error *err);

typedef struct plx_forecast_errors {
    double rmse, mae, smape, mase; /* sMAPE is in percent */
} plx_forecast_errors;

typedef struct plx_backtest_scores {
    size_t n_origins;
    bool is_held_out; /* or else the model has learned from these rows */
    plx_forecast_errors model, seasonal_naive;
} plx_backtest_scores;

/* The backtest that the last fit ended with; false if there is none. */
PLX_API bool plx_model_backtest(const plx_model *model, plx_backtest_scores *scores);

typedef enum plx_sequence_shape {
    PLX_ELMAN = 0,  /* each hidden layer reads context units that hold its last values */
    PLX_JORDAN = 1, /* the first hidden layer reads context units that hold the outputs */
    PLX_RNN = 2,    /* one hidden layer that reads itself; outputs also read the inputs */
    PLX_TDNN = 3,   /* a layer's units read a few steps of the layer below, alike */
    PLX_GRU = 4,    /* layers of gated cells, which have their own activations */
    PLX_LSTM = 5
} plx_sequence_shape;

typedef struct plx_sequence_spec {
    size_t struct_size;
    plx_sequence_shape shape;
    const size_t *sizes; /* from the inputs to the outputs; in a time-delay net, for one step */
    size_t n_layers;
    const char *hidden_activation; /* the default is "logistic" */
    const char *output_activation;
    double memory;        /* the weight of a context unit's link from itself */
    size_t window;        /* a time-delay net's steps of input, the oldest first */
    const size_t *delays; /* and the steps that each hidden layer reads; outputs read all */
} plx_sequence_spec;

/* The weights that learn are 0. The attributes "rule" and "update" say what suits the net. Any
 * other wiring trains too; give a plain optimizer the setting "gradient". A recurrent run stops
 * only between epochs.
 *
 * As in SNNS, inputs that are all 0 clear the memory under the update order "bptt", and under
 * SNNS's three bptt optimizers unless the rows have `starts`. Models of the kind "rnn" never do
 * that. */
PLX_API plx_status plx_net_create_for_sequences(plx_net **out, const plx_sequence_spec *spec,
                                                plx_error *err);

/* Under a recurrent optimizer: each unit's output after the last row that was learned or tested. */
PLX_API plx_status plx_trainer_get_state(plx_trainer *trainer, float *outputs, plx_error *err);

/* Gives `to` the past steps that `from` has stored, so that a change among the optimizers bptt,
 * bptt-batch and bptt-quickprop does not break the sequence. With other optimizers, or two
 * different nets, it does nothing. */
PLX_API void plx_trainer_copy_past(plx_trainer *to, const plx_trainer *from);

/* A stream remembers the samples that it has seen, which a predictor does only within one call. The
 * model must outlive it. */
typedef struct plx_stream plx_stream;

PLX_API plx_status plx_stream_create(plx_stream **out, const plx_model *model,
                                     const plx_predictor_options *options, plx_error *err);
PLX_API void plx_stream_destroy(plx_stream *stream);
/* The next sample starts a new sequence. */
PLX_API void plx_stream_reset(plx_stream *stream);

/* One row and its predictions, as plx_predictor_run has them. It allocates nothing. */
PLX_API plx_status plx_stream_step(plx_stream *stream, const double *numbers,
                                   const char *const *texts, double *answers, plx_error *err);

/* The targets of the next `steps` rows; a class comes as its number. Past its horizon the model is
 * fed its own forecasts, so all its inputs must be targets. The stream stays where it is. */
PLX_API plx_status plx_stream_forecast(plx_stream *stream, size_t steps, double *targets,
                                       plx_error *err);

/* The same from the end of each sequence of a table. `sequence` is its name, or NULL if the table
 * is all one. Afterwards the stream stands at the end of the last. */
typedef void (*plx_forecast_fn)(void *context, const char *sequence, size_t steps,
                                const double *targets);
PLX_API plx_status plx_stream_forecast_table(plx_stream *stream, const plx_data *data, size_t steps,
                                             plx_forecast_fn take, void *context, plx_error *err);

/* For each row of the table, the row one step later in its sequence, against which its forecast is
 * scored. SIZE_MAX if there is none, or too few rows come before it. */
PLX_API plx_status plx_model_next_rows(const plx_model *model, const plx_data *data, size_t *next,
                                       plx_error *err);

#endif
