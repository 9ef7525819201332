/* Inside a model. */
#ifndef PLX_MODELS_MODEL_H
#define PLX_MODELS_MODEL_H

#include "data/pipeline.h"
#include "graph/net.h"
#include "models/kind.h"
#include "train/loop.h"
#include "train/team.h"

enum { PLX_MAX_ARRAYS = 32 };

/* Numbers that a kind keeps beside the net. */
typedef struct plx_model_array {
    char name[32];
    bool is_whole; /* uint32_t in place of floats: see plx_array_wholes */
    plx_floats values;
} plx_model_array;

static inline uint32_t *plx_array_wholes(const plx_model_array *array) {
    return (uint32_t *)(void *)array->values.at;
}

/* See growth.h. */
typedef struct plx_growth {
    plx_net *net;
    plx_saved_weights holds;
    uint64_t best_epoch, patience_baseline;
    double best_loss;
    bool has_stalled;
} plx_growth;

struct plx_model {
    const plx_kind *kind;
    const char *format;
    plx_pipeline *pipeline;
    plx_net *net;
    double parameters[PLX_MAX_SETTINGS]; /* of the kind */
    plx_model_array arrays[PLX_MAX_ARRAYS];
    size_t n_arrays;
    const plx_cluster *cluster;
    uint64_t seed;
    bool awaits_scaling; /* the first fit measures it, on its training rows */

    plx_recipe recipe;
    float *class_weights; /* one for each label, or NULL */
    /* A trainer lives only within a fit, so that a model holds no threads and no device. */
    plx_trainer *trainer;
    bool is_fitting;
    /* For one of many models that train together; else NULL. */
    const plx_team *team;
    const struct plx_shared_table *shared;
    /* A fit may leave the net and the arrays behind until a file needs them. */
    plx_status (*catch_up)(void *fit, plx_error *err);
    void *fit;
    plx_checkpoint checkpoint;
    uint64_t checkpoint_version; /* the net's, when the checkpoint was taken */
    plx_growth growth;

    /* What the public calls hand out. */
    plx_model_info info;
    plx_trainer_options trainer_options;
    plx_progress progress;
    plx_setting settings[PLX_MAX_SETTINGS];
    plx_model_column *inputs, *targets, *answers;
    size_t n_answers;
    plx_arena owned;
};

/* Sets the kind, with its default parameters. */
void plx_model_take_kind(plx_model *model, const plx_kind *kind);
plx_status plx_model_set(plx_model *model, const plx_setting *settings, size_t count,
                         plx_error *err);

/* NULL if there is none. */
plx_model_array *plx_model_find_array(const plx_model *model, const char *name);
/* Adds an array, or resizes it. New elements are 0. */
plx_status plx_model_size_array(plx_model *model, const char *name, bool is_whole, size_t count,
                                plx_model_array **out, plx_error *err);
/* If there is one. The second moves the later arrays. */
void plx_model_empty_array(plx_model *model, const char *name);
void plx_model_remove_array(plx_model *model, const char *name);

/* What a first fit of the model will roughly be. */
plx_workload plx_model_workload(const plx_model *model, const plx_fit_options *options,
                                size_t n_rows);

/* Fails on all ranks unless they can fit the model together, and have the same data. */
plx_status plx_model_check_ranks(const plx_model *model, const plx_data *data, plx_error *err);

/* A reader fills in a zeroed model, then calls this. It checks that the parts fit each other. */
plx_status plx_model_finish(plx_model *model, plx_error *err);
/* The kind's own check, or else that the net is as wide as the pipeline. */
plx_status plx_model_check_widths(const plx_model *model, plx_error *err);
/* A net without outputs may be loaded, shown and saved, but neither fitted nor asked. */
plx_status plx_model_check_answers(const plx_model *model, plx_error *err);
/* Brings `info` up to date with the recipe and the checkpoint. */
void plx_model_refresh(plx_model *model);

/* For a kind that has no trainer: a loop up to recipe.last_epoch. It flushes denormals, and the
 * caller restores loop.callers_mode. */
plx_loop plx_model_loop(plx_model *model, const plx_learner *learner, void *self,
                        const plx_fit_options *options);
/* Runs such a loop for a fit that has a model->catch_up, calls that, and restores the mode. */
plx_status plx_model_run_lazily(plx_model *model, plx_loop *loop,
                                plx_status (*catch_up)(void *fit, plx_error *err), plx_error *err);

static inline bool plx_is_classifier(const plx_model *model) {
    return model->pipeline->task == PLX_TASK_CLASSIFICATION;
}

static inline uint64_t plx_net_version(const plx_net *net) {
    return net->structure_version + net->weights_version;
}

#endif
