#include "kernels/cpu/slices.h"

#include "math/vec.h"

enum { VECTORS = PLX_SLICE_WIDTH / VF_LANES, ROWS_AHEAD = 16 };
#define EACH_VECTOR PLX_UNROLL for (size_t v = 0; v < VECTORS; v++)

static void sum(const plx_slice *slices, size_t count, const float *outputs, float *sums) {
    for (const plx_slice *slice = slices; slice < slices + count;
         slice++, sums += PLX_SLICE_WIDTH) {
        const plx_slice_row *row = slice->rows;
        vbits sources[VECTORS];
        vf totals[VECTORS] = {{0}};
        memcpy(sources, slice->first_sources, sizeof sources);
        uint32_t k = 0;
        for (; k < slice->lengths[PLX_SLICE_WIDTH - 1]; k++, row++) {
            const char *ahead = (const char *)((uintptr_t)row + ROWS_AHEAD * sizeof *row);
            __builtin_prefetch(ahead), __builtin_prefetch(ahead + sizeof *row / 2);
            EACH_VECTOR {
                sources[v] += vbits_load_halves(row->gaps + v * VF_LANES);
                totals[v] = vf_fma(vf_load(row->weights + v * VF_LANES),
                                   vf_gather(outputs, sources[v]), totals[v]);
            }
        }
        for (; k < slice->lengths[0]; k++, row++) EACH_VECTOR {
                sources[v] += vbits_load_halves(row->gaps + v * VF_LANES);
                vf more = vf_fma(vf_load(row->weights + v * VF_LANES),
                                 vf_gather(outputs, sources[v]), totals[v]);
                totals[v] = vf_select(vbits_load_halves(slice->lengths + v * VF_LANES) > k, more,
                                      totals[v]);
            }
        EACH_VECTOR vf_store(sums + v * VF_LANES, totals[v]);
    }
}

const plx_slice_kernels PLX_ISA_NAME(plx_slice_kernels) = {sum};
