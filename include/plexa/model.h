/* A model is a net with its whole pipeline: column names, categories, scaling, labels, and the
 * trainer's state. Any number of threads may read it while nobody fits it or edits its net.
 * plexa/predictor.h has the calls that take raw rows and predict in the user's units. */
#ifndef PLEXA_MODEL_H
#define PLEXA_MODEL_H

#include "plexa/data.h"
#include "plexa/runner.h"
#include "plexa/trainer.h"

typedef struct plx_model plx_model;

/* Columns are listed by name or by number from 1, separated by commas. */
typedef struct plx_model_options {
    size_t struct_size;
    const char *kind;   /* from PLX_MODEL_KINDS; the default is "mlp" */
    const char *target; /* the default is the data's own targets, such as a labels file */
    const char *weight; /* a column that says how much each row counts */
    const char *ignore; /* columns to leave out */
    const char *keep;   /* columns to use although they look like ids or dates */
    plx_task task;
    plx_scaling scaling;
    const size_t *hidden; /* the hidden layers' sizes; not NULL with a count of 0 means none */
    size_t n_hidden;
    const char *activation; /* of the hidden units; the default is "relu" */
    uint64_t seed;          /* for the first weights, the held-out rows and the shuffles */
    plx_listener listener;
    const plx_setting *settings; /* parameters of the kind */
    size_t n_settings;
    const char *sequence; /* for rows in time order: a column that tells sequences apart */
    const struct plx_projection_options *projection; /* PCA and its kin: plexa/projection.h */
    const plx_cluster *cluster;                      /* the ranks that fit and save it together */
    /* The first fit's loss, unless that names its own. Any past cross-entropy is for numbers, and
     * so makes regression the default task. */
    plx_loss loss;
    bool layer_norm; /* for an mlp: normalise each hidden layer before its activation */
    /* A column, such as a patient's id, whose equal cells stay together in every fold and share
     * that is held out. It is not an input. */
    const char *group;
    const char *date;   /* for rows in time order: the column of dates, or of a running number */
    const char *future; /* for the kind "forecast": the inputs that are known in advance */
} plx_model_options;

/* An untrained model that suits the data. The listener is told what was picked. */
PLX_API plx_status plx_model_create(plx_model **out, const plx_data *data,
                                    const plx_model_options *options, plx_error *err);

/* A model around your own net, which it owns if the call succeeds. With data, the columns are
 * picked as above and must give as many inputs and outputs as the net has. With NULL, the model
 * takes plain numbers by position and scales nothing. */
PLX_API plx_status plx_model_wrap(plx_model **out, plx_net *net, const plx_data *data,
                                  const plx_model_options *options, plx_error *err);
PLX_API void plx_model_destroy(plx_model *model);

/* For `validation_share`: learn from every row. */
#define PLX_NO_VALIDATION (-1.0)

/* A first fit picks what is left at 0 to suit the data. A later one keeps what the last one used,
 * except for epochs, patience, validation data, device, precision and threads. */
typedef struct plx_fit_options {
    size_t struct_size;
    const char *rule;            /* the optimizer, from PLX_RULES */
    const plx_setting *settings; /* of the optimizer, or of a kind that has none */
    size_t n_settings;
    size_t batch;
    plx_loss loss; /* in a first fit it also sets the output activation and the targets' scaling */
    /* How many more. The default is to finish an interrupted fit, or else to pick when to stop. */
    uint64_t epochs;
    uint64_t patience; /* stop after this many epochs without progress; with `epochs`, never */
    /* The fit ends with the weights that did best on the validation rows. */
    double validation_share;          /* of the rows to hold out, below 1 */
    const plx_data *validation;       /* or rows of their own */
    bool balanced;                    /* weigh the classes so that all count the same in total */
    const plx_setting *class_weights; /* or by label; the others count 1 */
    size_t n_class_weights;
    uint64_t seed;
    const char *device;       /* from PLX_DEVICES; the default is "auto" */
    int64_t threads;          /* the default is PLX_ALL_CORES */
    plx_progress_fn progress; /* it may save the model */
    void *context;
    plx_listener listener;
    double seconds; /* for a tabular model: the best that this time allows; 0 for no limit */
    /* The score to optimise, as plx_predictor_evaluate names it. In a first fit "mae" and "pinball"
     * pick their loss, and "balanced_accuracy" balances the classes. A tabular model also picks
     * among its settings by it, and reports it. */
    const char *metric;
    /* Of a GPU's products: "float32" or "tf32". A tabular model takes tf32 where the card has it.
     */
    const char *precision;
} plx_fit_options;

/* The kind that `plexa train` makes: the options' own, or else "tabular". It is "mlp", and the
 * model's listener is told why, for images, bytes, SNNS or FANN patterns, over 1000 columns of
 * numbers, and options that name one net's shape, scaling, optimizer or batch; unless they also
 * name what only a tabular model has, such as a time limit. A setting may stand in either options.
 */
PLX_API plx_status plx_default_kind(const char **kind, const plx_data *data,
                                    const plx_model_options *model, const plx_fit_options *fit,
                                    plx_error *err);

/* Trains, from wherever the last fit stopped: on the same data, two fits give the same model as one
 * long one, also with a save and a load between them. The first fit measures the scaling. After
 * PLX_ERR_DIVERGED the model has the best weights that it met. */
PLX_API plx_status plx_model_fit(plx_model *model, const plx_data *data,
                                 const plx_fit_options *options, plx_error *err);

/* Changes parameters of the kind that apply only at prediction. Make predictors afterwards. */
PLX_API plx_status plx_model_tune(plx_model *model, const plx_setting *settings, size_t n_settings,
                                  plx_error *err);

/* Makes a two-class model predict `label`, or with NULL its second label, where that label's
 * probability is above `threshold`. The probabilities stay as they are, and the file keeps it. */
PLX_API plx_status plx_model_set_threshold(plx_model *model, const char *label, double threshold,
                                           plx_error *err);

/* Gives an mlp or a net its scaling, in place of the one that the first fit measures: a column x
 * becomes (x - center) * scale, in double, and a missing one 0. There is a pair for each input, and
 * optionally then for each target; those of categories are ignored. Make predictors afterwards. */
PLX_API plx_status plx_model_set_scaling(plx_model *model, const double *centers,
                                         const double *scales, size_t count, plx_error *err);

/* Writes a .plx file. If that fails, an old file of the same name stays whole. */
PLX_API plx_status plx_model_save(const plx_model *model, const char *path, plx_error *err);
/* Whether a file could be written there, so as to find out before training. It changes nothing. */
PLX_API plx_status plx_check_writable(const char *path, plx_error *err);

/* The content tells the format. Loading never runs code, and a damaged file never loads. */
PLX_API plx_status plx_model_load(plx_model **out, const char *path, plx_error *err);
/* Whether it is a regular file that starts like a model, damaged or not. If memory runs out before
 * it can tell, it gives false with errno at ENOMEM. */
PLX_API bool plx_is_model_file(const char *path);

/* The model's own net. It may be edited between fits, if it keeps its inputs and outputs. */
PLX_API plx_net *plx_model_net(plx_model *model);

typedef struct plx_model_info {
    const char *kind;
    const char *format; /* of the file that it came from, such as "plexa"; else NULL */
    plx_task task;
    plx_scaling scaling;
    size_t n_inputs, n_targets, n_answers; /* columns, not units */
    const plx_trainer_options *trainer;    /* what the last fit used; NULL before the first */
    double validation_share;               /* 0 if no rows were held out */
    const plx_progress *progress;          /* where the last fit ended */
    const plx_curve_point *curve;          /* progress->epoch points */
    const plx_setting *settings;           /* the kind's parameters, in the order of its entry */
    size_t n_settings;
    /* NULL, or one for each label: the prediction has the largest weight x probability. */
    const double *decision_weights;
    /* A tabular model's score on rows that its members did not learn from, beside the best
     * constant's. The metric is the fit's, or else "log_loss", "rmse" or "loss"; or NULL if there
     * is no score. For a model that forecasts it is "mase", beside seasonal naive's. */
    const char *metric;
    double held_out_score, constant_score;
} plx_model_info;

/* It lasts until the next fit. */
PLX_API const plx_model_info *plx_model_describe(const plx_model *model);

typedef struct plx_model_column {
    const char *name;
    const char *const *labels; /* its categories or classes; NULL for a number */
    size_t n_labels;
    /* For a target that came as a column of 0 and 1 for each label: their names. Else NULL. */
    const char *const *one_hot;
    /* For an input or a target: its neighbouring values among those that encode a row. Without a
     * projection they are the net's inputs, or its outputs. Columns may come in any order there. */
    size_t first_unit, n_units;
    bool is_date; /* an input that is read as a date or a time */
} plx_model_column;

/* The input, target and output columns, from 0 on, then NULL. The outputs, named answers, are those
 * of `plexa predict`: a classifier gives the number of its label, then each label's probability,
 * and a regression gives each target. With mixed targets, those of classes come first: each
 * target's prediction, and then the probabilities. */
PLX_API const plx_model_column *plx_model_input(const plx_model *model, size_t index);
PLX_API const plx_model_column *plx_model_target(const plx_model *model, size_t index);
PLX_API const plx_model_column *plx_model_answer(const plx_model *model, size_t index);

/* The place among an input's labels that a text is read as. It is NaN for a missing value, and
 * negative for an unseen category or an input that has none. */
PLX_API double plx_model_category(const plx_model *model, size_t input, const char *text);

#endif
