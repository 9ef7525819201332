/* Sends standard output to a file, which is replaced only if the verb succeeds. */
#ifndef CLI_REDIRECTION_H
#define CLI_REDIRECTION_H

#include "plexa/base.h"

typedef struct redirection {
    char *path, *temporary; /* NULL where the output is written in place, as to a pipe */
} redirection;

/* `extensions` is as for guard_output. */
plx_status redirect_output(redirection *file, const char *path, const char *extensions,
                           plx_error *err);
/* Takes the verb's exit status so far, and gives the final one. */
int finish_output(redirection *file, int status);

#endif
