/* The arena, the queue and Philox on the device. */
#include <stdlib.h>
#include <string.h>

#include "backend/gpu/device.h"
#include "kernels/gpu/draws.h"
#include "math/philox.h"
#include "support/gpu.h"

static plx_gpu *open_gpu(plx_allocator_kind kind) {
    plx_gpu *gpu;
    assert_ok(plx_gpu_open(&gpu, gpu_under_test(), kind, &err));
    return gpu;
}

static void assert_draws(plx_gpu *gpu, plx_draws_job job) {
    uint32_t *words = calloc(job.count, 4 * sizeof *words);
    assert_ok(plx_gpu_read(gpu, job.to, words, job.count * sizeof(plx_philox_words), &err));
    plx_random random =
        plx_random_start((uint64_t)job.seed_high << 32 | job.seed_low, job.purpose, job.round);
    for (size_t i = 0; i < 4 * job.count; i++) assert_int_equal(words[i], plx_random_bits(&random));
    free(words);
}

/* The same run comes five times, and the arena moves in between. */
static void repeated_runs_draw_what_the_cpu_draws(void **state) {
    (void)state;
    enum { N_JOBS = 4, COUNT = 300 };
    static const uint32_t zeros[4 * COUNT];
    plx_gpu *gpu = open_gpu(PLX_BUMP);
    plx_gpu_kernel *kernel = plx_gpu_find(gpu, "draws", "draw_words");
    plx_draws_job jobs[N_JOBS];
    for (uint32_t j = 0; j < N_JOBS; j++)
        jobs[j] =
            (plx_draws_job){plx_gpu_alloc(gpu, 4 * COUNT), COUNT, 7 + j, 9, PLX_DRAW_CHECKS, j};
    for (int turn = 0; turn < 5; turn++) {
        if (turn == 3) plx_gpu_alloc(gpu, 1 << 17);
        for (size_t j = 0; j < N_JOBS; j++) plx_gpu_write(gpu, jobs[j].to, zeros, sizeof zeros);
        for (size_t j = 0; j < N_JOBS; j++) plx_gpu_launch(gpu, kernel, 2, &jobs[j], sizeof *jobs);
        for (size_t j = 0; j < N_JOBS; j++) assert_draws(gpu, jobs[j]);
    }
    plx_gpu_close(gpu);
}

static void contents_survive_growth_and_new_places_are_zero(void **state) {
    (void)state;
    for (plx_allocator_kind kind = PLX_BUMP; kind <= PLX_BUDDY; kind++) {
        plx_gpu *gpu = open_gpu(kind);
        char got[8];
        plx_offset kept = plx_gpu_put(gpu, "plexa!", 7), dropped = plx_gpu_put(gpu, "dropped", 8);
        plx_gpu_release(gpu, dropped);
        assert_int_equal(plx_gpu_alloc(gpu, 2), dropped);
        assert_int_not_equal(plx_gpu_alloc(gpu, 100000), 0);
        assert_ok(plx_gpu_read(gpu, kept, got, 7, &err));
        assert_string_equal(got, "plexa!");
        assert_ok(plx_gpu_read(gpu, dropped, got, 8, &err));
        assert_memory_equal(got, (char[8]){0}, 8);
        plx_gpu_close(gpu);
    }
}

static void exhaustion_is_reported_with_the_gross_size(void **state) {
    (void)state;
    gpu_under_test();
    setenv("PLEXA_GPU_MEMORY", "1", true);
    plx_gpu *gpu = open_gpu(PLX_BUMP);
    unsetenv("PLEXA_GPU_MEMORY");
    assert_int_not_equal(plx_gpu_alloc(gpu, 199984), 0);
    assert_int_equal(plx_gpu_try_alloc(gpu, 100000), 0);
    assert_ok(plx_gpu_finish(gpu, &err));
    assert_int_equal(plx_gpu_alloc(gpu, 100000), 0);
    assert_fails(plx_gpu_finish(gpu, &err), PLX_ERR_MEMORY, "gross size of 0.8 MB");
    plx_gpu_close(gpu);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(repeated_runs_draw_what_the_cpu_draws),
        cmocka_unit_test(contents_survive_growth_and_new_places_are_zero),
        cmocka_unit_test(exhaustion_is_reported_with_the_gross_size)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
