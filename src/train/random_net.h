/* Seeded random nets that reach every kind of block, for checking one device against another. */
#ifndef PLX_TRAIN_RANDOM_NET_H
#define PLX_TRAIN_RANDOM_NET_H

#include "plexa/net.h"

/* Layers of ragged sizes and mixed smooth functions, wired densely, sparsely and by shortcuts, with
 * sites, constants, doubled and removed links, and frozen units and links. */
plx_status plx_random_net(plx_net **out, uint64_t seed, plx_error *err);

/* A small net with one activation, by its row in the table, beside each site and output function.
 */
plx_status plx_probe_net(plx_net **out, uint64_t activation, plx_error *err);

#endif
