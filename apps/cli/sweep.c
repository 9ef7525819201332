#include "cli/sweep.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cells.h"
#include "cli/interruption.h"
#include "cli/progress.h"
#include "cli/settings.h"
#include "cli/train_kind.h"

enum { MOST_TRIALS = 1000, LONGEST_TEXT = 120 };

const char *parse_sweep(char *text, void *to) {
    train_request *request = to;
    char *equals = strchr(text, '=');
    if (request->n_swept == MAX_SWEPT) return "to be given at most 8 times";
    if (!equals || equals == text || !equals[1] || strstr(equals, ",,") || equals[1] == ',' ||
        strchr(text, 0)[-1] == ',')
        return "NAME=VALUE,VALUE...";
    request->swept[request->n_swept++] = text;
    return NULL;
}

/* One combination: a request of its own, and the text that its settings point into. */
typedef struct variant {
    train_request request;
    char texts[MAX_SWEPT][LONGEST_TEXT], values[MAX_SWEPT][LONGEST_TEXT];
} variant;

static size_t count_values(const char *swept) {
    size_t count = 1;
    for (; *swept; swept++) count += *swept == ',';
    return count;
}

static const char *apply(train_request *request, char *text) {
    char *value = strchr(text, '=') + 1;
    if (!strncmp(text, "hidden=", 7)) {
        for (char *cross; (cross = strchr(value, 'x'));) *cross = ',';
        return parse_sizes(value, &request->hidden) ? "sizes such as 16,64,64x32" : NULL;
    }
    if (!strncmp(text, "batch=", 6) || !strncmp(text, "batch-size=", 11))
        return parse_batch(value, &request->fit.batch);
    if (!strncmp(text, "epochs=", 7)) return parse_positive(value, &request->fit.epochs);
    if (!strncmp(text, "rule=", 5) || !strncmp(text, "optimizer=", 10))
        return parse_text(value, &request->fit.rule);
    if (!strncmp(text, "activation=", 11)) return parse_text(value, &request->model.activation);
    return parse_parameter(text, &request->settings);
}

/* The last --sweep varies fastest. */
static bool vary(variant *it, const train_request *request, size_t number) {
    it->request = *request;
    for (size_t s = request->n_swept; s--; number /= count_values(request->swept[s])) {
        const char *swept = request->swept[s], *value = strchr(swept, '=') + 1;
        int name = (int)(value - swept);
        for (size_t skipped = number % count_values(swept); skipped--;)
            value = strchr(value, ',') + 1;
        int length = (int)strcspn(value, ",");
        snprintf(it->values[s], LONGEST_TEXT, "%.*s", length, value);
        const char *expected = snprintf(it->texts[s], LONGEST_TEXT, "%.*s%.*s", name, swept, length,
                                        value) < LONGEST_TEXT
                                   ? apply(&it->request, it->texts[s])
                                   : "shorter values";
        if (expected) complain("--sweep %s needs %s", swept, expected);
        if (expected) return false;
    }
    point_at_lists(&it->request);
    return true;
}

static bool make_variant(variant *it, const train_request *request, size_t number) {
    return vary(it, request, number) && sort_settings(&it->request, NULL);
}

static void print_ranking(const train_request *request, const variant *variants,
                          const plx_trial_score *scores, size_t count) {
    printf("rank  %-10s %-10s", scores->metric, "deviation");
    for (size_t s = 0; s < request->n_swept; s++)
        printf(" %-10.*s", (int)strcspn(request->swept[s], "="), request->swept[s]);
    for (size_t place = 1; place <= count; place++) {
        size_t t = 0;
        while (scores[t].place != place) t++;
        if (isnan(scores[t].mean))
            printf("\n%-5zu %-21s", place, "diverged");
        else
            printf("\n%-5zu %-10.4g %-10.2g", place, scores[t].mean, scores[t].deviation);
        for (size_t s = 0; s < request->n_swept; s++)
            putchar(' '), print_text(stdout, variants[t].values[s], 10);
    }
    putchar('\n');
    fflush(stdout);
}

static bool on_progress(void *display, const plx_progress *progress) {
    progress_show_folds(display, progress);
    return !is_interrupted();
}

/* Beside the model, unless that goes to a device or a pipe, or its name leaves no room. */
static const char *name_checkpoint(const char *output, char path[PATH_MAX]) {
    struct stat about;
    if (stat(output, &about) == 0 && !S_ISREG(about.st_mode)) return NULL;
    bool fits = snprintf(path, PATH_MAX, "%s.folds", output) < PATH_MAX;
    return fits && strlen(basename(path)) <= NAME_MAX ? path : NULL;
}

static int compare(train_request *request, const plx_data *data, variant *variants, size_t count) {
    static plx_trial trials[MOST_TRIALS];
    static plx_trial_score scores[MOST_TRIALS];
    static variant best;
    plx_error err;
    size_t n_folds = request->folds ? request->folds : 5;
    /* All combinations name the same options, so the first settles the kind. */
    if (!vary(variants, request, 0)) return EXIT_WRONG_CALL;
    plx_status settled = choose_kind(&variants->request, data, &err);
    settled = plx_cluster_agree(request->model.cluster, settled, &err);
    if (settled != PLX_OK) return exit_status(settled, &err);
    request->model.kind = variants->request.model.kind;
    request->fit.seconds = seconds_left(request) / (double)(count * n_folds + 1);
    for (size_t t = 0; t < count; t++) {
        if (!make_variant(&variants[t], request, t)) return EXIT_WRONG_CALL;
        trials[t] = (plx_trial){&variants[t].request.model, &variants[t].request.fit};
    }
    char path[PATH_MAX];
    progress_display display = progress_start(NULL);
    plx_trial_options options = {.struct_size = sizeof options,
                                 .folds = n_folds,
                                 .seed = request->model.seed,
                                 .threads = request->fit.threads,
                                 .cluster = request->model.cluster,
                                 .progress = on_progress,
                                 .context = &display,
                                 .checkpoint = name_checkpoint(request->output, path)};
    note("cross-validating %zu %s on %zu folds", count,
         count == 1 ? "way to train" : "ways to train", options.folds);
    catch_interruptions();
    plx_status validated = plx_cross_validate(data, trials, count, &options, scores, &err);
    progress_end(&display);
    if (validated != PLX_OK) return exit_status(validated, &err);
    if (!scores->place) {
        if (options.checkpoint && access(path, F_OK) == 0)
            complain("interrupted; %s has the finished folds, and the same command resumes", path);
        else
            complain("interrupted; nothing was saved");
        return EXIT_FAILED;
    }
    print_ranking(request, variants, scores, count);
    if (options.checkpoint && plx_cluster_rank(options.cluster) == 0) unlink(path);
    size_t first = 0;
    while (scores[first].place != 1) first++;
    make_variant(&best, request, first);
    request->model = best.request.model, request->fit = best.request.fit;
    note("training %s on all rows", count == 1 ? "it" : "the best");
    return EXIT_DONE;
}

int run_sweep(train_request *request, const plx_data *data) {
    size_t count = 1;
    for (size_t s = 0; s < request->n_swept && count <= MOST_TRIALS; s++)
        count *= count_values(request->swept[s]);
    if (count > MOST_TRIALS) {
        complain("a sweep has at most %d combinations", MOST_TRIALS);
        return EXIT_WRONG_CALL;
    }
    variant *variants = calloc(count, sizeof *variants);
    bool has_room = !plx_cluster_any(request->model.cluster, !variants) && variants;
    if (!has_room) complain("out of memory");
    int status = has_room ? compare(request, data, variants, count) : EXIT_FAILED;
    free(variants);
    return status;
}
