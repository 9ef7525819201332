/* Failing as the library does. */
#ifndef CLI_FAILURE_H
#define CLI_FAILURE_H

#include <stdio.h>

#include "plexa/base.h"

/* An expression with the value `code`. */
#define fail(err, code, ...)                                                                       \
    (snprintf((err)->message, sizeof(err)->message, __VA_ARGS__), (err)->status = (code), (code))

#endif
