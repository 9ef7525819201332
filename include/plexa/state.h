/* Copying a bare net's weights and its trainer's state, for a program that stores them itself. A
 * model's file has both. */
#ifndef PLEXA_STATE_H
#define PLEXA_STATE_H

#include "plexa/trainer.h"

/* The weights that the net's nth plx_net_connect made, from 0, in that call's layout, and the
 * biases of their targets. The counts must be that call's, and none of its links may have been
 * removed. */
PLX_API plx_status plx_net_get_layer(const plx_net *net, size_t layer, size_t n_sources,
                                     size_t n_targets, float *weights, float *biases,
                                     plx_error *err);

/* The optimizer's state, such as Adam's moments. It suits a trainer of the same release, with the
 * same options, whose net was built by the same calls. With NULL bytes, *size is only set. */
PLX_API plx_status plx_trainer_save_state(plx_trainer *trainer, void *bytes, size_t *size,
                                          plx_error *err);
/* Call it before the trainer's first run. */
PLX_API plx_status plx_trainer_load_state(plx_trainer *trainer, const void *bytes, size_t size,
                                          plx_error *err);

#endif
