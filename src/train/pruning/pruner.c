/* A pruner's life, and the table of methods. */
#include "train/pruning/pruner.h"

#include <math.h>

#include "core/options.h"
#include "graph/snapshot.h"
#include "train/tidy.h"

#define METHOD(title, snns, text, function, units)                                                 \
    { {.name = (title), .snns_name = (snns), .help = (text)}, (function), (units) }

static const struct method {
    plx_entry entry;
    plx_status (*prune)(plx_pruning *job, plx_error *err);
    bool takes_units;
} methods[] = {
    METHOD("magnitude", "MagPruning", "the links of least weight", plx_prune_by_magnitude, false),
    METHOD("obd", "OptimalBrainDamage",
           "the links of least w^2 times the error's second derivative", plx_prune_by_damage,
           false),
    METHOD("obs", "OptimalBrainSurgeon",
           "up to 4000 links, by the whole Hessian, in cubic time; it corrects the other weights",
           plx_prune_by_surgeon, false),
    METHOD("skeleton", "Skeletonization",
           "the inputs and hidden units along whose output the absolute error is flattest",
           plx_prune_by_relevance, true),
    METHOD("noncontributing", "Noncontributing_Units",
           "the units nearest to a constant, to another unit or to its opposite",
           plx_prune_noncontributing, true),
};

const plx_entry *plx_pruning_entry(size_t index) {
    return index < PLX_COUNT_OF(methods) ? &methods[index].entry : NULL;
}

bool plx_prunes_units(const plx_pruner *pruner) { return methods[pruner->method].takes_units; }

static int by_cost(const void *left, const void *right) {
    const plx_saliency *a = left, *b = right;
    double x = isnan(a->cost) ? INFINITY : a->cost, y = isnan(b->cost) ? INFINITY : b->cost;
    return x != y ? (x > y) - (x < y) : (a->which > b->which) - (a->which < b->which);
}

void plx_sort_saliencies(plx_saliency *items, size_t count) {
    qsort(items, count, sizeof *items, by_cost);
}

/* The surgeon's Hessian and its inverse take 16 bytes for each pair of links. */
static plx_status check_size(const plx_pruner *pruner, plx_error *err) {
    enum { MAX_FOR_SURGEON = 4000 };
    size_t n_links = pruner->net->n_links;
    if (methods[pruner->method].prune != plx_prune_by_surgeon || n_links <= MAX_FOR_SURGEON)
        return PLX_OK;
    return plx_fail(err, PLX_ERR_UNSUPPORTED,
                    "obs takes at most %d links, and the net has %zu; prune it by magnitude or "
                    "obd first",
                    MAX_FOR_SURGEON, n_links);
}

plx_status plx_pruner_create(plx_pruner **out, plx_net *net, const plx_pruner_options *given,
                             plx_error *err) {
    plx_pruner made = {.net = net};
    *out = NULL;
    PLX_TRY(plx_options_read(&made.options, given, err));
    if (made.options.method)
        PLX_TRY(plx_entry_find(plx_pruning_entry, "method of pruning", made.options.method,
                               &made.method, err));
    if (!(made.options.ridge >= 0 && isfinite(made.options.ridge)))
        return plx_fail(err, PLX_ERR_ARGUMENT, "the ridge must be 0 or more");
    if (made.options.ridge == 0) made.options.ridge = 1e-6;
    made.options.method = methods[made.method].entry.name;
    for (size_t u = 0; u < net->n_units; u++)
        if (plx_is_normalised(&net->units[u]))
            return plx_fail(err, PLX_ERR_UNSUPPORTED,
                            "a net with normalised layers cannot be pruned, as each unit there "
                            "affects all the others");
    PLX_TRY(check_size(&made, err));
    if (!(*out = plx_calloc(1, sizeof made))) return plx_fail_memory(err);
    **out = made;
    return PLX_OK;
}

void plx_pruner_destroy(plx_pruner *pruner) {
    if (!pruner) return;
    plx_net_destroy(pruner->before);
    plx_floats_free(&pruner->relevances);
    free(pruner);
}

static plx_status prune(plx_pruning *job, plx_error *err) {
    const plx_pruner *pruner = job->pruner;
    PLX_TRY(check_size(pruner, err));
    PLX_TRY(plx_walk_open(&job->walk, job->net, err));
    plx_status st = methods[pruner->method].prune(job, err);
    plx_interpreter_free(&job->walk.it);
    job->net->weights_version++;
    if (st != PLX_OK) return st;
    if (!job->removed)
        return plx_fail(err, PLX_ERR_LIMIT, "there is nothing left to prune: the net has no %s",
                        plx_prunes_units(pruner) ? "input or hidden unit that may be removed"
                                                 : "link that may be removed");
    return plx_tidy_some(job->net, !pruner->options.keep_inputs, !pruner->options.keep_hidden, err);
}

plx_status plx_pruner_remove(plx_pruner *pruner, const plx_patterns *patterns, size_t count,
                             plx_error *err) {
    plx_net *net = pruner->net, *before = NULL;
    const plx_rows *rows = &patterns->rows;
    if (!count) return PLX_OK;
    if (rows->n_inputs != net->n_inputs || rows->n_outputs != net->n_outputs)
        return plx_fail(err, PLX_ERR_DATA,
                        "the rows have %zu inputs and %zu outputs, but the net has %zu and %zu",
                        rows->n_inputs, rows->n_outputs, net->n_inputs, net->n_outputs);
    PLX_TRY(plx_snapshot_take(&before, net, err));
    plx_pruning job = {.pruner = pruner, .net = net, .patterns = patterns, .wanted = count};
    plx_status st = prune(&job, err);
    if (st != PLX_OK) {
        plx_snapshot_restore(&before, net);
        return st;
    }
    plx_net_destroy(pruner->before);
    pruner->before = before;
    return PLX_OK;
}

plx_status plx_pruner_undo(plx_pruner *pruner, plx_error *err) {
    if (!pruner->before) return plx_fail(err, PLX_ERR_ARGUMENT, "there is no removal to undo");
    plx_snapshot_restore(&pruner->before, pruner->net);
    return PLX_OK;
}
