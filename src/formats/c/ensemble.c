/* An ensemble as C: the mean of its trained members, and their spread. */
#include "core/error.h"
#include "formats/c/source.h"

static bool suits(const plx_model *model) { return model->kind == &plx_ensemble_kind; }

static const plx_floats *trained_of(const plx_model *model) {
    return &plx_model_find_array(model, "trained")->values;
}

static size_t count_trained(const plx_model *model) {
    size_t count = 0;
    for (size_t m = 0; m < trained_of(model)->count; m++) count += trained_of(model)->at[m] != 0;
    return count;
}

static plx_status open_ensemble(plx_c_export *self, plx_error *err) {
    if (!count_trained(self->model))
        return plx_fail(err, PLX_ERR_ARGUMENT, "no member of the ensemble has been trained");
    PLX_TRY(plx_operations_create(&self->net, self->model->net, err));
    if (plx_c_find(self->net, "state"))
        return plx_fail(err, PLX_ERR_GRAPH, "the ensemble's net has been rewired");
    self->n_scratch = plx_c_find(self->net, "output")->n_from + self->model->net->n_outputs;
    return PLX_OK;
}

static void write_run(FILE *out, const plx_c_export *self) {
    const plx_model *model = self->model;
    size_t width = model->pipeline->n_outputs, count = count_trained(model);
    plx_c_write_net(out, self->net, "members");
    plx_c_list list = plx_c_indices_open(out, "member_outputs", model->net->n_outputs);
    for (size_t m = 0; m < trained_of(model)->count; m++)
        if (trained_of(model)->at[m] != 0) plx_c_add_index(&list, m * width);
    plx_c_list_close(&list);
    fprintf(
        out,
        "\nstatic void plx_run(const float *inputs, float *outputs) {\n"
        "    enum { count = %zu, width = %zu };\n"
        "    float all[%zu];\n"
        "    plx_members(inputs, all);\n"
        "    for (long k = 0; k < width; k++) {\n"
        "        float sum = 0.0f;\n"
        "        for (long m = 0; m < count; m++) sum += all[k + (long)plx_member_outputs[m]];\n"
        "        outputs[k] = sum / (float)count;\n"
        "    }\n"
        "    for (long t = 0; t < %zu; t++) {\n"
        "        long k = %s;\n"
        "        float squares = 0.0f;\n"
        "        for (long m = 0; m < count; m++) {\n"
        "            float d = all[k + (long)plx_member_outputs[m]] - outputs[k];\n"
        "            squares += d * d;\n"
        "        }\n"
        "        outputs[width + t] = sqrtf(squares / %zu.0f);\n"
        "    }\n}\n",
        count, width, model->net->n_outputs, model->pipeline->n_targets,
        plx_is_classifier(model) ? "plx_decide(outputs)" : "t", plx_max(count - 1, 1));
}

static plx_c_scaling scaling(const plx_model *model, size_t answer) {
    size_t width = model->pipeline->n_outputs;
    if (plx_is_classifier(model)) return (plx_c_scaling){.scale = 1};
    const plx_field *target = &model->pipeline->targets[answer % width];
    return answer < width ? (plx_c_scaling){target->center, target->scale}
                          : (plx_c_scaling){.scale = fabs(target->scale)};
}

const plx_c_form plx_c_ensemble_form = {
    .suits = suits, .open = open_ensemble, .write_run = write_run, .scaling = scaling};
