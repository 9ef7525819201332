/* Making tables from bytes, and hearing what the library says about them. */
#ifndef TESTS_SUPPORT_TABLES_H
#define TESTS_SUPPORT_TABLES_H

#include "support/check.h"

/* Everything that table_listener has heard, a line each. Opening a table clears it. */
extern char table_heard[8192];
extern const plx_listener table_listener;

#define assert_table_heard(words) check_holds(table_heard, words, __FILE__, __LINE__)
void check_holds(const char *text, const char *words, const char *file, int line);

/* A temporary file, which the caller unlinks. */
typedef struct table_file {
    char path[64];
} table_file;
table_file table_file_write(const void *bytes, size_t size, bool gzipped);

/* The options' struct_size and listener are filled in. */
plx_status table_open_bytes(plx_data **out, const void *bytes, size_t size,
                            plx_data_options options);
plx_status table_open_text(plx_data **out, const char *text, plx_data_options options);
/* Fails the test unless it opens. */
plx_data *table_of(const char *text);

/* An npy file of version 1 around the cells. The caller frees it. */
char *table_npy(const char *descr, const char *order, const char *shape, const void *cells,
                size_t n_bytes, size_t *size);

/* The whole table on one line: "a,b|1,'x'|_,_", where _ is a missing value. The caller frees it. */
char *table_show(const plx_data *data);
/* Compares that with `want`, and destroys the table. */
#define assert_table(data, want) check_table(data, want, __FILE__, __LINE__)
void check_table(plx_data *data, const char *want, const char *file, int line);

/* A small seeded generator (SplitMix64), below `limit`; 0 is no limit. */
uint64_t table_draw(uint64_t *seed, uint64_t limit);

#endif
