/* Which columns the model relies on, and how: on the test file, or else the training table. */
#include <math.h>

#include "workbench/session.h"

enum { SHUFFLED_ROWS = 2000, GRID = 24, CATEGORIES = 12 };

static plx_status open_explainer(plx_explainer **out, const session *s, size_t samples,
                                 plx_error *err) {
    plx_explainer_options options = {.struct_size = sizeof options, .samples = samples};
    if (!s->test) TRY(need_data(s, err));
    return plx_explainer_create(out, s->model, (s->test ? s->test : s->table)->data, &options, err);
}

static plx_status find_importances(session *s, plx_error *err) {
    size_t count = plx_model_describe(s->model)->n_inputs;
    plx_explainer *explainer;
    TRY(open_explainer(&explainer, s, SHUFFLED_ROWS, err));
    plx_importance *found = calloc(count, sizeof *found);
    plx_status status =
        found ? plx_explainer_importances(explainer, found, err) : out_of_memory(err);
    if (status == PLX_OK) s->evaluated.importances = json_array();
    for (size_t i = 0; status == PLX_OK && i < count; i++)
        json_array_append_new(
            s->evaluated.importances,
            json_pack("[Io]", (json_int_t)found[i].input, json_finite(found[i].importance)));
    free(found);
    plx_explainer_destroy(explainer);
    return status;
}

plx_status view_importances(session *s, call *c, const json_t *request, json_t *view) {
    (void)request;
    if (!s->evaluated.importances) TRY(find_importances(s, &c->err));
    put(view, "inputs", json_deep_copy(s->evaluated.importances));
    return PLX_OK;
}

/* The outputs are a classifier's labels, or else the targets of numbers and then any labels. */
plx_status view_dependence(session *s, call *c, const json_t *request, json_t *view) {
    const plx_model_info *info = plx_model_describe(s->model);
    const plx_model_column *target;
    size_t input, output, width = 0;
    for (size_t t = 0; (target = plx_model_target(s->model, t)); t++)
        width += target->labels ? target->n_labels : 1;
    if (!read_index(json_object_get(request, "input"), info->n_inputs, &input) ||
        !read_index(json_object_get(request, "output"), width, &output))
        return refuse(&c->err, "there is no such column");
    size_t count = plx_model_input(s->model, input)->labels ? CATEGORIES : GRID;
    plx_explainer *explainer;
    TRY(open_explainer(&explainer, s, 0, &c->err));
    double grid[GRID], *means = calloc(GRID * width + 1, sizeof *means);
    plx_status status =
        means ? plx_explainer_dependence(explainer, input, &count, grid, means, &c->err)
              : out_of_memory(&c->err);
    json_t *points = json_array();
    for (size_t i = 0; status == PLX_OK && i < count; i++)
        if (isfinite(grid[i] + means[i * width + output]))
            json_array_append_new(points, json_pack("[ff]", grid[i], means[i * width + output]));
    put(view, "points", points);
    put(view, "input", json_integer((json_int_t)input));
    free(means);
    plx_explainer_destroy(explainer);
    return status;
}
