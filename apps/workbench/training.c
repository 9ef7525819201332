/* Training. The fit's callback answers calls that only read. Any other stops the fit, which then
 * goes on exactly where it was. */
#include <math.h>
#include <string.h>

#include "cli/report.h"
#include "cli/words.h"
#include "workbench/session.h"

static const double RATE_WINDOW = 0.4, MAX_CAUGHT_UP = 0.05; /* seconds */
enum { MAX_CURVES = 16, MAX_MEMBER_EPOCHS = 600 };

bool learns_by_rule(const plx_model *model) {
    static const char *const kinds[] = {"mlp", "net",  "elman", "jordan",
                                        "rnn", "tdnn", "gru",   "lstm"};
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(plx_model_describe(model)->kind, kinds[i]) == 0) return true;
    return false;
}

static void add_point(training *run, plx_curve_point point) {
    if (run->n_points == run->capacity) {
        plx_curve_point *grown = reallocarray(run->curve, 2 * run->capacity + 64, sizeof point);
        if (!grown) return;
        run->curve = grown, run->capacity = 2 * run->capacity + 64;
    }
    run->curve[run->n_points++] = point;
}

void follow_model(session *s) {
    const plx_model_info *info = s->model ? plx_model_describe(s->model) : NULL;
    s->run.progress = info ? *info->progress : (plx_progress){0};
    s->run.progress.learned = s->run.n_points = 0;
    for (size_t i = 0; info && i < info->progress->epoch; i++) add_point(&s->run, info->curve[i]);
    if (!s->model || !s->table) s->run.is_running = false;
    forget_evaluation(s);
    plx_model_destroy(s->small);
    s->small = NULL;
}

static void close_window(session *s, double now) {
    training *run = &s->run;
    /* A tabular model has the net of its best bag so far, and not of the one that is learning. */
    if (run->busy > 0 && run->window_learned > 0 && !is_bag(s->model))
        run->rate =
            run->window_learned * (double)plx_net_link_count(plx_model_net(s->model)) / run->busy;
    run->window_start = now, run->busy = run->window_learned = 0;
}

/* The held-out loss of each member, by the epoch's number. */
static void add_members(session *s, uint64_t epoch) {
    plx_curve_point losses[MAX_CURVES];
    size_t count = plx_model_member_losses(s->model, losses, MAX_CURVES);
    char key[24];
    if (!count || json_object_size(s->run.members) >= MAX_MEMBER_EPOCHS) return;
    json_t *list = json_array();
    for (size_t m = 0; m < count && m < MAX_CURVES; m++)
        json_array_append_new(list, json_finite(losses[m].validation_loss));
    snprintf(key, sizeof key, "%llu", (unsigned long long)epoch);
    put(s->run.members, key, list);
}

static void record(session *s, const plx_progress *progress, double now) {
    training *run = &s->run;
    uint64_t more = progress->learned - run->progress.learned;
    run->learned += more, run->window_learned += (double)more;
    run->busy += now - run->resumed, run->resumed = now;
    run->progress = *progress;
    forget_evaluation(s);
    if (progress->epoch > run->n_points) {
        add_point(run, (plx_curve_point){(float)progress->loss, (float)progress->validation_loss});
        add_members(s, progress->epoch);
    }
    if (now - run->window_start > RATE_WINDOW) close_window(s, now);
}

static bool on_progress(void *context, const plx_progress *progress) {
    session *s = context;
    training *run = &s->run;
    double now = seconds_now(), pace = number_in(s->learning, "pace", 0);
    bool ends_epoch = progress->epoch > run->progress.epoch, waits = ends_epoch && pace > 0;
    run->has_reported = true;
    record(s, progress, now);
    if (ends_epoch && run->is_stepping) return run->is_running = false;
    if (waits) run->due = fmax(run->due, now - MAX_CAUGHT_UP) + 1 / fmax(pace, 0.1);
    do {
        call *c = mailbox_peek(&s->box, waits ? run->due - now : 0);
        if (!c) break;
        if (!only_reads(c)) return false;
        answer(s, c);
    } while (waits && (now = seconds_now()) < run->due);
    if (waits) run->resumed = seconds_now();
    return !mailbox_is_closed(&s->box);
}

static uint64_t count_in(const json_t *object, const char *key) {
    return (uint64_t)fmin(fmax(number_in(object, key, 0), 0), 1e9);
}

static plx_status mark_start(session *s, plx_error *err) {
    training *run = &s->run;
    if (run->has_start && !run->has_finished) return PLX_OK;
    run->has_finished = false;
    TRY(plx_model_save(s->model, path_in(s, "start.plx").text, err));
    run->has_start = true, run->start_epoch = run->progress.epoch;
    run->is_one_go = run->starts_from_recipe = has_origin(s, "recipe") && !has_learned(s);
    json_object_clear(run->timed);
    return PLX_OK;
}

/* Held-out rows tell the truth only while one table, split in one way, is all that the model has
 * learned from. */
static void note_source(session *s) {
    bool is_new =
        !json_object_get(s->setup, "learned_from") && !has_learned(s) && !has_origin(s, "file");
    bool is_same = number_in(s->setup, "learned_from", 0) == s->table->id;
    put(s->setup, "learned_from", json_integer(is_new || is_same ? s->table->id : 0));
    json_object_del(s->setup, "trained");
}

/* Under a time limit, a note has the options that repeat the fit. */
static void hear_fit(void *context, plx_severity severity, const char *message) {
    static const char repeats[] = "to repeat it without a clock: ";
    session *s = context;
    if (severity == PLX_NOTE && strncmp(message, repeats, strlen(repeats)) == 0)
        put(s->run.timed, "options", json_text(message + strlen(repeats)));
    warnings_of(s).hear(s, severity, message);
}

static plx_status fit(session *s, plx_error *err) {
    training *run = &s->run;
    plx_setting settings[MAX_SET];
    uint64_t epochs = count_in(s->learning, "epochs"), done = run->progress.epoch;
    bool is_new_goal = run->goal <= done || run->goal > done + epochs;
    if (is_new_goal) run->goal = done + epochs;
    /* Given epochs, a bag would start its schedule anew. */
    bool resumes = !is_new_goal && is_bag(s->model);
    double limit = is_tabular(s->model) ? number_in(s->learning, "seconds", 0) : 0;
    plx_fit_options options = {.struct_size = sizeof options,
                               .epochs = resumes ? 0 : run->goal - done,
                               .device = text_in(s->learning, "device"),
                               .progress = on_progress,
                               .context = s,
                               .listener = {hear_fit, s},
                               .seconds = limit > 0 ? fmax(limit - run->seconds, 1e-6) : 0};
    if (learns_by_rule(s->model)) {
        double share = number_in(s->learning, "validation", NAN);
        options.rule = text_in(s->learning, "rule");
        options.settings = settings;
        options.n_settings = read_settings(json_object_get(s->learning, "settings"), settings);
        options.batch =
            text_in(s->learning, "batch") ? PLX_FULL_BATCH : count_in(s->learning, "batch");
        options.validation_share = isnan(share) ? 0 : share == 0 ? PLX_NO_VALIDATION : share;
    }
    TRY(mark_start(s, err));
    note_source(s);
    forget_links(s);
    run->began = run->due = run->resumed = run->window_start = seconds_now();
    plx_status status = plx_model_fit(s->model, s->table->data, &options, err);
    run->seconds += seconds_now() - run->began;
    run->began = 0;
    return status;
}

static void finish(session *s) {
    training *run = &s->run;
    if (run->has_start && run->is_one_go) keep_run(s);
    run->is_running = run->is_one_go = false;
    run->has_finished = true;
    run->goal = 0;
    run->seconds = 0;
}

void train(session *s) {
    training *run = &s->run;
    plx_error err;
    run->has_reported = false;
    plx_status status = fit(s, &err);
    /* Some kinds learn in one go, without a callback. */
    if (status == PLX_OK && !run->has_reported)
        record(s, plx_model_describe(s->model)->progress, seconds_now());
    close_window(s, 0);
    forget_links(s);
    follow_model(s);
    if (status == PLX_OK) {
        json_decref(run->proven);
        run->proven = json_deep_copy(s->learning);
        if (run->progress.outcome != PLX_INTERRUPTED) finish(s);
        return;
    }
    name_uploads(s, &err);
    notify(s, "error", err.message);
    /* Options that are refused give way to the last ones, and the run goes on with those. */
    if (!run->has_reported && run->proven && !json_equal(run->proven, s->learning) &&
        status != PLX_ERR_DIVERGED) {
        json_decref(s->learning);
        s->learning = run->proven, run->proven = NULL;
    } else {
        run->is_running = false;
    }
}

plx_status op_train(session *s, call *c) {
    TRY(need_model(s, &c->err));
    TRY(need_data(s, &c->err));
    s->run.is_running = true, s->run.is_stepping = false;
    return PLX_OK;
}

plx_status op_step(session *s, call *c) {
    TRY(op_train(s, c));
    s->run.is_stepping = true;
    return PLX_OK;
}

plx_status op_pause(session *s, call *c) {
    (void)c;
    s->run.is_running = false;
    return PLX_OK;
}

plx_status op_learning(session *s, call *c) {
    json_t *changes = json_object_get(c->request, "learning"), *value;
    const char *device = text_in(changes, "device"), *key;
    char found[200];
    if (device) TRY(plx_device_probe(device, found, sizeof found, &c->err));
    json_object_foreach(changes, key, value) {
        if (strcmp(key, "epochs") == 0) {
            s->run.goal = 0;
            s->run.is_one_go &= !has_learned(s);
        } else if (strcmp(key, "pace") != 0) {
            s->run.has_start = false;
        }
        if (strcmp(key, "validation") == 0 && json_object_get(s->setup, "learned_from"))
            put(s->setup, "learned_from", json_integer(0));
        json_object_set_new(s->learning, key, json_deep_copy(value));
    }
    if (device) s->run.rate = 0;
    return PLX_OK;
}
