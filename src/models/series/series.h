/* Models of tables in time order. With a horizon H of 1 or more, a row's answers are the targets
 * of the next H rows, and the targets are inputs too; with 0 they are the row's own targets. */
#ifndef PLX_MODELS_SERIES_SERIES_H
#define PLX_MODELS_SERIES_SERIES_H

#include "backend/backend.h"
#include "core/error.h"
#include "data/targets.h"
#include "models/predictor.h"
#include "models/series/timeline.h"
#include "models/split.h"
#include "plexa/sequences.h"

enum { PLX_MAX_HORIZON = 10000 };

/* Every kind's first parameters. Its last is the season. */
enum { PLX_WINDOW, PLX_HORIZON, PLX_OWN_PARAMETER };

// clang-format off
#define PLX_SEASON_PARAMETER {"season", NAN, 1, 2048, "rows in a season, such as 12; 1 for none"}
// clang-format on

static inline size_t plx_horizon(const plx_model *model) {
    return model->parameters[PLX_HORIZON] >= 0 ? (size_t)model->parameters[PLX_HORIZON] : 0;
}

static inline size_t plx_series_window(const plx_model *model) {
    return (size_t)model->parameters[PLX_WINDOW];
}

static inline size_t plx_season(const plx_model *model) {
    double season = model->parameters[model->kind->entry.n_parameters - 1];
    return season >= 1 ? (size_t)season : 1;
}

static inline bool plx_forecasts_numbers(const plx_model *model) {
    return plx_horizon(model) && !plx_is_classifier(model);
}

static inline bool plx_is_time_delay(const plx_model *model) {
    return model->kind == &plx_tdnn_kind;
}

static inline bool plx_is_gated(const plx_model *model) {
    return model->kind == &plx_gru_kind || model->kind == &plx_lstm_kind;
}

/* Whether a whole sequence has one answer, that of its last row. */
static inline bool plx_answers_sequences(const plx_model *model) {
    return plx_is_gated(model) && model->parameters[PLX_OWN_PARAMETER] == 1;
}

/* The rows of a table that the net's inputs hold, each framed by itself. */
static inline size_t plx_rows_seen(const plx_model *model) {
    return plx_is_time_delay(model) ? plx_series_window(model) : 1;
}

/* The rows that a model may be taken to remember: a recurrent net runs through this many before the
 * first that counts, and a longer gap in time is cut to this. */
static inline size_t plx_memory_span(const plx_model *model) {
    return plx_max(4 * plx_series_window(model), 100);
}

/* setup.c: what the kinds share in being made. */
plx_status plx_series_prepare(plx_model *model, const plx_data *data,
                              const plx_model_options *options, plx_pipeline_options *columns,
                              plx_error *err);
/* Settles the dates, the seasons, the window and the scale, and sizes the framing's arrays. The
 * caller then makes the net, and gives it the calendar. */
typedef enum plx_scale_choice { PLX_SCALE_GLOBAL, PLX_SCALE_LOCAL } plx_scale_choice;
plx_status plx_series_survey(plx_model *model, const plx_data *data,
                             const plx_model_options *options, plx_ordering_rules *rules,
                             plx_error *err);
plx_status plx_series_keep_rules(plx_model *model, const plx_ordering_rules *rules, plx_error *err);
plx_status plx_series_check(const plx_model *model, plx_error *err);
plx_status plx_series_name_answers(plx_model *model, plx_error *err);
/* The target's place among the features, or n_features. */
size_t plx_feature_of_target(const plx_pipeline *pipeline, size_t target);

/* kinds.c */
plx_status plx_series_check_export(const plx_model *model, const char *format, plx_error *err);
extern const plx_serial plx_series_serial;

#define PLX_SERIES_HOOKS                                                                           \
    .check = plx_series_check, .name_answers = plx_series_name_answers,                            \
    .describe = plx_series_describe, .answerer = &plx_series_answerer,                             \
    .check_interval = plx_series_check_interval, .score = plx_series_score,                        \
    .check_export = plx_series_check_export, .serial = &plx_series_serial

/* seasons.c. `x` has a value or NaN for each place. The second season is 0 if there is none. */
void plx_find_seasons(const plx_calendar *calendar, const plx_sequences *all, const double *x,
                      size_t seasons[2]);
/* Whether all series keep one level and one spread throughout. */
bool plx_is_steady(const plx_sequences *all, const double *x);

/* outliers.c. One wild value would hide a season, so this makes it NaN. */
plx_status plx_blank_outliers(const plx_sequences *all, double *x, plx_error *err);
/* A value such as -999 or 99999 stands for a gap if it lies far from the rest of its series. */
plx_limits plx_unmarked_range(const double *x, size_t count, size_t stride);
bool plx_is_mark_of_gap(double x, plx_limits usual);
/* Adds those that can mean nothing else in any column to the model's marks of a missing value,
 * which streams and exports know too. */
plx_status plx_adopt_marks(plx_pipeline *pipeline, const plx_data *data,
                           const plx_listener *listener, plx_error *err);

/* columns.c: lays a local scale's columns out, and makes its arrays. */
plx_status plx_frame_columns(plx_model *model, const plx_data *data, const char *future,
                             const plx_calendar *calendar, const plx_sequences *all,
                             uint32_t frame[PLX_FRAME_WORDS], plx_error *err);

/* sequences.c: by the model's column, or as one sequence if the table lacks it. Fails if no
 * sequence has `least` rows, and warns if some are too short for a time-delay net. */
plx_status plx_sequences_of(plx_sequences *all, const plx_model *model, const plx_data *data,
                            size_t least, const plx_listener *listener, plx_arena *arena,
                            plx_error *err);
/* A plx_cut_fn that holds out the end of each sequence; its context is the share, a double. */
void plx_cut_by_share(const plx_timeline *line, const void *share, uint32_t *cuts);
plx_status plx_series_split(plx_split *split, const plx_model *model, const plx_binding *binding,
                            double share, const plx_listener *listener, plx_error *err);

/* patterns.c */
plx_status plx_series_patterns(plx_patterns **out, const plx_model *model,
                               const plx_binding *binding, const uint32_t *rows, size_t count,
                               const float *class_weights, plx_error *err);

/* stepping.c: a predictor's own part, which takes one row after another. */
typedef struct plx_series {
    const plx_model *model;
    plx_framing framing;
    const char *device, *since;
    plx_pool *pool;
    plx_backend *backend;
    uint64_t structure_version, weights_version;
    float *memory; /* a time-delay net's window, or the recurrent state */
    size_t memory_size;
    float *window, *framed, *encoded;
    /* What a forecast changes and puts back, besides `memory`, lies in one block. */
    struct plx_series_state {
        size_t count; /* of the sequence's rows so far */
        double rest[];
    } * state;
    size_t state_bytes;
    double *history, *basis;
    float *latest; /* the net's outputs */
    void *saved;
    double *answers; /* for one row */

    double *table; /* the answers for each row of the bound table */
    uint64_t table_version;
    plx_arena arena;
} plx_series;

extern const plx_answerer plx_series_answerer;

/* Refuses a predictor with intervals, which rows of answers have no room for. */
plx_status plx_series_check_rows(const plx_predictor *predictor, plx_error *err);
/* Catches up with edits to the net, and with `afresh` forgets all samples. */
plx_status plx_series_begin(plx_series *self, bool afresh, plx_error *err);
/* Until the window has filled, the first row stands in for the earlier ones. */
void plx_series_slide(const plx_series *self, const float *row, bool is_first);
void plx_series_step(plx_series *self, const float *encoded);
/* The answers after the last row, or NaN before the first. `ahead` has rows of history that follow.
 */
void plx_series_answer(plx_series *self, const double *ahead, size_t n_ahead, double *answers);
void plx_series_decode(const plx_series *self, const double *basis, const float *outputs,
                       double *answers);

/* answers.c: runs the net along a table, and shows the answers at each place from firsts[s] up to
 * ends[s], in order. `basis` is that of framing.h. */
typedef struct plx_visitor {
    void (*visit)(void *context, size_t s, size_t place, const double *answers,
                  const double *basis);
    void *context;
    const uint32_t *firsts, *ends;
} plx_visitor;

plx_status plx_series_visit(plx_series *self, const plx_timeline *line, plx_visitor visitor,
                            plx_error *err);
/* n_answers for each row of the table. The caller frees them. */
plx_status plx_series_answer_rows(plx_series *self, const plx_timeline *line, double **answers,
                                  plx_error *err);
plx_status plx_series_bind(plx_predictor *predictor, plx_error *err);
plx_status plx_series_look_up(plx_predictor *predictor, const plx_binding *binding, size_t row,
                              double *answers, plx_error *err);

/* forecasts.c: the rows that follow a stream's last, if a table has them. */
typedef struct plx_rows_ahead {
    const float *encoded;
    const double *history;
    size_t count;
} plx_rows_ahead;

plx_status plx_check_forecast(const plx_model *model, size_t steps, plx_error *err);
/* The stream stays where it is. `basis` gets that of the first step, unless it is NULL. */
void plx_series_look_ahead(plx_series *self, plx_rows_ahead ahead, size_t steps, double *targets,
                           double *basis);

/* dates.c: for each sequence, the first place on or after `since`, or its end. */
plx_status plx_find_since(const plx_model *model, const plx_timeline *line, const char *since,
                          uint32_t *cuts, plx_error *err);
/* The first notes the last date that has a target, and the second warns of rows up to that. */
plx_status plx_series_note_end(plx_model *model, const plx_timeline *line, plx_error *err);
void plx_tell_if_seen(const plx_model *model, const plx_timeline *line, const uint32_t *cuts,
                      const plx_listener *listener);

/* scores.c */
plx_status plx_series_score(plx_predictor *predictor, const plx_data *data, plx_error *err);
/* Backtests `scout`, which is the model or has another net, from the cuts on or else on all rows.
 * The model gets the scores and, if those rows were held out, its intervals. */
plx_status plx_series_backtest(plx_model *model, const plx_model *scout, const plx_timeline *line,
                               const uint32_t *cuts, bool is_held_out, int64_t threads,
                               plx_error *err);
plx_status plx_series_forget_backtest(plx_model *model, plx_error *err);
void plx_series_describe(const plx_model *model, plx_model_info *info);

/* trust.c: by backtests of a model with a local scale on held-out rows. */
plx_status plx_series_choose_trust(plx_model *model, const plx_timeline *line, const uint32_t *cuts,
                                   const plx_fit_options *options, plx_error *err);

/* intervals.c: errors on held-out rows, in transformed units over the spread. */
typedef struct plx_errors {
    struct plx_error_sample {
        float size;
        uint32_t answer;
    } * at;
    size_t count, capacity;
    double n_independent; /* roughly, as neighbouring origins err alike */
    bool has_failed;
} plx_errors;

plx_status plx_intervals_fit(plx_model *model, plx_errors *errors, plx_error *err);
bool plx_intervals_suit(const plx_model *model);
plx_status plx_series_check_interval(const plx_model *model, double level, plx_error *err);

/* A level's half-widths. */
typedef struct plx_band {
    const plx_framing *framing;
    const float *widths;
    double factor;
} plx_band;

plx_band plx_band_of(const plx_model *model, const plx_framing *framing, double level);
/* Around the forecast of a step from 0 on, which may lie past the horizon. */
void plx_band_bounds(plx_band band, const double *basis, size_t step, size_t target,
                     double forecast, double *lower, double *upper);

#endif
