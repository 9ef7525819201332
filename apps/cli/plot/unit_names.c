/* Names for a net's inputs and outputs, from the model's columns. */
#include <stdlib.h>
#include <string.h>

#include "cli/plot/plots.h"

/* A column's units are its labels in order, or its number, and then one for a missing value. Ranked
 * scaling pools labels and splits numbers, so there an input has only its column's name. */
static void name_part(unit_name *name, const plx_model_column *column, size_t part, bool is_input,
                      bool is_ranked) {
    char whole[sizeof name->text + 1];
    const char *label = column->labels && part < column->n_labels ? column->labels[part] : NULL;
    if (!is_input || is_ranked || (!label && !part))
        snprintf(whole, sizeof whole, "%s", label && !is_input ? label : column->name);
    else
        snprintf(whole, sizeof whole, "%s: %s", column->name, label ? label : "(missing)");
    size_t length = strnlen(whole, sizeof name->text - 1);
    while (length && (whole[length] & 0xc0) == 0x80) length--; /* within a character */
    memcpy(name->text, whole, length);
}

/* Only where the columns account for all such units, which a projection or a window undoes. */
static void name_role(const subject *s, const size_t *units, size_t count, bool is_input,
                      unit_name *names) {
    const plx_model_column *(*column_at)(const plx_model *, size_t) =
        is_input ? plx_model_input : plx_model_target;
    const plx_model_column *column;
    size_t total = 0;
    for (size_t i = 0; (column = column_at(s->model, i)); i++) total += column->n_units;
    if (total != count || (is_input && plx_model_projection(s->model))) return;
    for (size_t i = 0; (column = column_at(s->model, i)); i++)
        for (size_t part = 0; part < column->n_units && column->first_unit + part < count; part++) {
            unit_name *name = &names[units[column->first_unit + part]];
            if (!*name->text)
                name_part(name, column, part, is_input, s->info->scaling == PLX_SCALING_RANKED);
        }
}

unit_name *name_units(const subject *s, const plx_net *net) {
    size_t n = plx_net_unit_count(net), n_inputs = 0, n_outputs = 0;
    unit_name *names = allocate(n, sizeof *names);
    size_t *inputs = names ? allocate(2 * n, sizeof *inputs) : NULL;
    if (!inputs) return free(names), NULL;
    size_t *outputs = inputs + n;
    for (size_t u = 0; u < n; u++) {
        plx_unit_spec unit = {.struct_size = sizeof unit};
        plx_net_get_unit(net, (plx_unit)u, &unit, NULL);
        if (unit.name)
            name_part(&names[u], &(plx_model_column){.name = unit.name}, 0, false, false);
        if (unit.role == PLX_INPUT) inputs[n_inputs++] = u;
        if (unit.role == PLX_OUTPUT) outputs[n_outputs++] = u;
    }
    bool has_columns = !s->info->format || strcmp(s->info->format, "plexa") == 0;
    if (has_columns) name_role(s, inputs, n_inputs, true, names);
    if (has_columns) name_role(s, outputs, n_outputs, false, names);
    free(inputs);
    return names;
}
