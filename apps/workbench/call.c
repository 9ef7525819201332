#include "workbench/call.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

void explain(plx_error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    err->status = PLX_ERR_ARGUMENT;
}

const char *text_in(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text && *text ? text : NULL;
}

double number_in(const json_t *object, const char *key, double fallback) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : fallback;
}

bool flag_in(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

bool read_index(const json_t *value, size_t limit, size_t *index) {
    json_int_t number = json_integer_value(value);
    *index = (size_t)number;
    return json_is_integer(value) && number >= 0 && *index < limit;
}

json_t *json_text(const char *text) {
    json_t *value = text ? json_string(text) : json_null();
    if (value || !text) return value;
    char plain[512];
    snprintf(plain, sizeof plain, "%s", text);
    for (char *c = plain; *c; c++)
        if (*c & 0x80) *c = '?';
    return json_string(plain);
}

json_t *json_finite(double number) { return isfinite(number) ? json_real(number) : json_null(); }

void put(json_t *object, const char *key, json_t *value) {
    json_object_set_new(object, key, value);
}

void *add_bytes(call *c, size_t size) {
    char *grown = realloc(c->payload, c->payload_size + size + 1);
    if (!grown) return NULL;
    c->payload = grown, c->payload_size += size;
    return memset(grown + c->payload_size - size, 0, size);
}

float *add_floats(call *c, json_t *object, const char *key, size_t count) {
    json_int_t first = (json_int_t)(c->payload_size / sizeof(float));
    float *floats = add_bytes(c, count * sizeof(float));
    if (floats) put(object, key, json_pack("{s[II]}", "floats", first, (json_int_t)count));
    return floats;
}
