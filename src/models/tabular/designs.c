/* The designs that a fit picks from. docs/benchmarks.md says how they were tuned. */
#include "models/tabular/tabular.h"

typedef struct effort {
    size_t members, width;
    double length; /* a factor on the variant's */
} effort;

static const effort efforts[PLX_N_EFFORTS] = {{1, 48, 0.2}, {2, 32, 0.3},   {2, 48, 0.45},
                                              {3, 64, 0.5}, {4, 64, 0.7},   {8, 64, 0.8},
                                              {8, 96, 1},   {12, 128, 1.4}, {16, 128, 2.2}};

typedef struct variant {
    double smoothness, variety;
    double epochs, min_steps;
} variant;

static const variant variants[PLX_N_VARIANTS] = {[PLX_SHARP] = {0, 0, 16, 1800},
                                                 [PLX_MIXED] = {0.1, 0.3, 13, 600},
                                                 [PLX_SMOOTH] = {0.5, 0.5, 13, 400}};

/* At a smoothness of 0 and of 1; between them, each goes geometrically. */
static const double extremes[][2] = {[TABULAR_FREQUENCY] = {2.5, 0.05},
                                     [TABULAR_RATE] = {0.027, 0.006},
                                     [TABULAR_EMBEDDING_RATE] = {3, 0.1},
                                     [TABULAR_DECAY] = {0.067, 2.4},
                                     [TABULAR_DROPOUT] = {0.08, 0.3}};

enum { MAX_BATCH = 256, MIN_BATCH = 32, LONG_TABLE = 100000, TINY_TABLE = 300 };

static double or_else(double value, double fallback) { return isnan(value) ? fallback : value; }

/* A table of a few batches takes many epochs, and a long one few. */
static uint64_t count_epochs(const variant *how, double length, size_t n_rows, size_t batch) {
    double rows = (double)n_rows, steps = ceil(rows * 7 / 8 / (double)batch);
    double epochs = how->epochs * fmin(fmax(sqrt(LONG_TABLE / rows), 0.3), 1);
    double min_steps = how->min_steps * fmin(0.15 + rows / 1200, 1);
    if (batch == PLX_FULL_BATCH) min_steps /= 4;
    if (n_rows < TABULAR_FEW_ROWS) min_steps = 400; /* they cost nothing, and a curve needs them */
    return (uint64_t)ceil(length * fmax(epochs, min_steps / steps));
}

plx_design plx_design_for(const plx_model *model, const plx_design *given, size_t n_rows,
                          plx_design_choice choice) {
    const effort *how = &efforts[choice.effort];
    const variant *kind = &variants[choice.variant];
    const plx_model_array *hidden = plx_model_find_array(model, "hidden");
    plx_design design = *given;
    double *p = memcpy(design.p, model->parameters, sizeof design.p);
    p[TABULAR_MEMBERS] = choice.effort ? or_else(p[TABULAR_MEMBERS], (double)how->members) : 1;
    p[TABULAR_VARIETY] =
        or_else(p[TABULAR_VARIETY],
                isnan(p[TABULAR_SMOOTHNESS]) && n_rows >= TABULAR_FEW_ROWS ? kind->variety : 0);
    p[TABULAR_SMOOTHNESS] = or_else(p[TABULAR_SMOOTHNESS], kind->smoothness);
    if (n_rows < TABULAR_FEW_ROWS)
        p[TABULAR_DROPOUT] = or_else(p[TABULAR_DROPOUT], 0); /* it would blur a curve */
    design.n_hidden = hidden ? hidden->values.count : 2;
    for (size_t i = 0; i < design.n_hidden; i++)
        design.hidden[i] = hidden ? plx_array_wholes(hidden)[i] : how->width;
    if (!design.batch)
        for (design.batch = MAX_BATCH; design.batch > MIN_BATCH && n_rows < 16 * design.batch;)
            design.batch /= 2;
    if (!design.epochs) design.epochs = count_epochs(kind, how->length, n_rows, design.batch);
    return design;
}

plx_design plx_member_design(const plx_design *design, size_t index) {
    plx_design own = *design;
    double smoothness =
        fmin(own.p[TABULAR_SMOOTHNESS] + (index % 2 ? own.p[TABULAR_VARIETY] : 0), 1);
    for (size_t i = TABULAR_FREQUENCY; i <= TABULAR_DROPOUT; i++)
        own.p[i] =
            or_else(own.p[i], extremes[i][0] * pow(extremes[i][1] / extremes[i][0], smoothness));
    if (own.is_warm) own.p[TABULAR_RATE] /= 4; /* a full rate would undo what has been learned */
    return own;
}

/* What a unit, an embedding and a row cost in links. */
enum { UNIT_LINKS = 20, EMBEDDING_LINKS = 500, ROW_LINKS = 1000 };

size_t plx_design_links(const plx_design *design, const plx_pipeline *pipeline) {
    size_t below =
        pipeline->n_inputs - pipeline->n_sparse + 3 * plx_count_embedded(design, pipeline);
    size_t links = 0;
    for (size_t i = 0; i <= design->n_hidden; i++) {
        size_t width = i < design->n_hidden ? design->hidden[i] : pipeline->n_outputs;
        links += (below + UNIT_LINKS) * width;
        below = width;
    }
    return links;
}

double plx_design_work(const plx_design *design, const plx_pipeline *pipeline, size_t n_rows) {
    double links = (double)plx_design_links(design, pipeline);
    double gathered = (double)(pipeline->n_sparse * design->hidden[0]);
    double row = links +
                 (double)(EMBEDDING_LINKS * plx_count_embedded(design, pipeline) + ROW_LINKS) +
                 PLX_STEP_COST * (links + gathered) / (double)plx_min(design->batch, n_rows);
    return 3 * row * (double)n_rows * (double)design->epochs * design->p[TABULAR_MEMBERS];
}

/* Sharp members pay where little of the target is noise. A tiny table cannot tell. */
plx_variants plx_suit_variants(const plx_model *model, const plx_design *given, size_t n_rows,
                               double unexplained, bool must_race) {
    const double cheap_work = 6e10;
    if (n_rows < TINY_TABLE) return (plx_variants){PLX_SHARP, PLX_N_VARIANTS};
    unsigned first = unexplained < 0.18 ? PLX_SHARP : PLX_MIXED;
    plx_design second =
        plx_design_for(model, given, n_rows, (plx_design_choice){PLX_USUAL_EFFORT, first + 1});
    bool races = must_race || plx_design_work(&second, model->pipeline, n_rows) < cheap_work;
    return (plx_variants){first, first + 1 + races};
}
