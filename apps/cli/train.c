/* plexa train */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/answering.h"
#include "cli/guard.h"
#include "cli/interruption.h"
#include "cli/progress.h"
#include "cli/ranks.h"
#include "cli/sweep.h"
#include "cli/train_data.h"
#include "cli/train_kind.h"
#include "cli/words.h"

typedef struct training {
    train_request request;
    char default_output[NAME_MAX + 1];
    plx_data *data, *validation;
    plx_model *model, *stack; /* the stack is an rbm that the model starts from */
    plx_cluster *cluster;
    progress_display display;
    double saved_at;
    plx_error err;
} training;

/* A checkpoint that fails is no reason to stop: the next may succeed. */
static bool on_progress(void *context, const plx_progress *progress) {
    training *job = context;
    double period = (double)job->request.checkpoint;
    plx_error err;
    progress_show(&job->display, progress);
    if (period && progress->learned &&
        plx_cluster_any(job->cluster, seconds_now() - job->saved_at >= period)) {
        if (plx_model_save(job->model, job->request.output, &err) != PLX_OK)
            warn_user("%s", err.message);
        job->saved_at = seconds_now();
    }
    return !is_interrupted();
}

/* Only a file that the user has named is ever replaced. */
static bool choose_output(training *job) {
    train_request *request = &job->request;
    if (!request->output) {
        const char *slash = strrchr(request->data, '/'), *name = slash ? slash + 1 : request->data;
        int stem = (int)strcspn(name, ".");
        snprintf(job->default_output, sizeof job->default_output, "%.*s.plx", stem ? stem : 5,
                 stem ? name : "model");
        request->output = job->default_output;
        if (access(request->output, F_OK) == 0) {
            complain("%s exists; say with -o where to save the model", request->output);
            return false;
        }
    }
    const char *extension = strrchr(request->output, '.');
    if (extension &&
        place_of_word(extension, (const char *const[]){".net", ".fann", ".c", ".dot", NULL}) >= 0) {
        complain("train saves a .plx file; plexa convert then makes %s from it", request->output);
        return false;
    }
    return true;
}

/* Whether a list names the model's targets. A column that is given by number is taken on trust. */
static bool names_targets(const char *list, const plx_model *model) {
    const plx_model_column *target;
    for (size_t i = 0; (target = plx_model_target(model, i)); i++)
        for (size_t k = 0; k < (target->one_hot ? target->n_labels : 1); k++) {
            const char *name = target->one_hot ? target->one_hot[k] : target->name;
            size_t length = strlen(name);
            list += strspn(list, ", ");
            if (strncasecmp(list, name, length) != 0 && !(length = strspn(list, "0123456789")))
                return false;
            list += length;
        }
    return !*list;
}

static plx_status load(training *job) {
    train_request *request = &job->request;
    request->reading.model = job->model;
    plx_status status = open_training_data(&job->data, request, job->model, &job->err);
    if (status == PLX_OK) status = load_matrix(&request->projection, &job->err);
    return plx_cluster_agree(job->cluster, status, &job->err);
}

static plx_status open_validation(training *job) {
    train_request *request = &job->request;
    if (!request->validation) return PLX_OK;
    plx_data_options reading = request->reading;
    reading.labels = request->validation_labels;
    reading.model = job->model;
    plx_status status = open_data(&job->validation, request->validation, &reading, &job->err);
    request->fit.validation = job->validation;
    return plx_cluster_agree(job->cluster, status, &job->err);
}

static plx_status make_model(training *job) {
    const plx_model_options *options = &job->request.model;
    plx_status status = job->stack
                            ? plx_rbm_unfold(&job->model, job->stack, job->data, options, &job->err)
                        : job->model ? PLX_OK
                                     : plx_model_create(&job->model, job->data, options, &job->err);
    return plx_cluster_agree(job->cluster, status, &job->err);
}

static void note_result(const plx_model_info *info, bool validates) {
    const plx_progress *end = info->progress;
    const char *verb = end->outcome == PLX_STOPPED_EARLY ? "stopped early" : "done";
    if (validates && end->best_epoch == 0)
        warn_user("no epoch did better on the validation rows than the untrained weights, which "
                  "were kept; try a lower learning rate, or --validation 0");
    if (validates)
        note("%s after epoch %" PRIu64 "; kept the weights of epoch %" PRIu64
             ", with a validation loss of %.4g",
             verb, end->epoch, end->best_epoch, end->best_loss);
    else
        note("%s after epoch %" PRIu64 ", with a training loss of %.4g", verb, end->epoch,
             end->loss);
}

static void note_score(const plx_model_info *info, bool validates) {
    if (info->metric)
        note("%s %s: %.4g, where a constant has %.4g", validates ? "validation" : "out-of-fold",
             info->metric, info->held_out_score, info->constant_score);
    else
        note("no rows were held out, so there is no score; plexa eval gives one on other rows");
}

static bool is_wanted(void *context, const plx_progress *progress) {
    (void)context, (void)progress;
    return !is_interrupted();
}

/* So that a net which is too large for the method is refused before it is trained. */
static plx_status try_pruner(training *job) {
    plx_pruner *pruner;
    plx_pruner_options how = {.struct_size = sizeof how, .method = job->request.pruning.method};
    plx_status status = plx_pruner_create(&pruner, plx_model_net(job->model), &how, &job->err);
    plx_pruner_destroy(pruner);
    return status;
}

/* The whole net has been saved already, so a failure here loses nothing. */
static int prune_and_save(training *job) {
    train_request *request = &job->request;
    request->fit.progress = is_wanted;
    plx_status status =
        plx_model_prune(job->model, job->data, &request->fit, &request->pruning, &job->err);
    if (status == PLX_OK) status = plx_model_save(job->model, request->output, &job->err);
    if (status == PLX_OK && is_interrupted()) {
        complain("interrupted; saved the net as it was after the last whole round of pruning");
        return EXIT_FAILED;
    }
    if (status == PLX_OK) note("saved %s", request->output);
    int result = exit_status(status, &job->err);
    if (status != PLX_OK) note("%s has the model as it was before pruning", request->output);
    return result;
}

/* Weights that this run has not improved are not worth the loss of an existing file. */
static bool keeps_old_file(const training *job, uint64_t first_epoch) {
    const plx_progress *end = plx_model_describe(job->model)->progress;
    bool gained_nothing = end->outcome == PLX_DIVERGED
                              ? end->best_epoch <= first_epoch
                              : end->outcome == PLX_INTERRUPTED && !end->learned;
    bool exists = plx_cluster_rank(job->cluster) == 0 && access(job->request.output, F_OK) == 0;
    return plx_cluster_any(job->cluster, gained_nothing && exists);
}

static int fit_and_save(training *job, double started) {
    train_request *request = &job->request;
    request->fit.seconds = seconds_left(request);
    job->display = progress_start(job->model);
    job->display.limit = request->fit.seconds;
    job->saved_at = seconds_now();
    request->fit.progress = on_progress;
    request->fit.context = job;
    uint64_t first_epoch = plx_model_describe(job->model)->progress->epoch;
    catch_interruptions();
    plx_status fitted = plx_model_fit(job->model, job->data, &request->fit, &job->err);
    double seconds = seconds_now() - job->display.started;
    progress_end(&job->display);
    if (job->cluster && (fitted == PLX_ERR_MEMORY || fitted == PLX_ERR_DEVICE))
        fail_alone(job->cluster, &job->err);
    int status = exit_status(fitted, &job->err);
    bool is_cut_short =
        fitted == PLX_ERR_DEVICE && plx_model_describe(job->model)->progress->learned;
    if (fitted != PLX_OK && fitted != PLX_ERR_DIVERGED && !is_cut_short) return status;
    if (keeps_old_file(job, first_epoch)) {
        complain("%snothing was learned, so %s is left as it was",
                 fitted == PLX_OK ? "interrupted; " : "", request->output);
        return EXIT_FAILED;
    }
    /* Again, as a fit may set decision weights of its own. */
    plx_status saved = apply_threshold(job->model, request->threshold, &job->err);
    if (saved == PLX_OK) saved = plx_model_save(job->model, request->output, &job->err);
    if (saved != PLX_OK) return exit_status(saved, &job->err);

    const plx_model_info *info = plx_model_describe(job->model);
    const plx_progress *end = info->progress;
    if (fitted == PLX_ERR_DIVERGED) {
        complain("saved the best weights, those of epoch %" PRIu64 ", in %s", end->best_epoch,
                 request->output);
        return status;
    }
    if (end->outcome == PLX_INTERRUPTED) {
        complain("interrupted with %" PRIu64 " of %" PRIu64
                 " epochs done and saved; --from %s resumes it",
                 end->epoch, end->last_epoch, request->output);
        return EXIT_FAILED;
    }
    bool validates = job->validation || info->validation_share > 0;
    double loading = job->display.started - started;
    bool is_forecaster = strcmp(info->kind, "forecast") == 0;
    if (is_tabular(job->model) || is_forecaster) {
        note("done in %s, after %s of %s", format_duration(seconds).text,
             format_duration(loading).text,
             request->folds || request->n_swept ? "loading and cross-validation" : "loading");
        if (!is_forecaster) note_score(info, validates);
    } else {
        double links = (double)plx_net_link_count(plx_model_net(job->model));
        note_result(info, validates);
        note_speed("CUPS", links * (double)end->learned, seconds, loading);
    }
    note_backtest(job->model);
    if (request->pruning.method) return prune_and_save(job);
    note("saved %s", request->output);
    return EXIT_DONE;
}

/* An rbm that is asked to become an mlp. */
static bool is_unfolded(const training *job) {
    const char *kind = job->request.model.kind;
    return strcmp(plx_model_describe(job->model)->kind, "rbm") == 0 && kind &&
           strcasecmp(kind, "mlp") == 0;
}

static int train(training *job) {
    train_request *request = &job->request;
    double started = seconds_now();
    plx_status loaded = form_grid(&job->cluster, request->grid, &job->err);
    if (loaded != PLX_OK) return exit_status(loaded, &job->err);
    if (job->cluster && request->pruning.method) {
        complain("pruning is done by one process; train across ranks first, then prune --from that "
                 "model");
        return EXIT_WRONG_CALL;
    }
    request->model.cluster = job->cluster;
    bool writes = plx_cluster_rank(job->cluster) == 0;
    if (plx_cluster_any(job->cluster, !choose_output(job) && writes)) return EXIT_WRONG_CALL;
    if (writes) loaded = guard_output(request->output, ".plx", &job->err);
    if (writes && loaded == PLX_OK) loaded = plx_check_writable(request->output, &job->err);
    if (loaded == PLX_OK && request->from)
        loaded = plx_cluster_load_model(&job->model, job->cluster, request->from, &job->err);
    loaded = plx_cluster_agree(job->cluster, loaded, &job->err);
    if (job->model && is_unfolded(job))
        job->stack = job->model, job->model = NULL;
    else
        warn_of_fixed_options(request);
    bool sweeps = request->folds || request->n_swept;
    const char *kind = job->model ? plx_model_describe(job->model)->kind : request->model.kind;
    if (loaded == PLX_OK && !kind_suits(request, kind)) return EXIT_WRONG_CALL;
    if (loaded == PLX_OK) loaded = load(job);
    if (loaded == PLX_OK && !sweeps && !kind)
        loaded =
            plx_cluster_agree(job->cluster, choose_kind(request, job->data, &job->err), &job->err);
    if (loaded == PLX_OK && !sweeps && !sort_settings(request, job->model)) return EXIT_WRONG_CALL;
    if (loaded == PLX_OK && sweeps) loaded = open_validation(job);
    int swept = loaded == PLX_OK && sweeps ? run_sweep(request, job->data) : EXIT_DONE;
    if (swept != EXIT_DONE) return swept;
    if (loaded == PLX_OK) loaded = make_model(job);
    if (loaded == PLX_OK) loaded = apply_threshold(job->model, request->threshold, &job->err);
    if (loaded == PLX_OK && !sweeps) loaded = open_validation(job);
    if (loaded == PLX_OK && request->pruning.method) loaded = try_pruner(job);
    if (loaded != PLX_OK) return exit_status(loaded, &job->err);
    if (request->from && request->model.target &&
        !names_targets(request->model.target, job->model)) {
        const plx_model_column *target = plx_model_target(job->model, 0);
        if (target)
            complain("%s learns \"%s\", and --target cannot change that", request->from,
                     target->name);
        else
            complain("%s has no target, and --target cannot change that", request->from);
        return EXIT_WRONG_CALL;
    }
    return fit_and_save(job, started);
}

int train_main(int argc, char **argv) {
    training job = {0};
    int status = exit_status(join_ranks(argc, argv, &job.err), &job.err);
    if (status != EXIT_DONE) return status;
    bool is_parsed = parse_train_request(&job.request, argc, argv, &status);
    if (!on_any_rank(!is_parsed) && ranks_have_same_options(job.request.data))
        status = train(&job);
    else if (is_parsed) {
        complain("the ranks were given different options; --no-mpi makes each a job of its own");
        status = EXIT_WRONG_CALL;
    }
    plx_model_destroy(job.model);
    plx_model_destroy(job.stack);
    free(job.request.projection.matrix);
    close_training_data(job.data, &job.request);
    plx_data_destroy(job.validation);
    plx_cluster_destroy(job.cluster);
    return status;
}
