/* The kinds "cpn" and "lvq", which answer with what their winning prototype stands for. */
#include "models/prototypes/kinds/family.h"

enum { METRIC, UNITS, RATE, OUTPUT_RATE };
enum { TOWARD = METRIC + 1, AWAY, PASSES };

#define METRIC_ROW                                                                                 \
    { "metric", 0, 0, 1, "the winner is the nearest, or as in SNNS has the largest product" }
static const plx_parameter cpn_parameters[] = {
    METRIC_ROW,
    {"units", NAN, 1, 1e6, "prototypes; 3 sqrt(rows)"},
    {"rate", 0.3, 0, 1, "learning rate of the prototypes; it falls as 1 / epoch"},
    {"output-rate", 0.5, 0, 1, "learning rate of their outputs"}};
static const plx_parameter lvq_parameters[] = {
    METRIC_ROW,
    {"toward", 0.03, 0, 1, "learning rate of the right prototype, towards a misclassified row"},
    {"away", 0.01, 0, 1, "learning rate of the wrong prototype, away from it"},
    {"passes", 10, 1, 1e6, "passes over the rows in an epoch, between two additions"}};
static const char *const words[4] = {"euclidean|product"};

static void adopt(plx_model *model) { model->parameters[METRIC] = 1; }

static const char *snns_lacks(const plx_model *model) {
    return model->parameters[METRIC] == 1 ? NULL : "its distances; train with --set metric=product";
}

static plx_status read_layers(plx_work *w, size_t n_outputs, plx_error *err) {
    w->contest.score = w->p[METRIC] == 1 ? PLX_PRODUCT : PLX_DISTANCE;
    if (!w->model->pipeline->n_outputs)
        return plx_fail(err, PLX_ERR_GRAPH, "the model lacks a target");
    return plx_work_read_layers(w, w->model->pipeline->n_inputs, n_outputs, err);
}

static plx_status build_cpn(plx_model *model, const plx_data *data,
                            const plx_model_options *options, plx_error *err) {
    plx_layout layout = {model->pipeline->n_inputs,
                         0,
                         model->pipeline->n_outputs,
                         0,
                         "sum",
                         "sum",
                         "Counterpropagation",
                         "CounterPropagation"};
    double n_rows = (double)data->n_rows;
    PLX_TRY(plx_family_check_options(model, options, false, err));
    PLX_TRY(plx_resolve_count(model, UNITS, ceil(fmin(3 * sqrt(n_rows), n_rows / 2)),
                              &layout.n_hidden, err));
    return plx_layout_build(&model->net, &layout, err);
}

static plx_status read_cpn(plx_work *w, plx_error *err) {
    PLX_TRY(read_layers(w, w->model->pipeline->n_outputs, err));
    if (!w->contest.layers.book.count)
        return plx_fail(err, PLX_ERR_GRAPH, "a cpn needs hidden units");
    if (isnan(w->p[UNITS])) w->p[UNITS] = (double)w->contest.layers.book.count;
    return PLX_OK;
}

static uint64_t twenty(const plx_work *w) {
    (void)w;
    return 20;
}

static plx_status start_cpn(plx_work *w, bool is_first, uint64_t epochs, plx_error *err) {
    (void)epochs;
    plx_codebook *book = &w->contest.layers.book;
    if (!is_first) return PLX_OK;
    PLX_TRY(plx_samples_pick(&w->samples, book, &w->model->seed, err));
    for (size_t j = 0; w->contest.score == PLX_PRODUCT && j < book->count; j++)
        plx_codebook_pull(book, j, w->contest.x, 0, true);
    return PLX_OK;
}

static plx_status cpn_epoch(plx_work *w, plx_epoch *result, plx_error *err) {
    double decay = 1 / (double)(w->model->checkpoint.epoch + 1);
    PLX_TRY(plx_work_shuffle(w, err));
    result->loss = plx_cpn_epoch(&w->contest, &w->samples, (float)(w->p[RATE] * decay),
                                 (float)(w->p[OUTPUT_RATE] * decay), 0) /
                   (double)w->samples.count;
    if (w->poll.stopped) return PLX_OK;
    return plx_layers_write(&w->contest.layers, w->model->net, NULL, err);
}

static plx_status answer_cpn(plx_work *w, float *inputs, size_t count, double *answers,
                             plx_error *err) {
    (void)inputs, (void)err;
    for (size_t r = 0; r < count; r++) {
        plx_cpn_outputs(&w->contest, w->winners[r].first, w->contest.outputs);
        answers = plx_answer_outputs(w->model, w->contest.outputs, answers);
    }
    return PLX_OK;
}

static const plx_family cpn = {.n_fixed = RATE,
                               .read = read_cpn,
                               .epochs = twenty,
                               .start = start_cpn,
                               .epoch = cpn_epoch,
                               .searches = true,
                               .answer = answer_cpn,
                               .snns_update = "CounterPropagation",
                               .adopt = adopt,
                               .adopts_outputs = true,
                               .snns_lacks = snns_lacks};

static const char cpn_details[] =
    "It predicts classes or numbers. Each row pulls the winning prototype towards itself, and\n"
    "the winner's outputs towards its target. With metric=product the prototypes keep a\n"
    "length of 1, as in SNNS.";

const plx_kind plx_cpn_kind = {
    .entry = PLX_KIND_ENTRY("cpn", "counterpropagation: a table of prototypes and their outputs",
                            cpn_parameters, words, cpn_details),
    .build = build_cpn,
    PLX_FAMILY(cpn)};

static plx_status build_lvq(plx_model *model, const plx_data *data,
                            const plx_model_options *options, plx_error *err) {
    (void)data;
    plx_layout layout = {
        model->pipeline->n_inputs, 0, 1, 0, "sum", "sum", "Dynamic_LVQ", "Dynamic_LVQ"};
    PLX_TRY(plx_family_check_options(model, options, true, err));
    if (model->pipeline->n_outputs < 2)
        return plx_fail(err, PLX_ERR_DATA, "lvq needs two classes or more");
    return plx_layout_build(&model->net, &layout, err);
}

static plx_status read_lvq(plx_work *w, plx_error *err) {
    if (!plx_is_classifier(w->model) && w->model->pipeline->n_outputs != 1)
        return plx_fail(err, PLX_ERR_GRAPH, "lvq needs one target, the class");
    return read_layers(w, 1, err);
}

static plx_status start_lvq(plx_work *w, bool is_first, uint64_t epochs, plx_error *err) {
    (void)is_first, (void)epochs;
    size_t passes;
    return plx_resolve_count(w->model, PASSES, 0, &passes, err);
}

/* SNNS grows at the end of a round. Growing at the start of the next is the same, but leaves no
 * untrained prototypes at the end. */
static plx_status lvq_epoch(plx_work *w, plx_epoch *result, plx_error *err) {
    plx_lvq_rates rates = {(float)w->p[TOWARD], (float)w->p[AWAY]};
    size_t n_classes = 0, n_wrong = 1;
    PLX_TRY(plx_work_shuffle(w, err));
    PLX_TRY(plx_lvq_start(&w->contest, &w->samples, &n_classes, err));
    if (w->model->checkpoint.epoch) PLX_TRY(plx_lvq_grow(&w->contest, &w->samples, n_classes, err));
    for (size_t pass = 1; n_wrong && pass < (size_t)w->p[PASSES]; pass++)
        n_wrong = plx_lvq_pass(&w->contest, &w->samples, &rates);
    if (n_wrong) n_wrong = plx_lvq_pass(&w->contest, &w->samples, NULL);
    *result = (plx_epoch){(double)n_wrong / (double)w->samples.count, !n_wrong};
    if (w->poll.stopped) return PLX_OK;
    return plx_layers_write(&w->contest.layers, w->model->net, "sum", err);
}

static plx_status answer_lvq(plx_work *w, float *inputs, size_t count, double *answers,
                             plx_error *err) {
    (void)inputs, (void)err;
    for (size_t r = 0; r < count; r++) {
        const float *class = &w->contest.layers.biases.at[w->winners[r].first];
        answers = plx_is_classifier(w->model)
                      ? plx_answer_class(w->model, plx_class_of(*class), answers)
                      : plx_answer_outputs(w->model, class, answers);
    }
    return PLX_OK;
}

static const plx_family lvq = {.n_fixed = TOWARD,
                               .read = read_lvq,
                               .epochs = twenty,
                               .start = start_lvq,
                               .epoch = lvq_epoch,
                               .searches = true,
                               .answer = answer_lvq,
                               .snns_update = "Dynamic_LVQ",
                               .adopt = adopt,
                               .adopts_outputs = true,
                               .snns_lacks = snns_lacks};

static const char lvq_details[] =
    "It starts with each class's mean. A misclassified row pulls the best prototype of its\n"
    "class, and pushes the best of any other. Each later epoch first adds a prototype for\n"
    "each class that still has wrong rows. It stops when none is wrong, or after 20 epochs.\n"
    "The loss is the share of wrong rows.";

const plx_kind plx_lvq_kind = {
    .entry = PLX_KIND_ENTRY(
        "lvq", "dynamic learning vector quantisation: a classifier that adds prototypes",
        lvq_parameters, words, lvq_details),
    .build = build_lvq,
    PLX_FAMILY(lvq)};
