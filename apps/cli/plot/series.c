/* History, forecast, band and truth over time, for a few sequences one above another. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cli/plot/plots.h"

enum { MAX_SERIES = 3, MIN_HISTORY = 60, HISTORY_A_STEP = 5, GAP = 34 };
enum { HISTORY, BACKTEST, FORECAST, N_LINES };

typedef struct point {
    double time, value, lower, upper;
} point;

typedef struct line {
    point *points;
    size_t count;
} line;

typedef struct drawn_series {
    char name[80];
    line lines[N_LINES];
    bool has_seconds;
} drawn_series;

typedef struct gathering {
    subject *subject;
    drawn_series series[MAX_SERIES];
    size_t count, n_seen;
    int line; /* that the next forecasts are for */
    bool has_failed;
} gathering;

const char *needs_series(const subject *s) {
    if (!(horizon_of(s) > 0) || s->info->task != PLX_TASK_REGRESSION)
        return "a model that forecasts numbers";
    return s->data ? NULL : "DATA with the history";
}

static bool is_listed(const char *name, const char *list) {
    for (size_t length; *list; list += length + (list[length] == ','))
        if ((length = strcspn(list, ",")) == strlen(name) && !strncmp(list, name, length))
            return true;
    return false;
}

static drawn_series *find_series(gathering *self, const char *name) {
    const char *wanted = self->subject->series;
    if (wanted && !is_listed(name, wanted)) return NULL;
    for (size_t i = 0; i < self->count; i++)
        if (!strncmp(self->series[i].name, name, sizeof self->series->name - 1))
            return &self->series[i];
    if (self->count == MAX_SERIES) return NULL;
    snprintf(self->series[self->count].name, sizeof self->series->name, "%s", name);
    return &self->series[self->count++];
}

static point *make_line(gathering *self, line *to, size_t count) {
    free(to->points);
    to->points = allocate(count, sizeof *to->points);
    to->count = to->points ? count : 0;
    self->has_failed |= !to->points;
    return to->points;
}

/* Only the first target is drawn. The backtest comes first, and its history includes the truth. */
static void take(void *context, const plx_forecast *forecast) {
    gathering *self = context;
    drawn_series *series = find_series(self, forecast->sequence ? forecast->sequence : "");
    size_t width = self->subject->info->n_targets, end = forecast->n_past + forecast->steps;
    size_t shown = HISTORY_A_STEP * forecast->steps < MIN_HISTORY
                       ? MIN_HISTORY
                       : HISTORY_A_STEP * forecast->steps;
    size_t first = forecast->n_past > shown ? forecast->n_past - shown : 0;
    self->n_seen += self->line == BACKTEST;
    if (!series) return;
    series->has_seconds = forecast->has_seconds;
    point *points =
        series->lines[HISTORY].count ? NULL : make_line(self, &series->lines[HISTORY], end - first);
    for (size_t i = first; points && i < end; i++)
        points[i - first] = (point){forecast->times[i], forecast->actual[i * width], NAN, NAN};
    points = make_line(self, &series->lines[self->line], forecast->steps);
    for (size_t i = 0; points && i < forecast->steps; i++)
        points[i] = (point){forecast->times[forecast->n_past + i], forecast->values[i * width],
                            forecast->lower ? forecast->lower[i * width] : NAN,
                            forecast->lower ? forecast->upper[i * width] : NAN};
}

/* A model may have no intervals, and a table no rows for the inputs ahead. */
static bool gather(gathering *self) {
    subject *s = self->subject;
    plx_predictor *predictor;
    plx_predictor_options running = {.struct_size = sizeof running,
                                     .listener = {tell_once, s},
                                     .interval = 0.9,
                                     .since = s->since};
    if (plx_predictor_create(&predictor, s->model, &running, &s->err) == PLX_ERR_UNSUPPORTED)
        running.interval = 0;
    if (!predictor && !succeeded(s, plx_predictor_create(&predictor, s->model, &running, &s->err)))
        return false;
    size_t horizon = (size_t)horizon_of(s);
    plx_forecast_options options = {sizeof options, horizon, horizon, take, self};
    self->line = BACKTEST;
    bool ok = succeeded(s, plx_predictor_forecast(predictor, s->data, &options, &s->err));
    self->line = FORECAST;
    options.held_back = 0;
    plx_status status =
        ok && !s->since ? plx_predictor_forecast(predictor, s->data, &options, &s->err) : PLX_OK;
    if (status == PLX_ERR_DATA) note("no forecast past the end is drawn: %s", s->err.message);
    ok = ok && (status == PLX_ERR_DATA || succeeded(s, status));
    plx_predictor_destroy(predictor);
    if (ok && !self->count)
        complain("no sequence%s has rows to draw", s->series ? " of --series" : "");
    if (ok && !s->series && self->n_seen > self->count)
        note("drew %zu of the %zu sequences; --series picks others", self->count, self->n_seen);
    return ok && self->count && !self->has_failed;
}

static void draw_tick(cairo_t *cr, const chart *c, double time, const char *text) {
    double x = chart_x(c, time), bottom = c->area.y + c->area.height;
    if (time < c->x.span.least || time > c->x.span.most) return;
    fill_box(cr, (box){x - 0.3, c->area.y, 0.6, c->area.height}, faint);
    fill_box(cr, (box){x - 0.4, bottom, 0.8, 4}, ink);
    draw_text(cr, x, bottom + 13, (text_style){10, .align = 0.5}, text);
}

/* At most seven, on round times: in whole months from two on. */
static void draw_dates(cairo_t *cr, const chart *c) {
    static const double steps[] = {1,     5,     15,    60,    300,    900,    3600,
                                   10800, 21600, 43200, 86400, 172800, 604800, 1209600};
    static const int months[] = {1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 12000, 120000};
    double rough = (c->x.span.most - c->x.span.least) / 7,
           first = fmin(fmax(c->x.span.least, -1e12), 1e12);
    size_t i = 0, n_steps = sizeof steps / sizeof *steps;
    while (i < n_steps && steps[i] < rough) i++;
    size_t m = 0;
    while (m + 1 < sizeof months / sizeof *months && months[m] * 2629746.0 < rough) m++;
    struct tm start, at;
    gmtime_r(&(time_t){(time_t)first}, &start);
    for (int k = 0; k < 10; k++) {
        char text[40];
        at = (struct tm){.tm_mday = 1, .tm_year = -1900};
        at.tm_mon = (((start.tm_year + 1900) * 12 + start.tm_mon) / months[m] + k) * months[m];
        time_t time =
            i < n_steps ? (time_t)((floor(first / steps[i]) + k) * steps[i]) : timegm(&at);
        gmtime_r(&time, &at);
        strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", &at);
        text[i == n_steps        ? (months[m] < 12 ? 7 : 4)
             : steps[i] >= 86400 ? 10
             : steps[i] >= 60    ? 16
                                 : 19] = '\0';
        draw_tick(cr, c, (double)time, text);
    }
}

static void draw_line(cairo_t *cr, const chart *c, line own, int which) {
    for (size_t i = 0;
         which != HISTORY && own.count && !isnan(own.points->lower) && i < 2 * own.count; i++) {
        const point *p = &own.points[i < own.count ? i : 2 * own.count - 1 - i];
        double aside = own.count > 1 ? 0 : i ? 2 : -2;
        cairo_line_to(cr, chart_x(c, p->time) + aside,
                      chart_y(c, i < own.count ? p->lower : p->upper));
        if (own.count == 1)
            cairo_line_to(cr, chart_x(c, p->time) + aside, chart_y(c, i ? p->lower : p->upper));
    }
    colour band = hue((size_t)which);
    cairo_set_source_rgba(cr, band.r, band.g, band.b, 0.25);
    cairo_fill(cr);
    for (const point *p = own.points; p < own.points + own.count; p++)
        if (isfinite(p->time + p->value))
            cairo_line_to(cr, chart_x(c, p->time), chart_y(c, p->value));
        else
            cairo_new_sub_path(cr);
    stroke_line(cr, (size_t)which);
    if (own.count == 1)
        draw_marker(cr, chart_x(c, own.points->time), chart_y(c, own.points->value), 3.5,
                    (size_t)which);
}

static void draw_one(const subject *s, cairo_t *cr, box area, const drawn_series *series) {
    range x = no_range, y = no_range;
    for (const line *own = series->lines; own < series->lines + N_LINES; own++)
        for (const point *p = own->points; p < own->points + own->count; p++) {
            widen(&x, p->time);
            widen(&y, p->value);
            widen(&y, p->lower);
            widen(&y, p->upper);
        }
    chart c = {area,
               {padded(x, 0.01), "", .is_whole = true, .is_bare = series->has_seconds},
               {padded(y, 0.06), .title = plx_model_target(s->model, 0)->name}};
    if (series->has_seconds) draw_dates(cr, &c);
    draw_axes(cr, &c, true);
    for (int which = N_LINES; which--;)
        if (series->lines[which].count) draw_line(cr, &c, series->lines[which], which);
    use(cr, ink);
    draw_text(cr, area.x + 6, area.y + 11, (text_style){.room = area.width / 2, .is_bold = true},
              series->name);
}

bool draw_series(subject *s, cairo_t *cr, box panel) {
    gathering self = {.subject = s};
    bool ok = gather(&self);
    box area = chart_area(panel, true);
    if (ok && s->info->n_targets > 1) note("only the first target is drawn");
    area.height = (area.height + 18 + GAP) / (double)(self.count + !self.count) - GAP;
    if (ok) {
        const char *const names[] = {"actual", "backtest", "forecast"};
        draw_legend(cr, area, names, self.series->lines[FORECAST].count ? 3 : 2);
        use(cr, ink);
        if (self.series->lines[BACKTEST].count &&
            !isnan(self.series->lines[BACKTEST].points->lower))
            draw_text(cr, area.x + area.width + 10, area.y + 66, (text_style){.size = 10},
                      "bands: 90%");
    }
    for (size_t i = 0; i < self.count; i++) {
        if (ok) draw_one(s, cr, area, &self.series[i]);
        area.y += area.height + GAP;
        for (int which = 0; which < N_LINES; which++) free(self.series[i].lines[which].points);
    }
    return ok;
}
