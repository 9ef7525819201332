#include "kernels/gpu/prelude.h"

#include "kernels/gpu/nearest.h"

/* A group meets 64 rows with 64 prototypes at a time, in slices of 16 columns; an item keeps 4 x 4
 * sums. Scores never reach global memory. */
enum { SIDE = PLX_NEAREST_ROWS, SLICE = 16, PITCH = SIDE + 4, SPAN = 16 };

typedef struct leaders {
    float score[2];
    uint32_t unit[2];
} leaders;

PLX_INLINE int beats(float score, uint32_t unit, float other_score, uint32_t other) {
    return score < other_score || (score == other_score && unit < other);
}

PLX_INLINE leaders enter(leaders l, float score, uint32_t unit) {
    if (beats(score, unit, l.score[0], l.unit[0])) {
        l.score[1] = l.score[0], l.unit[1] = l.unit[0];
        l.score[0] = score, l.unit[0] = unit;
    } else if (beats(score, unit, l.score[1], l.unit[1])) {
        l.score[1] = score, l.unit[1] = unit;
    }
    return l;
}

KERNEL(two_nearest, plx_nearest_job) {
    LOCAL_ARRAY float xs[SLICE * PITCH];
    LOCAL_ARRAY float ws[SLICE * SIDE];
    LOCAL_ARRAY float scores[SIDE * SPAN * 2];
    LOCAL_ARRAY uint32_t units[SIDE * SPAN * 2];
    uint32_t across = ITEM % SPAN, down = ITEM / SPAN, first_row = GROUP * SIDE;
    const leaders nobody = {{FLT_MAX, FLT_MAX}, {0, 0}};
    leaders best[4] = {nobody, nobody, nobody, nobody};
    for (uint32_t first_panel = 0; first_panel < job.n_panels; first_panel += 4) {
        vec4 sums[4] = {vec4_zero(), vec4_zero(), vec4_zero(), vec4_zero()};
        for (uint32_t slice = 0; slice < job.depth; slice += SLICE) {
            UNROLL for (uint32_t i = 0; i < 4; i++) {
                uint32_t row = first_row + 4 * down + i, column = slice + across,
                         panel = first_panel + i;
                xs[across * PITCH + 4 * down + i] =
                    row < job.count && column < job.width
                        ? arena[job.rows + row * job.width + column] - arena[job.mean + column]
                        : 0.0f;
                ws[down * SIDE + 16 * i + across] =
                    panel < job.n_panels
                        ? arena[job.panels + (panel * job.depth + slice) * 16 + ITEM]
                        : 0.0f;
            }
            BARRIER();
            UNROLL for (uint32_t k = 0; k < SLICE; k++) {
                vec4 x = load_local_vec4(xs + k * PITCH + 4 * down);
                vec4 w = load_local_vec4(ws + k * SIDE + 4 * across);
                UNROLL for (int r = 0; r < 4; r++) {
                    UNROLL for (int j = 0; j < 4; j++) sums[r].at[j] =
                        fmaf(x.at[r], w.at[j], sums[r].at[j]);
                }
            }
            BARRIER();
        }
        UNROLL for (uint32_t j = 0; j < 4; j++) {
            uint32_t unit = 16 * first_panel + 4 * across + j;
            if (unit >= 16 * job.n_panels) continue;
            UNROLL for (int r = 0; r < 4; r++) best[r] =
                enter(best[r], arena[job.offsets + unit] - sums[r].at[j], unit);
        }
    }
    UNROLL for (uint32_t r = 0; r < 4; r++) {
        UNROLL for (uint32_t k = 0; k < 2; k++) {
            uint32_t at = (2 * across + k) * SIDE + 4 * down + r;
            scores[at] = best[r].score[k], units[at] = best[r].unit[k];
        }
    }
    BARRIER();
    if (ITEM >= SIDE || first_row + ITEM >= job.count) return;
    leaders all = nobody;
    for (uint32_t k = 0; k < 2 * SPAN; k++)
        all = enter(all, scores[k * SIDE + ITEM], units[k * SIDE + ITEM]);
    UNROLL for (uint32_t k = 0; k < 2; k++) AT(uint32_t, job.best)[2 * (first_row + ITEM) + k] =
        all.unit[k];
}
