/* Cascade correlation and pruning. */
#ifndef SCRIPT_GROWING_H
#define SCRIPT_GROWING_H

#include "script/machine.h"

/* cascade.c. SNNS's 28 learning parameters as those of the rule; 0 for a rule that does not grow.
 */
size_t list_cascade_settings(const machine *m, const plx_entry *rule, plx_setting *settings);
bool remove_hidden_units(machine *m);

/* pruning.c */
void drop_pruner(machine *m);

/* learning.c. Gives the trainer, if there is one, the learning parameters as they are now. */
bool refresh_trainer(machine *m);

#endif
