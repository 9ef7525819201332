/* The whole of a fit in C, for bench/python_speed.py to time beside the Python package's. */
#include "plexa/model.h"

PLX_API int fit_in_c(const float *x, const float *y, int n_rows, int n_columns, int n_hidden,
                     int batch, int epochs);

int fit_in_c(const float *x, const float *y, int n_rows, int n_columns, int n_hidden, int batch,
             int epochs) {
    plx_data_spec spec = {sizeof spec, (size_t)n_rows, (size_t)n_columns, x, NULL, 1, y};
    plx_model_options options = {.struct_size = sizeof options,
                                 .scaling = PLX_SCALING_NONE,
                                 .hidden = (size_t[]){(size_t)n_hidden},
                                 .n_hidden = 1};
    plx_fit_options fit = {.struct_size = sizeof fit,
                           .batch = (size_t)batch,
                           .epochs = (uint64_t)epochs,
                           .threads = 1};
    plx_data *data = NULL;
    plx_model *model = NULL;
    bool failed = plx_data_create(&data, &spec, NULL) ||
                  plx_model_create(&model, data, &options, NULL) ||
                  plx_model_fit(model, data, &fit, NULL);
    plx_model_destroy(model);
    plx_data_destroy(data);
    return !failed;
}
