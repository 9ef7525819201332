/* plexa sample */
#include <stdlib.h>

#include "cli/answering.h"
#include "cli/cells.h"

static int sample(answering *job, char **operands, plx_sample_options *options, uint64_t count) {
    plx_status status = plx_model_load(&job->model, operands[0], &job->err);
    if (status == PLX_OK && operands[1]) {
        job->reading.model = job->model;
        status = open_data(&job->data, operands[1], &job->reading, &job->err);
    }
    if (status != PLX_OK) return exit_status(status, &job->err);
    size_t width = plx_model_describe(job->model)->n_inputs;
    if (!count) count = job->data ? plx_data_row_count(job->data) : 10;
    double *rows = calloc(count, width * sizeof *rows);
    if (!rows) {
        complain("out of memory");
        return EXIT_FAILED;
    }
    options->clamps = job->data;
    status = plx_rbm_sample(job->model, options, count, rows, &job->err);
    if (status == PLX_OK) {
        print_names(stdout, job->model, plx_model_input);
        putchar('\n');
    }
    for (size_t i = 0; status == PLX_OK && i < count; i++) {
        print_cells(stdout, job->model, plx_model_input, rows + i * width);
        putchar('\n');
    }
    free(rows);
    return exit_status(status, &job->err);
}

static const char details[] =
    "Rows are in the data's own units. Each has a chain of its own, which is annealed for the\n"
    "first half of its steps.";

int sample_main(int argc, char **argv) {
    answering job = answering_defaults();
    plx_sample_options sampling = {.struct_size = sizeof sampling, .listener = console};
    uint64_t count = 0;
    option_spec options[] = {HEADING("sampling"),
                             LETTERED('n', "count", "N", parse_positive, &count,
                                      "rows to draw (default: 10, or one for each row of DATA)"),
                             OPTION("steps", "N", parse_positive, &sampling.steps,
                                    "Gibbs sampling steps (default: 1000)"),
                             OPTION("means", NULL, parse_flag, &sampling.means,
                                    "write probabilities in place of 0 and 1"),
                             OPTION("seed", "N", parse_whole, &sampling.seed, "random seed"),
                             DATA_OPTIONS(job.reading),
                             RUNNING_OPTIONS(sampling),
                             {0}};
    verb_spec verb = {
        .operands = "MODEL [DATA]",
        .n_operands = 2,
        .summary =
            "Draws rows from an rbm, as CSV. With DATA it keeps the cells that are there, and\n"
            "draws the missing ones.",
        .example = "plexa train letters.csv --model rbm --hidden 16 --epochs 2000 -o letters.plx\n"
                   "  plexa sample letters.plx letters-gaps.csv > filled.csv",
        .options = options,
        .details = details};
    int status;
    char **operands = parse_arguments(&verb, argc, argv, &status);
    if (!operands) return status;
    status = sample(&job, operands, &sampling, count);
    answering_close(&job);
    return status;
}
