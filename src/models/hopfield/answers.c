/* A Hopfield model's answers, which are its inputs cleaned, and its scores. */
#include <string.h>

#include "core/error.h"
#include "models/hopfield/model.h"

typedef struct answering {
    plx_hopfield *net; /* a copy of the model's weights, in the layout that recall reads */
    uint64_t version;
    int64_t threads;
    bool has_warned;
    plx_recall_result results[];
} answering;

/* The model's net owns the weights, and may have been edited. So Hebb's low-rank form is used only
 * if it gives just those. */
static plx_status follow(const plx_model *model, answering *own, plx_error *err) {
    const plx_net *graph = model->net;
    if (own->net && own->version == plx_net_version(graph)) return PLX_OK;
    plx_hopfield_destroy(own->net);
    PLX_TRY(plx_hopfield_from_patterns(&own->net, model, 0, own->threads, err));
    plx_hopfield *net = own->net;
    if (model->parameters[PLX_HOPFIELD_STORAGE] == PLX_STORE_HEBB)
        PLX_TRY(plx_hopfield_store(net, PLX_STORE_HEBB, err));
    for (size_t s = 0; s < net->n_units; s++)
        for (size_t t = 0; t < net->n_units; t++) {
            float weight = *plx_param(&graph->weights, plx_bundle_address(graph->bundles, s, t));
            net->is_hebbian &= weight == net->rows[s * net->width + t];
            net->rows[s * net->width + t] = weight;
        }
    plx_hopfield_finish(net);
    own->version = plx_net_version(graph);
    return PLX_OK;
}

static plx_status create(plx_predictor *predictor, const plx_predictor_options *options,
                         plx_error *err) {
    PLX_TRY(plx_hopfield_check_device(options->device, err));
    answering *own = calloc(1, sizeof *own + predictor->block * sizeof *own->results);
    if (!(predictor->own = own)) return plx_fail_memory(err);
    own->threads = options->threads;
    return follow(predictor->model, own, err);
}

static void destroy(void *own) {
    plx_hopfield_destroy(((answering *)own)->net);
    free(own);
}

/* From the cues in predictor->inputs to the final states there. */
static plx_status recall(plx_predictor *predictor, size_t count, plx_error *err) {
    const plx_model *model = predictor->model;
    answering *own = predictor->own;
    plx_recall_options options = {.struct_size = sizeof options,
                                  .asynchronous = model->parameters[PLX_HOPFIELD_ORDER] != 0,
                                  .steps = (uint64_t)model->parameters[PLX_HOPFIELD_STEPS],
                                  .change = model->parameters[PLX_HOPFIELD_CHANGE],
                                  .seed = model->seed};
    PLX_TRY(follow(model, own, err));
    return plx_hopfield_recall(own->net, predictor->inputs, count, &options, own->results, err);
}

static plx_status run(plx_predictor *predictor, size_t count, double *answers, plx_error *err) {
    const plx_pipeline *pipeline = predictor->model->pipeline;
    answering *own = predictor->own;
    size_t n = pipeline->n_features;
    plx_hopfield_make_cues(predictor->model, predictor->inputs, count * n);
    PLX_TRY(recall(predictor, count, err));
    for (size_t i = 0; i < count; i++) {
        for (size_t u = 0; u < n; u++) {
            const plx_field *field = &pipeline->features[u];
            bool is_on = predictor->inputs[i * n + u] > 0 && field->scale != 0;
            answers[i * n + u] = is_on ? (float)(field->center + 1 / field->scale) : field->center;
        }
        if (own->results[i].outcome == PLX_SETTLED || own->has_warned) continue;
        plx_tell(&predictor->listener, PLX_WARNING, "not every row settled: one %s",
                 own->results[i].outcome == PLX_TWO_CYCLE
                     ? "swings between two states; order=asynchronous prevents that"
                     : "reached the limit of steps");
        own->has_warned = true;
    }
    return PLX_OK;
}

const plx_answerer plx_hopfield_answerer = {create, destroy, run};

enum { RECALLED, SETTLED, CYCLES, STEPS, FLIPPED, ENERGY, N_METRICS };

static void count_row(answering *own, size_t i, const uint64_t *cue, const float *state,
                      plx_metric *sums) {
    plx_hopfield *net = own->net;
    plx_recaller *r = net->recallers;
    bool is_stored = false;
    net->kernels->pack(state, net->n_units, r->states[1]);
    for (size_t p = 0; p < net->n_patterns; p++)
        is_stored |= memcmp(r->states[1], net->patterns + p * net->n_words, 8 * net->n_words) == 0;
    sums[RECALLED].value += is_stored;
    sums[SETTLED].value += own->results[i].outcome == PLX_SETTLED;
    sums[CYCLES].value += own->results[i].outcome == PLX_TWO_CYCLE;
    sums[STEPS].value += (double)own->results[i].steps;
    sums[FLIPPED].value +=
        (double)plx_count_differences(cue, r->states[1], net->n_words) / (double)net->n_units;
    sums[ENERGY].value += plx_hopfield_energy(net, state);
}

static plx_status score(plx_predictor *predictor, const plx_binding *binding, plx_error *err) {
    static const char *const names[] = {"recalled", "settled", "two_cycles",
                                        "steps",    "flipped", "energy"};
    answering *own = predictor->own;
    PLX_TRY(plx_model_check_widths(predictor->model, err));
    PLX_TRY(follow(predictor->model, own, err));
    size_t n = own->net->n_units, n_words = own->net->n_words;
    plx_metric *sums = plx_arena_alloc(&predictor->scores_owned, N_METRICS, sizeof *sums);
    uint64_t *cues = plx_arena_alloc(&predictor->scores_owned, predictor->block * n_words, 8);
    if (!sums || !cues) return plx_fail_memory(err);
    for (size_t done = 0; done < binding->n_rows; done += predictor->block) {
        size_t count = plx_min(predictor->block, binding->n_rows - done);
        for (size_t i = 0; i < count; i++) {
            plx_binding_inputs(binding, binding->rows[done + i], predictor->inputs + i * n);
            plx_hopfield_make_cues(predictor->model, predictor->inputs + i * n, n);
            own->net->kernels->pack(predictor->inputs + i * n, n, cues + i * n_words);
        }
        PLX_TRY(recall(predictor, count, err));
        for (size_t i = 0; i < count; i++)
            count_row(own, i, cues + i * n_words, predictor->inputs + i * n, sums);
    }
    for (size_t m = 0; m < N_METRICS; m++)
        sums[m] = (plx_metric){names[m], NULL, sums[m].value / (double)binding->n_rows};
    predictor->scores =
        (plx_scores){.n_rows = binding->n_rows, .metrics = sums, .n_metrics = N_METRICS};
    return PLX_OK;
}

plx_status plx_hopfield_score(plx_predictor *predictor, const plx_data *data, plx_error *err) {
    plx_binding *binding;
    PLX_TRY(plx_binding_create(&binding, predictor->model->pipeline, data, false,
                               &predictor->listener, err));
    plx_status status = score(predictor, binding, err);
    plx_binding_destroy(binding);
    return status;
}
