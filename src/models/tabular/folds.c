#include "models/tabular/folds.h"

#include "core/error.h"
#include "data/encoding.h"
#include "graph/snapshot.h"
#include "models/split.h"
#include "models/tabular/tabular.h"
#include "plexa/assess.h"

enum { MIN_FOLDS = 8 };

/* A member that held out an end of a short curve would have to guess it. So none does. */
static void keep_ends(const plx_binding *binding, uint16_t *folds) {
    const plx_pipeline *pipeline = binding->pipeline;
    if (binding->n_rows >= TABULAR_FEW_ROWS || binding->n_rows < MIN_FOLDS + 2 ||
        binding->grouped || binding->classes || pipeline->n_features > 1 ||
        !pipeline->features->has_rank)
        return;
    uint32_t ends[2] = {binding->rows[0], binding->rows[0]};
    double min = INFINITY, max = -INFINITY;
    for (const uint32_t *row = binding->rows; row < binding->rows + binding->n_rows; row++) {
        double x = plx_source_value(binding, pipeline->features, binding->features, *row);
        if (x < min) min = x, ends[0] = *row;
        if (x > max) max = x, ends[1] = *row;
    }
    for (size_t i = 0, next = 0; i < binding->n_rows; i++) {
        uint32_t row = binding->rows[i];
        folds[row] =
            row == ends[0] || row == ends[1] ? PLX_NO_FOLD : (uint16_t)(next++ % MIN_FOLDS);
    }
}

plx_status plx_deal_folds(plx_folds *folds, const plx_binding *binding, double share,
                          size_t n_members, uint64_t seed, plx_error *err) {
    folds->count = 1;
    for (size_t i = 0; i < binding->n_rows; i++) folds->of_row[binding->rows[i]] = PLX_NO_FOLD;
    if (share < 0) return PLX_OK;
    if (!share) {
        folds->count = plx_feasible_folds(binding, plx_max(n_members, MIN_FOLDS));
        PLX_TRY(plx_split_folds(folds->of_row, binding, folds->count, seed, err));
        keep_ends(binding, folds->of_row);
        return PLX_OK;
    }
    plx_split split;
    plx_status status = plx_split_rows(&split, binding, share, seed, err);
    for (size_t i = 0; status == PLX_OK && i < split.n_held_out; i++)
        folds->of_row[split.held_out[i]] = 0;
    free(split.training);
    return status;
}

static plx_design design_of(const plx_model *model) {
    plx_design design = {.activation = "silu", .loss = model->recipe.loss};
    plx_read_shape(&design, model->net);
    return design;
}

size_t plx_count_folded_members(const plx_model *model) {
    if (model->kind != &plx_tabular_kind || model->awaits_scaling || !model->checkpoint.epoch ||
        model->recipe.validation_share > 0 || model->checkpoint.scalars[TABULAR_HOLDS_NONE])
        return 0;
    plx_design design = design_of(model);
    size_t count = plx_design_members(&design);
    return count * model->net->n_outputs <= model->net->n_singles ? count : 0;
}

/* plx_bag_calibrate has raised a sharpness s below 1 to s / (s + (1 - s) c) for the mean of all
 * members, with c = (1 + 1 / K) / 2. Single members get s back. The head is linear in it. */
static void narrow_head(plx_net *net, const plx_model *model, size_t fold, size_t n_folds) {
    size_t width = net->n_outputs, n_members = plx_count_folded_members(model);
    size_t first = net->n_singles - n_members * width;
    const plx_unit_record *head = &net->units[net->singles[first].port];
    const float *pairs = plx_model_find_array(model, "targets")->values.at;
    bool is_poisson = model->recipe.loss == PLX_LOSS_POISSON;
    double c = (1 + 1 / (double)n_members) / 2;
    double n_holding = (double)plx_ceil_div(n_members - fold, n_folds);
    for (size_t k = 0; k < width; k++, pairs += 2) {
        double factor = is_poisson ? 1 : pairs[1];
        double offset = is_poisson ? pairs[0] / pairs[1] + log((double)pairs[1]) : pairs[0];
        if (model->class_weights && model->class_weights[k] > 0)
            offset -= log((double)model->class_weights[k]);
        double all =
            *plx_param(&net->weights, (plx_address)(first + k)) / factor * (double)n_members;
        bool is_raised = all < 0.999;
        double own = is_raised ? all * c / (1 - all + all * c) : all;
        float *bias = plx_param(&net->weights, head[k].bias);
        if (is_raised) *bias = (float)(offset + (*bias - offset) * (1 - own) / (1 - all));
        for (size_t m = 0; m < n_members; m++)
            *plx_param(&net->weights, (plx_address)(first + m * width + k)) =
                m % n_folds == fold ? (float)(factor * own / n_holding) : 0;
    }
    net->weights_version++;
}

plx_status plx_fold_net(plx_net **out, const plx_model *model, size_t fold, size_t n_folds,
                        plx_error *err) {
    const plx_net *net = model->net;
    size_t first = net->n_singles - plx_count_folded_members(model) * net->n_outputs;
    *out = NULL;
    if (net->singles[first].port + net->n_outputs > net->n_units)
        return plx_fail(err, PLX_ERR_GRAPH, "the net of this tabular model has been rewired");
    PLX_TRY(plx_snapshot_take(out, net, err));
    narrow_head(*out, model, fold, n_folds);
    return PLX_OK;
}

plx_status plx_model_member(plx_net **out, const plx_model *model, size_t index, plx_error *err) {
    *out = NULL;
    if (model->kind != &plx_tabular_kind || model->awaits_scaling)
        return plx_fail(err, PLX_ERR_ARGUMENT, "only a trained tabular model has such members");
    plx_design design = design_of(model);
    size_t count = plx_design_members(&design);
    if (index >= count)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the model has only %zu members", count);
    plx_net *member;
    PLX_TRY(plx_member_net(&member, &design, model->pipeline, err));
    for (int part = 0; part < PLX_N_PARTS; part++) {
        size_t shared = part == PLX_BIASES ? member->n_inputs : 0;
        size_t own = member->weights.part[part].count - shared;
        if (shared + count * own <= model->net->weights.part[part].count) continue;
        plx_net_destroy(member);
        return plx_fail(err, PLX_ERR_GRAPH, "the net of this tabular model has been rewired");
    }
    plx_copy_member(model->net, &member->weights, index, false);
    member->weights_version++;
    *out = member;
    return PLX_OK;
}
