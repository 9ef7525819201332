/* The bare net, in the form of SNNS's snns2c. */
#include "core/error.h"
#include "formats/c/source.h"
#include "formats/writers.h"

static size_t count_inputs(const plx_c_export *self) {
    return self->memory ? self->model->pipeline->n_inputs : self->model->net->n_inputs;
}

static void declare(FILE *out, const plx_c_export *self) {
    fprintf(out,
            "/* Takes %zu inputs, writes %zu outputs, and returns 0. %s */\n"
            "int %s(float *in, float *out, int init);\n",
            count_inputs(self), self->n_answers,
            self->memory ? "The net's memory is static,\n * and `init` clears it first."
                         : "`init` has no effect on a\n * feed-forward net.",
            self->name);
}

static void write_record(FILE *out, const plx_c_export *self) {
    fprintf(out,
            "\nstatic const struct {\n    int NoOfInput, NoOfOutput;\n"
            "    int (*propFunc)(float *, float *, int);\n} %sREC = {%zu, %zu, %s};\n",
            self->name, count_inputs(self), self->n_answers, self->name);
}

static void define(FILE *out, const plx_c_export *self) {
    plx_c_net_form.write_run(out, self);
    fprintf(out, "\nint %s(float *in, float *out, int init) {\n", self->name);
    if (self->memory)
        fprintf(out,
                "    static float memory[%zu];\n    static int has_started;\n"
                "    plx_step(memory, has_started && !init, in, out);\n    has_started = 1;\n",
                self->memory);
    else
        fputs("    (void)init;\n    plx_run(in, out);\n", out);
    fputs("    return 0;\n}\n", out);
}

static plx_status open_net(plx_c_export *self, plx_error *err) {
    return plx_c_net_form.open(self, err);
}

const plx_c_form plx_c_snns2c_form = {
    .open = open_net,
    .entries = &(const plx_c_entries){
        .declare = declare, .end_header = write_record, .define = define, .needs_libm = true}};

plx_status plx_write_snns2c(const plx_model *model, const char *path,
                            const plx_export_options *options, plx_error *err) {
    const plx_pipeline *pipeline = model->pipeline;
    PLX_TRY(plx_c_write_files(model, &plx_c_snns2c_form, path, options, err));
    if (pipeline->scaling != PLX_SCALING_NONE || pipeline->n_inputs != pipeline->n_features ||
        plx_is_classifier(model) || pipeline->projection)
        plx_tell(&options->listener, PLX_WARNING,
                 "this is the bare net, without the model's scaling, %scategories and labels; the "
                 "format c has them",
                 pipeline->projection ? "projection, " : "");
    return PLX_OK;
}
