/* A recurrent net on any device that runs frames. The plan is one time step, the rows of a frame
 * are steps, and the plan's carry takes each step's values on to the next. */
#ifndef PLX_BACKEND_TIME_H
#define PLX_BACKEND_TIME_H

#include "backend/backend.h"

/* Wraps the device's back end, or destroys it if that fails. The others take what this gives. */
plx_status plx_time_wrap(plx_backend **backend, const plx_backend_setup *setup, plx_error *err);

/* Begins a pass that learns, or one that tests. Context units are fed `mix` of each real output,
 * and the rest of its target. */
void plx_time_rewind(plx_backend *backend, bool learns, float mix);
/* The state of inference, of plan->carry.count floats; and taking it back to the start. */
float *plx_time_state(plx_backend *backend);
void plx_time_reset(plx_backend *backend);
/* Each unit's output after the last row; a context unit has what the next one will see. */
void plx_time_outputs(const plx_backend *backend, float *outputs);
/* Copies the state and the newest stored steps. Both slide, over one net of one structure. */
void plx_time_copy_past(plx_backend *to, const plx_backend *from);

#endif
