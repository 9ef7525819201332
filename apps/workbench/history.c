/* Undo and redo. A model's file holds all of it, so each step keeps one. */
#include <string.h>
#include <unistd.h>

#include "workbench/session.h"

static table *table_share(table *t) {
    if (t) t->n_users++;
    return t;
}

void table_release(table *t) {
    if (!t || --t->n_users) return;
    plx_data_destroy(t->data);
    json_decref(t->about);
    free(t);
}

static path file_of(const session *s, unsigned number) {
    char name[32];
    snprintf(name, sizeof name, "%u.plx", number);
    return path_in(s, name);
}

static plx_status take(session *s, snapshot *shot, plx_error *err) {
    unsigned file = s->model ? ++s->n_named : 0;
    if (file) TRY(plx_model_save(s->model, file_of(s, file).text, err));
    *shot = (snapshot){file, table_share(s->table), json_deep_copy(s->setup),
                       json_deep_copy(s->learning), s->project};
    return PLX_OK;
}

static void discard(session *s, snapshot *shot) {
    if (shot->file) unlink(file_of(s, shot->file).text);
    table_release(shot->table);
    json_decref(shot->setup), json_decref(shot->learning);
}

/* The learning options are no edits, and go back only with the project that they belong to. */
static void restore_around_model(session *s, const snapshot *shot) {
    table_release(s->table);
    s->table = table_share(shot->table);
    json_decref(s->setup);
    s->setup = json_incref(shot->setup);
    if (s->project == shot->project) return;
    json_decref(s->learning);
    s->learning = json_incref(shot->learning);
    s->project = shot->project, s->run.is_running = false;
}

static plx_status restore(session *s, const snapshot *shot, plx_error *err) {
    plx_model *model = NULL;
    if (shot->file) TRY(plx_model_load(&model, file_of(s, shot->file).text, err));
    plx_model_destroy(s->model);
    s->model = model;
    restore_around_model(s, shot);
    model_changed(s);
    return PLX_OK;
}

static void push(session *s, snapshots *list, snapshot shot) {
    if (list->count == MAX_UNDONE) {
        discard(s, list->at);
        memmove(list->at, list->at + 1, --list->count * sizeof shot);
    }
    list->at[list->count++] = shot;
}

void history_clear(session *s, snapshots *list) {
    while (list->count) discard(s, &list->at[--list->count]);
}

/* An op raises the revision before it touches the model. */
plx_status undoably(session *s, call *c, op_fn *op) {
    snapshot before;
    unsigned revision = s->revision;
    bool was_running = s->run.is_running;
    TRY(take(s, &before, &c->err));
    plx_status status = op(s, c);
    if (status == PLX_OK) {
        push(s, &s->past, before);
        history_clear(s, &s->future);
        model_changed(s);
        return PLX_OK;
    }
    if (s->revision == revision)
        restore_around_model(s, &before);
    else
        restore(s, &before, &c->err);
    s->run.is_running = was_running;
    discard(s, &before);
    return status;
}

static plx_status travel(session *s, snapshots *from, snapshots *to, plx_error *err) {
    snapshot now;
    if (!from->count) return refuse(err, "there is no step left to go to");
    TRY(take(s, &now, err));
    plx_status status = restore(s, &from->at[from->count - 1], err);
    if (status != PLX_OK) return discard(s, &now), status;
    discard(s, &from->at[--from->count]);
    push(s, to, now);
    return PLX_OK;
}

plx_status op_undo(session *s, call *c) { return travel(s, &s->past, &s->future, &c->err); }
plx_status op_redo(session *s, call *c) { return travel(s, &s->future, &s->past, &c->err); }
