/* The kinds "fuzzy-art" and "fuzzy-artmap" (Carpenter, Grossberg and others, 1991 and 1992). The
 * net's inputs are a row x and then 1 - x, a category's weights are a box, and its bias is its
 * class.
 *
 * With |v| for the sum, choice = |min(x, w)| / (alpha + |w|) and match = |min(x, w)| / |x|. Both
 * come from the excess |w| - |min(x, w)|, so that rounding cannot pick among boxes that hold the
 * row. */
#include "models/prototypes/kinds/resonance.h"

enum { VIGILANCE, ALPHA, RATE };
enum { BLOCK = 16 };
#define MATCH_TRACKING_STEP 1e-10

#define OTHER_ROWS                                                                                 \
    {"alpha", 0.001, 1e-12, 1e6, "more favours the smaller boxes"}, {                              \
        "rate", 1, 1e-6, 1, "learning rate: how far a box grows towards a row"                     \
    }
static const plx_parameter art_parameters[] = {PLX_VIGILANCE_ROW(NAN), OTHER_ROWS};
static const plx_parameter artmap_parameters[] = {PLX_VIGILANCE_ROW(0.75), OTHER_ROWS};

/* For a block of rows. It lies in the work's scratch, with room for the categories that they may
 * add. */
typedef struct block {
    float *rows, *excesses, *targets;
    double *sizes, *choices, *matches;
    size_t stride;
} block;

static size_t room_for(const plx_work *w) {
    return plx_padded(w->contest.layers.book.count) + BLOCK;
}

/* The sizes come first, and so keep their place. */
static block block_of(const plx_work *w) {
    size_t room = room_for(w);
    double *sizes = (double *)(void *)w->scratch.at;
    float *excesses = w->scratch.at + 6 * room, *rows = excesses + BLOCK * room;
    return (block){
        rows,         excesses,         rows + BLOCK * w->contest.layers.book.width, sizes,
        sizes + room, sizes + 2 * room, plx_padded(w->contest.layers.book.count)};
}

static plx_status make_room(plx_work *w, plx_error *err) {
    size_t a_row = room_for(w) + w->contest.layers.book.width + w->model->pipeline->n_outputs;
    return plx_floats_resize(&w->scratch, 6 * room_for(w) + BLOCK * a_row) ? PLX_OK
                                                                           : plx_fail_memory(err);
}

static double size_of(const float *box, size_t width) {
    double sums[4] = {0};
    for (size_t i = 0; i < width; i++) sums[i % 4] += box[i];
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static plx_status build(plx_model *model, const plx_data *data, const plx_model_options *options,
                        plx_error *err) {
    (void)data;
    PLX_TRY(plx_family_check_options(model, options, model->kind == &plx_fuzzy_artmap_kind, err));
    return plx_layout_build(&model->net, &(plx_layout){.n_inputs = 2 * model->pipeline->n_inputs},
                            err);
}

static plx_status read_boxes(plx_work *w, plx_error *err) {
    const plx_codebook *book = &w->contest.layers.book;
    if (w->model->pipeline->n_outputs && !plx_is_classifier(w->model))
        return plx_fail(err, PLX_ERR_GRAPH, "the model's target is no class");
    PLX_TRY(plx_work_read_layers(w, 2 * w->model->pipeline->n_inputs, 0, err));
    PLX_TRY(make_room(w, err));
    for (size_t j = 0; j < book->count; j++) {
        plx_codebook_get(book, j, w->contest.x);
        block_of(w).sizes[j] = size_of(w->contest.x, book->width);
    }
    return PLX_OK;
}

/* Clips x to 0..1, and follows it with its complement. It gives whether x lay there already. */
static bool code(float *restrict x, size_t n) {
    int is_outside = 0;
    for (size_t i = 0; i < n; i++) {
        float cell = x[i] < 0 ? 0 : x[i];
        is_outside |= (x[i] < -PLX_CLIP_SLACK) | (x[i] > 1 + PLX_CLIP_SLACK);
        x[i] = cell = cell > 1 ? 1 : cell;
        x[n + i] = 1 - cell;
    }
    return !is_outside;
}

static void score(const plx_work *w, const block *b, const float *excesses) {
    const plx_codebook *book = &w->contest.layers.book;
    for (size_t j = 0; j < book->count; j++) {
        double shared = b->sizes[j] - excesses[j];
        b->choices[j] = shared / (w->p[ALPHA] + b->sizes[j]);
        b->matches[j] = 2 * shared / (double)book->width;
    }
}

/* A category of another class raises the vigilance just past its match. */
static size_t search(const plx_work *w, const block *b, float class) {
    const plx_layers *l = &w->contest.layers;
    size_t j = plx_resonate(b->choices, b->matches, l->book.count, w->p[VIGILANCE]);
    while (j != PLX_NO_CATEGORY && l->biases.at[j] != class)
        j = plx_resonate(b->choices, b->matches, l->book.count,
                         nextafter(b->matches[j] + MATCH_TRACKING_STEP, INFINITY));
    return j;
}

/* The block's rows are compared with all boxes at once, and the later ones again with each box that
 * changes. */
static plx_status learn_block(plx_work *w, block b, size_t count, plx_art_pass *pass,
                              plx_error *err) {
    plx_layers *l = &w->contest.layers;
    size_t width = l->book.width, n_classes = w->samples.n_outputs, room = b.stride + BLOCK;
    float *box = w->contest.x, rate = (float)w->p[RATE];
    plx_codebook_compare(&l->book, PLX_EXCESS, b.rows, count, b.excesses, w->pool);
    for (size_t r = count; r--;)
        memmove(b.excesses + r * room, b.excesses + r * b.stride, b.stride * sizeof(float));
    for (size_t r = 0; r < count; r++) {
        const float *x = b.rows + r * width;
        float class = (float)plx_largest(b.targets + r * n_classes, n_classes);
        score(w, &b, b.excesses + r * room);
        size_t j = search(w, &b, class);
        if (j == PLX_NO_CATEGORY) {
            j = l->book.count;
            PLX_TRY(plx_layers_append(l, memcpy(box, x, width * sizeof *x), class, err));
        } else {
            pass->mismatch += 1 - b.matches[j];
            if (b.excesses[r * room + j] == 0) continue;
            plx_codebook_get(&l->book, j, box);
            for (size_t i = 0; i < width; i++)
                box[i] = rate * (x[i] < box[i] ? x[i] : box[i]) + (1 - rate) * box[i];
            plx_codebook_set(&l->book, j, box);
        }
        b.sizes[j] = size_of(box, width), pass->changed = true;
        for (size_t later = r + 1; later < count; later++)
            b.excesses[later * room + j] =
                l->book.kernels->pair[PLX_EXCESS](b.rows + later * width, box, width);
    }
    return PLX_OK;
}

static plx_status learn(plx_work *w, plx_art_pass *pass, plx_error *err) {
    size_t n = w->samples.n_inputs;
    for (size_t first = 0; first < w->samples.count; first += BLOCK) {
        size_t count = plx_min(BLOCK, w->samples.count - first);
        if (plx_samples_stop(&w->samples, 2 * count, w->contest.layers.book.count)) break;
        PLX_TRY(make_room(w, err));
        block b = block_of(w);
        for (size_t r = 0; r < count; r++) {
            float *x = b.rows + 2 * n * r, *targets = b.targets + r * w->samples.n_outputs;
            plx_samples_fetch(&w->samples, first + r, 1, x, targets);
            if (code(x, n) || w->model->pipeline->scaling == PLX_SCALING_RANGE ||
                w->model->pipeline->scaling == PLX_SCALING_POOLED_RANGE)
                continue;
            size_t i = 0;
            plx_samples_fetch(&w->samples, first + r, 1, x, targets);
            while (x[i] >= -PLX_CLIP_SLACK && x[i] <= 1 + PLX_CLIP_SLACK) i++;
            return plx_art_refuse(w, first + r, i, x[i], "0 to 1; leave the scaling at range", err);
        }
        PLX_TRY(learn_block(w, b, count, pass, err));
    }
    pass->n_categories = w->contest.layers.book.count;
    return PLX_OK;
}

static plx_status start(plx_work *w, bool is_first, uint64_t epochs, plx_error *err) {
    (void)is_first, (void)epochs;
    return plx_art_tune(w, &w->p[VIGILANCE], learn, err);
}

static plx_status epoch(plx_work *w, plx_epoch *result, plx_error *err) {
    PLX_TRY(plx_art_epoch(w, learn, result, err));
    if (w->poll.stopped) return PLX_OK;
    return plx_layers_write(&w->contest.layers, w->model->net, "sum", err);
}

/* The largest choice wins, whatever its match. */
static plx_status answer(plx_work *w, float *inputs, size_t count, double *answers,
                         plx_error *err) {
    const plx_layers *l = &w->contest.layers;
    size_t n = l->book.width / 2;
    block b = block_of(w);
    for (size_t first = 0; first < count; first += BLOCK) {
        size_t n_rows = plx_min(BLOCK, count - first);
        for (size_t r = 0; r < n_rows; r++)
            code(memcpy(b.rows + 2 * n * r, inputs + (first + r) * n, n * sizeof(float)), n);
        plx_codebook_compare(&l->book, PLX_EXCESS, b.rows, n_rows, b.excesses, w->pool);
        for (size_t r = 0; r < n_rows; r++) {
            score(w, &b, b.excesses + r * b.stride);
            size_t j = plx_resonate(b.choices, b.matches, l->book.count, -INFINITY);
            if (j == PLX_NO_CATEGORY)
                return plx_fail(err, PLX_ERR_GRAPH, "the model has no categories");
            if (plx_is_classifier(w->model))
                answers = plx_answer_class(w->model, plx_class_of(l->biases.at[j]), answers);
            answers = plx_art_answer(j, b.matches[j], answers);
        }
    }
    return PLX_OK;
}

static const char *snns_lacks(const plx_model *model) {
    (void)model;
    return "Fuzzy ART";
}

static const plx_family family = {.clips_inputs = true,
                                  .read = read_boxes,
                                  .epochs = plx_art_epochs,
                                  .start = start,
                                  .epoch = epoch,
                                  .more_answers = plx_art_answers,
                                  .answer = answer,
                                  .snns_lacks = snns_lacks};

static const char art_details[] =
    "Rows come in the table's order. Each joins its first choice among the categories that it\n"
    "matches by the vigilance or more, or else starts a new one. Training stops when an epoch\n"
    "changes nothing, or after 20. The loss is the mean of 1 - match. The default vigilance\n"
    "is the lowest at which n rows, up to 500, give sqrt(2 n) categories.\n\n"
    "Columns are scaled to 0..1 and complement coded; later rows are clipped to that range.\n"
    "predict gives category, from 0, and match. A row that matches nothing gets its first\n"
    "choice, as in artlib. eval gives mean_match, the unmatched share, and the number of\n"
    "categories.";

const plx_kind plx_fuzzy_art_kind = {
    .entry = PLX_KIND_ENTRY("fuzzy-art", "adaptive resonance: categories of any rows, as boxes",
                            art_parameters, NULL, art_details),
    .target = PLX_TARGET_UNUSED,
    .scaling = PLX_SCALING_RANGE,
    .build = build,
    .score = plx_art_score,
    PLX_FAMILY(family)};

static const char artmap_details[] =
    "It learns as fuzzy-art does, but raises the vigilance past each category of another\n"
    "class. predict gives the target, then category and match.";

const plx_kind plx_fuzzy_artmap_kind = {
    .entry =
        PLX_KIND_ENTRY("fuzzy-artmap", "a classifier of any rows, by boxes that each have a class",
                       artmap_parameters, NULL, artmap_details),
    .scaling = PLX_SCALING_RANGE,
    .build = build,
    PLX_FAMILY(family)};
