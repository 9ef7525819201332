#include "support/pipelines.h"

#include "core/error.h"

plx_status fit_table(fitted_table *fitted, plx_data *data, plx_pipeline_options options) {
    *fitted = (fitted_table){.data = data};
    options.listener = table_listener;
    PLX_TRY(plx_pipeline_create(&fitted->pipeline, data, &options, &err));
    PLX_TRY(
        plx_binding_create(&fitted->binding, fitted->pipeline, data, true, &table_listener, &err));
    return plx_pipeline_fit(fitted->pipeline, fitted->binding, NULL, 0, &table_listener, &err);
}

void fitted_table_free(fitted_table *fitted) {
    plx_binding_destroy(fitted->binding);
    plx_pipeline_destroy(fitted->pipeline);
    plx_data_destroy(fitted->data);
}

void check_inputs(const plx_binding *binding, size_t row, const double *want, size_t count,
                  const char *file, int line) {
    float inputs[32];
    check_near((double)binding->pipeline->n_inputs, (double)count, 0, file, line);
    plx_binding_inputs(binding, row, inputs);
    for (size_t i = 0; i < count; i++) check_near(inputs[i], want[i], 1e-6, file, line);
}
