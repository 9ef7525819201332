/* How a prototype model answers. */
#include "models/prototypes/kinds/family.h"
#include "runtime/float_mode.h"

plx_status plx_family_name_answers(plx_model *model, plx_error *err) {
    plx_family_mark_clipping(model);
    const char *const *names = plx_family_of(model)->more_answers;
    size_t count = 0;
    while (names && names[count]) count++;
    plx_model_column *answers =
        plx_arena_alloc(&model->owned, model->n_answers + count, sizeof *answers);
    if (!answers) return plx_fail_memory(err);
    for (size_t i = 0; i < model->n_answers; i++) answers[i] = model->answers[i];
    for (size_t i = 0; i < count; i++) answers[model->n_answers++].name = names[i];
    model->answers = answers;
    return PLX_OK;
}

double *plx_answer_outputs(const plx_model *model, const float *outputs, double *answers) {
    if (plx_is_classifier(model)) *answers++ = plx_pipeline_class(model->pipeline, outputs);
    plx_pipeline_decode(model->pipeline, outputs, answers);
    return answers + model->pipeline->n_outputs;
}

double *plx_answer_class(const plx_model *model, size_t class, double *answers) {
    size_t count = model->pipeline->n_outputs;
    for (size_t k = 0; k < count; k++)
        answers[1 + k] = class < count ? k == class : 1 / (double)count;
    answers[0] = plx_pipeline_decide(model->pipeline, answers + 1);
    return answers + 1 + count;
}

plx_status plx_add_metrics(plx_predictor *predictor, const plx_metric *more, size_t count,
                           plx_error *err) {
    plx_scores *scores = &predictor->scores;
    plx_metric *all =
        plx_arena_alloc(&predictor->scores_owned, scores->n_metrics + count, sizeof *all);
    if (!all) return plx_fail_memory(err);
    size_t n_whole = 0;
    while (n_whole < scores->n_metrics && !scores->metrics[n_whole].subject) n_whole++;
    for (size_t i = 0; i < scores->n_metrics; i++)
        all[i < n_whole ? i : i + count] = scores->metrics[i];
    memcpy(all + n_whole, more, count * sizeof *more);
    scores->metrics = all, scores->n_metrics += count;
    return PLX_OK;
}

static plx_status load(plx_work *w, plx_error *err) {
    const plx_codebook *book = &w->contest.layers.book;
    if (w->model->awaits_scaling || (plx_family_of(w->model)->searches && !book->count))
        return plx_fail(err, PLX_ERR_ARGUMENT, "this %s has not been trained yet",
                        w->model->kind->entry.name);
    if (w->contest.gpu && !plx_family_of(w->model)->predicts_on_gpu &&
        !(plx_family_of(w->model)->searches && w->contest.score == PLX_DISTANCE))
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "this %s predicts on the processor only",
                        w->model->kind->entry.name);
    w->version = plx_net_version(w->model->net);
    return plx_family_of(w->model)->searches ? plx_search_load(w->search, book, err) : PLX_OK;
}

static plx_status create(plx_predictor *predictor, const plx_predictor_options *options,
                         plx_error *err) {
    plx_work *w = predictor->own = plx_calloc(1, sizeof *w);
    if (!w || !(w->winners = plx_calloc(predictor->block, sizeof *w->winners)))
        return plx_fail_memory(err);
    w->listener = options->listener;
    PLX_TRY(plx_work_open(w, predictor->model, options->device,
                          options->threads ? options->threads : 1, err));
    return load(w, err);
}

static void destroy(void *own) {
    plx_work_close(own);
    free(own);
}

static plx_status answer(plx_work *w, float *inputs, size_t count, double *answers,
                         plx_error *err) {
    const plx_family *family = plx_family_of(w->model);
    const plx_pipeline *pipeline = w->model->pipeline;
    if (w->version != plx_net_version(w->model->net)) {
        PLX_TRY(family->read(w, err));
        PLX_TRY(load(w, err));
    }
    for (size_t r = 0; family->keeps_missing && r < count; r++)
        plx_open_gaps(pipeline, inputs + r * pipeline->n_inputs);
    if (family->searches && w->contest.score == PLX_DISTANCE)
        PLX_TRY(plx_search_run(w->search, inputs, count, w->winners, err));
    for (size_t r = 0; family->searches && w->contest.score == PLX_PRODUCT && r < count; r++)
        w->winners[r].first =
            (uint32_t)plx_codebook_rank(&w->contest.layers.book, PLX_PRODUCT,
                                        inputs + r * pipeline->n_inputs, w->contest.table);
    return family->answer(w, inputs, count, answers, err);
}

static plx_status run(plx_predictor *predictor, size_t count, double *answers, plx_error *err) {
    plx_float_mode callers = plx_flush_denormals();
    plx_status status = answer(predictor->own, predictor->inputs, count, answers, err);
    plx_float_mode_set(callers);
    return status;
}

const plx_answerer plx_family_answerer = {create, destroy, run};
