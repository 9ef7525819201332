#include "core/error.h"
#include "train/tidy.h"
#include "train/trainer.h"

enum { RATE, DECAY, LEAST, TOLERANCE };

static const plx_parameter parameters[] = {
    PLX_RATE(0.05),
    {"decay", 1e-6, -PLX_HUGE, PLX_HUGE, "share of each weight that is lost at every step"},
    {"least", 0, 0, PLX_HUGE, "a link whose weight gets smaller than this is removed"},
    PLX_TOLERANCE};

static void prepare(const plx_moment *now, plx_step *step) {
    const double *p = now->parameters;
    step->kind = p[LEAST] > 0 ? PLX_STEP_cutting_decay : PLX_STEP_decay;
    step->links[DECAY_RATE] = (float)(p[RATE] / (double)now->n_patterns);
    step->links[DECAY_SHARE] = (float)p[DECAY];
    plx_step_alike(step);
    step->links[DECAY_LEAST] = (float)p[LEAST];
}

/* The step has held these at 0 since they were cut. */
static plx_status remove_cut_links(plx_trainer *trainer, plx_error *err) {
    if (!(trainer->settings.values[LEAST] > 0)) return PLX_OK;
    plx_net *net = trainer->net;
    size_t n_links = net->n_links;
    plx_trainer_store(trainer);
    for (plx_link link = 0; (link = plx_net_next_link(net, link));)
        if (*plx_param(&trainer->at.states[0], (plx_address)(link - 1)) > 0)
            PLX_TRY(plx_net_remove_link(net, link, err));
    return net->n_links < n_links ? plx_tidy_units(net, err) : PLX_OK;
}

const plx_rule plx_rule_decay = {
    PLX_RULE_ENTRY("decay", "BackpropWeightDecay", "back-propagation with weight decay",
                   parameters),
    .entry.details = "After each row w += rate g - decay w. g is the batch's mean gradient,\n"
                     "pointing downhill. A hidden unit that loses its links is removed too.",
    .batch = 1,

    .prepare = prepare,
    .end_epoch = remove_cut_links,
    .logistic_rate = 0.2};
