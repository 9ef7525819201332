#include "data/findings.h"

#include <stdio.h>

#include "core/error.h"
#include "data/decimal.h"

/* Gives the finding if this is its first cell. */
static plx_finding *count_cell(plx_findings *findings, plx_finding_kind kind,
                               const plx_field *field) {
    plx_finding *found = findings->columns[kind], *end = found + findings->n_columns[kind];
    findings->has_any = true;
    while (found < end && found->field != field) found++;
    if (found < end) {
        found->count++;
    } else if (findings->n_columns[kind] == PLX_MAX_FINDINGS) {
        findings->n_others[kind]++;
    } else {
        findings->n_columns[kind]++;
        *found = (plx_finding){.field = field, .count = 1};
        return found;
    }
    return NULL;
}

static void quote_cell(plx_finding *found, const char *text, double number) {
    plx_decimal digits = plx_decimal_format(number);
    if (!text) text = isnan(number) ? "" : digits.text;
    snprintf(found->text, sizeof found->text, "%.*s", PLX_QUOTED(text));
}

void plx_findings_add(plx_findings *findings, plx_finding_kind kind, const plx_field *field,
                      const plx_data *data, size_t row, size_t column) {
    plx_finding *found = count_cell(findings, kind, field);
    if (!found) return;
    found->place = plx_table_place(data, row, column);
    quote_cell(found, plx_table_spelling(data, row, column), plx_table_cell(data, row, column));
}

void plx_findings_add_raw(plx_findings *findings, plx_finding_kind kind, const plx_field *field,
                          const char *text, double number) {
    plx_finding *found = count_cell(findings, kind, field);
    if (found) quote_cell(found, text, number);
}

static void tell(const plx_finding *found, plx_finding_kind kind, const plx_listener *listener) {
    const plx_field *field = found->field;
    const char *place = found->place.text, *colon = *place ? ": " : "";
    size_t count = found->count;
    const char *plural = count == 1 ? "" : "s", *have = count == 1 ? "has" : "have";
    switch (kind) {
    case PLX_FOUND_UNSEEN:
        plx_tell(listener, PLX_WARNING,
                 "%s%s\"%s\" was not seen in training; %zu cell%s of \"%.*s\" %s such an unseen "
                 "category",
                 place, colon, found->text, count, plural, PLX_QUOTED(field->name), have);
        break;
    case PLX_FOUND_OUT_OF_RANGE:
        plx_tell(listener, PLX_WARNING,
                 "%s%s%s is far outside the training range of \"%.*s\", %g to %g; %zu row%s %s "
                 "such a value, and may be predicted badly",
                 place, colon, found->text, PLX_QUOTED(field->name), field->min, field->max, count,
                 plural, have);
        break;
    case PLX_FOUND_CLIPPED:
        plx_tell(
            listener, PLX_WARNING,
            "%s%s%s is outside the model's range for \"%.*s\", %g to %g; clipped %zu such value%s",
            place, colon, found->text, PLX_QUOTED(field->name), field->center,
            field->center + 1 / field->scale, count, plural);
        break;
    case PLX_FOUND_FILLED:
        plx_tell(listener, PLX_WARNING,
                 "%s: filled in %zu missing value%s of \"%.*s\", which had none in training", place,
                 count, plural, PLX_QUOTED(field->name));
        break;
    case PLX_FOUND_DASH: plx_tell(listener, PLX_WARNING, "%s: " PLX_DASH_WARNING, place); break;
    case PLX_FOUND_NO_TARGET:
        plx_tell(listener, PLX_WARNING, "%s: the target is missing; left out %zu such row%s%s",
                 place, count, plural,
                 field->categories && strcmp(found->text, "NA") == 0
                     ? " (if NA is a class, name the column in --categorical)"
                     : "");
        break;
    default:
        plx_tell(listener, PLX_WARNING,
                 "%s: the target %s is an outlier, far from all others; %s %zu such row%s", place,
                 found->text, kind == PLX_FOUND_OUTLIER ? "left out" : "the scores include", count,
                 plural);
    }
}

void plx_findings_tell(plx_findings *findings, const plx_listener *listener) {
    static const char *const others[PLX_FINDING_KINDS] = {
        [PLX_FOUND_UNSEEN] = "have an unseen category",
        [PLX_FOUND_OUT_OF_RANGE] = "are far outside the training range",
        [PLX_FOUND_CLIPPED] = "were clipped",
        [PLX_FOUND_FILLED] = "were missing, and filled in",
        [PLX_FOUND_DASH] = "or more are dashes",
        [PLX_FOUND_NO_TARGET] = "are missing targets, whose rows were left out",
        [PLX_FOUND_OUTLIER] = "are outliers, whose rows were left out",
        [PLX_FOUND_SCORED_OUTLIER] = "are outliers"};
    findings->has_any = false;
    for (plx_finding_kind kind = 0; kind < PLX_FINDING_KINDS; kind++) {
        for (size_t i = 0; i < findings->n_columns[kind]; i++)
            tell(&findings->columns[kind][i], kind, listener);
        if (findings->n_others[kind])
            plx_tell(listener, PLX_WARNING, "%zu cells in further columns %s",
                     findings->n_others[kind], others[kind]);
        findings->n_columns[kind] = findings->n_others[kind] = 0;
    }
}
