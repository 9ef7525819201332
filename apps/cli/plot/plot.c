/* plexa plot: the table of plots, and the sheet that holds them. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/arguments.h"
#include "cli/guard.h"
#include "cli/plot/plots.h"
#include "cli/words.h"

enum {
    PANEL_WIDTH = 480,
    PANEL_HEIGHT = 400,
    MARGIN = 16,
    TITLE = 28,
    MAX_PANELS = 16,
    MAX_BY_DEFAULT = 3
};

static bool always(const subject *s) { return s; }
static bool never(const subject *s) { return !s; }
static bool has_two_inputs(const subject *s) { return s->info->n_inputs == 2; }
static bool is_no_map(const subject *s) { return needs_map(s); }
static bool is_alone(const subject *s) { return !s->data && is_no_map(s) && !is_tabular(s->model); }
static bool is_forecaster(const subject *s) {
    return s->data && !strcmp(s->info->kind, "forecast");
}
static bool is_untrained(const subject *s) { return is_no_map(s) && needs_curve(s); }

/* Without --show, the first few that can be drawn and are usual. */
static const struct plot {
    const char *name, *title;
    needs_fn *needs;
    draw_fn *draw;
    bool (*is_usual)(const subject *s);
    const char *help;
} plots[] = {
    {"forecast", "Forecast", needs_series, draw_series, always,
     "history, backtest and forecast with 90% bands, of up to 3 series"},
    {"u-matrix", "U-matrix", needs_map, draw_u_matrix, always,
     "a map: each unit's mean distance to its neighbours"},
    {"hits", "Hits", needs_map, draw_hits, always,
     "a map: the rows that each unit wins, of DATA or else of training"},
    {"planes", "Component planes", needs_map, draw_planes, always,
     "a map: up to 16 inputs, in their own units"},
    {"filters", "Filters", needs_rbm, draw_filters, always,
     "an rbm: the weights into its first 64 hidden units"},
    {"samples", "Samples", needs_rbm, draw_samples, always, "an rbm: 64 drawn rows"},
    {"curve", "Learning curve", needs_curve, draw_curve, always,
     "training and validation loss by epoch, and the epoch that was kept"},
    {"confusion", "Confusion matrix", needs_classes, draw_confusion, always,
     "counts, coloured by their share of the true class; up to 100 classes"},
    {"predicted", "Predicted against actual", needs_numbers, draw_predicted, always,
     "predictions against the first 8 targets; of a forecast, the next row"},
    {"residuals", "Residuals", needs_numbers, draw_residuals, never,
     "actual less predicted, against predicted"},
    {"roc", "ROC curve", needs_probabilities, draw_roc, never,
     "for the rarer of two labels, or the first 8 each against the rest"},
    {"precision-recall", "Precision and recall", needs_probabilities, draw_precision_recall, never,
     "for the same labels"},
    {"calibration", "Calibration", needs_probabilities, draw_calibration, never,
     "how often they occur in each tenth of their probability"},
    {"importances", "Permutation importance", needs_importances, draw_importances, never,
     "the 20 greatest permutation importances"},
    {"dependence", "Partial dependence", needs_dependence, draw_dependence, never,
     "partial dependence on the top 4 columns: 500 rows, 40 quantiles or 8 categories"},
    {"regions", "Decision regions", needs_plane, draw_regions, has_two_inputs,
     "the first prediction over two number columns; a default with two inputs"},
    {"net", "Net", needs_links, draw_net, is_alone,
     "units and the 1500 strongest links, of the first member; a default without DATA"},
    {"hinton", "Hinton diagram", needs_links, draw_hinton, is_untrained,
     "a square for each weight, of 150 units each way; a default for an untrained net"},
    {0},
};

typedef struct sheet {
    subject subject;
    const struct plot *panels[MAX_PANELS];
    size_t count, n_columns, n_rows;
    size_t cells[MAX_PANELS]; /* of each panel in the grid; a forecast takes a whole row */
} sheet;

bool succeeded(subject *s, plx_status status) { return exit_status(status, &s->err) == EXIT_DONE; }

void tell_once(void *context, plx_severity severity, const char *message) {
    subject *s = context;
    for (size_t i = 0; i < s->n_told; i++)
        if (strncmp(s->told[i], message, sizeof *s->told - 1) == 0) return;
    if (s->n_told < MAX_TOLD) snprintf(s->told[s->n_told++], sizeof *s->told, "%s", message);
    console.hear(console.context, severity, message);
}

bool need_predictor(subject *s) {
    plx_predictor_options options = {
        .struct_size = sizeof options, .threads = PLX_ALL_CORES, .listener = {tell_once, s}};
    return s->predictor ||
           succeeded(s, plx_predictor_create(&s->predictor, s->model, &options, &s->err));
}

bool need_scores(subject *s) {
    return s->scores ||
           (need_predictor(s) &&
            succeeded(s, plx_predictor_evaluate(s->predictor, s->data, &s->scores, &s->err)));
}

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count + 1, size);
    if (!memory) complain("out of memory");
    return memory;
}

static const char *plot_names(void) {
    static char names[300];
    if (!*names)
        for (const struct plot *p = plots; p->name; p++)
            snprintf(strchr(names, 0), sizeof names - strlen(names), "%s%s", p == plots ? "" : ", ",
                     p->name);
    return names;
}

static const char *parse_plots(char *text, void *to) {
    sheet *page = to;
    for (const char *name = text + strspn(text, ", "); *name; name += strspn(name, ", ")) {
        size_t length = strcspn(name, ", ");
        const struct plot *p = plots;
        while (p->name && (strlen(p->name) != length || strncasecmp(p->name, name, length) != 0))
            p++;
        if (!p->name) return plot_names();
        if (page->count == MAX_PANELS) return "at most 16 plots";
        page->panels[page->count++] = p, name += length;
    }
    return NULL;
}

static bool choose(sheet *page) {
    const subject *s = &page->subject;
    for (size_t i = 0; i < page->count; i++)
        if (page->panels[i]->needs(s)) {
            complain("the plot %s needs %s", page->panels[i]->name, page->panels[i]->needs(s));
            return false;
        }
    for (const struct plot *p = page->count ? NULL : plots;
         p && p->name && page->count < MAX_BY_DEFAULT; p++)
        if (!p->needs(s) && !(page->count && is_forecaster(s)) &&
            (p->is_usual(s) || (s->axes && p->draw == draw_regions)))
            page->panels[page->count++] = p;
    if (!page->count)
        complain("the model has no links and no training, so there is nothing to draw");
    page->n_columns = page->count == 4 ? 2 : page->count < 3 ? page->count : 3;
    for (size_t i = 0; i < page->count; i++)
        if (page->panels[i]->draw == draw_series) page->n_columns = 2;
    for (size_t i = 0, cell = 0; i < page->count; i++) {
        bool is_wide = page->panels[i]->draw == draw_series;
        page->cells[i] = cell += is_wide && cell % 2;
        page->n_rows = cell / page->n_columns + 1;
        cell += 1 + is_wide;
    }
    return page->count;
}

static bool draw_sheet(cairo_t *cr, void *context) {
    sheet *page = context;
    for (size_t i = 0; i < page->count; i++) {
        size_t row = page->cells[i] / page->n_columns;
        box panel = {(double)(page->cells[i] % page->n_columns) * PANEL_WIDTH + MARGIN,
                     (double)row * PANEL_HEIGHT + MARGIN + TITLE,
                     (page->panels[i]->draw == draw_series ? 2 : 1) * PANEL_WIDTH - 2 * MARGIN,
                     PANEL_HEIGHT - 2 * MARGIN - TITLE};
        use(cr, ink);
        draw_text(cr, panel.x, panel.y - TITLE + 7, (text_style){14, .is_bold = true},
                  page->panels[i]->title);
        if (!page->panels[i]->draw(&page->subject, cr, panel)) return false;
    }
    return true;
}

static int plot(sheet *page, char **operands, const char *output, plx_data_options *reading) {
    subject *s = &page->subject;
    const char *extension = strrchr(output, '.');
    int format =
        place_of_word(extension ? extension : "", (const char *const[]){".png", ".svg", NULL});
    if (format < 0) {
        complain("the name %s tells no format; end it in .png or .svg", output);
        return EXIT_WRONG_CALL;
    }
    if (!succeeded(s, guard_output(output, extension, &s->err))) return EXIT_WRONG_CALL;
    if (!succeeded(s, plx_model_load(&s->model, operands[0], &s->err))) return EXIT_FAILED;
    s->info = plx_model_describe(s->model);
    reading->model = s->model;
    if (operands[1] && !succeeded(s, open_data(&s->data, operands[1], reading, &s->err)))
        return EXIT_FAILED;
    if (!choose(page)) return EXIT_WRONG_CALL;
    if (!draw_picture(output, format == 1, (double)page->n_columns * PANEL_WIDTH,
                      (double)page->n_rows * PANEL_HEIGHT, draw_sheet, page))
        return EXIT_FAILED;
    note("saved %s", output);
    return EXIT_DONE;
}

static void print_plots(void) {
    puts("\nplots:");
    for (const struct plot *p = plots; p->name; p++) printf("  %-18s%s\n", p->name, p->help);
}

static const char details[] =
    "Without --show it draws the first three that apply, but not those from residuals to\n"
    "dependence. regions holds the other columns at DATA's means and commonest categories, so\n"
    "a row may lie in a region that is not its own prediction. Scatter plots show up to 4,000\n"
    "rows. The colours, viridis and Okabe and Ito's, suit colour-blind readers. Text in an\n"
    "SVG is outlines.";

int plot_main(int argc, char **argv) {
    sheet page = {0};
    plx_data_options reading = {.struct_size = sizeof reading, .listener = console};
    const char *output = NULL;
    option_spec options[] = {
        HEADING("the picture"),
        LETTERED('o', "output", "FILE", parse_text, &output,
                 "a .png or .svg file (default: MODEL's name with .png)"),
        OPTION("show", "PLOTS", parse_plots, &page, "the plots to draw, separated by commas"),
        OPTION("axes", "X,Y", parse_text, &page.subject.axes,
               "the columns of regions (two numbers) or dependence (up to 4)"),
        OPTION("series", "NAMES", parse_text, &page.subject.series,
               "for forecast: the series to draw, up to 3"),
        OPTION("since", "DATE", parse_text, &page.subject.since,
               "for forecast: where the backtest starts (default: a horizon from the end)"),
        LETTERED('q', "quiet", NULL, parse_flag, &quiet, "no notes; warnings stay"),
        DATA_OPTIONS(reading),
        {0}};
    char own_name[NAME_MAX + 1];
    verb_spec verb = {.operands = "MODEL [DATA]",
                      .n_operands = 2,
                      .summary =
                          "Draws what suits a model, and with DATA how it does on those rows.",
                      .example = "plexa plot penguins.plx penguins-held-out.csv -o penguins.png",
                      .options = options,
                      .print_list = print_plots,
                      .details = details};
    int status;
    char **operands = parse_arguments(&verb, argc, argv, &status);
    if (!operands) return status;
    if (!output) {
        const char *slash = strrchr(operands[0], '/'), *name = slash ? slash + 1 : operands[0];
        snprintf(own_name, sizeof own_name, "%.*s.png", (int)strcspn(name, "."), name);
        if (access(output = own_name, F_OK) == 0) {
            complain("%s exists; say with -o where to save the picture", output);
            return EXIT_WRONG_CALL;
        }
    }
    status = plot(&page, operands, output, &reading);
    free(page.subject.importances);
    plx_explainer_destroy(page.subject.explainer);
    plx_net_destroy(page.subject.member);
    plx_map_destroy(page.subject.map);
    plx_predictor_destroy(page.subject.predictor);
    plx_data_destroy(page.subject.data);
    plx_model_destroy(page.subject.model);
    return status;
}
