/* The shell's words, each then read as a selection. No command runs: one may write files. */
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "shell/line.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static line words;
    plx_unit_spec unit = {.struct_size = sizeof unit, .name = "a"};
    plx_simulation *sim;
    char *text = strndup((const char *)bytes, size);
    if (!text || plx_simulation_create(&sim, NULL, NULL, NULL) != PLX_OK ||
        plx_net_add_units(plx_simulation_net(sim), 6, &unit, NULL, NULL) != PLX_OK)
        abort();
    for (size_t i = cut_line(text, &words) ? 0 : words.n_words; i--;) {
        const plx_unit *units;
        size_t count;
        plx_simulation_name_set(sim, words.words[0], words.words[i], NULL);
        if (plx_simulation_select(sim, words.words[i], &units, &count, NULL) == PLX_OK && count &&
            units[count - 1] >= 6)
            abort();
    }
    plx_simulation_destroy(sim);
    free(text);
    return 0;
}
