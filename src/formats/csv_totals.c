/* A row is a total if chance would hardly make it one. The evidence is counted in bits. A column
 * that matches gives those that agree, and more the further its sum lies beyond its largest cell. A
 * column that holds neither the sum nor the mean takes some away. */
#include "formats/csv_totals.h"

#include <math.h>
#include <string.h>

#include "core/memory.h"

#define MEAN_TOLERANCE 0.1 /* a mean is often given to one or two digits */
#define TOLERANCE 3e-3     /* the cells may have been rounded after they were summed */

enum {
    NEEDED_BITS = 24,
    MAX_BITS = 12,
    MISMATCH_BITS = 3,
};
enum { ODD_BITS = 6, OUTERMOST_BITS = 9, LABEL_BITS = 16 };

bool plx_totals_start(plx_totals *totals, size_t width) {
    double *cells = plx_calloc(width, sizeof *cells * 2 * (PLX_TOTAL_LEVELS + 1));
    *totals = (plx_totals){.width = width};
    for (size_t i = 0; cells && i <= PLX_TOTAL_LEVELS; i++)
        *(i < PLX_TOTAL_LEVELS ? &totals->levels[i] : &totals->first) =
            (plx_row_sums){.sums = cells + 2 * i * width, .maxima = cells + (2 * i + 1) * width};
    return cells;
}

void plx_totals_free(plx_totals *totals) {
    free(totals->levels->sums);
    *totals = (plx_totals){0};
}

void plx_totals_copy(plx_totals *to, const plx_totals *from) {
    memcpy(to->levels->sums, from->levels->sums,
           to->width * sizeof(double) * 2 * (PLX_TOTAL_LEVELS + 1));
    for (size_t i = 0; i < PLX_TOTAL_LEVELS; i++) to->levels[i].n_rows = from->levels[i].n_rows;
    to->first.n_rows = from->first.n_rows;
    to->has_rows = from->has_rows;
}

void plx_totals_add(plx_totals *totals, const double *restrict row) {
    plx_row_sums *to = totals->has_rows ? totals->levels : &totals->first;
    double *restrict sums = to->sums, *restrict maxima = to->maxima;
    for (size_t c = 0; c < totals->width; c++) {
        double cell = row[c] == row[c] ? row[c] : 0, size = fabs(cell);
        sums[c] += cell;
        maxima[c] = size > maxima[c] ? size : maxima[c];
    }
    to->n_rows++;
    totals->has_rows = true;
}

static bool is_near(double claim, double sum) { return fabs(claim - sum) < TOLERANCE * fabs(sum); }

static bool is_near_mean(double claim, double mean) {
    return fabs(claim - mean) <= MEAN_TOLERANCE * fabs(mean);
}

bool plx_totals_may_match(const plx_totals *totals, const double *restrict row) {
    const plx_row_sums *levels = totals->levels;
    if (levels[1].n_rows || levels[2].n_rows) return true;
    for (size_t c = 0; c < totals->width; c++)
        if (is_near(row[c], levels->sums[c] + totals->first.sums[c])) return true;
    return false;
}

/* Without a label, a sum must stand out: in 1, 2, 3 and in 1, 1, 2, 4 the last is no total. */
static double column_bits(double claim, double sum, double max, size_t n_rows,
                          plx_total_signs signs) {
    double ratio = fabs(sum) / max;
    bool is_marked = signs.is_odd || signs.is_outermost;
    if (!signs.is_labelled && ratio < 2.5 && !(is_marked && n_rows >= 4 && ratio != 1)) return 0;
    double precision = fmax(fabs(claim - sum), claim == floor(claim));
    return fmin(log2(fabs(sum) / precision), MAX_BITS) + fmin(fmax(2 * ratio - 2, 0), MAX_BITS);
}

static bool sums_level(const plx_totals *totals, size_t level, const double *row,
                       plx_total_signs signs) {
    size_t n_rows = totals->first.n_rows, n_matches = 0, n_mismatches = 0;
    double bits = 0;
    for (size_t i = 0; i <= level; i++) n_rows += totals->levels[i].n_rows;
    for (size_t c = 0; n_rows && c < totals->width; c++) {
        double sum = totals->first.sums[c], max = totals->first.maxima[c];
        if (isnan(row[c])) continue;
        for (size_t i = 0; i <= level; i++) {
            sum += totals->levels[i].sums[c];
            max = fmax(max, totals->levels[i].maxima[c]);
        }
        if (is_near(row[c], sum)) {
            bits += column_bits(row[c], sum, max, n_rows, signs);
            n_matches++;
        } else if (row[c] != sum && !is_near_mean(row[c], sum / (double)n_rows)) {
            n_mismatches++;
        }
    }
    if (!n_matches) return false;
    if (signs.is_labelled && signs.is_outermost && n_rows > 1 && !n_mismatches) return true;
    bits += (signs.is_outermost ? OUTERMOST_BITS : ODD_BITS * signs.is_odd) +
            LABEL_BITS * signs.is_labelled;
    /* Beside the sums there may be rounded means and ratios, which a label makes likely. */
    if (signs.is_labelled && n_rows > 1) n_mismatches = plx_min(n_mismatches, 2);
    return bits - MISMATCH_BITS * (double)n_mismatches >= NEEDED_BITS;
}

static void merge(plx_row_sums *to, plx_row_sums *from, size_t width) {
    for (size_t c = 0; c < width; c++) {
        to->sums[c] += from->sums[c];
        to->maxima[c] = fmax(to->maxima[c], from->maxima[c]);
        from->sums[c] = from->maxima[c] = 0;
    }
    to->n_rows += from->n_rows;
    from->n_rows = 0;
}

bool plx_totals_match(plx_totals *totals, const double *row, plx_total_signs signs) {
    for (size_t level = 0; level < PLX_TOTAL_LEVELS; level++) {
        if ((level && !totals->levels[level].n_rows) || !sums_level(totals, level, row, signs))
            continue;
        merge(totals->levels, &totals->first, totals->width);
        for (size_t i = 0; i <= level && i + 1 < PLX_TOTAL_LEVELS; i++)
            merge(&totals->levels[i + 1], &totals->levels[i], totals->width);
        return true;
    }
    return false;
}

bool plx_totals_match_first(plx_totals *totals, const double *row, plx_total_signs signs) {
    for (size_t c = 0; c < totals->width; c++) totals->first.sums[c] = totals->first.maxima[c] = 0;
    totals->first.n_rows = 0;
    return sums_level(totals, 0, row, signs);
}
