/* Shrinking a net's predictions towards the best constant: y' = c + (1 - s) (y - c), for a
 * net's outputs before their activation. At s = 1 the net is that constant, so an s that is
 * picked on held-out rows keeps it from being worse. */
#ifndef PLX_MODELS_SHRINKAGE_H
#define PLX_MODELS_SHRINKAGE_H

#include "data/patterns.h"
#include "models/model.h"

enum { PLX_SHRINKAGE_STEPS = 20 };

/* Sums over held-out rows, for s = 0, 1 / PLX_SHRINKAGE_STEPS ... 1. All are doubles, so that ranks
 * can add them up. */
typedef struct plx_held_out {
    double n_rows, weight;
    double losses[PLX_SHRINKAGE_STEPS + 1];
    double scores[PLX_SHRINKAGE_STEPS + 1]; /* right rows, or squared errors in the user's units */
} plx_held_out;

/* Whether the outputs have the activation of the task and the loss, and all weights are here. */
bool plx_can_shrink(const plx_model *model, plx_loss loss);

/* The constant with the least loss, before the output activation. Free *out. */
plx_status plx_best_constant(double **out, const plx_pipeline *pipeline, plx_loss loss,
                             plx_objective objective, const plx_patterns *training, plx_error *err);
/* Adds the rows to the sums, as `net` predicts them in place of the model's own. */
plx_status plx_held_out_add(plx_held_out *sums, const plx_model *model, const plx_net *net,
                            const double *constant, const plx_patterns *rows,
                            const plx_fit_options *options, plx_error *err);

typedef struct plx_choice {
    size_t stop, step;
} plx_choice;

/* Among the sums at `count` stops. The default is the last stop, unshrunk. */
plx_choice plx_held_out_choose(const plx_held_out *sums, size_t count, const plx_model *model);
void plx_held_out_tell(const plx_held_out *sums, size_t step, const plx_model *model,
                       const plx_listener *listener);

plx_status plx_shrink(plx_net *net, const double *constant, double shrinkage, plx_error *err);

#endif
