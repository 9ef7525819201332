/* Every product here is exact, so all instruction sets give the same bytes. */
#include "kernels/cpu/anneal.h"

#include "math/vec.h"

enum { VECTORS = PLX_COPIES / VF_LANES };
#define EACH_VECTOR PLX_UNROLL for (size_t v = 0; v < VECTORS; v++)

static void sum_fields(const plx_ising *problem, const float *spins, float *fields) {
    for (size_t i = 0; i < problem->n_nodes; i++) {
        vf sums[VECTORS];
        EACH_VECTOR sums[v] = vf_set(problem->biases[i]);
        for (size_t k = problem->starts[i]; k < problem->starts[i + 1]; k++) {
            plx_coupling to = problem->couplings[k];
            const float *other = spins + (size_t)to.node * PLX_COPIES;
            EACH_VECTOR sums[v] = vf_fma(vf_set(to.weight), vf_load(other + v * VF_LANES), sums[v]);
        }
        EACH_VECTOR vf_store(fields + i * PLX_COPIES + v * VF_LANES, sums[v]);
    }
}

static bool sweep(const plx_ising *problem, float temperature, const float *noise, float *spins,
                  float *fields) {
    bool moved = false;
    for (size_t i = 0; i < problem->n_nodes; i++) {
        vf changes[VECTORS];
        unsigned flips = 0;
        EACH_VECTOR {
            size_t at = i * PLX_COPIES + v * VF_LANES;
            vf change = -2.0f * vf_load(spins + at);
            vmask taken =
                change * vf_load(fields + at) < temperature * vf_load(noise + i + v * VF_LANES);
            changes[v] = vf_select(taken, change, vf_set(0));
            flips |= vf_bits(taken);
        }
        if (!flips) continue;
        moved = true;
        EACH_VECTOR {
            float *spin = spins + i * PLX_COPIES + v * VF_LANES;
            vf_store(spin, vf_load(spin) + changes[v]);
        }
        const plx_coupling *end = problem->couplings + problem->starts[i + 1];
        for (const plx_coupling *to = problem->couplings + problem->starts[i]; to < end; to++) {
            float *field = fields + (size_t)to->node * PLX_COPIES;
            vf weight = vf_set(to->weight);
            EACH_VECTOR vf_store(field + v * VF_LANES,
                                 vf_fma(weight, changes[v], vf_load(field + v * VF_LANES)));
        }
    }
    return moved;
}

const plx_anneal_kernels PLX_ISA_NAME(plx_anneal_kernels) = {sum_fields, sweep};
