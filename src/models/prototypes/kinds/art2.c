/* The kind "art2". */
#include "models/prototypes/kinds/resonance.h"

enum { D, VIGILANCE, A, B, C, THETA };

static const plx_parameter parameters[] = {
    {"d", 0.9, 1e-3, 0.999, "the winner's output"},
    PLX_VIGILANCE_ROW(NAN),
    {"a", 10, 1e-6, 1e6, "the feedback against the input"},
    {"b", 10, 1e-6, 1e6, "the feedback from the category"},
    {"c", 0.1, 0, 1e3, "the category's weight in the match; at most (1 - d) / d"},
    {"theta", 0, 0, 1, "smaller parts of a row of length 1 are damped as noise"}};

static void take_parameters(plx_art2 *art, const double *p) {
    art->with = (plx_art2_parameters){(float)fmax(p[VIGILANCE], 0), (float)p[A], (float)p[B],
                                      (float)p[C], (float)p[THETA]};
}

static plx_status build(plx_model *model, const plx_data *data, const plx_model_options *options,
                        plx_error *err) {
    (void)data;
    plx_art2 art = {0};
    PLX_TRY(plx_family_check_options(model, options, false, err));
    PLX_TRY(plx_net_create(&model->net, err));
    take_parameters(&art, model->parameters);
    plx_status status =
        plx_art2_start(&art, model->pipeline->n_inputs, 1, (float)model->parameters[D], err);
    if (status == PLX_OK) status = plx_art2_write(&art, model->net, true, err);
    plx_art2_free(&art);
    return status;
}

static void adopt(plx_model *model) {
    double d = fmin(fmax(*plx_param(&model->net->weights, model->net->units[0].bias), 1e-3), 0.999);
    model->parameters[D] = d, model->parameters[C] = fmin(0.1, (1 - d) / d);
}

static plx_status read_art(plx_work *w, plx_error *err) {
    plx_art2 *art = &w->art2;
    PLX_TRY(plx_art2_read(art, w->model->net, err));
    if (art->up.width != w->model->pipeline->n_inputs || w->model->pipeline->n_outputs)
        return plx_fail(err, PLX_ERR_GRAPH, "the net's inputs do not fit the model's columns");
    art->grows = true;
    take_parameters(art, w->p);
    PLX_TRY(plx_art2_check(art, err));
    return plx_work_reserve(w, art->up.width, err);
}

/* The weights never come to rest, so only a new category counts as a change. */
static plx_status learn(plx_work *w, plx_art_pass *pass, plx_error *err) {
    plx_art2 *art = &w->art2;
    size_t before = 0;
    take_parameters(art, w->p);
    for (size_t j = 0; j < art->up.count; j++) before += plx_art2_is_used(art, j);
    for (size_t place = 0, j; place < w->samples.count; place++) {
        if (plx_samples_stop(&w->samples, 4, art->up.count)) break;
        plx_samples_fetch(&w->samples, place, 1, w->scratch.at, NULL);
        PLX_TRY(plx_art2_learn(art, w->scratch.at, &j, err));
        pass->mismatch += j == PLX_NO_CATEGORY ? 1 : fmaxf(1 - art->match, 0);
    }
    for (size_t j = 0; j < art->up.count; j++) pass->n_categories += plx_art2_is_used(art, j);
    pass->changed = pass->n_categories != before;
    return PLX_OK;
}

static plx_status start(plx_work *w, bool is_first, uint64_t epochs, plx_error *err) {
    (void)is_first, (void)epochs;
    return plx_art_tune(w, &w->p[VIGILANCE], learn, err);
}

static plx_status epoch(plx_work *w, plx_epoch *result, plx_error *err) {
    PLX_TRY(plx_art_epoch(w, learn, result, err));
    if (w->poll.stopped) return PLX_OK;
    return plx_art2_write(&w->art2, w->model->net, true, err);
}

static plx_status answer(plx_work *w, float *inputs, size_t count, double *answers,
                         plx_error *err) {
    (void)err;
    plx_art2 *art = &w->art2;
    for (size_t r = 0; r < count; r++) {
        size_t j = plx_art2_search(art, inputs + r * art->up.width);
        if (j != PLX_NO_CATEGORY && !plx_art2_is_used(art, j)) j = PLX_NO_CATEGORY;
        answers = plx_art_answer(j, fminf(art->match, 1), answers);
    }
    return PLX_OK;
}

static const plx_family family = {.n_fixed = VIGILANCE,
                                  .read = read_art,
                                  .epochs = plx_art_epochs,
                                  .start = start,
                                  .epoch = epoch,
                                  .more_answers = plx_art_answers,
                                  .answer = answer,
                                  .snns_update = "ART2_",
                                  .adopt = adopt};

static const char details[] =
    "Columns are scaled to 0..1. Training and outputs are those of fuzzy-art, but it stops\n"
    "when an epoch adds no category, and a row that matches nothing gets the category -1.";

const plx_kind plx_art2_kind = {
    .entry = PLX_KIND_ENTRY("art2", "adaptive resonance: categories of the directions of rows",
                            parameters, NULL, details),
    .target = PLX_TARGET_UNUSED,
    .scaling = PLX_SCALING_RANGE,
    .build = build,
    .score = plx_art_score,
    PLX_FAMILY(family)};
