/* Synchronous steps on a GPU. The lists stay there; the state goes there for a run of steps. */
#include "dynamics/simulation.h"

enum { STEPS_A_BATCH = 256 }; /* even, so that a batch repeats the last one's arguments */

plx_status plx_gpu_steps_build(plx_simulation *sim, plx_error *err) {
    const plx_listing *list = &sim->compiled.listing;
    plx_stepping_job *job = &sim->compiled.on_gpu;
    plx_gpu *gpu = sim->gpu;
    if (!(job->count = (uint32_t)list->n_units)) return PLX_OK;
    job->units = plx_gpu_put(gpu, list->units, (list->n_units + 1) * sizeof *list->units);
    job->ports = plx_gpu_put(gpu, list->ports, (list->n_ports + 1) * sizeof *list->ports);
    job->links = plx_gpu_put(gpu, list->links, (list->n_links + 1) * sizeof *list->links);
    if (list->data) job->data = plx_gpu_alloc(gpu, list->n_links + 1);
    plx_offset *states[] = {&job->inputs, &job->clamped, &job->potentials, &job->outputs,
                            &job->next_outputs};
    for (size_t i = 0; i < PLX_COUNT_OF(states); i++) *states[i] = plx_gpu_alloc(gpu, sim->n_units);
    return plx_gpu_status(gpu, err);
}

void plx_gpu_steps_free(plx_simulation *sim) {
    const plx_stepping_job *job = &sim->compiled.on_gpu;
    plx_offset all[] = {job->units,   job->ports,      job->links,   job->data,        job->inputs,
                        job->clamped, job->potentials, job->outputs, job->next_outputs};
    for (size_t i = 0; i < PLX_COUNT_OF(all); i++)
        if (all[i]) plx_gpu_release(sim->gpu, all[i]);
}

plx_status plx_gpu_steps_run(plx_simulation *sim, uint64_t count, plx_error *err) {
    const plx_listing *list = &sim->compiled.listing;
    plx_stepping_job job = sim->compiled.on_gpu;
    plx_gpu *gpu = sim->gpu;
    if (!job.count) return PLX_OK;
    plx_gpu_kernel *kernel = plx_gpu_find(gpu, "stepping", "step_units");
    size_t bytes = sim->n_units * sizeof(float), data_bytes = (list->n_links + 1) * sizeof(float);
    plx_gpu_write(gpu, job.inputs, plx_unit_values(sim, PLX_UNIT_INPUT), bytes);
    plx_gpu_write(gpu, job.clamped, plx_unit_values(sim, PLX_UNIT_CLAMPED), bytes);
    plx_gpu_write(gpu, job.potentials, plx_unit_values(sim, PLX_UNIT_POTENTIAL), bytes);
    plx_gpu_write(gpu, job.outputs, plx_unit_values(sim, PLX_UNIT_OUTPUT), bytes);
    if (list->data) plx_gpu_write(gpu, job.data, list->data, data_bytes);
    for (uint64_t step = 1; step <= count; step++) {
        plx_gpu_launch(gpu, kernel, plx_ceil_div(job.count, PLX_GROUP), &job, sizeof job);
        plx_offset fresh = job.next_outputs;
        job.next_outputs = job.outputs, job.outputs = fresh;
        if (step % STEPS_A_BATCH == 0) PLX_TRY(plx_gpu_finish(gpu, err));
    }
    if (list->data) PLX_TRY(plx_gpu_read(gpu, job.data, list->data, data_bytes, err));
    PLX_TRY(
        plx_gpu_read(gpu, job.potentials, plx_unit_values(sim, PLX_UNIT_POTENTIAL), bytes, err));
    return plx_gpu_read(gpu, job.outputs, plx_unit_values(sim, PLX_UNIT_OUTPUT), bytes, err);
}
