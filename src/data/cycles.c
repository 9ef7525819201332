#include "data/cycles.h"

#include <math.h>

#define DAY 86400.0
#define UNIT_NAMES(name)                                                                           \
    { ", " name " sine", ", " name " cosine", ", " name }

/* 1970-01-01 was a Thursday, so the offset puts a day's phase at its noon, in a week from Monday.
 */
const plx_cycle plx_cycles[PLX_N_CYCLES] = {
    {"season", 365.2425 * DAY, DAY, 0.5 * DAY, 330 * DAY, UNIT_NAMES("season")},
    {"weekday", 7 * DAY, DAY, 3.5 * DAY, 6 * DAY, UNIT_NAMES("weekday")},
    {"hour", DAY, 1, 0, 0, UNIT_NAMES("hour")}};

static double phase_of(const plx_cycle *cycle, double seconds) {
    double turns = (floor(seconds / cycle->step) * cycle->step + cycle->offset) / cycle->period;
    return turns - floor(turns);
}

/* The same day of each year drifts by a day or two, which is no season. */
static bool differ(const plx_cycle *cycle, double a, double b) {
    double apart = fabs(phase_of(cycle, a) - phase_of(cycle, b));
    return fmin(apart, 1 - apart) > 0.01;
}

bool plx_find_cycles(const double *seconds, size_t count, unsigned *cycles) {
    double min = INFINITY, max = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        min = fmin(min, seconds[i]);
        max = fmax(max, seconds[i]);
    }
    *cycles = 0;
    for (unsigned c = 0; c < PLX_N_CYCLES; c++)
        for (size_t i = 0; max - min >= plx_cycles[c].min_span && i < count; i++)
            if (!isnan(seconds[i]) && differ(&plx_cycles[c], seconds[i], min)) {
                *cycles |= 1u << c;
                break;
            }
    return max > min;
}

void plx_encode_cycles(unsigned cycles, double seconds, float *units) {
    bool is_known = isfinite(seconds);
    for (unsigned c = 0; c < PLX_N_CYCLES; c++) {
        if (!(cycles >> c & 1)) continue;
        double phase = phase_of(&plx_cycles[c], seconds);
        *units++ = is_known ? (float)(M_SQRT2 * sin(2 * M_PI * phase)) : 0;
        *units++ = is_known ? (float)(M_SQRT2 * cos(2 * M_PI * phase)) : 0;
        *units++ = is_known ? (float)(sqrt(12) * (phase - 0.5)) : 0;
    }
}

const char *plx_name_cycle_unit(unsigned cycles, size_t unit) {
    for (size_t skipped = 0; skipped < unit / PLX_UNITS_A_CYCLE; skipped++) cycles &= cycles - 1;
    return plx_cycles[__builtin_ctz(cycles)].unit_names[unit % PLX_UNITS_A_CYCLE];
}
