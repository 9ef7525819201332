/* A date as inputs. Its value is Unix seconds, which as a number give the trend. Then each cycle
 * that varied in training has three units. */
#ifndef PLX_DATA_CYCLES_H
#define PLX_DATA_CYCLES_H

#include <stdbool.h>
#include <stddef.h>

enum { PLX_N_CYCLES = 3, PLX_UNITS_A_CYCLE = 3 };

/* With p the fraction of (floor(seconds / step) step + offset) / period, the units are
 * sqrt(2) sin(2 pi p), sqrt(2) cos(2 pi p), and the phase sqrt(12) (p - 1/2): each of variance 1.
 */
typedef struct plx_cycle {
    const char *name;
    double period, step, offset;
    double min_span; /* of the training dates, below which the trend tells as much */
    const char *unit_names[PLX_UNITS_A_CYCLE];
} plx_cycle;

extern const plx_cycle plx_cycles[PLX_N_CYCLES];

/* A set of cycles has bit i for plx_cycles[i]. */
static inline size_t plx_count_cycles(unsigned cycles) {
    return (size_t)__builtin_popcount(cycles);
}

/* Those that vary among these times, of which NaN is missing. False if all times are equal. */
bool plx_find_cycles(const double *seconds, size_t count, unsigned *cycles);
/* NaN gives all 0. */
void plx_encode_cycles(unsigned cycles, double seconds, float *units);
const char *plx_name_cycle_unit(unsigned cycles, size_t unit);

#endif
