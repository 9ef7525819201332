/* Under a time limit: the least effort measures the machine's speed; if there is time, the variants
 * race at the usual effort; and the best of them then gets the greatest effort that fits. */
#include <time.h>

#include "models/tabular/tabular.h"

static const double usable_share = 0.96, planned_share = 0.85, race_share = 0.4;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

plx_pace plx_pace_for(const plx_fit_options *options) {
    return (plx_pace){.limit = options->seconds, .began = now(), .epochs = options->epochs};
}

/* The mean over the ranks, so that all decide alike. */
static double seconds_since(double start, const plx_cluster *cluster) {
    double seconds = (now() - start) / (double)plx_cluster_size(cluster);
    plx_sum_doubles(plx_cluster_sums(cluster), &seconds, 1);
    return seconds;
}

bool plx_pace_is_late(const plx_pace *pace, const plx_cluster *cluster) {
    return pace->limit && seconds_since(pace->began, cluster) > usable_share * pace->limit;
}

void plx_pace_start(plx_pace *pace) { pace->bag_began = now(); }

/* The work of the worker that has the most members. */
static double work_of(const plx_pace *pace, const plx_design *design, const plx_model *model,
                      size_t n_rows) {
    size_t count = plx_design_members(design);
    return plx_design_work(design, model->pipeline, n_rows) / (double)count *
           (double)plx_ceil_div(count, pace->n_workers * plx_cluster_size(model->cluster));
}

void plx_pace_stop(plx_pace *pace, const plx_design *design, const plx_model *model, size_t n_rows,
                   uint64_t epochs) {
    if (!pace->limit) return;
    double work = work_of(pace, design, model, n_rows) * (double)epochs / (double)design->epochs;
    pace->speed = work / seconds_since(pace->bag_began, model->cluster);
}

bool plx_pace_choose(const plx_pace *pace, const plx_model *model, const plx_design *given,
                     size_t n_rows, plx_design_choice winner, plx_variants variants,
                     plx_pace_choice *next) {
    if (pace->only_stops) return false;
    double left = planned_share * (pace->limit - seconds_since(pace->began, model->cluster));
    double budget = left * pace->speed, race_work = 0;
    plx_design open = *given;
    open.epochs = pace->epochs;
    for (unsigned v = variants.first; v < variants.end; v++) {
        plx_design design =
            plx_design_for(model, &open, n_rows, (plx_design_choice){PLX_USUAL_EFFORT, v});
        race_work += work_of(pace, &design, model, n_rows);
    }
    *next = (plx_pace_choice){{PLX_USUAL_EFFORT, variants.first}, variants.end, pace->epochs};
    if (variants.end > variants.first + 1 && race_work < race_share * budget) return true;
    for (unsigned effort = PLX_N_EFFORTS - 1; effort > winner.effort; effort--) {
        plx_design_choice choice = {effort, variants.first};
        plx_design design = plx_design_for(model, &open, n_rows, choice);
        double share = budget / work_of(pace, &design, model, n_rows);
        if (share < (pace->epochs ? 1 : 0.75)) continue;
        *next = (plx_pace_choice){choice, variants.first + 1,
                                  (uint64_t)fmax((double)design.epochs * fmin(share, 1), 1)};
        return true;
    }
    return false;
}
