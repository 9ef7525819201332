/* Apache Arrow's C data and stream interfaces, by which Polars, DuckDB, R and others hand over
 * their columns. plx_data_borrow in plexa/arrays.h makes a table of them. The structs are Arrow's
 * ABI. */
#ifndef PLEXA_ARROW_H
#define PLEXA_ARROW_H

#include "plexa/base.h"

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

#endif

/* A column, or the columns of a record batch. Give a stream, which is read to its end, or else a
 * schema and an array. The caller releases them.
 *
 * Numbers, decimals, booleans, text, dates and times are read as a file's cells are, with a
 * timestamp in UTC and a duration in seconds. A dictionary array holds categories. */
typedef struct plx_arrow_source {
    struct ArrowArrayStream *stream;
    const struct ArrowSchema *schema;
    const struct ArrowArray *array;
    bool is_plain; /* a dictionary only saves memory, and does not make categories */
} plx_arrow_source;

#endif
