/* What an export takes of a Cortex-M0. Tables are counted, and code and stack frames have the sizes
 * that arm-none-eabi-gcc 12 and newlib-nano give them at -Os. tests/cli/test_firmware.py compares
 * both. */
#include "core/options.h"
#include "models/compress/compress.h"
#include "plexa/operations.h"

static size_t if_used(bool is_used, size_t bytes) { return is_used ? bytes : 0; }

static plx_footprint of_program(const plx_program *p, const plx_pipeline *pipeline) {
    bool has_weights = pipeline->decision_weights != NULL;
    size_t code = 766 + if_used(p->has_curves, 166) + if_used(p->has_cycles, 108) +
                  if_used(p->has_tables, 76) + if_used(p->has_softmax, 260) +
                  if_used(p->has_softmax || p->has_cycles, 38) +
                  if_used(has_weights, 24 + 2 * pipeline->n_outputs);
    size_t frames = 144 + if_used(p->has_tables, 8) + if_used(has_weights, 24);
    return (plx_footprint){.flash = code + p->size,
                           .ram = frames + plx_round_up(p->n_values, 8),
                           .n_weights = p->n_weights};
}

plx_footprint plx_lowered_footprint(const plx_lowered *net, const plx_front *front,
                                    const plx_pipeline *pipeline) {
    plx_program program = {.size = PLX_PROGRAM_HEAD + front->steps.count +
                                   net->n_tables * (2 + PLX_LEVELS),
                           .n_values = net->n_values,
                           .has_softmax = net->has_softmax};
    for (size_t c = 0; c < pipeline->n_features; c++) {
        program.has_curves |= pipeline->features[c].is_squashed;
        program.has_cycles |= pipeline->features[c].cycles != 0;
    }
    for (const plx_float_layer *layer = net->layers; layer < net->layers + net->n_layers; layer++) {
        program.size += plx_layer_size(&layer->shape, plx_needs_table(layer));
        program.has_tables |= plx_needs_table(layer);
    }
    return of_program(&program, pipeline);
}

static size_t count_encoder(const plx_pipeline *pipeline) {
    size_t n_floats = 0, n_categories = 0, index = pipeline->n_encoded > UINT8_MAX ? 2 : 1;
    bool has_pools = false, has_knots = false, has_cycles = false, has_flags = false;
    for (const plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features;
         f++) {
        n_floats += f->categories ? 0 : 3 + plx_count_cycles(f->cycles) + 2 * f->n_knots;
        n_categories += f->n_categories;
        has_pools |= f->units != NULL;
        has_knots |= f->n_knots > 0;
        has_cycles |= f->cycles != 0;
        has_flags |= f->flags_missing;
    }
    size_t a_column = if_used(pipeline->n_encoded != pipeline->n_features, index) +
                      if_used(n_categories, 2) + has_flags + has_knots + has_cycles;
    return sizeof(float) * n_floats + a_column * pipeline->n_features +
           if_used(has_pools, index * n_categories) + if_used(n_categories, 340) +
           if_used(has_knots, 150) + if_used(has_cycles, 5480);
}

/* For a student, whose operations are scales, full products and activations. Most of the code is
 * the compiler's arithmetic, and expf and sqrtf share a division. */
plx_status plx_float_footprint(plx_footprint *footprint, const plx_net *net,
                               const plx_pipeline *pipeline, plx_error *err) {
    plx_operations *list;
    const plx_operation *op;
    bool has_exp = false, has_root = pipeline->scaling == PLX_SCALING_RANKED;
    PLX_TRY(plx_operations_create(&list, net, err));
    size_t flash = 3340 + count_encoder(pipeline), n_floats = net->n_inputs + net->n_outputs;
    for (size_t n = 0; (op = plx_operations_at(list, n)); n++) {
        flash += 30 + sizeof(float) * op->n_weights + if_used(op->starts, op->n_weights + op->n_to);
        has_exp |= !strcmp(op->kind, "softmax") ||
                   (op->function && plx_is_alias(op->function, "exp|logistic"));
        if (!strcmp(op->kind, "output")) n_floats += op->n_from;
    }
    plx_operations_destroy(list);
    *footprint =
        (plx_footprint){.flash = flash + if_used(has_exp, 1000) + if_used(has_root, 500) +
                                 if_used(has_exp || has_root, 770),
                        .ram = 134 + if_used(pipeline->task == PLX_TASK_CLASSIFICATION, 50) +
                               sizeof(float) * n_floats,
                        .n_weights = net->n_links};
    return PLX_OK;
}

plx_status plx_model_footprint(const plx_model *model, plx_footprint *footprint, plx_error *err) {
    plx_footprint found;
    plx_program program;
    if (model->kind == &plx_distilled_kind) {
        PLX_TRY(plx_float_footprint(&found, model->net, model->pipeline, err));
    } else if (model->kind == &plx_int8_kind) {
        PLX_TRY(plx_program_of(&program, model, err));
        found = of_program(&program, model->pipeline);
    } else {
        return plx_fail(err, PLX_ERR_UNSUPPORTED,
                        "only a compressed model has a footprint, and this is of the kind %s",
                        model->kind->entry.name);
    }
    return plx_options_write(footprint, &found, err);
}
