/* The effects of the inputs that are known in advance, by least squares over all series. Each row
 * is compared with those one and two seasons before and after it, which takes out the level, the
 * trend and the season. */
#include "core/error.h"
#include "math/linear.h"
#include "models/series/timeline.h"

#define MAX_WORK 4e8 /* rows times columns squared */

/* The columns' contrasts, and then the target's. */
static bool contrast_at(const plx_examples *examples, size_t s, size_t place, size_t target,
                        double *to) {
    const plx_timeline *line = examples->line;
    const plx_framing *framing = &line->framing;
    size_t n = framing->n_future, first = 2 * framing->n_targets, count = 0;
    const double *own = plx_history_at(line, place);
    if (isnan(line->actual[place * framing->n_targets + target])) return false;
    memset(to, 0, (n + 1) * sizeof *to);
    for (size_t lag = framing->season; lag <= 2 * framing->season; lag += framing->season) {
        if (place < line->firsts[s] + lag || place + lag >= examples->cuts[s] ||
            isnan(line->actual[(place - lag) * framing->n_targets + target]) ||
            isnan(line->actual[(place + lag) * framing->n_targets + target]))
            continue;
        const double *a = plx_history_at(line, place - lag), *b = plx_history_at(line, place + lag);
        for (size_t c = first; c < first + n; c++) to[c - first] += 2 * own[c] - a[c] - b[c];
        to[n] += 2 * own[target] - a[target] - b[target];
        count++;
    }
    double scale = examples->scales[s * framing->n_targets + target] * (double)count;
    for (size_t c = 0; c <= n; c++) to[c] /= scale;
    return scale > 0;
}

/* The history has no effects taken out yet. */
plx_status plx_effects_fit(const plx_examples *examples, size_t target, plx_error *err) {
    const plx_timeline *line = examples->line;
    size_t n = line->framing.n_future, n_rows = 0;
    size_t stride = 1 + 11 * (size_t)((double)line->all.n_places * (double)(n * n) / MAX_WORK);
    double *matrix = plx_calloc(n + 3, (n + 1) * sizeof *matrix);
    if (!matrix) return plx_fail_memory(err);
    double *side = matrix + n * n, *x = side + n, trace = 0;
    for (size_t s = 0; s < line->all.count; s++)
        for (size_t place = line->firsts[s] + s % stride; place < examples->cuts[s];
             place += stride) {
            if (!contrast_at(examples, s, place, target, x)) continue;
            for (size_t i = 0; i < n; i++) {
                for (size_t j = i; j < n; j++) matrix[i * n + j] += x[i] * x[j];
                side[i] += x[i] * x[n];
            }
            n_rows++;
        }
    for (size_t i = 0; i < n; i++) trace += matrix[i * n + i];
    /* The ridge fades as the rows outnumber the columns. */
    for (size_t i = 0; i < n; i++)
        matrix[i * n + i] += (matrix[i * n + i] + trace / (double)n) * 0.25 * (double)(n * n) /
                                 (double)(n_rows * plx_max(n_rows / 16, n) + 1) +
                             1e-9 * trace;
    plx_status status = trace > 0 ? plx_solve_positive(n, matrix, 1, side, err) : PLX_OK;
    for (size_t i = 0; status == PLX_OK && i < n; i++)
        line->framing.effects[target * n + i] = (float)side[i];
    free(matrix);
    return status;
}
