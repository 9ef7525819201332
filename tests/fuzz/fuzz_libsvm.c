#include "fuzz/fuzz.h"

/* An index in the thousands only makes a table that is slow to write out. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    for (size_t i = 0, n_digits = 0; i < size; i++) {
        if (bytes[i] == ':' && n_digits >= 3 && n_digits <= 5) return 0;
        n_digits =
            bytes[i] >= '0' && bytes[i] <= '9' ? n_digits + (n_digits || bytes[i] != '0') : 0;
    }
    fuzz_data(bytes, size);
    return 0;
}
