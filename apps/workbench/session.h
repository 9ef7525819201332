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
    json_t *about; /* its name, whether it is a file of the user's, and the flags that read it */
    unsigned id, n_users;
} table;

/* `setup` says how the model is made, and its "origin" is "recipe", "edited" or "file". */
typedef struct snapshot {
    unsigned file; /* the number of the model's file; 0 for no model */
    table *table;
    json_t *setup, *learning;
    unsigned project;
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
    bool has_start, starts_from_recipe;
    uint64_t start_epoch;
} training;

typedef struct session {
    mailbox box;
    char folder[PATH_MAX - 64]; /* private; every file in it is named by us */
    plx_model *model;
    table *table;
    json_t *setup, *learning, *notices;
    unsigned project, revision, n_named, n_notices;
    snapshots past, future;
    training run;
    plx_link *links; /* by the numbers that the page knows them by; NULL when stale */
    char links_shape[64];
} session;

typedef struct path {
    char text[PATH_MAX];
} path;

typedef plx_status op_fn(session *s, call *c);
/* Fills in `view`, as `wish` asks. The session has a model. */
typedef plx_status view_fn(session *s, call *c, const json_t *request, json_t *view);

/* session.c */
plx_status session_open(session *s, plx_error *err);
void session_close(session *s);
void *session_run(void *context);
/* Whether the call changes nothing, so that it can be answered in the middle of a fit. */
bool only_reads(const call *c);
void answer(session *s, call *c);
path path_in(const session *s, const char *name);
/* Makes a message speak of `name`, or with NULL of the open table, and not of our copy of it. */
void name_upload(const session *s, plx_error *err, const char *name);
void notify(session *s, const char *level, const char *text);
plx_listener warnings_of(session *s);
/* To be called after the model has been edited or replaced. */
void model_changed(session *s);
plx_status need_model(const session *s, plx_error *err);
plx_status need_data(const session *s, plx_error *err);

/* history.c */
void table_release(table *t);
/* Runs an op as one step that can be undone. If it fails, the work is as it was. */
plx_status undoably(session *s, call *c, op_fn *op);
void history_clear(session *s, snapshots *list);
op_fn op_undo, op_redo;

/* opening.c */
plx_status open_file(session *s, const char *file, const char *name,
                     const plx_data_options *reading, const json_t *request, plx_error *err);
op_fn op_open;

/* building.c */
plx_status build_model(session *s, plx_error *err);
/* Replaces the model by an untrained one around a copy of its net, with columns that suit it. */
plx_status rewrap_model(session *s, plx_error *err);
size_t read_settings(const json_t *object, plx_setting settings[MAX_SET]);
bool is_plain_net(const plx_model *model);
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

/* state.c, catalog.c and saving.c */
op_fn op_look, op_catalog, op_save;

/* net_views.c, model_views.c and regions.c */
view_fn view_net, view_weights, view_trace, view_walk;
view_fn view_curve, view_regions, view_scores, view_map, view_recall;
op_fn op_teach;

#endif
