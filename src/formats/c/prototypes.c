/* Maps, counterpropagation, LVQ and Fuzzy ART as C: a search among prototypes. */
#include "formats/c/prototypes.h"

#include "models/prototypes/kinds/som.h"

plx_status plx_c_open_prototypes(plx_c_export *self, plx_error *err) {
    plx_work *work = self->own = plx_calloc(1, sizeof *work);
    if (!work) return plx_fail_memory(err);
    PLX_TRY(plx_work_open(work, self->model, "cpu", 1, err));
    if (self->model->awaits_scaling ||
        !(work->contest.layers.book.count + work->artmap.a.count + work->art2.up.count))
        return plx_fail(err, PLX_ERR_ARGUMENT, "this %s has not been trained yet",
                        self->model->kind->entry.name);
    self->n_scratch = 5 * work->art2.up.width + work->art2.up.count;
    return PLX_OK;
}

void plx_c_close_prototypes(plx_c_export *self) {
    if (self->own) plx_work_close(self->own);
    free(self->own);
}

double plx_c_parameter(const plx_model *model, const char *name) {
    size_t index = 0;
    plx_parameter_find(&model->kind->entry, "model", name, &index, NULL);
    return model->parameters[index];
}

void plx_c_write_codebook(FILE *out, const plx_codebook *book) {
    fprintf(out, "\nstatic const long plx_count = %zu, plx_width = %zu;\n", book->count,
            book->width);
    plx_c_list list = plx_c_floats_open(out, "prototypes");
    for (size_t j = 0; j < book->count; j++)
        for (size_t i = 0; i < book->width; i++)
            plx_c_add_float(&list, *plx_codebook_cell(book, j, i));
    plx_c_list_close(&list);
}

static void write_classes(FILE *out, const plx_c_export *self, const plx_layers *layers) {
    size_t count = plx_c_count_classes(self);
    plx_c_list list = plx_c_indices_open(out, "classes", count);
    for (size_t j = 0; j < layers->book.count; j++)
        plx_c_add_index(&list, plx_min(plx_class_of(layers->biases.at[j]), count));
    plx_c_list_close(&list);
}

void plx_c_write_class_outputs(FILE *out, const plx_c_export *self) {
    if (plx_is_classifier(self->model))
        fprintf(out,
                "    for (long k = 0; k < %zu; k++)\n"
                "        *outputs++ = best >= 0 && k == (long)plx_classes[best] ? 1.0f : 0.0f;\n",
                plx_c_count_classes(self));
}

static bool has_classes(const plx_model *model) {
    return model->kind == &plx_lvq_kind && plx_is_classifier(model);
}

/* Each prototype's outputs. */
static void write_targets(FILE *out, const plx_c_export *self, plx_work *work) {
    const plx_model *model = self->model;
    const plx_layers *layers = &work->contest.layers;
    size_t width = model->pipeline->n_outputs;
    plx_c_list list = plx_c_floats_open(out, "targets");
    for (size_t j = 0; j < layers->book.count; j++) {
        const float *outputs = work->contest.outputs;
        if (model->kind == &plx_som_kind)
            outputs = plx_model_find_array(model, "targets")->values.at + j * width;
        else if (model->kind == &plx_lvq_kind)
            outputs = &layers->biases.at[j];
        else
            plx_cpn_outputs(&work->contest, j, work->contest.outputs);
        for (size_t k = 0; k < width; k++) plx_c_add_float(&list, outputs[k]);
    }
    plx_c_list_close(&list);
}

/* A map leaves out a missing value. So each input names its column's flag, plus 1; or is 0. */
static bool write_flags(FILE *out, const plx_model *model) {
    const plx_pipeline *pipeline = model->pipeline;
    bool has_any = false;
    for (size_t c = 0; c < pipeline->n_features; c++)
        has_any |= pipeline->features[c].flags_missing;
    if (!has_any || pipeline->projection || !plx_family_of(model)->keeps_missing) return false;
    plx_c_list list = plx_c_indices_open(out, "input_flags", pipeline->n_inputs);
    for (const plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features;
         f++)
        for (size_t i = 0; i < f->width; i++)
            plx_c_add_index(&list, f->flags_missing ? f->first + f->width : 0);
    plx_c_list_close(&list);
    return true;
}

static void write_winner(FILE *out, const plx_c_export *self) {
    const plx_model *model = self->model;
    plx_work *work = self->own;
    size_t width = has_classes(model) ? 0 : model->pipeline->n_outputs;
    plx_c_write_codebook(out, &work->contest.layers.book);
    if (has_classes(model)) write_classes(out, self, &work->contest.layers);
    if (width) write_targets(out, self, work);
    bool has_flags = write_flags(out, model);
    fputs("\nstatic void plx_run(const float *inputs, float *outputs) {\n"
          "    const plx_flash float *w = plx_prototypes;\n"
          "    long best = 0;\n    float least = 0.0f;\n"
          "    for (long j = 0; j < plx_count; j++, w += plx_width) {\n"
          "        float sum = 0.0f;\n"
          "        for (long i = 0; i < plx_width; i++) {\n"
          "            float x = inputs[i];\n",
          out);
    if (has_flags)
        fputs("            long flag = (long)plx_input_flags[i] - 1;\n"
              "            if (i == flag) x = 0.0f;\n"
              "            else if (flag >= 0 && inputs[flag] != 0.0f) continue;\n",
              out);
    fprintf(out,
            "            sum %s;\n        }\n"
            "        if (!j || sum < least) best = j, least = sum;\n    }\n",
            work->contest.score == PLX_DISTANCE ? "+= (x - w[i]) * (x - w[i])" : "-= x * w[i]");
    if (has_classes(model)) plx_c_write_class_outputs(out, self);
    if (width)
        fprintf(out,
                "    for (long k = 0; k < %zu; k++) *outputs++ = plx_targets[best * %zu + k];\n",
                width, width);
    if (model->kind == &plx_som_kind)
        fprintf(out,
                "    outputs[0] = (float)best;\n    outputs[1] = (float)(best %% %u);\n"
                "    outputs[2] = (float)(best / %u);\n    outputs[3] = sqrtf(least);\n",
                plx_grid_of(model->parameters).width, plx_grid_of(model->parameters).width);
    fputs("}\n", out);
}

static bool has_winner(const plx_model *model) {
    return model->kind == &plx_som_kind || model->kind == &plx_cpn_kind ||
           model->kind == &plx_lvq_kind;
}

const plx_c_form plx_c_winner_form = {.suits = has_winner,
                                      .open = plx_c_open_prototypes,
                                      .close = plx_c_close_prototypes,
                                      .write_run = write_winner};

/* It compares 1 - choice, which floats can tell apart. */
static void write_fuzzy(FILE *out, const plx_c_export *self) {
    const plx_layers *layers = &((const plx_work *)self->own)->contest.layers;
    plx_c_write_codebook(out, &layers->book);
    if (plx_is_classifier(self->model)) write_classes(out, self, layers);
    fprintf(out,
            "\nstatic void plx_run(const float *inputs, float *outputs) {\n"
            "    const plx_flash float *w = plx_prototypes;\n"
            "    const float alpha = %s;\n"
            "    long best = 0, n = plx_width / 2;\n    float least = 0.0f, shared = 0.0f;\n"
            "    for (long j = 0; j < plx_count; j++, w += plx_width) {\n"
            "        float size = 0.0f, excess = 0.0f;\n"
            "        for (long i = 0; i < plx_width; i++) {\n"
            "            float x = inputs[i < n ? i : i - n];\n"
            "            x = x < 0.0f ? 0.0f : x > 1.0f ? 1.0f : x;\n"
            "            if (i >= n) x = 1.0f - x;\n"
            "            if (w[i] > x) excess += w[i] - x;\n"
            "            size += w[i];\n"
            "        }\n"
            "        float lack = (alpha + excess) / (alpha + size);\n"
            "        if (!j || lack < least) best = j, least = lack, shared = size - excess;\n"
            "    }\n",
            plx_c_float((float)plx_c_parameter(self->model, "alpha")).text);
    plx_c_write_class_outputs(out, self);
    fputs("    outputs[0] = (float)best;\n    outputs[1] = shared / (float)n;\n}\n", out);
}

static bool is_fuzzy(const plx_model *model) {
    return model->kind == &plx_fuzzy_art_kind || model->kind == &plx_fuzzy_artmap_kind;
}

const plx_c_form plx_c_fuzzy_form = {.suits = is_fuzzy,
                                     .open = plx_c_open_prototypes,
                                     .close = plx_c_close_prototypes,
                                     .write_run = write_fuzzy};
