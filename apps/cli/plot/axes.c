/* Ranges, axes and keys. */
#include <math.h>
#include <stdio.h>

#include "cli/plot/canvas.h"

enum { MAX_TICKS = 24, LINE = 21 };

const range no_range = {INFINITY, -INFINITY};

void widen(range *r, double value) {
    if (isfinite(value)) *r = (range){fmin(r->least, value), fmax(r->most, value)};
}

range padded(range r, double share) {
    if (!(r.least <= r.most)) return (range){0, 1};
    double margin = share * (r.most - r.least);
    if (r.most - r.least <= 1e-7 * fabs(r.most)) margin = r.most != 0 ? 0.05 * fabs(r.most) : 0.5;
    return (range){r.least - margin, r.most + margin};
}

double share_of(range r, double value) { return (value - r.least) / (r.most - r.least); }

/* Multiples of 1, 2 or 5 times a power of ten, as places on the axis. */
static int find_ticks(axis a, double max_steps, double at[MAX_TICKS]) {
    if (a.is_bare) return 0;
    double rough = (a.span.most - a.span.least) / max_steps, power = pow(10, floor(log10(rough)));
    double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
    int count = 0;
    if (a.is_log || a.is_whole) step = fmax(step, 1);
    for (double first = ceil(a.span.least / step - 1e-9);
         count < MAX_TICKS && (first + count) * step <= a.span.most + 1e-9 * step; count++)
        at[count] = (first + count) * step + 0.0;
    return count;
}

static double value_at(axis a, double place) { return a.is_log ? pow(10, place) : place; }
static double share_on(axis a, double value) {
    return share_of(a.span, a.is_log ? log10(value) : value);
}
double chart_x(const chart *c, double value) {
    return c->area.x + c->area.width * share_on(c->x, value);
}
double chart_y(const chart *c, double value) {
    return c->area.y + c->area.height * (1 - share_on(c->y, value));
}

box chart_area(box panel, bool has_key) {
    return (box){panel.x + 60, panel.y, panel.width - 68 - (has_key ? KEY_WIDTH : 0),
                 panel.height - 42};
}

void draw_axes(cairo_t *cr, const chart *c, bool has_grid) {
    box b = c->area;
    double at[MAX_TICKS], bottom = b.y + b.height;
    for (int i = find_ticks(c->x, b.width < 200 ? 4 : 6, at); i--;) {
        double value = value_at(c->x, at[i]), x = chart_x(c, value);
        if (has_grid) fill_box(cr, (box){x - 0.3, b.y, 0.6, b.height}, faint);
        fill_box(cr, (box){x - 0.4, bottom, 0.8, 4}, ink);
        draw_number(cr, x, bottom + 13, (text_style){10, .align = 0.5}, value);
    }
    for (int i = find_ticks(c->y, 6, at); i--;) {
        double value = value_at(c->y, at[i]), y = chart_y(c, value);
        if (has_grid) fill_box(cr, (box){b.x, y - 0.3, b.width, 0.6}, faint);
        fill_box(cr, (box){b.x - 4, y - 0.4, 4, 0.8}, ink);
        if (!c->y.is_shared) draw_number(cr, b.x - 7, y, (text_style){10, .align = 1}, value);
    }
    use(cr, ink);
    cairo_set_line_width(cr, 0.8);
    cairo_rectangle(cr, b.x, b.y, b.width, b.height);
    cairo_stroke(cr);
    draw_text(cr, b.x + b.width / 2, bottom + 32, (text_style){.align = 0.5, .room = b.width},
              c->x.title);
    draw_text(cr, b.x - 61, b.y + b.height / 2,
              (text_style){.align = 0.5, .room = b.height, .is_upright = true}, c->y.title);
}

void draw_guide(cairo_t *cr, const chart *c, double x0, double y0, double x1, double y1) {
    cairo_save(cr);
    use(cr, ink);
    cairo_set_line_width(cr, 0.8);
    cairo_set_dash(cr, (const double[]){4}, 1, 0);
    cairo_move_to(cr, chart_x(c, x0), chart_y(c, y0));
    cairo_line_to(cr, chart_x(c, x1), chart_y(c, y1));
    cairo_stroke(cr);
    cairo_restore(cr);
}

void stroke_line(cairo_t *cr, size_t index) {
    use(cr, hue(index));
    cairo_set_line_width(cr, 1.8);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    cairo_stroke(cr);
}

void draw_scale(cairo_t *cr, box area, range span, const char *title) {
    box bar = {area.x + area.width + 8, area.y, title ? 12 : 6, area.height};
    cairo_pattern_t *ramp = cairo_pattern_create_linear(0, bar.y + bar.height, 0, bar.y);
    double at[MAX_TICKS];
    for (int i = 0; i <= 8; i++) {
        colour c = shade(i / 8.0);
        cairo_pattern_add_color_stop_rgb(ramp, i / 8.0, c.r, c.g, c.b);
    }
    cairo_set_source(cr, ramp);
    cairo_rectangle(cr, bar.x, bar.y, bar.width, bar.height);
    cairo_fill(cr);
    cairo_pattern_destroy(ramp);
    int count = find_ticks((axis){.span = span}, 6, at),
        skip = area.height < 70 && count > 2 ? count - 1 : 1;
    for (int i = 0; i < count; i += skip) {
        double y = bar.y + bar.height * (1 - share_of(span, at[i]));
        fill_box(cr, (box){bar.x + bar.width, y - 0.4, 3, 0.8}, ink);
        draw_number(cr, bar.x + bar.width + 5, y, (text_style){.size = title ? 10 : 8}, at[i]);
    }
    if (title)
        draw_text(cr, bar.x + 62, bar.y + bar.height / 2,
                  (text_style){.align = 0.5, .room = fmax(bar.height, 200), .is_upright = true},
                  title);
}

void draw_legend(cairo_t *cr, box area, const char *const *names, size_t count) {
    size_t room = (size_t)fmax(area.height / LINE, 2), shown = count > room ? room - 1 : count;
    double x = area.x + area.width + 14, y = area.y + 8;
    for (size_t i = 0; i < shown; i++) {
        draw_marker(cr, x, y, 4.5, i);
        use(cr, ink);
        draw_text(cr, x + 10, y, (text_style){10, .room = KEY_WIDTH - 4, .may_wrap = true},
                  names[i]);
        y += LINE;
    }
    char more[40];
    snprintf(more, sizeof more, "and %zu more", count - shown);
    if (shown < count) draw_text(cr, x - 4, y, (text_style){.size = 10}, more);
}
