/* The winner search against plain sums in double, on any device. */
#ifndef TESTS_SUPPORT_NEAREST_H
#define TESTS_SUPPORT_NEAREST_H

#include <stddef.h>

/* Seeded rows and prototypes around `offset`. The last prototype repeats the first, one row is that
 * prototype, and one has a gap. */
void check_search(const char *device, size_t n_units, size_t width, size_t count, float offset);

#endif
