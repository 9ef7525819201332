#include "cli/predictions.h"

#include <math.h>
#include <string.h>

#include "cli/cells.h"

typedef struct printer {
    FILE *stream;
    const plx_model *model;
    const plx_predictor *predictor;
    size_t n_bounds;
    bool has_header;
} printer;

static const char *const sides[] = {"lower_", "upper_"};

static bool is_answer(const printer *self, const char *name) {
    const plx_model_column *answer;
    for (size_t i = 0; (answer = plx_model_answer(self->model, i)); i++)
        if (strcmp(answer->name, name) == 0) return true;
    for (size_t i = 0; i < self->n_bounds; i++) {
        size_t length = strlen(sides[i % 2]);
        if (strncmp(name, sides[i % 2], length) == 0 &&
            strcmp(name + length, plx_model_target(self->model, i / 2)->name) == 0)
            return true;
    }
    return false;
}

/* A copy of the target must not pass for the prediction. */
static void print_header(const printer *self) {
    const char *name;
    print_names(self->stream, self->model, plx_model_answer);
    for (size_t i = 0; i < self->n_bounds; i++) {
        putc(',', self->stream);
        print_prefixed_cell(self->stream, sides[i % 2], plx_model_target(self->model, i / 2)->name);
    }
    for (size_t i = 0; (name = plx_predictor_copied(self->predictor, PLX_COPIED_NAMES, i)); i++) {
        putc(',', self->stream);
        print_prefixed_cell(self->stream, is_answer(self, name) ? "actual_" : "", name);
    }
    putc('\n', self->stream);
}

static bool print_rows(void *context, size_t count, const double *answers) {
    printer *self = context;
    size_t width = plx_model_describe(self->model)->n_answers;
    const char *cell;
    if (!self->has_header) print_header(self);
    self->has_header = true;
    for (size_t row = 0; row < count; row++) {
        print_cells(self->stream, self->model, plx_model_answer, answers);
        answers += width;
        for (size_t i = 0; i < self->n_bounds; i++) {
            putc(',', self->stream);
            print_number_cell(self->stream, *answers++);
        }
        for (size_t i = 0; (cell = plx_predictor_copied(self->predictor, row, i)); i++) {
            putc(',', self->stream);
            print_cell(self->stream, cell);
        }
        putc('\n', self->stream);
    }
    return !ferror(self->stream);
}

plx_status print_predictions(FILE *stream, const plx_model *model, plx_predictor *predictor,
                             bool has_bounds, const char *path, const plx_data_options *reading,
                             plx_error *err) {
    printer out = {.stream = stream, .model = model, .predictor = predictor};
    if (has_bounds) out.n_bounds = 2 * plx_model_describe(model)->n_targets;
    return plx_predictor_run_file(predictor, path, reading, print_rows, &out, err);
}

typedef struct forecast_printer {
    FILE *stream;
    plx_model *model;
    bool has_header, has_dates;
} forecast_printer;

static void print_forecast_header(const forecast_printer *self, const plx_forecast *first) {
    const plx_net *net = plx_model_net(self->model);
    const plx_model_column *target;
    if (first->sequence) {
        print_cell(self->stream, plx_net_attribute(net, "sequence"));
        putc(',', self->stream);
    }
    fputs("step,", self->stream);
    if (self->has_dates) {
        print_cell(self->stream, plx_net_attribute(net, "date"));
        putc(',', self->stream);
    }
    print_names(self->stream, self->model, plx_model_target);
    for (size_t t = 0; first->lower && (target = plx_model_target(self->model, t)); t++)
        for (int side = 0; side < 2; side++) {
            putc(',', self->stream);
            print_prefixed_cell(self->stream, side ? "upper_" : "lower_", target->name);
        }
    putc('\n', self->stream);
}

static void print_steps(void *context, const plx_forecast *forecast) {
    forecast_printer *self = context;
    size_t width = plx_model_describe(self->model)->n_targets;
    if (!self->has_header) {
        self->has_dates = forecast->dates;
        print_forecast_header(self, forecast);
    }
    self->has_header = true;
    for (size_t step = 0; step < forecast->steps && !ferror(self->stream); step++) {
        if (forecast->sequence) {
            print_cell(self->stream, forecast->sequence);
            putc(',', self->stream);
        }
        fprintf(self->stream, "%zu,", step + 1);
        if (self->has_dates)
            fprintf(self->stream, "%s,", forecast->dates ? forecast->dates[step] : "");
        print_cells(self->stream, self->model, plx_model_target, forecast->values + step * width);
        for (size_t i = 0; forecast->lower && i < 2 * width; i++) {
            putc(',', self->stream);
            double bound = (i % 2 ? forecast->upper : forecast->lower)[step * width + i / 2];
            if (!isnan(bound)) print_number_cell(self->stream, bound);
        }
        putc('\n', self->stream);
    }
}

plx_status print_forecasts(FILE *stream, plx_model *model, plx_predictor *predictor,
                           const plx_data *data, size_t steps, bool *has_any, plx_error *err) {
    forecast_printer out = {.stream = stream, .model = model};
    plx_forecast_options options = {
        .struct_size = sizeof options, .steps = steps, .take = print_steps, .context = &out};
    plx_status status = plx_predictor_forecast(predictor, data, &options, err);
    *has_any = out.has_header;
    return status;
}
