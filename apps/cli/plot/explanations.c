/* Which columns a model relies on, and how. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/plot/plots.h"

enum { MAX_BARS = 20, MAX_COLUMNS = 4, MAX_LINES = 8, GRID = 40, CATEGORIES = 8 };

static bool has_targets(const subject *s) {
    for (size_t t = 0; t < s->info->n_targets; t++)
        if (column_for(s, true, t) == SIZE_MAX) return false;
    return true;
}

/* The inputs that --axes names; 0 if it names anything else, or too many. */
static size_t find_named(const subject *s, size_t inputs[MAX_COLUMNS]) {
    size_t count = 0;
    for (const char *name = s->axes; *name; name += *name == ',') {
        size_t length = strcspn(name, ","), i = 0;
        const plx_model_column *input;
        while ((input = plx_model_input(s->model, i)) &&
               (strlen(input->name) != length || strncasecmp(input->name, name, length) != 0))
            i++;
        if (!input || count == MAX_COLUMNS) return 0;
        inputs[count++] = i;
        name += length;
    }
    return count;
}

const char *needs_importances(const subject *s) {
    if (!s->info->n_targets) return "a model with a target";
    return s->data && has_targets(s) ? NULL : "DATA with the targets";
}

const char *needs_dependence(const subject *s) {
    size_t inputs[MAX_COLUMNS];
    if (!s->info->n_targets) return "a model with a target";
    if (!s->data) return "DATA";
    if (s->axes)
        return find_named(s, inputs) ? NULL : "--axes to name up to 4 of the model's inputs";
    return has_targets(s) ? NULL : "--axes, or DATA with the targets";
}

static bool need_explainer(subject *s) {
    plx_explainer_options options = {.struct_size = sizeof options, .listener = {tell_once, s}};
    return s->explainer ||
           succeeded(s, plx_explainer_create(&s->explainer, s->model, s->data, &options, &s->err));
}

static bool need_importances(subject *s) {
    if (s->importances) return true;
    s->importances = allocate(s->info->n_inputs, sizeof *s->importances);
    return s->importances && need_explainer(s) &&
           succeeded(s, plx_explainer_importances(s->explainer, s->importances, &s->err));
}

bool draw_importances(subject *s, cairo_t *cr, box panel) {
    if (!need_importances(s)) return false;
    size_t count = s->info->n_inputs < MAX_BARS ? s->info->n_inputs : MAX_BARS;
    range span = {0, 0};
    double names = 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = plx_model_input(s->model, s->importances[i].input)->name;
        widen(&span, s->importances[i].importance);
        names =
            fmin(fmax(names, text_length(cr, (text_style){.size = 10}, name) + 8), panel.width / 2);
    }
    chart c = {{panel.x + names, panel.y, panel.width - names - 8, panel.height - 42},
               {padded(span, 0.02), .title = s->info->task == PLX_TASK_CLASSIFICATION
                                                 ? "rise in log loss when shuffled"
                                                 : "rise in RMSE when shuffled"},
               {{0, (double)count}, .title = "", .is_bare = true}};
    draw_axes(cr, &c, true);
    double height = c.area.height / (double)count, zero = chart_x(&c, 0);
    for (size_t i = 0; i < count; i++) {
        plx_importance bar = s->importances[i];
        double middle = c.area.y + ((double)i + 0.5) * height, thickness = fmin(0.7 * height, 24);
        if (isfinite(bar.importance))
            fill_box(
                cr,
                (box){zero, middle - thickness / 2, chart_x(&c, bar.importance) - zero, thickness},
                hue(0));
        use(cr, ink);
        draw_text(cr, c.area.x - 6, middle, (text_style){10, .align = 1, .room = names - 6},
                  plx_model_input(s->model, bar.input)->name);
    }
    return true;
}

/* One column's partial dependence. */
typedef struct profile {
    const plx_model_column *column;
    double grid[GRID], means[MAX_LINES][GRID];
    size_t count;
} profile;

/* Of two labels only the second is drawn. */
typedef struct outputs {
    size_t total, first, count;
    const char *names[MAX_LINES];
} outputs;

static outputs choose_outputs(subject *s) {
    const plx_model_column *target = plx_model_target(s->model, 0);
    bool classifies = target->labels && s->info->n_targets == 1;
    size_t n_classed = 0; /* the predicted labels come first among the answers */
    for (size_t t = 0; t < s->info->n_targets; t++)
        n_classed += plx_model_target(s->model, t)->labels != NULL;
    outputs it = {.total = n_classed ? s->info->n_answers - n_classed : s->info->n_targets,
                  .first = classifies && target->n_labels == 2};
    if (classifies) it.total = target->n_labels;
    for (size_t k = it.first; k < it.total && it.count < MAX_LINES; k++)
        it.names[it.count++] =
            classifies ? target->labels[k] : plx_model_answer(s->model, n_classed + k)->name;
    if (it.total > MAX_LINES)
        tell_once(s, PLX_NOTE, "only the first 8 labels or targets are drawn");
    return it;
}

static bool measure(subject *s, size_t input, const outputs *shown, profile *p, range *span) {
    p->column = plx_model_input(s->model, input);
    p->count = p->column->labels ? CATEGORIES : GRID;
    double *means = allocate(GRID * shown->total, sizeof *means);
    bool ok = means && succeeded(s, plx_explainer_dependence(s->explainer, input, &p->count,
                                                             p->grid, means, &s->err));
    for (size_t k = 0; ok && k < shown->count; k++)
        for (size_t i = 0; i < p->count; i++) {
            p->means[k][i] = means[i * shown->total + shown->first + k];
            widen(span, p->means[k][i]);
        }
    /* Unix seconds are drawn as years. */
    for (size_t i = 0; ok && p->column->is_date && i < p->count; i++)
        p->grid[i] = 1970 + p->grid[i] / (365.2425 * 86400);
    free(means);
    return ok;
}

/* Numbers get a line, with a tick at each quantile; categories get markers. */
static void draw_profile(cairo_t *cr, box area, axis y, const profile *p, size_t n_lines) {
    const char *const *labels = p->column->labels;
    range span = no_range;
    for (size_t i = 0; i < p->count; i++) widen(&span, p->grid[i]);
    span = labels ? (range){-0.7, fmax((double)p->count, 1) - 0.6} : padded(span, 0.04);
    chart c = {area, {span, .title = p->column->name, .is_bare = labels}, y};
    double bottom = area.y + area.height, x[GRID];
    draw_axes(cr, &c, true);
    for (size_t i = 0; i < p->count; i++) {
        x[i] = chart_x(&c, labels ? (double)i : p->grid[i]);
        if (labels) fill_box(cr, (box){x[i] - 0.3, area.y, 0.6, area.height}, faint);
        use(cr, ink);
        if (labels) /* upright beside its marker, where it has the chart's height */
            draw_text(cr, x[i] - 7, bottom - 3,
                      (text_style){8, .room = area.height - 6, .is_upright = true},
                      labels[(size_t)p->grid[i]]);
        else
            fill_box(cr, (box){x[i] - 0.3, bottom - 4, 0.6, 4}, ink);
    }
    for (size_t k = 0; k < n_lines; k++) {
        for (size_t i = 0; !labels && i < p->count; i++)
            cairo_line_to(cr, x[i], chart_y(&c, p->means[k][i]));
        stroke_line(cr, k);
        for (size_t i = 0; i < p->count; i++)
            if (labels || i + 1 == p->count)
                draw_marker(cr, x[i], chart_y(&c, p->means[k][i]), 3.5, k);
    }
}

/* The charts share one scale, so that their derivatives compare. */
bool draw_dependence(subject *s, cairo_t *cr, box panel) {
    size_t inputs[MAX_COLUMNS], count = s->axes ? find_named(s, inputs) : 0;
    if (!(s->axes ? need_explainer(s) : need_importances(s))) return false;
    for (; !s->axes && count < MAX_COLUMNS && count < s->info->n_inputs; count++)
        inputs[count] = s->importances[count].input;
    outputs shown = choose_outputs(s);
    profile profiles[MAX_COLUMNS];
    range span = no_range;
    for (size_t i = 0; i < count; i++)
        if (!measure(s, inputs[i], &shown, &profiles[i], &span)) return false;
    box all = chart_area(panel, shown.count > 1);
    char title[100] = "mean prediction";
    bool classifies = s->info->task == PLX_TASK_CLASSIFICATION;
    if (shown.count == 1 || classifies)
        snprintf(title, sizeof title, "%s%s",
                 classifies ? shown.count == 1 ? "p_" : "probability" : "",
                 shown.count == 1 ? shown.names[0] : "");
    double width = count > 2 ? (all.width - 30) / 2 : all.width;
    double height = count > 1 ? (all.height - 50) / 2 : all.height;
    for (size_t i = 0; i < count; i++) {
        bool is_right = count > 2 && i % 2, is_below = count > 2 ? i > 1 : i;
        box area = {all.x + (is_right ? width + 30 : 0), all.y + (is_below ? height + 50 : 0),
                    width, height};
        axis y = {padded(span, 0.06), .title = is_right ? "" : title, .is_shared = is_right};
        draw_profile(cr, area, y, &profiles[i], shown.count);
    }
    if (shown.count > 1) draw_legend(cr, all, shown.names, shown.count);
    return true;
}
