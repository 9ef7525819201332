#include "models/prototypes/kinds/resonance.h"

enum { MAX_TUNING_ROWS = 500, HALVINGS = 12 };

const char *const plx_art_answers[] = {"category", "match", NULL};

double *plx_art_answer(size_t category, double match, double *answers) {
    *answers++ = category == PLX_NO_CATEGORY ? -1 : (double)category;
    *answers++ = category == PLX_NO_CATEGORY ? 0 : match;
    return answers;
}

plx_status plx_art_tune(plx_work *w, double *vigilance, plx_art_pass_fn *learn, plx_error *err) {
    if (!isnan(*vigilance)) return PLX_OK;
    uint32_t spaced[MAX_TUNING_ROWS];
    plx_samples all = w->samples;
    plx_status status = PLX_OK;
    double low = 0, high = 1;
    w->samples.count = plx_min(all.count, MAX_TUNING_ROWS), w->samples.order = spaced;
    w->samples.poll = NULL; /* a callback would save a trial vigilance */
    for (size_t i = 0; i < w->samples.count; i++)
        spaced[i] = (uint32_t)(i * all.count / w->samples.count);
    for (int step = 0; status == PLX_OK && step < HALVINGS; step++) {
        plx_art_pass pass = {0};
        *vigilance = (low + high) / 2;
        status = learn(w, &pass, err);
        if (status == PLX_OK) status = plx_family_of(w->model)->read(w, err);
        *(pass.n_categories * pass.n_categories >= 2 * w->samples.count ? &high : &low) =
            *vigilance;
    }
    w->samples = all;
    *vigilance = status == PLX_OK ? ceil(high * 1e4) / 1e4 : NAN;
    return status;
}

plx_status plx_art_epoch(plx_work *w, plx_art_pass_fn *learn, plx_epoch *result, plx_error *err) {
    plx_art_pass pass = {0};
    PLX_TRY(learn(w, &pass, err));
    if (w->poll.stopped) return PLX_OK;
    *result = (plx_epoch){pass.mismatch / (double)w->samples.count, !pass.changed};
    if (!pass.changed || w->model->checkpoint.epoch + 1 == w->model->recipe.last_epoch)
        plx_tell(&w->listener, PLX_NOTE, "categories: %zu", pass.n_categories);
    return PLX_OK;
}

uint64_t plx_art_epochs(const plx_work *w) {
    (void)w;
    return 20;
}

plx_status plx_art_refuse(const plx_work *w, size_t place, size_t input, float value,
                          const char *wanted, plx_error *err) {
    const plx_field *fields = w->model->pipeline->features;
    const char *kind = w->model->kind->entry.name;
    size_t f = 0;
    if (w->model->pipeline->projection)
        return plx_fail(err, PLX_ERR_DATA, "the projection gives %g, but %s takes only %s", value,
                        kind, wanted);
    while (fields[f].first + fields[f].width <= input) f++;
    if (place >= w->samples.count)
        return plx_fail(err, PLX_ERR_DATA, "the column \"%.80s\" has %g, but %s takes only %s",
                        fields[f].name, value, kind, wanted);
    size_t row = w->binding->rows[w->samples.order ? w->samples.order[place] : place];
    size_t column = w->binding->features[f].column;
    plx_place where = plx_table_place(w->binding->data, row, column);
    if (isnan(plx_table_cell(w->binding->data, row, column)))
        return plx_fail(err, PLX_ERR_DATA, "%s: found nothing, but %s takes only %s", where.text,
                        kind, wanted);
    return plx_fail(err, PLX_ERR_DATA, "%s: found %g, but %s takes only %s", where.text, value,
                    kind, wanted);
}

plx_status plx_art_score(plx_predictor *predictor, const plx_data *data, plx_error *err) {
    plx_work *w = predictor->own;
    if (w->model->pipeline->n_targets) return plx_score_targets(predictor, data, err);
    bool *is_seen =
        plx_arena_alloc(&predictor->scores_owned, w->model->net->n_units, sizeof *is_seen);
    double match = 0, n_unmatched = 0, n_seen = 0, n_rows = (double)data->n_rows;
    if (!is_seen) return plx_fail_memory(err);
    PLX_TRY(plx_work_bind(w, data, false, err));
    for (size_t first = 0; first < data->n_rows; first += predictor->block) {
        size_t count = plx_min(predictor->block, data->n_rows - first);
        PLX_TRY(
            plx_predict_block(predictor, w->binding, NULL, first, count, predictor->answers, err));
        for (const double *a = predictor->answers; a < predictor->answers + 2 * count; a += 2) {
            match += a[1], n_unmatched += a[0] < 0;
            if (a[0] >= 0 && !is_seen[(size_t)a[0]]) is_seen[(size_t)a[0]] = true, n_seen++;
        }
    }
    const plx_metric metrics[] = {{"mean_match", NULL, match / n_rows},
                                  {"unmatched", NULL, n_unmatched / n_rows},
                                  {"categories", NULL, n_seen}};
    predictor->scores = (plx_scores){.n_rows = data->n_rows};
    return plx_add_metrics(predictor, metrics, PLX_COUNT_OF(metrics), err);
}
