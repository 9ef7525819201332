#include "script/problem.h"

#include <stdarg.h>
#include <stdio.h>

void describe_problem(problem *p, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(p->err.message, sizeof p->err.message, format, arguments);
    va_end(arguments);
}
