/* The columns and rows of the table that a plot reads. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/plot/plots.h"

size_t column_named(const plx_data *data, const char *name) {
    for (int is_lax = 0; is_lax < 2; is_lax++)
        for (size_t c = 0; c < plx_data_column_count(data); c++)
            if ((is_lax ? strcasecmp : strcmp)(plx_data_column(data, c)->name, name) == 0) return c;
    return SIZE_MAX;
}

size_t column_for(const subject *s, bool is_target, size_t index) {
    const plx_model_column *column =
        (is_target ? plx_model_target : plx_model_input)(s->model, index);
    const char *name = column->one_hot ? column->one_hot[0] : column->name;
    size_t count = plx_data_column_count(s->data), n_own = 0, named = column_named(s->data, name);
    if (named != SIZE_MAX) return named;
    while (n_own < count && plx_data_column(s->data, count - 1 - n_own)->is_target) n_own++;
    size_t place = index + (!is_target ? 0 : n_own ? count - n_own : s->info->n_inputs);
    bool is_by_position = n_own ? count - n_own == s->info->n_inputs
                                : !strncmp(plx_data_column(s->data, 0)->name, "column", 6) ||
                                      !strncmp(name, is_target ? "output" : "input", 5);
    return is_by_position && place < count ? place : SIZE_MAX;
}

size_t row_step(const subject *s) { return plx_data_row_count(s->data) / MAX_POINTS + 1; }

static double setting_of(const subject *s, const char *name) {
    for (size_t i = 0; i < s->info->n_settings; i++)
        if (strcmp(s->info->settings[i].name, name) == 0) return s->info->settings[i].value;
    return NAN;
}

double horizon_of(const subject *s) { return setting_of(s, "horizon"); }

bool find_answered_rows(const subject *s, size_t *answered, size_t count) {
    bool forecasts = horizon_of(s) > 0;
    for (size_t i = 0; i < count; i++) answered[i] = forecasts ? SIZE_MAX : i * row_step(s);
    if (!forecasts) return true;
    size_t n_rows = plx_data_row_count(s->data), *next = allocate(n_rows, sizeof *next);
    plx_error err;
    if (!next) return false;
    plx_status status = plx_model_next_rows(s->model, s->data, next, &err);
    for (size_t i = 0; status == PLX_OK && i < count; i++) answered[i] = next[i * row_step(s)];
    free(next);
    return exit_status(status, &err) == EXIT_DONE;
}
