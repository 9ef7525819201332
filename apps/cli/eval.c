/* plexa eval */
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "cli/answering.h"

enum { MAX_SHOWN_LABELS = 30, VALUE_WIDTH = 11 };

static int larger(int a, int b) { return a > b ? a : b; }

/* Four decimals, unless they would hide the value or drown it in digits. */
static void print_value(double value, int width) {
    if (isnan(value))
        printf("%*s", width, "-");
    else if (value == 0 || (fabs(value) >= 0.01 && fabs(value) < 1000))
        printf("%*.4f", width, value);
    else
        printf("%*.*g", width, fabs(value) < 1 ? 4 : 7, value);
}

static int value_width(plx_metric metric) { return larger(VALUE_WIDTH, text_width(metric.name)); }

/* A row for each subject, whose metrics lie side by side. */
static void print_subjects(const plx_metric *metrics, size_t count) {
    int width = 0;
    for (size_t i = 0; i < count; i++) width = larger(width, text_width(metrics[i].subject));
    for (size_t i = 0, head = 0; i < count; i++) {
        if (i == 0 || metrics[i].subject != metrics[i - 1].subject) {
            if (i == 0 || strcmp(metrics[i].name, metrics[head].name) != 0) {
                printf("%s\n%*s", i ? "\n" : "", width, "");
                for (size_t j = head = i; j < count && metrics[j].subject == metrics[i].subject;
                     j++)
                    printf(" %*s", value_width(metrics[j]), metrics[j].name);
            }
            putchar('\n');
            print_text(stdout, metrics[i].subject, width);
        }
        putchar(' ');
        print_value(metrics[i].value, value_width(metrics[i]));
    }
    putchar('\n');
}

static void print_confusion(const plx_scores *scores, const char *const *labels) {
    size_t count = scores->n_labels;
    int digits = snprintf(NULL, 0, "%zu", scores->n_rows), width = 0;
    for (size_t i = 0; i < count; i++) width = larger(width, text_width(labels[i]));
    printf("\nconfusion: a row for each true label, a column for each predicted one\n%*s", width,
           "");
    for (size_t j = 0; j < count; j++)
        print_text(stdout, labels[j], -2 - larger(digits, text_width(labels[j])));
    for (size_t i = 0; i < count; i++) {
        putchar('\n');
        print_text(stdout, labels[i], width);
        for (size_t j = 0; j < count; j++)
            printf("  %*" PRIu64, larger(digits, text_width(labels[j])),
                   scores->confusion[i * count + j]);
    }
    putchar('\n');
}

static void print_scores(const plx_scores *scores, const char *const *labels) {
    size_t i = 0;
    for (; i < scores->n_metrics && !scores->metrics[i].subject; i++) {
        printf("%-18s ", scores->metrics[i].name);
        print_value(scores->metrics[i].value, 0);
        putchar('\n');
    }
    printf("%-18s %zu\n", "rows", scores->n_rows);
    if (i < scores->n_metrics) print_subjects(scores->metrics + i, scores->n_metrics - i);
    if (!labels || !scores->confusion) return;
    if (scores->n_labels <= MAX_SHOWN_LABELS)
        print_confusion(scores, labels);
    else
        note("the confusion matrix is too wide to show; --json has it");
}

static json_t *member_object(json_t *parent, const char *key) {
    if (!json_object_get(parent, key)) json_object_set_new(parent, key, json_object());
    return json_object_get(parent, key);
}

static bool add_confusion(json_t *json, const plx_scores *scores, const char *const *labels) {
    json_t *names = json_array(), *rows = json_array();
    int failed = 0;
    for (size_t i = 0; i < scores->n_labels; i++) {
        json_t *row = json_array();
        for (size_t j = 0; j < scores->n_labels; j++)
            failed |= json_array_append_new(
                row, json_integer((json_int_t)scores->confusion[i * scores->n_labels + j]));
        failed |= json_array_append_new(rows, row);
        failed |= json_array_append_new(names, json_string(labels[i]));
    }
    failed |= json_object_set_new(json, "labels", names);
    failed |= json_object_set_new(json, "confusion", rows);
    return !failed;
}

static int print_json(const plx_scores *scores, const char *const *labels) {
    json_t *json = json_pack("{sI}", "rows", (json_int_t)scores->n_rows);
    bool whole = true;
    for (size_t i = 0; whole && i < scores->n_metrics; i++) {
        plx_metric metric = scores->metrics[i];
        json_t *owner = json;
        if (metric.subject)
            owner = member_object(member_object(json, labels ? "by_label" : "by_target"),
                                  metric.subject);
        whole = !json_object_set_new(
            owner, metric.name, isfinite(metric.value) ? json_real(metric.value) : json_null());
    }
    whole = whole && (!labels || !scores->confusion || add_confusion(json, scores, labels));
    whole = whole && (json_dumpf(json, stdout, JSON_REAL_PRECISION(15)) == 0 || ferror(stdout));
    if (whole)
        putchar('\n');
    else
        complain("out of memory");
    json_decref(json);
    return whole ? EXIT_DONE : EXIT_FAILED;
}

static int evaluate(answering *job, const char *path, bool as_json, double started) {
    const plx_scores *scores;
    double loaded = seconds_now();
    plx_status status =
        plx_predictor_evaluate_file(job->predictor, path, &job->reading, &scores, &job->err);
    if (status != PLX_OK) return exit_status(blame_model(status, path, &job->err), &job->err);
    loaded += scores->reading_seconds;
    note_speed("CPS",
               (double)plx_net_link_count(plx_model_net(job->model)) * (double)scores->n_rows,
               seconds_now() - loaded, loaded - started);
    bool is_mixed = plx_model_describe(job->model)->task == PLX_TASK_MIXED;
    const char *const *labels = is_mixed ? NULL : plx_model_answer(job->model, 0)->labels;
    if (as_json) return print_json(scores, labels);
    print_scores(scores, labels);
    return EXIT_DONE;
}

static const char details[] =
    "scores:\n"
    "  classifier    accuracy, balanced_accuracy, log_loss, auc, average_precision, brier\n"
    "  each label    precision, recall, f1, auc, average_precision\n"
    "  regression    rmse, mae, max_error, r2; also for each of several targets\n"
    "  multi-label   a regression's, subset_accuracy, hamming_loss, f1, log_loss, auc, "
    "average_precision, brier\n\n"
    "auc, average_precision and brier are scikit-learn's, ties included. With two labels they\n"
    "are the second's. With more, the first two are means of each label that has rows against\n"
    "the rest, and brier is a sum. Ranking is exact in float32 up to 2,097,152 probabilities;\n"
    "more tie in up to 65,536 bins of their log odds, within about 50 MB. Over several\n"
    "targets, errors are pooled and the other scores are means.\n\n"
    "A row without a target is left out. One with an unknown label is wrong in accuracy, and\n"
    "left out of the other scores. Where a row's targets are one 1 among 0s, it is right if\n"
    "its largest output is that one.\n\n"
    "The JSON also has rows, and by_label or by_target; an undefined score is null.\n"
    "confusion[i][j] counts the rows of labels[i] that were predicted as labels[j], never\n"
    "weighted. It is there for up to 1,000 labels, and is printed for up to 30.";

int eval_main(int argc, char **argv) {
    answering job = answering_defaults();
    bool as_json = false;
    option_spec options[] = {
        HEADING("output"),
        OPTION("json", NULL, parse_flag, &as_json, "write the scores as one JSON object"),
        OPTION("weighted", NULL, parse_flag, &job.running.weighted,
               "count each row by the model's weight column"),
        OPTION("since", "DATE", parse_text, &job.running.since,
               "score the forecasts of the rows from this date on"),
        OPTION("interval", "LEVEL", parse_level, &job.running.interval,
               "also give the coverage of the prediction intervals"),
        TUNING_OPTION(job),
        DATA_OPTIONS(job.reading),
        RUNNING_OPTIONS(job.running),
        {0}};
    verb_spec verb = {
        .operands = "MODEL DATA",
        .n_operands = 2,
        .summary =
            "Scores a model on rows with known targets: accuracy, AUC and a confusion matrix\n"
            "for a classifier, rmse and other errors for a regression.",
        .example = "plexa eval penguins.plx penguins-held-out.csv",
        .options = options,
        .details = details};
    int status;
    char **operands = parse_arguments(&verb, argc, argv, &status);
    if (!operands) return status;
    job.reading.threads = job.running.threads;
    double started = seconds_now();
    status = exit_status(answering_open(&job, operands[0]), &job.err);
    if (status == EXIT_DONE) status = evaluate(&job, operands[1], as_json, started);
    answering_close(&job);
    return status;
}
