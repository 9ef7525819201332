#include "train/losses.h"

#include "core/error.h"
#include "math/activations.h"

#define L(title, activation, parameter, text, loss, descent)                                       \
    {{.name = #title,                                                                              \
      .help = (text),                                                                              \
      .aliases = PLX_MEASURE_##title == PLX_MEASURE_absolute   ? "mae|l1|absolute_error"           \
                 : PLX_MEASURE_##title == PLX_MEASURE_quantile ? "pinball"                         \
                                                               : NULL},                            \
     PLX_MEASURE_##title,                                                                          \
     (activation),                                                                                 \
     (parameter)},

static const plx_loss_row losses[] = {
    {{.name = "squared",
      .help = "(target - output)^2, of which optimizers descend half; it predicts the mean",
      .aliases = "mse|squared_error"},
     .measure = PLX_SQUARED},
    {{.name = "cross-entropy",
      .help = "log loss, for softmax and logistic outputs; others stay squared",
      .aliases = "log-loss|log_loss|cross_entropy"},
     .measure = PLX_CROSS_ENTROPY},
    {{.name = "multi-label",
      .help = "log loss for each of several targets of 0 or 1",
      .aliases = "multilabel"},
     .measure = PLX_CROSS_ENTROPY,
     .outputs = "logistic"},
    PLX_LOSS_FORMULAS(L)};

const plx_loss_row *plx_loss_row_of(plx_loss loss) {
    return (size_t)loss - 1 < PLX_COUNT_OF(losses) ? &losses[loss - 1] : NULL;
}

const plx_entry *plx_loss_entry(size_t index) {
    return index < PLX_COUNT_OF(losses) ? &losses[index].entry : NULL;
}

static bool is_positive(plx_act act) {
    return act == PLX_ACT_exp || act == PLX_ACT_softplus || act == PLX_ACT_logistic ||
           act == PLX_ACT_negative_exp;
}

plx_status plx_loss_choose(plx_loss *loss, const plx_net *net, plx_error *err) {
    if (*loss && !plx_loss_row_of(*loss))
        return plx_fail(err, PLX_ERR_ARGUMENT, "%d is not a loss", (int)*loss);
    for (const plx_unit_record *unit = net->units; unit < net->units + net->n_units; unit++) {
        const plx_activation *function = plx_activation_at(unit->activation);
        if (unit->role != PLX_OUTPUT || !function) continue;
        if (!*loss && plx_is_softmax(unit)) *loss = PLX_LOSS_CROSS_ENTROPY;
        if ((*loss == PLX_LOSS_MULTI_LABEL && function->act != PLX_ACT_logistic) ||
            (*loss == PLX_LOSS_POISSON && !is_positive(function->act)))
            return plx_fail(err, PLX_ERR_ARGUMENT,
                            "the %s loss needs outputs with an activation such as %s, not %s",
                            plx_loss_row_of(*loss)->entry.name, plx_loss_row_of(*loss)->outputs,
                            function->entry.name);
    }
    if (!*loss) *loss = PLX_LOSS_SQUARED;
    return PLX_OK;
}
