/* Models of tables in time order. With a horizon H of 1 or more, a row's answers are the targets
 * of the next H rows, and the targets are inputs too; with 0 they are the row's own targets. */
#ifndef PLX_MODELS_SERIES_SERIES_H
#define PLX_MODELS_SERIES_SERIES_H

#include "backend/backend.h"
#include "core/error.h"
#include "models/predictor.h"
#include "models/series/calendar.h"
#include "models/split.h"
#include "plexa/sequences.h"

enum { PLX_WINDOW, PLX_HORIZON, PLX_MEMORY_OR_DELAY };

static inline size_t plx_horizon(const plx_model *model) {
    return (size_t)model->parameters[PLX_HORIZON];
}

static inline size_t plx_series_window(const plx_model *model) {
    return (size_t)model->parameters[PLX_WINDOW];
}

static inline bool plx_is_time_delay(const plx_model *model) {
    return model->kind == &plx_tdnn_kind;
}

/* The rows of a table that the net's inputs hold. */
static inline size_t plx_rows_seen(const plx_model *model) {
    return plx_is_time_delay(model) ? plx_series_window(model) : 1;
}

/* The rows that a model may be taken to remember: a recurrent net runs through this many before the
 * first that counts, and a longer gap in time is cut to this. */
static inline size_t plx_memory_span(const plx_model *model) {
    return plx_max(4 * plx_series_window(model), 100);
}

#define PLX_NO_ROW UINT32_MAX

/* ordering.c: a table's rows, one sequence after another. A *place* is an index into `rows`. */
typedef struct plx_sequences {
    uint32_t *rows;   /* PLX_NO_ROW for a missing date; no sequence starts or ends with one */
    uint32_t *starts; /* each sequence's first place, and then n_places */
    size_t n_places, count, longest;
    size_t column;   /* that tells them apart, or PLX_NO_COLUMN */
    bool was_sorted; /* the table's own order was not that of time */
} plx_sequences;

/* `name` is that column's, or NULL. */
plx_status plx_sequences_find(plx_sequences *all, const plx_data *data, const char *name,
                              const plx_calendar *calendar, size_t longest_gap, plx_arena *arena,
                              plx_error *err);
/* Picks the column of dates, outside those in `ignore`, and measures its steps. */
plx_status plx_calendar_find(plx_calendar *calendar, const plx_model *model, const plx_data *data,
                             const char *sequence, const char *ignore, plx_error *err);

/* sequences.c. `inputs` arrives with those of the place before, which a missing date repeats. */
void plx_series_inputs(const plx_binding *binding, uint32_t row, float *inputs);
/* By the model's column, or as one sequence if the table lacks it. Fails if no sequence has `least`
 * rows, and warns if some are too short for a time-delay net. */
plx_status plx_sequences_of(plx_sequences *all, const plx_model *model, const plx_data *data,
                            size_t least, const plx_listener *listener, plx_arena *arena,
                            plx_error *err);
plx_status plx_series_split(plx_split *split, const plx_model *model, const plx_binding *binding,
                            double share, const plx_listener *listener, plx_error *err);
plx_status plx_series_patterns(plx_patterns **out, const plx_model *model,
                               const plx_binding *binding, const uint32_t *rows, size_t count,
                               const float *class_weights, plx_error *err);

/* answers.c */
typedef struct plx_series_table {
    plx_sequences sequences;
    float *outputs; /* the net's, for each row of the table */
    uint64_t version;
    plx_arena arena;
} plx_series_table;

/* A predictor's own part. */
typedef struct plx_series {
    const plx_model *model;
    const char *device;
    plx_backend *backend;
    uint64_t structure_version, weights_version;
    float *memory, *saved; /* the window's rows, or the recurrent state; and room for a copy */
    size_t memory_size;
    float *window;                  /* a time-delay net's */
    float *inputs, *latest, *ahead; /* one row; the last sample's outputs; those of a forecast */
    bool is_fresh;
    plx_series_table table;
    plx_arena arena;
} plx_series;

/* Catches up with edits to the net, and with `afresh` forgets all samples. */
plx_status plx_series_begin(plx_series *self, bool afresh, plx_error *err);
void plx_series_step(plx_series *self, const float *inputs, float *outputs);
/* Runs the net over all of a table. The caller frees table->arena in any case. */
plx_status plx_series_run_table(plx_predictor *predictor, const plx_binding *binding, size_t least,
                                plx_series_table *table, plx_error *err);
plx_status plx_series_bind(plx_predictor *predictor, plx_error *err);
plx_status plx_series_look_up(plx_predictor *predictor, const plx_binding *binding, size_t row,
                              double *answers, plx_error *err);
extern const plx_answerer plx_series_answerer;

/* scores.c */
plx_status plx_series_score(plx_predictor *predictor, const plx_data *data, plx_error *err);

#endif
