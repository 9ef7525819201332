/* The float entries: raw cells to inputs, and outputs to answers. */
#include "formats/c/source.h"

plx_c_scaling plx_c_scaling_of(const plx_c_export *self, size_t answer) {
    const plx_pipeline *pipeline = self->model->pipeline;
    if (self->form->scaling) return self->form->scaling(self->model, answer);
    if (pipeline->task != PLX_TASK_REGRESSION || (!self->memory && answer >= pipeline->n_outputs))
        return (plx_c_scaling){.scale = 1};
    const plx_field *target = &pipeline->targets[answer % pipeline->n_targets];
    return (plx_c_scaling){target->center, target->scale};
}

static const char *name_of_answer(const plx_c_export *self, size_t k) {
    return k < plx_c_count_classes(self)
               ? self->model->pipeline->targets->categories[k]
               : self->model->answers[k + plx_is_classifier(self->model)].name;
}

static void list_columns(FILE *out, const plx_c_export *self) {
    enum { MAX_LISTED = 100 };
    const plx_pipeline *pipeline = self->model->pipeline;
    fputs("/* The cells of a row:\n", out);
    for (size_t c = 0; c < pipeline->n_features; c++) {
        const plx_field *f = &pipeline->features[c];
        double origin = f->categories ? 0 : plx_c_origin(f->center, f->scale, f->is_date);
        if (c >= MAX_LISTED && !f->categories && origin == 0) continue;
        fprintf(out, " *   %s[%zu] is ", plx_c_takes_text(f) ? "texts" : "numbers", c);
        plx_c_write_string(out, f->name);
        if (f->is_date) fprintf(out, ", in %s", plx_c_time_unit(f));
        if (origin != 0) fprintf(out, "; row[%zu] is that less %s", c, plx_c_double(origin).text);
        if (f->categories) fprintf(out, "; row[%zu] is", c);
        fputc('\n', out);
        plx_c_list_categories(out, f, false);
    }
    for (size_t k = plx_c_count_classes(self); k < self->n_answers; k++) {
        plx_c_scaling how = plx_c_scaling_of(self, k);
        double origin = plx_c_origin(how.center, how.scale, false);
        if (origin != 0)
            fprintf(out, " * As a float, answers[%zu] is the prediction less %s.\n", k,
                    plx_c_double(origin).text);
    }
    fputs(" */\n", out);
}

static void declare_state(FILE *out, const char *name, size_t memory) {
    fprintf(
        out,
        "/* What the net remembers of one sequence. It may be copied. A zeroed state starts a\n"
        " * sequence, as does one that has been reset. */\n"
        "typedef struct %s_state {\n    float memory[%zu];\n    int has_started;\n} %s_state;\n\n"
        "void %s_reset(%s_state *state);\n\n",
        name, memory, name, name, name);
}

/* An entry's name and its opening bracket, with the state if there is one. */
typedef struct opening {
    char text[2 * PLX_C_MAX_NAME + 40];
} opening;

static opening open_entry(const plx_c_export *self, const char *verb, const char *suffix) {
    opening o;
    if (self->memory)
        snprintf(o.text, sizeof o.text, "%s_%s%s(%s_state *state, ", self->name,
                 verb ? verb : "step", suffix, self->name);
    else
        snprintf(o.text, sizeof o.text, "%s_%s%s(", self->name, verb ? verb : "predict", suffix);
    return o;
}

static void declare(FILE *out, const plx_c_export *self) {
    const plx_pipeline *pipeline = self->model->pipeline;
    const char *name = self->name;
    bool classifies = plx_is_classifier(self->model);
    list_columns(out, self);
    fprintf(out,
            "enum { %s_COLUMNS = %zu, %s_ANSWERS = %zu, %s_INPUTS = %zu };\n\n"
            "/* The columns that the model reads, and whether each is given as text. */\n"
            "extern const char *const %s_columns[%s_COLUMNS];\n"
            "extern const unsigned char %s_is_text[%s_COLUMNS];\n"
            "/* The %s of each prediction. */\n"
            "extern const char *const %s_labels[%s_ANSWERS];\n\n",
            name, pipeline->n_features, name, self->n_answers, name, pipeline->n_inputs, name, name,
            name, name, classifies ? "class or name" : "name", name, name);
    if (self->memory) declare_state(out, name, self->memory);
    fprintf(
        out,
        "/* Takes one raw row: column c is texts[c] if it is text, and numbers[c] if not. A "
        "missing\n"
        " * cell is NaN, NULL, or text such as \"\" or \"NA\". `texts` may be NULL if none is "
        "text.\n"
        " * %s */\n"
        "int %sconst double *numbers, const char *const *texts, double *answers);\n\n"
        "/* The same in floats. A category is its number above, or -1 if it is none of them. */\n"
        "int %sconst float *row, float *answers);\n\n",
        classifies
            ? "It writes each class's probability, and returns the place of the predicted one."
            : "It writes each prediction in its own units, and returns 0.",
        open_entry(self, NULL, "").text, open_entry(self, NULL, "f").text);
    if (classifies)
        fprintf(out, "/* The predicted class alone. */\nint %sconst float *row);\n\n",
                open_entry(self, "classify", "").text);
    fprintf(out,
            "/* The bare net, from encoded inputs to one output for each prediction. */\n"
            "void %sconst float *inputs, float *outputs);\n",
            open_entry(self, "run", "").text);
}

static void write_labels(FILE *out, const plx_c_export *self) {
    plx_c_list list = plx_c_list_open(out, "\nconst char *const %s_labels[]", self->name);
    for (size_t k = 0; k < self->n_answers; k++)
        plx_c_write_string(plx_c_item(&list), name_of_answer(self, k));
    plx_c_list_close(&list);
}

static void write_columns(FILE *out, const plx_c_export *self) {
    const plx_pipeline *pipeline = self->model->pipeline;
    plx_c_list list = plx_c_list_open(out, "const char *const %s_columns[]", self->name);
    for (size_t c = 0; c < pipeline->n_features; c++)
        plx_c_write_string(plx_c_item(&list), pipeline->features[c].name);
    plx_c_list_close(&list);
    list = plx_c_list_open(out, "const unsigned char %s_is_text[]", self->name);
    for (size_t c = 0; c < pipeline->n_features; c++)
        fputc(plx_c_takes_text(&pipeline->features[c]) ? '1' : '0', plx_c_item(&list));
    plx_c_list_close(&list);
}

static void write_best(FILE *out, size_t count, const char *values) {
    fprintf(out,
            "    int best = 0;\n"
            "    for (int k = 1; k < %zu; k++)\n"
            "        if (%s[k] > %s[best]) best = k;\n",
            count, values, values);
}

/* As plx_pipeline_class. */
static void write_decision(FILE *out, const plx_pipeline *pipeline) {
    const double *weights = pipeline->decision_weights;
    size_t count = pipeline->n_outputs, heaviest = 0;
    if (!weights) {
        fputs("\nstatic int plx_decide(const float *outputs) {\n", out);
        write_best(out, count, "outputs");
        fputs("    return best;\n}\n", out);
        return;
    }
    for (size_t k = 1; k < count; k++) heaviest = weights[k] > weights[heaviest] ? k : heaviest;
    plx_c_list list = plx_c_floats_open(out, "decision_weights");
    for (size_t k = 0; k < count; k++)
        plx_c_add_float(&list, (float)(weights[k] / weights[heaviest]));
    plx_c_list_close(&list);
    fprintf(out,
            "\nstatic int plx_decide(const float *outputs) {\n    float merits[%zu];\n"
            "    for (int k = 0; k < %zu; k++) merits[k] = plx_decision_weights[k] * outputs[k];\n",
            count, count);
    write_best(out, count, "merits");
    fprintf(out, "    return outputs[best] > 0.0f ? best : %zu;\n}\n", heaviest);
}

static void write_run(FILE *out, const plx_c_export *self) {
    if (self->memory)
        fprintf(out, "\nvoid %s_reset(%s_state *state) { state->has_started = 0; }\n", self->name,
                self->name);
    fprintf(out, "\nvoid %sconst float *inputs, float *outputs) {\n%s}\n",
            open_entry(self, "run", "").text,
            self->memory ? "    plx_step(state->memory, state->has_started, inputs, outputs);\n"
                           "    state->has_started = 1;\n"
                         : "    plx_run(inputs, outputs);\n");
}

static void write_inputs(FILE *out, const plx_c_export *self, const char *encode) {
    fprintf(out, "    float inputs[%s_INPUTS], outputs[%s_ANSWERS];\n", self->name, self->name);
    if (self->model->pipeline->projection)
        fprintf(out,
                "    float values[plx_values_in];\n    %s, values);\n    plx_project(values, "
                "inputs);\n",
                encode);
    else
        fprintf(out, "    %s, inputs);\n", encode);
}

static void write_call(FILE *out, const plx_c_export *self) {
    fprintf(out, "    %s_run(%sinputs, outputs);\n", self->name, self->memory ? "state, " : "");
}

static bool are_alike(plx_c_scaling a, plx_c_scaling b) {
    return a.center == b.center && a.scale == b.scale;
}

/* Neighbours of one scaling share a loop. */
static void write_values(FILE *out, const plx_c_export *self, bool is_double) {
    for (size_t k = plx_c_count_classes(self), end; k < self->n_answers; k = end) {
        plx_c_scaling how = plx_c_scaling_of(self, k);
        for (end = k + 1; end < self->n_answers && are_alike(how, plx_c_scaling_of(self, end));)
            end++;
        fprintf(out, "    for (long k = %zu; k < %zu; k++) answers[k] = %soutputs[k]", k, end,
                is_double ? "(double)" : "");
        if (is_double)
            fprintf(out, " / %s + %s", plx_c_double(how.scale).text, plx_c_double(how.center).text);
        else if (!are_alike(how, (plx_c_scaling){.scale = 1}))
            fprintf(
                out, " * %s + %s", plx_c_float((float)(1 / how.scale)).text,
                plx_c_float((float)(how.center - plx_c_origin(how.center, how.scale, false))).text);
        fputs(";\n", out);
    }
}

static void write_answers(FILE *out, const plx_c_export *self, bool is_double) {
    size_t count = plx_c_count_classes(self);
    const char *type = is_double ? "double" : "float";
    write_call(out, self);
    if (count)
        fprintf(out,
                "    %s total = 0;\n"
                "    for (int k = 0; k < %zu; k++) total += answers[k] = outputs[k] < 0 ? 0 : "
                "(%s)outputs[k];\n"
                "    for (int k = 0; k < %zu; k++) answers[k] = total == 0 ? 1 / (%s)%zu : "
                "answers[k] / total;\n",
                type, count, type, count, type, count);
    write_values(out, self, is_double);
    fprintf(out, "    return %s;\n}\n", count ? "plx_decide(outputs)" : "0");
}

/* The largest logit is the largest probability, and a decision weight adds its logarithm. */
static void write_classify(FILE *out, const plx_c_export *self) {
    const double *weights = self->model->pipeline->decision_weights;
    size_t count = plx_c_count_classes(self);
    fprintf(out, "\nint %sconst float *row) {\n", open_entry(self, "classify", "").text);
    write_inputs(out, self, "plx_encodef(row");
    if (self->form != &plx_c_net_form || self->memory || !plx_c_has_logits(self->net)) {
        write_call(out, self);
        fputs("    return plx_decide(outputs);\n}\n", out);
        return;
    }
    fputs("    plx_logits(inputs, outputs);\n", out);
    for (size_t k = 0; weights && k < count; k++)
        fprintf(out, "    outputs[%zu] += %s;\n", k, plx_c_float((float)log(weights[k])).text);
    write_best(out, count, "outputs");
    fputs("    return best;\n}\n", out);
}

static void define(FILE *out, const plx_c_export *self) {
    const plx_pipeline *pipeline = self->model->pipeline;
    if (plx_is_classifier(self->model)) write_decision(out, pipeline);
    self->form->write_run(out, self);
    write_labels(out, self);
    plx_c_write_encoding(out, self, false);
    if (pipeline->projection) plx_c_write_projection(out, pipeline);
    write_run(out, self);
    fprintf(out, "\nint %sconst float *row, float *answers) {\n", open_entry(self, NULL, "f").text);
    write_inputs(out, self, "plx_encodef(row");
    write_answers(out, self, false);
    if (plx_is_classifier(self->model)) write_classify(out, self);

    fputs("\n#ifndef PLEXA_FLOAT_ONLY\n", out);
    write_columns(out, self);
    plx_c_write_encoding(out, self, true);
    fprintf(out, "\nint %sconst double *numbers, const char *const *texts, double *answers) {\n",
            open_entry(self, NULL, "").text);
    write_inputs(out, self, "plx_encode(numbers, texts");
    write_answers(out, self, true);
    fputs("#endif\n", out);
}

const plx_c_entries plx_c_float_entries = {.declare = declare,
                                           .define = define,
                                           .test = plx_c_write_float_test,
                                           .sketch = plx_c_write_float_sketch,
                                           .needs_libm = true};
