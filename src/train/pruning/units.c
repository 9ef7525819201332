/* Pruning units: skeletonization (Mozer and Smolensky, 1989), and units that contribute nothing
 * (Sietsma and Dow, 1991). A unit loses its outgoing links here, and tidying does the rest. */
#include "math/vec.h"
#include "train/pruning/pruner.h"

/* By unit: whether it is an input or hidden unit that is in use and not special. */
static bool *find_takers(plx_pruning *job) {
    plx_interpreter *it = &job->walk.it;
    bool *takes_part = plx_walk_alloc(&job->walk, it->n_units, sizeof *takes_part);
    for (size_t n = 0; takes_part && n < it->n_ordered; n++)
        for (size_t i = plx_fan_in_list(&it->links, it->order[n]); i--;) {
            const plx_unit_record *unit = &it->net->units[it->links.list[i].source];
            takes_part[it->links.list[i].source] = unit->role <= PLX_INPUT && !unit->frozen;
        }
    return takes_part;
}

static bool may_go(const plx_pruning *job, plx_unit u) {
    const plx_pruner_options *options = &job->pruner->options;
    return job->net->units[u].role == PLX_INPUT ? !options->keep_inputs : !options->keep_hidden;
}

/* The unit's output, as `factor` times that of `twin`, which may be PLX_NO_UNIT, plus `constant`.
 */
typedef struct stand_in {
    plx_unit unit, twin;
    double factor, constant;
} stand_in;

static plx_status replace(plx_pruning *job, stand_in by, plx_error *err) {
    plx_net *net = job->net;
    plx_link_info info = {.struct_size = sizeof info};
    for (plx_link link = 0; (link = plx_net_next_link(net, link));) {
        PLX_TRY(plx_net_get_link(net, link, &info, err));
        if (info.source != by.unit) continue;
        PLX_TRY(plx_net_remove_link(net, link, err));
        *plx_param(&net->weights, net->units[info.target].bias) +=
            (float)(info.weight * by.constant);
        if (by.twin == PLX_NO_UNIT) continue;
        plx_link other = plx_net_find_link(net, by.twin, info.target);
        if (!other) PLX_TRY(plx_net_add_link(net, by.twin, info.target, info.site, 0, &other, err));
        *plx_param(&net->weights, (plx_address)(other - 1)) += (float)(info.weight * by.factor);
    }
    job->removed++;
    return PLX_OK;
}

/* A unit's relevance is its output times the absolute error's slope along it. */
static void add_relevances(plx_walk *walk, plx_saliency *relevances) {
    plx_interpreter *it = &walk->it;
    for (size_t k = 0; k < it->head.count; k++) {
        plx_unit u = it->head.outputs[k].unit;
        walk->errors[u] = vf_sign(walk->targets[k] - walk->outputs[k]) *
                          (plx_is_softmax(&it->net->units[u]) ? plx_output_derivative(walk, k) : 1);
    }
    plx_walk_backward(walk, NULL);
    for (size_t u = 0; u < it->n_units; u++)
        relevances[u].cost += walk->weight * it->outputs[u] * walk->errors[u];
}

plx_status plx_prune_by_relevance(plx_pruning *job, plx_error *err) {
    const plx_net *net = job->net;
    plx_floats *smooth = &job->pruner->relevances;
    plx_saliency *units = plx_walk_alloc(&job->walk, net->n_units, sizeof *units);
    const bool *takes_part = find_takers(job);
    if (!units || !takes_part || !plx_floats_resize(smooth, net->weights.part[PLX_BIASES].count))
        return plx_fail_memory(err);
    for (size_t p = 0; p < job->patterns->rows.count; p++) {
        PLX_TRY(plx_walk_forward(&job->walk, job->patterns, p, err));
        add_relevances(&job->walk, units);
    }
    size_t count = 0;
    for (plx_unit u = 0; u < net->n_units; u++) {
        if (!takes_part[u] || !may_go(job, u)) continue;
        float *relevance = &smooth->at[net->units[u].bias - PLX_FIRST_BIAS];
        *relevance = (float)(0.8 * *relevance + 0.2 * units[u].cost);
        units[count++] = (plx_saliency){fabsf(*relevance), u};
    }
    plx_sort_saliencies(units, count);
    for (size_t i = 0; i < plx_min(count, job->wanted); i++)
        PLX_TRY(replace(job, (stand_in){.unit = units[i].which, .twin = PLX_NO_UNIT}, err));
    return PLX_OK;
}

/* Means over the patterns: of each unit's output, and of the product of any two. */
typedef struct moments {
    size_t count;
    double *means, *products;
    bool *takes_part, *is_above;
    plx_unit *stack;
} moments;

static plx_status measure(plx_pruning *job, const moments *m, plx_error *err) {
    const float *outputs = job->walk.it.outputs;
    double total = DBL_MIN;
    for (size_t p = 0; p < job->patterns->rows.count; p++) {
        PLX_TRY(plx_walk_forward(&job->walk, job->patterns, p, err));
        total += job->walk.weight;
        for (size_t u = 0; u < m->count; u++) {
            double output = (double)job->walk.weight * outputs[u];
            m->means[u] += output;
            for (size_t v = 0; v < m->count; v++)
                m->products[u * m->count + v] += output * outputs[v];
        }
    }
    for (size_t u = 0; u < m->count; u++) m->means[u] /= total;
    for (size_t i = 0; i < m->count * m->count; i++) m->products[i] /= total;
    return PLX_OK;
}

/* Marks u and the units that have a path to it. */
static void mark_above(const moments *m, plx_fan_in *links, plx_unit u) {
    memset(m->is_above, 0, m->count * sizeof *m->is_above);
    m->is_above[m->stack[0] = u] = true;
    for (size_t height = 1; height;)
        for (size_t i = plx_fan_in_list(links, m->stack[--height]); i--;)
            if (!m->is_above[links->list[i].source])
                m->is_above[m->stack[height++] = links->list[i].source] = true;
}

/* The mean square of the difference between a unit and its stand-in. */
static double misfit(const moments *m, stand_in by) {
    size_t v = by.unit, u = by.twin == PLX_NO_UNIT ? v : by.twin, n = m->count;
    double linear = m->means[v] - by.factor * m->means[u];
    return m->products[v * n + v] - 2 * by.factor * m->products[u * n + v] +
           by.factor * by.factor * m->products[u * n + u] +
           by.constant * (by.constant - 2 * linear);
}

/* A later choice must be better by more than rounding, so that of two twins the higher one goes. */
static void consider(const moments *m, stand_in choice, stand_in *best, double *least) {
    double value = misfit(m, choice);
    if (value < *least - 1e-14) *least = value, *best = choice;
}

static stand_in find_idlest(const plx_pruning *job, const moments *m, plx_fan_in *links) {
    stand_in best = {.unit = PLX_NO_UNIT};
    double least = INFINITY;
    for (plx_unit v = 0; v < m->count; v++)
        if (m->takes_part[v] && may_go(job, v))
            consider(m, (stand_in){v, PLX_NO_UNIT, 0, m->means[v]}, &best, &least);
    for (plx_unit u = 0; u < m->count; u++) {
        if (!m->takes_part[u]) continue;
        mark_above(m, links, u);
        for (plx_unit v = 0; v < m->count; v++) {
            if (!m->takes_part[v] || !may_go(job, v) || m->is_above[v]) continue;
            consider(m, (stand_in){v, u, 1, 0}, &best, &least);
            consider(m, (stand_in){v, u, -1, 1}, &best, &least);
        }
    }
    return best;
}

plx_status plx_prune_noncontributing(plx_pruning *job, plx_error *err) {
    plx_walk *walk = &job->walk;
    size_t n = job->net->n_units;
    moments m = {.count = n,
                 .means = plx_walk_alloc(walk, n, sizeof(double)),
                 .products = plx_walk_alloc(walk, n, n * sizeof(double)),
                 .takes_part = find_takers(job),
                 .is_above = plx_walk_alloc(walk, n, sizeof(bool)),
                 .stack = plx_walk_alloc(walk, n, sizeof(plx_unit))};
    if (walk->it.arena.failed || !m.takes_part) return plx_fail_memory(err);
    PLX_TRY(measure(job, &m, err));
    while (job->removed < job->wanted) {
        plx_fan_in links;
        PLX_TRY(plx_fan_in_build(&links, job->net, err));
        stand_in idlest = find_idlest(job, &m, &links);
        plx_fan_in_free(&links);
        if (idlest.unit == PLX_NO_UNIT) break;
        m.takes_part[idlest.unit] = false;
        *plx_param(&job->net->weights, job->net->units[idlest.unit].bias) = 0;
        PLX_TRY(replace(job, idlest, err));
    }
    return PLX_OK;
}
