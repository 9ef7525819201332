/* The kinds "art1" and "artmap". A table's class is module b's pattern, with one input on; a net
 * from SNNS takes both modules' patterns side by side. */
#include "models/prototypes/kinds/resonance.h"

enum { COMPLEMENT, BETA, VIGILANCE };

#define DECIDING_ROWS(complement)                                                                  \
    {"complement", complement, 0, 1, "follow the inputs with their opposites"}, {                  \
        "beta", 1, 1e-6, 1e6, "more favours the categories with more ones"                         \
    }
static const plx_parameter art1_parameters[] = {DECIDING_ROWS(0), PLX_VIGILANCE_ROW(NAN)};
static const plx_parameter artmap_parameters[] = {DECIDING_ROWS(1), PLX_VIGILANCE_ROW(0)};
static const char *const words[3] = {"no|yes"};

static plx_status build(plx_model *model, const plx_data *data, const plx_model_options *options,
                        plx_error *err) {
    (void)data;
    size_t width = model->pipeline->n_inputs << (int)model->parameters[COMPLEMENT],
           n_classes = model->pipeline->n_outputs;
    plx_artmap art = {0};
    PLX_TRY(plx_family_check_options(model, options, model->kind == &plx_artmap_kind, err));
    PLX_TRY(plx_net_create(&model->net, err));
    plx_status status =
        plx_artmap_start(&art, width, 1, n_classes, n_classes, (float)model->parameters[BETA], err);
    for (size_t k = 0; status == PLX_OK && k < n_classes; k++) {
        uint64_t *set = memset(art.b.sets + k * art.b.n_words, 0, art.b.n_words * sizeof *set);
        set[k / 64] = (uint64_t)1 << k % 64, art.b.gains[k] = 1 / (art.b.beta + 1);
    }
    if (status == PLX_OK) status = plx_artmap_write(&art, model->net, err);
    plx_artmap_free(&art);
    return status;
}

static void adopt(plx_model *model) {
    double beta = *plx_param(&model->net->weights, model->net->units[0].bias);
    model->parameters[COMPLEMENT] = 0, model->parameters[BETA] = fmin(fmax(beta, 1e-6), 1e6);
}

static plx_status read_art(plx_work *w, plx_error *err) {
    const plx_pipeline *pipeline = w->model->pipeline;
    plx_artmap *art = &w->artmap;
    PLX_TRY(plx_artmap_read(art, w->model->net, w->model->kind == &plx_artmap_kind, true, err));
    size_t given = (pipeline->n_inputs << (int)w->p[COMPLEMENT]) + pipeline->n_outputs;
    if (given != art->a.width + art->b.width ||
        (pipeline->n_outputs &&
         (!plx_is_classifier(w->model) || pipeline->n_outputs != art->b.width)))
        return plx_fail(err, PLX_ERR_GRAPH, "the net's modules do not fit the model's columns");
    art->grows = true;
    return plx_work_reserve(w, given, err);
}

/* The scratch has a row's inputs, and at its end any targets. */
static plx_status present(plx_work *w, size_t place, plx_error *err) {
    plx_artmap *art = &w->artmap;
    size_t n = w->model->pipeline->n_inputs;
    float *x = w->scratch.at;
    for (size_t i = 0; w->p[COMPLEMENT] != 0 && i < n; i++) x[n + i] = 1 - x[i];
    size_t taken = plx_art1_present(&art->a, x);
    if (taken == art->a.width) taken += plx_art1_present(&art->b, x + taken);
    if (taken == art->a.width + art->b.width) return PLX_OK;
    return plx_art_refuse(w, place, plx_min(taken, n - 1), x[plx_min(taken, n - 1)],
                          art->has_map ? "0 and 1; fuzzy-artmap takes any numbers"
                                       : "0 and 1; fuzzy-art takes any numbers",
                          err);
}

static plx_status learn(plx_work *w, plx_art_pass *pass, plx_error *err) {
    plx_artmap *art = &w->artmap;
    const float vigilance[] = {(float)w->p[VIGILANCE], 1, 1};
    for (size_t place = 0, j; place < w->samples.count; place++) {
        if (plx_samples_stop(&w->samples, 1, art->a.count)) break;
        plx_samples_fetch(&w->samples, place, 1, w->scratch.at, w->scratch.at + art->a.width);
        PLX_TRY(present(w, place, err));
        PLX_TRY(plx_artmap_learn(art, vigilance, &j, &pass->changed, err));
        pass->mismatch += j == PLX_NO_CATEGORY ? 1 : 1 - art->a.shared[j] / (double)art->a.n_on;
    }
    for (size_t j = 0; j < art->a.count; j++) pass->n_categories += plx_art1_is_used(&art->a, j);
    return PLX_OK;
}

static plx_status start(plx_work *w, bool is_first, uint64_t epochs, plx_error *err) {
    (void)is_first, (void)epochs;
    return plx_art_tune(w, &w->p[VIGILANCE], learn, err);
}

static plx_status epoch(plx_work *w, plx_epoch *result, plx_error *err) {
    PLX_TRY(plx_art_epoch(w, learn, result, err));
    if (w->poll.stopped) return PLX_OK;
    return plx_artmap_write(&w->artmap, w->model->net, err);
}

/* A classifier must answer, so it is not vigilant. Nor is a net whose file gave no vigilance. */
static plx_status answer(plx_work *w, float *inputs, size_t count, double *answers,
                         plx_error *err) {
    const plx_artmap *art = &w->artmap;
    size_t n = w->model->pipeline->n_inputs, partner;
    bool is_classifier = plx_is_classifier(w->model);
    const float vigilance[] = {is_classifier ? 0 : (float)fmax(w->p[VIGILANCE], 0), 1, 1};
    for (size_t r = 0; r < count; r++) {
        memcpy(w->scratch.at, inputs + r * n, n * sizeof(float));
        PLX_TRY(present(w, SIZE_MAX, err));
        size_t j = plx_artmap_search(art, vigilance, &partner);
        if (j != PLX_NO_CATEGORY && !plx_art1_is_used(&art->a, j)) j = PLX_NO_CATEGORY;
        bool is_found = j != PLX_NO_CATEGORY;
        double match = is_found ? art->a.shared[j] / (double)art->a.n_on : 0;
        size_t mapped = is_found && art->has_map
                            ? plx_largest(art->map.at + j * art->b.count, art->b.count)
                            : j;
        if (is_classifier) answers = plx_answer_class(w->model, mapped, answers);
        answers = plx_art_answer(is_classifier ? j : mapped, match, answers);
    }
    return PLX_OK;
}

#define SHARED_HOOKS                                                                               \
    .n_fixed = VIGILANCE, .read = read_art, .epochs = plx_art_epochs, .start = start,              \
    .epoch = epoch, .more_answers = plx_art_answers, .answer = answer, .adopt = adopt
static const plx_family art1 = {SHARED_HOOKS, .snns_update = "ART1_"};
static const plx_family artmap = {SHARED_HOOKS, .snns_update = "ARTMAP_"};

static const char art1_details[] =
    "It takes 0 and 1, unscaled; text columns are encoded so already. Training and outputs\n"
    "are those of fuzzy-art, but a row that matches nothing gets the category -1.";

const plx_kind plx_art1_kind = {
    .entry = PLX_KIND_ENTRY("art1", "adaptive resonance: categories of rows of 0 and 1",
                            art1_parameters, words, art1_details),
    .target = PLX_TARGET_UNUSED,
    .scaling = PLX_SCALING_NONE,
    .build = build,
    .score = plx_art_score,
    PLX_FAMILY(art1)};

static const char artmap_details[] =
    "It learns as art1 does, but raises the vigilance past each category of another class,\n"
    "and skips a row that contradicts an earlier one. predict gives the target, then category\n"
    "and match. A row that matches nothing gets its first choice.";

const plx_kind plx_artmap_kind = {
    .entry = PLX_KIND_ENTRY("artmap", "a classifier of rows of 0 and 1, by adaptive resonance",
                            artmap_parameters, words, artmap_details),
    .scaling = PLX_SCALING_NONE,
    .build = build,
    .score = plx_art_score,
    PLX_FAMILY(artmap)};
