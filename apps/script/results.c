/* saveResult */
#include <stdlib.h>
#include <string.h>

#include "cli/guard.h"
#include "script/functions.h"
#include "script/sets.h"

static void number_records(const pattern_set *set, const plx_snns_results *results,
                           uint32_t *patterns, uint32_t *subpatterns) {
    const size_t *first_rows = set->table.first_rows;
    for (size_t place = results->first_pattern - 1; place < results->last_pattern; place++)
        for (size_t k = 0; k < first_rows[place + 1] - first_rows[place]; k++) {
            *patterns++ = (uint32_t)plx_snns_set_pick(set->data, place) + 1;
            *subpatterns++ = (uint32_t)k + 1;
        }
}

static bool write_results(machine *m, plx_snns_results *results, const float *inputs,
                          const char *path, bool appends) {
    uint32_t *numbers = calloc(results->count, 2 * sizeof *numbers);
    float *outputs = calloc(results->count * results->n_outputs + 1, sizeof *outputs);
    bool ok = (numbers && outputs) || fail_memory(&m->problem);
    if (ok) {
        number_records(m->set, results, numbers, numbers + results->count);
        results->patterns = numbers, results->subpatterns = numbers + results->count;
        results->outputs = outputs;
        ok = update_net(m, inputs, results->count, outputs) &&
             guard_output(path, NULL, &m->problem.err) == PLX_OK &&
             plx_snns_results_save(results, path, appends, &m->problem.err) == PLX_OK;
    }
    free(numbers);
    free(outputs);
    return ok;
}

bool run_save_result(machine *m, const call *args) {
    bool has_inputs = number_or(args, 3, true) != 0, has_targets = number_or(args, 4, false) != 0;
    const char *path = args->at[0].text, *mode = args->count > 5 ? args->at[5].text : "create";
    bool appends = strcmp(mode, "append") == 0;
    if (!appends && strcmp(mode, "create") != 0)
        return fail(&m->problem, "the mode must be \"create\" or \"append\", not \"%.80s\"", mode);
    const pattern_table *t = table_for_net(m, has_targets);
    size_t first, last;
    if (!t ||
        !whole_argument(m, number_or(args, 1, 1), "the first pattern", 1, t->n_places, &first) ||
        !whole_argument(m, number_or(args, 2, (double)t->n_places), "the last pattern", first,
                        t->n_places, &last))
        return false;
    size_t row = t->first_rows[first - 1];
    const float *inputs = t->inputs + row * t->n_inputs;
    plx_snns_results results = {.struct_size = sizeof results,
                                .count = t->first_rows[last] - row,
                                .n_inputs = t->n_inputs,
                                .n_outputs = plx_net_output_count(m->net),
                                .first_pattern = first,
                                .last_pattern = last,
                                .inputs = has_inputs ? inputs : NULL,
                                .targets = has_targets ? t->targets + row * t->n_outputs : NULL};
    if (!write_results(m, &results, inputs, path, appends)) return false;
    announce(m, "Saved the results as %s", path);
    return true;
}
