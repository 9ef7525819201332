/* A pipeline while plx_pipeline_create makes it. */
#ifndef PLX_DATA_BUILDER_H
#define PLX_DATA_BUILDER_H

#include "data/pipeline.h"

typedef enum plx_column_use {
    PLX_USE_FREE,
    PLX_USE_TARGET,
    PLX_USE_WEIGHT,
    PLX_USE_GROUP,
    PLX_USE_IGNORED,
    PLX_USE_KEPT
} plx_column_use;

typedef struct plx_builder {
    plx_pipeline *pipeline;
    const plx_data *data;
    const plx_pipeline_options *options;
    const char *path;
    plx_column_use *uses;
    plx_field *targets; /* room for all columns, until the targets are counted */
    double *values;     /* room for PLX_MAX_CATEGORIES + 1 */
    plx_error *err;
} plx_builder;

plx_field plx_number_field(const plx_builder *b, size_t column);
plx_status plx_set_categories(const plx_builder *b, plx_field *field);

/* The steps, once each column has its use: task.c and features.c. */
plx_status plx_choose_task(const plx_builder *b);
plx_status plx_choose_features(const plx_builder *b);

#endif
