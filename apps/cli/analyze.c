/* plexa analyze. Batch programs take its words by position, so the layout is SNNS's. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/arguments.h"
#include "cli/failure.h"
#include "cli/guard.h"
#include "script/rating.h"

enum { N_RATED = UNRATED, MAX_IN_MATRIX = 4096 };

static const char *const grade_labels[N_RATED] = {"wrong   : ", "right   : ", "unknown : "};

typedef struct class_pair {
    bool given;
    long true_class, winner;
} class_pair;

typedef struct request {
    const char *in, *out;
    criterion by;
    bool lists[N_RATED], lists_all, is_verbose;
    class_pair specific;
    bool has_statistics, has_classes, has_matrix;
} request;

static rating rate_record(const request *r, const plx_snns_results *results, size_t record) {
    size_t width = results->n_outputs;
    return rate_pattern(r->by, results->targets + record * width, results->outputs + record * width,
                        width);
}

static void list_patterns(FILE *out, const request *r, const plx_snns_results *results) {
    size_t first = results->first_pattern;
    for (size_t i = 0; i < results->count; i++)
        if (results->subpatterns[i] > 1) first = 1;
    for (size_t i = 0; i < results->count; i++) {
        rating it = rate_record(r, results, i);
        if (it.grade != UNRATED && (r->lists_all || r->lists[it.grade]))
            fprintf(out, "%s%zu\n", r->is_verbose ? grade_labels[it.grade] : "", first + i);
        if (r->specific.given && it.true_class == r->specific.true_class &&
            it.winner == r->specific.winner)
            fprintf(out, "%s%zu\n", r->is_verbose ? "specific : " : "", first + i);
    }
}

typedef struct counts {
    size_t total, by_grade[N_RATED + 1];
} counts;

static void print_counts(FILE *out, const counts *c) {
    for (size_t v = 0; v < N_RATED; v++)
        fprintf(out, "%s%5.2f %%  ( %zu pattern(s) )\n", grade_labels[v],
                c->total ? 100.0 * (double)c->by_grade[v] / (double)c->total : 0, c->by_grade[v]);
}

/* The last row is for patterns without a class, and the last column for those without a winner. */
static void print_matrix(FILE *out, const size_t *matrix, size_t n_classes) {
    fputs("\nCONFUSION MATRIX ( rows: true class, columns: winner )\n  class", out);
    for (size_t column = 0; column < n_classes; column++) fprintf(out, " %7zu", column);
    fputs(" unknown\n", out);
    for (size_t row = 0; row <= n_classes; row++) {
        if (row < n_classes)
            fprintf(out, "%7zu", row);
        else
            fputs("noclass", out);
        for (size_t column = 0; column <= n_classes; column++) fprintf(out, " %7zu", *matrix++);
        fputc('\n', out);
    }
}

static void print_statistics(FILE *out, const request *r, const plx_snns_results *results,
                             counts *by_class, size_t *matrix) {
    size_t n = results->n_outputs;
    counts all = {.total = results->count};
    double error = 0;
    for (size_t i = 0; i < results->count * n; i++)
        error += pow((double)results->targets[i] - results->outputs[i], 2);
    for (size_t i = 0; i < results->count; i++) {
        rating it = rate_record(r, results, i);
        size_t row = it.true_class == NO_CLASS ? n : (size_t)it.true_class;
        all.by_grade[it.grade]++;
        by_class[row].total++, by_class[row].by_grade[it.grade]++;
        if (r->has_matrix)
            matrix[row * (n + 1) + (it.winner == NO_CLASS ? n : (size_t)it.winner)]++;
    }
    fprintf(out, "STATISTICS ( %zu patterns )\n", all.total);
    print_counts(out, &all);
    fprintf(out, "error   : %f\n", error);
    for (size_t c = 0; r->has_classes && c < n; c++) {
        fprintf(out, "\nCLASS %zu ( %zu patterns )\n", c, by_class[c].total);
        print_counts(out, &by_class[c]);
    }
    if (r->has_matrix) print_matrix(out, matrix, n);
}

typedef struct analysis {
    const request *request;
    const plx_snns_results *results;
} analysis;

static plx_status report(FILE *out, void *context, plx_error *err) {
    const request *r = ((analysis *)context)->request;
    const plx_snns_results *results = ((analysis *)context)->results;
    if (!r->has_statistics && !r->has_classes && !r->has_matrix) {
        list_patterns(out, r, results);
        return PLX_OK;
    }
    size_t side = results->n_outputs + 1;
    counts *by_class = calloc(side, sizeof *by_class);
    size_t *matrix = calloc(r->has_matrix ? side * side : 1, sizeof *matrix);
    bool ok = by_class && matrix;
    if (ok) print_statistics(out, r, results, by_class, matrix);
    free(by_class);
    free(matrix);
    return ok ? PLX_OK : fail(err, PLX_ERR_MEMORY, "out of memory");
}

static int analyze(const request *r, const plx_snns_results *results) {
    if (!results->targets || !results->n_outputs) {
        complain("the results have no teaching output; write them with "
                 "saveResult(file, 1, PAT, FALSE, TRUE)");
        return EXIT_FAILED;
    }
    if (r->has_matrix && results->n_outputs > MAX_IN_MATRIX) {
        complain("a confusion matrix has at most %d classes", MAX_IN_MATRIX);
        return EXIT_FAILED;
    }
    analysis job = {r, results};
    plx_error err;
    return exit_status(
        r->out ? plx_write_file(r->out, report, &job, &err) : report(stdout, &job, &err), &err);
}

static const char *parse_rule(char *text, void *to) {
    int place = place_of_word(text, (const char *const[]){"402040", "WTA", "band", NULL});
    if (place < 0) return "402040, WTA or band";
    *(rating_rule *)to = (rating_rule)place;
    return NULL;
}

static const char *parse_bound(char *text, void *to) {
    double number;
    if (!read_number(text, &number)) return "a number";
    *(float *)to = (float)number;
    return NULL;
}

static const char *parse_pair(char *text, void *to) {
    class_pair *pair = to;
    char *middle, *end;
    pair->true_class = strtol(text, &middle, 10);
    pair->winner = strtol(middle, &end, 10);
    pair->given = end > middle && !end[strspn(end, " ")];
    return pair->given ? NULL : "two classes in one argument, such as \"2 0\"";
}

static void fill_defaults(request *r) {
    static const float bounds[][2] = {
        [RULE_402040] = {0.4f, 0.6f}, [RULE_WTA] = {0, 0}, [RULE_BAND] = {0.1f, 0.1f}};
    if (isnan(r->by.low)) r->by.low = bounds[r->by.rule][0];
    if (isnan(r->by.high)) r->by.high = bounds[r->by.rule][1];
    if (!r->lists[RIGHT] && !r->lists[UNKNOWN] && !r->specific.given) r->lists[WRONG] = true;
}

static const char details[] =
    "rules:\n"
    "  402040   an output wins if it alone reaches high, and no other is above low\n"
    "  WTA      the greatest output wins if it is above high, and leads by more than low\n"
    "  band     right if all outputs lie from target - low to target + high, wrong if none does\n\n"
    "Under the first two, a pattern is right if its true class wins, wrong if another does,\n"
    "and else unknown. For a net with one output, use band.\n\n"
    "The file must include the teaching output. A pattern's true class is the place of its\n"
    "greatest target, from 0. With several outputs and no target above 0, it has none and\n"
    "only counts in the total. The matrix has up to 4,096 classes.";

int analyze_main(int argc, char **argv) {
    request r = {.in = "-", .by = {RULE_402040, NAN, NAN}};
    option_spec options[] = {
        HEADING("files"),
        LETTERED('i', "input", "FILE", parse_text, &r.in,
                 "the result file (default: standard input)"),
        LETTERED('o', "output", "FILE", parse_text, &r.out,
                 "write to FILE in place of standard output"),
        HEADING("rating"),
        LETTERED('e', "rule", "402040|WTA|band", parse_rule, &r.by.rule,
                 "how a pattern is rated (default: 402040)"),
        LETTERED('l', "low", "NUMBER", parse_bound, &r.by.low,
                 "lower bound (default: 0.4, 0 or 0.1, by the rule)"),
        LETTERED('h', "high", "NUMBER", parse_bound, &r.by.high,
                 "upper bound (default: 0.6, 0 or 0.1, by the rule)"),
        HEADING("listing pattern numbers"),
        LETTERED('w', "wrong", NULL, parse_flag, &r.lists[WRONG], "the wrong ones; the default"),
        LETTERED('r', "right", NULL, parse_flag, &r.lists[RIGHT], "the right ones"),
        LETTERED('u', "unknown", NULL, parse_flag, &r.lists[UNKNOWN], "the unknown ones"),
        LETTERED('a', "all", NULL, parse_flag, &r.lists_all, "all three"),
        LETTERED('S', "specific", "\"T C\"", parse_pair, &r.specific,
                 "those of class T whose winner is C; -1 is none"),
        LETTERED('v', "verbose", NULL, parse_flag, &r.is_verbose, "put the rating before each"),
        HEADING("counting instead"),
        LETTERED('s', "statistics", NULL, parse_flag, &r.has_statistics, "the counts and the SSE"),
        LETTERED('c', "classes", NULL, parse_flag, &r.has_classes, "add each class's counts"),
        LETTERED('m', "matrix", NULL, parse_flag, &r.has_matrix, "add a confusion matrix"),
        {0}};
    verb_spec verb = {.operands = "",
                      .summary = "Rates each pattern of an SNNS result file as right, wrong or "
                                 "unknown.",
                      .example = "plexa analyze -s -e WTA -i segments.res",
                      .options = options,
                      .details = details};
    int status;
    argv[0] = "analyze";
    if (!parse_arguments(&verb, argc, argv, &status)) return status;
    if (r.by.rule == RULE_BAND && (r.has_matrix || r.specific.given)) {
        complain("the rule band picks no winner, so it has no -m or -S");
        return EXIT_WRONG_CALL;
    }
    fill_defaults(&r);

    plx_snns_results *results;
    plx_error err;
    plx_status loaded = r.out ? guard_output(r.out, ".txt", &err) : PLX_OK;
    if (loaded == PLX_OK) loaded = plx_snns_results_load(&results, r.in, &err);
    if (loaded != PLX_OK) return exit_status(loaded, &err);
    status = analyze(&r, results);
    plx_snns_results_destroy(results);
    return status;
}
