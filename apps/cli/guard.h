/* The one guard between a verb's outputs and the user's files. */
#ifndef CLI_GUARD_H
#define CLI_GUARD_H

#include "plexa/base.h"

/* Notes that the call names this file. The text must last. False if memory runs out. */
bool guard_file(const char *path);
void forget_guarded_files(void);

/* Refuses to replace a file that the call names elsewhere or has as standard input, by whatever
 * path. Nor may a file of one format take the place of another's: `extensions` has those that suit
 * what is written, such as ".csv .tsv", or is NULL if any name will do. A .plx model may replace
 * any .plx model, and only that may. */
plx_status guard_output(const char *path, const char *extensions, plx_error *err);
/* Refuses a standard output that is one of the files named. */
plx_status guard_standard_output(plx_error *err);

#endif
