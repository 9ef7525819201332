/* A kind of model: one plx_kind, and one row in kinds.def.
 *
 * Every model has a pipeline and a net, which owns the weights. A kind may add parameters and named
 * arrays, and the model file stores both. Each hook may be NULL, which gives what suits a
 * feed-forward net that a trainer fits. */
#ifndef PLX_MODELS_KIND_H
#define PLX_MODELS_KIND_H

#include "core/settings.h"
#include "plexa/predictor.h"

/* How a model is trained. Its strings are static, so it may be copied. */
typedef struct plx_recipe {
    const char *rule; /* NULL until the first fit, and for ever if no trainer fits the kind */
    plx_setting settings[PLX_MAX_SETTINGS];
    size_t n_settings, batch;
    plx_loss loss;
    double validation_share;
    bool balanced;
    uint64_t last_epoch, patience; /* where the latest fit was to stop */
    double improvement;
    /* Until the fit has finished: by how much its predictions are then shrunk (shrinkage.h), or NaN
     * if held-out rows are yet to decide that. */
    double shrinkage;
    plx_outcome outcome;
} plx_recipe;

/* Answers in place of a runner. `own` is predictor->own, and is destroyed even if create fails. */
typedef struct plx_answerer {
    plx_status (*create)(plx_predictor *predictor, const plx_predictor_options *options,
                         plx_error *err);
    void (*destroy)(void *own);
    /* From `count` rows of predictor->inputs, at most a block, to rows of info.n_answers. */
    plx_status (*run)(plx_predictor *predictor, size_t count, double *answers, plx_error *err);
} plx_answerer;

struct plx_binding;
struct plx_pipeline_options;
struct plx_split;

/* For a kind whose rows are in time order. */
typedef struct plx_serial {
    /* Adds to the options for the pipeline. */
    plx_status (*prepare)(plx_model *model, const plx_data *data, const plx_model_options *options,
                          struct plx_pipeline_options *columns, plx_error *err);
    /* In each fit, after the pipeline's. `share` of each sequence is held out. */
    plx_status (*measure)(plx_model *model, const struct plx_binding *binding, double share,
                          const plx_listener *listener, plx_error *err);
    /* In place of plx_split_rows and plx_binding_patterns. */
    plx_status (*split)(struct plx_split *split, const plx_model *model,
                        const struct plx_binding *binding, double share,
                        const plx_listener *listener, plx_error *err);
    plx_status (*patterns)(plx_patterns **out, const plx_model *model,
                           const struct plx_binding *binding, const uint32_t *rows, size_t count,
                           const float *class_weights, plx_error *err);
    /* Answers all of predictor->binding; and gives one row's answers. */
    plx_status (*bind)(plx_predictor *predictor, plx_error *err);
    plx_status (*look_up)(plx_predictor *predictor, const struct plx_binding *binding, size_t row,
                          double *answers, plx_error *err);
} plx_serial;

typedef enum plx_target_use {
    PLX_TARGET_NEEDED,
    PLX_TARGET_OPTIONAL,
    PLX_TARGET_UNUSED
} plx_target_use;

typedef struct plx_kind {
    plx_entry entry;    /* a parameter whose default is NaN is drawn from the data by `build` */
    size_t n_tunable;   /* this many of the last parameters only govern the answers */
    bool takes_cluster; /* its fit works across the ranks of model->cluster */
    plx_target_use target;
    plx_scaling scaling; /* its default, if not the pipeline's own */

    /* Makes model->net for model->pipeline and model->parameters. NULL if nets of this kind are
     * only brought in. */
    plx_status (*build)(plx_model *model, const plx_data *data, const plx_model_options *options,
                        plx_error *err);
    /* Whether the net, the arrays and the parameters fit each other and the pipeline. They may come
     * from a file or an edit, so it trusts nothing; it runs for each block of rows. */
    plx_status (*check)(const plx_model *model, plx_error *err);
    /* Sets model->answers and n_answers, which arrive as the targets give them. */
    plx_status (*name_answers)(plx_model *model, plx_error *err);

    /* Adds to what plx_model_describe tells. */
    void (*describe)(const plx_model *model, plx_model_info *info);

    /* The recipe for a first fit on this many rows; last_epoch is a count of epochs. */
    plx_recipe (*advise)(const plx_model *model, size_t n_rows);
    /* In place of plx_fit_by_trainer, which it may call. A fit without a trainer records its course
     * in model->checkpoint (epoch, steps, position, count, sums, scalars, curve) and model->recipe
     * (batch, last_epoch, outcome), which the file stores. */
    plx_status (*fit)(plx_model *model, const plx_data *data, const plx_fit_options *options,
                      plx_error *err);

    const plx_answerer *answerer;
    /* For a kind with prediction intervals: whether it can give this level, and then a row's lower
     * and upper bound of each target, from the net's inputs and outputs. */
    plx_status (*check_interval)(const plx_model *model, double level, plx_error *err);
    void (*interval)(const plx_model *model, double level, const float *inputs,
                     const float *outputs, double *bounds);
    /* Fills in predictor->scores, from scores_owned, in place of plx_score_targets. */
    plx_status (*score)(plx_predictor *predictor, const plx_data *data, plx_error *err);
    /* Refuses a format, such as "c", that would compute something else from the net alone. */
    plx_status (*check_export)(const plx_model *model, const char *format, plx_error *err);

    const plx_serial *serial;
    const void *family; /* for hooks that several kinds share: what sets this one apart */
} plx_kind;

#define PLX_KIND(name) extern const plx_kind plx_##name##_kind;
#include "models/kinds.def"
#undef PLX_KIND

/* Rows of the table of kinds, then NULL. */
const plx_entry *plx_model_kind_entry(size_t index);
plx_status plx_kind_find(const char *name, const plx_kind **kind, plx_error *err);

plx_status plx_fit_by_trainer(plx_model *model, const plx_data *data,
                              const plx_fit_options *options, plx_error *err);
plx_status plx_score_targets(plx_predictor *predictor, const plx_data *data, plx_error *err);

#endif
