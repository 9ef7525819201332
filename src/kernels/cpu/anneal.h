/* A Metropolis sweep over 16 copies of an Ising problem, which lie side by side in the lanes. */
#ifndef PLX_KERNELS_CPU_ANNEAL_H
#define PLX_KERNELS_CPU_ANNEAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/cpu/isa.h"

enum { PLX_COPIES = 16 };

typedef struct plx_coupling {
    uint32_t node;
    float weight;
} plx_coupling;

/* The energy is the sum of h_i s_i, plus that of J_ij s_i s_j over the pairs. Each pair is listed
 * at both its nodes. */
typedef struct plx_ising {
    size_t n_nodes;
    size_t *starts;
    plx_coupling *couplings;
    float *biases;
} plx_ising;

typedef struct plx_anneal_kernels {
    /* field_i = h_i + the sum of J_ij s_j */
    void (*sum_fields)(const plx_ising *problem, const float *spins, float *fields);
    /* Flips node i of copy c where that raises the energy by less than temperature noise[i + c],
     * and tells whether any flipped. */
    bool (*sweep)(const plx_ising *problem, float temperature, const float *noise, float *spins,
                  float *fields);
} plx_anneal_kernels;

PLX_ISA_DECLARE(plx_anneal_kernels);

#endif
