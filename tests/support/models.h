/* What the tests of models and their files share. */
#ifndef TESTS_SUPPORT_MODELS_H
#define TESTS_SUPPORT_MODELS_H

#include "support/check.h"

/* A group's setup and teardown: its tests run inside a temporary folder of their own. */
int enter_model_folder(void **state);
int leave_model_folder(void **state);

typedef struct file_bytes {
    unsigned char *at; /* free it */
    size_t size;
} file_bytes;

file_bytes slurp_file(const char *path);
void spill_file(const char *path, const void *bytes, size_t size);
bool files_are_equal(const char *a, const char *b);

plx_data *table_from_text(const char *text);

/* Seeded rows of x, y, colour, side and sum, where side is "left" for x + y < 0 and otherwise
 * "right", and sum is 1000 + 50 (x + 2 y). Every eleventh colour is missing. */
plx_data *sample_table(size_t n_rows, uint64_t seed);
plx_model *sample_model(const plx_data *data, const char *target);

/* Destroys the model, and gives what its file loads as. */
plx_model *save_and_load(plx_model *model, const char *path);

#endif
