/* An ensemble's net, and its predictions. */
#include "models/many/ensemble.h"

#include <math.h>
#include <stdio.h>

#include "core/error.h"
#include "models/predictor.h"

static const plx_parameter parameters[] = {
    {"members", 8, 2, 1000, "perceptrons, each with its own seed"}};

plx_status plx_ensemble_member(plx_model **out, const plx_model *ensemble, size_t number,
                               const plx_model_options *shape, plx_error *err) {
    plx_model *member = *out = plx_calloc(1, sizeof *member);
    if (!member) return plx_fail_memory(err);
    PLX_TRY(plx_pipeline_copy(&member->pipeline, ensemble->pipeline, err));
    plx_model_take_kind(member, &plx_mlp_kind);
    member->seed = ensemble->seed + number, member->awaits_scaling = true;
    PLX_TRY(plx_mlp_kind.build(member, NULL, shape, err));
    return plx_model_finish(member, err);
}

static plx_status add_member(plx_net *net, const plx_net *member, uint32_t number, plx_error *err) {
    plx_unit below = 0, first;
    for (const plx_bundle *b = member->bundles; b < member->bundles + member->n_bundles;
         b++, below = first) {
        plx_unit_spec spec = {.struct_size = sizeof spec};
        PLX_TRY(plx_net_get_unit(member, b->targets[0], &spec, err));
        if (!plx_is_normalised(&member->units[b->targets[0]])) spec.group = number;
        spec.y += (int32_t)(number * b->n_targets), spec.bias = 0;
        PLX_TRY(plx_net_add_units(net, b->n_targets, &spec, &first, err));
        PLX_TRY(plx_net_connect(net, below, b->n_sources, first, b->n_targets, NULL, err));
    }
    return PLX_OK;
}

static plx_status build(plx_model *model, const plx_data *data, const plx_model_options *options,
                        plx_error *err) {
    plx_model *pattern = NULL;
    plx_model_array *trained;
    plx_unit_spec input = {.struct_size = sizeof input, .role = PLX_INPUT};
    (void)data;
    if (model->pipeline->projection)
        return plx_fail(err, PLX_ERR_ARGUMENT, "an ensemble takes no projection");
    if (options->n_hidden >= PLX_MAX_ENSEMBLE_LAYERS ||
        model->parameters[0] != floor(model->parameters[0]))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "an ensemble has a whole number of members, of under %d layers",
                        PLX_MAX_ENSEMBLE_LAYERS);
    PLX_TRY(plx_net_create(&model->net, err));
    PLX_TRY(plx_net_add_units(model->net, model->pipeline->n_inputs, &input, NULL, err));
    PLX_TRY(plx_model_size_array(model, "trained", false, plx_ensemble_size(model), &trained, err));
    plx_status status = plx_ensemble_member(&pattern, model, 0, options, err);
    for (uint32_t m = 0; status == PLX_OK && m < plx_ensemble_size(model); m++)
        status = add_member(model->net, pattern->net, m, err);
    plx_model_destroy(pattern);
    return status;
}

static plx_status check(const plx_model *model, plx_error *err) {
    const plx_model_array *trained = plx_model_find_array(model, "trained");
    size_t n_outputs = model->pipeline->n_outputs;
    if (model->net->n_inputs == model->pipeline->n_inputs && n_outputs && trained &&
        model->net->n_outputs == plx_ensemble_size(model) * n_outputs &&
        trained->values.count == plx_ensemble_size(model))
        return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT,
                    "the ensemble's net does not fit its members and columns");
}

/* The usual answers, of the mean; then the members' deviation, of each target or of the chosen
 * label's probability. */
static plx_status name_answers(plx_model *model, plx_error *err) {
    size_t usual = model->n_answers, n_targets = model->pipeline->n_targets;
    plx_model_column *answers = plx_arena_alloc(&model->owned, usual + n_targets, sizeof *answers);
    if (!answers) return plx_fail_memory(err);
    memcpy(answers, model->answers, usual * sizeof *answers);
    for (size_t t = 0; t < n_targets; t++) {
        size_t size = sizeof "spread_" + strlen(model->targets[t].name);
        char *name = plx_arena_alloc(&model->owned, size, 1);
        if (!(answers[usual + t].name = name)) return plx_fail_memory(err);
        snprintf(name, size, "spread_%s", model->targets[t].name);
    }
    model->answers = answers, model->n_answers = usual + n_targets;
    return PLX_OK;
}

static plx_status create(plx_predictor *predictor, const plx_predictor_options *options,
                         plx_error *err) {
    plx_runner_options running = {sizeof running, options->device, .threads = options->threads};
    if (!(predictor->own = plx_calloc(2 * predictor->model->pipeline->n_outputs, sizeof(double))))
        return plx_fail_memory(err);
    return plx_runner_create(&predictor->runner, predictor->model->net, &running, err);
}

/* Mean and spread are by Welford's method, over the members that are trained. */
static plx_status run(plx_predictor *predictor, size_t count, double *answers, plx_error *err) {
    const plx_model *model = predictor->model;
    const float *trained = plx_model_find_array(model, "trained")->values.at,
                *outputs = predictor->outputs;
    size_t width = model->pipeline->n_outputs;
    double *one = predictor->own, *squares = one + width;
    PLX_TRY(plx_runner_run(predictor->runner, predictor->inputs, count, predictor->outputs, err));
    for (size_t i = 0; i < count; i++, answers += model->n_answers) {
        double *means = answers + plx_is_classifier(model), n = 0;
        memset(means, 0, width * sizeof *means), memset(squares, 0, width * sizeof *squares);
        for (size_t m = 0; m < plx_ensemble_size(model); m++, outputs += width) {
            if (!trained[m]) continue;
            plx_pipeline_decode(model->pipeline, outputs, one), n++;
            for (size_t k = 0; k < width; k++) {
                double step = one[k] - means[k];
                means[k] += step / n, squares[k] += step * (one[k] - means[k]);
            }
        }
        if (!n)
            return plx_fail(err, PLX_ERR_ARGUMENT, "no member of the ensemble has been trained");
        size_t best = plx_pipeline_decide(model->pipeline, means);
        if (plx_is_classifier(model)) answers[0] = (double)best, squares[0] = squares[best];
        for (size_t t = 0; t < model->pipeline->n_targets; t++)
            means[width + t] = sqrt(squares[t] / fmax(n - 1, 1));
    }
    return PLX_OK;
}

static plx_status check_export(const plx_model *model, const char *format, plx_error *err) {
    (void)model;
    if (!strcmp(format, "plexa") || !strcmp(format, "c") || !strcmp(format, "dot")) return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED, "an ensemble cannot be written as %s", format);
}

static const char details[] =
    "The members' seeds count up from --seed. spread_TARGET is their standard deviation, in\n"
    "the target's units or of the predicted label's probability. Progress counts members as\n"
    "epochs.";

const plx_kind plx_ensemble_kind = {
    .entry = {.name = "ensemble",
              .help = "perceptrons from different seeds, which predict a mean and a spread",
              .details = details,
              .parameters = parameters,
              .n_parameters = PLX_COUNT_OF(parameters)},
    .takes_cluster = true,
    .build = build,
    .check = check,
    .name_answers = name_answers,
    .fit = plx_ensemble_fit,
    .answerer = &(const plx_answerer){create, free, run},
    .check_export = check_export};
