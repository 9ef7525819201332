/* One column of a model, and the one way from a raw cell to its inputs:
 *
 *     cell --plx_read_number, plx_read_text--> value --plx_encode_value--> units
 *
 * A value is a number, or the place of a category, or NaN for a missing value. None of these calls
 * allocates. */
#ifndef PLX_DATA_FIELDS_H
#define PLX_DATA_FIELDS_H

#include <math.h>
#include <string.h>

#include "data/cycles.h"
#include "data/notation.h"
#include "plexa/data.h"

#define PLX_UNSEEN (-1.0)    /* the value of a category that the field lacks */
#define PLX_AMBIGUOUS (-2.0) /* and of a number that two of them spell, as 3.1 and 3.10 do */

enum { PLX_MAX_KNOTS = 33 };

typedef struct plx_knot {
    double value, rank;
} plx_knot;

/* The `width` neighbouring units from `first` on stand for the column.
 *
 * A number x gives (float)((x - center) * scale), in double; a missing one is taken to be `fill`.
 * A category gives 1 at its own unit and 0 at the others; an unseen or missing one gives all 0.
 * If it is squashed, that z becomes z / sqrt(1 + (z / 3)^2); a rank follows in a second unit.
 * A date is such a number, and its cycles follow.
 * With flags_missing one more unit follows, which is 1 for a missing value and otherwise 0. */
typedef struct plx_field {
    const char *name;
    size_t column; /* its place in the table that the pipeline was made from */
    size_t first, width;
    double center, scale, fill;
    double min, max, deviation; /* of an input in that table; all 0 if they were not measured */
    const char **categories;    /* sorted, numbers by value; NULL for a number */
    size_t n_categories;
    const uint32_t *units; /* each category's, where some share one; else NULL */
    size_t n_units;        /* of the categories */
    plx_knot *knots;       /* rising; the rank is linear between them, and flat beyond */
    size_t n_knots;
    bool is_squashed, has_rank;
    bool is_partial; /* training had more categories, too rare to list: an unseen one is no news */
    bool is_date;
    unsigned cycles;
    plx_date_order date_order; /* DETECT if the training table did not need one */
    plx_zone zone;
    bool is_clipped; /* the model cuts its encoded value to 0..1; not stored */
    bool flags_missing;
    bool is_integer; /* its one unit is plx_encode_integer, whatever else it has */
    /* The category that a missing value counts as, or NULL. pandas reads NA and None as missing. */
    const char *missing_category;
    const struct plx_category_index *index;
} plx_field;

/* Prepares the look-up of a field's categories. The arena remembers a lack of memory. */
void plx_field_index(plx_field *field, plx_arena *arena);

double plx_category_of_number(const plx_field *field, double number);

static inline double plx_read_number(const plx_notation *notation, const plx_field *field,
                                     double number) {
    if (plx_is_mark_value(notation, number)) number = NAN;
    return field->categories ? plx_category_of_number(field, number) : number;
}

/* NULL is missing. A category matches exactly; or else after Unicode normalization, in another
 * case, as a truth value or as a number. False if a number is needed and the text is none. */
bool plx_read_text(const plx_notation *notation, const plx_field *field, const char *text,
                   char point, double *value);

static inline float plx_encode_number(const plx_field *field, double value) {
    return (float)(((isnan(value) ? field->fill : value) - field->center) * field->scale);
}

double plx_rank_of(const plx_field *field, double value);
/* The units of a squashed number or a date. */
void plx_encode_squashed(const plx_field *field, double value, float *units);

/* The cell of an int8 model's row: round((x - center) * scale) within +-2^24, for a date rounded
 * down; a category's unit, or -1; and -2^31 for a missing one. */
float plx_encode_integer(const plx_field *field, double value);

/* The input that has the phase of a date's i-th cycle. */
static inline size_t plx_phase_unit(const plx_field *field, size_t i) {
    return field->first + field->has_rank + (i + 1) * PLX_UNITS_A_CYCLE;
}

static inline size_t plx_unit_of_category(const plx_field *field, size_t place) {
    return field->units ? field->units[place] : place;
}

/* Writes units[first] to units[first + width - 1]. */
static inline void plx_encode_value(const plx_field *field, double value, float *units) {
    units += field->first;
    if (field->is_integer) {
        *units = plx_encode_integer(field, value);
        return;
    }
    if (field->categories) {
        memset(units, 0, field->n_units * sizeof *units);
        if (value >= 0) units[plx_unit_of_category(field, (size_t)value)] = 1;
    } else if (field->is_squashed) {
        plx_encode_squashed(field, value, units);
    } else {
        units[0] = plx_encode_number(field, value);
    }
    if (field->flags_missing) units[field->width - 1] = isnan(value) ? 1 : 0;
}

/* What sets one of a field's units apart, to follow the field's name: " = " and a category, or
 * " is missing" and "", and so on. */
typedef struct plx_unit_name {
    const char *link, *category;
} plx_unit_name;

plx_unit_name plx_name_unit(const plx_field *field, size_t within);

/* Lists the places of the units that are not 0, and counts them. */
static inline size_t plx_list_ones(const float *units, size_t count, uint32_t *places) {
    static const float zeros[64];
    size_t n_ones = 0;
    for (size_t first = 0, end; first < count; first = end) {
        end = plx_min(first + PLX_COUNT_OF(zeros), count);
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a -0 only takes the long way */
        if (end - first == PLX_COUNT_OF(zeros) && memcmp(units + first, zeros, sizeof zeros) == 0)
            continue;
        for (size_t i = first; i < end; i++)
            if (units[i] != 0) places[n_ones++] = (uint32_t)i;
    }
    return n_ones;
}

#define PLX_CLIP_SLACK 1e-4f /* for the rounding of the scaling */

static inline bool plx_is_clipped(const plx_field *field, double value) {
    return field->is_clipped &&
           fabsf(plx_encode_number(field, value) - 0.5f) > 0.5f + PLX_CLIP_SLACK;
}

/* More than three standard deviations beyond the training table's range. */
static inline bool plx_is_out_of_range(const plx_field *field, double value) {
    double margin = 3 * field->deviation;
    return margin > 0 && (value < field->min - margin || value > field->max + margin);
}

#endif
