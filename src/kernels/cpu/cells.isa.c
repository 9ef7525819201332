#include "kernels/cpu/cells.h"

#include "math/cells.h"

PLX_INLINE plx_cell load_cell(plx_cell_kind kind, const plx_cell_job *job, const float *row) {
    plx_cell cell = {.h = vf_load(row + job->state_slot)};
    if (kind == PLX_CELL_LSTM) cell.c = vf_load(row + job->state_slot + job->width);
    PLX_UNROLL for (size_t g = 0; g < PLX_GATES; g++) {
        cell.gates[g] = vf_load(row + job->slot + g * job->width);
    }
    return cell;
}

PLX_INLINE void store_cell(plx_cell_kind kind, const plx_cell_job *job, plx_cell cell, float *row,
                           float *state) {
    PLX_UNROLL for (size_t g = 0; g < PLX_GATES; g++) {
        vf_store(row + job->slot + g * job->width, cell.gates[g]);
    }
    vf_store(state, cell.h);
    if (kind == PLX_CELL_LSTM) vf_store(state + job->width, cell.c);
}

PLX_INLINE void forward(plx_cell_kind kind, const plx_cell_job *given) {
    const plx_cell_job job = *given;
    for (size_t i = 0; i < job.n_rows; i++)
        for (size_t j = 0; j < job.width; j += VF_LANES) {
            float *row = job.values + i * job.stride + j;
            plx_cell cell = load_cell(kind, &job, row);
            PLX_UNROLL for (size_t g = 0; g < PLX_GATES; g++) {
                cell.gates[g] += vf_load(job.biases + g * job.width + j);
            }
            cell = plx_cell_forward(kind, cell);
            store_cell(kind, &job, cell, row, job.next_state + i * job.state_stride + j);
            vf_store(row + job.slot + PLX_CELL_OUTPUT * job.width, cell.h);
            if (kind == PLX_CELL_LSTM)
                vf_store(row + job.slot + PLX_CELL_SQUASHED * job.width, cell.squashed);
        }
}

PLX_INLINE void backward(plx_cell_kind kind, const plx_cell_job *given) {
    const plx_cell_job job = *given;
    for (size_t i = 0; i < job.n_rows; i++)
        for (size_t j = 0; j < job.width; j += VF_LANES) {
            size_t at = i * job.stride + j;
            plx_cell cell = load_cell(kind, &job, job.values + at);
            vf dh = vf_load(job.deltas + at + job.slot + PLX_CELL_OUTPUT * job.width);
            vf dc = vf_set(0.0f);
            if (job.later) dh += vf_load(job.later + at + job.state_slot);
            if (kind == PLX_CELL_LSTM) {
                cell.squashed = vf_load(job.values + at + job.slot + PLX_CELL_SQUASHED * job.width);
                if (job.later) dc = vf_load(job.later + at + job.state_slot + job.width);
            }
            store_cell(kind, &job, plx_cell_backward(kind, cell, dh, dc), job.deltas + at,
                       job.deltas + at + job.state_slot);
        }
}

static void lstm_forward(const plx_cell_job *job) { forward(PLX_CELL_LSTM, job); }
static void gru_forward(const plx_cell_job *job) { forward(PLX_CELL_GRU, job); }
static void lstm_backward(const plx_cell_job *job) { backward(PLX_CELL_LSTM, job); }
static void gru_backward(const plx_cell_job *job) { backward(PLX_CELL_GRU, job); }

const plx_cell_kernels PLX_ISA_NAME(plx_cell_kernels) = {
    .forward = {[PLX_CELL_LSTM] = lstm_forward, [PLX_CELL_GRU] = gru_forward},
    .backward = {[PLX_CELL_LSTM] = lstm_backward, [PLX_CELL_GRU] = gru_backward}};
