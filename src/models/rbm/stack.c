/* Between a model and its machines on a device. */
#include "models/rbm/rbm.h"

size_t plx_machine_start(const plx_net *net, size_t index) {
    size_t start = 0;
    while (index--) start += net->bundles[index].n_sources;
    return start;
}

void plx_rbm_binarise(const plx_model *model, float *inputs, size_t count) {
    float threshold = (float)model->parameters[RBM_THRESHOLD];
    if (threshold > 0)
        for (size_t i = 0; i < count; i++) inputs[i] = inputs[i] > threshold ? 1.0f : 0.0f;
}

void plx_rbm_decode(const plx_pipeline *pipeline, const float *units, double *cells) {
    for (const plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features;
         f++) {
        const float *own = units + f->first;
        size_t best = 0;
        for (size_t c = 1; c < f->n_categories; c++)
            if (own[c] > own[best]) best = c;
        *cells++ = f->categories ? (double)best : f->center + (f->scale != 0 ? *own / f->scale : 0);
    }
}

plx_status plx_stack_open(plx_stack *stack, int64_t threads, plx_error *err) {
    const plx_net *net = stack->model->net;
    size_t widest = net->n_inputs;
    stack->n_machines = net->n_bundles;
    for (size_t i = 0; i < net->n_bundles; i++) widest = plx_max(widest, net->bundles[i].n_targets);
    stack->rows = plx_arena_alloc(&stack->arena, stack->most_rows, widest * sizeof(float));
    stack->scratch = plx_arena_alloc(&stack->arena, stack->most_rows, widest * sizeof(float));
    if (stack->arena.failed) return plx_fail_memory(err);
    return plx_pool_create(&stack->pool, threads, err);
}

static float *part_of(const plx_model *model, const char *array, size_t index) {
    return plx_model_find_array(model, array)->values.at + plx_machine_start(model->net, index);
}

static float *hidden_bias(const plx_net *net, size_t index, size_t unit) {
    return plx_param(&net->weights, net->units[net->bundles[index].targets[unit]].bias);
}

plx_status plx_stack_load(plx_stack *stack, size_t index, bool learns, plx_error *err) {
    const plx_model *model = stack->model;
    const plx_bundle *bundle = &model->net->bundles[index];
    const plx_model_array *velocity = plx_model_find_array(model, "velocity");
    plx_machine m = {.n_visible = bundle->n_sources,
                     .n_hidden = bundle->n_targets,
                     .most_rows = stack->most_rows,
                     .weights = plx_param(&model->net->weights, bundle->first),
                     .velocity =
                         learns && velocity && velocity->values.count ? velocity->values.at : NULL,
                     .is_gaussian = !index && model->parameters[RBM_VISIBLE],
                     .learns = learns,
                     .sigmoid = stack->sigmoid,
                     .seed = stack->seed,
                     .peers = stack->peers};
    float *base = plx_arena_alloc(&stack->arena, plx_padded(m.n_visible), sizeof(float));
    m.biases = plx_arena_alloc(&stack->arena, plx_machine_biases(&m), sizeof(float));
    if (stack->arena.failed) return plx_fail_memory(err);
    m.base = memcpy(base, part_of(model, "base", index), m.n_visible * sizeof(float));
    memcpy(m.biases, part_of(model, "visible", index), m.n_visible * sizeof(float));
    for (size_t j = 0; j < m.n_hidden; j++)
        m.biases[plx_padded(m.n_visible) + j] = *hidden_bias(model->net, index, j);
    plx_gibbs_destroy(stack->machines[index]);
    return plx_gibbs_create(&stack->machines[index], stack->device, &m, stack->pool, err);
}

plx_status plx_stack_load_all(plx_stack *stack, plx_error *err) {
    for (size_t i = 0; i < stack->n_machines; i++) PLX_TRY(plx_stack_load(stack, i, false, err));
    return PLX_OK;
}

plx_status plx_stack_store(plx_stack *stack, plx_model *model, size_t index, plx_error *err) {
    plx_gibbs *gibbs = stack->machines[index];
    const plx_machine *m = &gibbs->machine;
    if (gibbs->ops->store) PLX_TRY(gibbs->ops->store(gibbs, err));
    memcpy(part_of(model, "visible", index), m->biases, m->n_visible * sizeof(float));
    for (size_t j = 0; j < m->n_hidden; j++)
        *hidden_bias(model->net, index, j) = m->biases[plx_padded(m->n_visible) + j];
    model->net->weights_version++;
    return PLX_OK;
}

void plx_stack_close(plx_stack *stack) {
    for (size_t i = 0; i < stack->n_machines; i++) plx_gibbs_destroy(stack->machines[i]);
    plx_pool_destroy(stack->pool);
    plx_arena_free(&stack->arena);
}

static plx_status cross(plx_stack *stack, size_t index, plx_layer from, plx_layer to, size_t n_rows,
                        plx_error *err) {
    plx_gibbs *gibbs = stack->machines[index];
    gibbs->ops->put(gibbs, from, stack->rows, n_rows);
    gibbs->ops->half_step(gibbs,
                          &(plx_half_step){.from = from, .to = to, .gain = 1, .n_rows = n_rows});
    return gibbs->ops->get(gibbs, to, false, stack->rows, n_rows, err);
}

plx_status plx_stack_go_up(plx_stack *stack, size_t end, size_t n_rows, plx_error *err) {
    for (size_t i = 0; i < end; i++)
        PLX_TRY(cross(stack, i, PLX_DATA, PLX_DATA_HIDDEN, n_rows, err));
    return PLX_OK;
}

plx_status plx_stack_go_down(plx_stack *stack, size_t end, size_t n_rows, plx_error *err) {
    while (end--) PLX_TRY(cross(stack, end, PLX_DATA_HIDDEN, PLX_CHAIN, n_rows, err));
    return PLX_OK;
}
