/* A stack's answers: its top features, or its inputs rebuilt from those. */
#include <stdio.h>

#include "models/rbm/rbm.h"
#include "runtime/float_mode.h"

enum { MOST_ROWS = 192 };

typedef struct answering {
    plx_stack stack;
    const char *device;
    int64_t threads;
    uint64_t version;
    bool is_loaded;
    size_t n_answers;
} answering;

plx_status plx_rbm_name_answers(plx_model *model, plx_error *err) {
    enum { NAME = 32 };
    model->answers = model->inputs, model->n_answers = model->pipeline->n_features;
    if (model->parameters[RBM_ANSWER]) return PLX_OK;
    model->n_answers = model->net->n_outputs;
    model->answers = plx_arena_alloc(&model->owned, model->n_answers, sizeof *model->answers);
    char *name = plx_arena_alloc(&model->owned, model->n_answers, NAME);
    if (model->owned.failed) return plx_fail_memory(err);
    for (size_t i = 0; i < model->n_answers; i++, name += NAME) {
        snprintf(name, NAME, "feature%zu", i + 1);
        model->answers[i].name = name;
    }
    return PLX_OK;
}

plx_status plx_rbm_stack_of(plx_predictor *predictor, plx_stack **stack, plx_error *err) {
    const plx_model *model = predictor->model;
    answering *own = predictor->own;
    *stack = &own->stack;
    if (own->n_answers != model->n_answers)
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "the model's outputs have changed; make a new predictor");
    if (own->is_loaded && own->version == plx_net_version(model->net)) return PLX_OK;
    plx_stack_close(&own->stack);
    own->stack = (plx_stack){model, own->device, MOST_ROWS, .seed = model->seed};
    own->is_loaded = false, own->version = plx_net_version(model->net);
    PLX_TRY(plx_stack_open(&own->stack, own->threads, err));
    PLX_TRY(plx_stack_load_all(&own->stack, err));
    own->is_loaded = true;
    return PLX_OK;
}

static plx_status create(plx_predictor *predictor, const plx_predictor_options *options,
                         plx_error *err) {
    answering *own = predictor->own = plx_calloc(1, sizeof *own);
    plx_stack *stack;
    if (!own) return plx_fail_memory(err);
    own->threads = options->threads ? options->threads : 1;
    own->n_answers = predictor->model->n_answers;
    char *device = options->device
                       ? plx_arena_alloc(&predictor->scratch, strlen(options->device) + 1, 1)
                       : NULL;
    if (predictor->scratch.failed) return plx_fail_memory(err);
    if (device) own->device = memcpy(device, options->device, strlen(options->device));
    return plx_rbm_stack_of(predictor, &stack, err);
}

static void destroy(void *own) {
    plx_stack_close(&((answering *)own)->stack);
    free(own);
}

static plx_status answer(plx_stack *stack, const float *inputs, size_t count, double *answers,
                         plx_error *err) {
    const plx_model *model = stack->model;
    size_t width = model->net->n_inputs;
    plx_rbm_binarise(model, memcpy(stack->rows, inputs, count * width * sizeof *inputs),
                     count * width);
    PLX_TRY(plx_stack_go_up(stack, stack->n_machines, count, err));
    if (!model->parameters[RBM_ANSWER]) {
        for (size_t i = 0; i < count * model->n_answers; i++) answers[i] = stack->rows[i];
        return PLX_OK;
    }
    PLX_TRY(plx_stack_go_down(stack, stack->n_machines, count, err));
    for (size_t i = 0; i < count; i++)
        plx_rbm_decode(model->pipeline, stack->rows + i * width, answers + i * model->n_answers);
    return PLX_OK;
}

static plx_status run(plx_predictor *predictor, size_t count, double *answers, plx_error *err) {
    const plx_model *model = predictor->model;
    plx_stack *stack;
    plx_status status = plx_rbm_stack_of(predictor, &stack, err);
    plx_float_mode callers = plx_flush_denormals();
    for (size_t i = 0; status == PLX_OK && i < count; i += MOST_ROWS)
        status = answer(stack, predictor->inputs + i * model->net->n_inputs,
                        plx_min(MOST_ROWS, count - i), answers + i * model->n_answers, err);
    plx_float_mode_set(callers);
    return status;
}

const plx_answerer plx_rbm_answerer = {create, destroy, run};
