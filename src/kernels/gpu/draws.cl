#include "kernels/gpu/prelude.h"

#include "kernels/gpu/draws.h"
#include "math/philox.h"

KERNEL(draw_words, plx_draws_job) {
    uint32_t i = GROUP * PLX_GROUP + ITEM;
    if (i >= job.count) return;
    plx_philox_words drawn = plx_philox(plx_philox_counter((plx_purpose)job.purpose, job.round, i),
                                        (uint64_t)job.seed_high << 32 | job.seed_low);
    UNROLL for (int k = 0; k < 4; k++) AT(uint32_t, job.to)[4 * i + k] = drawn.at[k];
}
