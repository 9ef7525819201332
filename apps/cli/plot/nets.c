/* A net's wiring and weights. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/plot/plots.h"
#include "cli/words.h"

enum {
    MAX_DRAWN_LINKS = 1500,
    N_BINS = 1024,
    MAX_HINTON_SIDE = 150,
    MAX_GROUPS = 32,
    MAX_NAMED = 48,
    NAME_ROOM = 120
};

#define LEAST_WEIGHT 1e-300 /* below any float, and safe to divide by */

const char *needs_links(const subject *s) {
    return plx_net_link_count(plx_model_net(s->model)) ? NULL : "a net with links";
}

/* A tabular model is drawn by its first member. NULL means that it has complained. */
static const plx_net *net_of(subject *s, cairo_t *cr, box panel) {
    if (!is_tabular(s->model)) return plx_model_net(s->model);
    if (!s->member && !succeeded(s, plx_model_member(&s->member, s->model, 0, &s->err)))
        return NULL;
    draw_text(cr, panel.x + panel.width, panel.y - 20, (text_style){10, .align = 1},
              "the first member of the tabular model");
    return s->member;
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

/* What a weight's size is measured against: the largest that is drawn. A member's layers differ too
 * much for that, so each has its own. */
typedef struct scale {
    const plx_net *member;
    double largest, by_group[MAX_GROUPS];
} scale;

static size_t group_of(const scale *by, const plx_link_info *link) {
    return by->member ? unit_at(by->member, link->target).group % MAX_GROUPS : 0;
}

static scale measure(const subject *s, const plx_net *net, size_t first_source) {
    scale by = {.member = s->member, .largest = LEAST_WEIGHT};
    plx_link_info info;
    for (plx_link link = 0; next_link(net, &link, &info);) {
        if (info.source < first_source) continue;
        double *own = &by.by_group[group_of(&by, &info)];
        *own = fmax(*own, fabs(info.weight));
        by.largest = fmax(by.largest, *own);
    }
    return by;
}

/* From 0 to 1. */
static double size_of(const scale *by, const plx_link_info *link) {
    return fabs(link->weight) / fmax(by->by_group[group_of(by, link)], LEAST_WEIGHT);
}

static void draw_key(cairo_t *cr, box panel, const scale *by, const char *remark) {
    char text[120];
    double x = panel.x + panel.width - KEY_WIDTH + 30;
    for (size_t sign = 0; sign < 2; sign++) {
        fill_box(cr, (box){x, panel.y + 3 + 17 * (double)sign, 10, 10}, hue(sign));
        use(cr, ink);
        draw_text(cr, x + 15, panel.y + 8 + 17 * (double)sign, (text_style){.size = 10},
                  sign ? "negative" : "positive");
    }
    if (by->member)
        snprintf(text, sizeof text, "Each layer has its own scale. %s", remark);
    else
        snprintf(text, sizeof text, "The largest weight is %.3g. %s",
                 by->largest > LEAST_WEIGHT ? by->largest : 0, remark);
    draw_text(cr, panel.x, panel.y + panel.height - 4, (text_style){.size = 10}, text);
}

typedef struct point {
    double x, y;
} point;

/* A member's units come layer by layer, each of one group, and have no places of their own. */
static bool starts_layer(const plx_net *net, size_t u) {
    return u && unit_at(net, u).group != unit_at(net, u - 1).group;
}

/* Units lie where the net says, with each run of one column centred; a net that says nothing lies
 * on a ring. It gives the room between neighbours. */
static double place_units(const plx_net *net, bool is_member, box area, point *at) {
    size_t n = plx_net_unit_count(net);
    range xs = no_range, ys = no_range;
    for (size_t u = 0; u < n; u++) at[u] = (point){unit_at(net, u).x, unit_at(net, u).y};
    for (size_t u = 1; is_member && u < n; u++)
        at[u] = starts_layer(net, u) ? (point){at[u - 1].x + 1, 0}
                                     : (point){at[u - 1].x, at[u - 1].y + 1};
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
static double least_drawn(const plx_net *net, const scale *by) {
    size_t counts[N_BINS + 1] = {0}, bin = N_BINS, total = 0;
    plx_link_info info;
    for (plx_link link = 0; next_link(net, &link, &info);)
        counts[(size_t)(N_BINS * size_of(by, &info))]++;
    while (bin && (total += counts[bin]) + counts[bin - 1] <= MAX_DRAWN_LINKS) bin--;
    return (double)bin / N_BINS;
}

/* The room for the names of the inputs or outputs. Only those in one column are named. */
static double room_for_names(cairo_t *cr, const plx_net *net, const unit_name *names,
                             plx_role role) {
    double room = 0;
    range xs = no_range;
    for (size_t u = 0; u < plx_net_unit_count(net); u++) {
        if (unit_at(net, u).role != role) continue;
        widen(&xs, unit_at(net, u).x);
        if (*names[u].text && room < NAME_ROOM)
            room = fmax(room, text_length(cr, (text_style){.size = 9}, names[u].text));
    }
    return xs.least == xs.most ? fmin(room, NAME_ROOM) : 0;
}

/* A name that would touch the one before it, or repeat it, is left out. */
static void draw_names(cairo_t *cr, const plx_net *net, const unit_name *names, const point *at,
                       plx_role role, double away, double room) {
    size_t last = SIZE_MAX;
    for (size_t u = 0; room > 0 && u < plx_net_unit_count(net); u++) {
        if (unit_at(net, u).role != role || !*names[u].text) continue;
        if (last != SIZE_MAX &&
            (fabs(at[u].y - at[last].y) < 10 || !strcmp(names[u].text, names[last].text)))
            continue;
        draw_text(cr, at[u].x + away, at[u].y,
                  (text_style){9, away<0, .room = room + 1, .may_wrap = away> 0 &&
                                      plx_net_output_count(net) <= 15},
                  names[u].text);
        last = u;
    }
}

bool draw_net(subject *s, cairo_t *cr, box panel) {
    const plx_net *net = net_of(s, cr, panel);
    unit_name *names = net ? name_units(s, net) : NULL;
    point *at = names ? allocate(plx_net_unit_count(net), sizeof *at) : NULL;
    if (!at) return free(names), false;
    double before = room_for_names(cr, net, names, PLX_INPUT);
    double after = fmin(room_for_names(cr, net, names, PLX_OUTPUT), 80);
    box area = {panel.x + before, panel.y, panel.width - KEY_WIDTH - before - after / 2,
                panel.height - 18};
    double radius = fmin(fmax(0.42 * place_units(net, s->member, area, at), 2.2), 9);
    scale by = measure(s, net, 0);
    use(cr, ink);
    draw_names(cr, net, names, at, PLX_INPUT, -radius - 3, before);
    draw_names(cr, net, names, at, PLX_OUTPUT, radius + 3, after);
    free(names);
    double least = least_drawn(net, &by);
    size_t n_drawn = 0;
    plx_link_info info;
    for (plx_link link = 0; n_drawn < MAX_DRAWN_LINKS && next_link(net, &link, &info);) {
        double size = size_of(&by, &info);
        colour c = hue(info.weight < 0);
        point from = at[info.source], to = at[info.target];
        if (size < least) continue;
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
        point key = {panel.x + panel.width - KEY_WIDTH + 35, area.y + 52 + 17 * (double)n_keys};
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
    draw_key(cr, panel, &by, remark);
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

/* A member's embeddings would fill the diagram, so only its last layers are in it. */
static size_t first_source(const subject *s) {
    size_t u = s->member ? plx_net_unit_count(s->member) : 0;
    while (u && unit_at(s->member, u - 1).role == PLX_OUTPUT) u--;
    for (int layers = 0; u && layers < 2;) layers += starts_layer(s->member, --u);
    return u;
}

/* A unit's name, or else its number from 1. */
static void draw_unit_label(cairo_t *cr, double x, double y, text_style style,
                            const unit_name *names, size_t u) {
    if (names && *names[u].text)
        draw_text(cr, x, y, style, names[u].text);
    else
        draw_number(cr, x, y, style, (double)u + 1);
}

static double longest_label(cairo_t *cr, const unit_name *names, const size_t *places, size_t n) {
    double longest = 20;
    for (size_t u = 0; u < n; u++)
        if (places[u] && places[u] <= MAX_NAMED)
            longest = fmax(longest, text_length(cr, (text_style){.size = 9}, names[u].text));
    return fmin(longest + 1, NAME_ROOM);
}

bool draw_hinton(subject *s, cairo_t *cr, box panel) {
    const plx_net *net = net_of(s, cr, panel);
    unit_name *names = net ? name_units(s, net) : NULL;
    size_t n = names ? plx_net_unit_count(net) : 0, first = first_source(s);
    size_t *columns = names ? allocate(2 * n, sizeof *columns) : NULL;
    plx_link_info info;
    if (!columns) return free(names), false;
    size_t *rows = columns + n;
    for (plx_link link = 0; next_link(net, &link, &info);)
        if (info.source >= first) columns[info.source] = rows[info.target] = 1;
    double n_columns = (double)number_marked(columns, n), n_rows = (double)number_marked(rows, n);
    double most = s->member ? 2 * MAX_HINTON_SIDE : MAX_HINTON_SIDE;
    bool is_cut = fmax(n_columns, n_rows) > most, is_named = fmax(n_columns, n_rows) <= MAX_NAMED;
    n_columns = fmin(fmax(n_columns, 1), most);
    n_rows = fmin(fmax(n_rows, 1), most);
    double left = is_named ? longest_label(cr, names, rows, n) : 20;
    double below = is_named ? longest_label(cr, names, columns, n) : 20;
    box area = {panel.x + left + 22, panel.y, panel.width - left - KEY_WIDTH,
                panel.height - below - 42};
    double cell = fmin(area.width / n_columns, area.height / n_rows);
    scale by = measure(s, net, first);
    area.width = cell * n_columns, area.height = cell * n_rows;
    fill_box(cr, area, paler(faint, 0.5));
    for (plx_link link = 0; next_link(net, &link, &info);) {
        double x = (double)columns[info.source], y = (double)rows[info.target],
               side = 0.95 * cell * sqrt(size_of(&by, &info));
        if (x && y && x <= n_columns && y <= n_rows)
            fill_box(cr,
                     (box){area.x + cell * (x - 0.5) - side / 2,
                           area.y + cell * (y - 0.5) - side / 2, side, side},
                     hue(info.weight < 0));
    }
    use(cr, ink);
    double size = is_named ? fmin(9, cell) : 9;
    for (size_t u = 0, skip = is_named ? 1 : (size_t)ceil(14 / cell); u < n; u++) {
        if (columns[u] && (double)columns[u] <= n_columns && (columns[u] - 1) % skip == 0)
            draw_unit_label(
                cr, area.x + cell * ((double)columns[u] - 0.5), area.y + area.height + 4,
                (text_style){size, 1, below + 4, .is_upright = true}, is_named ? names : NULL, u);
        if (rows[u] && (double)rows[u] <= n_rows && (rows[u] - 1) % skip == 0)
            draw_unit_label(cr, area.x - 5, area.y + cell * ((double)rows[u] - 0.5),
                            (text_style){size, 1, .room = left + 4}, is_named ? names : NULL, u);
    }
    draw_text(cr, area.x + area.width / 2, area.y + area.height + below + 16,
              (text_style){.align = 0.5}, "from unit");
    draw_text(cr, panel.x + 6, area.y + area.height / 2,
              (text_style){.align = 0.5, .is_upright = true}, "to unit");
    draw_key(cr, panel, &by,
             is_cut  ? "Only the first units each way are drawn."
             : first ? "The last two layers of weights are drawn."
                     : "Area shows size.");
    free(names);
    free(columns);
    return true;
}
