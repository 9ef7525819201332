/* Names of learning, update and other functions, as a batch program spells them. */
#ifndef SCRIPT_NAMES_H
#define SCRIPT_NAMES_H

#include "plexa/catalog.h"

/* The library's row with exactly this name or SNNS name, or NULL. */
const plx_entry *find_entry(plx_table table, const char *name);

/* The name under which a function is kept and saved, or NULL if nobody knows it. That includes
 * SNNS's functions that this version cannot run. */
const char *rule_name(const char *name);
const char *update_name(const char *name);
const char *initialiser_name(const char *name);

#endif
