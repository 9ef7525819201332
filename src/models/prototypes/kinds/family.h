/* What the kinds of prototype model share: one fit and one answerer, which call a plx_family.
 * Between calls a model's whole state lies in its net, in SNNS's layout where SNNS has one. */
#ifndef PLX_MODELS_PROTOTYPES_KINDS_FAMILY_H
#define PLX_MODELS_PROTOTYPES_KINDS_FAMILY_H

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "models/predictor.h"
#include "models/prototypes/art.h"
#include "models/prototypes/compete.h"

/* A model, read into the form that the kernels take. Only a fit changes the model. */
typedef struct plx_work {
    plx_model *model;
    double *p;        /* its parameters */
    uint64_t version; /* of the net, when it was read */
    plx_pool *pool;
    plx_search *search;
    plx_listener listener;
    plx_binding *binding;
    plx_patterns *patterns;
    plx_samples samples;
    uint32_t *order;
    plx_poll poll; /* for samples.poll */

    plx_contest contest;
    plx_artmap artmap;
    plx_art2 art2;
    plx_floats scratch;
    plx_winner *winners; /* for answering: a block of them */
} plx_work;

typedef struct plx_epoch {
    double loss;
    bool is_final; /* a further epoch would change nothing */
} plx_epoch;

typedef struct plx_family {
    size_t n_fixed;     /* this many parameters, from the first on, shape the net */
    bool keeps_missing; /* missing values come as NaN */
    bool clips_inputs;  /* to 0..1 */
    bool is_feed_forward;
    /* Trusts nothing in the model. */
    plx_status (*read)(plx_work *work, plx_error *err);

    uint64_t (*epochs)(const plx_work *work); /* the default */
    /* Before the epochs of each fit. The first finds the scaling measured, and the weights at 0. */
    plx_status (*start)(plx_work *work, bool is_first, uint64_t epochs, plx_error *err);
    /* It leaves the net up to date. If work->poll stops, it leaves the model as it was. */
    plx_status (*epoch)(plx_work *work, plx_epoch *result, plx_error *err);
    plx_status (*finish)(plx_work *work, plx_error *err);

    bool (*fits_on_gpu)(const plx_work *work); /* NULL for never */
    bool predicts_on_gpu;                      /* as those that search by distance do anyway */
    bool searches;                             /* `answer` wants work->winners */
    const char *const *more_answers; /* names of those after the targets', ending with NULL */
    plx_status (*answer)(plx_work *work, float *inputs, size_t count, double *answers,
                         plx_error *err);

    /* How the name starts of the update functions with which a .net file is loaded as this kind;
     * `adopt` may then set the parameters that the net implies. */
    const char *snns_update;
    void (*adopt)(plx_model *model);
    bool adopts_outputs; /* as the targets */
    /* Why SNNS would compute something else, or NULL. */
    const char *(*snns_lacks)(const plx_model *model);
} plx_family;

static inline const plx_family *plx_family_of(const plx_model *model) {
    return model->kind->family;
}

/* Close it whatever the result. */
plx_status plx_work_open(plx_work *work, const plx_model *model, const char *device,
                         int64_t threads, plx_error *err);
/* Binds a table, then makes work->samples of it. */
plx_status plx_work_bind(plx_work *work, const plx_data *data, bool with_targets, plx_error *err);
plx_status plx_work_sample(plx_work *work, plx_error *err);
void plx_work_close(plx_work *work);

/* Gives the samples the order of the epoch at hand. */
plx_status plx_work_shuffle(plx_work *work, plx_error *err);
/* Reads the contest, which must have these widths. */
plx_status plx_work_read_layers(plx_work *work, size_t n_inputs, size_t n_outputs, plx_error *err);
plx_status plx_work_reserve(plx_work *work, size_t n_floats, plx_error *err);

/* For `build`: refuses the options of other kinds, and any task that the kind cannot learn. */
plx_status plx_family_check_options(const plx_model *model, const plx_model_options *options,
                                    bool needs_classes, plx_error *err);
/* A parameter that counts something; NaN becomes `fallback`. */
plx_status plx_resolve_count(plx_model *model, size_t index, double fallback, size_t *count,
                             plx_error *err);
/* To this many significant digits, for a parameter that is drawn from the data. */
double plx_round_digits(double value, int digits);

/* These write the targets' answers, and give the place after them. A class past the last gives each
 * the same chance. */
double *plx_answer_outputs(const plx_model *model, const float *outputs, double *answers);
double *plx_answer_class(const plx_model *model, size_t class, double *answers);
static inline size_t plx_class_of(float bias) {
    return bias >= 0 && bias < 1e9f ? (size_t)bias : SIZE_MAX;
}
/* Adds whole-model metrics to the predictor's scores, after those that it has. */
plx_status plx_add_metrics(plx_predictor *predictor, const plx_metric *metrics, size_t count,
                           plx_error *err);

/* Once the scaling is known: has the pipeline count the values that the family will clip. */
void plx_family_mark_clipping(plx_model *model);
plx_status plx_family_check(const plx_model *model, plx_error *err);
plx_status plx_family_name_answers(plx_model *model, plx_error *err);
plx_status plx_family_fit(plx_model *model, const plx_data *data, const plx_fit_options *options,
                          plx_error *err);
plx_status plx_family_check_export(const plx_model *model, const char *format, plx_error *err);
extern const plx_answerer plx_family_answerer;

#define PLX_FAMILY(which)                                                                          \
    .family = &(which), .check = plx_family_check, .name_answers = plx_family_name_answers,        \
    .fit = plx_family_fit, .answerer = &plx_family_answerer,                                       \
    .check_export = plx_family_check_export

#define PLX_KIND_ENTRY(title, text, list, word_list, more)                                         \
    {                                                                                              \
        .name = (title), .help = (text), .parameters = (list), .n_parameters = PLX_COUNT_OF(list), \
        .words = (word_list), .details = (more)                                                    \
    }

#endif
