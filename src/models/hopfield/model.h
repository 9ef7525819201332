/* The model kind "hopfield". Its net has a dual unit for each column, and one bundle among them.
 * The array "patterns" has the stored rows as bits, 32 to a number. */
#ifndef PLX_MODELS_HOPFIELD_MODEL_H
#define PLX_MODELS_HOPFIELD_MODEL_H

#include "models/hopfield/hopfield.h"
#include "models/predictor.h"

enum {
    PLX_HOPFIELD_STORAGE,
    PLX_HOPFIELD_ORDER,
    PLX_HOPFIELD_STEPS,
    PLX_HOPFIELD_CHANGE,
    PLX_HOPFIELD_THRESHOLD
};

/* The model's patterns in a net without weights, with room for `more` after them. */
plx_status plx_hopfield_from_patterns(plx_hopfield **out, const plx_model *model, size_t more,
                                      int64_t threads, plx_error *err);
/* Scaled cells to a cue: positive above the threshold, and 0 at it, where missing values are. */
void plx_hopfield_make_cues(const plx_model *model, float *cells, size_t count);
plx_status plx_hopfield_check_device(const char *device, plx_error *err);

extern const plx_answerer plx_hopfield_answerer;
plx_status plx_hopfield_score(plx_predictor *predictor, const plx_data *data, plx_error *err);

#endif
