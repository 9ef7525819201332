#include <stdlib.h>

#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    enum { MAX_FETCHED = 50 };
    plx_snns_set_options bare = {.struct_size = sizeof bare, .n_inputs = 2, .n_outputs = 1};
    plx_snns_set *set;
    size_t n_inputs, n_outputs;
    if (plx_snns_set_load(&set, fuzz_file(bytes, size), &bare, NULL) != PLX_OK) return 0;
    plx_snns_set_windows(set, (size_t[]){1 + size % 2, 1, 1, 2, 2, 1 + size % 3, 1, 1}, 2, NULL);
    if (plx_snns_set_widths(set, &n_inputs, &n_outputs, NULL) == PLX_OK) {
        float *values = malloc((n_inputs + n_outputs) * sizeof *values);
        for (size_t i = 0, p; i < MAX_FETCHED && (p = plx_snns_set_pick(set, i)) != SIZE_MAX; i++)
            for (size_t sub = 0; sub < plx_snns_set_subpattern_count(set, p); sub++)
                plx_snns_set_fetch(set, p, sub, values, values + n_inputs, NULL);
        free(values);
    }
    if (plx_snns_set_save(set, "/dev/null", NULL) != PLX_OK) abort();
    if (plx_snns_set_describe(set)->n_patterns <= MAX_FETCHED) fuzz_data(bytes, size);
    plx_snns_set_destroy(set);
    return 0;
}
