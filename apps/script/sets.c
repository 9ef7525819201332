/* Loading, choosing and setting up pattern sets. */
#include "script/sets.h"

#include <stdlib.h>
#include <string.h>

#include "script/functions.h"

void choose_set(machine *m, pattern_set *set) {
    if (set) {
        free(set->table.place_order);
        set->table.place_order = NULL;
    }
    m->set = set;
    if (set && !set->data) return;
    m->variables[V_PAT] =
        integer_value(set ? (int64_t)plx_snns_set_describe(set->data)->n_patterns : 0);
}

void remove_set(machine *m, pattern_set *set) {
    pattern_set **place = &m->sets;
    while (*place != set) place = &(*place)->next;
    *place = set->next;
    if (m->set == set) m->set = m->sets;
    free_table(&set->table);
    plx_snns_set_destroy(set->data);
    free(set->name);
    free(set);
}

bool run_load_set(machine *m, const call *args) {
    plx_snns_set_options options = {.struct_size = sizeof options};
    if (m->net) {
        options.n_inputs = plx_net_input_count(m->net);
        options.n_outputs = plx_net_output_count(m->net);
    }
    pattern_set **end = &m->sets;
    while (*end) end = &(*end)->next;
    pattern_set *set = *end = calloc(1, sizeof *set);
    if (!set) return fail_memory(&m->problem);
    bool ok = ((set->name = strdup(args->at[0].text)) || fail_memory(&m->problem)) &&
              plx_snns_set_load(&set->data, set->name, &options, &m->problem.err) == PLX_OK;
    if (!ok) {
        remove_set(m, set);
        return false;
    }
    choose_set(m, set);
    announce(m, "Loaded the set %s: %.0f patterns", set->name, m->variables[V_PAT].number);
    return true;
}

static pattern_set *find_set(machine *m, const char *name) {
    pattern_set *set = m->sets;
    while (set && strcmp(set->name, name) != 0) set = set->next;
    if (!set) describe_problem(&m->problem, "no pattern set was loaded as \"%.200s\"", name);
    return set;
}

bool run_choose_set(machine *m, const call *args) {
    pattern_set *set = find_set(m, args->at[0].text);
    if (!set) return false;
    choose_set(m, set);
    announce(m, "The current set is %s", set->name);
    return true;
}

bool run_delete_set(machine *m, const call *args) {
    pattern_set *set = find_set(m, args->at[0].text);
    if (!set) return false;
    remove_set(m, set);
    choose_set(m, m->set);
    announce(m, "Deleted the set %s", args->at[0].text);
    return true;
}

bool run_set_windows(machine *m, const call *args) {
    if (args->count % 4)
        return fail(&m->problem, "setSubPattern needs four numbers for each dimension, not %zu",
                    args->count);
    for (size_t i = 0; i < args->count; i++)
        if (!whole_argument(m, args->at[i].number, "a window's size or step", 0, INT32_MAX,
                            &m->windows[i]))
            return false;
    m->n_window_dimensions = args->count / 4;
    for (pattern_set *set = m->sets; set; set = set->next) free_table(&set->table);
    return true;
}

bool run_set_remap(machine *m, const call *args) {
    double parameters[N_REMAP_PARAMETERS];
    for (size_t i = 0; i < N_REMAP_PARAMETERS; i++) parameters[i] = number_or(args, i + 1, 0);
    if (!need_set(m) || plx_snns_set_remap(m->set->data, args->at[0].text, parameters,
                                           N_REMAP_PARAMETERS, &m->problem.err) != PLX_OK)
        return false;
    free_table(&m->set->table);
    announce(m, "The remap function is %s", args->at[0].text);
    return true;
}

bool run_set_shares(machine *m, const call *args) {
    if (!need_set(m)) return false;
    size_t count = args->count - 1, n_classes = plx_snns_set_describe(m->set->data)->n_classes;
    if (n_classes && count > n_classes) {
        warn_of(m, "the set has only %zu classes; the other shares are ignored", n_classes);
        count = n_classes;
    }
    size_t *shares = calloc(count + 1, sizeof *shares);
    bool ok = shares || fail_memory(&m->problem);
    for (size_t i = 0; ok && i < count; i++)
        ok = whole_argument(m, args->at[i + 1].number, "a class's share", 0, INT32_MAX, &shares[i]);
    ok = ok && plx_snns_set_redistribute(m->set->data, args->at[0].number != 0, shares, count,
                                         &m->problem.err) == PLX_OK;
    free(shares);
    if (!ok) return false;
    free_table(&m->set->table);
    choose_set(m, m->set);
    announce(m, "The set now has %.0f patterns", m->variables[V_PAT].number);
    return true;
}
