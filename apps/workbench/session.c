/* The engine's loop, and the table of calls. */
#include "workbench/session.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { MAX_NOTICES = 20 };

static const struct op {
    const char *name;
    op_fn *run;
    enum { READS, CONTROLS, CHANGES } effect;
} ops[] = {
    {"look", op_look, READS},
    {"catalog", op_catalog, READS},
    {"save", op_save, READS},
    {"train", op_train, CONTROLS},
    {"step", op_step, CONTROLS},
    {"pause", op_pause, CONTROLS},
    {"undo", op_undo, CONTROLS},
    {"redo", op_redo, CONTROLS},
    {"learning", op_learning, CONTROLS},
    {"threshold", op_threshold, CONTROLS},
    {"compress", op_compress, CONTROLS},
    {"open", op_open, CHANGES},
    {"reread", op_reread, CHANGES},
    {"close", op_close, CHANGES},
    {"recall", op_recall, CHANGES},
    {"build", op_build, CHANGES},
    {"initialise", op_initialise, CHANGES},
    {"edit", op_edit, CHANGES},
    {"teach", op_teach, CHANGES},
    {0},
};

static const struct op *op_of(const call *c) {
    const struct op *op = ops;
    while (op->name && strcmp(op->name, text_in(c->request, "op")) != 0) op++;
    return op;
}

bool only_reads(const call *c) { return op_of(c)->effect == READS; }

void answer(session *s, call *c) {
    const struct op *op = op_of(c);
    c->err.status = !op->name               ? refuse(&c->err, "there is no such call")
                    : op->effect == CHANGES ? undoably(s, c, op->run)
                                            : op->run(s, c);
    if (c->err.status != PLX_OK) name_uploads(s, &c->err);
    mailbox_answer(&s->box);
}

void *session_run(void *context) {
    session *s = context;
    while (!mailbox_is_closed(&s->box)) {
        call *c = mailbox_peek(&s->box, s->run.is_running ? 0 : 3600);
        if (c)
            answer(s, c);
        else if (s->run.is_running)
            train(s);
    }
    mailbox_desert(&s->box);
    return NULL;
}

path path_in(const session *s, const char *name) {
    path result;
    snprintf(result.text, sizeof result.text, "%s/%.60s", s->folder, name);
    return result;
}

void name_uploads(const session *s, plx_error *err) {
    const path prefix = path_in(s, "upload");
    for (size_t done = 0; strstr(err->message + done, prefix.text);) {
        const plx_error old = *err;
        const char *at = strstr(old.message + done, prefix.text), *rest = at + strlen(prefix.text);
        size_t digits = strspn(rest, "0123456789");
        const char *name = json_string_value(json_object_getn(s->uploads, rest, digits));
        if (!name) name = "the file";
        rest += digits;
        if (strncmp(rest, ".pat", 4) == 0) rest += 4;
        explain(err, "%.*s%s%s", (int)(at - old.message), old.message, name, rest);
        done = strnlen(err->message, (size_t)(at - old.message) + strlen(name));
    }
}

void notify(session *s, const char *level, const char *text) {
    json_array_append_new(s->notices, json_pack("{si ss so}", "id", (int)++s->n_notices, "level",
                                                level, "text", json_text(text)));
    if (json_array_size(s->notices) > MAX_NOTICES) json_array_remove(s->notices, 0);
}

/* A fit repeats its warnings whenever it resumes. It gives the text if that is new. */
static const char *add_warning(const collector *into, const char *message) {
    plx_error heard;
    explain(&heard, "%s", message);
    name_uploads(into->session, &heard);
    json_t *text = json_text(heard.message);
    for (size_t i = 0; i < json_array_size(into->list); i++)
        if (json_equal(json_array_get(into->list, i), text)) return json_decref(text), NULL;
    return json_array_append_new(into->list, text) == 0 ? json_string_value(text) : NULL;
}

static void collect(void *context, plx_severity severity, const char *message) {
    if (severity == PLX_WARNING) add_warning(context, message);
}

static void hear(void *context, plx_severity severity, const char *message) {
    session *s = context;
    if (severity == PLX_WARNING && (message = add_warning(&(collector){s, s->remarks}, message)))
        notify(s, "warning", message);
}

plx_listener warnings_of(session *s) { return (plx_listener){hear, s}; }
plx_listener collect_warnings(collector *into) { return (plx_listener){collect, into}; }

collector warnings_in(const session *s, json_t *view) {
    put(view, "warnings", json_array());
    return (collector){s, json_object_get(view, "warnings")};
}

void model_changed(session *s) {
    s->revision++;
    s->run.has_start = false;
    json_object_clear(s->run.members);
    forget_links(s);
    follow_model(s);
}

plx_status need_model(const session *s, plx_error *err) {
    return s->model
               ? PLX_OK
               : refuse(err, "there is no model yet; pick a target, or open an example or a file");
}

plx_status need_data(const session *s, plx_error *err) {
    return s->table ? PLX_OK : refuse(err, "there is no data yet; open a file or make some");
}

plx_status session_open(session *s, plx_error *err) {
    const char *temporary = getenv("TMPDIR");
    *s = (session){.setup = json_object(),
                   .learning = json_object(),
                   .notices = json_array(),
                   .remarks = json_array(),
                   .uploads = json_object(),
                   .run = {.timed = json_object(), .members = json_object()}};
    mailbox_open(&s->box);
    snprintf(s->folder, sizeof s->folder, "%s/plexa-XXXXXX",
             temporary && *temporary ? temporary : P_tmpdir);
    if (mkdtemp(s->folder)) return PLX_OK;
    explain(err, "cannot make a folder for the history of edits: %s; set TMPDIR", strerror(errno));
    *s->folder = '\0';
    return PLX_ERR_IO;
}

void session_close(session *s) {
    history_clear(s, &s->past);
    history_clear(s, &s->future);
    history_clear(s, &s->runs);
    forget_evaluation(s);
    plx_model_destroy(s->model);
    plx_model_destroy(s->small);
    table_release(s->table);
    table_release(s->test);
    table_release(s->fresh);
    json_decref(s->remarks);
    json_decref(s->uploads);
    json_decref(s->run.timed);
    json_decref(s->run.members);
    json_decref(s->setup), json_decref(s->learning), json_decref(s->notices);
    json_decref(s->run.proven);
    free(s->run.curve);
    free(s->links);
    mailbox_free(&s->box);
    DIR *folder = *s->folder ? opendir(s->folder) : NULL;
    if (!folder) return;
    for (struct dirent *entry; (entry = readdir(folder));)
        unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    rmdir(s->folder);
}
