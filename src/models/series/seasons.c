/* What a look at the targets tells: their seasons, and whether one scale suits them all. */
#include "models/series/series.h"

#define MAX_SEASON 2048

static double variance_at_lag(const double *x, size_t count, size_t lag, size_t first, double *n) {
    double sum = 0, squares = 0;
    *n = 0;
    for (size_t i = first; i < count; i++) {
        double change = x[i] - x[i - lag];
        if (isnan(change)) continue;
        sum += change;
        squares += change * change;
        ++*n;
    }
    return *n > 1 ? fmax(squares / *n - sum * sum / (*n * *n), 0) : 0;
}

/* With a season, a value is closer to the one a season ago than to those `offset` rows to either
 * side of that. Variances of changes see no trend, and for a random walk they lie on a line. The
 * result is 1 for a clear dip, 0 for none, and NaN if the series are too short to tell. */
static double test_dip(const plx_sequences *all, const double *x, size_t season, size_t offset) {
    double sum = 0, n_pairs = 0, n;
    for (size_t s = 0; s < all->count; s++) {
        const double *own = x + all->starts[s];
        size_t count = all->starts[s + 1] - all->starts[s], first = season + offset;
        double before = variance_at_lag(own, count, season - offset, first, &n);
        double after = variance_at_lag(own, count, season + offset, first, &n);
        double at = variance_at_lag(own, count, season, first, &n);
        double sides = 2 * offset + 1 >= season ? fmin(before, after) : (before + after) / 2;
        if (!(at + sides > 0) || 2 * n < (double)season) continue;
        sum += n * (sides - at) / (sides + at);
        n_pairs += n;
    }
    return n_pairs < 4 ? NAN : (double)(sum / n_pairs > 0.01 + 1.2 / sqrt(n_pairs));
}

static size_t list_candidates(const plx_calendar *calendar, size_t *seasons) {
    size_t months = plx_calendar_months(calendar), count = 0;
    double week = (7 - __builtin_popcount(calendar->closed_days)) * PLX_DAY;
    double spans[] = {3600, PLX_DAY, week, 52 * week};
    if (months && months < 12 && 12 % months == 0) seasons[count++] = 12 / months;
    if (months || calendar->is_plain || !(calendar->step > 0)) return count;
    for (size_t i = 0; i < PLX_COUNT_OF(spans); i++) {
        double rows = spans[i] / calendar->step;
        if (rows >= 2 && rows <= MAX_SEASON && rows == floor(rows)) seasons[count++] = (size_t)rows;
    }
    return count;
}

void plx_find_seasons(const plx_calendar *calendar, const plx_sequences *all, const double *x,
                      size_t seasons[2]) {
    size_t candidates[4];
    for (size_t i = 0, count = list_candidates(calendar, candidates); i < count; i++) {
        size_t season = candidates[i], unit = plx_max(seasons[0], 1);
        if (season <= unit || season % unit ||
            all->longest < (unit > 1 ? 5 * season / 2 : season + 2))
            continue;
        double sharp = test_dip(all, x, season, unit);
        double smooth = test_dip(all, x, season, plx_max(season / unit / 2, 1) * unit);
        bool is_usual = isnan(sharp) && plx_calendar_months(calendar);
        if (sharp == 1 || smooth == 1 || is_usual) seasons[seasons[0] > 0] = season;
    }
}

typedef struct moments {
    double count, mean, deviation;
} moments;

static moments moments_of(const double *x, size_t first, size_t end) {
    moments of = {0};
    for (size_t i = first; i < end; i++)
        if (!isnan(x[i])) of.mean += (x[i] - of.mean) / ++of.count;
    for (size_t i = first; i < end; i++)
        if (!isnan(x[i])) of.deviation += fabs(x[i] - of.mean) / of.count;
    return of;
}

/* Each quarter of each series must be like the whole. A doubtful table counts as unsteady, as a
 * local scale does little harm where it is not needed. */
bool plx_is_steady(const plx_sequences *all, const double *x) {
    moments whole = moments_of(x, 0, all->n_places);
    for (size_t s = 0; s < all->count; s++)
        for (size_t k = 0, count = all->starts[s + 1] - all->starts[s]; k < 4; k++) {
            moments part = moments_of(x + all->starts[s], count * k / 4, count * (k + 1) / 4);
            if (part.count &&
                !(fabs(part.mean - whole.mean) < 0.4 * whole.deviation &&
                  part.deviation > 0.6 * whole.deviation && part.deviation < 1.5 * whole.deviation))
                return false;
        }
    return true;
}
