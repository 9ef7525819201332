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
    {"open", op_open, CHANGES},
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
    if (c->err.status != PLX_OK) name_upload(s, &c->err, NULL);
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

void name_upload(const session *s, plx_error *err, const char *name) {
    const plx_error old = *err;
    const path copy = path_in(s, "upload");
    const char *at = strstr(old.message, copy.text);
    if (!at) return;
    const char *rest = at + strlen(copy.text);
    if (strncmp(rest, ".pat", 4) == 0) rest += 4;
    if (!name) name = s->table ? text_in(s->table->about, "name") : NULL;
    explain(err, "%.*s%s%s", (int)(at - old.message), old.message, name ? name : "the file", rest);
}

void notify(session *s, const char *level, const char *text) {
    json_array_append_new(s->notices, json_pack("{si ss so}", "id", (int)++s->n_notices, "level",
                                                level, "text", json_text(text)));
    if (json_array_size(s->notices) > MAX_NOTICES) json_array_remove(s->notices, 0);
}

/* A fit repeats its warnings whenever it resumes. */
static void hear(void *context, plx_severity severity, const char *message) {
    session *s = context;
    plx_error heard;
    explain(&heard, "%s", message);
    name_upload(s, &heard, "the table");
    message = heard.message;
    for (size_t i = 0; i < json_array_size(s->notices); i++) {
        const char *known = text_in(json_array_get(s->notices, i), "text");
        if (known && strcmp(known, message) == 0) return;
    }
    if (severity == PLX_WARNING) notify(s, "warning", message);
}

plx_listener warnings_of(session *s) { return (plx_listener){hear, s}; }

void model_changed(session *s) {
    s->revision++;
    s->run.has_start = false;
    forget_links(s);
    follow_model(s);
}

plx_status need_model(const session *s, plx_error *err) {
    return s->model ? PLX_OK
                    : refuse(err, "there is no network yet; pick an example or open a file");
}

plx_status need_data(const session *s, plx_error *err) {
    return s->table ? PLX_OK : refuse(err, "there are no patterns yet; open a file or make some");
}

plx_status session_open(session *s, plx_error *err) {
    const char *temporary = getenv("TMPDIR");
    *s = (session){.setup = json_object(), .learning = json_object(), .notices = json_array()};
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
    plx_model_destroy(s->model);
    table_release(s->table);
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
