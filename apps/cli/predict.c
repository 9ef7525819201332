/* plexa predict */
#include <stdlib.h>
#include <string.h>

#include "cli/answering.h"
#include "cli/predictions.h"
#include "cli/redirection.h"

static int predict(answering *job, const char *path, uint64_t steps) {
    bool is_forecaster = strcmp(plx_model_describe(job->model)->kind, "forecast") == 0;
    if (steps || job->running.since || (is_forecaster && !job->reading.copy)) {
        job->reading.model = job->model;
        int status = exit_status(open_data(&job->data, path, &job->reading, &job->err), &job->err);
        return status == EXIT_DONE ? forecast(job, steps) : status;
    }
    plx_status status =
        print_predictions(stdout, job->model, job->predictor, job->running.interval > 0, path,
                          &job->reading, &job->err);
    return exit_status(blame_model(status, path, &job->err), &job->err);
}

const char *parse_level(char *text, void *to) {
    char *end;
    double level = *(double *)to = strtod(text, &end);
    return !*end && level > 0 && level < 1 ? NULL : "a level between 0 and 1, such as 0.9";
}

static const char details[] =
    "A classifier's columns are the label, and p_LABEL for each label. A regression's are the\n"
    "targets, in their own units. A copy of the target is named actual_TARGET. Text that a\n"
    "spreadsheet would run as a formula gets an apostrophe in front. A long table is read in\n"
    "batches, so lines may be written before a late error; -o replaces its file only if all\n"
    "rows succeed.\n\n"
    "Intervals are quantiles of up to 8,192 held-out residuals, scaled by a small model of\n"
    "their size, so they widen where the errors do. A level needs 2 / (1 - LEVEL) - 1\n"
    "residuals, which is 19 for 0.9. It holds over all rows, and only roughly within a part\n"
    "of them. A target that was never negative gets no negative bound. Targets of mixed type\n"
    "have no intervals, nor has a model trained with --validation 0. One that was resumed on\n"
    "other rows, or with another seed, needs a validation file for them.\n\n"
    "Without --steps, a model of series gives each row columns such as x+1 to x+6; the kind\n"
    "forecast does so with --copy. Each sequence starts from an empty memory.";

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
               "add a prediction interval of this coverage, such as 0.9"),
        OPTION("steps", "N", parse_positive, &steps,
               "instead, forecast N rows past the end of each sequence"),
        OPTION("since", "DATE", parse_text, &job.running.since, "or forecast from this date on"),
        TUNING_OPTION(job),
        DATA_OPTIONS(job.reading),
        RUNNING_OPTIONS(job.running),
        {0}};
    verb_spec verb = {
        .operands = "MODEL DATA",
        .n_operands = 2,
        .summary = "Writes CSV with a header and a line for each row: the prediction, and for a\n"
                   "classifier each label's probability. Columns are found by name.",
        .example = "plexa predict penguins.plx penguins-held-out.csv > predictions.csv",
        .options = options,
        .details = details};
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
