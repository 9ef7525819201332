/* The arrays that a kind keeps beside the net. */
#include <string.h>

#include "core/error.h"
#include "models/model.h"

plx_model_array *plx_model_find_array(const plx_model *model, const char *name) {
    for (size_t i = 0; i < model->n_arrays; i++)
        if (strcmp(model->arrays[i].name, name) == 0) return (plx_model_array *)&model->arrays[i];
    return NULL;
}

plx_status plx_model_size_array(plx_model *model, const char *name, bool is_whole, size_t count,
                                plx_model_array **out, plx_error *err) {
    plx_model_array *array = plx_model_find_array(model, name);
    if (!array && (model->n_arrays == PLX_MAX_ARRAYS || strlen(name) >= sizeof array->name))
        return plx_fail(err, PLX_ERR_ARGUMENT, "there is no room for the array \"%.80s\"", name);
    bool is_new = !array;
    if (is_new) array = &model->arrays[model->n_arrays];
    if (!plx_floats_resize(&array->values, count)) return plx_fail_memory(err);
    if (is_new) memcpy(array->name, name, strlen(name) + 1), model->n_arrays++;
    array->is_whole = is_whole;
    *out = array;
    return PLX_OK;
}

void plx_model_empty_array(plx_model *model, const char *name) {
    plx_model_array *array = plx_model_find_array(model, name);
    if (array) array->values.count = 0;
}

void plx_model_remove_array(plx_model *model, const char *name) {
    plx_model_array *array = plx_model_find_array(model, name);
    if (!array) return;
    plx_floats_free(&array->values);
    memmove(array, array + 1, (size_t)(model->arrays + --model->n_arrays - array) * sizeof *array);
    model->arrays[model->n_arrays] = (plx_model_array){0};
}
