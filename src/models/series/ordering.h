/* A table's rows, one sequence after another. A *place* is an index into `rows`. */
#ifndef PLX_MODELS_SERIES_ORDERING_H
#define PLX_MODELS_SERIES_ORDERING_H

#include "models/series/calendar.h"

#define PLX_NO_ROW UINT32_MAX

typedef struct plx_sequences {
    uint32_t *rows;   /* PLX_NO_ROW for a missing date; no sequence starts or ends with one */
    uint32_t *starts; /* each sequence's first place, and then n_places */
    double *times;    /* by place; NULL without dates. A gap's follow from the calendar */
    double *offsets;  /* by place, of those times from UTC; NULL if they name no zone */
    size_t n_places, count, longest;
    size_t column;   /* that tells them apart, or PLX_NO_COLUMN */
    bool was_sorted; /* the table's own order was not that of time */
} plx_sequences;

typedef struct plx_ordering_rules {
    const char *sequence; /* the column's name, or NULL */
    plx_calendar calendar;
    size_t longest_gap, season; /* a longer gap loses whole seasons */
    bool needs_single_times;    /* two rows of a sequence for one time are an error */
} plx_ordering_rules;

plx_status plx_sequences_find(plx_sequences *all, const plx_data *data,
                              const plx_ordering_rules *rules, plx_arena *arena, plx_error *err);

/* Takes the column that `options` names, or else picks one, and measures its steps. */
struct plx_model_options;
plx_status plx_calendar_find(plx_calendar *calendar, const plx_data *data,
                             const struct plx_model_options *options, plx_error *err);
/* The name of the one column of a list, or NULL for an empty list. */
plx_status plx_find_one_column(const plx_data *data, const char *list, const char *use,
                               const char **name, plx_error *err);

#endif
