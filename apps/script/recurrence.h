/* What recurrent nets do to the units' state. */
#ifndef SCRIPT_RECURRENCE_H
#define SCRIPT_RECURRENCE_H

#include "script/machine.h"

/* Whether the learning function takes its patterns as a sequence. */
bool learns_in_time(const machine *m);
/* Whether it learns through time, and so stores past steps of its own. */
bool keeps_past(const machine *m);
/* After a pass of such a function. */
bool take_recurrent_state(machine *m);
/* BPTT_Order keeps its memory in the units' initial activations, where resetNet finds it too. */
void remember_as_initial(machine *m);

#endif
