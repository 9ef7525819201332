/* The designs that a fit picks from. docs/accuracy.md says how they were tuned. */
#include "models/tabular/tabular.h"

typedef struct effort {
    size_t members, width;
    double epochs, min_steps;
} effort;

static const effort efforts[PLX_N_EFFORTS] = {
    {1, 32, 3, 100},  {2, 32, 6, 200},   {2, 48, 10, 400},   {3, 64, 12, 500},   {4, 64, 16, 700},
    {8, 64, 16, 800}, {8, 96, 16, 1000}, {8, 128, 32, 1500}, {16, 128, 32, 1500}};

/* By plx_tabular_parameter: for thresholds and bumps; for smooth, correlated columns; between the
 * two; and for much signal. */
static const double variants[PLX_N_VARIANTS][TABULAR_N_PARAMETERS] = {
    {NAN, 2.5, 0.016, 3, 0.12, 0.05},
    {NAN, 0.1, 0.016, 0.3, 0.3, 0.15},
    {NAN, 0.5, 0.016, 1, 0.2, 0.1},
    {NAN, 2.5, 0.016, 3, 0.04, 0}};

enum { MAX_BATCH = 256, MIN_BATCH = 32, MAX_EPOCHS = 100, LONG_TABLE = 100000 };

plx_design plx_design_for(const plx_model *model, const plx_design *given, size_t n_rows,
                          plx_design_choice choice) {
    const effort *how = &efforts[choice.effort];
    const plx_model_array *hidden = plx_model_find_array(model, "hidden");
    plx_design design = *given;
    for (size_t i = 0; i < TABULAR_N_PARAMETERS; i++)
        design.p[i] =
            isnan(model->parameters[i]) ? variants[choice.variant][i] : model->parameters[i];
    if (isnan(design.p[TABULAR_MEMBERS])) design.p[TABULAR_MEMBERS] = (double)how->members;
    design.n_hidden = hidden ? hidden->values.count : 2;
    for (size_t i = 0; i < design.n_hidden; i++)
        design.hidden[i] = hidden ? plx_array_wholes(hidden)[i] : how->width;
    if (!design.batch)
        for (design.batch = MAX_BATCH; design.batch > MIN_BATCH && n_rows < 16 * design.batch;)
            design.batch /= 2;
    double steps = ceil((double)n_rows * 7 / 8 / (double)design.batch);
    double epochs = how->epochs * fmin(fmax(sqrt(LONG_TABLE / (double)n_rows), 0.3), 1);
    if (!design.epochs)
        design.epochs = (uint64_t)ceil(fmax(epochs, fmin(how->min_steps / steps, MAX_EPOCHS)));
    return design;
}

/* An embedding costs about as much as so many links, and a weight's step as so many rows. */
enum { EMBEDDING_LINKS = 500, STEP_ROWS = 12, ROW_LINKS = 1000 };

double plx_design_work(const plx_design *design, const plx_pipeline *pipeline, size_t n_rows) {
    size_t n_embedded = plx_count_embedded(design, pipeline);
    double below = (double)(pipeline->n_inputs - pipeline->n_sparse + 3 * n_embedded), links = 0;
    for (size_t i = 0; i <= design->n_hidden; i++) {
        double width = (double)(i < design->n_hidden ? design->hidden[i] : pipeline->n_outputs);
        links += (below + 20) * width;
        below = width;
    }
    double gathered = (double)(pipeline->n_sparse * design->hidden[0]);
    double row = links + (double)(EMBEDDING_LINKS * n_embedded + ROW_LINKS) +
                 STEP_ROWS * (links + gathered) / (double)plx_min(design->batch, n_rows);
    return 3 * row * (double)n_rows * (double)design->epochs * design->p[TABULAR_MEMBERS];
}

unsigned plx_usual_variants(const plx_model *model, const plx_design *design, size_t n_rows) {
    (void)design, (void)n_rows, (void)model;
    return 1;
}
