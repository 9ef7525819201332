/* Seeded random simulations, for comparing devices. */
#ifndef TESTS_SUPPORT_SIMULATIONS_H
#define TESTS_SUPPORT_SIMULATIONS_H

#include "support/check.h"

/* Units of mixed functions and roles, with sites, bundles, a hub, link functions, inputs and
 * clamps. Every third seed has callbacks too. */
plx_simulation *random_simulation(uint64_t seed, size_t n_units, const char *device,
                                  int64_t threads);
void define_test_callbacks(plx_simulation *sim);

/* In every unit's quantities and every link's data. */
void assert_same_state(plx_simulation *got, plx_simulation *want, double tolerance);

#endif
