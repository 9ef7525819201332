/* Views of a whole model: its curve, map and recall. */
#include <math.h>
#include <string.h>

#include "workbench/session.h"

enum { MAX_POINTS = 600, MAX_PLANES = 48, MAX_SWEEPS = 30, MAX_RECALLED_UNITS = 2048 };

/* An epoch, a loss and a validation loss for each point; the first and the last are among them. */
plx_status view_curve(session *s, call *c, const json_t *request, json_t *view) {
    size_t total = s->run.n_points, count = total < MAX_POINTS ? total : MAX_POINTS;
    float *points = add_floats(c, view, "points", 3 * count);
    if (flag_in(request, "members")) put(view, "members", json_deep_copy(s->run.members));
    if (!points) return out_of_memory(&c->err);
    for (size_t i = 0; i < count; i++, points += 3) {
        size_t at = count > 1 ? i * (total - 1) / (count - 1) : 0;
        points[0] = (float)(at + 1);
        points[1] = s->run.curve[at].loss, points[2] = s->run.curve[at].validation_loss;
    }
    return PLX_OK;
}

static bool add_planes(call *c, json_t *view, const plx_map_info *info) {
    size_t count = info->width * info->height;
    json_t *planes = json_array();
    put(view, "planes", planes);
    put(view, "n_planes", json_integer((json_int_t)info->n_components));
    for (size_t k = 0; k < info->n_components && k < MAX_PLANES; k++) {
        json_t *plane = json_pack("{so}", "name", json_text(info->component_names[k]));
        float *values = add_floats(c, plane, "values", count);
        json_array_append_new(planes, plane);
        if (!values) return false;
        for (size_t i = 0; i < count; i++) values[i] = (float)info->components[k * count + i];
    }
    return true;
}

/* `cells` has each unit's x, y, distance to its neighbours, hits and label. */
plx_status view_map(session *s, call *c, const json_t *request, json_t *view) {
    plx_map *map;
    (void)request;
    TRY(plx_map_create(&map, s->model, s->table ? s->table->data : NULL, &c->err));
    const plx_map_info *info = plx_map_describe(map);
    size_t count = info->width * info->height;
    float *cells = add_floats(c, view, "cells", 5 * count);
    put(view, "hexagonal", json_boolean(info->is_hexagonal));
    for (size_t i = 0; cells && i < count; i++) {
        const double cell[] = {info->x[i], info->y[i], info->u_matrix[i], info->hits[i],
                               info->targets ? info->targets[i] : NAN};
        for (size_t k = 0; k < 5; k++) cells[5 * i + k] = (float)cell[k];
    }
    bool is_whole = cells && add_planes(c, view, info);
    plx_map_destroy(map);
    return is_whole ? PLX_OK : out_of_memory(&c->err);
}

static plx_status copy_memory(session *s, plx_hopfield **out, size_t n, plx_error *err) {
    const plx_net *net = plx_model_net(s->model);
    float *weights = calloc(n * n + n, sizeof *weights), *biases = weights ? weights + n * n : NULL;
    plx_link_info link = {.struct_size = sizeof link};
    plx_unit_spec unit = {.struct_size = sizeof unit};
    if (!weights) return out_of_memory(err);
    for (plx_link next = 0; (next = plx_net_next_link(net, next));)
        if (plx_net_get_link(net, next, &link, NULL) == PLX_OK)
            weights[link.source * n + link.target] = (float)link.weight;
    for (plx_unit u = 0; u < n; u++)
        if (plx_net_get_unit(net, u, &unit, NULL) == PLX_OK) biases[u] = unit.bias;
    plx_hopfield_spec spec = {sizeof spec, n, .weights = weights, .biases = biases};
    plx_status status = plx_hopfield_create(out, &spec, err);
    free(weights);
    return status;
}

/* The cue, then the state after each sweep that changes it, each with its energy. */
static plx_status sweep(call *c, json_t *sweeps, plx_hopfield *memory, float *state, size_t n) {
    plx_recall_options options = {sizeof options, .asynchronous = true, .steps = 1};
    for (; options.seed < MAX_SWEEPS; options.seed++) {
        json_t *entry =
            json_pack("{so}", "energy", json_finite(plx_hopfield_energy(memory, state)));
        float *kept = add_floats(c, entry, "state", n);
        json_array_append_new(sweeps, entry);
        if (!kept) return out_of_memory(&c->err);
        memcpy(kept, state, n * sizeof *state);
        TRY(plx_hopfield_recall(memory, state, 1, &options, NULL, &c->err));
        size_t same = 0;
        while (same < n && kept[same] == state[same]) same++;
        if (same == n) break;
    }
    return PLX_OK;
}

plx_status view_recall(session *s, call *c, const json_t *request, json_t *view) {
    const json_t *cue = json_object_get(request, "cue");
    size_t n = plx_net_unit_count(plx_model_net(s->model));
    float state[MAX_RECALLED_UNITS];
    plx_hopfield *memory;
    if (!n || n > MAX_RECALLED_UNITS || json_array_size(cue) != n)
        return refuse(&c->err, "a cue has a value for each unit, of which there are at most %d",
                      MAX_RECALLED_UNITS);
    for (size_t u = 0; u < n; u++)
        state[u] = json_number_value(json_array_get(cue, u)) > 0 ? 1 : -1;
    TRY(copy_memory(s, &memory, n, &c->err));
    json_t *sweeps = json_array();
    put(view, "sweeps", sweeps);
    plx_status status = sweep(c, sweeps, memory, state, n);
    plx_hopfield_destroy(memory);
    return status;
}
