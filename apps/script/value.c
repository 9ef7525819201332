#include "script/value.h"

#include <stdlib.h>
#include <string.h>

bool string_value(value *out, const char *text, size_t length, problem *p) {
    if (length > LONGEST_STRING) return fail(p, "a string holds at most %d bytes", LONGEST_STRING);
    char *copy = strndup(text, length);
    if (!copy) return fail_memory(p);
    *out = (value){.type = TYPE_STRING, .text = copy};
    return true;
}

bool copy_value(value *out, const value *from, problem *p) {
    if (from->type == TYPE_STRING) return string_value(out, from->text, strlen(from->text), p);
    *out = (value){.type = from->type, .number = from->number};
    return true;
}

void free_value(value *v) {
    free(v->text);
    *v = (value){0};
}

const char *type_name(value_type type) {
    static const char *const names[] = {"an undefined value", "an integer", "a real", "a boolean",
                                        "a string"};
    return names[type];
}

void print_value(FILE *stream, const value *v) {
    switch (v->type) {
    case TYPE_UNDEFINED: fputs("<undef>", stream); break;
    case TYPE_INTEGER: fprintf(stream, "%d", (int)v->number); break;
    case TYPE_REAL: fprintf(stream, "%g", v->number); break;
    case TYPE_BOOLEAN: fputs(v->number ? "TRUE" : "FALSE", stream); break;
    case TYPE_STRING: fputs(v->text, stream); break;
    }
}
