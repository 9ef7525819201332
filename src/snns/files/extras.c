#include "snns/files/extras.h"

#include <stdio.h>

const char *const plx_snns_groupings[PLX_SNNS_N_GROUPINGS] = {"subnet", "layer"};

const plx_snns_kind plx_snns_kinds[PLX_SNNS_N_KINDS] = {
    {"i", PLX_INPUT, false},  {"o", PLX_OUTPUT, false},  {"h", PLX_HIDDEN, false},
    {"d", PLX_DUAL, false},   {"s", PLX_CONSTANT, true}, {"si", PLX_INPUT, true},
    {"so", PLX_OUTPUT, true}, {"sh", PLX_HIDDEN, true},  {"sd", PLX_DUAL, true}};

static bool take_numbers(plx_span word, int32_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) {
        int64_t number;
        if (!plx_take_phrase(&word, i ? "," : "=") ||
            !plx_take_integer(&word, INT32_MIN, INT32_MAX, &number))
            return false;
        numbers[i] = (int32_t)number;
    }
    return true;
}

plx_snns_note plx_snns_get_note(const plx_unit_record *unit) {
    plx_snns_note note = {0};
    plx_span rest = plx_span_of(unit->note ? unit->note : "");
    for (plx_span word; !plx_span_empty(word = plx_take_until(&rest, ""));) {
        if (plx_is_phrase(word, "falling"))
            note.falling = true;
        else if (plx_take_phrase(&word, "type="))
            note.type = word;
        else if (plx_take_phrase(&word, "delay"))
            note.has_delay = take_numbers(word, note.delay, PLX_SNNS_DELAY_NUMBERS);
        else
            for (size_t g = 0; g < PLX_SNNS_N_GROUPINGS; g++)
                if (plx_take_phrase(&word, plx_snns_groupings[g]))
                    note.has_group[g] = take_numbers(word, &note.groups[g], 1);
    }
    return note;
}

plx_status plx_snns_set_note(plx_unit_record *unit, const plx_snns_note *note, plx_error *err) {
    char words[160] = "", *end = words, *text = NULL;
    const int32_t *delay = note->delay;
    for (size_t g = 0; g < PLX_SNNS_N_GROUPINGS; g++)
        if (note->has_group[g])
            end += sprintf(end, " %s=%d", plx_snns_groupings[g], note->groups[g]);
    if (note->has_delay)
        end +=
            sprintf(end, " delay=%d,%d,%d,%d,%d", delay[0], delay[1], delay[2], delay[3], delay[4]);
    if (note->falling) sprintf(end, " falling");
    if (!plx_span_empty(note->type)) {
        if (asprintf(&text, "type=%.*s%s", (int)plx_span_length(note->type), note->type.at, words) <
            0)
            return plx_fail_memory(err);
    } else if (*words && !(text = strdup(words + 1))) {
        return plx_fail_memory(err);
    }
    free(unit->note);
    unit->note = text;
    return PLX_OK;
}

static int32_t integer_at(const json_t *object, const char *key) {
    return (int32_t)json_integer_value(json_object_get(object, key));
}

/* Not json_unpack, which allocates and so may fail. */
plx_snns_defaults plx_snns_get_defaults(json_t *tables) {
    const plx_snns_defaults at_start = {0, 0, 3, {0, 1}, "Act_Logistic", "Out_Identity"};
    const json_t *row = json_object_get(tables, "defaults");
    plx_snns_defaults own = {json_number_value(json_object_get(row, "act")),
                             json_number_value(json_object_get(row, "bias")),
                             integer_at(row, "kind"),
                             {integer_at(row, "subnet"), integer_at(row, "layer")},
                             json_string_value(json_object_get(row, "activation")),
                             json_string_value(json_object_get(row, "output"))};
    return own.kind >= 1 && own.kind <= PLX_SNNS_N_KINDS && own.activation && own.output &&
                   plx_is_snns_word(plx_span_of(own.activation)) &&
                   plx_is_snns_word(plx_span_of(own.output))
               ? own
               : at_start;
}

static void reverse(plx_in_link *links, size_t count) {
    for (size_t i = 0; i < count / 2; i++) {
        plx_in_link link = links[i];
        links[i] = links[count - 1 - i], links[count - 1 - i] = link;
    }
}

size_t plx_snns_list_links(plx_fan_in *index, plx_unit unit, bool reversed) {
    size_t count = plx_fan_in_list(index, unit), n_bundled = 0;
    while (n_bundled < count && index->list[n_bundled].address >= PLX_FIRST_BUNDLED) n_bundled++;
    if (plx_snns_get_note(&index->net->units[unit]).falling) reverse(index->list, n_bundled);
    if (reversed) reverse(index->list, count);
    return count;
}

plx_status plx_snns_find_twins(const plx_net *net, plx_unit *source, plx_unit *target,
                               plx_error *err) {
    plx_fan_in index;
    PLX_TRY(plx_fan_in_build(&index, net, err));
    size_t *last_port = plx_arena_alloc(&index.arena, net->n_units, sizeof *last_port);
    plx_status status = last_port ? PLX_OK : plx_fail_memory(err);
    *source = *target = PLX_NO_UNIT;
    for (plx_unit unit = 0; last_port && unit < net->n_units; unit++)
        for (size_t i = 0, count = plx_fan_in_list(&index, unit); i < count; i++) {
            plx_in_link link = index.list[i];
            size_t port = link.site ? net->n_units + link.site : unit + 1;
            if (last_port[link.source] == port) *source = link.source, *target = unit;
            last_port[link.source] = port;
        }
    plx_fan_in_free(&index);
    return status;
}
