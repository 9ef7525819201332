/* What the writers of SNNS's files share. */
#ifndef PLX_SNNS_FILES_WRITING_H
#define PLX_SNNS_FILES_WRITING_H

#include <stdio.h>
#include <time.h>

enum { PLX_SNNS_VALUES_A_LINE = 10 };

/* SNNS's analyze needs a date of five words. The caller is in the C locale. */
static inline void plx_snns_write_title(FILE *stream, const char *title) {
    char date[64] = "";
    struct tm parts;
    time_t now = time(NULL);
    if (localtime_r(&now, &parts)) strftime(date, sizeof date, "%a %b %e %H:%M:%S %Y", &parts);
    fprintf(stream, "%s\ngenerated at %s\n\n", title, date);
}

static inline void plx_snns_write_pattern_counts(FILE *stream, size_t n_patterns, size_t n_inputs,
                                                 size_t n_outputs) {
    plx_snns_write_title(stream, "SNNS pattern definition file V4.2");
    fprintf(stream, "No. of patterns : %zu\nNo. of input units : %zu\n", n_patterns, n_inputs);
    if (n_outputs) fprintf(stream, "No. of output units : %zu\n", n_outputs);
}

#endif
