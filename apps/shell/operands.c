/* From words to numbers and units. */
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "shell/shell.h"

const char *const roles[] = {"hidden", "input", "output", "dual", "constant", NULL};
const char *const quantities[] = {"potential", "output", "input", "state", "clamped", "data", NULL};

bool refuse(shell *sh, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sh->err.message, sizeof sh->err.message, format, arguments);
    va_end(arguments);
    return false;
}

bool take_number(shell *sh, const char *text, double *number) {
    return !text || (read_number(text, number) && isfinite((float)*number)) ||
           refuse(sh, "expected a number, not \"%.80s\"", text);
}

bool take_float(shell *sh, const char *text, float *number) {
    double wide = *number;
    if (!take_number(sh, text, &wide)) return false;
    *number = (float)wide;
    return true;
}

bool take_whole(shell *sh, const char *text, uint64_t most, uint64_t *number) {
    return !text || (!parse_whole((char *)text, number) && *number <= most) ||
           refuse(sh, "expected a whole number up to %" PRIu64 ", not \"%.80s\"", most, text);
}

bool take_word(shell *sh, const char *text, const char *const *words, int *place) {
    if (!text || (*place = place_of_word(text, words)) >= 0) return true;
    char choices[200] = "";
    for (const char *const *word = words; *word; word++)
        snprintf(strchr(choices, 0), sizeof choices - strlen(choices), "%s%s",
                 word == words ? ""
                 : word[1]     ? ", "
                               : " or ",
                 *word);
    return refuse(sh, "expected %s, not \"%.80s\"", choices, text);
}

bool pick(shell *sh, const char *text, int which) {
    selection *s = &sh->picked[which];
    const plx_unit *units;
    if (plx_simulation_select(sh->sim, text ? text : "all", &units, &s->count, &sh->err) != PLX_OK)
        return false;
    free(s->units);
    if (!(s->units = calloc(s->count + 1, sizeof *units))) return refuse(sh, "out of memory");
    memcpy(s->units, units, s->count * sizeof *units);
    return true;
}

bool holds(selection s, plx_unit unit) {
    size_t low = 0, high = s.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (s.units[middle] == unit) return true;
        if (s.units[middle] < unit)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

plx_unit_spec unit_spec(shell *sh, plx_unit unit) {
    plx_unit_spec spec = {.struct_size = sizeof spec};
    plx_net_get_unit(net_of(sh), unit, &spec, NULL);
    return spec;
}

plx_link_info link_info(shell *sh, plx_link link) {
    plx_link_info info = {.struct_size = sizeof info};
    plx_net_get_link(net_of(sh), link, &info, NULL);
    return info;
}

size_t width_of(shell *sh, selection s) {
    size_t width = 1;
    while (width < s.count && unit_spec(sh, s.units[width]).y == unit_spec(sh, s.units[0]).y)
        width++;
    return s.count % width ? s.count : width;
}
