/* How a model learned, and how well it answers. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/plot/plots.h"

enum { MAX_LABELS = 100, MAX_TARGETS = 8 };

const char *needs_curve(const subject *s) {
    return s->info->progress->epoch ? NULL : "a model that Plexa has trained";
}

static double loss_at(const subject *s, size_t epoch, size_t line) {
    return line ? s->info->curve[epoch].validation_loss : s->info->curve[epoch].loss;
}

static void mark_kept(cairo_t *cr, const chart *c, size_t epoch) {
    char text[40];
    double x = chart_x(c, (double)epoch), ends[] = {c->y.span.least, c->y.span.most};
    for (size_t i = 0; c->y.is_log && i < 2; i++) ends[i] = pow(10, ends[i]);
    draw_guide(cr, c, (double)epoch, ends[0], (double)epoch, ends[1]);
    snprintf(text, sizeof text, "kept: epoch %zu", epoch);
    bool is_right = x > c->area.x + c->area.width / 2;
    draw_text(cr, x + (is_right ? -5 : 5), c->area.y + 10, (text_style){10, .align = is_right},
              text);
}

bool draw_curve(subject *s, cairo_t *cr, box panel) {
    size_t count = s->info->progress->epoch, n_lines = 1;
    range losses = no_range;
    for (size_t e = 0; e < count; e++) {
        widen(&losses, loss_at(s, e, 0)), widen(&losses, loss_at(s, e, 1));
        if (!isnan(loss_at(s, e, 1))) n_lines = 2;
    }
    bool is_log = losses.least > 0 && losses.most > 100 * losses.least;
    if (is_log) losses = (range){log10(losses.least), log10(losses.most)};
    chart c = {chart_area(panel, true),
               {padded((range){1, (double)count}, 0.02), "epoch", .is_whole = true},
               {padded(losses, 0.05), "loss", .is_log = is_log}};
    draw_axes(cr, &c, true);
    /* With validation, the model has the weights of its best epoch, and not of its last. */
    size_t best = s->info->progress->best_epoch;
    size_t kept = n_lines == 2 && best && best <= count ? best : count;
    if (n_lines == 2 && kept == best) mark_kept(cr, &c, kept);
    for (size_t line = 0; line < n_lines; line++) {
        for (size_t e = 0; e < count; e++)
            if (isfinite(loss_at(s, e, line)))
                cairo_line_to(cr, chart_x(&c, (double)e + 1), chart_y(&c, loss_at(s, e, line)));
        stroke_line(cr, line);
        for (size_t e = kept - 1; e < kept; e++)
            if (isfinite(loss_at(s, e, line)))
                draw_marker(cr, chart_x(&c, (double)e + 1), chart_y(&c, loss_at(s, e, line)), 3.5,
                            line);
    }
    draw_legend(cr, c.area, (const char *const[]){"training", "validation"}, n_lines);
    return true;
}

const char *needs_classes(const subject *s) {
    if (s->info->task != PLX_TASK_CLASSIFICATION) return "a classifier";
    if (plx_model_target(s->model, 0)->n_labels > MAX_LABELS) return "at most 100 classes";
    return s->data && column_for(s, true, 0) != SIZE_MAX ? NULL : "DATA with the target";
}

bool draw_confusion(subject *s, cairo_t *cr, box panel) {
    if (!need_scores(s)) return false;
    const plx_scores *scores = s->scores;
    if (!scores->confusion) return complain("the data has no target that the model knows"), false;
    const char *const *labels = plx_model_target(s->model, 0)->labels;
    size_t n = scores->n_labels;
    bool is_crowded = n > 5;
    double side = panel.height - (is_crowded ? 86 : 42), cell = side / (double)n,
           size = fmin(11, 0.8 * cell);
    box area = {panel.x + 80, panel.y, side, side};
    bool may_wrap = cell > 20;
    for (size_t i = 0; i < n; i++) {
        double total = 0, middle = ((double)i + 0.5) * cell;
        for (size_t j = 0; j < n; j++) total += (double)scores->confusion[i * n + j];
        for (size_t j = 0; j < n; j++) {
            double count = (double)scores->confusion[i * n + j], x = area.x + (double)j * cell;
            colour ground = shade(count / total);
            fill_box(cr, (box){x, area.y + (double)i * cell, cell - 0.5, cell - 0.5}, ground);
            use(cr, against(ground));
            if (cell > 14)
                draw_number(cr, x + cell / 2, area.y + middle,
                            (text_style){fmin(13, cell / 2.8), .align = 0.5}, count);
        }
        use(cr, ink);
        draw_text(cr, area.x - 5, area.y + middle,
                  (text_style){size, 1, .room = 62, .may_wrap = may_wrap}, labels[i]);
        draw_text(cr, area.x + middle, area.y + side + (is_crowded ? 5 : 12),
                  (text_style){size, is_crowded ? 1 : 0.5, is_crowded ? 64 : cell,
                               .is_upright = is_crowded, .may_wrap = may_wrap},
                  labels[i]);
    }
    char title[60];
    snprintf(title, sizeof title, "predicted (%.1f%% right)", 100 * scores->metrics[0].value);
    draw_text(cr, area.x + side / 2, panel.y + panel.height - 10, (text_style){.align = 0.5},
              title);
    draw_text(cr, panel.x + 6, area.y + side / 2, (text_style){.align = 0.5, .is_upright = true},
              "actual");
    draw_scale(cr, area, (range){0, 1}, "share of the actual class");
    return true;
}

const char *needs_numbers(const subject *s) {
    if (s->info->task != PLX_TASK_REGRESSION) return "a regression";
    for (size_t t = 0; t < s->info->n_targets; t++)
        if (!s->data || column_for(s, true, t) == SIZE_MAX) return "DATA with the targets";
    return NULL;
}

typedef struct point {
    double x, y;
} point;

/* Actual and predicted; or predicted and residual. */
static point point_of(const subject *s, size_t row, size_t column, double answer,
                      bool is_residual) {
    double actual = row < plx_data_row_count(s->data) ? plx_data_number(s->data, row, column) : NAN;
    return is_residual ? (point){answer, actual - answer} : (point){actual, answer};
}

static bool draw_pairs(const subject *s, cairo_t *cr, box panel, const double *answers,
                       size_t count, bool is_residual) {
    const char *names[MAX_TARGETS];
    size_t columns[MAX_TARGETS], rows[MAX_POINTS + 1], width = s->info->n_answers;
    size_t n_targets = s->info->n_targets < MAX_TARGETS ? s->info->n_targets : MAX_TARGETS;
    range x = no_range, y = {0, 0};
    if (!find_answered_rows(s, rows, count)) return false;
    for (size_t t = 0; t < n_targets; t++) {
        names[t] = plx_model_target(s->model, t)->name, columns[t] = column_for(s, true, t);
        for (size_t i = 0; i < count; i++) {
            point p = point_of(s, rows[i], columns[t], answers[i * width + t], is_residual);
            if (!isfinite(p.x + p.y)) continue;
            widen(&x, p.x);
            widen(is_residual ? &y : &x, p.y);
        }
    }
    x = padded(x, 0.04);
    y = is_residual ? padded(y, 0.04) : x;
    char actual[300], predicted[300];
    bool is_named = n_targets == 1 && strlen(names[0]) < 200;
    snprintf(actual, sizeof actual, "actual %s", is_named ? names[0] : "");
    snprintf(predicted, sizeof predicted, "predicted %s", is_named ? names[0] : "");
    chart c = {chart_area(panel, !is_named),
               {x, .title = is_residual ? predicted : actual},
               {y, .title = is_residual ? "actual - predicted" : predicted}};
    draw_axes(cr, &c, true);
    for (size_t i = 0; i < count; i++)
        for (size_t t = 0; t < n_targets; t++) {
            point p = point_of(s, rows[i], columns[t], answers[i * width + t], is_residual);
            if (isfinite(p.x + p.y))
                draw_marker(cr, chart_x(&c, p.x), chart_y(&c, p.y), count > 500 ? 2 : 3, t);
        }
    draw_guide(cr, &c, x.least, is_residual ? 0 : x.least, x.most, is_residual ? 0 : x.most);
    if (!is_named) draw_legend(cr, c.area, names, n_targets);
    return true;
}

/* The rows go in order, since a recurrent net's answer depends on those before. */
static bool draw_answers(subject *s, cairo_t *cr, box panel, bool is_residual) {
    size_t n_rows = plx_data_row_count(s->data), step = row_step(s), width = s->info->n_answers,
           count = 0;
    if (!need_predictor(s) || !succeeded(s, plx_predictor_bind(s->predictor, s->data, &s->err)))
        return false;
    double *answers = allocate(n_rows / step + step + 1, width * sizeof *answers);
    bool ok = answers;
    for (size_t row = 0; ok && row < n_rows; row += step)
        ok = succeeded(s, plx_predictor_run_bound(s->predictor, row,
                                                  n_rows - row < step ? n_rows - row : step,
                                                  answers + width * count++, &s->err));
    if (ok && s->info->n_targets > MAX_TARGETS)
        note("only the first %d targets are drawn", MAX_TARGETS);
    ok = ok && draw_pairs(s, cr, panel, answers, count, is_residual);
    free(answers);
    return ok;
}

bool draw_predicted(subject *s, cairo_t *cr, box panel) {
    return draw_answers(s, cr, panel, false);
}
bool draw_residuals(subject *s, cairo_t *cr, box panel) { return draw_answers(s, cr, panel, true); }
