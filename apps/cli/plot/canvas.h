/* Drawing with Cairo: files, text, colours, axes and keys. Lengths are points, and y runs down. */
#ifndef CLI_PLOT_CANVAS_H
#define CLI_PLOT_CANVAS_H

#include <cairo/cairo.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct box {
    double x, y, width, height;
} box;

typedef struct colour {
    double r, g, b;
} colour;

typedef struct range {
    double least, most;
} range;

/* Writes a PNG or SVG file of whatever `draw` draws on white. After a failure it has complained, or
 * `draw` has, and an old file is whole. */
bool draw_picture(const char *path, bool is_svg, double width, double height,
                  bool (*draw)(cairo_t *cr, void *context), void *context);

extern const colour ink, faint, paper;
/* Both can be told apart with any kind of colour blindness: viridis for a share from 0 to 1, and
 * the eight colours of Okabe and Ito, which then repeat. */
colour shade(double share);
colour hue(size_t index);
colour paler(colour c, double share);
/* For text on a ground. */
colour against(colour ground);
void use(cairo_t *cr, colour c);
void fill_box(cairo_t *cr, box b, colour c);
/* A class's mark, by its shape as well as its colour. */
void draw_marker(cairo_t *cr, double x, double y, double radius, size_t index);

typedef struct text_style {
    double size;  /* the default is 11 */
    double align; /* 0 starts at the point, 0.5 is centred on it, and 1 ends there */
    double room;  /* longer text is set smaller, and then loses its middle; 0 is no limit */
    bool is_upright, is_bold;
    bool may_wrap; /* onto a second line, before it is set smaller */
} text_style;

/* In the current colour, with its middle at y. */
void draw_text(cairo_t *cr, double x, double y, text_style style, const char *text);
double text_length(cairo_t *cr, text_style style, const char *text);
void draw_number(cairo_t *cr, double x, double y, text_style style, double value);

/* Start from no_range. Only finite values count. */
extern const range no_range;
void widen(range *r, double value);
/* With a margin of this share at each end, and never empty. */
range padded(range r, double share);
double share_of(range r, double value);

typedef struct axis {
    range span; /* in powers of ten if it is logarithmic */
    const char *title;
    bool is_log, is_whole;
    bool is_bare;   /* it has no ticks */
    bool is_shared; /* of y: a neighbour shows its numbers */
} axis;

typedef struct chart {
    box area;
    axis x, y;
} chart;

/* The part of a panel that is left inside the axes' labels, and left of any key. */
box chart_area(box panel, bool has_key);
void draw_axes(cairo_t *cr, const chart *c, bool has_grid);
double chart_x(const chart *c, double value);
double chart_y(const chart *c, double value);
/* A dashed line to compare with, between two points in the axes' units. */
void draw_guide(cairo_t *cr, const chart *c, double x0, double y0, double x1, double y1);
/* Strokes the path in a class's colour. */
void stroke_line(cairo_t *cr, size_t index);

/* Keys go to the right of an area, in KEY_WIDTH. */
enum { KEY_WIDTH = 96 };
void draw_scale(cairo_t *cr, box area, range span, const char *title);
/* Entry i has marker i. */
void draw_legend(cairo_t *cr, box area, const char *const *names, size_t count);

#endif
