/* A request from the page, and its reply: JSON, and after it bytes that the JSON points into. */
#ifndef WORKBENCH_CALL_H
#define WORKBENCH_CALL_H

#include <jansson.h>

#include "plexa/base.h"

typedef struct call {
    json_t *request, *reply;
    const char *upload;
    size_t upload_size;
    char *payload;
    size_t payload_size;
    plx_error err;
    bool is_answered;
} call;

#define TRY(step)                                                                                  \
    do {                                                                                           \
        plx_status status_ = (step);                                                               \
        if (status_ != PLX_OK) return status_;                                                     \
    } while (0)

__attribute__((format(printf, 2, 3))) void explain(plx_error *err, const char *format, ...);
#define refuse(err, ...) (explain(err, __VA_ARGS__), PLX_ERR_ARGUMENT)
#define out_of_memory(err) refuse(err, "out of memory")

/* A member of an object. Text that is absent or empty is NULL. */
const char *text_in(const json_t *object, const char *key);
double number_in(const json_t *object, const char *key, double fallback);
bool flag_in(const json_t *object, const char *key);
/* Whether the value is a whole number from 0 to below `limit`. */
bool read_index(const json_t *value, size_t limit, size_t *index);

/* Null for NULL, and for a number that is not finite. Text that is no UTF-8 is shown in ASCII. */
json_t *json_text(const char *text);
json_t *json_finite(double number);
void put(json_t *object, const char *key, json_t *value);

/* Adds `count` zeroed floats to the payload, as the member `key` of `object`. They last until the
 * next such call. NULL means that memory ran out. */
float *add_floats(call *c, json_t *object, const char *key, size_t count);
void *add_bytes(call *c, size_t size);

#endif
