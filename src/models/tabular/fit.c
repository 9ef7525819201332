/* A fit is a race of one or more bags, one after another in one training loop. The model's net is
 * the best bag that has finished, or until then the one under way. */
#include "backend/devices.h"
#include "backend/gpu/group.h"
#include "core/error.h"
#include "graph/snapshot.h"
#include "models/tabular/tabular.h"
#include "plexa/assess.h"

enum { MAX_EPOCHS = 1000000, MIN_ROWS_FOR_OWN_STOPS = 1000 };

typedef struct race {
    plx_model *model;
    const plx_fit_options *options;
    plx_team team;
    plx_bag_table table;
    plx_design given; /* what the caller has settled */
    plx_bag bag;      /* the one under way; closed between two */
    plx_loop loop;
    plx_pace pace;
    double *course; /* the checkpoint's scalars */
    bool is_late, has_learned;
    double unexplained; /* of the bag that has ended last */
    plx_design winner;  /* without epochs, unless it won in this very call */
    bool is_winner_cut; /* by the time limit */
} race;

static size_t count_rows(const race *self) { return self->table.set->rows.count; }

static plx_design design_of(const race *self, unsigned effort, unsigned variant) {
    plx_design given = self->given;
    given.epochs = (uint64_t)self->course[TABULAR_EPOCHS];
    plx_design design =
        plx_design_for(self->model, &given, count_rows(self), (plx_design_choice){effort, variant});
    if (!self->course[TABULAR_IS_WARM]) return design;
    plx_read_shape(&design, self->model->net);
    design.is_warm = true;
    return design;
}

static plx_design current_design(const race *self) {
    return design_of(self, (unsigned)self->course[TABULAR_EFFORT],
                     (unsigned)self->course[TABULAR_VARIANT]);
}

/* `left` epochs of this bag are still to come, after `done` in all. */
static void plan_epochs(race *self, uint64_t done, uint64_t left) {
    unsigned effort = (unsigned)self->course[TABULAR_EFFORT];
    for (unsigned v = (unsigned)self->course[TABULAR_VARIANT] + 1;
         v < self->course[TABULAR_N_VARIANTS]; v++)
        left += design_of(self, effort, v).epochs;
    if (!effort && left) left += design_of(self, PLX_USUAL_EFFORT, PLX_MIXED).epochs; /* a guess */
    self->model->recipe.last_epoch = self->loop.last_epoch = done + left;
}

static plx_status take_net(race *self, double sharpness, plx_error *err) {
    plx_net *copy = NULL;
    plx_bag_publish(&self->bag, sharpness);
    PLX_TRY(plx_snapshot_take(&copy, self->bag.net, err));
    plx_snapshot_restore(&copy, self->model->net);
    plx_forget_scores(self->model);
    return PLX_OK;
}

static plx_status save_members(race *self, plx_error *err) {
    plx_members *members = &self->bag.members;
    plx_model_array *state;
    size_t n_words = members->count ? plx_member_words(members->at) : 0;
    PLX_TRY(
        plx_model_size_array(self->model, "state", true, members->count * n_words, &state, err));
    for (size_t m = 0; m < members->count; m++)
        PLX_TRY(plx_member_save(&members->at[m], plx_array_wholes(state) + m * n_words, err));
    return PLX_OK;
}

static plx_status load_members(race *self, const plx_model_array *state, plx_error *err) {
    plx_members *members = &self->bag.members;
    size_t n_words = plx_member_words(members->at);
    members->epoch = (uint64_t)self->course[TABULAR_EPOCH];
    if (!state->is_whole || state->values.count != members->count * n_words ||
        members->epoch >= self->bag.design.epochs)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the unfinished fit had other settings; give --epochs to learn on anew");
    for (size_t m = 0; m < members->count; m++)
        PLX_TRY(plx_member_load(&members->at[m], plx_array_wholes(state) + m * n_words,
                                members->epoch, err));
    return PLX_OK;
}

static plx_status start_bag(race *self, plx_error *err) {
    plx_model *model = self->model;
    const plx_model_array *state = plx_model_find_array(model, "state");
    plx_design design = current_design(self);
    plx_pace_start(&self->pace);
    plx_team team = self->team;
    /* A lone probe would gain from idle workers, and so make the machine seem faster. */
    if (self->pace.limit && !self->course[TABULAR_EFFORT]) team.pool = NULL;
    PLX_TRY(plx_bag_open(&self->bag, &design, model, &self->table, &team, self->options, err));
    if (state && !isnan(self->course[TABULAR_EPOCH])) {
        PLX_TRY(load_members(self, state, err));
    } else {
        if (self->course[TABULAR_IS_WARM]) PLX_TRY(plx_bag_warm_up(&self->bag, model->net, err));
        self->course[TABULAR_EPOCH] = self->course[TABULAR_BEST_EPOCH] = 0;
        self->course[TABULAR_BEST_LOSS] = plx_bag_losses(&self->bag).validation_loss;
    }
    plan_epochs(self, model->checkpoint.epoch, design.epochs - self->bag.members.epoch);
    self->pace.n_workers = plx_team_width(&self->team);
    return PLX_OK;
}

/* The members' weights come from their devices and ranks only for this. */
static plx_status catch_up(void *context, plx_error *err) {
    race *self = context;
    plx_status status =
        self->bag.members.count ? plx_members_gather(&self->bag.members, err) : PLX_OK;
    if (status == PLX_OK) status = save_members(self, err);
    if (status == PLX_OK && self->bag.members.count && !self->course[TABULAR_WINNER])
        status = take_net(self, 1, err);
    plx_model_refresh(self->model);
    return plx_cluster_agree(self->model->cluster, status, err);
}

static plx_status publish(void *context, plx_error *err) {
    race *self = context;
    plx_model *model = self->model;
    bool is_at_hand = self->bag.members.count && plx_cluster_size(model->cluster) == 1 &&
                      !self->bag.members.at->trainer->backend->ops->keep;
    if (is_at_hand && !self->course[TABULAR_WINNER]) PLX_TRY(take_net(self, 1, err));
    plx_model_refresh(model);
    return PLX_OK;
}

size_t plx_model_member_losses(const plx_model *model, plx_curve_point *losses, size_t room) {
    if (model->catch_up != catch_up) return 0;
    const plx_members *members = &((const race *)model->fit)->bag.members;
    for (size_t m = 0; m < plx_min(members->count, room); m++) {
        const plx_member *member = &members->at[m];
        losses[m] = (plx_curve_point){
            (float)member->loss, member->held_out.rows.count ? (float)member->held_out_loss : NAN};
    }
    return members->count;
}

static bool is_lower(double loss, double best) {
    return isnan(best) ? isfinite(loss) : loss < best;
}

/* Each member keeps its own best epoch. On a small table that would flatter the score, so there all
 * keep the epoch that is best for them together. It tells whether the bag is done. */
static bool note_epoch(race *self, double held_out_loss) {
    plx_members *members = &self->bag.members;
    const plx_design *design = &self->bag.design;
    double *course = self->course;
    bool holds_out = members->at->held_out.rows.count;
    bool has_own_stops = holds_out && !self->table.validation && !self->table.share &&
                         count_rows(self) >= MIN_ROWS_FOR_OWN_STOPS;
    bool is_best = !holds_out || is_lower(held_out_loss, course[TABULAR_BEST_LOSS]);
    /* A few rows cannot tell near losses apart, and then the later epoch has learned more. */
    bool is_kept = is_best || (count_rows(self) < TABULAR_FEW_ROWS &&
                               held_out_loss < 2 * course[TABULAR_BEST_LOSS]);
    for (plx_member *m = members->at; m < members->at + members->count; m++)
        if (has_own_stops ? is_lower(m->held_out_loss, m->best_loss) : is_kept)
            plx_member_keep(m, m->held_out_loss);
    course[TABULAR_EPOCH] = (double)members->epoch;
    if (is_best) {
        course[TABULAR_BEST_LOSS] = held_out_loss;
        course[TABULAR_BEST_EPOCH] = (double)members->epoch;
    }
    double waited = course[TABULAR_EPOCH] - course[TABULAR_BEST_EPOCH];
    uint64_t patience = self->model->recipe.patience;
    bool overfits = !course[TABULAR_EPOCHS] && !self->pace.limit && plx_is_log_loss(design->loss) &&
                    waited >= fmax(4, (double)design->epochs / 4) &&
                    held_out_loss > 1.5 * course[TABULAR_BEST_LOSS];
    return members->epoch == design->epochs || overfits || (patience && waited >= (double)patience);
}

static plx_status crown(race *self, const plx_bag_score *score, plx_error *err) {
    plx_model *model = self->model;
    plx_model_array *scores;
    size_t n_scores = isnan(score->loss) ? 0 : TABULAR_N_SCORES;
    PLX_TRY(take_net(self, score->sharpness, err));
    bool may_be_last = self->course[TABULAR_EFFORT] || self->pace.limit;
    if (may_be_last && (self->table.validation || !self->course[TABULAR_HOLDS_NONE]))
        PLX_TRY(plx_bag_fit_intervals(&self->bag, score->sharpness, model, err));
    PLX_TRY(plx_model_size_array(model, "scores", false, n_scores, &scores, err));
    for (size_t i = 0; i < n_scores; i++) scores->values.at[i] = (float)score->scores[i];
    self->course[TABULAR_WINNER] =
        1 + self->course[TABULAR_EFFORT] * PLX_N_VARIANTS + self->course[TABULAR_VARIANT];
    self->course[TABULAR_WINNING_LOSS] = score->cost;
    model->checkpoint.best_loss = self->course[TABULAR_BEST_LOSS];
    model->checkpoint.best_epoch =
        model->checkpoint.epoch + 1 -
        plx_min(self->bag.members.epoch -
                    plx_min((uint64_t)self->course[TABULAR_BEST_EPOCH], self->bag.members.epoch),
                model->checkpoint.epoch + 1);
    self->winner = self->bag.design;
    self->is_winner_cut = self->is_late && self->bag.members.epoch < self->bag.design.epochs;
    return PLX_OK;
}

/* Rows that the members met in an earlier fit would ask for too sharp a model. */
static plx_status end_bag(race *self, plx_error *err) {
    plx_bag_score score;
    double *course = self->course;
    bool may_sharpen = plx_is_log_loss(self->table.loss) && !course[TABULAR_IS_WARM] &&
                       self->model->pipeline->task != PLX_TASK_MIXED;
    PLX_TRY(plx_members_gather(&self->bag.members, err));
    for (size_t m = 0; m < self->bag.members.count; m++)
        if (!plx_params_finite(&self->bag.members.at[m].best) ||
            (!course[TABULAR_BEST_EPOCH] && !course[TABULAR_IS_WARM]))
            return plx_fail(err, PLX_ERR_DATA, "training diverged; try a lower learning rate");
    PLX_TRY(plx_bag_calibrate(&self->bag, may_sharpen ? 1.5 : 1, &score, err));
    self->unexplained = score.unexplained;
    if (!course[TABULAR_WINNER] || score.cost < course[TABULAR_WINNING_LOSS])
        PLX_TRY(crown(self, &score, err));
    return PLX_OK;
}

static bool has_next_bag(race *self) {
    const plx_model *model = self->model;
    double *course = self->course;
    if (self->is_late) return false;
    if (course[TABULAR_VARIANT] + 1 < course[TABULAR_N_VARIANTS]) {
        course[TABULAR_VARIANT]++;
        return true;
    }
    unsigned number = (unsigned)course[TABULAR_WINNER] - 1;
    plx_design_choice winner = {number / PLX_N_VARIANTS, number % PLX_N_VARIANTS};
    plx_variants variants = {winner.variant, winner.variant + 1};
    if (!winner.effort && self->table.share >= 0 && isnan(model->parameters[TABULAR_SMOOTHNESS]))
        variants = plx_suit_variants(model, &self->given, count_rows(self), self->unexplained,
                                     self->pace.limit);
    plx_pace_choice next = {{PLX_USUAL_EFFORT, variants.first}, variants.end, 0};
    if (self->pace.limit ? !plx_pace_choose(&self->pace, model, &self->given, count_rows(self),
                                            winner, variants, &next)
                         : winner.effort != 0)
        return false;
    course[TABULAR_EFFORT] = next.design.effort;
    course[TABULAR_VARIANT] = next.design.variant;
    course[TABULAR_N_VARIANTS] = next.n_variants;
    course[TABULAR_EPOCHS] = (double)next.epochs;
    course[TABULAR_WINNING_LOSS] = INFINITY; /* a greater effort needs no proof */
    return true;
}

static plx_status end_race(race *self, plx_error *err) {
    plx_model *model = self->model;
    unsigned winner = (unsigned)self->course[TABULAR_WINNER] - 1;
    plx_design design = design_of(self, winner / PLX_N_VARIANTS, winner % PLX_N_VARIANTS);
    if (self->winner.epochs) design = self->winner;
    if (self->pace.limit)
        plx_tell_design(&design,
                        self->is_winner_cut ? "the time ran out within"
                                            : "to repeat it without a clock",
                        &self->options->listener);
    if (!self->course[TABULAR_IS_WARM]) memcpy(model->parameters, design.p, sizeof design.p);
    self->course[TABULAR_N_VARIANTS] = 0;
    return save_members(self, err);
}

/* With a time limit, a bag that has not come far is dropped for the winner. */
static plx_status next_round(race *self, plx_error *err) {
    plx_bag *bag = &self->bag;
    uint64_t done = self->model->checkpoint.epoch + 1;
    plx_pace_stop(&self->pace, &bag->design, self->model, count_rows(self), bag->members.epoch);
    if (!self->is_late || !self->course[TABULAR_WINNER] ||
        2 * bag->members.epoch > bag->design.epochs)
        PLX_TRY(plx_cluster_agree(self->model->cluster, end_bag(self, err), err));
    plx_bag_close(bag);
    self->course[TABULAR_EPOCH] = NAN;
    bool goes_on = has_next_bag(self);
    if (!goes_on) PLX_TRY(end_race(self, err));
    plan_epochs(self, done, goes_on ? current_design(self).epochs : 0);
    return PLX_OK;
}

static plx_status learn(void *context, plx_epoch_end *end, plx_error *err) {
    race *self = context;
    plx_model *model = self->model;
    plx_members *members = &self->bag.members;
    plx_checkpoint *at = &model->checkpoint;
    double share;
    if (!members->count) PLX_TRY(plx_cluster_agree(model->cluster, start_bag(self, err), err));
    self->has_learned = true;
    PLX_TRY(plx_members_learn(members, &share, err));
    plx_curve_point losses = plx_bag_losses(&self->bag);
    at->count = members->at->training.rows.count;
    uint64_t position = (uint64_t)(share * (double)at->count);
    model->progress.learned += position > at->position ? position - at->position : 0;
    at->position = position;
    at->loss_sum = losses.loss;
    at->weight_sum = 1;
    self->is_late = plx_pace_is_late(&self->pace, model->cluster);
    if (share < 1 && !self->is_late) return plx_loop_report(&self->loop, err);
    *end = (plx_epoch_end){
        .is_reached = true, .loss = losses.loss, .validation_loss = losses.validation_loss};
    if (share < 1 && !self->course[TABULAR_BEST_EPOCH]) {
        for (size_t m = 0; m < members->count; m++) plx_member_keep(&members->at[m], NAN);
        self->course[TABULAR_BEST_EPOCH] = 1;
    }
    bool is_over = share == 1 && note_epoch(self, losses.validation_loss);
    return is_over || self->is_late ? next_round(self, err) : PLX_OK;
}

/* The scalars may come from a file. */
static bool can_resume(const race *self) {
    const plx_model *model = self->model;
    const plx_fit_options *options = self->options;
    const double *course = self->course;
    bool is_sound = course[TABULAR_EFFORT] >= 0 && course[TABULAR_EFFORT] < PLX_N_EFFORTS &&
                    course[TABULAR_VARIANT] >= 0 && course[TABULAR_VARIANT] < PLX_N_VARIANTS &&
                    course[TABULAR_N_VARIANTS] >= 1 &&
                    course[TABULAR_N_VARIANTS] <= PLX_N_VARIANTS && course[TABULAR_WINNER] >= 0 &&
                    course[TABULAR_WINNER] <= PLX_N_EFFORTS * PLX_N_VARIANTS &&
                    course[TABULAR_EPOCHS] >= 0 && course[TABULAR_EPOCHS] <= MAX_EPOCHS &&
                    !(course[TABULAR_EPOCH] < 0 || course[TABULAR_EPOCH] > MAX_EPOCHS) &&
                    course[TABULAR_BEST_EPOCH] >= 0 && course[TABULAR_BEST_EPOCH] <= MAX_EPOCHS;
    is_sound &= course[TABULAR_WINNER] == floor(course[TABULAR_WINNER]);
    return is_sound && !options->epochs && course[TABULAR_ROWS] == (double)count_rows(self) &&
           (!options->seed || options->seed == model->seed) &&
           self->table.loss == model->recipe.loss;
}

/* Not if the first fit has failed before it left any weights, or has only left its probe's. */
static bool is_worth_keeping(const plx_model *model) {
    const double *course = model->checkpoint.scalars;
    bool is_probe = course[TABULAR_WINNER] ? course[TABULAR_WINNER] <= PLX_N_VARIANTS
                                           : course[TABULAR_EFFORT] == 0;
    return !model->awaits_scaling && !(is_probe && course[TABULAR_N_VARIANTS]) &&
           plx_params_dot(&model->net->weights, &model->net->weights) > 0;
}

static void choose_schedule(race *self) {
    plx_model *model = self->model;
    const plx_fit_options *options = self->options;
    double *course = self->course;
    bool is_warm = is_worth_keeping(model);
    bool are_stale = is_warm && (course[TABULAR_HOLDS_NONE] ||
                                 course[TABULAR_ROWS] != (double)count_rows(self) ||
                                 self->table.share != model->recipe.validation_share ||
                                 (options->seed && options->seed != model->seed));
    if (are_stale && self->table.share >= 0 && !options->validation)
        plx_tell(&options->listener, PLX_WARNING,
                 "the folds are not those of the last fit; rows that the model has learned from "
                 "will make its score look too good, and it gets no intervals");
    memset(model->checkpoint.scalars, 0, sizeof model->checkpoint.scalars);
    model->checkpoint.position = 0;
    model->recipe.patience = options->patience;
    course[TABULAR_IS_WARM] = is_warm;
    course[TABULAR_HOLDS_NONE] = are_stale || options->validation ? -1 : 0;
    course[TABULAR_ROWS] = (double)count_rows(self);
    course[TABULAR_EPOCH] = NAN;
    bool is_open =
        !options->epochs && isnan(model->parameters[TABULAR_SMOOTHNESS]) && self->table.share >= 0;
    bool probes = !is_warm && (options->seconds || is_open);
    course[TABULAR_EFFORT] = probes ? 0 : PLX_USUAL_EFFORT;
    course[TABULAR_VARIANT] = PLX_MIXED;
    course[TABULAR_N_VARIANTS] = PLX_MIXED + 1;
    course[TABULAR_EPOCHS] = probes ? 0 : (double)plx_min(options->epochs, MAX_EPOCHS);
}

static void take_over(race *self) {
    plx_model *model = self->model;
    const plx_fit_options *options = self->options;
    plx_recipe *recipe = &model->recipe;
    self->given.loss = self->table.loss;
    if (!can_resume(self)) choose_schedule(self);
    if (self->course[TABULAR_IS_WARM]) self->pace.only_stops = true;
    if (options->seed) model->seed = options->seed;
    recipe->batch = self->given.batch = current_design(self).batch;
    recipe->loss = self->table.loss;
    recipe->balanced = self->table.balances;
    recipe->validation_share = fmax(self->table.share, 0);
    recipe->outcome = PLX_RUNNING;
    if (self->table.share < 0)
        self->course[TABULAR_HOLDS_NONE] = 1;
    else if (self->course[TABULAR_HOLDS_NONE] > 0)
        self->course[TABULAR_HOLDS_NONE] = -1;
    model->awaits_scaling = false;
    model->progress.learned = 0;
    free(model->class_weights);
    model->class_weights = self->table.class_weights;
    self->table.has_lent_weights = true;
}

/* The probabilities are those of the rows as they come, so the class weights go into the decision.
 */
static plx_status weigh_decisions(plx_model *model, plx_error *err) {
    plx_pipeline *pipeline = model->pipeline;
    if (!pipeline->decision_weights)
        pipeline->decision_weights =
            plx_arena_alloc(&pipeline->owned, pipeline->n_outputs, sizeof(double));
    if (!pipeline->decision_weights) return plx_fail_memory(err);
    for (size_t k = 0; k < pipeline->n_outputs; k++)
        pipeline->decision_weights[k] = model->class_weights[k] > 0 ? model->class_weights[k] : 1;
    return PLX_OK;
}

/* The usual bag stands for all, and its size follows from the table alone. */
static plx_status open_team(race *self, size_t n_rows, plx_error *err) {
    const plx_model *model = self->model;
    plx_design usual =
        plx_design_for(model, &self->given, n_rows, (plx_design_choice){PLX_USUAL_EFFORT, 0});
    plx_team_options on = {.parent = model->team,
                           .threads = self->options->threads,
                           .device = self->options->device,
                           .cluster = model->cluster,
                           .work = {plx_design_members(&usual),
                                    plx_design_links(&usual, model->pipeline), usual.batch,
                                    n_rows}};
    PLX_TRY(plx_team_open(&self->team, &on, err));
    if (self->team.owns_gpu)
        plx_tell_device(&self->options->listener, on.device, plx_gpu_group_name(self->team.gpu));
    return PLX_OK;
}

static plx_status prepare(race *self, const plx_data *data, plx_error *err) {
    plx_model *model = self->model;
    PLX_TRY(plx_take_tabular_options(&self->given, model, self->options, err));
    PLX_TRY(open_team(self, data->n_rows, err));
    PLX_TRY(plx_bag_table_open(&self->table, model, data, self->options, self->team.pool, err));
    /* Now, so that the order of a file's arrays does not depend on when the first report came. */
    plx_model_array *state = plx_model_find_array(self->model, "state");
    if (!state) PLX_TRY(plx_model_size_array(self->model, "state", true, 0, &state, err));
    take_over(self);
    if (self->options->balanced || self->options->n_class_weights)
        PLX_TRY(weigh_decisions(self->model, err));
    plx_design design = design_of(self, PLX_USUAL_EFFORT, PLX_MIXED);
    const char *holding = self->table.validation || self->table.share > 0
                              ? "all hold out the validation rows"
                          : self->table.share < 0 ? "none holds rows out"
                                                  : "each holds out a fold";
    if (!self->options->seconds)
        plx_tell(&self->options->listener, PLX_NOTE, "model: tabular, %zu nets on %zu rows; %s",
                 plx_design_members(&design), count_rows(self), holding);
    return PLX_OK;
}

plx_status plx_tabular_fit(plx_model *model, const plx_data *data, const plx_fit_options *options,
                           plx_error *err) {
    static const plx_learner learner = {.learn = learn, .publish = publish, .needs_callback = true};
    race self = {.model = model,
                 .options = options,
                 .pace = plx_pace_for(options),
                 .course = model->checkpoint.scalars};
    plx_status own = prepare(&self, data, err),
               status = plx_cluster_agree(model->cluster, own, err);
    if (own == PLX_OK && status == PLX_OK) {
        self.loop = plx_model_loop(model, &learner, &self, options);
        status = plx_model_run_lazily(model, &self.loop, catch_up, err);
        /* The members' state may be older than the course, so this bag will start again. */
        if (status != PLX_OK && self.has_learned) self.course[TABULAR_EPOCH] = NAN;
        if (status != PLX_OK) model->recipe.outcome = PLX_INTERRUPTED;
    }
    plx_bag_close(&self.bag);
    plx_bag_table_close(&self.table);
    plx_team_close(&self.team);
    return status;
}
