/* A model's pipeline as C: raw cells to inputs, and outputs to answers. */
#include "formats/c/source.h"

enum { MAX_LISTED = 100 };

static void list_columns(FILE *out, const plx_pipeline *pipeline) {
    if (pipeline->n_features > MAX_LISTED) return;
    fputs("/* A row:\n", out);
    for (size_t c = 0; c < pipeline->n_features; c++) {
        fprintf(out, " *   %s[%zu] is ",
                plx_c_takes_text(&pipeline->features[c]) ? "texts" : "numbers", c);
        plx_c_write_string(out, pipeline->features[c].name);
        fputs(pipeline->features[c].is_date ? ", in Unix seconds\n" : "\n", out);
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

/* What the two calls take first. */
typedef struct state_parameter {
    char text[128];
} state_parameter;

static state_parameter state_of(const char *name, size_t memory) {
    state_parameter state = {""};
    if (memory) snprintf(state.text, sizeof state.text, "%s_state *state, ", name);
    return state;
}

void plx_c_write_declarations(FILE *out, const plx_model *model, const char *name, size_t memory) {
    state_parameter state = state_of(name, memory);
    const plx_pipeline *pipeline = model->pipeline;
    bool classifies = plx_is_classifier(model);
    list_columns(out, pipeline);
    fprintf(out,
            "enum { %s_COLUMNS = %zu, %s_ANSWERS = %zu, %s_INPUTS = %zu };\n\n"
            "/* The columns that the model reads, and whether each is given as text. */\n"
            "extern const char *const %s_columns[%s_COLUMNS];\n"
            "extern const unsigned char %s_is_text[%s_COLUMNS];\n"
            "/* The %s of each answer. */\n"
            "extern const char *const %s_labels[%s_ANSWERS];\n\n",
            name, pipeline->n_features, name, model->net->n_outputs, name, pipeline->n_inputs, name,
            name, name, name, classifies ? "class" : "target column", name, name);
    if (memory) declare_state(out, name, memory);
    fprintf(out,
            "/* Takes one raw row: column c is texts[c] if it is text, and numbers[c] if not. A "
            "missing\n"
            " * cell is NaN, NULL, or text such as \"\" or \"NA\". `texts` may be NULL if none is "
            "text.\n"
            " * %s */\n"
            "int %s_%s(%sconst double *numbers, const char *const *texts, double *answers);\n\n"
            "/* The bare net, from encoded inputs to one output for each answer. */\n"
            "void %s_run(%sconst float *inputs, float *outputs);\n",
            classifies
                ? "It writes each class's probability, and returns the place of the predicted one."
                : "It writes each target in its own units, and returns 0.",
            name, memory ? "step" : "predict", state.text, name, state.text);
}

static void write_names(FILE *out, const plx_model *model, const char *name) {
    const plx_pipeline *pipeline = model->pipeline;
    plx_c_list list = plx_c_list_open(out, "\nconst char *const %s_columns[]", name);
    for (size_t c = 0; c < pipeline->n_features; c++)
        plx_c_write_string(plx_c_item(&list), pipeline->features[c].name);
    plx_c_list_close(&list);
    list = plx_c_list_open(out, "const unsigned char %s_is_text[]", name);
    for (size_t c = 0; c < pipeline->n_features; c++)
        fputc(plx_c_takes_text(&pipeline->features[c]) ? '1' : '0', plx_c_item(&list));
    plx_c_list_close(&list);
    list = plx_c_list_open(out, "const char *const %s_labels[]", name);
    for (size_t k = 0; k < model->net->n_outputs; k++)
        plx_c_write_string(plx_c_item(&list), plx_is_classifier(model)
                                                  ? pipeline->targets->categories[k]
                                                  : model->answers[k].name);
    plx_c_list_close(&list);
}

static void write_decision(FILE *out, const plx_pipeline *pipeline, const char *name) {
    plx_c_list list = plx_c_list_open(out, "    static const double decision_weights[]");
    for (size_t k = 0; k < pipeline->n_outputs; k++)
        fputs(plx_c_double(pipeline->decision_weights[k]).text, plx_c_item(&list));
    plx_c_list_close(&list);
    fprintf(out,
            "    best = 0;\n"
            "    for (int k = 1; k < %s_ANSWERS; k++)\n"
            "        if (decision_weights[k] * answers[k] > decision_weights[best] * "
            "answers[best]) best = k;\n",
            name);
}

static void write_classes(FILE *out, const plx_pipeline *pipeline, const char *name) {
    fprintf(out,
            "    int best = 0;\n"
            "    double total = 0.0;\n"
            "    for (int k = 0; k < %s_ANSWERS; k++) {\n"
            "        total += answers[k] = outputs[k] < 0.0f ? 0.0 : (double)outputs[k];\n"
            "        if (outputs[k] > outputs[best]) best = k;\n"
            "    }\n"
            "    for (int k = 0; k < %s_ANSWERS; k++)\n"
            "        answers[k] = total == 0.0 ? 1.0 / %s_ANSWERS : answers[k] / total;\n",
            name, name, name);
    if (pipeline->decision_weights) write_decision(out, pipeline, name);
    fputs("    return best;\n", out);
}

static void write_targets(FILE *out, const plx_model *model) {
    const plx_pipeline *pipeline = model->pipeline;
    for (size_t k = 0; k < model->net->n_outputs; k++)
        fprintf(out, "    answers[%zu] = (double)outputs[%zu] / %s + %s;\n", k, k,
                plx_c_double(pipeline->targets[k % pipeline->n_targets].scale).text,
                plx_c_double(pipeline->targets[k % pipeline->n_targets].center).text);
    fputs("    return 0;\n", out);
}

static void write_run(FILE *out, const char *name, size_t memory) {
    if (!memory) {
        fprintf(
            out,
            "\nvoid %s_run(const float *inputs, float *outputs) { plx_run(inputs, outputs); }\n\n",
            name);
        return;
    }
    fprintf(out,
            "\nvoid %s_reset(%s_state *state) { state->has_started = 0; }\n\n"
            "void %s_run(%s_state *state, const float *inputs, float *outputs) {\n"
            "    plx_step(state->memory, state->has_started, inputs, outputs);\n"
            "    state->has_started = 1;\n}\n\n",
            name, name, name, name);
}

void plx_c_write_pipeline(FILE *out, const plx_model *model, const char *name, size_t memory) {
    write_names(out, model, name);
    plx_c_write_encoding(out, model->pipeline);
    bool projects = model->pipeline->projection != NULL;
    if (projects) plx_c_write_projection(out, model->pipeline);
    write_run(out, name, memory);
    fprintf(out,
            "int %s_%s(%sconst double *numbers, const char *const *texts, double *answers) {\n"
            "    float inputs[%s_INPUTS] = {0.0f}, outputs[%s_ANSWERS], %s;\n"
            "    for (long c = 0; c < %s_COLUMNS; c++) {\n"
            "        int is_text = %s_is_text[c];\n"
            "        plx_encode(&plx_columns[c], is_text ? 0.0 : numbers[c],\n"
            "                   is_text ? texts[c] : 0, is_text, units);\n"
            "    }\n"
            "%s    %s_run(%sinputs, outputs);\n",
            name, memory ? "step" : "predict", state_of(name, memory).text, name, name,
            projects ? "row[plx_values_in] = {0.0f}, *units = row" : "*units = inputs", name, name,
            projects ? "    plx_project(row, inputs);\n" : "", name, memory ? "state, " : "");
    if (plx_is_classifier(model))
        write_classes(out, model->pipeline, name);
    else
        write_targets(out, model);
    fputs("}\n", out);
}
