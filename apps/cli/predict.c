/* plexa predict */

#include <stdlib.h>

#include "cli/answering.h"
#include "cli/cells.h"

enum { BLOCK_ANSWERS = 1 << 16 };

static int predict(answering *job) {
    size_t n_rows = plx_data_row_count(job->data),
           width = plx_model_describe(job->model)->n_answers;
    size_t block = BLOCK_ANSWERS / width + 1;
    double *answers = malloc(block * width * sizeof *answers);
    if (!answers) {
        complain("out of memory");
        return EXIT_FAILED;
    }
    plx_status status = plx_predictor_bind(job->predictor, job->data, &job->err);
    if (status == PLX_OK) print_names(job->model, plx_model_answer);
    for (size_t first = 0; status == PLX_OK && first < n_rows && !ferror(stdout); first += block) {
        size_t count = n_rows - first < block ? n_rows - first : block;
        status = plx_predictor_run_bound(job->predictor, first, count, answers, &job->err);
        for (size_t i = 0; status == PLX_OK && i < count; i++)
            print_cells(job->model, plx_model_answer, answers + i * width);
    }
    free(answers);
    return exit_status(status, &job->err);
}

int predict_main(int argc, char **argv) {
    answering job = answering_defaults();
    uint64_t steps = 0;
    option_spec options[] = {HEADING("answers"),
                             OPTION("steps", "N", parse_positive, &steps,
                                    "instead, forecast so many rows past the end of each sequence"),
                             TUNING_OPTION(job),
                             DATA_OPTIONS(job.reading),
                             RUNNING_OPTIONS(job.running),
                             {0}};
    verb_spec verb = {
        "MODEL DATA", 2,
        "Writes CSV with a header and a line for each row: the prediction, and for a\n"
        "classifier each label's probability. Columns are found by name.",
        "plexa predict penguins.plx penguins-held-out.csv > answers.csv", options};
    int status;
    char **operands = parse_arguments(&verb, argc, argv, &status);
    if (!operands) return status;
    status = exit_status(answering_open(&job, operands[0], operands[1]), &job.err);
    if (status == EXIT_DONE) status = steps ? forecast(&job, steps) : predict(&job);
    answering_close(&job);
    return status;
}
