/* What the kinds of adaptive resonance share. Rows come in the order of the table. */
#ifndef PLX_MODELS_PROTOTYPES_KINDS_RESONANCE_H
#define PLX_MODELS_PROTOTYPES_KINDS_RESONANCE_H

#include "models/prototypes/kinds/family.h"

/* What a pass over the samples found. */
typedef struct plx_art_pass {
    double mismatch; /* 1 - match, summed */
    size_t n_categories;
    bool changed;
} plx_art_pass;

typedef plx_status plx_art_pass_fn(plx_work *work, plx_art_pass *pass, plx_error *err);

/* If the vigilance is NaN, it becomes the least at which a sample of n rows gives sqrt(2 n)
 * categories. */
plx_status plx_art_tune(plx_work *work, double *vigilance, plx_art_pass_fn *learn, plx_error *err);
/* An epoch, short of writing the net. */
plx_status plx_art_epoch(plx_work *work, plx_art_pass_fn *learn, plx_epoch *result, plx_error *err);
uint64_t plx_art_epochs(const plx_work *work);
plx_status plx_art_score(plx_predictor *predictor, const plx_data *data, plx_error *err);

/* Fails, naming the column of an input and its value, and the row if `place` is one of a pass. */
plx_status plx_art_refuse(const plx_work *work, size_t place, size_t input, float value,
                          const char *wanted, plx_error *err);

/* "category" is -1 for none. */
extern const char *const plx_art_answers[];
double *plx_art_answer(size_t category, double match, double *answers);

#define PLX_VIGILANCE_ROW(fallback)                                                                \
    { "vigilance", fallback, 0, 1, "how well a row must match a category; more gives more of them" }

#endif
