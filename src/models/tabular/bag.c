/* One design's members: their rows, their settings, and their way into one net. */
#include "core/error.h"
#include "math/philox.h"
#include "models/tabular/folds.h"
#include "models/tabular/tabular.h"
#include "train/schedules.h"

static plx_member_rows rows_of(plx_bag *bag, const uint16_t *folds, size_t fold) {
    const plx_binding *binding = bag->table->binding;
    size_t count = binding->n_rows, n_training = 0;
    uint32_t *places = plx_arena_alloc(&bag->owned, count, sizeof *places);
    if (!places) return (plx_member_rows){0};
    for (uint32_t i = 0, end = (uint32_t)count; i < count; i++)
        places[folds[binding->rows[i]] == fold ? --end : n_training++] =
            (uint32_t)plx_row_at(&bag->table->set->rows, i);
    return (plx_member_rows){places, places + n_training, n_training, count - n_training,
                             bag->table->validation};
}

/* The recipe's own settings are for AdamW. Another optimizer keeps its defaults, and takes the
 * schedule and the dropout if it can. The caller's settings that are not the model's go to it too.
 */
static plx_status list_settings(plx_settings *settings, const plx_bag *bag,
                                const plx_design *design, const plx_fit_options *options,
                                plx_error *err) {
    const plx_rule *rule = plx_rule_named(design->optimizer ? design->optimizer : "adamw");
    const double *p = design->p;
    double epochs = (double)design->epochs, rate = bag->design.p[TABULAR_RATE];
    plx_settings_open(settings, rule);
    if (design->optimizer && isnan(rate))
        rate = rule->sums_gradients ? 0.1 / (double)bag->table->set->rows.count
                                    : plx_settings_get(settings, "rate", 0);
    plx_setting wanted[] = {{"rate", design->optimizer ? rate : p[TABULAR_RATE]},
                            {"dropout", p[TABULAR_DROPOUT]},
                            {"schedule", PLX_SCHEDULE_cosine},
                            {"schedule-epochs", epochs},
                            {"warmup", epochs / 20},
                            {"huber-delta", p[TABULAR_HUBER_DELTA]},
                            {"quantile", p[TABULAR_QUANTILE]},
                            {"beta2", 0.95},
                            {"decay", p[TABULAR_DECAY]}};
    for (size_t i = 0; i < PLX_COUNT_OF(wanted) - (design->optimizer ? 2 : 0); i++)
        plx_settings_change(settings, &wanted[i], 1, design->loss, NULL);
    for (size_t i = 0; i < options->n_settings; i++)
        if (!plx_is_tabular_setting(&options->settings[i]))
            PLX_TRY(plx_settings_change(settings, &options->settings[i], 1, design->loss, err));
    return PLX_OK;
}

static plx_status start_member(plx_bag *bag, size_t index, plx_member_rows rows,
                               const plx_fit_options *given, plx_error *err) {
    const plx_design own = plx_member_design(&bag->design, index), *design = &own;
    plx_unit_group_settings *groups = plx_arena_alloc(&bag->owned, TABULAR_GROUPS, sizeof *groups);
    if (!groups) return plx_fail_memory(err);
    plx_list_groups(groups, design, bag->model->pipeline);
    plx_settings settings;
    plx_setting listed[PLX_MAX_SETTINGS];
    PLX_TRY(list_settings(&settings, bag, design, given, err));
    plx_random random = plx_random_start(bag->model->seed, PLX_DRAW_MEMBERS, index);
    plx_trainer_options options = {.struct_size = sizeof options,
                                   .rule = settings.rule->entry.name,
                                   .settings = listed,
                                   .n_settings = plx_settings_list(&settings, listed),
                                   .batch = design->batch,
                                   .loss = design->loss,
                                   .seed = plx_random_bits(&random),
                                   .device = given->device,
                                   .precision = given->precision};
    plx_member *member = &bag->members.at[index];
    plx_draw_member(&member->net, design, bag->model->pipeline, bag->table->constant, options.seed);
    plx_member_keep(member, NAN);
    return plx_member_start(&bag->members, index, &options,
                            (plx_unit_groups){groups, TABULAR_GROUPS}, bag->table->set, rows, err);
}

plx_status plx_bag_open(plx_bag *bag, const plx_design *design, const plx_model *model,
                        const plx_bag_table *table, const plx_team *team,
                        const plx_fit_options *options, plx_error *err) {
    *bag = (plx_bag){.design = *design, .model = model, .table = table};
    size_t count = plx_design_members(design);
    plx_folds folds = {
        .of_row = plx_arena_alloc(&bag->owned, table->binding->data->n_rows, sizeof(uint16_t))};
    bag->head = plx_arena_alloc(&bag->owned, 2 * model->pipeline->n_outputs, sizeof *bag->head);
    if (bag->owned.failed) return plx_fail_memory(err);
    PLX_TRY(plx_member_net(&bag->shape, design, model->pipeline, err));
    PLX_TRY(plx_bag_net(&bag->net, design, model->pipeline, err));
    PLX_TRY(plx_members_open(&bag->members, bag->shape, count, team, model->cluster, err));
    bag->members.prefers_tf32 = true;
    PLX_TRY(plx_deal_folds(&folds, table->binding, table->validation ? -1 : table->share, count,
                           model->seed, err));
    for (size_t m = 0; m < count; m++) {
        plx_member_rows rows = rows_of(bag, folds.of_row, m % plx_max(folds.count, 1));
        if (bag->owned.failed) return plx_fail_memory(err);
        PLX_TRY(start_member(bag, m, rows, options, err));
    }
    return PLX_OK;
}

void plx_bag_close(plx_bag *bag) {
    plx_members_close(&bag->members);
    plx_net_destroy(bag->shape);
    plx_net_destroy(bag->net);
    plx_arena_free(&bag->owned);
    *bag = (plx_bag){0};
}

plx_status plx_bag_warm_up(plx_bag *bag, plx_net *net, plx_error *err) {
    bool is_alike = net->n_links == bag->net->n_links && net->n_units == bag->net->n_units;
    for (int part = 0; part < PLX_N_PARTS; part++)
        is_alike &= net->weights.part[part].count == bag->net->weights.part[part].count;
    if (!is_alike)
        return plx_fail(err, PLX_ERR_GRAPH,
                        "the net of this tabular model has been rewired, so it cannot learn on");
    for (size_t m = 0; m < bag->members.count; m++) {
        plx_member *member = &bag->members.at[m];
        plx_copy_member(net, &member->net.weights, m, false);
        member->net.weights_version++;
        if (member->held_out.rows.count)
            PLX_TRY(
                plx_trainer_test(member->trainer, &member->held_out, &member->held_out_loss, err));
        plx_member_keep(member, member->held_out_loss);
    }
    return PLX_OK;
}

plx_curve_point plx_bag_losses(const plx_bag *bag) {
    double loss = 0, held_out = 0, n_held_out = 0;
    for (const plx_member *m = bag->members.at; m < bag->members.at + bag->members.count; m++) {
        loss += m->loss / (double)bag->members.count;
        held_out += m->held_out_loss * (double)m->held_out.rows.count;
        n_held_out += (double)m->held_out.rows.count;
    }
    return (plx_curve_point){(float)loss, n_held_out ? (float)(held_out / n_held_out) : NAN};
}

/* A class's weight has multiplied its odds, which the head undoes. */
void plx_bag_publish(plx_bag *bag, double sharpness) {
    size_t width = bag->net->n_outputs;
    const float *pairs = plx_model_find_array(bag->model, "targets")->values.at;
    const float *weights = bag->table->class_weights;
    double *offsets = bag->head, *factors = offsets + width;
    for (size_t m = 0; m < bag->members.count; m++)
        plx_copy_member(bag->net, &bag->members.at[m].best, m, true);
    for (size_t k = 0; k < width; k++) {
        offsets[k] = pairs[2 * k] + pairs[2 * k + 1] * (1 - sharpness) * bag->table->constant[k];
        if (weights && weights[k] > 0) offsets[k] -= log((double)weights[k]);
        factors[k] = pairs[2 * k + 1] * sharpness;
        if (bag->design.loss != PLX_LOSS_POISSON) continue;
        offsets[k] = offsets[k] / pairs[2 * k + 1] + log((double)pairs[2 * k + 1]);
        factors[k] = sharpness;
    }
    plx_set_head(bag->net, bag->members.count, offsets, factors);
}
