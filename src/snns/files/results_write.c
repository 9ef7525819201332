/* Writing a .res file. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/c_locale.h"
#include "core/causes.h"
#include "core/options.h"
#include "formats/output.h"
#include "snns/files/set.h"
#include "snns/files/writing.h"

/* Five decimals, less trailing zeros. A net's outputs end in a blank unless they fill the line. */
static void write_part(FILE *stream, const float *values, size_t count, bool are_outputs) {
    for (size_t i = 1; i <= count; i++) {
        char text[64];
        size_t length = (size_t)snprintf(text, sizeof text, "%.5f", values[i - 1]);
        while (text[length - 1] == '0') length--;
        fwrite(text, 1, length - (text[length - 1] == '.'), stream);
        putc(i % PLX_SNNS_VALUES_A_LINE && (i < count || are_outputs) ? ' ' : '\n', stream);
    }
    if (are_outputs) putc('\n', stream);
}

static void write_results(FILE *stream, const plx_snns_results *results) {
    size_t n_inputs = results->n_inputs, n_outputs = results->n_outputs;
    plx_c_locale scope = plx_c_locale_enter();
    plx_snns_write_title(stream, "SNNS result file V1.4-3D");
    fprintf(stream,
            "No. of patterns     : %zu\nNo. of input units  : %zu\nNo. of output units : %zu\n"
            "startpattern        : %zu\nendpattern          : %zu\n%s%s",
            results->count, n_inputs, n_outputs, results->first_pattern, results->last_pattern,
            results->inputs ? "input patterns included\n" : "",
            results->targets ? "teaching output included\n" : "");
    for (size_t i = 0; i < results->count; i++) {
        fprintf(stream, "#%u.%u\n", results->patterns[i], results->subpatterns[i]);
        if (results->inputs) write_part(stream, results->inputs + i * n_inputs, n_inputs, false);
        if (results->targets)
            write_part(stream, results->targets + i * n_outputs, n_outputs, false);
        write_part(stream, n_outputs ? results->outputs + i * n_outputs : NULL, n_outputs, true);
    }
    plx_c_locale_leave(scope);
}

/* A failure cuts the file back to what it was. */
static plx_status append_results(const plx_snns_results *results, const char *path, off_t old_size,
                                 plx_error *err) {
    FILE *stream = fopen(path, "abe");
    if (!stream) return plx_fail_file(err, "write", path);
    write_results(stream, results);
    bool failed = ferror(stream);
    if (fclose(stream) == 0 && !failed) return PLX_OK;
    const char *cause = strerror(errno);
    return plx_fail(err, PLX_ERR_IO, "cannot write %s: %s%s", path, cause,
                    truncate(path, old_size) == 0 ? "" : "; its last part is incomplete");
}

plx_status plx_snns_results_save(const plx_snns_results *given, const char *path, bool append,
                                 plx_error *err) {
    plx_snns_results results;
    plx_output_file out;
    struct stat old;
    PLX_TRY(plx_options_read(&results, given, err));
    if (results.count &&
        (!results.patterns || !results.subpatterns || (results.n_outputs && !results.outputs)))
        return plx_fail(err, PLX_ERR_ARGUMENT, "results need patterns, subpatterns and outputs");
    if (append && stat(path, &old) == 0 && S_ISREG(old.st_mode))
        return append_results(&results, path, old.st_size, err);
    PLX_TRY(plx_output_open(&out, path, err));
    write_results(out.stream, &results);
    return plx_output_finish(&out, PLX_OK, err);
}
