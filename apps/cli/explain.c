/* plexa explain */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/arguments.h"
#include "cli/cells.h"
#include "cli/redirection.h"

enum { VALUES_AT_ONCE = 1 << 16 };

typedef struct explanation {
    plx_data_options reading;
    plx_explainer_options options;
    const char *background_path;
    bool contributions, gradients;
    plx_model *model;
    plx_data *data, *background;
    plx_explainer *explainer;
    plx_error err;
} explanation;

static plx_status out_of_memory(explanation *job) {
    job->err = (plx_error){PLX_ERR_MEMORY, "out of memory"};
    return PLX_ERR_MEMORY;
}

static void print_number(double value) {
    putchar(',');
    if (!isnan(value)) print_number_cell(stdout, value);
}

static plx_status print_importances(explanation *job) {
    size_t count = plx_model_describe(job->model)->n_inputs;
    plx_importance *found = calloc(count, sizeof *found);
    if (!found) return out_of_memory(job);
    plx_status status = plx_explainer_importances(job->explainer, found, &job->err);
    if (status == PLX_OK) {
        note("importance is the rise in %s when the column is shuffled",
             plx_model_target(job->model, 0)->labels ? "log loss" : "RMSE");
        puts("column,importance");
    }
    for (size_t i = 0; status == PLX_OK && i < count; i++) {
        print_cell(stdout, plx_model_input(job->model, found[i].input)->name);
        printf(",%.6g\n", found[i].importance);
    }
    free(found);
    return status;
}

/* Among several targets, the predicted labels come before the answers that can be explained. */
static const char *name_subject(const plx_model *model, size_t subject) {
    size_t n_targets = plx_model_describe(model)->n_targets;
    const char *const *labels = plx_model_target(model, 0)->labels;
    if (labels && n_targets == 1) return labels[subject];
    for (size_t t = 0; t < n_targets; t++) subject += plx_model_target(model, t)->labels != NULL;
    return plx_model_answer(model, subject)->name;
}

static void print_row(const explanation *job, plx_explained row, const double *values,
                      size_t count) {
    print_cell(stdout, name_subject(job->model, row.subject));
    print_number(row.prediction);
    if (job->contributions) print_number(row.base);
    for (size_t i = 0; i < count; i++) print_number(values[i]);
    putchar('\n');
}

static plx_status print_rows(explanation *job) {
    size_t width = plx_model_describe(job->model)->n_inputs, block = VALUES_AT_ONCE / width + 64;
    size_t n_rows = plx_data_row_count(job->data);
    plx_explained *rows = calloc(block, sizeof *rows);
    double *values = calloc(block, width * sizeof *values);
    plx_status status = rows && values ? PLX_OK : out_of_memory(job);
    for (size_t first = 0; status == PLX_OK && first < n_rows && !ferror(stdout); first += block) {
        size_t count = n_rows - first < block ? n_rows - first : block;
        status = (job->contributions ? plx_explainer_contributions : plx_explainer_gradients)(
            job->explainer, first, count, rows, values, &job->err);
        if (status != PLX_OK) break;
        if (first == 0) {
            fputs(job->contributions ? "subject,prediction,base," : "subject,prediction,", stdout);
            print_names(stdout, job->model, plx_model_input);
            putchar('\n');
        }
        for (size_t i = 0; i < count; i++) print_row(job, rows[i], values + i * width, width);
    }
    free(rows);
    free(values);
    return status;
}

static plx_status explain(explanation *job, const char *model, const char *data) {
    plx_status status = plx_model_load(&job->model, model, &job->err);
    job->reading.model = job->model;
    if (status == PLX_OK) status = open_data(&job->data, data, &job->reading, &job->err);
    job->reading.labels = NULL;
    if (status == PLX_OK && job->background_path)
        status = open_data(&job->background, job->background_path, &job->reading, &job->err);
    job->options.background = job->background;
    if (status == PLX_OK)
        status =
            plx_explainer_create(&job->explainer, job->model, job->data, &job->options, &job->err);
    if (status != PLX_OK) return status;
    return job->contributions || job->gradients ? print_rows(job) : print_importances(job);
}

static const char *find_conflict(const explanation *job) {
    if (job->contributions && job->gradients)
        return "give --contributions or --gradients, not both";
    if (job->background_path && !job->contributions) return "--background needs --contributions";
    if (job->options.subject && !job->contributions && !job->gradients)
        return "--subject needs --contributions or --gradients";
    return NULL;
}

static const char details[] =
    "The loss is the log loss or the RMSE; among several targets, errors count in standard\n"
    "deviations. Past 200 inputs it draws 2,000 rows, and it shuffles a small table up to 50\n"
    "times.\n\n"
    "The other two write subject, prediction and a value for each input. Contributions also\n"
    "have base, the background's mean, and sum to prediction less base. They take two orders\n"
    "of the inputs for each background row: about 128 predictions for each cell of DATA.\n"
    "Gradients are central differences of 1/256 of a column's deviation, for one unit of it;\n"
    "a category, a date or a missing value has none.\n\n"
    "The default subject is the first target, the second of two labels, or each row's\n"
    "predicted label. Among targets of mixed type, name a probability as p_TARGET_LABEL.\n\n"
    "It reads DATA whole and works on the CPU. A model whose predictions depend on earlier\n"
    "rows is refused.";

int explain_main(int argc, char **argv) {
    explanation job = {.reading = {.struct_size = sizeof job.reading, .listener = console},
                       .options = {.struct_size = sizeof job.options, .listener = console}};
    const char *output = NULL;
    uint64_t samples = 0;
    option_spec options[] = {
        HEADING("the explanation"),
        LETTERED('o', "output", "FILE", parse_text, &output,
                 "write to FILE in place of standard output"),
        OPTION("contributions", NULL, parse_flag, &job.contributions,
               "instead, each row's Shapley values"),
        OPTION("gradients", NULL, parse_flag, &job.gradients,
               "instead, each row's gradient by its inputs"),
        OPTION("subject", "NAME", parse_text, &job.options.subject,
               "the label or target to explain"),
        OPTION("background", "FILE", parse_text, &job.background_path,
               "rows that contributions compare with (default: DATA)"),
        OPTION("samples", "N", parse_positive, &samples,
               "rows to draw (default: 10000; for contributions, 64)"),
        OPTION("seed", "N", parse_whole, &job.options.seed, "random seed"),
        DATA_OPTIONS(job.reading),
        HEADING("running"),
        OPTION("threads", "N", parse_threads, &job.options.threads,
               "number of threads (default: one per core)"),
        LETTERED('q', "quiet", NULL, parse_flag, &quiet, "no notes; warnings stay"),
        {0}};
    verb_spec verb = {
        .operands = "MODEL DATA",
        .n_operands = 2,
        .summary =
            "Writes each column's importance as CSV, the greatest first: how much the loss on\n"
            "DATA rises when the column is shuffled.",
        .example = "plexa explain penguins.plx penguins-held-out.csv",
        .options = options,
        .details = details};
    int status;
    char **operands = parse_arguments(&verb, argc, argv, &status);
    if (!operands) return status;
    if (find_conflict(&job)) {
        complain("%s", find_conflict(&job));
        return EXIT_WRONG_CALL;
    }
    job.options.samples = samples;
    redirection file = {0};
    status = EXIT_DONE;
    if (output && strcmp(output, "-") != 0)
        status = exit_status(redirect_output(&file, output, ".csv .txt", &job.err), &job.err);
    if (status == EXIT_DONE)
        status = exit_status(explain(&job, operands[0], operands[1]), &job.err);
    status = finish_output(&file, status);
    plx_explainer_destroy(job.explainer);
    plx_data_destroy(job.background);
    plx_data_destroy(job.data);
    plx_model_destroy(job.model);
    return status;
}
