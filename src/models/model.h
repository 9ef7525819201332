/* Inside a model, and what a kind of model supplies. */
#ifndef PLX_MODELS_MODEL_H
#define PLX_MODELS_MODEL_H

#include "data/pipeline.h"
#include "graph/net.h"
#include "learn/checkpoint.h"
#include "plexa/model.h"

enum { PLX_MOST_SETTINGS = 16 };

/* How a model is trained. Its strings are static, so it may be copied. */
typedef struct plx_recipe {
    const char *rule; /* NULL until the first fit */
    plx_setting settings[PLX_MOST_SETTINGS];
    size_t n_settings, batch;
    plx_loss loss;
    double validation_share;
    bool balanced;
    uint64_t last_epoch, patience; /* where the latest fit was to stop */
    double improvement;
    plx_outcome outcome;
} plx_recipe;

typedef struct plx_kind {
    plx_entry entry;
    /* Makes model->net for model->pipeline. NULL if nets of this kind are only brought in. */
    plx_status (*build)(plx_model *model, const plx_model_options *options, plx_error *err);
    /* The recipe for a first fit on so many rows; last_epoch is a count of epochs. */
    plx_recipe (*advise)(const plx_model *model, size_t n_rows);
} plx_kind;

extern const plx_kind plx_mlp_kind, plx_net_kind;

/* Rows of the table of kinds, then NULL. */
const plx_entry *plx_model_kind_entry(size_t index);
plx_status plx_kind_find(const char *name, const plx_kind **kind, plx_error *err);

struct plx_model {
    const plx_kind *kind;
    const char *format;
    plx_pipeline *pipeline;
    plx_net *net;
    uint64_t seed;
    bool awaits_scaling; /* the first fit measures it, on its training rows */

    plx_recipe recipe;
    float *class_weights; /* one for each label, or NULL */
    /* A trainer lives only within a fit, so that a model holds no threads and no device. */
    plx_trainer *trainer;
    plx_checkpoint checkpoint;
    uint64_t checkpoint_version; /* the net's, when the checkpoint was taken */

    /* What the public calls hand out. */
    plx_model_info info;
    plx_trainer_options trainer_options;
    plx_progress progress;
    plx_model_column *inputs, *targets, *answers;
    plx_arena owned;
};

/* A reader fills in a zeroed model, then calls this. It checks that the parts fit each other. */
plx_status plx_model_finish(plx_model *model, plx_error *err);
plx_status plx_model_check_widths(const plx_model *model, plx_error *err);
/* A net without outputs may be loaded, shown and saved, but neither fitted nor asked. */
plx_status plx_model_check_answers(const plx_model *model, plx_error *err);
/* Brings `info` up to date with the recipe and the checkpoint. */
void plx_model_refresh(plx_model *model);

static inline bool plx_is_classifier(const plx_model *model) {
    return model->pipeline->task == PLX_TASK_CLASSIFICATION;
}

static inline uint64_t plx_net_version(const plx_net *net) {
    return net->structure_version + net->weights_version;
}

#endif
