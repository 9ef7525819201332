/* Failures whose cause is in errno. */
#ifndef PLX_CORE_CAUSES_H
#define PLX_CORE_CAUSES_H

#include <errno.h>
#include <string.h>

#include "core/error.h"

/* After a failed call of the system: "cannot read PATH", and the cause that errno gives. */
static inline plx_status plx_fail_file(plx_error *err, const char *verb, const char *path) {
    if (errno == ENOMEM)
        return plx_fail(err, PLX_ERR_MEMORY, "cannot %s %s: out of memory", verb, path);
    return plx_fail(err, PLX_ERR_IO, "cannot %s %s: %s", verb, path, strerror(errno));
}

/* Some of Jansson's calls fail alike for wrong input and for want of memory, and only errno tells
 * which. Clear it before the work, and pass the work's status through this. */
static inline plx_status plx_blame_memory(plx_status status, plx_error *err) {
    bool is_mistaken = status != PLX_OK && status != PLX_ERR_MEMORY && errno == ENOMEM;
    return is_mistaken ? plx_fail_memory(err) : status;
}

#endif
