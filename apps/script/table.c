/* Lays a pattern set out as rows, once, for all the passes that follow. */
#include <stdlib.h>

#include "script/sets.h"

/* 16 GB. A redistribution or small steps can make a table far larger than its file. */
#define MAX_VALUES 0x1p32

void free_table(pattern_table *table) {
    plx_patterns_destroy(table->patterns);
    free(table->inputs);
    free(table->targets);
    free(table->classes);
    free(table->first_rows);
    free(table->place_order);
    free(table->row_order);
    *table = (pattern_table){0};
}

static bool measure(machine *m, plx_snns_set *set, pattern_table *t) {
    plx_error *err = &m->problem.err;
    if ((m->n_window_dimensions &&
         plx_snns_set_windows(set, m->windows, m->n_window_dimensions, err) != PLX_OK) ||
        plx_snns_set_widths(set, &t->n_inputs, &t->n_outputs, err) != PLX_OK)
        return false;
    t->n_places = plx_snns_set_describe(set)->n_patterns;
    if (!(t->first_rows = calloc(t->n_places + 1, sizeof *t->first_rows)))
        return fail_memory(&m->problem);
    for (size_t place = 0; place < t->n_places; place++) {
        t->count += plx_snns_set_subpattern_count(set, plx_snns_set_pick(set, place));
        t->first_rows[place + 1] = t->count;
    }
    return (double)t->count * (double)(t->n_inputs + t->n_outputs) < MAX_VALUES ||
           fail(&m->problem, "the set's %zu subpatterns have %.0f values or more", t->count,
                MAX_VALUES);
}

static bool list_classes(machine *m, const plx_snns_set *set, pattern_table *t) {
    if (!plx_snns_set_describe(set)->n_classes) return true;
    if (!(t->classes = calloc(t->count + 1, sizeof *t->classes))) return fail_memory(&m->problem);
    for (size_t place = 0; place < t->n_places; place++)
        for (size_t row = t->first_rows[place]; row < t->first_rows[place + 1]; row++)
            t->classes[row] = (uint32_t)plx_snns_set_class(set, plx_snns_set_pick(set, place));
    return true;
}

static bool fill(machine *m, const plx_snns_set *set, pattern_table *t) {
    plx_error *err = &m->problem.err;
    t->inputs = calloc(t->count * t->n_inputs + 1, sizeof(float));
    t->targets = calloc(t->count * t->n_outputs + 1, sizeof(float));
    if (!t->inputs || !t->targets) return fail_memory(&m->problem);
    for (size_t place = 0; place < t->n_places; place++)
        for (size_t row = t->first_rows[place]; row < t->first_rows[place + 1]; row++)
            if (plx_snns_set_fetch(set, plx_snns_set_pick(set, place), row - t->first_rows[place],
                                   t->inputs + row * t->n_inputs, t->targets + row * t->n_outputs,
                                   err) != PLX_OK)
                return false;
    if (!list_classes(m, set, t)) return false;
    plx_patterns_spec spec = rows_of(t);
    spec.groups = t->classes;
    return !t->n_outputs || plx_patterns_create(&t->patterns, &spec, err) == PLX_OK;
}

static bool fits_net(machine *m, const pattern_table *t, bool needs_targets) {
    size_t n_inputs = plx_net_input_count(m->net), n_outputs = plx_net_output_count(m->net);
    if (needs_targets && !t->n_outputs)
        return fail(&m->problem, "the set %.200s has no teaching outputs", m->set->name);
    if (t->n_inputs == n_inputs && (t->n_outputs == n_outputs || !t->n_outputs)) return true;
    return fail(&m->problem,
                "the set %.200s has %zu inputs and %zu outputs, but the net has %zu and %zu",
                m->set->name, t->n_inputs, t->n_outputs, n_inputs, n_outputs);
}

bool need_set(machine *m) {
    return m->set || fail(&m->problem, "there are no patterns; call loadPattern first");
}

pattern_table *table_for_net(machine *m, bool needs_targets) {
    if (!need_net(m) || !need_set(m)) return NULL;
    pattern_table *t = &m->set->table;
    if (!t->inputs && !(measure(m, m->set->data, t) && fill(m, m->set->data, t))) {
        free_table(t);
        return NULL;
    }
    return fits_net(m, t, needs_targets) ? t : NULL;
}
