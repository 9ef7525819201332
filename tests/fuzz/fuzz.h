/* Each fuzz_NAME.c here is a libFuzzer target, linked with fuzz.c and models.c. It starts from the
 * files in seeds/NAME/, and takes the words in NAME.dict if there is one. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "plexa/plexa.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* The path of a file in memory that holds these bytes, until the next call. */
const char *fuzz_file(const uint8_t *bytes, size_t size);

/* Whether the call succeeded. A failure must come with a message. */
bool fuzz_check(plx_status status, const plx_error *err);

/* Predicts, scores, forecasts and exports, as far as the model can. `data` may be NULL. */
void fuzz_use(const plx_model *model, const plx_data *data);

/* Each loads the bytes, whatever their format, and uses the result. */
void fuzz_data(const uint8_t *bytes, size_t size);
void fuzz_model(const uint8_t *bytes, size_t size);

#endif
