/* How a model that forecasts numbers sees a series. With a local scale, each forecast is
 *
 *     the inverse transform of (baseline + effects of the known inputs + scale x trust x output),
 *
 * where the scale and the baseline come from the series' own last rows.
 * docs/developers/internals.md has the formulas; formats/c/framing.c and exchange/onnx_framing.py
 * repeat them for the exports.
 */
#ifndef PLX_MODELS_SERIES_FRAMING_H
#define PLX_MODELS_SERIES_FRAMING_H

#include "models/model.h"

enum { PLX_MAX_LOOKBACK = 4096, PLX_STEP_INPUTS = 5, PLX_WINDOW_EXTRAS = 3 };

/* The places in the array "frame". */
enum { PLX_LOOKBACK, PLX_LONG_SEASON, PLX_LAGS, PLX_N_FUTURE, PLX_FRAME_WORDS };

/* Among an encoded row's units: a value, and the flag that says whether it is missing. */
typedef struct plx_unit_pair {
    uint32_t value, flag;
} plx_unit_pair;

/* A view of the model's parameters and arrays. A row of history is doubles: each target's adjusted
 * value, each target's least value so far, the columns, and the clock if there are periods. */
typedef struct plx_framing {
    const plx_pipeline *pipeline;
    size_t horizon, n_targets, season, long_season;
    size_t lookback; /* 0 for one global scale; then only `floors` of the following may be set */
    size_t lags;     /* of the columns, for a net that reads whole windows; else 0 */
    size_t n_columns, n_future; /* units of the other columns; those known in advance come first */
    size_t n_periods, row_size;
    const plx_unit_pair *units; /* the targets', the columns', and the clock's */
    const uint32_t *floors;     /* by target: whether some series was never negative */
    const uint32_t *features;   /* by target: its place among the pipeline's features */
    float *knees;               /* by target: c of the transform asinh(x / c), or 0 for none */
    float *effects;             /* by target and future column */
    float *baseline;            /* by target, row of the window and step ahead */
    const float *periods;       /* of the calendar, in steps of the clock */
    double trust;               /* the share of the net's output that counts */
} plx_framing;

/* It trusts the arrays, which plx_framing_is_sound checks. */
plx_framing plx_framing_of(const plx_model *model);
bool plx_framing_is_sound(const plx_model *model);
/* The net's inputs for one row. */
size_t plx_framing_width(const plx_framing *framing);

static inline double plx_transform(double knee, double x) { return knee > 0 ? asinh(x / knee) : x; }

static inline double plx_transform_back(double knee, double y) {
    return knee > 0 ? knee * sinh(fmin(fmax(y, -600), 600)) : y;
}

/* Of the known inputs in a row of history, on a transformed target. */
double plx_framing_effect(const plx_framing *framing, size_t target, const double *row);

/* Makes a row of history, which follows `count` others in memory, from an encoded row. A series
 * starts with its first row that has all targets; before that it gives false. */
bool plx_framing_push(const plx_framing *framing, const float *encoded, double *row, size_t count);

/* Where a forecast starts: the last of `count` rows of history, and some rows that follow it. */
typedef struct plx_origin {
    const double *last, *ahead;
    size_t count, n_ahead;
} plx_origin;

/* One target's last `lookback` rows as (x - level) / scale, the oldest first. */
typedef struct plx_scale {
    double level, scale;
} plx_scale;
plx_scale plx_framing_window(const plx_framing *framing, plx_origin origin, size_t target,
                             float *z);

/* What turns outputs into forecasts, for each target: these, and then a base for each step ahead.
 */
enum { PLX_SCALE, PLX_SPREAD, PLX_FLOOR, PLX_BASES };

static inline size_t plx_basis_size(const plx_framing *framing) {
    return framing->n_targets * (PLX_BASES + framing->horizon);
}

void plx_framing_inputs(const plx_framing *framing, plx_origin origin, float *inputs,
                        double *basis);
/* The basis of a model with one global scale, which has no bases. */
void plx_framing_global(const plx_framing *framing, double *basis);
/* Outputs and answers go by step, and within that by target. */
void plx_framing_decode(const plx_framing *framing, const double *basis, const float *outputs,
                        double *answers);

#endif
