/* A net's wiring and weights. */
#include <math.h>
#include <stdlib.h>

#include "cli/plot/plots.h"
#include "cli/words.h"

enum { MAX_DRAWN_LINKS = 1500, N_BINS = 1024, MAX_HINTON_SIDE = 150 };

#define LEAST_WEIGHT 1e-300 /* below any float, and safe to divide by */

const char *needs_links(const subject *s) {
    if (is_tabular(s->model))
        return "one net, and a tabular model is a bag of them; train with --model mlp";
    return plx_net_link_count(plx_model_net(s->model)) ? NULL : "a net with links";
}

static plx_unit_spec unit_at(const plx_net *net, size_t unit) {
    plx_unit_spec spec = {.struct_size = sizeof spec};
    plx_net_get_unit(net, (plx_unit)unit, &spec, NULL);
    return spec;
}

/* Start with *link at 0. */
static bool next_link(const plx_net *net, plx_link *link, plx_link_info *info) {
    *info = (plx_link_info){.struct_size = sizeof *info};
    while ((*link = plx_net_next_link(net, *link)))
        if (plx_net_get_link(net, *link, info, NULL) == PLX_OK && isfinite(info->weight))
            return true;
    return false;
}

static double largest_weight(const plx_net *net) {
    plx_link_info info;
    double largest = LEAST_WEIGHT;
    for (plx_link link = 0; next_link(net, &link, &info);)
        largest = fmax(largest, fabs(info.weight));
    return largest;
}

static void draw_key(cairo_t *cr, box panel, double largest, const char *remark) {
    char text[120];
    double x = panel.x + panel.width - KEY_WIDTH + 10;
    for (size_t sign = 0; sign < 2; sign++) {
        fill_box(cr, (box){x, panel.y + 3 + 17 * (double)sign, 10, 10}, hue(sign));
        use(cr, ink);
        draw_text(cr, x + 15, panel.y + 8 + 17 * (double)sign, (text_style){.size = 10},
                  sign ? "negative" : "positive");
    }
    snprintf(text, sizeof text, "The largest weight is %.3g. %s",
             largest > LEAST_WEIGHT ? largest : 0, remark);
    draw_text(cr, panel.x, panel.y + panel.height - 4, (text_style){.size = 10}, text);
}

typedef struct point {
    double x, y;
} point;

/* Units lie where the net says, with each run of one column centred; a net that says nothing lies
 * on a ring. It gives the room between neighbours. */
static double place_units(const plx_net *net, box area, point *at) {
    size_t n = plx_net_unit_count(net);
    range xs = no_range, ys = no_range;
    for (size_t u = 0; u < n; u++) at[u] = (point){unit_at(net, u).x, unit_at(net, u).y};
    for (size_t u = 0; u < n; u++) widen(&xs, at[u].x), widen(&ys, at[u].y);
    bool is_unplaced = xs.least == xs.most && ys.least == ys.most;
    for (size_t u = 0; is_unplaced && u < n; u++)
        at[u] = (point){
            area.x + area.width / 2 + 0.45 * area.height * cos(2 * M_PI * (double)u / (double)n),
            area.y + area.height * (0.5 + 0.45 * sin(2 * M_PI * (double)u / (double)n))};
    if (is_unplaced) return 2.8 * area.height / (double)n;
    double step = area.height / (ys.most - ys.least + 1),
           across = area.width / (xs.most - xs.least + 1);
    for (size_t first = 0, end; first < n; first = end) {
        for (end = first + 1;
             end < n && at[end].x == at[first].x && at[end].y == at[end - 1].y + 1;)
            end++;
        bool is_layer =
            at[first].y == ys.least && (end == n || at[end].y == ys.least) && end - first > 1;
        double own_step = fmin(area.height / (double)(end - first), fmax(step, 22));
        for (size_t u = first; u < end; u++)
            at[u] = (point){area.x + across * (at[u].x - xs.least + 0.5),
                            is_layer || (end == n && at[first].y == ys.least)
                                ? area.y + area.height / 2 +
                                      own_step * ((double)u - (double)(first + end - 1) / 2)
                                : area.y + step * (at[u].y - ys.least + 0.5)};
    }
    return fmin(step, across);
}

/* The size from which on there are few enough links to draw. */
static double least_drawn(const plx_net *net, double largest) {
    size_t counts[N_BINS + 1] = {0}, bin = N_BINS, total = 0;
    plx_link_info info;
    for (plx_link link = 0; next_link(net, &link, &info);)
        counts[(size_t)(N_BINS * fabs(info.weight) / largest)]++;
    while (bin && (total += counts[bin]) + counts[bin - 1] <= MAX_DRAWN_LINKS) bin--;
    return largest * (double)bin / N_BINS;
}

bool draw_net(subject *s, cairo_t *cr, box panel) {
    const plx_net *net = plx_model_net(s->model);
    box area = {panel.x, panel.y, panel.width - KEY_WIDTH, panel.height - 18};
    point *at = allocate(plx_net_unit_count(net), sizeof *at);
    if (!at) return false;
    double radius = fmin(fmax(0.42 * place_units(net, area, at), 2.2), 9),
           largest = largest_weight(net);
    double least = least_drawn(net, largest);
    size_t n_drawn = 0;
    plx_link_info info;
    for (plx_link link = 0; n_drawn < MAX_DRAWN_LINKS && next_link(net, &link, &info);) {
        double size = fabs(info.weight) / largest;
        colour c = hue(info.weight < 0);
        point from = at[info.source], to = at[info.target];
        if (fabs(info.weight) < least) continue;
        cairo_set_source_rgba(cr, c.r, c.g, c.b, 0.15 + 0.7 * size);
        cairo_set_line_width(cr, 0.3 + 0.3 * radius * size);
        if (info.source == info.target)
            cairo_arc(cr, to.x + radius, to.y - radius, radius, 0, 2 * M_PI);
        else
            cairo_move_to(cr, from.x, from.y), cairo_line_to(cr, to.x, to.y);
        cairo_stroke(cr);
        n_drawn++;
    }
    static const char *const roles[] = {"hidden", "input", "output", "dual", "constant"};
    const colour fills[] = {paper, ink, hue(2), hue(3), faint};
    bool is_seen[5] = {false};
    size_t n = plx_net_unit_count(net), n_keys = 0, skip = n / 5000 + 1;
    cairo_set_line_width(cr, fmin(1, radius / 4));
    for (size_t u = 0; u < n; u += skip) {
        plx_role role = unit_at(net, u).role;
        point key = {area.x + area.width + 15, area.y + 52 + 17 * (double)n_keys};
        cairo_arc(cr, at[u].x, at[u].y, radius, 0, 2 * M_PI);
        cairo_new_sub_path(cr);
        if (!is_seen[role]) cairo_arc(cr, key.x, key.y, 5, 0, 2 * M_PI);
        use(cr, fills[role]);
        cairo_fill_preserve(cr);
        use(cr, ink);
        cairo_stroke(cr);
        if (!is_seen[role])
            draw_text(cr, key.x + 10, key.y, (text_style){.size = 10}, roles[role]), n_keys++;
        is_seen[role] = true;
    }
    char remark[80] = "";
    if (n_drawn < plx_net_link_count(net))
        snprintf(remark, sizeof remark, "The strongest %zu of %zu links are drawn.", n_drawn,
                 plx_net_link_count(net));
    draw_key(cr, panel, largest, remark);
    free(at);
    return true;
}

/* Numbers the units that are marked, from 1. */
static size_t number_marked(size_t *places, size_t n_units) {
    size_t count = 0;
    for (size_t u = 0; u < n_units; u++)
        if (places[u]) places[u] = ++count;
    return count;
}

bool draw_hinton(subject *s, cairo_t *cr, box panel) {
    const plx_net *net = plx_model_net(s->model);
    size_t n = plx_net_unit_count(net), *columns = allocate(2 * n, sizeof *columns);
    plx_link_info info;
    if (!columns) return false;
    size_t *rows = columns + n;
    for (plx_link link = 0; next_link(net, &link, &info);)
        columns[info.source] = rows[info.target] = 1;
    double n_columns = (double)number_marked(columns, n), n_rows = (double)number_marked(rows, n);
    bool is_cut = fmax(n_columns, n_rows) > MAX_HINTON_SIDE;
    n_columns = fmin(fmax(n_columns, 1), MAX_HINTON_SIDE),
    n_rows = fmin(fmax(n_rows, 1), MAX_HINTON_SIDE);
    box area = chart_area((box){panel.x - 14, panel.y, panel.width + 14, panel.height - 14}, true);
    double cell = fmin(area.width / n_columns, area.height / n_rows), largest = largest_weight(net);
    area.width = cell * n_columns, area.height = cell * n_rows;
    fill_box(cr, area, paler(faint, 0.5));
    for (plx_link link = 0; next_link(net, &link, &info);) {
        double x = (double)columns[info.source], y = (double)rows[info.target],
               side = 0.95 * cell * sqrt(fabs(info.weight) / largest);
        if (x <= n_columns && y <= n_rows)
            fill_box(cr,
                     (box){area.x + cell * (x - 0.5) - side / 2,
                           area.y + cell * (y - 0.5) - side / 2, side, side},
                     hue(info.weight < 0));
    }
    use(cr, ink);
    for (size_t u = 0, skip = (size_t)ceil(24 / cell); u < n; u++) {
        if (columns[u] && (double)columns[u] <= n_columns && (columns[u] - 1) % skip == 0)
            draw_number(cr, area.x + cell * ((double)columns[u] - 0.5), area.y + area.height + 11,
                        (text_style){9, .align = 0.5}, (double)u + 1);
        if (rows[u] && (double)rows[u] <= n_rows && (rows[u] - 1) % skip == 0)
            draw_number(cr, area.x - 5, area.y + cell * ((double)rows[u] - 0.5),
                        (text_style){9, .align = 1}, (double)u + 1);
    }
    draw_text(cr, area.x + area.width / 2, area.y + area.height + 28, (text_style){.align = 0.5},
              "from unit");
    draw_text(cr, panel.x + 6, area.y + area.height / 2,
              (text_style){.align = 0.5, .is_upright = true}, "to unit");
    draw_key(cr, panel, largest,
             is_cut ? "Only the first 150 units each way are drawn." : "Area shows size.");
    free(columns);
    return true;
}
