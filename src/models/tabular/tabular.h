/* The kind "tabular": a bag of small nets with periodic embeddings of the numbers (Gorishniy and
 * others, 2022; Holzmüller and others, 2024). docs/developers/internals.md has the method.
 *
 * The model's net has the members side by side, under a head that averages and calibrates their
 * logits, so whatever runs or exports a net runs and exports this. Its arrays:
 *
 *   hidden   the layers' sizes, if the user gave them
 *   targets  for each output, the offset and the factor from a member's target to the head's
 *   scores   see below; once a fit with held-out rows has finished
 *   noise    for each output of a regression with scores, the stumps of noise.h
 *   residuals  and its held-out residuals over their scales, rising
 *   state    the members of an unfinished fit, as plx_member_save writes them */
#ifndef PLX_MODELS_TABULAR_TABULAR_H
#define PLX_MODELS_TABULAR_TABULAR_H

#include "models/model.h"
#include "train/losses.h"
#include "train/members.h"

typedef enum plx_tabular_parameter {
    TABULAR_MEMBERS,
    TABULAR_FREQUENCY,
    TABULAR_RATE,
    TABULAR_EMBEDDING_RATE,
    TABULAR_DECAY,
    TABULAR_DROPOUT,
    TABULAR_SMOOTHNESS,
    TABULAR_VARIETY,
    TABULAR_HUBER_DELTA,
    TABULAR_QUANTILE,
    TABULAR_N_PARAMETERS
} plx_tabular_parameter;

enum { TABULAR_SCORE, TABULAR_CONSTANT_SCORE, TABULAR_N_SCORES };

/* Where a fit stands, in the checkpoint's scalars. */
enum {
    TABULAR_ROWS,
    TABULAR_IS_WARM, /* it goes on from a finished one */
    TABULAR_EFFORT,
    TABULAR_VARIANT,
    TABULAR_N_VARIANTS, /* where those that race end; 0 once the fit has finished */
    TABULAR_EPOCHS,     /* of each bag; 0 for the design's own */
    TABULAR_EPOCH,      /* of the bag under way; NaN between two */
    TABULAR_BEST_EPOCH,
    TABULAR_BEST_LOSS,
    TABULAR_WINNER, /* 1 + effort x PLX_N_VARIANTS + variant, or 0 */
    TABULAR_WINNING_LOSS,
    TABULAR_HOLDS_NONE /* 1 if so; -1 if a member may have learned rows of its own fold */
};
_Static_assert((int)TABULAR_HOLDS_NONE < (int)PLX_MAX_SCALARS, "the checkpoint holds them all");

/* A member's units by their group. In the model's net, member m adds m TABULAR_GROUPS. */
enum {
    TABULAR_GATES = 1,
    TABULAR_WAVES,
    TABULAR_EMBEDDINGS,
    TABULAR_EMBEDDING_GATES,
    TABULAR_OUTPUTS,
    TABULAR_HIDDEN,
    TABULAR_GROUPS = 16,
    TABULAR_MAX_LAYERS = TABULAR_GROUPS - TABULAR_HIDDEN,
    TABULAR_FEW_ROWS = 20,
    TABULAR_MAX_WIDTH = 16384
};

/* All that settles a bag, but for its rows and its seed. */
typedef struct plx_design {
    double p[TABULAR_N_PARAMETERS];
    size_t hidden[TABULAR_MAX_LAYERS], n_hidden;
    const char *activation;
    const char *optimizer, *metric; /* NULL for AdamW, and for the loss; the net's attributes */
    plx_loss loss;
    size_t batch;
    uint64_t epochs;
    bool is_warm; /* its members have learned before */
} plx_design;

static inline size_t plx_design_members(const plx_design *design) {
    return (size_t)design->p[TABULAR_MEMBERS];
}

/* designs.c */
typedef struct plx_design_choice {
    unsigned effort; /* 0 is one small net, a probe of the table and of the machine */
    unsigned variant;
} plx_design_choice;

enum { PLX_USUAL_EFFORT = 6, PLX_N_EFFORTS = 9 };
enum { PLX_SHARP, PLX_MIXED, PLX_SMOOTH, PLX_N_VARIANTS };

typedef struct plx_variants {
    unsigned first, end;
} plx_variants;

/* What the model's parameters, its array "hidden" and `given` leave open is picked for the rows. */
plx_design plx_design_for(const plx_model *model, const plx_design *given, size_t n_rows,
                          plx_design_choice choice);
/* The multiply-adds of a member's dense layers for one row, and those of all learning; roughly. */
size_t plx_design_links(const plx_design *design, const plx_pipeline *pipeline);
double plx_design_work(const plx_design *design, const plx_pipeline *pipeline, size_t n_rows);
/* With all of one member's settings filled in. */
plx_design plx_member_design(const plx_design *design, size_t index);
/* Those that are worth a race, where a probe has left this share of a constant's loss. */
plx_variants plx_suit_variants(const plx_model *model, const plx_design *given, size_t n_rows,
                               double unexplained, bool must_race);

/* net.c */
size_t plx_count_embedded(const plx_design *design, const plx_pipeline *pipeline);
plx_status plx_member_net(plx_net **out, const plx_design *design, const plx_pipeline *pipeline,
                          plx_error *err);
plx_status plx_bag_net(plx_net **out, const plx_design *design, const plx_pipeline *pipeline,
                       plx_error *err);
/* Sets the members, the layers and the activation to those of a model's net. */
void plx_read_shape(plx_design *design, const plx_net *net);
/* The outputs start as the constant `logits`. */
void plx_draw_member(plx_net *member, const plx_design *design, const plx_pipeline *pipeline,
                     const float *logits, uint64_t seed);
void plx_list_groups(plx_unit_group_settings *groups, const plx_design *design,
                     const plx_pipeline *pipeline);
/* Copies member `index` into the bag's net, or out of it. */
void plx_copy_member(plx_net *bag, plx_params *member, size_t index, bool into_bag);
/* Output k's logit = offsets[k] + factors[k] times the mean of the members' logits. */
void plx_set_head(plx_net *bag, size_t n_members, const double *offsets, const double *factors);

/* table.c: the rows as every bag takes them, encoded once. */
typedef struct plx_bag_table {
    plx_binding *binding, *validation_binding;
    plx_patterns *set, *validation; /* the second is NULL unless its rows came apart */
    float *class_weights;           /* or NULL */
    float *constant;                /* the best constant's logits, as the members learn them */
    bool balances;
    bool has_lent_weights; /* the model owns the class weights */
    plx_loss loss;
    double share; /* that all members hold out; 0 for folds; negative for none */
    plx_arena owned;
} plx_bag_table;

/* It measures the scaling, if the model awaits that. Close it also after a failure. */
plx_status plx_bag_table_open(plx_bag_table *table, plx_model *model, const plx_data *data,
                              const plx_fit_options *options, plx_pool *pool, plx_error *err);
void plx_bag_table_close(plx_bag_table *table);

/* The set that held-out rows come from, and the length of its arrays. */
static inline const plx_rows *plx_held_out_rows(const plx_bag_table *table) {
    return &(table->validation ? table->validation : table->set)->rows;
}

static inline size_t plx_held_out_span(const plx_bag_table *table) {
    const plx_rows *rows = plx_held_out_rows(table);
    return plx_row_at(rows, rows->count - 1) + 1;
}

/* targets.c */
plx_status plx_choose_bag_loss(plx_bag_table *table, const plx_model *model,
                               const plx_fit_options *options, plx_error *err);
plx_status plx_scale_bag_targets(const plx_bag_table *table, plx_model *model, plx_error *err);

/* bag.c */
typedef struct plx_bag {
    plx_design design;
    const plx_model *model;
    const plx_bag_table *table;
    plx_net *shape, *net; /* of a member, and of them all */
    plx_members members;
    double *head; /* room for plx_set_head's offsets and factors */
    plx_arena owned;
} plx_bag;

/* Close it also after a failure. */
plx_status plx_bag_open(plx_bag *bag, const plx_design *design, const plx_model *model,
                        const plx_bag_table *table, const plx_team *team,
                        const plx_fit_options *options, plx_error *err);
void plx_bag_close(plx_bag *bag);
/* Starts from a model's net of the same shape. */
plx_status plx_bag_warm_up(plx_bag *bag, plx_net *net, plx_error *err);
/* Means over the members' rows. Without held-out rows the second is NaN. */
plx_curve_point plx_bag_losses(const plx_bag *bag);
/* Puts the best weights into bag->net. Their logits are scaled by `sharpness`, about the
 * constant's.
 */
void plx_bag_publish(plx_bag *bag, double sharpness);

/* calibrate.c */
typedef struct plx_bag_score {
    double sharpness;
    double loss;        /* of the held-out rows, as the members learn */
    double cost;        /* the lower the better: that loss, or the metric that the user has named */
    double unexplained; /* the share of a constant's loss that is left */
    double scores[TABULAR_N_SCORES]; /* by plx_tabular_metric */
} plx_bag_score;

plx_status plx_bag_calibrate(plx_bag *bag, double max_sharpness, plx_bag_score *score,
                             plx_error *err);
const char *plx_tabular_metric(const plx_model *model);
/* The inverse of a member's output activation. */
float plx_logit_of(plx_loss link, float output);

/* residuals.c; for the net that plx_bag_publish makes. Only a regression gets them. */
plx_status plx_bag_fit_intervals(plx_bag *bag, double sharpness, plx_model *model, plx_error *err);

/* intervals.c; the last two are the kind's hooks. */
bool plx_intervals_are_sound(const plx_model *model);
void plx_forget_intervals(plx_model *model);
void plx_forget_scores(plx_model *model); /* and the intervals */
plx_status plx_tabular_check_interval(const plx_model *model, double level, plx_error *err);
void plx_tabular_interval(const plx_model *model, double level, const float *inputs,
                          const float *outputs, double *bounds);

/* pace.c */
typedef struct plx_pace {
    double limit;    /* in seconds; 0 for none */
    uint64_t epochs; /* if the caller has settled them */
    bool only_stops; /* at the limit, and picks no other bag */
    double began, bag_began;
    double speed; /* of a worker, in plx_design_work a second */
    size_t n_workers;
} plx_pace;

typedef struct plx_pace_choice {
    plx_design_choice design;
    unsigned n_variants;
    uint64_t epochs;
} plx_pace_choice;

plx_pace plx_pace_for(const plx_fit_options *options);
bool plx_pace_is_late(const plx_pace *pace, const plx_cluster *cluster);
/* Around each bag. */
void plx_pace_start(plx_pace *pace);
void plx_pace_stop(plx_pace *pace, const plx_design *design, const plx_model *model, size_t n_rows,
                   uint64_t epochs);
/* False if nothing better than the winner fits into the time that is left. The variants race if
 * there is time, and else the first of them counts. */
bool plx_pace_choose(const plx_pace *pace, const plx_model *model, const plx_design *given,
                     size_t n_rows, plx_design_choice winner, plx_variants variants,
                     plx_pace_choice *next);

/* options.c: what a fit's options say of the model's parameters, and of all its bags. */
bool plx_is_tabular_setting(const plx_setting *setting);
plx_status plx_take_tabular_options(plx_design *given, plx_model *model,
                                    const plx_fit_options *options, plx_error *err);
/* Tells the options that give this design. */
void plx_tell_design(const plx_design *design, const char *lead, const plx_listener *listener);

/* fit.c */
plx_status plx_tabular_fit(plx_model *model, const plx_data *data, const plx_fit_options *options,
                           plx_error *err);

static inline bool plx_is_log_loss(plx_loss loss) {
    return loss == PLX_LOSS_CROSS_ENTROPY || loss == PLX_LOSS_MULTI_LABEL;
}

/* Whether the outputs are their own logits. */
static inline bool plx_has_linear_link(plx_loss loss) {
    return !plx_is_log_loss(loss) && loss != PLX_LOSS_POISSON;
}

/* The loss whose link an output has. Among mixed targets the numbers come first. */
static inline plx_loss plx_link_of(const plx_pipeline *pipeline, plx_loss loss, size_t output) {
    bool is_number = output < pipeline->n_targets - plx_class_targets(pipeline);
    return is_number && loss == PLX_LOSS_CROSS_ENTROPY ? PLX_LOSS_SQUARED : loss;
}

/* What the head makes of a number's logit; `pair` is from the array "targets". */
static inline float plx_number_output(plx_loss loss, const float *pair, double x) {
    return (float)fmin(fmax(pair[0] + pair[1] * (loss == PLX_LOSS_POISSON ? exp(x) : x), 0), 1);
}

static inline plx_objective plx_bag_objective(plx_loss loss, const double *parameters) {
    size_t own = loss == PLX_LOSS_HUBER ? TABULAR_HUBER_DELTA : TABULAR_QUANTILE;
    return (plx_objective){.measure = plx_loss_row_of(loss)->measure,
                           .parameter = (float)parameters[own],
                           .tolerance = -1};
}

#endif
