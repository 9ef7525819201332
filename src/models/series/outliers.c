/* Wild values in a series. A spike may be real, so a forecast skips only those that are all nines.
 */
#include "models/series/series.h"

enum { RANGES_AWAY = 5 };

plx_status plx_blank_outliers(const plx_sequences *all, double *x, plx_error *err) {
    double *cells = plx_calloc(all->longest, sizeof *cells);
    if (!cells) return plx_fail_memory(err);
    for (size_t s = 0; s < all->count; s++) {
        size_t count = 0;
        for (size_t place = all->starts[s]; place < all->starts[s + 1]; place++)
            if (!isnan(x[place])) cells[count++] = x[place];
        plx_limits limits = plx_limits_among(cells, count);
        for (size_t place = all->starts[s]; place < all->starts[s + 1]; place++)
            if (x[place] < limits.low || x[place] > limits.high) x[place] = NAN;
    }
    free(cells);
    return PLX_OK;
}

static bool is_nines(double x) {
    double nines = x < 0 ? 99 : 999;
    while (nines < fabs(x) && nines < 1e14) nines = 10 * nines + 9;
    return nines == fabs(x);
}

plx_limits plx_unmarked_range(const double *x, size_t count, size_t stride) {
    plx_limits range = {INFINITY, -INFINITY};
    for (size_t i = 0; i < count; i++, x += stride) {
        if (isnan(*x) || is_nines(*x)) continue;
        if (*x < range.low) range.low = *x;
        if (*x > range.high) range.high = *x;
    }
    return range;
}

bool plx_is_mark_of_gap(double x, plx_limits usual) {
    double reach = RANGES_AWAY * (usual.high - usual.low);
    bool is_far = x > usual.high + reach || x < usual.low - reach || (x < 0 && usual.low >= 0);
    return reach > 0 && is_far && is_nines(x);
}
