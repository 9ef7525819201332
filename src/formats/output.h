/* Writing a file so that a full disk or a kill leaves the old one whole. */
#ifndef PLX_FORMATS_OUTPUT_H
#define PLX_FORMATS_OUTPUT_H

#include <stdio.h>

#include "plexa/base.h"

/* Write to `stream` without checking: plx_output_finish finds any error. */
typedef struct plx_output_file {
    FILE *stream;
    const char *name; /* as the caller gave it */
    char *target;    /* with links resolved; NULL for a pipe or device, which is written directly */
    char *temporary; /* the file's name beside the target, if it has one yet */
} plx_output_file;

/* `path` must outlive the output. A failure leaves nothing to finish. */
plx_status plx_output_open(plx_output_file *out, const char *path, plx_error *err);

/* Given PLX_OK, syncs the file and renames it into place. Given a failure, removes it and returns
 * that failure. */
plx_status plx_output_finish(plx_output_file *out, plx_status status, plx_error *err);

#endif
