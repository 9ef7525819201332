/* An Arduino library: a folder with library.properties, src/ and examples/. */
#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/error.h"
#include "formats/c/source.h"
#include "formats/output.h"
#include "formats/writers.h"

#define PROPERTIES_SIGNATURE "# Written by Plexa."

static void write_properties(FILE *out, const plx_c_export *self) {
    fprintf(out,
            PROPERTIES_SIGNATURE "\nname=%s\nversion=1.0.0\nauthor=Plexa\nmaintainer=Plexa\n"
                                 "sentence=A trained model of the kind %s.\n"
                                 "paragraph=%s.h lists its inputs and outputs.\n"
                                 "category=Data Processing\nurl=\narchitectures=*\nincludes=%s.h\n",
            self->name, self->model->kind->entry.name, self->name, self->name);
}

static void write_sketch(FILE *out, const plx_c_export *self) {
    fprintf(out,
            PLX_C_SIGNATURE
            "\n/* Prints a prediction each second. Put your readings in the row. */\n"
            "#include <%s.h>\n\n",
            self->name);
    plx_c_entries_of(self)->sketch(out, self);
    fputs("\nvoid setup() {\n    Serial.begin(9600);\n    while (!Serial) {}\n", out);
    if (self->n_tests)
        fprintf(
            out,
            "    Serial.println(%s_self_test() ? \"self-test FAILED\" : \"self-test passed\");\n",
            self->name);
    fputs("}\n\nvoid loop() {\n    predict();\n    delay(1000);\n}\n", out);
}

/* A name of NULL is the model's. People edit the example, so an old one stays. */
static const struct part {
    const char *folder, *name, *extension, *signature;
    void (*write)(FILE *out, const plx_c_export *self);
} parts[] = {{"", "library", "properties", PROPERTIES_SIGNATURE, write_properties},
             {"/src", NULL, "h", PLX_C_SIGNATURE, plx_c_write_header},
             {"/src", NULL, "c", PLX_C_SIGNATURE, plx_c_write_source},
             {"/examples/Predict", "Predict", "ino", NULL, write_sketch}};

static const char *const folders[] = {"", "/src", "/examples", "/examples/Predict"};

enum { N_PARTS = PLX_COUNT_OF(parts), N_FOLDERS = PLX_COUNT_OF(folders) };

typedef struct library {
    char paths[N_PARTS][PATH_MAX], folders[N_FOLDERS][PATH_MAX];
    bool is_new[N_FOLDERS];
    plx_output_file files[N_PARTS];
    size_t n_open;
} library;

static plx_status write_parts(library *l, const plx_c_export *self, const char *root,
                              plx_error *err) {
    for (size_t i = 0; i < N_PARTS; i++) {
        const struct part *p = &parts[i];
        if (snprintf(l->paths[i], PATH_MAX, "%s%s/%s.%s", root, p->folder,
                     p->name ? p->name : self->name, p->extension) >= PATH_MAX)
            return plx_fail(err, PLX_ERR_LIMIT, "the folder's path is too long");
        if (p->signature) PLX_TRY(plx_c_check_ours(l->paths[i], p->signature, err));
    }
    for (size_t i = 0; i < N_FOLDERS; i++) {
        snprintf(l->folders[i], PATH_MAX, "%s%s", root, folders[i]);
        l->is_new[i] = mkdir(l->folders[i], 0777) == 0;
        if (!l->is_new[i] && errno != EEXIST)
            return plx_fail(err, PLX_ERR_IO, "cannot make the folder %s: %s", l->folders[i],
                            strerror(errno));
    }
    for (size_t i = 0; i < N_PARTS; i++) {
        if (!parts[i].signature && access(l->paths[i], F_OK) == 0) continue;
        PLX_TRY(plx_output_open(&l->files[l->n_open], l->paths[i], err));
        FILE *stream = l->files[l->n_open++].stream;
        parts[i].write(stream, self);
        if (fflush(stream) != 0 || ferror(stream)) break; /* finishing it tells why */
    }
    return PLX_OK;
}

/* No file replaces an old one until all have been written. */
static plx_status write_library(const plx_c_export *self, const char *root, plx_error *err) {
    library *l = plx_calloc(1, sizeof *l);
    if (!l) return plx_fail_memory(err);
    plx_status status = write_parts(l, self, root, err);
    while (l->n_open) status = plx_output_finish(&l->files[--l->n_open], status, err);
    for (size_t i = N_FOLDERS; status != PLX_OK && i--;)
        if (l->is_new[i]) rmdir(l->folders[i]);
    free(l);
    return status;
}

plx_status plx_write_arduino(const plx_model *model, const char *path,
                             const plx_export_options *options, plx_error *err) {
    size_t end = strlen(path), start;
    while (end && path[end - 1] == '/') end--;
    for (start = end; start && path[start - 1] != '/';) start--;
    plx_c_export self = {0};
    plx_status status = plx_c_open(&self, model, NULL, options, err);
    if (status == PLX_OK && !plx_c_entries_of(&self)->sketch)
        status = plx_fail(err, PLX_ERR_UNSUPPORTED, "a model of the kind %s has no Arduino example",
                          model->kind->entry.name);
    if (status == PLX_OK)
        status = plx_c_choose_name(&self, options->name, path + start, (int)(end - start), err);
    if (status == PLX_OK) status = write_library(&self, path, err);
    plx_c_close(&self);
    return status;
}
