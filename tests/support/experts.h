/* Random experts, and their responses by the plain pipeline in double. */
#ifndef TESTS_SUPPORT_EXPERTS_H
#define TESTS_SUPPORT_EXPERTS_H

#include "support/check.h"

typedef struct expert_shape {
    size_t width, height, n_components;
    size_t hidden[3]; /* up to the first 0 */
    plx_normalisation normalisation;
} expert_shape;

typedef struct test_expert {
    expert_shape shape;
    plx_model *model;
    size_t sizes[5], n_layers;
    float *matrix, *mean, *weights[4]; /* by source, then by target */
} test_expert;

test_expert make_expert(expert_shape shape, uint64_t seed);
void free_expert(test_expert *expert);

/* Bands that are flat, nearly flat, saturated, smooth and noisy. Free `pixels`. */
plx_image make_hard_image(size_t width, size_t height, plx_pixel type);

/* Scans with all the experts in one call: each over a region with a map of `side` x `side`, or for
 * 0 over nearly all of the image. Every cell must be within 1e-5, and no other float be touched. */
void check_bank(plx_bank_options options, const expert_shape *shapes, size_t count,
                const plx_image *image, size_t side);

#endif
