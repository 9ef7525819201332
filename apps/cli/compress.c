/* plexa compress */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/arguments.h"
#include "cli/guard.h"
#include "cli/progress.h"

enum { MAX_SCORES = 3 };

typedef struct job {
    plx_data_options reading;
    plx_compress_options options;
    const char *output, *validation_path;
    plx_model *model, *small;
    plx_data *data, *validation;
    plx_error err;
} job;

/* As flash is counted: k is 1024. */
static const char *parse_bytes(char *text, void *to) {
    static const char *const units[] = {"", "b", "k", "kb", "kib", "m", "mb", "mib", NULL};
    char *end, unit[5] = "";
    double number = strtod(text, &end);
    end += *end == ' ';
    for (size_t i = 0; i + 1 < sizeof unit && end[i]; i++) unit[i] = (char)(end[i] | 32);
    int place = place_of_word(unit, units);
    number *= place < 2 ? 1 : place < 5 ? 1024 : 1024 * 1024;
    if (place < 0 || !(number >= 1 && number <= 0x1p40))
        return "a number of bytes, such as 5000 or 16k";
    *(size_t *)to = (size_t)number;
    return NULL;
}

static bool show_progress(void *context, const plx_progress *progress) {
    progress_display *display = context;
    progress_show(display, progress);
    if (progress->epoch < progress->last_epoch) return true;
    progress_end(display);
    *display = progress_start(NULL); /* a larger student may follow */
    return true;
}

/* The first few about the whole model. */
static plx_status score(job *j, const plx_model *model, plx_metric *metrics, size_t *count) {
    plx_predictor_options options = {.struct_size = sizeof options, .threads = j->options.threads};
    plx_predictor *predictor;
    const plx_scores *scores;
    plx_status status = plx_predictor_create(&predictor, model, &options, &j->err);
    if (status == PLX_OK)
        status = plx_predictor_evaluate(predictor, j->validation ? j->validation : j->data, &scores,
                                        &j->err);
    *count = 0;
    for (size_t i = 0; status == PLX_OK && i < scores->n_metrics && *count < MAX_SCORES; i++) {
        static const char *const shown[] = {"accuracy", "log_loss", "rmse", "mae", "r2", NULL};
        int place = scores->metrics[i].subject ? -1 : place_of_word(scores->metrics[i].name, shown);
        if (place >= 0)
            metrics[(*count)++] = (plx_metric){shown[place], NULL, scores->metrics[i].value};
    }
    plx_predictor_destroy(predictor);
    return status;
}

static plx_status print_report(job *j) {
    plx_metric before[MAX_SCORES], after[MAX_SCORES];
    plx_footprint footprint = {.struct_size = sizeof footprint};
    size_t n_before, n_after = 0;
    plx_status status = score(j, j->model, before, &n_before);
    if (status == PLX_OK) status = score(j, j->small, after, &n_after);
    if (status == PLX_ERR_DATA && !j->validation) {
        note("no scores: %s", j->err.message);
        status = PLX_OK;
    }
    if (status == PLX_OK) status = plx_model_footprint(j->small, &footprint, &j->err);
    if (status == PLX_OK) status = plx_model_save(j->small, j->output, &j->err);
    if (status != PLX_OK) return status;
    if (n_after && !j->validation)
        note("the scores are on the rows given; for rows that the model has not met, give "
             "--validation");
    if (n_after) printf("%-10s %12s %12s\n", "", "before", "after");
    for (size_t i = 0; i < n_after && i < n_before; i++)
        printf("%-10s %12.6g %12.6g\n", before[i].name, before[i].value, after[i].value);
    printf("flash: %zu bytes\nRAM: %zu bytes\n", footprint.flash, footprint.ram);
    return PLX_OK;
}

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static plx_status compress(job *j, char **operands) {
    plx_status status = guard_output(j->output, ".plx", &j->err);
    if (status == PLX_OK) status = plx_check_writable(j->output, &j->err);
    if (status == PLX_OK) status = plx_model_load(&j->model, operands[0], &j->err);
    j->reading.model = j->model;
    if (status == PLX_OK) status = open_data(&j->data, operands[1], &j->reading, &j->err);
    if (status == PLX_OK && j->validation_path) {
        j->reading.labels = NULL;
        status = open_data(&j->validation, j->validation_path, &j->reading, &j->err);
    }
    if (status != PLX_OK) return status;
    progress_display display = progress_start(NULL);
    j->options.progress = show_progress;
    j->options.context = &display;
    status = plx_model_compress(&j->small, j->model, j->data, &j->options, &j->err);
    progress_end(&display);
    return status == PLX_OK ? print_report(j) : status;
}

static const char details[] =
    "Quantising keeps every unit and member. A model that is then over the budget, or cannot\n"
    "be quantised, is distilled: a student of two ReLU layers learns its predictions, on DATA\n"
    "and on up to 120,000 rows that mix similar ones. The student is the widest that fits, up\n"
    "to 256 units a layer, unless one of a quarter of the size already matches. A budget that\n"
    "cannot be met is an error that gives the smallest that can. DATA needs no targets. An\n"
    "ensemble's spread is lost.\n\n"
    "Flash and RAM are what the export adds to a firmware, with GCC 12 at -Os: code and\n"
    "tables, and the stack of one call. For float32 they include the compiler's arithmetic\n"
    "and newlib-nano's functions, and assume that the linker drops unused sections.";

int compress_main(int argc, char **argv) {
    job j = {.reading = {.struct_size = sizeof j.reading, .listener = console},
             .options = {
                 .struct_size = sizeof j.options, .threads = PLX_ALL_CORES, .listener = console}};
    option_spec options[] = {
        HEADING("compressing"),
        LETTERED('o', "output", "MODEL", parse_text, &j.output, "the file to write; required"),
        OPTION("flash", "BYTES", parse_bytes, &j.options.flash,
               "distil the model to fit in this much flash, such as 16k"),
        OPTION("precision", "int8|float32", parse_text, &j.options.precision,
               "number type of the result (default: int8)"),
        OPTION("validation", "FILE", parse_text, &j.validation_path,
               "rows to score the result on (default: DATA)"),
        OPTION("seed", "N", parse_whole, &j.options.seed, "random seed for distillation"),
        OPTION("threads", "N", parse_threads, &j.options.threads,
               "number of threads (default: one per core)"),
        LETTERED('q', "quiet", NULL, parse_flag, &quiet, "no notes or progress; warnings stay"),
        DATA_OPTIONS(j.reading),
        {0}};
    verb_spec verb = {
        .operands = "MODEL DATA",
        .n_operands = 2,
        .summary =
            "Quantises a model to 8-bit integers, and with --flash distils it into a net that "
            "fits.\n"
            "DATA has typical rows, such as those of training. It prints the scores before and\n"
            "after, and the flash and RAM that the C export needs on a Cortex-M0.",
        .example = "plexa compress penguins.plx penguins.csv --flash 4k -o small.plx",
        .options = options,
        .details = details};
    int status;
    char **operands = parse_arguments(&verb, argc, argv, &status);
    if (!operands) return status;
    if (!j.output) {
        complain("name the file to write, with -o");
        return EXIT_WRONG_CALL;
    }
    if (is_same_file(j.output, operands[0])) {
        complain(
            "the result would replace its original, which alone can learn on; name another file");
        return EXIT_WRONG_CALL;
    }
    status = exit_status(compress(&j, operands), &j.err);
    plx_model_destroy(j.model);
    plx_model_destroy(j.small);
    plx_data_destroy(j.data);
    plx_data_destroy(j.validation);
    return status;
}
