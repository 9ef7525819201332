/* Clearing up after links have been removed. */
#ifndef PLX_TRAIN_TIDY_H
#define PLX_TRAIN_TIDY_H

#include "plexa/net.h"

/* Removes hidden units that feed nothing, and those that nothing feeds, whose constant output goes
 * into their readers' biases. An input that feeds nothing is marked as frozen, as SNNS marks it. */
plx_status plx_tidy_units(plx_net *net, plx_error *err);
/* Only one half of that. */
plx_status plx_tidy_some(plx_net *net, bool inputs, bool hidden, plx_error *err);

#endif
