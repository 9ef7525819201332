/* A stack of restricted Boltzmann machines. Its net is the upward pass: layers of logistic units,
 * with each machine's weights and hidden biases. Arrays hold the rest:
 *
 *   visible   each machine's visible biases, from the lowest machine up
 *   base      the same of a machine without weights that has the data's means; chains start there
 *   velocity  of the machine that is learning, as plx_machine has it
 *   chains    its persistent hidden states */
#ifndef PLX_MODELS_RBM_RBM_H
#define PLX_MODELS_RBM_RBM_H

#include "backend/gibbs/gibbs.h"
#include "core/error.h"
#include "models/predictor.h"

enum {
    RBM_VISIBLE,
    RBM_BIASES,
    RBM_THRESHOLD,
    RBM_N_FIXED,
    RBM_CHAINS = RBM_N_FIXED,
    RBM_STEPS,
    RBM_STATISTICS,
    RBM_SIGMOID,
    RBM_RATE,
    RBM_MOMENTUM,
    RBM_DECAY,
    RBM_LAYER_EPOCHS,
    RBM_ANSWER,
    RBM_LEVELS,
    RBM_RUNS,
    RBM_N_PARAMETERS
};

enum { PLX_MAX_MACHINES = 16 };

/* Training, sampling and annealing take their rounds from ranges of their own. */
#define PLX_ROUNDS_OF(use) ((uint64_t)(use) << 52)
enum { PLX_FOR_TRAINING, PLX_FOR_SAMPLING, PLX_FOR_ANNEALING };

/* The machines on a device. Set the first six fields, and zero the rest. */
typedef struct plx_stack {
    const plx_model *model;
    const char *device;
    size_t most_rows;
    uint64_t seed;
    plx_sigmoid sigmoid;
    const plx_collectives *peers;

    size_t n_machines;
    plx_pool *pool;
    plx_gibbs *machines[PLX_MAX_MACHINES];
    float *rows, *scratch; /* each has room for most_rows of the widest layer */
    plx_arena arena;
} plx_stack;

/* Close it whatever the result. */
plx_status plx_stack_open(plx_stack *stack, int64_t threads, plx_error *err);
/* Brings a machine to the device, anew. One that learns works on the model's own arrays. */
plx_status plx_stack_load(plx_stack *stack, size_t index, bool learns, plx_error *err);
plx_status plx_stack_load_all(plx_stack *stack, plx_error *err);
/* Brings the model up to date with a machine that learns. */
plx_status plx_stack_store(plx_stack *stack, plx_model *model, size_t index, plx_error *err);
void plx_stack_close(plx_stack *stack);

/* These change stack->rows in place, by the units' means: from the inputs to machine `end`'s
 * visible units, and from there back. */
plx_status plx_stack_go_up(plx_stack *stack, size_t end, size_t n_rows, plx_error *err);
plx_status plx_stack_go_down(plx_stack *stack, size_t end, size_t n_rows, plx_error *err);

/* Where a machine's part of the arrays "visible" and "base" starts. */
size_t plx_machine_start(const plx_net *net, size_t index);
/* Applies the parameter `threshold`. */
void plx_rbm_binarise(const plx_model *model, float *inputs, size_t count);
/* From a row of visible units to cells in the user's units. */
void plx_rbm_decode(const plx_pipeline *pipeline, const float *units, double *cells);

plx_status plx_rbm_check_model(const plx_model *model, plx_error *err);
plx_status plx_rbm_fit(plx_model *model, const plx_data *data, const plx_fit_options *options,
                       plx_error *err);
plx_status plx_rbm_name_answers(plx_model *model, plx_error *err);
plx_status plx_rbm_score(plx_predictor *predictor, const plx_data *data, plx_error *err);
extern const plx_answerer plx_rbm_answerer;

/* The predictor's stack, with all machines and the exact sigmoid. */
plx_status plx_rbm_stack_of(plx_predictor *predictor, plx_stack **stack, plx_error *err);

typedef struct plx_estimate {
    double value, error; /* its standard error */
} plx_estimate;

/* The first machine's log Z, by annealed importance sampling. */
plx_status plx_rbm_log_z(plx_stack *stack, plx_estimate *log_z, plx_error *err);

static inline double plx_softplus(double x) { return fmax(x, 0) + log1p(exp(-fabs(x))); }

#endif
