/* Undo and redo. A model's file holds all of it, so each step keeps one. */
#include <string.h>
#include <unistd.h>

#include "workbench/session.h"

static path file_of(const session *s, unsigned number) {
    char name[32];
    snprintf(name, sizeof name, "%u.plx", number);
    return path_in(s, name);
}

plx_status take_snapshot(session *s, snapshot *shot, plx_error *err) {
    unsigned file = s->model ? ++s->n_named : 0;
    if (file) TRY(plx_model_save(s->model, file_of(s, file).text, err));
    *shot = (snapshot){.file = file,
                       .table = table_share(s->table),
                       .test = table_share(s->test),
                       .fresh = table_share(s->fresh),
                       .setup = json_deep_copy(s->setup),
                       .learning = json_deep_copy(s->learning),
                       .project = s->project};
    return PLX_OK;
}

plx_status load_snapshot(plx_model **out, const session *s, const snapshot *shot, plx_error *err) {
    *out = NULL;
    return shot->file ? plx_model_load(out, file_of(s, shot->file).text, err) : PLX_OK;
}

static void discard(session *s, snapshot *shot) {
    if (shot->file) unlink(file_of(s, shot->file).text);
    table_release(shot->table);
    table_release(shot->test);
    table_release(shot->fresh);
    json_decref(shot->scores);
    json_decref(shot->setup), json_decref(shot->learning);
}

/* The learning options are no edits, and go back only with the project that they belong to. */
static void restore_around_model(session *s, const snapshot *shot) {
    set_table(&s->table, table_share(shot->table));
    set_table(&s->test, table_share(shot->test));
    set_table(&s->fresh, table_share(shot->fresh));
    json_decref(s->setup);
    s->setup = json_deep_copy(shot->setup);
    if (s->project == shot->project) return;
    json_decref(s->learning);
    s->learning = json_deep_copy(shot->learning);
    s->project = shot->project, s->run.is_running = false;
}

plx_status restore_snapshot(session *s, const snapshot *shot, plx_error *err) {
    plx_model *model;
    TRY(load_snapshot(&model, s, shot, err));
    json_array_clear(s->remarks);
    plx_model_destroy(s->model);
    s->model = model;
    restore_around_model(s, shot);
    model_changed(s);
    return PLX_OK;
}

void push_snapshot(session *s, snapshots *list, snapshot shot, size_t most) {
    if (list->count == most) {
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
    TRY(take_snapshot(s, &before, &c->err));
    plx_status status = op(s, c);
    if (status == PLX_OK) {
        if (s->revision != revision || s->table != before.table) model_changed(s);
        forget_evaluation(s);
        push_snapshot(s, &s->past, before, MAX_UNDONE);
        history_clear(s, &s->future);
        return PLX_OK;
    }
    if (s->revision == revision)
        restore_around_model(s, &before);
    else
        restore_snapshot(s, &before, &c->err);
    s->run.is_running = was_running;
    discard(s, &before);
    return status;
}

static plx_status travel(session *s, snapshots *from, snapshots *to, plx_error *err) {
    snapshot now;
    if (!from->count) return refuse(err, "there is no step left to go to");
    TRY(take_snapshot(s, &now, err));
    plx_status status = restore_snapshot(s, &from->at[from->count - 1], err);
    if (status != PLX_OK) return discard(s, &now), status;
    discard(s, &from->at[--from->count]);
    push_snapshot(s, to, now, MAX_UNDONE);
    return PLX_OK;
}

plx_status op_undo(session *s, call *c) { return travel(s, &s->past, &s->future, &c->err); }
plx_status op_redo(session *s, call *c) { return travel(s, &s->future, &s->past, &c->err); }
