/* Each fuzz_NAME.c here is a libFuzzer target, linked with fuzz.c. It starts from the files in
 * seeds/NAME/, and takes the words in NAME.dict if there is one. */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "plexa/plexa.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* The path of a file in memory that holds these bytes, until the next call. */
const char *fuzz_file(const uint8_t *bytes, size_t size);

/* Each loads the bytes, whatever their format, and uses the result. */
void fuzz_data(const uint8_t *bytes, size_t size);
void fuzz_model(const uint8_t *bytes, size_t size);

#endif
