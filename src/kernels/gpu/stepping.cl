#include "kernels/gpu/prelude.h"

#include "kernels/gpu/stepping.h"

/* A synchronous step, with an item for each listed unit. */
KERNEL(step_units, plx_stepping_job) {
    uint32_t i = GROUP * PLX_GROUP + ITEM;
    if (i >= job.count) return;
    const GLOBAL plx_csr_unit *unit = AT(plx_csr_unit, job.units) + i;
    uint32_t u = unit->unit;
    float output = arena[job.outputs + u];
    float sum = plx_csr_sum(unit, AT(plx_csr_port, job.ports), AT(plx_csr_link, job.links),
                            AT(float, job.data), AT(float, job.outputs));
    if (arena[job.clamped + u] == 0) {
        float potential =
            plx_csr_potential(*unit, sum, arena[job.inputs + u], arena[job.potentials + u], output);
        arena[job.potentials + u] = potential;
        output = plx_output_apply((plx_output)unit->output, potential);
    }
    arena[job.next_outputs + u] = output;
}
