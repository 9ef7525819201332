/* The functions that plx_prototypes runs: maps, counterpropagation, RBF, dynamic LVQ and ART. */
#ifndef SCRIPT_PROTOTYPES_H
#define SCRIPT_PROTOTYPES_H

#include "script/sets.h"

bool initialise_prototypes(machine *m);
/* One epoch on *table, which it finds. */
bool train_prototypes(machine *m, pattern_table **table, double *error);
bool update_prototypes(machine *m, const float *inputs, size_t count, float *outputs);
/* The next epoch is a fresh start. */
void drop_prototypes(machine *m);

#endif
