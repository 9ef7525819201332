/* Picks the writer for a model or a table. */
#include <string.h>

#include "core/c_locale.h"
#include "core/error.h"
#include "core/memory.h"
#include "core/names.h"
#include "core/options.h"
#include "formats/fann/fann.h"
#include "formats/projected.h"
#include "graph/spread.h"
#include "models/model.h"

static plx_status write_plx(const plx_model *model, const char *path,
                            const plx_export_options *options, plx_error *err) {
    (void)options;
    return plx_model_save(model, path, err);
}

/* A row writes models or data. Rows may share a name, and the first with an extension takes it. */
typedef struct writer {
    const char *name, *extension;
    plx_model_writer *model;
    plx_data_writer *data;
} writer;

static const writer writers[] = {
    {"plexa", ".plx", write_plx, NULL},
    {"snns", ".net", plx_write_snns_model, NULL},
    {"snns", ".pat", NULL, plx_write_snns_patterns},
    {"fann", ".fann", plx_write_fann_net, NULL},
    {"fann", ".data", NULL, plx_write_fann_data},
    {"c", ".c", plx_write_c, NULL},
    {"arduino", "", plx_write_arduino, NULL},
    {"snns2c", "", plx_write_snns2c, NULL},
    {"dot", ".dot", plx_write_dot, NULL},
    {"csv", ".csv", NULL, plx_write_csv},
};

static plx_status find_writer(const writer **found, bool for_model, const char *path,
                              const char *format, plx_error *err) {
    const char *what = for_model ? "a model" : "data", *extension = strrchr(path, '.');
    char choices[200] = "";
    for (const writer *row = writers; row < writers + PLX_COUNT_OF(writers); row++) {
        if (for_model ? !row->model : !row->data) continue;
        *found = row;
        if (format ? plx_same_name(format, row->name)
                   : extension && plx_same_name(extension, row->extension))
            return PLX_OK;
        if (format || *row->extension)
            plx_list_append(choices, sizeof choices, format ? row->name : row->extension);
    }
    if (format)
        return plx_fail(err, PLX_ERR_ARGUMENT, "%s cannot be written as \"%.60s\", only as %s",
                        what, format, choices);
    return plx_fail(err, PLX_ERR_ARGUMENT,
                    "the name %s tells no format for %s; end it in one of %s, or give --to", path,
                    what, choices);
}

/* These formats hold raw values as floats. At this many deviations from 0, rounding one costs a
 * thousandth of a deviation. */
static plx_status check_offsets(const plx_field *fields, size_t count, const char *format,
                                plx_error *err) {
    for (const plx_field *f = fields; f < fields + count; f++)
        if (!f->categories && fabs(f->center * f->scale) > 0x1p14)
            return plx_fail(err, PLX_ERR_UNSUPPORTED,
                            "the format %s computes in single precision, in which the values of "
                            "\"%.60s\", all near %.9g, run together; subtract that from the column "
                            "and train again",
                            format, f->name, f->center);
    return PLX_OK;
}

static plx_status export(const plx_model *model, const plx_data *data, const char *path,
                         const char *format, const plx_export_options *given, plx_error *err) {
    plx_export_options options;
    const writer *row = NULL;
    if (!path || (!model && !data))
        return plx_fail(err, PLX_ERR_ARGUMENT, "an export needs something to write, and a path");
    PLX_TRY(plx_options_read(&options, given, err));
    PLX_TRY(find_writer(&row, model != NULL, path, format, err));
    if (model && row->model != write_plx) PLX_TRY(plx_net_check_whole(model->net, err));
    bool is_c = row->model == plx_write_c || row->model == plx_write_arduino;
    if (options.test_rows && !(model && is_c))
        return plx_fail(err, PLX_ERR_ARGUMENT, "the format %s has no place for a test vector",
                        row->name);
    if (model && model->kind->check_export)
        PLX_TRY(model->kind->check_export(model, is_c ? "c" : row->name, err));
    bool has_nets_alone = row->model == plx_write_snns_model || row->model == plx_write_fann_net;
    if (has_nets_alone && model) {
        const plx_pipeline *columns = model->pipeline;
        PLX_TRY(check_offsets(columns->features, columns->n_features, row->name, err));
        PLX_TRY(check_offsets(columns->targets, columns->n_targets, row->name, err));
    }
    plx_c_locale scope = plx_c_locale_enter();
    plx_status status = !model ? row->data(data, path, &options, err)
                        : has_nets_alone && model->pipeline->projection
                            ? plx_write_projected(row->model, row->name, model, path, &options, err)
                            : row->model(model, path, &options, err);
    plx_c_locale_leave(scope);
    if (status == PLX_OK && has_nets_alone && model && model->pipeline->decision_weights)
        plx_tell(&options.listener, PLX_WARNING,
                 "the format %s has no place for the model's threshold or decision weights",
                 row->name);
    const char *skipped = model ? plx_net_attribute(model->net, PLX_FANN_SKIPPED) : NULL;
    if (status == PLX_OK && skipped)
        plx_tell(&options.listener, PLX_WARNING, "these keys of the FANN file are lost: %s",
                 skipped);
    return status;
}

plx_status plx_model_export(const plx_model *model, const char *path, const char *format,
                            const plx_export_options *options, plx_error *err) {
    return export(model, NULL, path, format, options, err);
}

plx_status plx_data_export(const plx_data *data, const char *path, const char *format,
                           const plx_export_options *options, plx_error *err) {
    return export(NULL, data, path, format, options, err);
}
