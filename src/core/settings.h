/* Named parameters, as rules and kinds of model have them. */
#ifndef PLX_CORE_SETTINGS_H
#define PLX_CORE_SETTINGS_H

#include "plexa/catalog.h"
#include "plexa/trainer.h"

enum { PLX_MAX_SETTINGS = 40 };

/* As a parameter's `most`: no limit. */
#define PLX_HUGE 1e30

/* Finds a parameter by name; without one, it checks the place in *index. `what` is for messages,
 * such as "rule". */
plx_status plx_parameter_find(const plx_entry *entry, const char *what, const char *name,
                              size_t *index, plx_error *err);

/* Checks settings against the entry, and applies either all or none to its n_parameters values. */
plx_status plx_settings_apply(const plx_entry *entry, const char *what, const plx_setting *settings,
                              size_t count, double *values, plx_error *err);

#endif
