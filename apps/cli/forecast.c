/* plexa predict --steps, and the backtest that training ends with. */
#include <math.h>

#include "cli/answering.h"
#include "cli/cells.h"

typedef struct printing {
    plx_model *model;
    bool has_header, has_dates;
} printing;

static void print_header(const printing *self, const plx_forecast *first) {
    const plx_net *net = plx_model_net(self->model);
    const plx_model_column *target;
    if (first->sequence) {
        print_cell(stdout, plx_net_attribute(net, "sequence"));
        putchar(',');
    }
    fputs("step,", stdout);
    if (self->has_dates) {
        print_cell(stdout, plx_net_attribute(net, "date"));
        putchar(',');
    }
    print_names(self->model, plx_model_target);
    for (size_t t = 0; first->lower && (target = plx_model_target(self->model, t)); t++)
        for (int side = 0; side < 2; side++) {
            putchar(',');
            print_prefixed_cell(stdout, side ? "upper_" : "lower_", target->name);
        }
    putchar('\n');
}

static void print_forecast(void *context, const plx_forecast *forecast) {
    printing *self = context;
    size_t width = plx_model_describe(self->model)->n_targets;
    if (!self->has_header) {
        self->has_dates = forecast->dates;
        print_header(self, forecast);
    }
    self->has_header = true;
    for (size_t step = 0; step < forecast->steps && !ferror(stdout); step++) {
        if (forecast->sequence) {
            print_cell(stdout, forecast->sequence);
            putchar(',');
        }
        printf("%zu,", step + 1);
        if (self->has_dates) printf("%s,", forecast->dates ? forecast->dates[step] : "");
        print_cells(self->model, plx_model_target, forecast->values + step * width);
        for (size_t i = 0; forecast->lower && i < 2 * width; i++) {
            putchar(',');
            print_number_cell((i % 2 ? forecast->upper : forecast->lower)[step * width + i / 2]);
        }
        putchar('\n');
    }
}

int forecast(answering *job, uint64_t steps) {
    printing printer = {.model = job->model};
    plx_forecast_options options = {
        .struct_size = sizeof options, .steps = steps, .take = print_forecast, .context = &printer};
    plx_status status = plx_predictor_forecast(job->predictor, job->data, &options, &job->err);
    if (status != PLX_OK || printer.has_header) return exit_status(status, &job->err);
    complain("no sequence has rows both before and since %s", job->running.since);
    return EXIT_FAILED;
}

static void note_errors(const char *name, plx_forecast_errors errors) {
    note("  %-14s %10.4g %10.4g %7.2f %7.3f", name, errors.mae, errors.rmse, errors.smape,
         errors.mase);
}

void note_backtest(const plx_model *model) {
    plx_backtest_scores scores;
    if (!plx_model_backtest(model, &scores)) return;
    note("backtest from %zu origins, on rows %s:", scores.n_origins,
         scores.is_held_out ? "that were held out" : "that the model has learned from");
    note("  %-14s %10s %10s %7s %7s", "", "mae", "rmse", "smape", "mase");
    note_errors(plx_model_describe(model)->kind, scores.model);
    note_errors("seasonal naive", scores.seasonal_naive);
    if (scores.model.mase > scores.seasonal_naive.mase &&
        scores.model.mae > scores.seasonal_naive.mae && scores.model.smape > 0.01)
        warn_user("in the backtest, seasonal naive did better than the model");
}
