#include "plexa/map.h"

#include <stdio.h>

#include "data/projection.h"
#include "models/prototypes/kinds/som.h"

struct plx_map {
    plx_map_info info;
    plx_arena owned;
};

static double mean_distance_around(plx_work *w, plx_grid grid, size_t unit) {
    const plx_codebook *book = &w->contest.layers.book;
    size_t row = unit / grid.width, column = unit % grid.width;
    double sum = 0, count = 0;
    plx_codebook_get(book, unit, w->contest.x);
    for (size_t dy = 0; dy < plx_min(3, grid.height); dy++)
        for (size_t dx = 0; dx < plx_min(3, grid.width); dx++) {
            size_t other = (row + grid.height - 1 + dy) % grid.height * grid.width +
                           (column + grid.width - 1 + dx) % grid.width;
            if (other == unit || !plx_grid_touches(grid, unit, other)) continue;
            plx_codebook_get(book, other, w->scratch.at);
            sum +=
                sqrtf(book->kernels->pair[PLX_DISTANCE](w->contest.x, w->scratch.at, book->width));
            count++;
        }
    return count > 0 ? sum / count : 0;
}

static const char *component_name(plx_arena *arena, const plx_field *field, size_t k) {
    size_t size =
        strlen(field->name) + (field->categories ? strlen(field->categories[k]) : 0) + sizeof " = ";
    char *name = plx_arena_alloc(arena, size, 1);
    if (name)
        snprintf(name, size, "%s%s%s", field->name, field->categories ? " = " : "",
                 field->categories ? field->categories[k] : "");
    return name;
}

/* A given linear map cannot be undone, so its results are shown in place of the columns. */
static void take_results(plx_map *map, const plx_codebook *book, const char **names,
                         double *values) {
    for (size_t k = 0; k < book->width; k++) {
        char name[32];
        snprintf(name, sizeof name, "component %zu", k + 1);
        names[map->info.n_components++] = plx_copy_text(&map->owned, name);
        for (size_t j = 0; j < book->count; j++) *values++ = *plx_codebook_cell(book, j, k);
    }
}

static void take_components(plx_map *map, const plx_work *w, const char **names, double *values) {
    const plx_pipeline *pipeline = w->model->pipeline;
    const plx_projection *stage = pipeline->projection;
    const plx_codebook *book = &w->contest.layers.book;
    size_t n = pipeline->n_encoded;
    bool is_mapped = stage && stage->matrix;
    map->info.component_names = names, map->info.components = values;
    if (is_mapped && !stage->info.is_pca) {
        take_results(map, book, names, values);
        return;
    }
    float *rows = plx_arena_alloc(&map->owned, book->count, n * sizeof *rows);
    if (!rows) return;
    for (size_t j = 0; j < book->count; j++) {
        plx_codebook_get(book, j, w->contest.x);
        if (is_mapped)
            plx_pca_restore(stage, w->contest.x, rows + j * n);
        else
            memcpy(rows + j * n, w->contest.x, n * sizeof *rows);
    }
    for (const plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features;
         f++)
        for (size_t k = 0; k < f->width - f->flags_missing; k++) {
            names[map->info.n_components++] = component_name(&map->owned, f, k);
            for (size_t j = 0; j < book->count; j++) {
                double cell = rows[j * n + f->first + k];
                *values++ =
                    f->categories ? cell : f->center + (f->scale != 0 ? cell / f->scale : 0);
            }
        }
}

static plx_status fill(plx_map *map, plx_work *w, const plx_data *data, plx_error *err) {
    const plx_pipeline *pipeline = w->model->pipeline;
    const plx_model_array *means = plx_model_find_array(w->model, "targets");
    plx_grid grid = plx_grid_of(w->p);
    size_t n = grid.width * grid.height,
           n_planes = plx_max(pipeline->n_inputs, pipeline->n_encoded);
    double *x =
        plx_arena_alloc(&map->owned, n * (5 + n_planes) + pipeline->n_outputs + 1, sizeof *x);
    const char **names = plx_arena_alloc(&map->owned, n_planes, sizeof *names);
    if (map->owned.failed) return plx_fail_memory(err);
    double *y = x + n, *u = y + n, *hits = u + n, *targets = hits + n;
    double *answers = targets + n * (1 + n_planes);
    PLX_TRY(plx_work_reserve(w, pipeline->n_inputs, err));
    map->info =
        (plx_map_info){grid.width, grid.height, grid.is_hexagonal,
                       grid.wraps, x,           y,
                       u,          hits,        .targets = pipeline->n_outputs ? targets : NULL};
    for (size_t j = 0; j < n; j++) {
        size_t row = j / grid.width;
        x[j] = (double)(j % grid.width) + plx_grid_shift(grid, row),
        y[j] = (double)row * plx_grid_pitch(grid);
        u[j] = mean_distance_around(w, grid, j);
        hits[j] = data ? 0 : w->contest.layers.biases.at[j];
        if (pipeline->n_outputs)
            plx_answer_outputs(w->model, means->values.at + j * pipeline->n_outputs, answers);
        targets[j] = answers[0];
    }
    take_components(map, w, names, targets + n);
    if (map->owned.failed) return plx_fail_memory(err);
    if (!data) return PLX_OK;
    PLX_TRY(plx_work_bind(w, data, false, err));
    PLX_TRY(plx_work_sample(w, err));
    return plx_som_survey(w, &(plx_survey){.hits = hits}, err);
}

plx_status plx_map_create(plx_map **out, const plx_model *model, const plx_data *data,
                          plx_error *err) {
    plx_work work = {0};
    *out = NULL;
    if (model->kind != &plx_som_kind)
        return plx_fail(err, PLX_ERR_ARGUMENT, "the model is of the kind %s, not a map",
                        model->kind->entry.name);
    if (model->awaits_scaling)
        return plx_fail(err, PLX_ERR_ARGUMENT, "this som has not been trained yet");
    plx_map *map = plx_calloc(1, sizeof *map);
    plx_status status = map ? plx_work_open(&work, model, NULL, 1, err) : plx_fail_memory(err);
    if (status == PLX_OK) status = fill(map, &work, data, err);
    plx_work_close(&work);
    if (status == PLX_OK)
        *out = map;
    else
        plx_map_destroy(map);
    return status;
}

void plx_map_destroy(plx_map *map) {
    if (map) plx_arena_free(&map->owned);
    free(map);
}

const plx_map_info *plx_map_describe(const plx_map *map) { return &map->info; }
