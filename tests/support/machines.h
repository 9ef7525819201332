/* A device's Gibbs sampling against the plain loops. */
#ifndef TESTS_SUPPORT_MACHINES_H
#define TESTS_SUPPORT_MACHINES_H

#include "support/check.h"

/* The case's number picks the sigmoid, the kind of units and data, momentum, clamps and peers. */
void assert_machines_agree(const char *device, size_t n_visible, size_t n_hidden, size_t n_rows,
                           unsigned number);

#endif
