/* Rows with what `predict` gives for them, which an export checks on the device; and the example
 * of the float entries. */
#include "core/error.h"
#include "data/encoding.h"
#include "formats/c/source.h"
#include "models/predictor.h"

enum { MAX_TESTS = 8 };

plx_status plx_c_take_tests(plx_c_export *self, const plx_data *data, const plx_listener *listener,
                            plx_error *err) {
    const plx_pipeline *pipeline = self->model->pipeline;
    size_t count = self->n_tests = plx_min(data->n_rows, MAX_TESTS), width = pipeline->n_features;
    if (!count) return plx_fail(err, PLX_ERR_DATA, "a test vector needs at least one row");
    self->test_values = plx_arena_alloc(&self->owned, count * width, sizeof(double));
    self->test_answers =
        plx_arena_alloc(&self->owned, count * self->model->n_answers, sizeof(double));
    if (self->owned.failed) return plx_fail_memory(err);
    plx_predictor_options options = {.struct_size = sizeof options, .listener = *listener};
    plx_predictor *predictor;
    PLX_TRY(plx_predictor_create(&predictor, self->model, &options, err));
    plx_status status = plx_predictor_bind(predictor, data, err);
    if (status == PLX_OK)
        status = plx_predictor_run_bound(predictor, 0, count, self->test_answers, err);
    for (size_t i = 0; status == PLX_OK && i < count * width; i++)
        self->test_values[i] =
            plx_source_value(predictor->binding, &pipeline->features[i % width],
                             &predictor->binding->features[i % width], i / width);
    plx_predictor_destroy(predictor);
    return status;
}

double plx_c_example_value(const plx_c_export *self, size_t column) {
    const plx_field *field = &self->model->pipeline->features[column];
    return self->n_tests ? self->test_values[column] : field->categories ? 0 : field->fill;
}

static float cell_of(const plx_field *f, double value) {
    if (f->categories) return value < 0 ? -1 : (float)value;
    return (float)(value - plx_c_origin(f->center, f->scale, f->is_date));
}

/* Each answer is followed by its tolerance: a thousandth of its size and of its spread. */
static void write_expected(FILE *out, const plx_c_export *self) {
    size_t n_classes = plx_c_count_classes(self);
    plx_c_list list = plx_c_list_open(out, "    static const plx_flash float expected[]");
    for (size_t i = 0; i < self->n_tests; i++) {
        const double *answers = self->test_answers + i * self->model->n_answers;
        plx_c_add_float(&list, n_classes ? (float)*answers++ : 0);
        for (size_t k = 0; k < self->n_answers; k++) {
            plx_c_scaling how =
                k < n_classes ? (plx_c_scaling){.scale = 1} : plx_c_scaling_of(self, k);
            double value = answers[k] - plx_c_origin(how.center, how.scale, false);
            plx_c_add_float(&list, (float)value);
            plx_c_add_float(&list, (float)(1e-3 / fabs(how.scale) + 1e-5 * fabs(value)));
        }
    }
    plx_c_list_close(&list);
}

static void write_call(FILE *out, const plx_c_export *self) {
    fprintf(out, "%s_%s", self->name,
            self->memory ? "stepf(&state, row, answers)" : "predictf(row, answers)");
}

void plx_c_write_float_test(FILE *out, const plx_c_export *self) {
    const plx_pipeline *pipeline = self->model->pipeline;
    size_t width = pipeline->n_features;
    plx_c_list list = plx_c_list_open(out, "    static const plx_flash float rows[]");
    for (size_t i = 0; i < self->n_tests * width; i++)
        plx_c_add_float(&list, cell_of(&pipeline->features[i % width], self->test_values[i]));
    plx_c_list_close(&list);
    write_expected(out, self);
    fputs("    const plx_flash float *cell = rows, *want = expected;\n    int n_wrong = 0;\n", out);
    if (self->memory)
        fprintf(out, "    %s_state state;\n    %s_reset(&state);\n", self->name, self->name);
    fprintf(out,
            "    for (int i = 0; i < %zu; i++) {\n"
            "        float row[%zu], answers[%zu];\n"
            "        for (long c = 0; c < %zu; c++) row[c] = *cell++;\n"
            "        int is_right = (int)*want++ == ",
            self->n_tests, width, self->n_answers, width);
    write_call(out, self);
    fprintf(out,
            ";\n        for (long k = 0; k < %zu; k++, want += 2) /* the prediction, and its "
            "tolerance */\n"
            "            is_right &= fabsf(answers[k] - want[0]) <= want[1];\n"
            "        n_wrong += !is_right;\n"
            "    }\n"
            "    return n_wrong;\n",
            self->n_answers);
}

void plx_c_write_float_sketch(FILE *out, const plx_c_export *self) {
    const plx_pipeline *pipeline = self->model->pipeline;
    const char *name = self->name;
    if (self->memory) fprintf(out, "%s_state state;\n\n", name);
    fprintf(out, "void predict() {\n    float row[%s_COLUMNS], answers[%s_ANSWERS];\n", name, name);
    for (size_t c = 0; c < pipeline->n_features; c++) {
        const plx_field *field = &pipeline->features[c];
        fprintf(out, "    row[%zu] = %s; /* ", c,
                plx_c_float(cell_of(field, plx_c_example_value(self, c))).text);
        plx_c_write_string(out, field->name);
        fputs(" */\n", out);
    }
    fputs(plx_is_classifier(self->model) ? "    int best = " : "    ", out);
    write_call(out, self);
    if (plx_is_classifier(self->model))
        fprintf(out, ";\n    Serial.println(%s_labels[best]);\n}\n", name);
    else
        fprintf(out,
                ";\n    for (int k = 0; k < %s_ANSWERS; k++) Serial.println(answers[k], 4);\n}\n",
                name);
}
