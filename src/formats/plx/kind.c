#include "formats/plx/kind.h"

#include <math.h>
#include <string.h>

static plx_shape shape_of(bool is_whole, size_t count) {
    return (plx_shape){is_whole ? PLX_DTYPE_U32 : PLX_DTYPE_F32, count, 0};
}

bool plx_describe_kind(json_t *description, const plx_model *model) {
    const plx_entry *entry = &model->kind->entry;
    json_t *settings = json_object(), *arrays = json_object();
    bool whole = !json_object_set_new(description, "settings", settings);
    whole &= !json_object_set_new(description, "arrays", arrays);
    for (size_t i = 0; whole && i < entry->n_parameters; i++)
        if (!isnan(model->parameters[i]))
            whole = !json_object_set_new(settings, entry->parameters[i].name,
                                         json_real(model->parameters[i]));
    for (const plx_model_array *a = model->arrays; whole && a < model->arrays + model->n_arrays;
         a++)
        whole = !json_object_set_new(arrays, a->name,
                                     json_string(plx_dtype_name(shape_of(a->is_whole, 0).type)));
    return whole;
}

void plx_write_arrays(plx_tensor_writer *writer, const plx_model *model) {
    for (const plx_model_array *a = model->arrays; a < model->arrays + model->n_arrays; a++)
        if (plx_tensor_begin(writer, shape_of(a->is_whole, a->values.count), "array.%s", a->name))
            plx_tensor_put(writer, a->values.at, a->values.count * sizeof(float));
}

static plx_status read_array(plx_model *model, plx_container *file, const char *name,
                             const char *type) {
    bool is_whole = type && strcmp(type, "U32") == 0;
    plx_tensor tensor;
    plx_model_array *array;
    PLX_TRY(
        plx_tensor_find(file, &tensor, shape_of(is_whole, PLX_ANY_ROWS), true, "array.%s", name));
    PLX_TRY(plx_container_blame_file(
        file, plx_model_size_array(model, name, is_whole, tensor.rows, &array, file->err)));
    if (tensor.rows) memcpy(array->values.at, tensor.bytes, tensor.rows * sizeof(float));
    return PLX_OK;
}

plx_status plx_read_kind(plx_model *model, plx_container *file) {
    const char *name;
    json_t *value;
    plx_model_take_kind(model, model->kind);
    json_object_foreach(json_object_get(file->description, "settings"), name, value) {
        plx_setting setting = {name, json_is_number(value) ? json_number_value(value) : NAN};
        PLX_TRY(plx_container_blame_file(file, plx_model_set(model, &setting, 1, file->err)));
    }
    json_object_foreach(json_object_get(file->description, "arrays"), name, value)
        PLX_TRY(read_array(model, file, name, json_string_value(value)));
    return PLX_OK;
}
