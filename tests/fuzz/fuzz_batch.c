/* The batch parser alone: a program may loop for ever, write files or run a shell. */
#include <stdlib.h>
#include <string.h>

#include "fuzz/fuzz.h"
#include "script/program.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *text = calloc(size + 1, 1);
    if (!text) abort();
    memcpy(text, bytes, size);
    size_t n_lines = 1;
    for (size_t i = 0; i < size; i++) n_lines += text[i] == '\n';
    program code;
    problem p = {0};
    if (!parse_program(&code, text, size, &p) && (!*p.err.message || !p.line || p.line > n_lines))
        abort();
    free_program(&code);
    free(text);
    return 0;
}
