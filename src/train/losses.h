/* The table of losses. math/losses.h has their formulas. */
#ifndef PLX_TRAIN_LOSSES_H
#define PLX_TRAIN_LOSSES_H

#include "graph/head.h"
#include "plexa/trainer.h"

typedef struct plx_loss_row {
    plx_entry entry;
    plx_measure measure;
    const char *outputs; /* the activation that a model gives its outputs; NULL leaves them */
    const char *setting; /* its parameter, or NULL */
} plx_loss_row;

const plx_entry *plx_loss_entry(size_t index);
/* NULL for the default, and for what is no loss. */
const plx_loss_row *plx_loss_row_of(plx_loss loss);

/* Settles the default, and refuses a loss that the net's outputs cannot have. */
plx_status plx_loss_choose(plx_loss *loss, const plx_net *net, plx_error *err);

#endif
