/* A table with a pipeline fitted to all of it. */
#ifndef TESTS_SUPPORT_PIPELINES_H
#define TESTS_SUPPORT_PIPELINES_H

#include "data/pipeline.h"
#include "support/tables.h"

typedef struct fitted_table {
    plx_data *data;
    plx_pipeline *pipeline;
    plx_binding *binding;
} fitted_table;

/* Takes the table. Whatever the result, the caller calls fitted_table_free. */
plx_status fit_table(fitted_table *fitted, plx_data *data, plx_pipeline_options options);
void fitted_table_free(fitted_table *fitted);

/* Compares a row's inputs with the numbers that follow. */
#define assert_inputs(binding, row, ...)                                                           \
    check_inputs(binding, row, (const double[]){__VA_ARGS__},                                      \
                 sizeof((const double[]){__VA_ARGS__}) / sizeof(double), __FILE__, __LINE__)
void check_inputs(const plx_binding *binding, size_t row, const double *want, size_t count,
                  const char *file, int line);

#endif
