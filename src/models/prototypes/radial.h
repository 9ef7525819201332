/* Radial basis functions: a prototype's bias is its width parameter, and its unit has the basis. */
#ifndef PLX_MODELS_PROTOTYPES_RADIAL_H
#define PLX_MODELS_PROTOTYPES_RADIAL_H

#include "models/prototypes/compete.h"

enum { PLX_RADIAL_BLOCK = 40 };

/* Fails unless each hidden unit has a radial activation. */
plx_status plx_radial_check(const plx_contest *contest, plx_error *err);

/* The floats of scratch that a block of rows needs. */
size_t plx_radial_room(const plx_layers *layers);
/* The outputs of at most PLX_RADIAL_BLOCK rows. */
void plx_radial_outputs(const plx_contest *contest, const float *rows, size_t count, float *scratch,
                        float *outputs);

/* The same for any number of rows, with the basis values from the contest's GPU. */
plx_status plx_radial_outputs_on_gpu(const plx_contest *contest, const float *rows, size_t count,
                                     float *scratch, float *outputs, plx_error *err);

/* The output weights and biases solve (G'G + lambda R) v = G' (low + (high - low) t), where G has
 * the rows' basis values and a column of ones. */
typedef struct plx_radial_system {
    double lambda, low, high;
    /* R holds the basis values of the centres, as in SNNS. Otherwise it is the identity, times the
     * mean variance of G's columns, and the biases go free. */
    bool smooths;
} plx_radial_system;

/* PLX_ERR_DATA means that the system is singular, and that nothing has changed. */
plx_status plx_radial_solve(plx_contest *contest, const plx_samples *samples,
                            plx_radial_system system, plx_pool *pool, plx_error *err);

/* Where each group of parameters starts in one flat array. The centres come first, in panels. */
typedef struct plx_radial_places {
    size_t widths, weights, shortcuts, biases, end;
} plx_radial_places;

plx_radial_places plx_radial_places_of(const plx_layers *layers);
/* The parameter at a place of that array. */
float *plx_radial_parameter(plx_layers *layers, const plx_radial_places *places, size_t at);

/* Fills `descent` with minus the gradient of half the summed squared error, which it puts in
 * *error. A miss of at most `tolerance` counts as none. */
plx_status plx_radial_descent(const plx_contest *contest, const plx_samples *samples,
                              float tolerance, plx_pool *pool, plx_floats *descent, double *error,
                              plx_error *err);

#endif
