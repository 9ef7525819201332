/* Finished runs, which can be compared and taken up again. */
#include <string.h>

#include "workbench/session.h"

enum { MAX_RUNS = 20 };

/* The setup's "trained" says that the model is just what one command would make. */
void keep_run(session *s) {
    snapshot shot;
    plx_error err;
    json_t *trained = json_deep_copy(s->run.timed);
    put(trained, "number", json_integer(++s->n_runs));
    put(trained, "seconds", json_real(s->run.seconds));
    put(trained, "learning", json_deep_copy(s->learning));
    put(s->setup, "trained", trained);
    if (take_snapshot(s, &shot, &err) == PLX_OK)
        push_snapshot(s, &s->runs, shot, MAX_RUNS);
    else
        notify(s, "error", err.message);
}

static double number_of(const snapshot *run) {
    return number_in(json_object_get(run->setup, "trained"), "number", 0);
}

/* Held-out scores are found once, and those on the test file once for each such file. */
static plx_status score_run(session *s, snapshot *run, plx_error *err) {
    unsigned test = s->test ? s->test->id : 0;
    plx_model *model;
    json_t *metrics;
    if (run->scores && number_in(run->scores, "test_id", 0) == test) return PLX_OK;
    TRY(load_snapshot(&model, s, run, err));
    if (!run->scores) {
        run->scores = json_pack("{so}", "backtest", describe_backtest(model));
        if (score_table(&metrics, model, run->table->data, PLX_ASSESS_HELD_OUT, err) == PLX_OK)
            put(run->scores, "held_out", metrics);
    }
    json_object_del(run->scores, "test");
    if (test && score_table(&metrics, model, s->test->data, PLX_ASSESS_ALL, err) == PLX_OK)
        put(run->scores, "test", metrics);
    put(run->scores, "test_id", json_integer(test));
    plx_model_destroy(model);
    return PLX_OK;
}

static bool is_same(const json_t *a, const json_t *b, const char *key) {
    const char *first = text_in(a, key), *second = text_in(b, key);
    return first && second ? strcmp(first, second) == 0 : first == second;
}

/* Those with the present target, on a table of the present name. */
plx_status view_runs(session *s, call *c, const json_t *request, json_t *view) {
    json_t *runs = json_array();
    (void)request;
    put(view, "runs", runs);
    for (snapshot *run = s->runs.at; run < s->runs.at + s->runs.count; run++) {
        if (!is_same(run->setup, s->setup, "target") ||
            !is_same(run->table->about, s->table->about, "name"))
            continue;
        TRY(score_run(s, run, &c->err));
        json_t *described = json_deep_copy(run->scores);
        put(described, "setup", json_deep_copy(run->setup));
        put(described, "reading", json_deep_copy(json_object_get(run->table->about, "reading")));
        json_array_append_new(runs, described);
    }
    return PLX_OK;
}

/* The test file and the new rows stay. */
plx_status op_recall(session *s, call *c) {
    for (const snapshot *run = s->runs.at; run < s->runs.at + s->runs.count; run++) {
        if (number_of(run) != number_in(c->request, "number", 0)) continue;
        snapshot wanted = *run;
        wanted.test = s->test;
        wanted.fresh = s->fresh;
        wanted.project = ++s->n_named;
        return restore_snapshot(s, &wanted, &c->err);
    }
    return refuse(&c->err, "there is no such run; only the last %d are kept", MAX_RUNS);
}
