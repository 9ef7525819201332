/* One step of a gated cell and its derivative, for scalars, vectors and GPUs alike. The equations
 * are PyTorch's: LSTM after Gers, Schmidhuber and Cummins (2000), GRU after Cho and others (2014).
 *
 *   LSTM  i, f, o = logistic, g = tanh of their sums;  c' = f c + i g;  h' = o tanh c'
 *   GRU   r, z = logistic of their sums;  n = tanh(x_n + r h_n);  h' = n + z (h - n) */
#ifndef PLX_MATH_CELLS_H
#define PLX_MATH_CELLS_H

#include "math/elementary.h"

typedef enum plx_cell_kind { PLX_CELL_LSTM, PLX_CELL_GRU } plx_cell_kind;

/* A layer's slots are blocks of one value for each cell: the gates, tanh c', and h'. Its state has
 * a block for h, and in an LSTM then one for c. */
enum { PLX_GATES = 4, PLX_CELL_SQUASHED = PLX_GATES, PLX_CELL_OUTPUT, PLX_CELL_BLOCKS };

typedef struct plx_cell {
    vf gates[PLX_GATES]; /* i, f, g, o; or r, z, h_n, x_n, which becomes n */
    vf squashed, h, c;
} plx_cell;

/* From the gates' sums and the last state to the gates' values and the next state. */
PLX_INLINE plx_cell plx_cell_forward(plx_cell_kind kind, plx_cell at) {
    at.gates[0] = vf_logistic(at.gates[0]);
    at.gates[1] = vf_logistic(at.gates[1]);
    if (kind == PLX_CELL_GRU) {
        at.gates[3] = vf_tanh(vf_fma(at.gates[0], at.gates[2], at.gates[3]));
        at.h = vf_fma(at.gates[1], at.h - at.gates[3], at.gates[3]);
        return at;
    }
    at.gates[2] = vf_tanh(at.gates[2]);
    at.gates[3] = vf_logistic(at.gates[3]);
    at.c = vf_fma(at.gates[1], at.c, at.gates[0] * at.gates[2]);
    at.squashed = vf_tanh(at.c);
    at.h = at.gates[3] * at.squashed;
    return at;
}

/* `at` has the gates' values and the last state. From the deltas of the next state, it gives those
 * of the gates' sums, and those of the last state that pass through no weight. */
PLX_INLINE plx_cell plx_cell_backward(plx_cell_kind kind, plx_cell at, vf dh, vf dc) {
    plx_cell d = at;
    if (kind == PLX_CELL_GRU) {
        vf r = at.gates[0], z = at.gates[1], n = at.gates[3];
        d.h = dh * z;
        d.gates[3] = (dh - d.h) * (1.0f - n * n);
        d.gates[2] = d.gates[3] * r;
        d.gates[1] = d.h * (at.h - n) * (1.0f - z);
        d.gates[0] = d.gates[2] * at.gates[2] * (1.0f - r);
        return d;
    }
    vf i = at.gates[0], f = at.gates[1], g = at.gates[2], o = at.gates[3];
    dc = vf_fma(dh * o, 1.0f - at.squashed * at.squashed, dc);
    d.h = vf_set(0.0f);
    d.c = dc * f;
    d.gates[0] = dc * i * g * (1.0f - i);
    d.gates[1] = d.c * at.c * (1.0f - f);
    d.gates[2] = dc * i * (1.0f - g * g);
    d.gates[3] = dh * o * at.squashed * (1.0f - o);
    return d;
}

#endif
