#include "models/series/backtest.h"

enum { MAX_SAMPLED_ERRORS = 1 << 19 };

typedef struct series_sums {
    double count, sizes[PLX_N_FORECASTERS];
} series_sums;

typedef struct tally {
    plx_backtest *test;
    size_t n_answers, sequence, sampling;
    series_sums *own; /* by answer, of the sequence under way */
    plx_band band;
} tally;

size_t plx_first_origin(const plx_model *model, const plx_timeline *line, size_t s) {
    size_t first = line->firsts[s], wanted = plx_series_window(model);
    if (plx_is_time_delay(model)) return first + wanted - 1;
    if (plx_is_gated(model) && !plx_horizon(model)) return first;
    if (line->history) wanted = plx_max(wanted, 2 * line->framing.season);
    return first + plx_min(wanted - 1, (plx_max(line->ends[s], first) - first) / 2);
}

/* The scale comes from the rows before those that are scored, if there is such a cut. */
static void end_sequence(tally *self) {
    const plx_backtest *test = self->test;
    const plx_timeline *line = test->line;
    size_t s = self->sequence, n_targets = line->framing.n_targets;
    series_sums all = {0};
    for (size_t t = 0; t < n_targets; t++) {
        double scale = test->cuts ? plx_naive_error(line, s, t, test->cuts[s]) : NAN;
        if (isnan(scale)) scale = plx_naive_error(line, s, t, line->ends[s]);
        for (size_t k = t; scale > 0 && k < self->n_answers; k += n_targets) {
            if (!self->own[k].count) continue;
            test->sums[k].n_series++;
            all.count += self->own[k].count;
            for (int f = 0; f < PLX_N_FORECASTERS; f++) {
                test->sums[k].of[f].scaled += self->own[k].sizes[f] / scale / self->own[k].count;
                all.sizes[f] += self->own[k].sizes[f] / scale;
            }
        }
    }
    test->sums[self->n_answers].n_series += all.count > 0;
    for (int f = 0; all.count && f < PLX_N_FORECASTERS; f++)
        test->sums[self->n_answers].of[f].scaled += all.sizes[f] / all.count;
    memset(self->own, 0, self->n_answers * sizeof *self->own);
}

/* The latest value of the same season that the origin knows; or else the origin's own. */
static double seasonal_naive(const plx_timeline *line, size_t s, size_t origin, size_t place,
                             size_t target) {
    size_t season = line->framing.season, n_targets = line->framing.n_targets;
    for (size_t back = plx_round_up(place - origin, season); back <= place - line->all.starts[s];
         back += season)
        if (!isnan(line->actual[(place - back) * n_targets + target]))
            return line->actual[(place - back) * n_targets + target];
    return line->actual[origin * n_targets + target];
}

static void sample_error(const tally *self, size_t k, double forecast, double actual,
                         const double *basis) {
    const plx_framing *framing = &self->test->line->framing;
    plx_errors *errors = self->test->errors;
    size_t t = k % framing->n_targets;
    double knee = framing->lookback ? framing->knees[t] : 0;
    double spread = basis[t * (PLX_BASES + framing->horizon) + PLX_SPREAD];
    double size = fabs(plx_transform(knee, actual) - plx_transform(knee, forecast)) / spread;
    if (!(size < 1e30)) return;
    errors->has_failed |= !plx_reserve(&errors->at, &errors->capacity, errors->count + 1);
    if (!errors->has_failed)
        errors->at[errors->count++] = (struct plx_error_sample){(float)size, (uint32_t)k};
}

static void add_error(plx_error_sums *sums, const double *forecasts, double actual, double last,
                      bool is_covered) {
    sums->count++;
    sums->naive_squares += (actual - last) * (actual - last);
    sums->n_covered += is_covered;
    for (int f = 0; f < PLX_N_FORECASTERS; f++) {
        double size = fabs(forecasts[f] - actual);
        sums->of[f].squares += size * size;
        sums->of[f].sizes += size;
        sums->of[f].shares += size == 0 ? 0 : size / (fabs(forecasts[f]) + fabs(actual));
    }
}

static void visit(void *context, size_t s, size_t place, const double *answers,
                  const double *basis) {
    tally *self = context;
    plx_backtest *test = self->test;
    const plx_timeline *line = test->line;
    size_t n_targets = line->framing.n_targets;
    bool counts = false, samples = test->errors && test->n_origins % self->sampling == 0;
    if (s != self->sequence) end_sequence(self);
    self->sequence = s;
    for (size_t k = 0; k < self->n_answers && place + 1 + k / n_targets < line->ends[s]; k++) {
        size_t t = k % n_targets, at = place + 1 + k / n_targets;
        double actual = line->actual[at * n_targets + t],
               last = line->actual[place * n_targets + t];
        if (isnan(actual - last)) continue;
        double forecasts[] = {answers[k], seasonal_naive(line, s, place, at, t)}, lower = NAN,
               upper = NAN;
        if (test->level)
            plx_band_bounds(self->band, basis, k / n_targets, t, answers[k], &lower, &upper);
        add_error(&test->sums[k], forecasts, actual, last, lower <= actual && actual <= upper);
        add_error(&test->sums[self->n_answers], forecasts, actual, last,
                  lower <= actual && actual <= upper);
        self->own[k].count++;
        for (int f = 0; f < PLX_N_FORECASTERS; f++)
            self->own[k].sizes[f] += fabs(forecasts[f] - actual);
        if (samples) sample_error(self, k, answers[k], actual, basis);
        counts = true;
    }
    test->n_origins += counts;
}

plx_status plx_backtest_run(plx_backtest *test, plx_series *series, plx_error *err) {
    const plx_timeline *line = test->line;
    const plx_model *model = series->model;
    plx_arena arena = {0};
    tally self = {test, model->n_answers,
                  .own = plx_arena_alloc(&arena, model->n_answers, sizeof *self.own)};
    uint32_t *firsts = plx_arena_alloc(&arena, line->all.count, sizeof *firsts);
    size_t count = 0;
    for (size_t s = 0; firsts && s < line->all.count; s++) {
        bool is_cut = test->cuts && test->cuts[s] > line->firsts[s];
        firsts[s] = is_cut ? test->cuts[s] - 1 : (uint32_t)plx_first_origin(model, line, s);
        if (is_cut && test->cuts[s] >= line->ends[s]) firsts[s] = line->ends[s];
        count += line->ends[s] - plx_min(firsts[s], line->ends[s]);
    }
    self.sampling = 1 + count * model->n_answers / MAX_SAMPLED_ERRORS;
    if (test->level) self.band = plx_band_of(model, &line->framing, test->level);
    plx_status status =
        arena.failed
            ? plx_fail_memory(err)
            : plx_series_visit(series, line, (plx_visitor){visit, &self, firsts, line->ends}, err);
    if (status == PLX_OK) end_sequence(&self);
    if (test->errors)
        test->errors->n_independent =
            (double)test->n_origins / (1 + (double)line->framing.horizon / 3);
    plx_arena_free(&arena);
    return status;
}

void plx_backtest_metrics(const plx_error_sums *sums, const char *subject, plx_metric *metrics) {
    static const char *const names[PLX_N_FORECASTERS][4] = {
        {"rmse", "mae", "smape", "mase"},
        {"seasonal_rmse", "seasonal_mae", "seasonal_smape", "seasonal_mase"}};
    for (int f = 0; f < PLX_N_FORECASTERS; f++) {
        double values[] = {sqrt(sums->of[f].squares / sums->count), sums->of[f].sizes / sums->count,
                           200 * sums->of[f].shares / sums->count,
                           sums->of[f].scaled / sums->n_series};
        for (size_t i = 0; i < PLX_COUNT_OF(values); i++)
            *metrics++ = (plx_metric){names[f][i], subject, values[i]};
    }
    *metrics = (plx_metric){"naive_rmse", subject, sqrt(sums->naive_squares / sums->count)};
}
