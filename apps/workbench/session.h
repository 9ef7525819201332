/* The open work. Only the engine's thread touches it, so a reloaded page finds it as it was. */
#ifndef WORKBENCH_SESSION_H
#define WORKBENCH_SESSION_H

#include <limits.h>

#include "plexa/plexa.h"
#include "workbench/mailbox.h"

enum { MAX_UNDONE = 100, MAX_DRAWN_UNITS = 50000, MAX_DRAWN_LINKS = 1 << 21, MAX_SET = 64 };

/* Data that the session and its history share. */
typedef struct table {
    plx_data *data;
    json_t *about; /* its name, whether it is a file of the user's, how it was read, and warnings */
    char *file;    /* to read it again */
    bool owns_file;
    unsigned id, n_users;
} table;

/* `setup` says how the model is made; page/types.js lists its members. */
typedef struct snapshot {
    unsigned file; /* the number of the model's file; 0 for no model */
    table *table, *test, *fresh;
    json_t *setup, *learning;
    unsigned project;
    json_t *scores; /* of a finished run, once they have been asked for */
} snapshot;

typedef struct snapshots {
    snapshot at[MAX_UNDONE];
    size_t count;
} snapshots;

typedef struct training {
    bool is_running, is_stepping, has_reported;
    uint64_t goal;  /* the epoch at which Train stops */
    json_t *proven; /* the last options that a fit accepted */
    plx_progress progress;
    plx_curve_point *curve; /* the model's own lags behind during a fit */
    size_t n_points, capacity;
    uint64_t learned; /* patterns, in all fits */
    double rate;      /* connection updates a second, without the waits of a slow pace */
    double due, resumed, busy, window_start, window_learned;
    /* Since the start, nothing but one run of training has changed the model. */
    bool has_start, starts_from_recipe, has_finished;
    uint64_t start_epoch;
    bool is_one_go;  /* and that is one press of Train, which has not finished yet */
    double seconds;  /* that the fits of this press have taken, without the one under way */
    double began;    /* the one under way; else 0 */
    json_t *timed;   /* what a time limit has settled */
    json_t *members; /* for each epoch of a bag: its members' losses */
} training;

/* Predictions and importances, which are kept until the model or a table changes. */
typedef enum evaluated_rows {
    ON_HELD_OUT,
    ON_TRAINING,
    ON_TEST,
    CONSTANT_ON_HELD_OUT,
    CONSTANT_ON_TRAINING,
    CONSTANT_ON_TEST,
    N_EVALUATED
} evaluated_rows;

typedef struct evaluation {
    plx_assessment *on[N_EVALUATED];
    json_t *warnings, *importances;
} evaluation;

typedef struct session {
    mailbox box;
    char folder[PATH_MAX - 64];  /* private; every file in it is named by us */
    plx_model *model, *small;    /* the second is the first, compressed */
    table *table, *test, *fresh; /* to learn from, to be scored on, and to predict */
    json_t *setup, *learning, *notices;
    json_t *remarks; /* the warnings since the model was built */
    json_t *uploads; /* the user's name for each of our copies, by its number */
    unsigned project, revision, n_named, n_notices, n_runs;
    snapshots past, future, runs;
    evaluation evaluated;
    training run;
    plx_link *links; /* by the numbers that the page knows them by; NULL when stale */
    char links_shape[64];
} session;

typedef struct path {
    char text[PATH_MAX];
} path;

typedef plx_status op_fn(session *s, call *c);
/* Fills in `view`, as `request` asks. The session has a model, unless the view is of a table. */
typedef plx_status view_fn(session *s, call *c, const json_t *request, json_t *view);

/* session.c */
plx_status session_open(session *s, plx_error *err);
void session_close(session *s);
void *session_run(void *context);
/* Whether the call changes nothing, so that it can be answered in the middle of a fit. */
bool only_reads(const call *c);
void answer(session *s, call *c);
path path_in(const session *s, const char *name);
/* Makes a message speak of the user's files, and not of our copies. */
void name_uploads(const session *s, plx_error *err);
void notify(session *s, const char *level, const char *text);
/* Its warnings become remarks and notices. */
plx_listener warnings_of(session *s);
/* Its warnings go into a list, each once. The collector must outlive it. */
typedef struct collector {
    const session *session;
    json_t *list;
} collector;
plx_listener collect_warnings(collector *into);
/* The same, into the view's member "warnings". */
collector warnings_in(const session *s, json_t *view);
/* To be called after the model has been edited or replaced. */
void model_changed(session *s);
plx_status need_model(const session *s, plx_error *err);
plx_status need_data(const session *s, plx_error *err);

/* tables.c */
plx_data_options reading_of(const json_t *reading);
/* With `model`, the rows are read for it. The table does not own the file yet. */
plx_status read_table(table **out, session *s, const char *file, const char *name,
                      const json_t *reading, const plx_model *model, plx_error *err);
table *table_share(table *t);
void table_release(table *t);
/* Releases the one that was there. */
void set_table(table **place, table *t);
/* The column of that name, as the library matches them; or SIZE_MAX. */
size_t find_column(const plx_data *data, const char *name);
json_t *describe_table(const table *t);
json_t *describe_row(const plx_data *data, size_t row);
json_t *describe_cell(const plx_data *data, size_t row, size_t column);
view_fn view_rows;

/* columns.c */
view_fn view_columns;

/* history.c */
plx_status take_snapshot(session *s, snapshot *shot, plx_error *err);
plx_status load_snapshot(plx_model **out, const session *s, const snapshot *shot, plx_error *err);
plx_status restore_snapshot(session *s, const snapshot *shot, plx_error *err);
/* It drops the oldest of more than `most`. */
void push_snapshot(session *s, snapshots *list, snapshot shot, size_t most);
/* Runs an op as one step that can be undone. If it fails, the work is as it was. */
plx_status undoably(session *s, call *c, op_fn *op);
void history_clear(session *s, snapshots *list);
op_fn op_undo, op_redo;

/* opening.c */
plx_status open_file(session *s, const char *file, const char *name, const json_t *request,
                     plx_error *err);
op_fn op_open, op_reread, op_close;

/* building.c */
plx_status build_model(session *s, plx_error *err);
/* If the setup gives no model, there is none, and the setup's "problem" says why. */
void draft_model(session *s);
/* Replaces the model by an untrained one around a copy of its net, with columns that suit it. */
plx_status rewrap_model(session *s, plx_error *err);
size_t read_settings(const json_t *object, plx_setting settings[MAX_SET]);
bool is_plain_net(const plx_model *model);
/* Whether it is many nets in one, which is not drawn or edited. */
bool is_bag(const plx_model *model);
bool has_learned(const session *s);
bool has_origin(const session *s, const char *origin);
void mark_edited(session *s);
op_fn op_build, op_initialise;

/* nets.c */
plx_status copy_net(plx_net **out, const plx_net *net, plx_error *err);
plx_status copy_link(plx_net *to, const plx_net *from, const plx_link_info *link, plx_error *err);
/* A text that changes whenever units or links may have other numbers. */
void describe_shape(const session *s, char shape[64]);
plx_status list_links(session *s, plx_error *err);
void forget_links(session *s);

/* editing.c */
op_fn op_edit;

/* training.c */
void train(session *s);
void follow_model(session *s);
bool learns_by_rule(const plx_model *model);
op_fn op_train, op_step, op_pause, op_learning;

/* runs.c */
void keep_run(session *s);
view_fn view_runs;
op_fn op_recall;

/* evaluating.c */
void forget_evaluation(session *s);
json_t *describe_backtest(const plx_model *model);
/* The metrics of any model on a table, as the page takes them. */
plx_status score_table(json_t **out, const plx_model *model, const plx_data *data,
                       plx_assessed_rows rows, plx_error *err);
view_fn view_scores, view_evaluation;
op_fn op_threshold;

/* explaining.c */
view_fn view_importances, view_dependence;

/* predicting.c and forecasting.c */
/* With the request's "level" if the model has intervals; *has_bounds tells. */
plx_status open_predictor(plx_predictor **out, bool *has_bounds, const session *s,
                          const json_t *request, plx_listener listener, plx_error *err);
/* The request's "steps"; 0 for the model's horizon. */
size_t steps_in(const json_t *request);
view_fn view_predictions, view_what_if, view_unusual, view_forecast;

/* state.c, catalog.c and saving.c */
op_fn op_look, op_catalog, op_save, op_compress;
view_fn view_source;

/* net_views.c, model_views.c and regions.c */
view_fn view_net, view_weights, view_trace, view_walk;
view_fn view_curve, view_regions, view_map, view_recall;
op_fn op_teach;

#endif
