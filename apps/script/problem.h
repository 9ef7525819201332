/* What went wrong in a batch program, and where. */
#ifndef SCRIPT_PROBLEM_H
#define SCRIPT_PROBLEM_H

#include "plexa/base.h"

typedef struct problem {
    size_t line;   /* from 1; whoever reads or runs the program keeps it current */
    plx_error err; /* library calls write here too */
} problem;

__attribute__((format(printf, 2, 3))) void describe_problem(problem *p, const char *format, ...);

/* Sets the message, and is false. */
#define fail(p, ...) (describe_problem(p, __VA_ARGS__), false)
#define fail_memory(p) fail(p, "out of memory")

#endif
