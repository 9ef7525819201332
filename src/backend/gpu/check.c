/* The self-test of what lies below the back ends: both allocators, copies, and Philox. */
#include "backend/gpu/device.h"
#include "core/error.h"
#include "kernels/gpu/draws.h"
#include "math/philox.h"

enum { COUNT = 1000 };

static plx_status check_draws(plx_gpu *gpu, plx_error *err) {
    uint32_t words[4 * COUNT];
    plx_gpu_release(gpu, plx_gpu_alloc(gpu, 1 << 17));
    plx_draws_job job = {plx_gpu_alloc(gpu, 4 * COUNT), COUNT, 5, 7, PLX_DRAW_CHECKS, 3};
    plx_gpu_launch(gpu, plx_gpu_find(gpu, "draws", "draw_words"), COUNT / PLX_GROUP + 1, &job,
                   sizeof job);
    PLX_TRY(plx_gpu_read(gpu, job.to, words, sizeof words, err));
    plx_random random =
        plx_random_start((uint64_t)job.seed_high << 32 | job.seed_low, job.purpose, job.round);
    for (size_t i = 0; i < 4 * COUNT; i++)
        if (words[i] != plx_random_bits(&random))
            return plx_fail(err, PLX_ERR_DEVICE, "random word %zu differs from the CPU's", i);
    return PLX_OK;
}

plx_status plx_gpu_check(const char *device, const plx_listener *listener, plx_error *err) {
    for (plx_allocator_kind kind = PLX_BUMP; kind <= PLX_BUDDY; kind++) {
        plx_gpu *gpu;
        PLX_TRY(plx_gpu_open(&gpu, device, kind, err));
        plx_status status = check_draws(gpu, err);
        if (status == PLX_OK && kind == PLX_BUDDY)
            plx_tell(listener, PLX_NOTE, "%s draws the same random numbers as the CPU",
                     plx_gpu_describe(gpu)->name);
        plx_gpu_close(gpu);
        PLX_TRY(status);
    }
    return PLX_OK;
}
