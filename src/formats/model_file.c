/* Loading a model from any format that we read, told by its content. */
#include <sys/stat.h>

#include "core/causes.h"
#include "formats/fann/fann.h"
#include "formats/input.h"
#include "formats/plx/container.h"
#include "formats/plx/model.h"
#include "models/prototypes/adopt.h"
#include "plexa/cluster.h"
#include "snns/files/net_file.h"

typedef struct model_format {
    const char *name;
    bool (*sniff)(const plx_input *input);
    /* Gives a zeroed model its net at least. The kind then defaults to "net", and the pipeline to
     * plain numbers by position. What a failure leaves in the model is destroyed with it. */
    plx_status (*read)(plx_model *model, const plx_input *input, plx_error *err);
} model_format;

static bool is_plx(const plx_input *input) {
    return plx_container_sniff((const unsigned char *)input->bytes, input->size);
}

static plx_status read_plx(plx_model *model, const plx_input *input, plx_error *err) {
    return plx_read_plx(model, input->path, (const unsigned char *)input->bytes, input->size, err);
}

static plx_status read_snns(plx_model *model, const plx_input *input, plx_error *err) {
    PLX_TRY(plx_read_snns_net(&model->net, input, err));
    if (model->net->n_inputs) return plx_adopt_prototypes(model, err);
    return plx_fail(err, PLX_ERR_GRAPH, "%s has no input unit, which a model needs", input->path);
}

static const model_format formats[] = {
    {"plexa", is_plx, read_plx},
    {"snns", plx_is_snns_net, read_snns},
    {"fann", plx_is_fann_net, plx_read_fann_net},
};

static const model_format *format_of(const plx_input *input) {
    for (size_t i = 0; i < PLX_COUNT_OF(formats); i++)
        if (formats[i].sniff(input)) return &formats[i];
    return NULL;
}

static plx_status read_model(plx_model *model, const plx_input *input, plx_error *err) {
    const model_format *format = format_of(input);
    if (!format)
        return plx_fail(err, PLX_ERR_FORMAT, "%s is %s", input->path,
                        input->size ? "not a model file" : "empty, not a model file");
    model->format = format->name;
    model->kind = &plx_net_kind;
    errno = 0;
    PLX_TRY(plx_blame_memory(format->read(model, input, err), err));
    if (!model->pipeline)
        PLX_TRY(plx_pipeline_create_identity(&model->pipeline, model->net->n_inputs,
                                             model->net->n_outputs, err));
    return plx_model_finish(model, err);
}

plx_status plx_cluster_load_model(plx_model **out, const plx_cluster *cluster, const char *path,
                                  plx_error *err) {
    plx_input *input;
    *out = NULL;
    PLX_TRY(plx_input_open(&input, path, err));
    plx_model *model = plx_calloc(1, sizeof *model);
    if (model) model->cluster = cluster;
    plx_status status = model ? read_model(model, input, err) : plx_fail_memory(err);
    plx_input_close(input);
    if (status == PLX_OK)
        *out = model;
    else
        plx_model_destroy(model);
    return status;
}

plx_status plx_model_load(plx_model **out, const char *path, plx_error *err) {
    return plx_cluster_load_model(out, NULL, path, err);
}

bool plx_is_model_file(const char *path) {
    struct stat file;
    plx_input *input;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
        plx_input_open(&input, path, NULL) != PLX_OK)
        return false;
    bool is_model = format_of(input) != NULL;
    plx_input_close(input);
    return is_model;
}
