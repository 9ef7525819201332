/* Pruning links: by their size, by Optimal Brain Damage (Le Cun, Denker and Solla, 1990) and by
 * Optimal Brain Surgeon (Hassibi and Stork, 1993). */
#include "math/activations.h"
#include "math/linear.h"
#include "train/pruning/pruner.h"

/* The links into the computed units, in the interpreter's order. */
typedef struct link_table {
    plx_in_link *links; /* frozen also if their unit is */
    size_t *ends;       /* by place in that order */
    plx_saliency *costs;
    size_t count;
} link_table;

static bool list_links(plx_walk *walk, link_table *table) {
    plx_interpreter *it = &walk->it;
    *table = (link_table){plx_walk_alloc(walk, it->net->n_links, sizeof(plx_in_link)),
                          plx_walk_alloc(walk, it->n_ordered, sizeof(size_t)),
                          plx_walk_alloc(walk, it->net->n_links, sizeof(plx_saliency)), 0};
    if (it->arena.failed) return false;
    for (size_t n = 0; n < it->n_ordered; table->ends[n++] = table->count)
        for (size_t i = 0, count = plx_fan_in_list(&it->links, it->order[n]); i < count; i++) {
            table->costs[table->count].which = (uint32_t)table->count;
            table->links[table->count] = it->links.list[i];
            table->links[table->count++].frozen |= it->net->units[it->order[n]].frozen;
        }
    return true;
}

/* Each cost arrives without its factor w^2. */
static plx_status remove_cheapest(plx_pruning *job, const link_table *table, plx_error *err) {
    for (size_t i = 0; i < table->count; i++)
        table->costs[i].cost *= pow(plx_walk_weight(&job->walk, &table->links[i]), 2);
    plx_sort_saliencies(table->costs, table->count);
    for (size_t i = 0; i < table->count && job->removed < job->wanted; i++) {
        const plx_in_link *link = &table->links[table->costs[i].which];
        if (link->frozen) continue;
        PLX_TRY(plx_net_remove_link(job->net, (plx_link)link->address + 1, err));
        job->removed++;
    }
    return PLX_OK;
}

plx_status plx_prune_by_magnitude(plx_pruning *job, plx_error *err) {
    link_table table;
    if (!list_links(&job->walk, &table)) return plx_fail_memory(err);
    for (size_t i = 0; i < table.count; i++) table.costs[i].cost = 1;
    return remove_cheapest(job, &table, err);
}

/* f'', from the activation and the slope; 0 for the functions that are not listed. */
static double bend(const plx_interpreter *it, plx_unit u) {
    double a = it->activations[u], slope = it->derivatives[u];
    switch (plx_activation_at(it->net->units[u].activation)->act) {
    case PLX_ACT_logistic: return slope * (1 - 2 * a);
    case PLX_ACT_tanh:
    case PLX_ACT_centred_logistic: return -2 * a * slope;
    case PLX_ACT_half_tanh: return -a * slope;
    case PLX_ACT_elliott: return -2 * vf_sign((float)a) * slope * (1 - fabs(a));
    default: return 0;
    }
}

/* errors and curvatures are the loss's first and second derivatives by each unit's output. Softmax
 * outputs have those of the cross-entropy, by their sums. */
static void add_curvatures(plx_walk *walk, const link_table *table, double *curvatures) {
    const plx_interpreter *it = &walk->it;
    memset(curvatures, 0, it->n_units * sizeof *curvatures);
    for (size_t k = 0; k < it->head.count; k++) {
        plx_unit u = it->head.outputs[k].unit;
        walk->errors[u] = walk->outputs[k] - walk->targets[k];
        curvatures[u] = plx_is_softmax(&it->net->units[u]) ? plx_output_derivative(walk, k) : 1;
    }
    plx_walk_backward(walk, NULL);
    for (size_t n = it->n_ordered; n--;) {
        plx_unit u = it->order[n];
        double slope = it->derivatives[u];
        double second = slope * slope * curvatures[u] + bend(it, u) * walk->errors[u];
        for (size_t i = n ? table->ends[n - 1] : 0; i < table->ends[n]; i++) {
            plx_unit source = table->links[i].source;
            double w = plx_walk_weight(walk, &table->links[i]), output = it->outputs[source];
            curvatures[source] += w * w * second;
            table->costs[i].cost += walk->weight * second * output * output;
        }
    }
}

plx_status plx_prune_by_damage(plx_pruning *job, plx_error *err) {
    link_table table;
    double *curvatures = plx_walk_alloc(&job->walk, job->net->n_units, sizeof *curvatures);
    if (!list_links(&job->walk, &table)) return plx_fail_memory(err);
    for (size_t p = 0; p < job->patterns->rows.count; p++) {
        PLX_TRY(plx_walk_forward(&job->walk, job->patterns, p, err));
        add_curvatures(&job->walk, &table, curvatures);
    }
    return remove_cheapest(job, &table, err);
}

/* Output k's gradient by the weights. For softmax it is that of ln o times sqrt o, whose outer
 * products sum to the cross-entropy's Gauss-Newton matrix. */
static void find_gradient(plx_walk *walk, const link_table *table, size_t k, double *gradient) {
    const plx_interpreter *it = &walk->it;
    const plx_head_output *outputs = it->head.outputs;
    plx_walk_clear(walk);
    walk->errors[outputs[k].unit] = 1;
    if (plx_is_softmax(&it->net->units[outputs[k].unit])) {
        size_t first = k;
        while (!outputs[first].group_size) first--;
        for (size_t j = first; j < first + outputs[first].group_size; j++)
            walk->errors[outputs[j].unit] =
                sqrt((double)walk->outputs[k]) * ((j == k) - (double)walk->outputs[j]);
    }
    plx_walk_backward(walk, NULL);
    for (size_t n = 0, i = 0; n < it->n_ordered; n++)
        for (; i < table->ends[n]; i++) {
            const plx_in_link *link = &table->links[i];
            gradient[i] = link->frozen ? 0 : walk->deltas[it->order[n]] * it->outputs[link->source];
        }
}

static void add_scaled(size_t count, double factor, const double *restrict x, double *restrict y) {
    for (size_t i = 0; i < count; i++) y[i] += factor * x[i];
}

/* H = ridge I + the mean over the patterns of the sum of the outputs' g g^T */
static plx_status invert_hessian(plx_pruning *job, const link_table *table, double *inverse,
                                 plx_error *err) {
    plx_walk *walk = &job->walk;
    size_t n = table->count, n_patterns = job->patterns->rows.count;
    double *hessian = plx_walk_alloc(walk, n * n, sizeof *hessian);
    double *gradient = plx_walk_alloc(walk, n, sizeof *gradient);
    if (walk->it.arena.failed) return plx_fail_memory(err);
    for (size_t p = 0; p < n_patterns; p++) {
        PLX_TRY(plx_walk_forward(walk, job->patterns, p, err));
        for (size_t k = 0; k < job->net->n_outputs; k++) {
            find_gradient(walk, table, k, gradient);
            for (size_t i = 0; i < n; i++)
                if (gradient[i] != 0)
                    add_scaled(n - i, gradient[i] * walk->weight / (double)n_patterns, gradient + i,
                               hessian + i * n + i);
        }
    }
    for (size_t i = 0; i < n; i++)
        hessian[i * n + i] += job->pruner->options.ridge, inverse[i * n + i] = 1;
    return plx_solve_positive(n, hessian, n, inverse, err);
}

plx_status plx_prune_by_surgeon(plx_pruning *job, plx_error *err) {
    link_table table;
    if (!list_links(&job->walk, &table)) return plx_fail_memory(err);
    size_t n = table.count;
    double *inverse = plx_walk_alloc(&job->walk, n * n, sizeof *inverse);
    if (!inverse) return plx_fail_memory(err);
    if (n) PLX_TRY(invert_hessian(job, &table, inverse, err));
    for (; job->removed < job->wanted; job->removed++) {
        size_t q = n;
        double least = INFINITY;
        for (size_t i = 0; i < n; i++) {
            if (table.links[i].frozen) continue;
            double cost = pow(plx_walk_weight(&job->walk, &table.links[i]), 2) / inverse[i * n + i];
            if (cost < least) least = cost, q = i;
        }
        if (q == n) break;
        /* The others make up for it, and the inverse becomes that of the Hessian without it. */
        const double *column = inverse + q * n;
        double weight = plx_walk_weight(&job->walk, &table.links[q]);
        table.links[q].frozen = true;
        for (size_t i = 0; i < n; i++) {
            if (table.links[i].frozen) continue;
            *plx_param(&job->net->weights, table.links[i].address) -=
                (float)(weight * column[i] / column[q]);
            add_scaled(n, -column[i] / column[q], column, inverse + i * n);
        }
        PLX_TRY(plx_net_remove_link(job->net, (plx_link)table.links[q].address + 1, err));
    }
    return PLX_OK;
}
