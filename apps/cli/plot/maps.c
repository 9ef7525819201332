/* The pictures of a self-organising map. */
#include <math.h>
#include <string.h>

#include "cli/plot/plots.h"

enum { MAX_PLANES = 16 };

const char *needs_map(const subject *s) {
    return strcmp(s->info->kind, "som") == 0 ? NULL : "a model of the kind som";
}

static const plx_map_info *map_of(subject *s) {
    return s->map || succeeded(s, plx_map_create(&s->map, s->model, s->data, &s->err))
               ? plx_map_describe(s->map)
               : NULL;
}

/* Where a map lies in the picture. */
typedef struct placement {
    const plx_map_info *map;
    box area;
    double unit, rise; /* from a unit's centre to the next, and to its own top */
} placement;

static placement place(const plx_map_info *map, box room) {
    double rise = map->is_hexagonal ? 1 / sqrt(3) : 0.5;
    double width = (double)map->width + (map->is_hexagonal && map->height > 1 ? 0.5 : 0);
    double height = map->y[map->width * map->height - 1] + 2 * rise,
           unit = fmin(room.width / width, room.height / height);
    return (placement){map, {room.x, room.y, unit * width, unit * height}, unit, unit * rise};
}

static double x_of(const placement *p, size_t j) {
    return p->area.x + p->unit * (p->map->x[j] + 0.5);
}
static double y_of(const placement *p, size_t j) {
    return p->area.y + p->unit * p->map->y[j] + p->rise;
}

/* Cells overlap a little, so that no seams show. */
static range paint(cairo_t *cr, const placement *p, const double *values) {
    size_t count = p->map->width * p->map->height;
    int corners = p->map->is_hexagonal ? 6 : 4;
    double radius = p->rise * (corners == 4 ? M_SQRT2 : 1) + 0.35;
    range span = no_range;
    for (size_t j = 0; j < count; j++) widen(&span, values[j]);
    span = padded(span, 0);
    for (size_t j = 0; j < count; j++) {
        for (int i = 0; i < corners; i++) {
            double angle = 2 * M_PI * (i + 0.5) / corners;
            cairo_line_to(cr, x_of(p, j) + radius * cos(angle), y_of(p, j) + radius * sin(angle));
        }
        use(cr, shade(share_of(span, values[j])));
        cairo_fill(cr);
    }
    return span;
}

static placement draw_grid(cairo_t *cr, const plx_map_info *map, box panel, double key_width) {
    placement p =
        place(map, (box){panel.x + 36, panel.y, panel.width - 36 - key_width, panel.height - 36});
    size_t skip = (size_t)ceil(22 / p.unit);
    double bottom = p.area.y + p.area.height;
    use(cr, ink);
    for (size_t i = 0; i < map->width; i += skip)
        draw_number(cr, x_of(&p, i), bottom + 10, (text_style){9, .align = 0.5}, (double)i);
    for (size_t i = 0; i < map->height; i += skip)
        draw_number(cr, p.area.x - 5, y_of(&p, i * map->width), (text_style){9, .align = 1},
                    (double)i);
    draw_text(cr, p.area.x + p.area.width / 2, bottom + 27, (text_style){.align = 0.5}, "column");
    draw_text(cr, panel.x + 6, p.area.y + p.area.height / 2,
              (text_style){.align = 0.5, .is_upright = true}, "row");
    return p;
}

static box at_least_tall(box area) {
    return (box){area.x, area.y, area.width, fmax(area.height, 150)};
}

bool draw_u_matrix(subject *s, cairo_t *cr, box panel) {
    const plx_map_info *map = map_of(s);
    if (!map) return false;
    placement p = draw_grid(cr, map, panel, KEY_WIDTH - 16);
    draw_scale(cr, at_least_tall(p.area), paint(cr, &p, map->u_matrix),
               "mean distance to the neighbours");
    return true;
}

/* With labels, a marker's area shows the hits; without, a cell's colour does. */
bool draw_hits(subject *s, cairo_t *cr, box panel) {
    const plx_map_info *map = map_of(s);
    if (!map) return false;
    const plx_model_column *target = plx_model_target(s->model, 0);
    bool has_labels = target && target->labels;
    size_t count = map->width * map->height;
    placement p = draw_grid(cr, map, panel, KEY_WIDTH - (has_labels ? 0 : 16));
    range span = {0, 1};
    if (has_labels) fill_box(cr, p.area, paler(faint, 0.6));
    if (!has_labels)
        draw_scale(cr, at_least_tall(p.area), span = paint(cr, &p, map->hits), "rows won");
    for (size_t j = 0; has_labels && j < count; j++) widen(&span, map->hits[j]);
    for (size_t j = 0; j < count; j++) {
        if (!(map->hits[j] > 0)) continue;
        if (has_labels)
            draw_marker(cr, x_of(&p, j), y_of(&p, j),
                        0.42 * p.unit * sqrt(map->hits[j] / span.most), (size_t)map->targets[j]);
        use(cr, against(shade(share_of(span, map->hits[j]))));
        if (!has_labels && p.unit > 18)
            draw_number(cr, x_of(&p, j), y_of(&p, j),
                        (text_style){fmin(11, p.unit / 2.8), .align = 0.5}, map->hits[j]);
    }
    if (!has_labels) return true;
    char remark[60];
    snprintf(remark, sizeof remark, "The largest marker is %.0f rows.", span.most);
    draw_legend(cr, at_least_tall(p.area), target->labels, target->n_labels);
    draw_text(cr, panel.x + panel.width, panel.y - 20, (text_style){10, .align = 1}, remark);
    return true;
}

bool draw_planes(subject *s, cairo_t *cr, box panel) {
    const plx_map_info *map = map_of(s);
    if (!map) return false;
    size_t count = map->n_components < MAX_PLANES ? map->n_components : MAX_PLANES;
    size_t n_columns = (size_t)ceil(sqrt((double)count)),
           n_rows = (count + n_columns - 1) / n_columns;
    double width = panel.width / (double)n_columns,
           height = fmin(panel.height / (double)n_rows, width);
    if (count < map->n_components)
        note("%zu of the %zu component planes are drawn, evenly spaced", count, map->n_components);
    for (size_t i = 0; i < count; i++) {
        size_t row = i / n_columns, component = i * map->n_components / count;
        box cell = {panel.x + width * (double)(i % n_columns), panel.y + height * (double)row,
                    width, height};
        placement p = place(map, (box){cell.x, cell.y + 15, width - 48, height - 23});
        use(cr, ink);
        draw_text(cr, cell.x, cell.y + 5, (text_style){9.5, .room = width - 6},
                  map->component_names[component]);
        range span = paint(cr, &p, map->components + component * map->width * map->height);
        draw_scale(cr, (box){p.area.x - 4, p.area.y, p.area.width, fmax(p.area.height, 30)}, span,
                   NULL);
    }
    return true;
}
