/* Many sequences at once, for a net of gated cells. A batch is some *tracks* side by side. Each
 * takes its sequences a window of steps at a time, and keeps its state from one window to the next,
 * so that a net learns from the states that it will meet in a long sequence. */
#ifndef PLX_BACKEND_TRACKS_H
#define PLX_BACKEND_TRACKS_H

#include "backend/backend.h"

/* Wraps a back end that has exchange_states, or destroys it if that fails. */
plx_status plx_tracks_wrap(plx_backend **backend, const plx_backend_setup *setup, plx_error *err);
bool plx_has_tracks(const plx_backend *backend);

/* What the next row starts from, unless it starts a sequence. All 0 is an empty memory. */
float *plx_tracks_state(plx_backend *backend);

/* Inference for rows whose `starts` marks the sequences. */
void plx_tracks_infer(plx_backend *backend, const plx_rows *rows, float *outputs);

/* Deals the rows, which it borrows, to as many tracks as make n_batches. A track may start within a
 * sequence, and then with an empty memory. Each call of the second accumulates one batch's
 * gradient, and counts its rows; there are 0 after the last. False means that memory ran out. */
bool plx_tracks_deal(plx_backend *backend, const plx_rows *rows, size_t n_batches);
bool plx_tracks_accumulate(plx_backend *backend, const plx_objective *objective, size_t *n_rows);

#endif
