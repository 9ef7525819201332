/* plexa predict */
#include <stdlib.h>
#include <string.h>

#include "cli/answering.h"
#include "cli/cells.h"
#include "cli/redirection.h"

typedef struct printer {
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
    print_names(self->model, plx_model_answer);
    for (size_t i = 0; i < self->n_bounds; i++) {
        putchar(',');
        print_prefixed_cell(stdout, sides[i % 2], plx_model_target(self->model, i / 2)->name);
    }
    for (size_t i = 0; (name = plx_predictor_copied(self->predictor, PLX_COPIED_NAMES, i)); i++) {
        putchar(',');
        print_prefixed_cell(stdout, is_answer(self, name) ? "actual_" : "", name);
    }
    putchar('\n');
}

static bool print_rows(void *context, size_t count, const double *answers) {
    printer *self = context;
    size_t width = plx_model_describe(self->model)->n_answers;
    const char *cell;
    if (!self->has_header) print_header(self);
    self->has_header = true;
    for (size_t row = 0; row < count; row++) {
        print_cells(self->model, plx_model_answer, answers);
        answers += width;
        for (size_t i = 0; i < self->n_bounds; i++) {
            putchar(',');
            print_number_cell(*answers++);
        }
        for (size_t i = 0; (cell = plx_predictor_copied(self->predictor, row, i)); i++) {
            putchar(',');
            print_cell(stdout, cell);
        }
        putchar('\n');
    }
    return !ferror(stdout);
}

static int predict(answering *job, const char *path, uint64_t steps) {
    bool is_forecaster = strcmp(plx_model_describe(job->model)->kind, "forecast") == 0;
    if (steps || job->running.since || (is_forecaster && !job->reading.copy)) {
        job->reading.model = job->model;
        int status = exit_status(open_data(&job->data, path, &job->reading, &job->err), &job->err);
        return status == EXIT_DONE ? forecast(job, steps) : status;
    }
    printer out = {.model = job->model, .predictor = job->predictor};
    if (job->running.interval) out.n_bounds = 2 * plx_model_describe(job->model)->n_targets;
    plx_status status =
        plx_predictor_run_file(job->predictor, path, &job->reading, print_rows, &out, &job->err);
    return exit_status(blame_model(status, path, &job->err), &job->err);
}

const char *parse_level(char *text, void *to) {
    char *end;
    double level = *(double *)to = strtod(text, &end);
    return !*end && level > 0 && level < 1 ? NULL : "a level between 0 and 1, such as 0.9";
}

int predict_main(int argc, char **argv) {
    answering job = answering_defaults();
    uint64_t steps = 0;
    const char *output = NULL;
    option_spec options[] = {
        HEADING("predictions"),
        LETTERED('o', "output", "FILE", parse_text, &output,
                 "write to FILE in place of standard output"),
        OPTION("copy", "COLUMNS", parse_text, &job.reading.copy,
               "add these columns of DATA, such as ids, as they are spelled"),
        OPTION("interval", "LEVEL", parse_level, &job.running.interval,
               "add bounds that hold the target in this share of rows, such as 0.9"),
        OPTION("steps", "N", parse_positive, &steps,
               "instead, forecast N rows past the end of each sequence"),
        OPTION("since", "DATE", parse_text, &job.running.since, "or forecast from this date on"),
        TUNING_OPTION(job),
        DATA_OPTIONS(job.reading),
        RUNNING_OPTIONS(job.running),
        {0}};
    verb_spec verb = {
        "MODEL DATA", 2,
        "Writes CSV with a header and a line for each row: the prediction, and for a\n"
        "classifier each label's probability. Columns are found by name.",
        "plexa predict penguins.plx penguins-held-out.csv > predictions.csv", options};
    int status;
    char **operands = parse_arguments(&verb, argc, argv, &status);
    if (!operands) return status;
    job.reading.threads = job.running.threads;
    if ((steps || job.running.since) && job.reading.copy) {
        complain("the rows of --steps are not in DATA, so they have nothing for --copy");
        return EXIT_WRONG_CALL;
    }
    status = exit_status(answering_open(&job, operands[0]), &job.err);
    redirection file = {0};
    if (status == EXIT_DONE && output && strcmp(output, "-") != 0)
        status = exit_status(redirect_output(&file, output, ".csv .txt", &job.err), &job.err);
    if (status == EXIT_DONE) status = predict(&job, operands[1], steps);
    status = finish_output(&file, status);
    answering_close(&job);
    return status;
}
