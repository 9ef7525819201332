/* The table of learning-rate schedules. Time is counted in epochs since the optimizer's first step.
 */
#ifndef PLX_TRAIN_SCHEDULES_H
#define PLX_TRAIN_SCHEDULES_H

#include "plexa/catalog.h"

/* S(name, help, the default period for a run of this many `epochs`, the rate's factor). The factor
 * may use the time t, the settings' period and factor, and the `plateaus` met so far. */
// clang-format off
#define PLX_SCHEDULE_TABLE(S) \
    S(cosine, "falls to 0 along half a cosine in schedule-epochs, and then starts again", \
      epochs, (1 + cos(M_PI * fmod(t / period, 1))) / 2) \
    S(step, "is multiplied by schedule-factor after every schedule-epochs", \
      ceil(epochs / 3), pow(factor, floor(t / period))) \
    S(plateau, "is multiplied by schedule-factor after more than schedule-epochs without progress", \
      10, pow(factor, plateaus))
// clang-format on

#define S(name, help, usual_period, formula) PLX_SCHEDULE_##name,
typedef enum plx_schedule_kind { PLX_SCHEDULE_constant, PLX_SCHEDULE_TABLE(S) } plx_schedule_kind;
#undef S

typedef struct plx_rate_schedule {
    plx_schedule_kind kind;
    double warmup, period, factor;
} plx_rate_schedule;

/* What the plateau schedule remembers, in the last scalars of a checkpoint. It starts zeroed. */
enum { PLX_PLATEAU_BEST = 8, PLX_PLATEAU_WAIT, PLX_PLATEAU_COUNT };

const plx_entry *plx_schedule_entry(size_t index);

double plx_schedule_period(plx_schedule_kind kind, double epochs);
/* For the step that starts at time t, and takes `length`. */
double plx_schedule_factor(const plx_rate_schedule *schedule, double t, double length,
                           const double *scalars);
void plx_schedule_end_epoch(const plx_rate_schedule *schedule, double loss, double *scalars);

#endif
