#include "models/series/framing.h"

#include "models/series/series.h"

static void *cells_of(const plx_model *model, const char *name, size_t *count) {
    const plx_model_array *array = plx_model_find_array(model, name);
    if (count) *count = array ? array->values.count : 0;
    return array && array->values.count ? array->values.at : NULL;
}

plx_framing plx_framing_of(const plx_model *model) {
    plx_framing framing = {.pipeline = model->pipeline,
                           .horizon = plx_horizon(model),
                           .n_targets = model->pipeline->n_targets,
                           .season = plx_season(model),
                           .floors = cells_of(model, "floors", NULL)};
    size_t n_words;
    const uint32_t *frame = cells_of(model, "frame", &n_words);
    if (n_words != PLX_FRAME_WORDS) return framing;
    framing.lookback = frame[PLX_LOOKBACK];
    framing.long_season = frame[PLX_LONG_SEASON];
    framing.lags = frame[PLX_LAGS];
    framing.n_future = frame[PLX_N_FUTURE];
    framing.units = cells_of(model, "units", &n_words);
    framing.features = cells_of(model, "features", NULL);
    framing.knees = cells_of(model, "knees", NULL);
    framing.effects = cells_of(model, "effects", NULL);
    framing.baseline = cells_of(model, "baseline", NULL);
    framing.periods = cells_of(model, "periods", &framing.n_periods);
    const float *trust = cells_of(model, "trust", NULL);
    framing.trust = trust ? *trust : 1;
    framing.row_size = n_words / 2 + framing.n_targets;
    framing.n_columns = n_words / 2 - framing.n_targets - (framing.n_periods > 0);
    return framing;
}

static bool has_cells(const plx_model *model, const char *name, size_t wanted) {
    size_t count;
    cells_of(model, name, &count);
    return count == wanted;
}

bool plx_framing_is_sound(const plx_model *model) {
    const plx_pipeline *pipeline = model->pipeline;
    size_t n_targets = pipeline->n_targets, n_words;
    if (!plx_forecasts_numbers(model)) return has_cells(model, "frame", 0);
    if (has_cells(model, "frame", 0))
        return has_cells(model, "floors", 0) || has_cells(model, "floors", n_targets);
    const uint32_t *units = cells_of(model, "units", &n_words);
    if (!has_cells(model, "frame", PLX_FRAME_WORDS) || n_words % 2 || pipeline->projection ||
        n_words / 2 < n_targets + !has_cells(model, "periods", 0))
        return false;
    plx_framing framing = plx_framing_of(model);
    bool is_sound = framing.lookback > framing.season && framing.lookback <= PLX_MAX_LOOKBACK &&
                    framing.trust >= 0 && framing.trust <= 1 &&
                    framing.long_season <= framing.lookback && framing.lags <= framing.lookback &&
                    framing.n_future <= (framing.lags ? framing.n_columns : 0) &&
                    has_cells(model, "floors", n_targets) && has_cells(model, "knees", n_targets) &&
                    has_cells(model, "features", n_targets) &&
                    has_cells(model, "effects", n_targets * framing.n_future) &&
                    has_cells(model, "baseline", n_targets * framing.lookback * framing.horizon);
    for (size_t i = 0; is_sound && i < n_words; i++) is_sound = units[i] < pipeline->n_inputs;
    for (size_t t = 0; is_sound && t < n_targets; t++)
        is_sound = framing.features[t] < pipeline->n_features &&
                   framing.features[t] == plx_feature_of_target(pipeline, t);
    return is_sound;
}

size_t plx_framing_width(const plx_framing *framing) {
    if (!framing->lookback) return framing->pipeline->n_inputs;
    if (!framing->lags) return framing->n_targets * PLX_STEP_INPUTS + framing->n_columns;
    return framing->n_targets * (framing->lookback + PLX_WINDOW_EXTRAS) +
           framing->n_columns * (framing->lags + 1) + framing->n_future * framing->horizon +
           2 * framing->n_periods;
}

double plx_framing_effect(const plx_framing *framing, size_t target, const double *row) {
    double sum = 0;
    for (size_t c = 0; c < framing->n_future; c++)
        sum += framing->effects[target * framing->n_future + c] * row[2 * framing->n_targets + c];
    return sum;
}

/* A missing value repeats the row before, but a target the one of a season ago. */
bool plx_framing_push(const plx_framing *framing, const float *encoded, double *row, size_t count) {
    size_t n_targets = framing->n_targets, size = framing->row_size;
    const plx_unit_pair *units = framing->units;
    for (size_t t = 0; !count && t < n_targets; t++)
        if (encoded[units[t].flag] != 0) return false;
    const double *before = count ? row - size : NULL;
    for (size_t i = 2 * n_targets; i < size; i++) {
        plx_unit_pair unit = units[i - n_targets];
        row[i] = before && encoded[unit.flag] != 0 ? before[i] : encoded[unit.value];
    }
    for (size_t t = 0; t < n_targets; t++) {
        double x =
            encoded[units[t].value] + framing->pipeline->features[framing->features[t]].center;
        if (before && encoded[units[t].flag] != 0) {
            row[t] = (count < framing->season ? before : row - framing->season * size)[t];
            row[n_targets + t] = before[n_targets + t];
        } else {
            row[t] = plx_transform(framing->knees[t], x) - plx_framing_effect(framing, t, row);
            row[n_targets + t] = before ? fmin(before[n_targets + t], x) : x;
        }
    }
    return true;
}

/* One cell of each of the window's rows. Before the series' start, its first season repeats. */
static void gather(const plx_framing *framing, plx_origin origin, size_t cell, double *x) {
    size_t length = framing->lookback, first = length - plx_min(origin.count, length);
    const double *row = origin.last - (length - 1 - first) * framing->row_size + cell;
    for (size_t i = first; i < length; i++) x[i] = row[(i - first) * framing->row_size];
    for (size_t i = first; i--;) x[i] = x[plx_min(i + framing->season, length - 1)];
}

/* Four running sums, since one would wait for each addition. */
static double mean_deviation(const double *x, size_t count, double level) {
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t j = 0; j < 4; j++) sums[j] += fabs(x[i + j] - level);
    for (; i < count; i++) sums[0] += fabs(x[i] - level);
    return (sums[0] + sums[1] + sums[2] + sums[3]) / (double)count;
}

static plx_scale standardise(const plx_framing *framing, plx_origin origin, size_t cell,
                             size_t n_level, float *z) {
    double x[PLX_MAX_LOOKBACK], level = 0;
    size_t length = framing->lookback;
    gather(framing, origin, cell, x);
    for (size_t i = length - n_level; i < length; i++) level += x[i];
    level /= (double)n_level;
    double scale = mean_deviation(x, length, level) + 1e-6 * fabs(level) + 1e-30;
    double inverse = 1 / scale;
    for (size_t i = 0; i < length; i++) z[i] = (float)((x[i] - level) * inverse);
    return (plx_scale){level, scale};
}

plx_scale plx_framing_window(const plx_framing *framing, plx_origin origin, size_t target,
                             float *z) {
    return standardise(framing, origin, target, framing->season, z);
}

static float squash(double z) { return (float)(z / sqrt(1 + z * z / 9)); }

static float size_of_change(const float *z, size_t lag) {
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the window is not empty
    return fabsf(z[0] - z[-1] - (lag ? *(z - lag) - *(z - lag - 1) : 0));
}

/* How far the next values may stray, in units of the scale: mostly the change from row to row, less
 * that of a season before. It is 0 for a flat window. */
static double find_spread(const plx_framing *framing, size_t count, const float *z) {
    size_t length = framing->lookback, lag = framing->season;
    if (lag == 1 || plx_min(count, length) < lag + 4) lag = 0;
    size_t n_changes = plx_min(count, length) - lag - 1;
    float sums[4] = {0};
    size_t i = length - n_changes;
    for (; i + 4 <= length; i += 4)
        for (size_t j = 0; j < 4; j++) sums[j] += size_of_change(z + i + j, lag);
    for (; i < length; i++) sums[0] += size_of_change(z + i, lag);
    float sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    return sum > 1e-3f ? sum / (float)n_changes + 0.1 : 0;
}

/* The baseline for `count` steps, whose sums stay in registers if the count is a constant. */
enum { MAX_STEPS_AT_ONCE = 24 };

static inline __attribute__((always_inline)) void find_some_bases(const plx_framing *framing,
                                                                  const float *matrix,
                                                                  const float *z, plx_scale by,
                                                                  size_t count, double *bases) {
    float sums[MAX_STEPS_AT_ONCE] = {0};
    for (size_t i = 0; i < framing->lookback; i++, matrix += framing->horizon)
        for (size_t h = 0; h < count; h++) sums[h] += z[i] * matrix[h];
    for (size_t h = 0; h < count; h++) bases[h] = by.level + by.scale * sums[h];
}

static void find_bases(const plx_framing *framing, plx_origin origin, size_t target, const float *z,
                       plx_scale by, double *bases) {
    size_t horizon = framing->horizon, done = 0;
    const float *matrix = framing->baseline + target * framing->lookback * horizon;
    for (; done + MAX_STEPS_AT_ONCE <= horizon; done += MAX_STEPS_AT_ONCE)
        find_some_bases(framing, matrix + done, z, by, MAX_STEPS_AT_ONCE, bases + done);
    for (; done + 8 <= horizon; done += 8)
        find_some_bases(framing, matrix + done, z, by, 8, bases + done);
    for (; done + 4 <= horizon; done += 4)
        find_some_bases(framing, matrix + done, z, by, 4, bases + done);
    if (done < horizon)
        find_some_bases(framing, matrix + done, z, by, horizon - done, bases + done);
    for (size_t h = 0; framing->n_future && h < horizon; h++)
        bases[h] += h < origin.n_ahead
                        ? plx_framing_effect(framing, target, origin.ahead + h * framing->row_size)
                        : NAN;
}

static float *put_step(const plx_framing *framing, const float *z, float *inputs) {
    const float *last = z + framing->lookback - 1, *year_ago = last - framing->season;
    // NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult): lookback > season >= 1
    float mean = 0;
    for (size_t i = 0; i < framing->lookback; i++) mean += z[i];
    *inputs++ = *last - last[-1];
    *inputs++ = *last - mean / (float)framing->lookback;
    *inputs++ = *last - *year_ago;
    *inputs++ = year_ago[1] - *year_ago;
    // NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult)
    return inputs;
}

/* Older rows fade, so that a net learns from the recent ones first. The factors make the other
 * inputs about as large. */
static float *put_window(const plx_framing *framing, size_t count, double spread, float *z) {
    int length = (int)framing->lookback;
    float step = 1 / (float)length;
    for (int i = 0; i < length; i++) z[i] *= (float)(i + 1) * step;
    z[length] = (float)(3 * (spread - 0.6));
    z[length + 1] = 4 * (1 - (float)plx_min(count, framing->lookback) * step);
    return z + length + 2;
}

static void put_columns(const plx_framing *framing, plx_origin origin, float *inputs) {
    float z[PLX_MAX_LOOKBACK];
    size_t first = 2 * framing->n_targets, length = framing->lookback;
    for (size_t c = 0; c < framing->n_columns; c++) {
        double level = standardise(framing, origin, first + c, length, z).level;
        for (size_t i = length - framing->lags; i < length; i++) *inputs++ = squash(z[i]);
        *inputs++ = squash(level);
        for (size_t h = 0; c < framing->n_future && h < framing->horizon; h++)
            *inputs++ = h < origin.n_ahead
                            ? squash(origin.ahead[h * framing->row_size + first + c] - level)
                            : 0;
    }
    for (size_t i = 0; i < framing->n_periods; i++) {
        double turns = origin.last[framing->row_size - 1] / framing->periods[i];
        *inputs++ = sinf((float)(2 * M_PI * (turns - floor(turns))));
        *inputs++ = cosf((float)(2 * M_PI * (turns - floor(turns))));
    }
}

void plx_framing_inputs(const plx_framing *framing, plx_origin origin, float *inputs,
                        double *basis) {
    float own[PLX_MAX_LOOKBACK];
    size_t n_targets = framing->n_targets;
    for (size_t t = 0; t < n_targets; t++, basis += PLX_BASES + framing->horizon) {
        float *z = framing->lags ? inputs : own;
        plx_scale by = plx_framing_window(framing, origin, t, z);
        basis[PLX_SCALE] = by.scale;
        double spread = find_spread(framing, origin.count, z);
        basis[PLX_SPREAD] = by.scale * spread;
        basis[PLX_FLOOR] = framing->floors[t] && origin.last[n_targets + t] >= 0 ? 0 : -INFINITY;
        find_bases(framing, origin, t, z, by, basis + PLX_BASES);
        double share = by.scale / (by.scale + (framing->knees[t] > 0 ? 0.25 : fabs(by.level)));
        inputs = framing->lags ? put_window(framing, origin.count, spread, z)
                               : put_step(framing, z, inputs);
        *inputs++ = (float)(6 * share);
    }
    if (framing->lags) put_columns(framing, origin, inputs);
    for (size_t c = 0; !framing->lags && c < framing->n_columns; c++)
        inputs[c] = (float)origin.last[2 * n_targets + c];
}

void plx_framing_global(const plx_framing *framing, double *basis) {
    for (size_t t = 0; t < framing->n_targets; t++, basis += PLX_BASES + framing->horizon) {
        basis[PLX_SCALE] = basis[PLX_SPREAD] = 1 / framing->pipeline->targets[t].scale;
        basis[PLX_FLOOR] = framing->floors && framing->floors[t] ? 0 : -INFINITY;
    }
}

void plx_framing_decode(const plx_framing *framing, const double *basis, const float *outputs,
                        double *answers) {
    size_t n_targets = framing->n_targets;
    for (size_t h = 0; h < framing->horizon; h++, outputs += n_targets, answers += n_targets) {
        if (!framing->lookback) plx_pipeline_decode(framing->pipeline, outputs, answers);
        for (size_t t = 0; t < n_targets; t++) {
            const double *own = basis + t * (PLX_BASES + framing->horizon);
            double y = framing->lookback
                           ? own[PLX_BASES + h] + own[PLX_SCALE] * framing->trust * outputs[t]
                           : NAN;
            if (framing->lookback)
                answers[t] = isnan(y) ? y : plx_transform_back(framing->knees[t], y);
            if (answers[t] < own[PLX_FLOOR]) answers[t] = own[PLX_FLOOR];
        }
    }
}
