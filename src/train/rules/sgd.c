/* Plain back-propagation, on the mean gradient of a pattern, a chunk or an epoch. */
#include "train/rule.h"

enum { RATE, TOLERANCE };

static const plx_parameter plain[] = {PLX_RATE(0.05), PLX_TOLERANCE};
static const plx_parameter batched[] = {PLX_RATE(0.2), PLX_TOLERANCE};
static const plx_parameter chunked[] = {
    PLX_RATE(0.2), PLX_TOLERANCE, {"patterns", 32, 0, PLX_HUGE, "rows in a chunk"}};

static void prepare(const plx_moment *now, plx_step *step) {
    step->kind = now->l2 ? PLX_STEP_decay : PLX_STEP_sgd;
    step->links[SGD_RATE] = (float)(now->parameters[RATE] / (double)now->n_patterns);
    plx_step_alike(step);
    step->links[DECAY_SHARE] = (float)(now->parameters[RATE] * now->l2);
}

const plx_rule plx_rule_sgd = {
    PLX_RULE_ENTRY("sgd", "Std_Backpropagation", "back-propagation, after each row", plain),
    .entry.details = "w += rate g, where g is the batch's mean gradient, pointing downhill.",
    .batch = 1,
    .prepare = prepare,
    .takes_l2 = true,
    .logistic_rate = 0.2};

const plx_rule plx_rule_batch = {
    PLX_RULE_ENTRY("batch", "BackpropBatch", "back-propagation, once an epoch", batched),
    .batch = PLX_FULL_BATCH, .optimizer = &plx_rule_sgd};

const plx_rule plx_rule_chunk = {
    PLX_RULE_ENTRY("chunk", "BackpropChunk", "back-propagation, after each chunk", chunked),
    .optimizer = &plx_rule_sgd};
