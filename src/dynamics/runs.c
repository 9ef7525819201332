#include "dynamics/runs.h"

#include <string.h>

#include "core/memory.h"
#include "graph/net.h"

bool plx_runs_append(plx_runs *runs, size_t first, size_t end) {
    if (first >= end) return true;
    if (!runs->count || runs->edges[runs->count - 1] != first) {
        if (!plx_reserve(&runs->edges, &runs->capacity, runs->count + 2)) return false;
        runs->edges[runs->count] = (plx_unit)first, runs->count += 2;
    }
    runs->edges[runs->count - 1] = (plx_unit)end;
    return true;
}

static plx_unit edge_at(const plx_runs *runs, size_t i) {
    return i < runs->count ? runs->edges[i] : PLX_NO_UNIT;
}

/* Past an odd number of a set's edges, one is inside it. */
bool plx_runs_combine(plx_runs *a, const plx_runs *b, plx_combination how) {
    plx_runs result = {0};
    if (!plx_reserve(&result.edges, &result.capacity, a->count + b->count + 1)) return false;
    for (size_t i = 0, j = 0; i < a->count || j < b->count;) {
        plx_unit edge = (plx_unit)plx_min(edge_at(a, i), edge_at(b, j));
        i += edge_at(a, i) == edge, j += edge_at(b, j) == edge;
        size_t is_inside = (size_t)how >> (i % 2 + 2 * (j % 2)) & 1;
        if (is_inside != result.count % 2) result.edges[result.count++] = edge;
    }
    free(a->edges);
    *a = result;
    return true;
}

static bool index_unit(plx_name_index *index, const char *name, size_t unit) {
    if (!plx_reserve(&index->units, &index->capacity, index->n_names + 1)) return false;
    uint32_t word = plx_dictionary_add(&index->names, name, strlen(name));
    if (word == PLX_NO_WORD) return false;
    if (word == index->n_names) index->units[index->n_names++] = (plx_runs){0};
    return plx_runs_append(&index->units[word], unit, unit + 1);
}

bool plx_name_index_follow(plx_name_index *index, const plx_net *net) {
    if (index->naming_version != net->naming_version) plx_name_index_free(index);
    index->naming_version = net->naming_version;
    for (; index->n_units < net->n_units; index->n_units++) {
        const char *name = net->units[index->n_units].name;
        if (name && !index_unit(index, name, index->n_units)) return false;
    }
    return true;
}

const plx_runs *plx_name_index_find(const plx_name_index *index, const char *name, size_t length) {
    uint32_t word = plx_dictionary_find(&index->names, name, length);
    return word == PLX_NO_WORD ? NULL : &index->units[word];
}

void plx_name_index_free(plx_name_index *index) {
    for (size_t i = 0; i < index->n_names; i++) free(index->units[i].edges);
    free(index->units);
    plx_dictionary_free(&index->names);
    *index = (plx_name_index){0};
}
