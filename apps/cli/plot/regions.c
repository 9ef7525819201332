/* A model's first answer over the plane of two columns, under the rows. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/arguments.h"
#include "cli/plot/plots.h"

enum { STEPS = 160 };

/* Two of the model's number inputs, or false. */
static bool find_axes(const subject *s, size_t axes[2]) {
    const char *name = s->axes;
    for (size_t a = 0; a < 2; a++) {
        size_t length = name ? strcspn(name, ",") : 0, i = name || !a ? 0 : axes[0] + 1;
        for (const plx_model_column *input; (input = plx_model_input(s->model, i)); i++)
            if (!input->labels && !input->is_date &&
                (!name ||
                 (strlen(input->name) == length && !strncasecmp(input->name, name, length))))
                break;
        if ((axes[a] = i) >= s->info->n_inputs) return false;
        if (name) name += length + strspn(name + length, ", ");
    }
    return axes[0] != axes[1] && !(name && *name);
}

static bool remembers_rows(const subject *s) {
    const char *update = plx_net_attribute(plx_model_net(s->model), "update");
    const char *const recurrent[] = {"context",    "free-running", "bptt", "JE_Order",
                                     "JE_Special", "BPTT_Order",   NULL};
    return !isnan(horizon_of(s)) || (update && place_of_word(update, recurrent) >= 0);
}

const char *needs_plane(const subject *s) {
    size_t axes[2];
    if (remembers_rows(s)) return "a model whose prediction does not depend on the rows before";
    if (!find_axes(s, axes))
        return s->axes ? "--axes to name two of the model's number inputs" : "two number inputs";
    if (!s->data || column_for(s, false, axes[0]) == SIZE_MAX ||
        column_for(s, false, axes[1]) == SIZE_MAX)
        return "DATA with the inputs";
    return s->info->n_answers ? NULL : "a model that predicts";
}

/* The number of a cell's label, or n_labels. */
static size_t label_of(const subject *s, const plx_model_column *column, size_t row, size_t at) {
    const char *text = plx_data_text(s->data, row, at);
    size_t k = 0;
    while (column->one_hot && k < column->n_labels &&
           plx_data_number(s->data, row, column_named(s->data, column->one_hot[k])) != 1)
        k++;
    while (!column->one_hot && k < column->n_labels &&
           (text ? strcmp(text, column->labels[k]) != 0
                 : strtod(column->labels[k], NULL) != plx_data_number(s->data, row, at)))
        k++;
    return k;
}

/* An input that is not drawn is held at its mean, its commonest category, or the first date. */
static bool hold(const subject *s, size_t input, double *number, const char **text) {
    const plx_model_column *column = plx_model_input(s->model, input);
    size_t at = column_for(s, false, input), *votes = allocate(column->n_labels, sizeof *votes),
           best = 0;
    double sum = 0, count = 0;
    if (!votes) return false;
    for (size_t row = 0; at != SIZE_MAX && row < plx_data_row_count(s->data); row += row_step(s)) {
        double cell = plx_data_number(s->data, row, at);
        if (!isnan(cell)) sum += cell, count++;
        votes[label_of(s, column, row, at)]++;
    }
    for (size_t k = 0; k < column->n_labels; k++)
        if (votes[k] > votes[best]) best = k;
    *number = count > 0 ? sum / count : NAN, *text = column->labels ? column->labels[best] : NULL;
    if (column->is_date && at != SIZE_MAX) {
        *number = plx_data_number(s->data, 0, at);
        *text = plx_data_text(s->data, 0, at);
    }
    free(votes);
    return true;
}

static double step_on(range r, size_t step) {
    return r.least + (r.most - r.least) * ((double)step + 0.5) / STEPS;
}

static bool answer_grid(subject *s, const chart *c, const size_t axes[2], double *grid) {
    size_t n = s->info->n_inputs, width = s->info->n_answers;
    double *numbers = allocate(STEPS, (n + width) * sizeof *numbers);
    const char **texts = allocate(STEPS, n * sizeof *texts);
    bool ok = numbers && texts && need_predictor(s);
    for (size_t i = 0; ok && i < STEPS * n; i++)
        if (i < n)
            ok = hold(s, i, &numbers[i], &texts[i]);
        else
            numbers[i] = numbers[i - n], texts[i] = texts[i - n];
    for (size_t y = 0; ok && y < STEPS; y++) {
        double *answers = numbers + STEPS * n;
        for (size_t x = 0; x < STEPS; x++)
            numbers[x * n + axes[0]] = step_on(c->x.span, x),
                            numbers[x * n + axes[1]] = step_on(c->y.span, STEPS - 1 - y);
        ok = succeeded(s, plx_predictor_run(s->predictor, numbers, texts, STEPS, answers, &s->err));
        for (size_t x = 0; x < STEPS; x++) grid[y * STEPS + x] = answers[x * width];
    }
    free(numbers);
    free((void *)texts);
    return ok;
}

/* An empty span means that the values are the numbers of classes, or -1. */
static void paint(cairo_t *cr, box area, const double *grid, range span) {
    cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_RGB24, STEPS, STEPS);
    uint32_t *pixels = (uint32_t *)(void *)cairo_image_surface_get_data(image);
    for (size_t i = 0; pixels && i < (size_t)STEPS * STEPS; i++) {
        colour c = span.least < span.most ? shade(share_of(span, grid[i]))
                   : grid[i] < 0          ? paper
                                          : paler(hue((size_t)grid[i]), 0.7);
        pixels[i] =
            (uint32_t)(255 * c.r) << 16 | (uint32_t)(255 * c.g) << 8 | (uint32_t)(255 * c.b);
    }
    cairo_surface_mark_dirty(image);
    cairo_save(cr);
    cairo_translate(cr, area.x, area.y);
    cairo_scale(cr, area.width / STEPS, area.height / STEPS);
    cairo_set_source_surface(cr, image, 0, 0);
    cairo_paint(cr);
    cairo_restore(cr);
    cairo_surface_destroy(image);
}

static void draw_rows(const subject *s, cairo_t *cr, const chart *c, const size_t columns[2],
                      range span) {
    const plx_model_column *target = plx_model_target(s->model, 0);
    size_t at = target ? column_for(s, true, 0) : SIZE_MAX;
    for (size_t row = 0; row < plx_data_row_count(s->data); row += row_step(s)) {
        double x = chart_x(c, plx_data_number(s->data, row, columns[0])),
               y = chart_y(c, plx_data_number(s->data, row, columns[1]));
        size_t label = at == SIZE_MAX ? 0 : label_of(s, target, row, at);
        if (!isfinite(x + y)) continue;
        if (at != SIZE_MAX && label < target->n_labels) {
            draw_marker(cr, x, y, 3, label);
            continue;
        }
        bool has_value = at != SIZE_MAX && !target->labels;
        cairo_arc(cr, x, y, has_value ? 3 : 1.8, 0, 2 * M_PI);
        use(cr, has_value ? shade(share_of(span, plx_data_number(s->data, row, at))) : ink);
        cairo_fill_preserve(cr);
        use(cr, paper);
        cairo_set_line_width(cr, 0.6);
        cairo_stroke(cr);
    }
}

bool draw_regions(subject *s, cairo_t *cr, box panel) {
    size_t axes[2], columns[2];
    chart c = {.area = chart_area(panel, true)};
    if (!find_axes(s, axes)) return false;
    for (size_t a = 0; a < 2; a++) {
        range span = no_range;
        columns[a] = column_for(s, false, axes[a]);
        for (size_t row = 0; row < plx_data_row_count(s->data); row++)
            widen(&span, plx_data_number(s->data, row, columns[a]));
        *(a ? &c.y : &c.x) =
            (axis){padded(span, 0.06), .title = plx_model_input(s->model, axes[a])->name};
    }
    const plx_model_column *answer = plx_model_answer(s->model, 0);
    bool is_class = answer->labels || (!s->info->n_targets && (!strcmp(answer->name, "category") ||
                                                               !strcmp(answer->name, "unit")));
    double *grid = allocate(STEPS, STEPS * sizeof *grid);
    bool ok = grid && answer_grid(s, &c, axes, grid);
    if (ok) {
        range span = no_range;
        for (size_t i = 0; !is_class && i < (size_t)STEPS * STEPS; i++) widen(&span, grid[i]);
        if (!is_class) span = padded(span, 0);
        paint(cr, c.area, grid, span);
        draw_rows(s, cr, &c, columns, span);
        draw_axes(cr, &c, false);
        if (answer->labels) draw_legend(cr, c.area, answer->labels, answer->n_labels);
        if (!is_class) draw_scale(cr, c.area, span, answer->name);
    }
    free(grid);
    return ok;
}
