/* The kinds "rbf" and "rbf-dda". */
#include "models/prototypes/kinds/family.h"
#include "models/prototypes/radial.h"

enum { CENTRES, BASIS, INIT, WIDTH, RIDGE, RATE };
enum { GAUSSIAN, MULTIQUADRATIC, THIN_PLATE };
enum { UPPER, LOWER };
enum { CLUSTERING_PASSES = 15 };

static const plx_parameter rbf_parameters[] = {
    {"centres", NAN, 1, 20000, "hidden units; 3 sqrt(rows), and at most 400"},
    {"basis", 0, 0, 2, "their function of the distance"},
    {"init", 0, 0, 1, "the first centres: clusters by k-means, or random rows"},
    {"width", NAN, 1e-15, 1e15,
     "initial width; twice the mean distance between neighbouring centres"},
    {"ridge", 0.03, 0, PLX_HUGE,
     "L2 penalty on the output weights, in units of the basis values' mean variance"},
    {"rate", 0.01, 0, 1, "Rprop's first step for centres and widths; 0 leaves them"}};
static const char *const rbf_words[PLX_COUNT_OF(rbf_parameters)] = {
    [BASIS] = "gaussian|multiquadratic|thin-plate", [INIT] = "kmeans|rows"};
static const plx_parameter dda_parameters[] = {
    {"upper", 0.4, 1e-9, 1, "min activation that a row needs from a prototype of its class"},
    {"lower", 0.2, 1e-9, 1, "max activation that it may get from any other"}};

static plx_status read_layers(plx_work *w, plx_error *err) {
    const plx_pipeline *pipeline = w->model->pipeline;
    PLX_TRY(plx_work_read_layers(w, pipeline->n_inputs, pipeline->n_outputs, err));
    PLX_TRY(plx_radial_check(&w->contest, err));
    return plx_work_reserve(
        w, plx_radial_room(&w->contest.layers) + PLX_RADIAL_BLOCK * pipeline->n_outputs, err);
}

static plx_status answer(plx_work *w, float *inputs, size_t count, double *answers,
                         plx_error *err) {
    const plx_layers *l = &w->contest.layers;
    bool is_on_gpu = w->contest.gpu && l->book.count;
    size_t block = is_on_gpu ? count : PLX_RADIAL_BLOCK;
    if (is_on_gpu) PLX_TRY(plx_work_reserve(w, plx_radial_room(l) + count * l->outputs.count, err));
    float *outputs = w->scratch.at + plx_radial_room(l);
    for (size_t first = 0; first < count; first += block) {
        size_t n_rows = plx_min(block, count - first);
        if (is_on_gpu)
            PLX_TRY(
                plx_radial_outputs_on_gpu(&w->contest, inputs, count, w->scratch.at, outputs, err));
        else
            plx_radial_outputs(&w->contest, inputs + first * l->book.width, n_rows, w->scratch.at,
                               outputs);
        for (size_t r = 0; r < n_rows; r++)
            answers = plx_answer_outputs(w->model, outputs + r * l->outputs.count, answers);
    }
    return PLX_OK;
}

static plx_status build_rbf(plx_model *model, const plx_data *data,
                            const plx_model_options *options, plx_error *err) {
    static const char *const bases[] = {"rbf-gaussian", "rbf-multiquadratic", "rbf-thin-plate"};
    plx_layout layout = {model->pipeline->n_inputs,
                         0,
                         model->pipeline->n_outputs,
                         0,
                         bases[(int)model->parameters[BASIS]],
                         "identity",
                         "RadialBasisLearning",
                         "Topological_Order"};
    double n_rows = (double)data->n_rows,
           centres = n_rows < 10 ? n_rows : fmin(3 * sqrt(n_rows), 400);
    PLX_TRY(plx_family_check_options(model, options, false, err));
    PLX_TRY(plx_resolve_count(model, CENTRES, floor(centres), &layout.n_hidden, err));
    return plx_layout_build(&model->net, &layout, err);
}

typedef struct clusters {
    const plx_codebook *book;
    double *sums; /* for each centre: the sum of its rows, then their count */
} clusters;

static void add_rows(void *context, const plx_won *won) {
    const clusters *c = context;
    size_t width = c->book->width;
    for (size_t r = 0; r < won->count; r++) {
        double *to = c->sums + won->winners[r].first * (width + 1);
        c->book->kernels->accumulate(to, won->inputs + r * width, width);
        to[width]++;
    }
}

/* One step of Lloyd's algorithm. A centre without rows stays. */
static plx_status move_to_means(plx_work *w, plx_error *err) {
    plx_codebook *book = &w->contest.layers.book;
    clusters c = {book, plx_calloc(book->count, (book->width + 1) * sizeof(double))};
    if (!c.sums) return plx_fail_memory(err);
    plx_status status =
        plx_samples_search(&w->samples, w->search, book, w->pool, add_rows, &c, err);
    for (size_t j = 0; j < book->count; j++) {
        const double *sum = c.sums + j * (book->width + 1);
        for (size_t i = 0; sum[book->width] > 0 && i < book->width; i++)
            *plx_codebook_cell(book, j, i) = (float)(sum[i] / sum[book->width]);
    }
    free(c.sums);
    return status;
}

/* The mean distance from a centre to the nearest one elsewhere. */
static double mean_gap(plx_contest *c) {
    const plx_codebook *book = &c->layers.book;
    double sum = 0;
    for (size_t j = 0; j < book->count; j++) {
        float least = INFINITY;
        plx_codebook_get(book, j, c->x);
        plx_codebook_compare(book, PLX_DISTANCE, c->x, 1, c->table, NULL);
        for (size_t k = 0; k < book->count; k++)
            if (c->table[k] > 0 && c->table[k] < least) least = c->table[k];
        sum += isinf(least) ? 1 : sqrtf(least);
    }
    return sum / (double)book->count;
}

static plx_status solve(plx_work *w, plx_error *err) {
    return plx_radial_solve(&w->contest, &w->samples, (plx_radial_system){w->p[RIDGE], 0, 1, false},
                            w->pool, err);
}

static uint64_t rbf_epochs(const plx_work *w) { return w->p[RATE] > 0 ? 5 : 1; }

static plx_status start_rbf(plx_work *w, bool is_first, uint64_t epochs, plx_error *err) {
    (void)epochs;
    plx_layers *l = &w->contest.layers;
    double *p = w->p;
    if (!l->book.count) return plx_fail(err, PLX_ERR_GRAPH, "an rbf needs hidden units");
    if (is_first) PLX_TRY(plx_samples_pick(&w->samples, &l->book, &w->model->seed, err));
    for (int pass = 0; is_first && p[INIT] == 0 && pass < CLUSTERING_PASSES; pass++)
        PLX_TRY(move_to_means(w, err));
    if (w->poll.stopped) return PLX_OK;
    if (isnan(p[WIDTH]))
        p[WIDTH] = fmin(fmax(plx_round_digits(2 * mean_gap(&w->contest), 3), 1e-15), 1e15);
    if (!is_first) return PLX_OK;
    for (size_t j = 0; j < l->book.count; j++)
        l->biases.at[j] = (float)(p[BASIS] == GAUSSIAN         ? 0.5 / (p[WIDTH] * p[WIDTH])
                                  : p[BASIS] == MULTIQUADRATIC ? p[WIDTH] * p[WIDTH]
                                                               : 1 / p[WIDTH]);
    return solve(w, err);
}

/* Rprop without backtracking. `last` is the signed step before, or 0 at first. */
static float rprop(float *last, float descent, float first) {
    if (!(fabsf(descent) > 0)) return 0;
    float size = *last == 0 ? first : fabsf(*last) * (*last * descent > 0 ? 1.2f : 0.5f);
    return *last = copysignf(fminf(fmaxf(size, 1e-6f * first), 10 * first), descent);
}

/* A step down the gradient for the centres and the logarithms of the biases, and then the best
 * output weights for those. The array "steps" has a row for each centre. */
static plx_status rbf_epoch(plx_work *w, plx_epoch *result, plx_error *err) {
    plx_layers *l = &w->contest.layers;
    size_t width = l->book.width, widths = plx_radial_places_of(l).widths;
    float rate = (float)w->p[RATE], stride = rate * (float)(w->p[WIDTH] / sqrt((double)width));
    plx_model_array *steps;
    PLX_TRY(
        plx_model_size_array(w->model, "steps", false, l->book.count * (width + 1), &steps, err));
    PLX_TRY(
        plx_radial_descent(&w->contest, &w->samples, 0, w->pool, &w->scratch, &result->loss, err));
    result->loss /= (double)w->samples.count;
    if (w->poll.stopped) return PLX_OK;
    size_t size = steps->values.count * sizeof(float);
    float *next_steps = malloc(size);
    if (!next_steps) return plx_fail_memory(err);
    memcpy(next_steps, steps->values.at, size);
    for (size_t j = 0; j < l->book.count; j++) {
        float *last = next_steps + j * (width + 1);
        for (size_t i = 0, at = plx_panel_index(width, 0, j); i < width; i++, at += PLX_PANEL)
            l->book.panels.at[at] += rprop(last + i, w->scratch.at[at], stride);
        l->biases.at[j] *= expf(rprop(last + width, w->scratch.at[widths + j], rate));
    }
    plx_status status = solve(w, err);
    if (status == PLX_OK && !w->poll.stopped) {
        memcpy(steps->values.at, next_steps, size);
        status = plx_layers_write(l, w->model->net, NULL, err);
    }
    free(next_steps);
    return status;
}

static bool always(const plx_work *w) {
    (void)w;
    return true;
}

static const plx_family rbf = {.n_fixed = INIT,
                               .fits_on_gpu = always,
                               .predicts_on_gpu = true,
                               .is_feed_forward = true,
                               .read = read_layers,
                               .epochs = rbf_epochs,
                               .start = start_rbf,
                               .epoch = rbf_epoch,
                               .answer = answer};

static const char rbf_details[] =
    "It predicts classes or numbers. At the distance r from its centre, a unit of width s\n"
    "gives exp(-r^2 / (2 s^2)), sqrt(r^2 + s^2) or (r / s)^2 ln(r / s). There are no more\n"
    "centres than rows, and k-means makes 15 steps from random rows.\n\n"
    "Each epoch, of five by default, takes one Rprop step for the centres and widths, and\n"
    "then solves for the output weights in double precision. More epochs fit the training\n"
    "rows better, and noisy data worse.";

const plx_kind plx_rbf_kind = {
    .entry = PLX_KIND_ENTRY("rbf", "radial basis functions, with output weights by least squares",
                            rbf_parameters, rbf_words, rbf_details),
    .build = build_rbf,
    PLX_FAMILY(rbf)};

static plx_status build_dda(plx_model *model, const plx_data *data,
                            const plx_model_options *options, plx_error *err) {
    (void)data;
    plx_layout layout = {model->pipeline->n_inputs,
                         0,
                         model->pipeline->n_outputs,
                         0,
                         "rbf-gaussian",
                         "sum",
                         "RBF-DDA",
                         "Topological_Order"};
    PLX_TRY(plx_family_check_options(model, options, true, err));
    return plx_layout_build(&model->net, &layout, err);
}

static uint64_t dda_epochs(const plx_work *w) {
    (void)w;
    return 20;
}

static plx_status start_dda(plx_work *w, bool is_first, uint64_t epochs, plx_error *err) {
    (void)is_first, (void)epochs;
    if (w->p[LOWER] <= w->p[UPPER]) return PLX_OK;
    return plx_fail(err, PLX_ERR_ARGUMENT, "the lower threshold, %g, is above the upper one, %g",
                    w->p[LOWER], w->p[UPPER]);
}

/* The loss is the share of rows that needed a new prototype. */
static plx_status dda_epoch(plx_work *w, plx_epoch *result, plx_error *err) {
    plx_layers *l = &w->contest.layers;
    size_t before = l->book.count;
    bool changed;
    PLX_TRY(plx_dda_epoch(&w->contest, &w->samples, (float)w->p[UPPER], (float)w->p[LOWER],
                          &changed, err));
    *result = (plx_epoch){(double)(l->book.count - before) / (double)w->samples.count, !changed};
    if (w->poll.stopped) return PLX_OK;
    return plx_layers_write(l, w->model->net, "rbf-gaussian", err);
}

static const plx_family dda = {.is_feed_forward = true,
                               .predicts_on_gpu = true,
                               .read = read_layers,
                               .epochs = dda_epochs,
                               .start = start_dda,
                               .epoch = dda_epoch,
                               .answer = answer};

static const char dda_details[] =
    "A row that activates its own class too little gets a new Gaussian, and those of other\n"
    "classes shrink away from it. Training stops when an epoch changes nothing. The loss is\n"
    "the share of rows that needed a new prototype.";

const plx_kind plx_dda_kind = {
    .entry =
        PLX_KIND_ENTRY("rbf-dda", "a classifier that adds and shrinks Gaussians as the rows need",
                       dda_parameters, NULL, dda_details),
    .build = build_dda,
    PLX_FAMILY(dda)};
