/* A simulation's units as flat lists, and their update, which the CPU and the GPU share. */
#ifndef PLX_KERNELS_GPU_STEPPING_H
#define PLX_KERNELS_GPU_STEPPING_H

#include "kernels/gpu/shared.h"
#include "math/activations.h"
#include "math/dynamics.h"
#include "math/joins.h"

#ifndef PLX_ON_GPU
#define GLOBAL
#endif

typedef enum plx_drive { PLX_COMPUTED, PLX_FROM_INPUT, PLX_FIXED } plx_drive;

/* Its ports run up to the next unit's first: the direct links, and then each site. */
typedef struct plx_csr_unit {
    uint32_t unit, first_port;
    uint8_t gather, act, memory, output;
    uint32_t drive;
    float bias; /* or the potential, if that is fixed */
} plx_csr_unit;

/* Its links run up to the next port's first. */
typedef struct plx_csr_port {
    uint32_t first_link;
    uint16_t function, is_ignored;
} plx_csr_port;

enum { PLX_SOURCE_BITS = 28 }; /* the link's function lies above them */

typedef struct plx_csr_link {
    uint32_t source;
    float weight;
} plx_csr_link;

PLX_INLINE float plx_csr_signal(plx_csr_link link, GLOBAL float *data, uint32_t index,
                                const GLOBAL float *outputs) {
    float output = outputs[link.source & ((1u << PLX_SOURCE_BITS) - 1)];
    plx_link_function function = (plx_link_function)(link.source >> PLX_SOURCE_BITS);
    if (function == PLX_LINK_IDENTITY) return output;
    float old = data[index];
    data[index] = plx_link_data(function, output, old);
    return plx_link_signal(function, output, old);
}

PLX_INLINE float plx_csr_sum(const GLOBAL plx_csr_unit *unit, const GLOBAL plx_csr_port *ports,
                             const GLOBAL plx_csr_link *links, GLOBAL float *data,
                             const GLOBAL float *outputs) {
    plx_gather how = (plx_gather)unit->gather;
    uint32_t p = unit->first_port, first = ports[p].first_link, i = first;
    float s = how == PLX_GATHER_PRODUCT ? 1.0f : 0.0f;
    for (uint32_t end = ports[p + 1].first_link; i < end; i++) {
        float signal = plx_csr_signal(links[i], data, i, outputs);
        s = plx_join(how, s, plx_link_term(how, links[i].weight, signal), i == first);
    }
    bool is_first = i == first;
    for (p++; p < unit[1].first_port; p++) {
        plx_site_function function = (plx_site_function)ports[p].function;
        float value = 0;
        for (uint32_t start = i, end = ports[p + 1].first_link; i < end; i++)
            value = plx_site_add(function, value, links[i].weight,
                                 plx_csr_signal(links[i], data, i, outputs), i == start);
        if (ports[p].is_ignored) continue;
        s = plx_join(how, s, plx_site_finish(function, value), is_first);
        is_first = false;
    }
    return how != PLX_GATHER_LAST_WEIGHT ? s : i > first ? links[i - 1].weight : 0;
}

PLX_INLINE float plx_csr_potential(plx_csr_unit unit, float sum, float input, float old,
                                   float old_output) {
    float derivative;
    if (unit.drive != PLX_COMPUTED) return unit.drive == PLX_FIXED ? unit.bias : input;
    if (unit.memory)
        return plx_remember((plx_memory)unit.memory, sum + input, unit.bias, old, old_output);
    return plx_act_apply((plx_act)unit.act, sum + input, unit.bias, &derivative);
}

typedef struct plx_stepping_job {
    uint32_t count;
    plx_offset units, ports, links, data;
    plx_offset inputs, clamped, potentials, outputs, next_outputs;
} plx_stepping_job;

#endif
