#include "models/resume.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "train/rule.h"

void plx_checkpoint_release(plx_checkpoint *checkpoint) {
    for (size_t i = 0; i < PLX_MAX_SAVED_STATES; i++) plx_params_free(&checkpoint->states[i]);
    plx_params_free(&checkpoint->saved);
    free(checkpoint->curve);
    checkpoint->curve = NULL, checkpoint->curve_capacity = 0;
}

static void forget_best(plx_checkpoint *view) {
    view->saved_kind = PLX_SAVED_NONE;
    view->saved = (plx_params){0};
    view->best_loss = view->mark = view->untrained_loss = NAN;
    view->best_epoch = view->mark_epoch = view->epoch;
    view->loss_fingerprint = 0;
}

/* As a live trainer does. Going back to the saved weights would undo the caller's edit. */
static void follow_edit(plx_checkpoint *view, const char *name) {
    const plx_rule *rule = plx_rule_named(name);
    forget_best(view);
    if (rule && rule->is_fragile) {
        view->n_states = 0, view->steps = 0;
        memset(view->scalars, 0, sizeof view->scalars);
    }
}

plx_status plx_model_checkpoint(const plx_model *model, plx_checkpoint *view, plx_error *err) {
    plx_checkpoint *live = NULL;
    if (model->catch_up) PLX_TRY(model->catch_up(model->fit, err));
    if (model->trainer) PLX_TRY(plx_trainer_checkpoint(model->trainer, &live, err));
    *view = live ? *live : model->checkpoint;
    if (!live && model->recipe.rule && model->checkpoint_version != plx_net_version(model->net))
        follow_edit(view, model->recipe.rule);
    return PLX_OK;
}

/* `from` may date from before the net grew. */
static bool copy_params(plx_params *to, const plx_params *from, const plx_net *net) {
    if (!plx_params_fit(to, &net->weights)) return false;
    plx_params_copy(to, from);
    return true;
}

static plx_status restore(plx_checkpoint *to, const plx_model *model, const plx_recipe *next,
                          plx_error *err) {
    const plx_recipe *last = &model->recipe;
    plx_checkpoint from;
    PLX_TRY(plx_model_checkpoint(model, &from, err));
    bool same_rule = strcmp(next->rule, last->rule) == 0 && from.n_states == to->n_states;
    if (!same_rule) {
        from.steps = to->steps;
        memcpy(from.scalars, to->scalars, sizeof from.scalars);
    }
    if (!same_rule || next->batch != last->batch || next->loss != last->loss)
        from.position = 0, from.loss_sum = from.weight_sum = 0;
    if (next->loss != last->loss) forget_best(&from);
    if (last->outcome == PLX_STOPPED_EARLY) from.mark_epoch = from.epoch;

    bool copied = plx_reserve(&to->curve, &to->curve_capacity, from.epoch);
    for (size_t i = 0; same_rule && i < from.n_states; i++)
        copied = copied && copy_params(&to->states[i], &from.states[i], model->net);
    if (from.saved_kind) copied = copied && copy_params(&to->saved, &from.saved, model->net);
    if (!copied) return plx_fail_memory(err);
    if (from.epoch) memcpy(to->curve, from.curve, from.epoch * sizeof *to->curve);

    from.n_states = to->n_states;
    memcpy(from.states, to->states, sizeof from.states);
    from.saved = to->saved;
    from.curve = to->curve, from.curve_capacity = to->curve_capacity;
    *to = from;
    return PLX_OK;
}

plx_status plx_model_hand_over(plx_model *model, plx_trainer *trainer, const plx_recipe *next,
                               plx_error *err) {
    plx_checkpoint *live;
    PLX_TRY(plx_trainer_checkpoint(trainer, &live, err));
    if (model->recipe.rule) PLX_TRY(restore(live, model, next, err));
    /* The curve stays, for those who describe the model in a progress callback. */
    for (size_t i = 0; i < PLX_MAX_SAVED_STATES; i++) plx_params_free(&model->checkpoint.states[i]);
    plx_params_free(&model->checkpoint.saved);
    model->checkpoint.n_states = 0;
    model->checkpoint.saved_kind = PLX_SAVED_NONE;
    model->trainer = trainer;
    return PLX_OK;
}

plx_status plx_model_take_back(plx_model *model, plx_error *err) {
    plx_checkpoint *live;
    plx_trainer *trainer = model->trainer;
    model->trainer = NULL;
    PLX_TRY(plx_trainer_checkpoint(trainer, &live, err));
    plx_checkpoint_release(&model->checkpoint);
    model->checkpoint = *live;
    model->checkpoint_version = plx_net_version(model->net);
    *live = (plx_checkpoint){0};
    return PLX_OK;
}

void plx_model_keep_net_as_best(plx_model *model, uint64_t best_epoch, double best_loss) {
    plx_checkpoint *at = &model->checkpoint;
    for (size_t i = 0; i < PLX_MAX_SAVED_STATES; i++) plx_params_free(&at->states[i]);
    plx_params_free(&at->saved);
    forget_best(at);
    memset(at->scalars, 0, sizeof at->scalars);
    at->n_states = 0, at->steps = at->position = 0, at->loss_sum = at->weight_sum = 0;
    at->best_epoch = best_epoch, at->best_loss = best_loss;
    model->checkpoint_version = plx_net_version(model->net);
}
