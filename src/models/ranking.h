/* How well probabilities rank the rows of each label above the rest: ROC and precision-recall
 * curves, their areas, and calibration. Memory is bounded: past PLX_MAX_RANKED probabilities, they
 * are counted in narrow bins, within which they tie. */
#ifndef PLX_MODELS_RANKING_H
#define PLX_MODELS_RANKING_H

#include "core/memory.h"
#include "plexa/predictor.h"

#define PLX_MAX_RANKED ((size_t)1 << 21)

typedef struct plx_ranking plx_ranking;

/* NaN unless the label has rows both for and against it, all with a probability. */
typedef struct plx_areas {
    double auc, average_precision;
} plx_areas;

/* It lies in the arena. NULL if memory runs out. */
plx_ranking *plx_ranking_create(size_t n_labels, plx_arena *arena);
/* Makes room for this many more rows. False if memory runs out. */
bool plx_ranking_reserve(plx_ranking *ranking, size_t n_rows);
void plx_ranking_add(plx_ranking *ranking, size_t label, double probability, bool is_positive,
                     double weight);
/* Once for each label, after the last row. */
plx_areas plx_ranking_finish(plx_ranking *ranking, size_t label);
/* One for each finished label; NULL if there are too many labels. */
const plx_curves *plx_ranking_curves(const plx_ranking *ranking);

#endif
