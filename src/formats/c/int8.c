/* An int8 model as C: its program, and the very text that runs it on the host's reference device.
 */
#include "core/error.h"
#include "formats/c/source.h"
#include "models/compress/program.h"

__asm__(".pushsection .rodata\nplx_c_runtime: .incbin \"models/compress/runtime.h\"\n.byte "
        "0\n.popsection");
extern const char plx_c_runtime[] __attribute__((visibility("hidden")));

static bool suits(const plx_model *model) { return model->kind == &plx_int8_kind; }

static plx_status open_program(plx_c_export *self, plx_error *err) {
    if (!(self->own = plx_arena_alloc(&self->owned, 1, sizeof(plx_program))))
        return plx_fail_memory(err);
    return plx_program_of(self->own, self->model, err);
}

static void describe_scale(FILE *out, double origin, double scale) {
    if (origin != 0) fprintf(out, ", less %s", plx_c_double(origin).text);
    if (scale != 1) fprintf(out, ", times %.15g", scale);
    fputc('\n', out);
}

static void list_cells(FILE *out, const plx_c_export *self) {
    const plx_pipeline *pipeline = self->model->pipeline;
    fputs("/* The cells of a row, each rounded to an integer:\n", out);
    for (size_t c = 0; c < pipeline->n_features; c++) {
        const plx_field *f = &pipeline->features[c];
        fprintf(out, " *   row[%zu] is ", c);
        plx_c_write_string(out, f->name);
        if (f->is_date)
            fprintf(out, " in %s, less %s, over %.0f, rounded down\n", plx_c_time_unit(f),
                    plx_c_double(f->center).text, 1 / f->scale);
        else
            describe_scale(out, f->center, f->scale);
        plx_c_list_categories(out, f, true);
    }
    fputs(" * The outputs:\n", out);
    for (size_t k = 0; k < pipeline->n_outputs; k++) {
        bool classifies = plx_is_classifier(self->model);
        fprintf(out, " *   outputs[%zu] is %s", k, classifies ? "the probability of " : "");
        plx_c_write_string(out, classifies ? pipeline->targets->categories[k]
                                           : pipeline->targets[k].name);
        describe_scale(out, classifies ? 0 : pipeline->targets[k].center,
                       classifies ? PLX_CERTAIN : pipeline->targets[k].scale);
    }
    fputs(" */\n", out);
}

static void declare(FILE *out, const plx_c_export *self) {
    const char *name = self->name;
    list_cells(out, self);
    fprintf(out,
            "enum { %s_COLUMNS = %zu, %s_ANSWERS = %zu };\n\n"
            "/* A missing value, also one that a table would mark as -999 or the like. A category "
            "that is not\n"
            " * listed is -1. */\n#define %s_MISSING "
            "INT32_MIN\n\n"
            "/* Any integers are safe: a cell beyond the model's range counts as the range's end. "
            "It is\n"
            " * reentrant, and returns %s. */\n"
            "int %s_predict_int(const int32_t *row, int32_t *outputs);\n",
            name, self->model->pipeline->n_features, name, self->n_answers, name,
            plx_is_classifier(self->model) ? "the place of the predicted class" : "0", name);
}

static void start_macro(FILE *out, const plx_c_export *self, const char *name) {
    fprintf(out, "#define %s_%s {", self->name, name);
}

static void next_item(FILE *out, size_t i) {
    fputs(i % 6 ? ", " : i ? ", \\\n    " : " \\\n    ", out);
}

static void define_numbers(FILE *out, const plx_c_export *self, const char *name,
                           const plx_field *fields, size_t count, bool are_scales) {
    start_macro(out, self, name);
    for (size_t i = 0; i < count; i++) {
        next_item(out, i);
        fputs(plx_c_double(are_scales ? fields[i].scale : fields[i].center).text, out);
    }
    fputs("}\n", out);
}

static void define_initialisers(FILE *out, const plx_c_export *self) {
    const plx_pipeline *pipeline = self->model->pipeline;
    bool classifies = plx_is_classifier(self->model);
    fputs("\n/* The above as initialisers, which take no flash until they are used. */\n", out);
    start_macro(out, self, "LABELS");
    for (size_t k = 0; k < pipeline->n_outputs; k++) {
        next_item(out, k);
        plx_c_write_string(out, classifies ? pipeline->targets->categories[k]
                                           : pipeline->targets[k].name);
    }
    fputs("}\n", out);
    define_numbers(out, self, "ORIGINS", pipeline->features, pipeline->n_features, false);
    define_numbers(out, self, "SCALES", pipeline->features, pipeline->n_features, true);
    if (classifies) {
        fprintf(out, "#define %s_CERTAIN %dL\n", self->name, PLX_CERTAIN);
        return;
    }
    define_numbers(out, self, "OUTPUT_ORIGINS", pipeline->targets, pipeline->n_outputs, false);
    define_numbers(out, self, "OUTPUT_SCALES", pipeline->targets, pipeline->n_outputs, true);
}

static plx_c_list open_bytes(FILE *out, const char *declaration) {
    plx_c_list list = plx_c_list_open(out, "%s[] PROGMEM", declaration);
    list.width = 20;
    return list;
}

static void add_bytes(plx_c_list *list, int64_t number, int size) {
    for (int i = 0; i < size; i++) plx_c_add_index(list, (uint64_t)number >> 8 * i & UINT8_MAX);
}

static void write_decision(FILE *out, const plx_c_export *self) {
    const plx_pipeline *pipeline = self->model->pipeline;
    if (pipeline->decision_weights) {
        plx_c_list list = open_bytes(out, "    static const uint8_t weights");
        for (size_t k = 0; k < self->n_answers; k++)
            add_bytes(&list, plx_int8_decision_weight(pipeline, k), 2);
        plx_c_list_close(&list);
    }
    fprintf(
        out,
        "    int best = 0;\n    uint32_t most = 0;\n    for (int k = 0; k < %s_ANSWERS; k++) {\n"
        "        uint32_t merit = (uint32_t)outputs[k]%s;\n"
        "        if (merit > most) most = merit, best = k;\n    }\n    return best;\n",
        self->name, pipeline->decision_weights ? " * plx_u16(weights + 2 * k)" : "");
}

static void define(FILE *out, const plx_c_export *self) {
    const plx_program *program = self->own;
    fprintf(out,
            "\n#ifdef __AVR__\n#include <avr/pgmspace.h>\n#define PLX_BYTE(p) pgm_read_byte(p)\n"
            "#else\n#define PROGMEM\n#define PLX_BYTE(p) (*(p))\n#endif\n"
            "#define PLX_HAS_SOFTMAX %d\n#define PLX_HAS_CYCLES %d\n#define PLX_HAS_CURVES "
            "%d\n#define PLX_HAS_TABLES %d\n\n%s\n",
            program->has_softmax, program->has_cycles, program->has_curves, program->has_tables,
            plx_c_runtime);
    plx_c_list list = open_bytes(out, "static const uint8_t plx_program");
    for (size_t i = 0; i < program->size; i++) plx_c_add_index(&list, program->bytes[i]);
    plx_c_list_close(&list);
    fprintf(
        out,
        "\nint %s_predict_int(const int32_t *row, int32_t *outputs) {\n    uint8_t values[%zu];\n"
        "    plx_run(plx_program, row, values, outputs);\n",
        self->name, program->n_values);
    if (plx_is_classifier(self->model))
        write_decision(out, self);
    else
        fputs("    return 0;\n", out);
    fputs("}\n", out);
}

static void write_test(FILE *out, const plx_c_export *self) {
    const plx_pipeline *pipeline = self->model->pipeline;
    bool classifies = plx_is_classifier(self->model);
    plx_c_list list = open_bytes(
        out, "    /* Each row's cells, class and outputs. */\n    static const uint8_t tests");
    for (size_t i = 0; i < self->n_tests; i++) {
        const double *answers = self->test_answers + i * self->model->n_answers;
        for (size_t c = 0; c < pipeline->n_features; c++)
            add_bytes(&list,
                      (int64_t)plx_encode_integer(&pipeline->features[c],
                                                  self->test_values[i * pipeline->n_features + c]),
                      4);
        add_bytes(&list, classifies ? (int64_t)*answers++ : 0, 4);
        for (size_t k = 0; k < self->n_answers; k++)
            add_bytes(&list,
                      llround(classifies ? answers[k] * PLX_CERTAIN
                                         : (answers[k] - pipeline->targets[k].center) *
                                               pipeline->targets[k].scale),
                      4);
    }
    plx_c_list_close(&list);
    fprintf(out,
            "    int n_wrong = 0;\n"
            "    for (const uint8_t *p = tests; p < tests + sizeof tests;) {\n"
            "        int32_t row[%zu], outputs[%zu];\n"
            "        for (int c = 0; c < %zu; c++, p += 4) row[c] = plx_i32(p);\n"
            "        int is_right = %s_predict_int(row, outputs) == plx_i32(p);\n"
            "        p += 4;\n"
            "        for (int k = 0; k < %zu; k++, p += 4) is_right &= outputs[k] == plx_i32(p);\n"
            "        n_wrong += !is_right;\n"
            "    }\n    return n_wrong;\n",
            pipeline->n_features, self->n_answers, pipeline->n_features, self->name,
            self->n_answers);
}

static void write_sketch(FILE *out, const plx_c_export *self) {
    const plx_pipeline *pipeline = self->model->pipeline;
    const char *name = self->name;
    fprintf(out, "void predict() {\n    int32_t row[%s_COLUMNS], outputs[%s_ANSWERS];\n", name,
            name);
    for (size_t c = 0; c < pipeline->n_features; c++) {
        const plx_field *f = &pipeline->features[c];
        double value = plx_c_example_value(self, c);
        if (isnan(value))
            fprintf(out, "    row[%zu] = %s_MISSING; /* ", c, name);
        else
            fprintf(out, "    row[%zu] = %.0f; /* ", c, plx_encode_integer(f, value));
        plx_c_write_string(out, f->name);
        if (f->center != 0) fprintf(out, ", less %s", plx_c_double(f->center).text);
        fprintf(out, f->scale != 1 ? ", times %.15g */\n" : " */\n", f->scale);
    }
    if (plx_is_classifier(self->model))
        fprintf(out,
                "    static const char *const labels[] = %s_LABELS;\n    "
                "Serial.println(labels[%s_predict_int(row, outputs)]);\n}\n",
                name, name);
    else
        fprintf(out,
                "    %s_predict_int(row, outputs);\n    for (int k = 0; k < %s_ANSWERS; k++) "
                "Serial.println((long)outputs[k]);\n}\n",
                name, name);
}

const plx_c_form plx_c_int8_form = {.suits = suits,
                                    .open = open_program,
                                    .entries =
                                        &(const plx_c_entries){.declare = declare,
                                                               .end_header = define_initialisers,
                                                               .define = define,
                                                               .test = write_test,
                                                               .sketch = write_sketch}};
