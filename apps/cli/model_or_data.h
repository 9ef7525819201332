/* For verbs that take either a model or something else. */
#ifndef CLI_MODEL_OR_DATA_H
#define CLI_MODEL_OR_DATA_H

#include <errno.h>

#include "cli/failure.h"
#include "plexa/model.h"

static inline plx_status tell_if_model(const char *path, bool *is_model, plx_error *err) {
    errno = 0;
    *is_model = plx_is_model_file(path);
    return *is_model || errno != ENOMEM ? PLX_OK : fail(err, PLX_ERR_MEMORY, "out of memory");
}

static inline plx_status open_model_or_data(plx_model **model, plx_data **data, const char *path,
                                            const plx_data_options *reading, plx_error *err) {
    bool is_model;
    plx_status status = tell_if_model(path, &is_model, err);
    if (status != PLX_OK) return status;
    return is_model ? plx_model_load(model, path, err) : plx_data_open(data, path, reading, err);
}

#endif
