/* Back-propagation in chunks, with noise on the weights before each. In the form with classes, a
 * unit named "class+0+2" learns only from classes 0 and 2, and "class-1" from all but class 1. */
#include "backend/devices.h"
#include "core/error.h"
#include "train/trainer.h"
#include "train/walk.h"

enum { DRAW_JOGS = 13 };
enum { RATE, TOLERANCE, PATTERNS, LEAST, MOST };

static const plx_parameter parameters[] = {
    PLX_RATE(0.2),
    PLX_TOLERANCE,
    {"patterns", 32, 0, PLX_HUGE, "rows in a chunk; 0 for all"},
    {"least", -0.001, -PLX_HUGE, PLX_HUGE, "each weight gains at least this share of itself"},
    {"most", 0.001, -PLX_HUGE, PLX_HUGE, "and at most this"}};

static void jog_weights(const plx_trainer *trainer) {
    const double *p = trainer->settings.values;
    plx_net *net = trainer->net;
    plx_random random =
        plx_random_start(trainer->options.seed, (plx_purpose)DRAW_JOGS, trainer->at.steps);
    plx_link_info info = {.struct_size = sizeof info};
    for (plx_link link = 0; (link = plx_net_next_link(net, link));) {
        double share = p[LEAST] + (plx_random_signed(&random) + 1.0) / 2 * (p[MOST] - p[LEAST]);
        plx_net_get_link(net, link, &info, NULL);
        if (!info.frozen && !net->units[info.target].frozen)
            *plx_param(&net->weights, (plx_address)(link - 1)) *= (float)(1 + share);
    }
}

static void jog(plx_trainer *trainer) {
    plx_trainer_store(trainer);
    jog_weights(trainer);
    plx_trainer_load(trainer);
}

static bool takes_class(const char *name, uint32_t group) {
    if (!name || strncmp(name, "class", 5) != 0 || (name[5] != '+' && name[5] != '-')) return true;
    char sign = name[5], *end;
    for (name += 5; *name == sign && name[1] >= '0' && name[1] <= '9'; name = end)
        if (strtoul(name + 1, &end, 10) == group) return sign == '+';
    return sign == '-';
}

typedef struct chunk {
    plx_trainer *trainer;
    plx_walk walk;
    plx_params *gradient;
    uint32_t *counts; /* by unit: the patterns that reached it */
    bool *is_blocked;
} chunk;

/* Gives the pattern's loss. */
static double add_gradient(chunk *self, uint32_t group) {
    plx_walk *walk = &self->walk;
    plx_interpreter *it = &walk->it;
    double loss = plx_interpreter_loss(it, &self->trainer->method.objective, walk->targets,
                                       walk->weight, walk->deltas);
    for (size_t u = 0; u < it->n_units; u++)
        self->is_blocked[u] = !takes_class(it->net->units[u].name, group);
    plx_walk_backward(walk, self->is_blocked);
    for (size_t n = 0; n < it->n_ordered; n++) {
        plx_unit u = it->order[n];
        float delta = (float)walk->deltas[u];
        if (self->is_blocked[u]) continue;
        self->counts[u]++;
        *plx_param(self->gradient, it->net->units[u].bias) += delta;
        for (size_t i = plx_fan_in_list(&it->links, u); i--;)
            *plx_param(self->gradient, it->links.list[i].address) +=
                delta * it->outputs[it->links.list[i].source];
    }
    return loss;
}

static void step(chunk *self) {
    plx_net *net = self->trainer->net;
    plx_fan_in *links = &self->walk.it.links;
    for (plx_unit u = 0; u < net->n_units; self->counts[u++] = 0) {
        if (!self->counts[u] || net->units[u].frozen) continue;
        float rate = (float)(self->trainer->settings.values[RATE] / self->counts[u]);
        plx_address bias = net->units[u].bias;
        *plx_param(&net->weights, bias) += rate * *plx_param(self->gradient, bias);
        for (size_t i = plx_fan_in_list(links, u); i--;)
            if (!links->list[i].frozen)
                *plx_param(&net->weights, links->list[i].address) +=
                    rate * *plx_param(self->gradient, links->list[i].address);
    }
    self->trainer->at.steps++;
}

static plx_status learn_chunks(chunk *self, const plx_patterns *patterns, double *loss,
                               plx_error *err) {
    plx_trainer *trainer = self->trainer;
    const plx_net *net = trainer->net;
    const uint32_t *groups = patterns->groups ? patterns->groups : patterns->rows.classes;
    if (!groups)
        return plx_fail(err, PLX_ERR_DATA,
                        "the optimizer class-jog-chunk needs patterns with classes");
    self->counts = plx_walk_alloc(&self->walk, net->n_units, sizeof *self->counts);
    self->is_blocked = plx_walk_alloc(&self->walk, net->n_units, sizeof(bool));
    if (self->walk.it.arena.failed || !plx_params_fit(self->gradient, &net->weights))
        return plx_fail_memory(err);
    plx_patterns ordered = *patterns;
    PLX_TRY(plx_trainer_arrange(trainer, trainer->loop.run.order, &ordered.rows, err));
    size_t count = ordered.rows.count, batch = plx_min(trainer->options.batch, count);
    *loss = trainer->at.weight_sum = 0;
    for (size_t first = 0; first < count; first += batch) {
        jog_weights(trainer);
        plx_params_clear(self->gradient);
        for (size_t i = first; i < plx_min(first + batch, count); i++) {
            PLX_TRY(plx_walk_forward(&self->walk, &ordered, i, err));
            *loss += add_gradient(self, groups[plx_row_at(&ordered.rows, i)]);
            trainer->at.weight_sum += self->walk.weight;
        }
        step(self);
    }
    return PLX_OK;
}

static plx_status run_epoch(plx_trainer *trainer, const plx_patterns *patterns, double *loss,
                            plx_error *err) {
    chunk self = {.trainer = trainer, .gradient = &trainer->scratch[1]};
    PLX_TRY(plx_device_need_host("run class-jog-chunk", trainer->options.device, true, err));
    PLX_TRY(plx_walk_open(&self.walk, trainer->net, err));
    plx_status st = learn_chunks(&self, patterns, loss, err);
    plx_interpreter_free(&self.walk.it);
    plx_trainer_load(trainer);
    return st;
}

const plx_rule plx_rule_jog_chunk = {
    PLX_RULE_ENTRY("jog-chunk", "BackpropJogChunk", "chunk, with noise on the weights", parameters),
    .optimizer = &plx_rule_sgd, .before_batch = jog, .zero_is_all = true};

const plx_rule plx_rule_class_jog_chunk = {
    PLX_RULE_ENTRY("class-jog-chunk", "BackpropClassJogChunk",
                   "jog-chunk, with units that learn only from some classes", parameters),
    .entry.details = "A unit named class+0+2 learns only from classes 0 and 2, and one named\n"
                     "class-1 from all but class 1. It runs link by link, on the CPU.",
    .run_epoch = run_epoch, .zero_is_all = true, .is_special = true};
