/* A fit: the scales, the linear model, the members' epochs, and then the scouts' backtest. An epoch
 * is a fixed number of batches, whose origins are drawn and framed as they are needed. */
#include "models/forecast/forecast.h"
#include "models/objective.h"
#include "train/members.h"
#include "train/schedules.h"

enum { EPOCH_BATCHES = 25, USUAL_BATCH = 256, MIN_BATCH = 32, MAX_EPOCHS = 1000000 };

/* The checkpoint's scalars. */
enum { FIRST_EPOCH, N_EXAMPLES, HOLDS_NONE };

typedef struct source {
    const plx_examples *examples;
    const plx_members *members;
    uint64_t seed;
    double *basis;
} source;

typedef struct fit {
    plx_model *model;
    const plx_fit_options *options;
    double share; /* of each series to hold out; 0 to pick it, and below 0 for none */
    plx_binding *binding;
    plx_timeline line;
    uint32_t *cuts;
    plx_examples all, early;
    size_t n_scouts;
    plx_forecast_shape shape;
    plx_net *member, *scouts;
    plx_team team;
    plx_members members;
    float *linear, *early_linear;
    plx_loop loop;
} fit;

/* At least a horizon, but at most a third of a series. A small table gives a larger share. */
static void cut_ends(const plx_timeline *line, const void *context, uint32_t *cuts) {
    double given = *(const double *)context;
    double share = given > 0 ? given : fmin(fmax(1000 / (double)line->all.n_places, 0.1), 0.25);
    for (size_t s = 0; s < line->all.count; s++) {
        size_t end = plx_max(line->ends[s], line->firsts[s]), length = end - line->firsts[s];
        size_t count = (size_t)ceil(share * (double)length);
        if (!(given > 0)) count = plx_min(plx_max(count, line->framing.horizon), length / 3);
        cuts[s] = (uint32_t)(end - (given < 0 ? 0 : plx_min(count, length - plx_min(length, 2))));
    }
}

static plx_status read_examples(void *context, const uint32_t *numbers, size_t count, float *inputs,
                                float *targets, float *weights, plx_error *err) {
    const source *from = context;
    const plx_net *net = &from->members->at->net;
    (void)err;
    for (size_t i = 0, s; i < count; i++) {
        plx_random random =
            plx_random_start(from->seed + from->members->epoch, PLX_DRAW_SHUFFLE, numbers[i]);
        size_t place = plx_examples_draw(from->examples, &random, &s);
        weights[i] = plx_example_at(from->examples, s, place, inputs + i * net->n_inputs,
                                    targets + i * net->n_outputs, from->basis);
    }
    return PLX_OK;
}

static uint64_t count_epochs(const fit *self) {
    return self->model->recipe.last_epoch - (uint64_t)self->model->checkpoint.scalars[FIRST_EPOCH];
}

static plx_status start_member(fit *self, size_t index, plx_error *err) {
    const plx_model *model = self->model;
    const plx_fit_options *given = self->options;
    source *from = plx_arena_alloc(&self->line.arena, 1, sizeof *from);
    double *basis =
        plx_arena_alloc(&self->line.arena, plx_basis_size(&self->line.framing), sizeof *basis);
    if (!from || !basis) return plx_fail_memory(err);
    plx_random random = plx_random_start(model->seed, PLX_DRAW_MEMBERS, index);
    *from = (source){index < self->n_scouts ? &self->early : &self->all, &self->members,
                     (uint64_t)plx_random_bits(&random) << 32, basis};
    double epochs = (double)count_epochs(self);
    plx_setting settings[PLX_MAX_SETTINGS] = {{"rate", 0.008},
                                              {"beta2", 0.95},
                                              {"decay", 0.1},
                                              {"schedule", PLX_SCHEDULE_cosine},
                                              {"schedule-epochs", epochs},
                                              {"warmup", epochs / 20}};
    size_t n_settings = 6;
    for (size_t i = 0; given->settings && i < given->n_settings && n_settings < PLX_MAX_SETTINGS;
         i++)
        settings[n_settings++] = given->settings[i];
    plx_trainer_options options = {.struct_size = sizeof options,
                                   .rule = "adamw",
                                   .settings = settings,
                                   .n_settings = n_settings,
                                   .batch = model->recipe.batch,
                                   .loss = model->recipe.loss,
                                   .seed = from->seed,
                                   .in_order = true,
                                   .device = given->device,
                                   .precision = given->precision};
    plx_patterns set = {
        .rows = {.n_inputs = self->member->n_inputs, .n_outputs = self->member->n_outputs},
        .read = read_examples,
        .context = from,
        .is_trusted = true};
    plx_forecast_draw(&self->members.at[index].net, from->seed);
    return plx_member_start(&self->members, index, &options, (plx_unit_groups){0}, &set,
                            (plx_member_rows){.n_training = EPOCH_BATCHES * options.batch}, err);
}

/* The array "state" lets an unfinished fit resume. */
static plx_status exchange_state(fit *self, bool loads, plx_error *err) {
    plx_members *members = &self->members;
    size_t n_words = plx_member_words(members->at);
    plx_model_array *state = plx_model_find_array(self->model, "state");
    if (loads && (!state->is_whole || state->values.count != members->count * n_words))
        return plx_fail(err, PLX_ERR_FORMAT,
                        "the state of the unfinished fit does not suit its model");
    PLX_TRY(
        plx_model_size_array(self->model, "state", true, members->count * n_words, &state, err));
    for (size_t m = 0; m < members->count; m++) {
        uint32_t *words = plx_array_wholes(state) + m * n_words;
        PLX_TRY(loads ? plx_member_load(&members->at[m], words, members->epoch, err)
                      : plx_member_save(&members->at[m], words, err));
    }
    return PLX_OK;
}

static plx_status backtest(fit *self, plx_shares *shares, plx_error *err) {
    plx_model scout = *self->model;
    const plx_member *members = self->members.at;
    PLX_TRY(plx_forecast_net(&self->scouts, &self->shape, self->n_scouts, err));
    PLX_TRY(plx_forecast_blend(shares, &self->all, self->cuts, self->scouts, members,
                               self->n_scouts, self->early_linear, err));
    plx_forecast_assemble(self->scouts, members, self->n_scouts, self->early_linear, *shares);
    scout.net = self->scouts;
    return plx_series_backtest(self->model, &scout, &self->line, self->cuts, true,
                               self->options->threads, err);
}

static plx_status finish(fit *self, plx_error *err) {
    plx_model *model = self->model;
    plx_shares shares = plx_usual_shares(self->all.count);
    PLX_TRY(plx_members_gather(&self->members, err));
    if (self->n_scouts) PLX_TRY(backtest(self, &shares, err));
    plx_forecast_assemble(model->net, self->members.at, self->members.count, self->linear, shares);
    plx_model_empty_array(model, "state");
    PLX_TRY(plx_series_note_end(model, &self->line, err));
    if (self->n_scouts) return PLX_OK;
    return plx_series_backtest(model, model, &self->line, NULL, false, self->options->threads, err);
}

static plx_status learn(void *context, plx_epoch_end *end, plx_error *err) {
    fit *self = context;
    plx_members *members = &self->members;
    for (double share = 0; share < 1;) PLX_TRY(plx_members_learn(members, &share, err));
    *end = (plx_epoch_end){.is_reached = true, .validation_loss = NAN};
    for (size_t m = 0; m < members->count; m++)
        end->loss += members->at[m].loss / (double)members->count;
    self->model->progress.learned += self->model->checkpoint.count =
        members->at->training.rows.count;
    if (!isfinite(end->loss))
        return plx_fail(err, PLX_ERR_DATA, "training diverged; try a lower learning rate");
    return members->epoch == count_epochs(self) ? finish(self, err) : PLX_OK;
}

/* Only a file needs the members of an unfinished fit. */
static plx_status catch_up(void *context, plx_error *err) {
    fit *self = context;
    if (self->members.epoch == count_epochs(self)) return PLX_OK;
    PLX_TRY(plx_members_gather(&self->members, err));
    plx_forecast_assemble(self->model->net, self->members.at, self->members.count, self->linear,
                          plx_usual_shares(self->all.count));
    return exchange_state(self, false, err);
}

static plx_status publish(void *context, plx_error *err) {
    (void)err;
    plx_model_refresh(((fit *)context)->model);
    return PLX_OK;
}

/* The scalars may come from a file. */
static bool can_resume(const fit *self) {
    const plx_model *model = self->model;
    const plx_fit_options *options = self->options;
    const plx_model_array *state = plx_model_find_array(model, "state");
    double first = model->checkpoint.scalars[FIRST_EPOCH];
    return state && state->values.count && first >= 0 && first < (double)model->checkpoint.epoch &&
           model->checkpoint.epoch < model->recipe.last_epoch &&
           model->recipe.last_epoch - (uint64_t)first <= MAX_EPOCHS && model->recipe.batch &&
           model->recipe.batch <= UINT16_MAX &&
           model->checkpoint.scalars[N_EXAMPLES] == (double)self->all.count && !options->epochs &&
           !options->batch && !options->validation_share &&
           (!options->seed || options->seed == model->seed);
}

/* A small table gets a set number of passes, and a large one steps that grow with its root. */
static void plan_epochs(fit *self) {
    plx_model *model = self->model;
    const plx_fit_options *options = self->options;
    double count = (double)self->all.count;
    size_t batch = plx_min(plx_max(plx_round_up(self->all.count / 32, 16), MIN_BATCH), USUAL_BATCH);
    if (options->batch) batch = plx_min(options->batch, UINT16_MAX);
    double rows = fmin(30 * count, 300000 * sqrt(fmax(count / 1e5, 1)));
    uint64_t epochs =
        options->epochs ? options->epochs : (uint64_t)ceil(rows / (double)(EPOCH_BATCHES * batch));
    model->checkpoint.scalars[FIRST_EPOCH] = (double)model->checkpoint.epoch;
    model->checkpoint.scalars[N_EXAMPLES] = count;
    model->recipe =
        (plx_recipe){.batch = batch,
                     .loss = options->loss ? options->loss : PLX_LOSS_ABSOLUTE,
                     .validation_share = fmax(self->share, 0),
                     .last_epoch = model->checkpoint.epoch + plx_min(epochs, MAX_EPOCHS)};
    model->checkpoint.scalars[HOLDS_NONE] = self->share < 0;
    if (options->seed) model->seed = options->seed;
}

static plx_status check_options(const plx_fit_options *options, plx_error *err) {
    double share = options->validation_share;
    if (options->rule && !plx_same_name(options->rule, "adamw"))
        return plx_fail(err, PLX_ERR_ARGUMENT, "the kind forecast learns by adamw");
    if (options->validation || options->patience || options->balanced || options->n_class_weights)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the kind forecast holds out the end of each series and learns for a set "
                        "time, so it takes no validation file, patience or class weights");
    if (share != PLX_NO_VALIDATION && !(share >= 0 && share < 1))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the validation share is %g, but must lie between 0 and 1", share);
    if (options->loss && strcmp(plx_loss_outputs(options->loss), "identity") != 0)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the kind forecast takes the absolute, squared, huber or quantile loss");
    return PLX_OK;
}

/* The rows that follow a series' history have no target, and that is no news. */
static plx_status bind(fit *self, const plx_data *data, plx_error *err) {
    plx_findings findings = {0};
    plx_status status = plx_binding_create_for(&self->binding, self->model->pipeline, data,
                                               PLX_BIND_LEARNED, &findings, err);
    findings.n_columns[PLX_FOUND_NO_TARGET] = findings.n_others[PLX_FOUND_NO_TARGET] = 0;
    plx_findings_tell(&findings, &self->options->listener);
    return status;
}

static plx_status open_examples(fit *self, const plx_data *data, plx_error *err) {
    plx_model *model = self->model;
    plx_timeline *line = &self->line;
    const plx_listener *listener = &self->options->listener;
    PLX_TRY(bind(self, data, err));
    if (model->awaits_scaling) {
        PLX_TRY(plx_pipeline_fit(model->pipeline, self->binding, NULL, 0, NULL, err));
        PLX_TRY(plx_scales_fit(model, self->binding, cut_ends, &self->share, listener, err));
    }
    PLX_TRY(plx_timeline_open(line, model, self->binding, 0, listener, err));
    uint32_t *ends = plx_arena_alloc(&line->arena, line->all.count, sizeof *ends);
    self->cuts = plx_arena_alloc(&line->arena, line->all.count, sizeof *self->cuts);
    self->linear = plx_arena_alloc(&line->arena, 2 * model->net->n_inputs,
                                   model->net->n_outputs * sizeof(float));
    if (line->arena.failed) return plx_fail_memory(err);
    self->early_linear = self->linear + model->net->n_inputs * model->net->n_outputs;
    cut_ends(line, &(double){PLX_NO_VALIDATION}, ends);
    cut_ends(line, &self->share, self->cuts);
    if (!plx_examples_open(&self->all, line, ends, &line->arena) ||
        !plx_examples_open(&self->early, line, self->cuts, &line->arena))
        return plx_fail_memory(err);
    if (!self->early.count)
        return plx_fail(err, PLX_ERR_DATA, "%s: no series has two rows with a target",
                        data->parts[PLX_MAIN_PART].path);
    size_t n_members = (size_t)model->parameters[FORECAST_MEMBERS];
    if (memcmp(ends, self->cuts, line->all.count * sizeof *ends) != 0)
        self->n_scouts = plx_max(n_members / 4, 1);
    PLX_TRY(plx_forecast_linear(&self->all, self->linear, err));
    return self->n_scouts ? plx_forecast_linear(&self->early, self->early_linear, err) : PLX_OK;
}

static plx_status prepare(fit *self, const plx_data *data, plx_error *err) {
    plx_model *model = self->model;
    size_t n_members = (size_t)model->parameters[FORECAST_MEMBERS];
    PLX_TRY(check_options(self->options, err));
    if (!plx_forecast_read_shape(&self->shape, model->net, n_members))
        return plx_fail(err, PLX_ERR_GRAPH,
                        "the net of this model has been rewired, so it cannot learn on");
    self->share = self->options->validation_share;
    if (!self->share)
        self->share = model->checkpoint.scalars[HOLDS_NONE] ? PLX_NO_VALIDATION
                                                            : model->recipe.validation_share;
    PLX_TRY(open_examples(self, data, err));
    PLX_TRY(plx_net_create_layered(&self->member, self->shape.sizes, self->shape.n_layers,
                                   self->shape.activation, "identity", err));
    bool resumes = can_resume(self);
    if (!resumes && model->checkpoint.epoch)
        plx_tell(&self->options->listener, PLX_NOTE,
                 "the nets start anew, so that the backtest is on rows that they have not seen");
    if (!resumes) {
        plx_model_array *state;
        PLX_TRY(plx_model_size_array(model, "state", true, 0, &state, err));
        plan_epochs(self);
    }
    plx_team_options on = {model->team, self->options->threads, self->options->device,
                           .work = {n_members, self->member->n_links, model->recipe.batch,
                                    EPOCH_BATCHES * model->recipe.batch}};
    PLX_TRY(plx_team_open(&self->team, &on, err));
    PLX_TRY(plx_members_open(&self->members, self->member, n_members, &self->team, NULL, err));
    for (size_t m = 0; m < n_members; m++) PLX_TRY(start_member(self, m, err));
    self->members.epoch =
        model->checkpoint.epoch - (uint64_t)model->checkpoint.scalars[FIRST_EPOCH];
    if (resumes) PLX_TRY(exchange_state(self, true, err));
    plx_tell(&self->options->listener, PLX_NOTE,
             "model: forecast, %zu nets on %zu windows; %zu hold out the end of each series",
             n_members, self->all.count, self->n_scouts);
    model->awaits_scaling = false;
    model->progress.learned = 0;
    model->recipe.outcome = PLX_RUNNING;
    return plx_series_forget_backtest(model, err);
}

plx_status plx_forecast_fit(plx_model *model, const plx_data *data, const plx_fit_options *options,
                            plx_error *err) {
    static const plx_learner learner = {.learn = learn, .publish = publish, .needs_callback = true};
    fit self = {.model = model, .options = options};
    plx_status status = prepare(&self, data, err);
    if (status == PLX_OK) {
        self.loop = plx_model_loop(model, &learner, &self, options);
        status = plx_model_run_lazily(model, &self.loop, catch_up, err);
        if (status != PLX_OK) plx_model_empty_array(model, "state");
        if (status != PLX_OK) model->recipe.outcome = PLX_INTERRUPTED;
    }
    plx_members_close(&self.members);
    plx_team_close(&self.team);
    plx_net_destroy(self.member);
    plx_net_destroy(self.scouts);
    plx_arena_free(&self.line.arena);
    plx_binding_destroy(self.binding);
    return status;
}
