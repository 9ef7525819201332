#include "train/schedules.h"

#include <math.h>

#include "core/memory.h"

const plx_entry *plx_schedule_entry(size_t index) {
#define S(title, text, usual_period, formula) {.name = #title, .help = "the learning rate " text},
    static const plx_entry entries[] = {
        {.name = "constant", .help = "the learning rate stays as it is"}, PLX_SCHEDULE_TABLE(S)};
#undef S
    return index < PLX_COUNT_OF(entries) ? &entries[index] : NULL;
}

double plx_schedule_period(plx_schedule_kind kind, double epochs) {
#define S(name, help, usual_period, formula) kind == PLX_SCHEDULE_##name ? (usual_period):
    return PLX_SCHEDULE_TABLE(S) 0;
#undef S
}

double plx_schedule_factor(const plx_rate_schedule *schedule, double t, double length,
                           const double *scalars) {
    double period = schedule->period, factor = schedule->factor;
    double plateaus = scalars[PLX_PLATEAU_COUNT];
    double warmth = t + length < schedule->warmup ? (t + length) / schedule->warmup : 1;
#define S(name, help, usual_period, formula) schedule->kind == PLX_SCHEDULE_##name ? (formula):
    return warmth * (period > 0 ? PLX_SCHEDULE_TABLE(S) 1 : 1);
#undef S
}

/* The wait counts from 1, so that 0 can mean that there is no best loss yet. */
void plx_schedule_end_epoch(const plx_rate_schedule *schedule, double loss, double *scalars) {
    if (schedule->kind != PLX_SCHEDULE_plateau) return;
    double *best = &scalars[PLX_PLATEAU_BEST], *wait = &scalars[PLX_PLATEAU_WAIT];
    if (!*wait || loss < *best - 1e-4 * fabs(*best)) {
        *best = loss;
        *wait = 1;
    } else if (++*wait > schedule->period + 1) {
        scalars[PLX_PLATEAU_COUNT]++;
        *wait = 1;
    }
}
