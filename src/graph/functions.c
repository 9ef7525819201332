#include "graph/functions.h"

#include "core/memory.h"
#include "math/activations.h"

/* In the help, s is the weighted sum, b the bias, x = s + b, and q the sum of (input - weight)^2.
 */
#define ROW(title, snns, function, text, how, more)                                                \
    {                                                                                              \
        {.name = (title), .snns_name = (snns), .help = (text)}, PLX_ACT_##function,                \
            PLX_GATHER_##how, PLX_EXTRA_##more                                                     \
    }
#define PLAIN(title, snns, function, text) ROW(title, snns, function, text, SUM, NONE)
#define ALIASED(title, snns, others, function, text)                                               \
    {                                                                                              \
        {.name = (title), .snns_name = (snns), .help = (text), .aliases = (others)},               \
            PLX_ACT_##function, PLX_GATHER_SUM, PLX_EXTRA_NONE                                     \
    }
#define LAYER(title, operation, text)                                                              \
    ROW(title, NULL, identity, text, SUM, LAYER + PLX_LAYER_##operation)

static const plx_activation activations[] = {
    ALIASED("logistic", "Act_Logistic", "sigmoid", logistic,
            "1 / (1 + exp(-x)), where x = sum + bias"),
    PLAIN("tanh", "Act_TanH", tanh, "tanh x"),
    PLAIN("relu", NULL, relu, "max(x, 0)"),
    PLAIN("sine", NULL, sine, "sin x"),
    ALIASED("identity", "Act_IdentityPlusBias", "linear", identity, "x"),
    ROW("softmax", NULL, identity, "exp x as a share of its group; for outputs", SUM, SOFTMAX),
    ALIASED("leaky-relu", NULL, "leaky_relu|leakyrelu", leaky_relu, "x, or 0.01 x below 0"),
    PLAIN("sum", "Act_Identity", sum, "the sum, without the bias"),
    PLAIN("logistic-table", "Act_LogisticTbl", logistic, "the logistic, computed exactly"),
    PLAIN("centred-logistic", "Act_LogSym", centred_logistic, "the logistic less 0.5"),
    PLAIN("half-tanh", "Act_TanH_Xdiv2", half_tanh, "tanh(x / 2), with x clipped to -9..9"),
    ALIASED("elliott", "Act_Elliott", "softsign", elliott, "x / (1 + |x|)"),
    PLAIN("raised-elliott", NULL, raised_elliott, "(elliott + 1) / 2"),
    PLAIN("stepwise-tanh", NULL, stepwise_tanh, "tanh x in five straight pieces"),
    PLAIN("stepwise-logistic", NULL, stepwise_logistic, "the logistic in five straight pieces"),
    PLAIN("slow-sine", "Act_Sinus", slow_sine, "sin(0.1 x)"),
    PLAIN("cosine", NULL, cosine, "cos x"),
    PLAIN("raised-sine", NULL, raised_sine, "(sin x + 1) / 2"),
    PLAIN("raised-cosine", NULL, raised_cosine, "(cos x + 1) / 2"),
    PLAIN("gaussian", "Act_Exponential", gaussian, "exp(-x^2 / 2)"),
    PLAIN("signed-gaussian", NULL, signed_gaussian, "2 exp(-x^2 / 2) - 1"),
    PLAIN("negative-exp", "Act_Softmax", negative_exp, "exp(-x), not normalised"),
    PLAIN("ramp", NULL, ramp, "x clipped to 0..1"),
    PLAIN("signed-ramp", NULL, signed_ramp, "x clipped to -1..1"),
    PLAIN("gain", "Act_BSB", gain, "sum * bias"),
    PLAIN("perceptron", "Act_Perceptron", perceptron, "1 if sum >= bias, else 0"),
    PLAIN("threshold", "Act_CC_Thresh", threshold, "1 if x >= 0, else 0"),
    PLAIN("signed-threshold", NULL, signed_threshold, "1 if x >= 0, else -1"),
    PLAIN("step", "Act_StepFunc", step, "1 if sum > 0, else 0"),
    PLAIN("signum", "Act_Signum", signum, "1 if sum > 0, else -1"),
    PLAIN("signum0", "Act_Signum0", signum0, "the sign of the sum: -1, 0 or 1"),
    PLAIN("at-least-1", "Act_at_least_1", at_least_1, "1 if sum >= 1, else 0"),
    PLAIN("at-least-2", "Act_at_least_2", at_least_2, "1 if sum >= 2, else 0"),
    PLAIN("at-most-0", "Act_at_most_0", at_most_0, "1 if sum <= 0, else 0"),
    PLAIN("below-0", "Act_less_than_0", below_0, "1 if sum < 0, else 0"),
    PLAIN("exactly-1", "Act_exactly_1", exactly_1, "1 if 0.8 < sum < 1.2, else 0"),
    ROW("hysteresis", "Act_HystStep", sum, "a perceptron that holds its state within 0.1", SUM,
        HYSTERESIS),
    ROW("bam", "Act_BAM", sum, "the sign of the sum, or the last output at 0", SUM, BAM),
    ROW("rm", "Act_RM", sum, "Rumelhart and McClelland's interactive activation", SUM, RM),
    ROW("uninhibited-logistic", "Logistic_notInhibit", logistic,
        "the logistic, without a site named Inhibit", UNINHIBITED, NONE),
    ROW("product", "Act_Product", sum, "the product of the weighted inputs", PRODUCT, NONE),
    ROW("min-plus", "Act_MinOutPlusWeight", sum, "the smallest input + weight", LEAST, NONE),
    ROW("euclid", "Act_Euclid", root, "sqrt q, where q = sum of (input - weight)^2", DISTANCE,
        NONE),
    ROW("component", "Act_Component", sum, "the weight of the last link", LAST_WEIGHT, NONE),
    ROW("rbf-gaussian", "Act_RBF_Gaussian", rbf_gaussian, "exp(-bias q)", RADIAL, NONE),
    ROW("rbf-multiquadratic", "Act_RBF_MultiQuadratic", multiquadratic, "sqrt(q + bias)", RADIAL,
        NONE),
    ROW("rbf-thin-plate", "Act_RBF_ThinPlateSpline", thin_plate, "bias^2 q ln(bias sqrt q)", RADIAL,
        NONE),
    ROW("tacoma", "Act_TACOMA", centred_logistic, "the centred logistic under a Gaussian window",
        SUM, WINDOW),
    PLAIN("delay-logistic", "Act_TD_Logistic", logistic, "the logistic, on weights shared in time"),
    PLAIN("delay-elliott", "Act_TD_Elliott", elliott, "elliott, on weights shared in time"),
    PLAIN("delay-tanh", NULL, tanh, "tanh, on weights shared in time"),
    PLAIN("delay-relu", NULL, relu, "relu, on weights shared in time"),
    PLAIN("wide-ramp", NULL, wide_ramp, "x clipped to -300..300, as in FANN's linear neuron"),
    ALIASED("silu", NULL, "swish", silu, "x logistic(x)"),
    PLAIN("gelu", NULL, gelu, "x times the normal distribution function of x"),
    PLAIN("elu", NULL, elu, "x, or exp(x) - 1 below 0"),
    PLAIN("softplus", NULL, softplus, "ln(1 + exp x)"),
    PLAIN("exp", NULL, exp, "exp x"),
    LAYER("layer-norm", layer_norm, "x standardised over its group of hidden units"),
};

#define NAMED(title, snns, text)                                                                   \
    { .name = (title), .snns_name = (snns), .help = (text) }

static const plx_entry outputs[] = {
    [PLX_OUT_identity] = NAMED("identity", "Out_Identity", "the activation"),
    [PLX_OUT_clip_01] = NAMED("clip-01", "Out_Clip_01", "the activation clipped to 0..1"),
    [PLX_OUT_clip_11] = NAMED("clip-11", "Out_Clip_11", "the activation clipped to -1..1"),
    [PLX_OUT_threshold] = NAMED("threshold", "Out_Threshold05", "0 below 0.5, else 1"),
};

static const plx_entry sites[] = {
    [PLX_SITE_SUM] = NAMED("sum", "Site_WeightedSum", "the weighted sum"),
    [PLX_SITE_PI] = NAMED("pi", "Site_Pi", "the product of the inputs, without their weights"),
    [PLX_SITE_PRODUCT] = NAMED("product", "Site_Produkt", "the product of the weighted inputs"),
    [PLX_SITE_MAX] = NAMED("max", "Site_Max", "the greatest weighted input"),
    [PLX_SITE_MIN] = NAMED("min", "Site_Min", "the smallest weighted input"),
    [PLX_SITE_AT_LEAST_1] = NAMED("at-least-1", "Site_at_least_1", "1 if sum >= 1, else 0"),
    [PLX_SITE_AT_LEAST_2] = NAMED("at-least-2", "Site_at_least_2", "1 if sum >= 2, else 0"),
    [PLX_SITE_AT_MOST_0] = NAMED("at-most-0", "Site_at_most_0", "1 if sum <= 0, else 0"),
    [PLX_SITE_RECIPROCAL] = NAMED("reciprocal", "Site_Reciprocal", "1 / sum, and 0 at 0"),
};

const plx_activation *plx_activation_at(size_t index) {
    return index < PLX_COUNT_OF(activations) ? &activations[index] : NULL;
}

const plx_entry *plx_activation_entry(size_t index) {
    return index < PLX_COUNT_OF(activations) ? &activations[index].entry : NULL;
}

const plx_entry *plx_output_entry(size_t index) {
    return index < PLX_COUNT_OF(outputs) ? &outputs[index] : NULL;
}

const plx_entry *plx_site_entry(size_t index) {
    return index < PLX_COUNT_OF(sites) ? &sites[index] : NULL;
}
