/* How good a model's probabilities are: ROC, precision-recall and calibration curves. */
#include <math.h>
#include <string.h>

#include "cli/plot/plots.h"

enum { MAX_LINES = 8 };

/* The labels that are drawn. */
typedef struct lines {
    const plx_scores *scores;
    const plx_curves *curves[MAX_LINES];
    const char *names[MAX_LINES];
    size_t count;
    bool is_binary;
} lines;

const char *needs_probabilities(const subject *s) {
    if (s->info->task == PLX_TASK_CLASSIFICATION) return needs_classes(s);
    if (s->info->task == PLX_TASK_MIXED) return "a classifier with one target, and no others";
    return s->info->n_targets > 1 ? needs_numbers(s) : "a classifier";
}

/* The precision of predicting the label for every row. */
static double share_of_rows(const plx_curves *curves) {
    return curves->n_points ? curves->points[curves->n_points - 1].precision : NAN;
}

/* Of two labels only the rarer is drawn, which is the one that is usually sought. */
static bool find_lines(subject *s, lines *found) {
    *found = (lines){0};
    if (!need_scores(s)) return false;
    const plx_model_column *target = plx_model_target(s->model, 0);
    const plx_curves *curves = s->scores->curves;
    size_t first = 0, end = target->labels ? target->n_labels : s->info->n_targets;
    found->scores = s->scores;
    found->is_binary = target->n_labels == 2;
    if (curves && found->is_binary) {
        first = share_of_rows(&curves[1]) <= 0.5;
        end = first + 1;
    }
    for (size_t k = first; curves && k < end; k++) {
        if (!curves[k].n_points) continue;
        if (found->count == MAX_LINES) {
            tell_once(s, PLX_NOTE, "only the first 8 labels or targets are drawn");
            break;
        }
        found->curves[found->count] = &curves[k];
        found->names[found->count++] =
            target->labels ? target->labels[k] : plx_model_target(s->model, k)->name;
    }
    if (!found->count)
        complain("the curves need probabilities, and rows both with and without a label");
    return found->count;
}

static double score_named(const lines *found, const char *name, const char *label) {
    for (size_t i = 0; i < found->scores->n_metrics; i++) {
        plx_metric metric = found->scores->metrics[i];
        if (strcmp(metric.name, name) == 0 &&
            (label ? metric.subject && strcmp(metric.subject, label) == 0 : !metric.subject))
            return metric.value;
    }
    return NAN;
}

static chart draw_unit_square(cairo_t *cr, box panel, const lines *found, const char *x,
                              const char *y) {
    range span = padded((range){0, 1}, 0.02);
    chart c = {chart_area(panel, true), {span, .title = x}, {span, .title = y}};
    draw_axes(cr, &c, true);
    draw_legend(cr, c.area, found->names, found->count);
    return c;
}

static void line_to(cairo_t *cr, const chart *c, double x, double y) {
    cairo_line_to(cr, chart_x(c, x), chart_y(c, y));
}

bool draw_roc(subject *s, cairo_t *cr, box panel) {
    lines found;
    char title[80];
    if (!find_lines(s, &found)) return false;
    snprintf(title, sizeof title, "false positive rate (%sAUC %.3f)",
             found.is_binary ? "" : "mean ", score_named(&found, "auc", NULL));
    chart c = draw_unit_square(cr, panel, &found, title, "true positive rate");
    draw_guide(cr, &c, 0, 0, 1, 1);
    for (size_t k = 0; k < found.count; k++) {
        const plx_threshold_point *points = found.curves[k]->points;
        size_t count = found.curves[k]->n_points;
        line_to(cr, &c, 0, 0);
        for (size_t i = 0; i < count; i++)
            line_to(cr, &c, points[i].false_positive_rate, points[i].recall);
        stroke_line(cr, k);
        if (found.count == 1) break; /* a lone marker would pass for the threshold */
        plx_threshold_point marked = points[count * (6 + k) / 20];
        draw_marker(cr, chart_x(&c, marked.false_positive_rate), chart_y(&c, marked.recall), 4, k);
    }
    return true;
}

/* In steps, whose area is the average precision. */
bool draw_precision_recall(subject *s, cairo_t *cr, box panel) {
    lines found;
    char title[80];
    if (!find_lines(s, &found)) return false;
    snprintf(title, sizeof title, "recall (%saverage precision %.3f)",
             found.is_binary ? "" : "mean ",
             score_named(&found, "average_precision", found.is_binary ? found.names[0] : NULL));
    chart c = draw_unit_square(cr, panel, &found, title, "precision");
    if (found.is_binary)
        draw_guide(cr, &c, 0, share_of_rows(found.curves[0]), 1, share_of_rows(found.curves[0]));
    for (size_t k = 0; k < found.count; k++) {
        const plx_threshold_point *points = found.curves[k]->points;
        size_t count = found.curves[k]->n_points;
        for (size_t i = 0; i < count; i++) {
            line_to(cr, &c, i ? points[i - 1].recall : 0, points[i].precision);
            line_to(cr, &c, points[i].recall, points[i].precision);
        }
        stroke_line(cr, k);
        if (found.count == 1) break;
        plx_threshold_point marked = points[count * (6 + k) / 20];
        draw_marker(cr, chart_x(&c, marked.recall), chart_y(&c, marked.precision), 4, k);
    }
    return true;
}

/* A marker grows with its rows, since a bin of few is noisy. */
bool draw_calibration(subject *s, cairo_t *cr, box panel) {
    lines found;
    char title[80];
    if (!find_lines(s, &found)) return false;
    snprintf(title, sizeof title, "predicted probability (Brier score %.3f)",
             score_named(&found, "brier", NULL));
    chart c = draw_unit_square(cr, panel, &found, title, "observed frequency");
    draw_guide(cr, &c, 0, 0, 1, 1);
    for (size_t k = 0; k < found.count; k++) {
        const plx_calibration_point *bins = found.curves[k]->calibration;
        size_t count = found.curves[k]->n_calibration;
        for (size_t i = 0; i < count; i++) line_to(cr, &c, bins[i].predicted, bins[i].observed);
        stroke_line(cr, k);
        for (size_t i = 0; i < count; i++)
            draw_marker(cr, chart_x(&c, bins[i].predicted), chart_y(&c, bins[i].observed),
                        2.5 + 4 * sqrt(bins[i].weight / (double)found.scores->n_rows), k);
    }
    return true;
}
