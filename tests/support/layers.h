/* Checks of layer normalisation, dropout, gathers, embeddings, losses and clipping, for any device.
 */
#ifndef TESTS_SUPPORT_LAYERS_H
#define TESTS_SUPPORT_LAYERS_H

#include "support/gradients.h"

/* Inputs, a normalised layer, its gains with the activation, and 3 outputs. */
plx_net *normalised_net(size_t n_inputs, size_t width, const char *activation);

/* Each input feeds a panel of cosines, which `share` units sum; then come 2 outputs. The groups are
 * 1 to 3. With `has_more`, the inputs also feed the sums and the cosines the outputs. */
plx_net *embedding_net(size_t n_inputs, size_t share, bool has_more);

/* Each compares with finite differences, or with the reference device on dense rows. */
void check_layer_norm(const char *device, uint64_t seed);
void check_dropout(const char *device, uint64_t seed);
void check_gather(const char *device, uint64_t seed);
void check_embeddings(const char *device, uint64_t seed);
void check_group_rates(const char *device, uint64_t seed);
void check_losses(const char *device, uint64_t seed);
void check_clipping(const char *device, uint64_t seed);

#endif
