/* Rprop, and its form that estimates the weight decay from the data (MacKay, 1992). */
#include "core/error.h"
#include "train/trainer.h"

enum { FIRST, LARGEST, DECAY, PERIOD, MEASURE };
enum { ESTIMATED_DECAY }; /* a scalar; 0 until there is an estimate */

// clang-format off
#define SHARED \
    {"first", 0.01, 0, PLX_HUGE, "the first step's size; 0 gives 0.001"}, \
    {"largest", 2, 0, PLX_HUGE, "the largest step's size; 0 gives 2"}, \
    {"decay-exponent", 0, -30, PLX_HUGE, "weight decay is 10 to the minus this; 0 gives none"}
// clang-format on

static const plx_parameter plain[] = {SHARED};
static const plx_parameter estimating[] = {
    SHARED,
    {"period", 0, 0, 1e15, "estimate the decay anew every this many epochs; 0 for never"},
    {"measure", 0, 0, 2, "0 the trainer's loss, 1 binary divergence, 2 normalised divergence"}};

static void prepare(const plx_moment *now, plx_step *step) {
    const double *p = now->parameters;
    double largest = p[LARGEST] ? p[LARGEST] : 2, decay = p[DECAY] ? pow(10, -p[DECAY]) : 0;
    step->kind = PLX_STEP_rprop;
    step->links[RPROP_FIRST] = (float)fmin(p[FIRST] ? p[FIRST] : 0.001, largest);
    step->links[RPROP_LARGEST] = (float)largest;
    step->links[RPROP_DECAY] =
        (float)(now->scalars[ESTIMATED_DECAY] ? now->scalars[ESTIMATED_DECAY] : decay);
    plx_step_alike(step);
}

static void set_objective(const double *p, plx_objective *objective) {
    if (p[MEASURE] >= 1) objective->measure = p[MEASURE] >= 2 ? PLX_KL_NORMALISED : PLX_KL_BINARY;
}

/* (W / sum of w^2) / (P / E), over the W weights and the biases of all units but the inputs. */
static double estimate_decay(const plx_net *net, double mean_loss) {
    double count = (double)net->n_links, squares = 0;
    for (plx_link link = 0; (link = plx_net_next_link(net, link));)
        squares += pow(*plx_param(&net->weights, (plx_address)(link - 1)), 2);
    for (size_t u = 0; u < net->n_units; u++)
        if (!plx_is_input(&net->units[u]))
            count++, squares += pow(*plx_param(&net->weights, net->units[u].bias), 2);
    return squares > 0 ? count / squares * mean_loss : 0;
}

static plx_status run_epoch(plx_trainer *trainer, const plx_patterns *patterns, double *loss,
                            plx_error *err) {
    PLX_TRY(plx_trainer_sweep(trainer, patterns, loss, err));
    uint64_t period = (uint64_t)trainer->settings.values[PERIOD];
    double *decay = &trainer->at.scalars[ESTIMATED_DECAY];
    if (!period) {
        *decay = 0;
    } else if ((trainer->at.steps + 1) % period == 0) {
        plx_trainer_store(trainer);
        *decay = estimate_decay(trainer->net, *loss / (double)patterns->rows.count);
    }
    plx_rows none = plx_rows_slice(&patterns->rows, 0, 0);
    return plx_trainer_step(trainer, &none, patterns->rows.count, err);
}

const plx_rule plx_rule_rprop = {
    PLX_RULE_ENTRY("rprop", "Rprop", "adapts a step size for each weight, once an epoch", plain),
    .entry.details = "iRprop-, on the summed gradient less the weight decay.",
    .batch = PLX_FULL_BATCH, .prepare = prepare, .overshoots = true};

const plx_rule plx_rule_rprop_map = {
    PLX_RULE_ENTRY("rprop-map", "RpropMAP", "Rprop that estimates its weight decay", estimating),
    .batch = PLX_FULL_BATCH,
    .set_objective = set_objective,
    .prepare = prepare,
    .overshoots = true,
    .has_fixed_batch = true,
    .run_epoch = run_epoch};
