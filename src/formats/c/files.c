/* The source file and its header. */
#include <fcntl.h>
#include <unistd.h>

#include "core/error.h"
#include "formats/c/source.h"
#include "formats/output.h"
#include "formats/writers.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NAME_CHARACTERS LETTERS "0123456789_"

/* snns2c's name stands alone, so it must not be one of C's words or of what the file uses. */
static bool is_taken(const plx_c_export *self) {
    static const char words[] =
        " auto break case char const continue default do double else enum extern float for goto if "
        "inline int long register restrict return short signed sizeof static struct switch typedef "
        "union unsigned void volatile while main sin cos tan tanh exp log pow sqrt gamma round ";
    char word[PLX_C_MAX_NAME + 3];
    snprintf(word, sizeof word, " %s ", self->name);
    return (self->form == &plx_c_snns2c_form && strstr(words, word)) ||
           strcmp(self->name, "plx") == 0 || strncmp(self->name, "plx_", 4) == 0 ||
           strncmp(self->name, "vf_", 3) == 0;
}

static bool is_good_name(const plx_c_export *self) {
    return strspn(self->name, LETTERS) && !self->name[strspn(self->name, NAME_CHARACTERS)] &&
           !is_taken(self);
}

plx_status plx_c_choose_name(plx_c_export *self, const char *given, const char *stem, int length,
                             plx_error *err) {
    if (given) {
        snprintf(self->name, sizeof self->name, "%s", given);
        if (strlen(given) <= PLX_C_MAX_NAME && is_good_name(self)) return PLX_OK;
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "\"%.*s\" cannot be a name in C: give a letter and then up to %d letters, "
                        "digits or _, and none of C's own words",
                        PLX_QUOTED(given), PLX_C_MAX_NAME - 1);
    }
    for (int attempt = 0; attempt < 2 && !is_good_name(self); attempt++) {
        snprintf(self->name, sizeof self->name, "%s%.*s", attempt ? "net_" : "", length, stem);
        for (char *c = self->name; *(c += strspn(c, NAME_CHARACTERS));) *c = '_';
    }
    return PLX_OK;
}

static void write_declarations(FILE *out, const plx_c_export *self) {
    if (!plx_c_entries_of(self)->needs_libm) fputs("#include <stdint.h>\n\n", out);
    fputs("#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n", out);
    plx_c_entries_of(self)->declare(out, self);
    if (self->n_tests)
        fprintf(out,
                "\n/* Runs %zu stored rows, and counts those that do not get what `plexa predict` "
                "gave. */\nint %s_self_test(void);\n",
                self->n_tests, self->name);
    fputs("\n#ifdef __cplusplus\n}\n#endif\n", out);
}

void plx_c_write_header(FILE *out, const plx_c_export *self) {
    const char *name = self->name;
    fprintf(out, PLX_C_SIGNATURE "\n#ifndef PLEXA_NET_%s_H\n#define PLEXA_NET_%s_H\n\n", name,
            name);
    write_declarations(out, self);
    if (plx_c_entries_of(self)->end_header) plx_c_entries_of(self)->end_header(out, self);
    fputs("\n#endif\n", out);
}

/* An AVR reads its first 64 KB of program memory through __flash. */
static void write_float_prelude(FILE *out, const plx_c_export *self) {
    enum { MAX_AVR_LINKS = 14000 };
    const plx_net *net = self->model->net;
    fprintf(out,
            "/* A net of %zu units and %zu links, in C99. It is %s, and uses no heap and\n"
            " * about %zu bytes of stack. Link it with -lm. */\n#include <math.h>\n\n"
            "#if defined(__AVR__) && defined(__FLASH) && !defined(__STRICT_ANSI__)\n%s"
            "#define plx_flash __flash\n#else\n#define plx_flash\n#endif\n"
            "#if defined(__OPTIMIZE_SIZE__) && !defined(__clang__) /* one copy, and a frame of its "
            "own */\n"
            "#define plx_apart __attribute__((noinline, noclone))\n#else\n#define "
            "plx_apart\n#endif\n\n",
            net->n_units, net->n_links,
            self->form == &plx_c_snns2c_form && self->memory ? "not reentrant" : "reentrant",
            4 * (self->n_scratch + net->n_inputs + self->n_answers) + 100,
            net->n_links > MAX_AVR_LINKS
                ? "#error \"this model is too large for an AVR; see plexa compress\"\n"
                : "");
}

/* It repeats the declarations, and so needs no include path. */
void plx_c_write_source(FILE *out, const plx_c_export *self) {
    const plx_c_entries *entries = plx_c_entries_of(self);
    fputs(PLX_C_SIGNATURE "\n", out);
    if (entries->needs_libm) write_float_prelude(out, self);
    write_declarations(out, self);
    entries->define(out, self);
    if (!self->n_tests) return;
    fprintf(out, "\nint %s_self_test(void) {\n", self->name);
    entries->test(out, self);
    fputs("}\n", out);
}

plx_status plx_c_check_ours(const char *path, const char *signature, plx_error *err) {
    char start[64] = "";
    int old = open(path, O_RDONLY | O_CLOEXEC);
    if (old < 0) return PLX_OK;
    ssize_t count = read(old, start, plx_min(strlen(signature), sizeof start - 1));
    close(old);
    if (count <= 0 || strcmp(start, signature) == 0) return PLX_OK;
    return plx_fail(err, PLX_ERR_IO, "%s is in the way, and Plexa did not write it", path);
}

/* Neither file replaces an old one until both have been written. A pipe gets no header. The user
 * named only the source, so a header is replaced only if it is one of ours. */
static plx_status write_both(const plx_c_export *self, const char *path, const char *header_path,
                             plx_error *err) {
    plx_output_file source, header;
    PLX_TRY(plx_c_check_ours(header_path, PLX_C_SIGNATURE, err));
    PLX_TRY(plx_output_open(&source, path, err));
    plx_c_write_source(source.stream, self);
    plx_status status = PLX_OK;
    if (source.target && fflush(source.stream) == 0 && !ferror(source.stream) &&
        (status = plx_output_open(&header, header_path, err)) == PLX_OK) {
        plx_c_write_header(header.stream, self);
        status = plx_output_finish(&header, PLX_OK, err);
    }
    return plx_output_finish(&source, status, err);
}

plx_status plx_c_write_files(const plx_model *model, const plx_c_form *form, const char *path,
                             const plx_export_options *options, plx_error *err) {
    const char *slash = strrchr(path, '/'), *stem = slash ? slash + 1 : path;
    const char *dot = strrchr(stem, '.');
    int length = (int)(dot ? (size_t)(dot - stem) : strlen(stem));
    if (dot && plx_same_name(dot, ".h"))
        return plx_fail(err, PLX_ERR_ARGUMENT, "name the .c file; its header is written beside it");
    char *header_path;
    if (asprintf(&header_path, "%.*s.h", (int)(stem - path) + length, path) < 0)
        return plx_fail_memory(err);
    plx_c_export self = {0};
    plx_status status = plx_c_open(&self, model, form, options, err);
    if (status == PLX_OK) status = plx_c_choose_name(&self, options->name, stem, length, err);
    if (status == PLX_OK) status = write_both(&self, path, header_path, err);
    plx_c_close(&self);
    free(header_path);
    return status;
}

plx_status plx_write_c(const plx_model *model, const char *path, const plx_export_options *options,
                       plx_error *err) {
    return plx_c_write_files(model, NULL, path, options, err);
}
