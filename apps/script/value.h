/* The values of the batch language. */
#ifndef SCRIPT_VALUE_H
#define SCRIPT_VALUE_H

#include <stdio.h>

#include "script/problem.h"

enum { LONGEST_STRING = 1 << 24 };

typedef enum value_type {
    TYPE_UNDEFINED,
    TYPE_INTEGER,
    TYPE_REAL,
    TYPE_BOOLEAN,
    TYPE_STRING
} value_type;

/* A value owns its text. A zeroed one is undefined. */
typedef struct value {
    value_type type;
    double number; /* also a 32-bit integer, or a boolean as 0 or 1 */
    char *text;
} value;

static inline value integer_value(int64_t n) { return (value){TYPE_INTEGER, (int32_t)n, NULL}; }
static inline value real_value(double x) { return (value){TYPE_REAL, x, NULL}; }
static inline value boolean_value(bool truth) { return (value){TYPE_BOOLEAN, truth, NULL}; }
static inline bool is_number(const value *v) {
    return v->type == TYPE_INTEGER || v->type == TYPE_REAL;
}

bool string_value(value *out, const char *text, size_t length, problem *p);
bool copy_value(value *out, const value *from, problem *p);
void free_value(value *v);

/* Such as "an integer". */
const char *type_name(value_type type);
void print_value(FILE *stream, const value *v);

#endif
