/* JSON to and from text, in any locale. Jansson does not notice every failed allocation, and then
 * drops characters or keys, so the library parses and prints through these alone. */
#ifndef PLX_CORE_JSON_H
#define PLX_CORE_JSON_H

#include <jansson.h>

#include "plexa/base.h"

/* It fails only for want of memory. Text that is NULL or no valid JSON gives NULL. */
plx_status plx_json_parse(json_t **out, const char *text, size_t length, plx_error *err);

/* Compact text, to be freed. NULL for NULL, or if memory runs out. */
char *plx_json_text(const json_t *json);

#endif
