/* The kind "som". A unit's bias counts the training rows that it wins, as in SNNS, and the array
 * "targets" has their mean target. */
#include "models/prototypes/kinds/som.h"
#include "plexa/cluster.h"

static const plx_parameter parameters[] = {
    {"width", NAN, 1, SOM_MOST_SIDE,
     "units in a row; a square has about 5 sqrt(rows), and at most 40 x 40"},
    {"height", NAN, 1, SOM_MOST_SIDE, "rows of units"},
    {"grid", 0, 0, 1, "layout; hexagonal shifts the odd rows half a unit right"},
    {"wrap", 0, 0, 1, "join opposite edges, to a torus"},
    {"method", 0, 0, 2,
     "update after each row, once an epoch, or as SNNS, which maps directions only"},
    {"init", 0, 0, 1, "start on the principal plane of up to 500 rows, or at random rows"},
    {"rate", 0.5, 0, 1, "initial learning rate"},
    {"final-rate", NAN, 1e-9, 1,
     "learning rate at the end of the span; a tenth of the initial one"},
    {"radius", NAN, 1e-3, PLX_HUGE,
     "initial neighbourhood radius; a quarter of the side, or half without pca"},
    {"final-radius", NAN, 1e-3, PLX_HUGE,
     "radius at the end of the span; a fifteenth of the side, within 0.8 to 1.4"},
    {"span", NAN, 1, PLX_HUGE, "epochs over which both decay; those of the first fit"},
    {"order", 0, 0, 1, "order of the rows"}};
static const char *const words[PLX_COUNT_OF(parameters)] = {[SOM_GRID] = "rectangular|hexagonal",
                                                            [SOM_WRAP] = "no|yes",
                                                            [SOM_METHOD] = "online|batch|snns",
                                                            [SOM_INIT] = "pca|rows",
                                                            [SOM_ORDER] = "shuffled|file"};

static plx_status build(plx_model *model, const plx_data *data, const plx_model_options *options,
                        plx_error *err) {
    const double *p = model->parameters;
    double side = fmin(2 * round(sqrt(5 * sqrt((double)data->n_rows)) / 2), 40);
    size_t width, height;
    PLX_TRY(plx_family_check_options(model, options, false, err));
    PLX_TRY(plx_resolve_count(model, SOM_WIDTH, isnan(p[SOM_HEIGHT]) ? side : p[SOM_HEIGHT], &width,
                              err));
    PLX_TRY(plx_resolve_count(model, SOM_HEIGHT, (double)width, &height, err));
    if (p[SOM_GRID] != 0 && p[SOM_WRAP] != 0 && height % 2)
        return plx_fail(err, PLX_ERR_ARGUMENT, "a hexagonal torus needs an even height, not %zu",
                        height);
    plx_layout layout = {model->pipeline->n_inputs,
                         width * height,
                         0,
                         width,
                         "euclid",
                         NULL,
                         "Kohonen",
                         "Kohonen_Order"};
    return plx_layout_build(&model->net, &layout, err);
}

/* SNNS's file has no width, so it is that of the first row as drawn. */
static void adopt(plx_model *model) {
    size_t width = 0, count = 0;
    const plx_unit_record *first = NULL;
    for (const plx_unit_record *unit = model->net->units;
         unit < model->net->units + model->net->n_units; unit++) {
        if (unit->role != PLX_HIDDEN) continue;
        if (!first) first = unit;
        width += width == count++ && unit->y == first->y;
    }
    model->parameters[SOM_WIDTH] = (double)width, model->parameters[SOM_METHOD] = SOM_SNNS;
    model->parameters[SOM_HEIGHT] = ceil((double)count / (double)width);
}

static plx_status read_map(plx_work *w, plx_error *err) {
    const plx_model *model = w->model;
    const plx_model_array *targets = plx_model_find_array(model, "targets");
    double width = w->p[SOM_WIDTH], height = w->p[SOM_HEIGHT];
    PLX_TRY(plx_work_read_layers(w, model->pipeline->n_inputs, model->net->n_outputs, err));
    size_t count = w->contest.layers.book.count;
    w->contest.score = PLX_DISTANCE;
    if (!(width <= SOM_MOST_SIDE && height <= SOM_MOST_SIDE && count &&
          floor(width) * floor(height) == (double)count))
        return plx_fail(err, PLX_ERR_GRAPH, "the net has %zu hidden units, but the map is %g x %g",
                        count, width, height);
    if (!model->awaits_scaling &&
        (targets ? targets->values.count : 0) != count * model->pipeline->n_outputs)
        return plx_fail(err, PLX_ERR_FORMAT, "the map's labels do not fit its units");
    return PLX_OK;
}

/* Kohonen advises some hundred steps for each unit. */
static uint64_t default_epochs(const plx_work *w) {
    if (w->p[SOM_METHOD] == SOM_BATCH) return 25;
    return plx_max(plx_min(plx_ceil_div(200 * w->contest.layers.book.count, w->samples.count), 500),
                   3);
}

static plx_status start_from_rows(plx_work *w, plx_error *err) {
    plx_codebook *book = &w->contest.layers.book;
    plx_samples filled = w->samples;
    uint32_t *repeated = plx_calloc(plx_max(book->count, filled.count), sizeof *repeated);
    if (!repeated) return plx_fail_memory(err);
    filled.gaps = NULL, filled.order = repeated, filled.count = plx_max(book->count, filled.count);
    for (size_t i = 0; i < filled.count; i++) repeated[i] = (uint32_t)(i % w->samples.count);
    plx_status status = plx_samples_pick(&filled, book, &w->model->seed, err);
    free(repeated);
    return status;
}

static plx_status start(plx_work *w, bool is_first, uint64_t epochs, plx_error *err) {
    double *p = w->p, side = fmax(p[SOM_WIDTH], p[SOM_HEIGHT]);
    bool is_snns = p[SOM_METHOD] == SOM_SNNS,
         is_ordered = p[SOM_INIT] == 0 && p[SOM_WRAP] == 0 && !is_snns;
    plx_codebook *book = &w->contest.layers.book;
    plx_model_array *targets;
    if (is_snns && (p[SOM_GRID] != 0 || p[SOM_WRAP] != 0))
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "SNNS's rule needs a rectangular grid that does not wrap");
    if (isnan(p[SOM_RADIUS])) p[SOM_RADIUS] = fmax(side / (is_ordered ? 4 : 2), 1);
    if (isnan(p[SOM_FINAL_RADIUS]))
        p[SOM_FINAL_RADIUS] = fmin(p[SOM_RADIUS], is_snns ? 1.2 : fmin(fmax(side / 15, 0.8), 1.4));
    if (isnan(p[SOM_FINAL_RATE])) p[SOM_FINAL_RATE] = fmax(p[SOM_RATE] / 10, 1e-9);
    if (isnan(p[SOM_SPAN])) p[SOM_SPAN] = (double)epochs;
    if (w->samples.n_outputs)
        PLX_TRY(plx_model_size_array(w->model, "targets", false, book->count * w->samples.n_outputs,
                                     &targets, err));
    if (!is_first) return PLX_OK;
    PLX_TRY(p[SOM_INIT] == 0 ? plx_som_span_plane(w, err) : start_from_rows(w, err));
    for (size_t j = 0; j < book->count; j++) {
        plx_codebook_get(book, j, w->contest.x);
        plx_clear_flags(w->model->pipeline, w->contest.x);
        if (is_snns) plx_normalise(w->contest.x, book->width);
        plx_codebook_set(book, j, w->contest.x);
    }
    return PLX_OK;
}

static plx_status epoch(plx_work *w, plx_epoch *result, plx_error *err) {
    double method = w->p[SOM_METHOD];
    if (method != SOM_BATCH && plx_cluster_size(w->model->cluster) > 1)
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "a map learns across ranks only with --set method=batch");
    if (method != SOM_BATCH && w->p[SOM_ORDER] == 0) PLX_TRY(plx_work_shuffle(w, err));
    PLX_TRY((method == SOM_BATCH  ? plx_som_learn_batch
             : method == SOM_SNNS ? plx_som_learn_snns
                                  : plx_som_learn_online)(w, &result->loss, err));
    if (w->poll.stopped) return PLX_OK;
    if (!isfinite(result->loss))
        return plx_fail(err, PLX_ERR_DATA,
                        "the numbers are too large for their distances; scale them");
    return plx_layers_write(&w->contest.layers, w->model->net, NULL, err);
}

static void sums(void *context, const plx_won *won) {
    plx_survey *s = context;
    for (size_t r = 0; r < won->count; r++) {
        plx_winner winner = won->winners[r];
        s->distance += sqrtf(winner.distance);
        s->n_torn += !plx_grid_touches(s->grid, winner.first, winner.second);
        if (s->hits) s->hits[winner.first]++;
        for (size_t k = 0; s->targets && k < s->n_outputs; k++)
            s->targets[winner.first * s->n_outputs + k] += won->targets[r * s->n_outputs + k];
    }
}

plx_status plx_som_survey(plx_work *w, plx_survey *survey, plx_error *err) {
    survey->grid = plx_grid_of(w->p), survey->n_outputs = w->samples.n_outputs;
    return plx_samples_search(&w->samples, w->search, &w->contest.layers.book, w->pool, sums,
                              survey, err);
}

/* A unit that wins no row takes the targets of the nearest that does. */
static void label(plx_work *w, const plx_survey *survey, float *targets) {
    plx_contest *c = &w->contest;
    const plx_codebook *book = &c->layers.book;
    for (size_t j = 0; j < book->count; j++) {
        size_t like = j;
        if (survey->hits[j] == 0) {
            plx_codebook_get(book, j, c->x);
            plx_codebook_rank(book, PLX_DISTANCE, c->x, c->table);
            for (size_t k = 0; k < book->count; k++)
                if (survey->hits[k] == 0) c->table[k] = NAN;
            like = book->kernels->least(c->table, plx_padded(book->count));
        }
        for (size_t k = 0; k < survey->n_outputs; k++)
            *targets++ =
                (float)(survey->targets[like * survey->n_outputs + k] / survey->hits[like]);
    }
}

static plx_status finish(plx_work *w, plx_error *err) {
    plx_layers *l = &w->contest.layers;
    plx_survey survey = {
        .hits = plx_calloc(l->book.count, (1 + w->samples.n_outputs) * sizeof(double))};
    if (!survey.hits) return plx_fail_memory(err);
    survey.targets = survey.hits + l->book.count;
    plx_status status = plx_som_survey(w, &survey, err);
    for (size_t j = 0; j < l->book.count; j++) l->biases.at[j] = (float)survey.hits[j];
    if (status == PLX_OK && survey.n_outputs)
        label(w, &survey, plx_model_find_array(w->model, "targets")->values.at);
    free(survey.hits);
    PLX_TRY(status);
    plx_tell(&w->listener, PLX_NOTE, "quantisation error %.4g, topographic error %.4g",
             survey.distance / (double)w->samples.count, survey.n_torn / (double)w->samples.count);
    return plx_layers_write(l, w->model->net, NULL, err);
}

static plx_status answer(plx_work *w, float *inputs, size_t count, double *answers,
                         plx_error *err) {
    (void)inputs, (void)err;
    const plx_model_array *targets = plx_model_find_array(w->model, "targets");
    size_t n_outputs = w->model->pipeline->n_outputs, width = (size_t)w->p[SOM_WIDTH];
    for (size_t r = 0; r < count; r++) {
        size_t unit = w->winners[r].first, row = unit / width;
        if (n_outputs)
            answers = plx_answer_outputs(w->model, targets->values.at + unit * n_outputs, answers);
        *answers++ = (double)unit, *answers++ = (double)(unit % width), *answers++ = (double)row;
        *answers++ = sqrtf(w->winners[r].distance);
    }
    return PLX_OK;
}

/* A labelled map is also scored on its labels, if the table has them. */
static plx_status score(plx_predictor *predictor, const plx_data *data, plx_error *err) {
    plx_work *w = predictor->own;
    plx_survey survey = {0};
    plx_status labelled =
        w->model->pipeline->n_targets ? plx_score_targets(predictor, data, err) : PLX_ERR_DATA;
    if (labelled == PLX_ERR_MEMORY) return labelled;
    if (labelled != PLX_OK) predictor->scores = (plx_scores){.n_rows = data->n_rows};
    if (labelled == PLX_OK) w->listener = (plx_listener){0};
    PLX_TRY(read_map(w, err));
    PLX_TRY(plx_work_bind(w, data, false, err));
    PLX_TRY(plx_work_sample(w, err));
    PLX_TRY(plx_som_survey(w, &survey, err));
    double count = (double)w->samples.count;
    const plx_metric errors[] = {{"quantisation_error", NULL, survey.distance / count},
                                 {"topographic_error", NULL, survey.n_torn / count}};
    return plx_add_metrics(predictor, errors, PLX_COUNT_OF(errors), err);
}

static bool goes_by_distance(const plx_work *w) { return w->p[SOM_METHOD] != SOM_SNNS; }

static const plx_family family = {
    .fits_on_gpu = goes_by_distance,
    .n_fixed = SOM_METHOD,
    .keeps_missing = true,
    .read = read_map,
    .epochs = default_epochs,
    .start = start,
    .epoch = epoch,
    .finish = finish,
    .searches = true,
    .more_answers = (const char *const[]){"unit", "column", "row", "distance", NULL},
    .answer = answer,
    .snns_update = "Kohonen_Order",
    .adopt = adopt};

static const char details[] =
    "predict gives the target, then the winner's unit, column, row and distance. Units count\n"
    "from 0, and a tie goes to the lowest. eval gives quantisation_error, the mean distance\n"
    "in scaled units, and topographic_error, the share of rows whose two best units are not\n"
    "neighbours. Diagonal ones are.\n\n"
    "Online, each unit moves by rate h (x - w), where h = exp(-d^2 / (2 radius^2)) at the\n"
    "grid distance d from the winner. The batch method sets it to the rows' mean, weighted by\n"
    "h. Both rate and radius fall as 1 / (a + b t) for span epochs, so set span to train in\n"
    "parts. With order=file and final values of a third, the map is MiniSom's.\n\n"
    "A missing value neither counts in a distance nor moves a weight; in a column that had\n"
    "none in training it gets the mean. A unit's label is the commonest class, or the mean\n"
    "target, of the rows that it wins, or else that of the nearest unit with rows.";

const plx_kind plx_som_kind = {
    .entry = PLX_KIND_ENTRY("som", "a self-organising map; a target only labels its units",
                            parameters, words, details),
    .target = PLX_TARGET_OPTIONAL,
    .takes_cluster = true,
    .build = build,
    .score = score,
    PLX_FAMILY(family)};
