/* The source file and its header, in our own form or in that of SNNS's snns2c. */
#include <fcntl.h>
#include <unistd.h>

#include "core/error.h"
#include "formats/c/source.h"
#include "formats/output.h"
#include "formats/writers.h"

enum { MAX_NAME = 100 };

#define SIGNATURE "/* Written by Plexa. */"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define NAME_CHARACTERS LETTERS "0123456789_"

typedef struct job {
    const plx_model *model;
    plx_operations *net;
    size_t memory;
    char name[MAX_NAME + 1];
    bool is_snns2c;
} job;

/* snns2c's name stands alone, so it must not be one of C's words or of what the file uses. */
static bool is_taken(const job *self) {
    static const char words[] =
        " auto break case char const continue default do double else enum extern float for goto if "
        "inline int long register restrict return short signed sizeof static struct switch typedef "
        "union unsigned void volatile while main sin cos tan tanh exp log pow sqrt gamma round ";
    char word[MAX_NAME + 3];
    snprintf(word, sizeof word, " %s ", self->name);
    return (self->is_snns2c && strstr(words, word)) || strcmp(self->name, "plx") == 0 ||
           strncmp(self->name, "plx_", 4) == 0 || strncmp(self->name, "vf_", 3) == 0;
}

static bool is_good_name(const job *self) {
    return strspn(self->name, LETTERS) && !self->name[strspn(self->name, NAME_CHARACTERS)] &&
           !is_taken(self);
}

/* The default is the file's own name, made into an identifier. */
static plx_status choose_name(job *self, const char *given, const char *stem, int length,
                              plx_error *err) {
    if (given) {
        snprintf(self->name, sizeof self->name, "%s", given);
        if (strlen(given) <= MAX_NAME && is_good_name(self)) return PLX_OK;
        return plx_fail(err, PLX_ERR_ARGUMENT,
                        "\"%.*s\" cannot be a name in C: give a letter and then up to %d letters, "
                        "digits or _, and none of C's own words",
                        PLX_QUOTED(given), MAX_NAME - 1);
    }
    for (int attempt = 0; attempt < 2 && !is_good_name(self); attempt++) {
        snprintf(self->name, sizeof self->name, "%s%.*s", attempt ? "net_" : "", length, stem);
        for (char *c = self->name; *(c += strspn(c, NAME_CHARACTERS));) *c = '_';
    }
    return PLX_OK;
}

static size_t count_inputs(const job *self) {
    return self->memory ? self->model->pipeline->n_inputs : self->model->net->n_inputs;
}

static void write_declarations(FILE *out, const job *self) {
    fputs("#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n", out);
    if (self->is_snns2c)
        fprintf(out,
                "/* Takes %zu inputs, writes %zu outputs, and returns 0. %s */\n"
                "int %s(float *in, float *out, int init);\n",
                count_inputs(self), self->model->net->n_outputs,
                self->memory ? "The net's memory is static,\n * and `init` clears it first."
                             : "`init` has no effect on a\n * feed-forward net.",
                self->name);
    else
        plx_c_write_declarations(out, self->model, self->name, self->memory);
    fputs("\n#ifdef __cplusplus\n}\n#endif\n", out);
}

static void write_header(FILE *out, const job *self) {
    const char *name = self->name;
    fprintf(out, SIGNATURE "\n#ifndef PLEXA_NET_%s_H\n#define PLEXA_NET_%s_H\n\n", name, name);
    write_declarations(out, self);
    if (self->is_snns2c)
        fprintf(out,
                "\nstatic const struct {\n    int NoOfInput, NoOfOutput;\n"
                "    int (*propFunc)(float *, float *, int);\n} %sREC = {%zu, %zu, %s};\n",
                name, count_inputs(self), self->model->net->n_outputs, name);
    fputs("\n#endif\n", out);
}

/* It repeats the declarations, and so needs no include path. */
static void write_source(FILE *out, const job *self) {
    const plx_net *net = self->model->net;
    fprintf(out,
            "/* Written by Plexa: a net of %zu units and %zu links, in C99. It is %s, and uses\n"
            " * no heap and about %zu bytes of stack. Link it with -lm. */\n#include <math.h>\n\n",
            net->n_units, net->n_links,
            self->is_snns2c && self->memory ? "not reentrant" : "reentrant",
            4 * (plx_c_find(self->net, "output")->n_from + net->n_inputs + net->n_outputs) + 100);
    write_declarations(out, self);
    fputc('\n', out);
    plx_c_write_net(out, self->net);
    if (self->memory) plx_c_write_step(out, self->model, self->memory);
    if (self->is_snns2c && self->memory)
        fprintf(out,
                "\nint %s(float *in, float *out, int init) {\n"
                "    static float memory[%zu];\n    static int has_started;\n"
                "    plx_step(memory, has_started && !init, in, out);\n"
                "    has_started = 1;\n    return 0;\n}\n",
                self->name, self->memory);
    else if (self->is_snns2c)
        fprintf(out,
                "\nint %s(float *in, float *out, int init) {\n"
                "    (void)init;\n    plx_run(in, out);\n    return 0;\n}\n",
                self->name);
    else
        plx_c_write_pipeline(out, self->model, self->name, self->memory);
}

/* The user named only the source, so a header is replaced only if it is one of ours. */
static bool is_free_for_header(const char *path) {
    char start[sizeof SIGNATURE] = "";
    int old = open(path, O_RDONLY | O_CLOEXEC);
    if (old < 0) return true;
    ssize_t count = read(old, start, sizeof start - 1);
    close(old);
    return count <= 0 || strcmp(start, SIGNATURE) == 0;
}

/* Neither file replaces an old one until both have been written. A pipe gets no header. */
static plx_status write_both(job *self, const char *path, const char *header_path, plx_error *err) {
    plx_output_file source, header;
    if (!is_free_for_header(header_path))
        return plx_fail(err, PLX_ERR_IO,
                        "%s is in the way of the header, and Plexa did not write it", header_path);
    PLX_TRY(plx_output_open(&source, path, err));
    write_source(source.stream, self);
    plx_status status = PLX_OK;
    if (source.target && fflush(source.stream) == 0 && !ferror(source.stream) &&
        (status = plx_output_open(&header, header_path, err)) == PLX_OK) {
        write_header(header.stream, self);
        status = plx_output_finish(&header, PLX_OK, err);
    }
    return plx_output_finish(&source, status, err);
}

static plx_status write_files(job *self, const char *path, const char *name, plx_error *err) {
    const char *slash = strrchr(path, '/'), *stem = slash ? slash + 1 : path,
               *dot = strrchr(stem, '.');
    int length = (int)(dot ? (size_t)(dot - stem) : strlen(stem));
    if (dot && plx_same_name(dot, ".h"))
        return plx_fail(err, PLX_ERR_ARGUMENT, "name the .c file; its header is written beside it");
    PLX_TRY(choose_name(self, name, stem, length, err));
    PLX_TRY(plx_model_check_widths(self->model, err));
    char *header_path;
    PLX_TRY(plx_operations_create(&self->net, self->model->net, err));
    self->memory = plx_c_memory_size(self->model, self->net);
    plx_status status;
    if (asprintf(&header_path, "%.*s.h", (int)(stem - path) + length, path) < 0) {
        status = plx_fail_memory(err);
    } else {
        status = write_both(self, path, header_path, err);
        free(header_path);
    }
    plx_operations_destroy(self->net);
    return status;
}

plx_status plx_write_c(const plx_model *model, const char *path, const plx_export_options *options,
                       plx_error *err) {
    return write_files(&(job){.model = model}, path, options->name, err);
}

plx_status plx_write_snns2c(const plx_model *model, const char *path,
                            const plx_export_options *options, plx_error *err) {
    const plx_pipeline *pipeline = model->pipeline;
    PLX_TRY(write_files(&(job){.model = model, .is_snns2c = true}, path, options->name, err));
    if (pipeline->scaling != PLX_SCALING_NONE || pipeline->n_inputs != pipeline->n_features ||
        plx_is_classifier(model) || pipeline->projection)
        plx_tell(&options->listener, PLX_WARNING,
                 "this is the bare net, without the model's scaling, %scategories and labels; the "
                 "format c has them",
                 pipeline->projection ? "projection, " : "");
    return PLX_OK;
}
