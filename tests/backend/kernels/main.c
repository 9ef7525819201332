/* Usage: kernels [ISA]. With a name, it fails unless that instruction set was among those checked.
 */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cases.h"
#include "math/philox.h"
#include "runtime/float_mode.h"

enum { SEED = 1, MAX_BUFFERS = 16 };

static plx_random numbers;
static size_t n_compared, n_failed, n_buffers;
static struct {
    char *at;
    size_t size;
} buffers[MAX_BUFFERS];

float *draw(size_t count) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = plx_round_up(count * sizeof(float), page);
    char *at = mmap(NULL, size + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (n_buffers == MAX_BUFFERS || at == MAP_FAILED || mprotect(at + size, page, PROT_NONE))
        abort();
    buffers[n_buffers].at = at, buffers[n_buffers++].size = size + page;
    float *values = (float *)(at + size) - count;
    for (size_t i = 0; i < count; i++) values[i] = plx_random_signed(&numbers);
    return values;
}

float *copy_of(const float *values, size_t count) {
    return memcpy(draw(count), values, count * sizeof *values);
}

uint32_t draw_below(uint32_t limit) { return plx_random_below(&numbers, limit); }

void forget(void) {
    for (; n_buffers; n_buffers--) munmap(buffers[n_buffers - 1].at, buffers[n_buffers - 1].size);
}

void expect(const char *what, const float *got, const float *want, size_t count, float tolerance) {
    n_compared += count;
    for (size_t i = 0; i < count; i++) {
        if (got[i] == want[i] || (isnan(got[i]) && isnan(want[i])) ||
            (isfinite(want[i]) && fabsf(got[i] - want[i]) <= tolerance * (1 + fabsf(want[i]))))
            continue;
        printf("FAILED %s: element %zu of %zu is %.9g, not %.9g\n", what, i, count, got[i],
               want[i]);
        n_failed++;
        return;
    }
}

int main(int argc, char **argv) {
    bool has_wanted = argc < 2;
    const plx_kernels *kernels;
    plx_flush_denormals();
    for (size_t i = 0; (kernels = plx_kernels_at(i)); i++) {
        numbers = plx_random_start(SEED, PLX_DRAW_CHECKS, 0);
        n_compared = 0;
        check_products(kernels);
        check_units(kernels);
        check_moves(kernels);
        printf("%s: compared %zu numbers, seed %d\n", kernels->isa, n_compared, SEED);
        has_wanted = has_wanted || strcmp(kernels->isa, argv[1]) == 0;
    }
#ifdef __x86_64__
    if (plx_kernels_at(0) != &plx_kernels_avx512) puts("avx512: not run; this processor lacks it");
#endif
    return n_failed || !has_wanted;
}
