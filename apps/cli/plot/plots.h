/* A plot is a pair of functions, and a row in plot.c. */
#ifndef CLI_PLOT_PLOTS_H
#define CLI_PLOT_PLOTS_H

#include "cli/plot/canvas.h"
#include "cli/report.h"

enum { MAX_POINTS = 4000, MAX_TOLD = 32 };

typedef struct subject {
    plx_model *model;
    const plx_model_info *info;
    plx_data *data;             /* NULL if none was given */
    const char *axes;           /* columns, separated by commas; or NULL */
    const char *since, *series; /* for a forecast: a date, and a list of sequences; or NULL */
    plx_net *member;            /* of a tabular model; made by the first plot of a net */
    plx_predictor *predictor;   /* made by need_predictor */
    plx_map *map;               /* made by the first plot of a map */
    const plx_scores *scores;   /* made by need_scores */
    plx_explainer *explainer;   /* these two by the first plot that needs them */
    plx_importance *importances;
    char told[MAX_TOLD][200]; /* the starts of the messages so far */
    size_t n_told;
    plx_error err;
} subject;

/* NULL if the plot can be drawn, or else what it needs. */
typedef const char *needs_fn(const subject *s);
/* False means that it has complained. */
typedef bool draw_fn(subject *s, cairo_t *cr, box panel);

/* A listener for a subject. Each plot reads the same rows, and would repeat the warnings. */
void tell_once(void *context, plx_severity severity, const char *message);

/* Each complains of a failure. */
bool succeeded(subject *s, plx_status status);
bool need_predictor(subject *s);
bool need_scores(subject *s);
void *allocate(size_t count, size_t size);

/* table.c */
/* The table's column for one of the model's inputs or targets; SIZE_MAX if it has none. */
size_t column_for(const subject *s, bool is_target, size_t index);
size_t column_named(const plx_data *data, const char *name);
/* The rows ahead that a model for sequences forecasts; NaN for any other. */
double horizon_of(const subject *s);
/* Plots show one row in this many, which makes MAX_POINTS at most. */
size_t row_step(const subject *s);
/* For each row that is shown, the row with the targets of its first answers: for a forecast, the
 * next one of its sequence. It is SIZE_MAX if eval would not score the row. */
bool find_answered_rows(const subject *s, size_t *answered, size_t count);

/* unit_names.c */
typedef struct unit_name {
    char text[200];
} unit_name;
/* For each unit: its own name, or its column's, or "". NULL means that it has complained. */
unit_name *name_units(const subject *s, const plx_net *net);

/* scores.c */
needs_fn needs_curve, needs_classes, needs_numbers;
draw_fn draw_curve, draw_confusion, draw_predicted, draw_residuals;
/* series.c */
needs_fn needs_series;
draw_fn draw_series;
/* probabilities.c */
needs_fn needs_probabilities;
draw_fn draw_roc, draw_precision_recall, draw_calibration;
/* explanations.c */
needs_fn needs_importances, needs_dependence;
draw_fn draw_importances, draw_dependence;
/* regions.c */
needs_fn needs_plane;
draw_fn draw_regions;
/* nets.c */
needs_fn needs_links;
draw_fn draw_net, draw_hinton;
/* tiles.c */
needs_fn needs_rbm;
draw_fn draw_filters, draw_samples;
/* maps.c */
needs_fn needs_map;
draw_fn draw_u_matrix, draw_hits, draw_planes;

#endif
