/* Gradients against finite differences, on any device. */
#ifndef TESTS_SUPPORT_GRADIENTS_H
#define TESTS_SUPPORT_GRADIENTS_H

#include "support/engine.h"

/* Along a direction that gives each weight a random share of its gradient, so that a wrong sign or
 * size anywhere changes the derivative. */
void assert_gradient(plx_net *net, plx_trainer_options options, const plx_patterns *patterns);

/* Product units, and sites of each function that has a derivative, between two plain layers. */
plx_net *net_with_products(uint64_t seed);

#endif
