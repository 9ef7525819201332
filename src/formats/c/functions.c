/* The units' functions, in the very words that the kernels are built from. */
#include "formats/c/source.h"
#include "math/activations.h"
#include "math/layers.h"

typedef struct formula {
    const char *name, *text;
} formula;

#define T(name, activation, slope) {#name, #activation},
static const formula acts[] = {PLX_ACT_TABLE(T)};
#define O(name, output) {#name, #output},
static const formula outputs[] = {PLX_OUTPUTS(O)};
#define L(name, centre, factor, delta)                                                             \
    {#name, "    float centre = " #centre ";\n" SPREAD "    float factor = " #factor ";\n"},
#define SPREAD                                                                                     \
    "    for (long i = 0; i < count; i++) spread += (x[i] - centre) * (x[i] - centre);\n"          \
    "    spread /= (float)count;\n"
static const formula layers[] = {PLX_LAYER_OPERATIONS(L)};

/* What those words stand for. */
static const formula operations[] = {
    {"vf_logistic(", "#define vf_logistic(x) (1.0f / (1.0f + expf(-(x))))"},
    {"vf_exp(", "#define vf_exp(x) ((x) > 88.72f ? 3.40282347e38f : expf(x))"},
    {"vf_tanh(", "#define vf_tanh(x) tanhf(x)"},
    {"vf_sin(", "#define vf_sin(x) sinf(x)"},
    {"vf_cos(", "#define vf_cos(x) cosf(x)"},
    {"vf_log(", "#define vf_log(x) logf(x)"},
    {"vf_expm1(", "#define vf_expm1(x) expm1f(x)"},
    {"vf_log1p(", "#define vf_log1p(x) log1pf(x)"},
    {"vf_normal_cdf(", "#define vf_normal_cdf(x) (0.5f * erfcf(-0.707106781f * (x)))"},
    {"vf_sqrt(", "#define vf_sqrt(x) sqrtf(x)"},
    {"vf_abs(", "#define vf_abs(x) fabsf(x)"},
    {"vf_set(", "#define vf_set(x) (x)"},
    {"vf_sign(", "#define vf_sign(x) ((x) > 0.0f ? 1.0f : (x) < 0.0f ? -1.0f : 0.0f)"},
    {"vf_select(", "#define vf_select(which, yes, no) ((which) ? (yes) : (no))"},
    {"vf_choose(", "#define vf_choose(which, yes, no) ((which) ? (yes) : (no))"},
    {"vf_at_least(", "#define vf_at_least(x, low) ((x) < (low) ? (low) : (x))"},
    {"vf_clip(",
     "#define vf_clip(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))"},
    {"plx_stepwise(",
     "static float plx_stepwise(float x, float *slope) {\n"
     "    float size = fabsf(x), y = size * (*slope = 0.5f / 0.549306f);\n"
     "    if (size > 0.549306f) y = 0.5f + (size - 0.549306f) * (0.4f / 0.922913f);\n"
     "    if (size > 1.472219f) y = 0.9f + (size - 1.472219f) * (0.09f / 1.174434f);\n"
     "    if (x < -2.646653f || x >= 2.646653f) y = 1.0f;\n"
     "    return x < 0.0f ? -y : y;\n"
     "}"}};

static const char softmax[] =
    "\nstatic void plx_softmax(float *x, long count) {\n"
    "    float most = x[0], total = 0.0f;\n"
    "    for (long i = 1; i < count; i++) most = x[i] > most ? x[i] : most;\n"
    "    for (long i = 0; i < count; i++) total += x[i] = expf(x[i] - most);\n"
    "    for (long i = 0; i < count; i++) x[i] /= total;\n"
    "}\n";

static void find_used(const plx_operations *net, const char *kind, const formula *table,
                      bool *is_used, size_t count) {
    const plx_operation *op;
    for (size_t n = 0; (op = plx_operations_at(net, n)); n++)
        for (size_t i = 0; plx_c_is(op, kind) && !plx_c_is_idle(op) && i < count; i++)
            is_used[i] |= !strcmp(op->function, table[i].name);
}

static bool is_mentioned(const char *word, const formula *table, const bool *is_used,
                         size_t count) {
    for (size_t i = 0; i < count; i++)
        if (is_used[i] && strstr(table[i].text, word)) return true;
    return false;
}

void plx_c_write_functions(FILE *out, const plx_operations *net) {
    bool uses_activation[PLX_N_ACTS] = {0}, uses_output[PLX_N_OUTPUTS] = {0};
    find_used(net, "activate", acts, uses_activation, PLX_N_ACTS);
    find_used(net, "emit", outputs, uses_output, PLX_N_OUTPUTS);
    bool uses_layer[PLX_N_LAYER_OPERATIONS] = {0};
    find_used(net, "normalise", layers, uses_layer, PLX_N_LAYER_OPERATIONS);
    for (size_t i = 0; i < PLX_N_LAYER_OPERATIONS; i++)
        if (uses_layer[i])
            fprintf(
                out,
                "\nstatic void plx_%s(float *x, long count) {\n"
                "    float mean = 0.0f, spread = 0.0f;\n"
                "    for (long i = 0; i < count; i++) mean += x[i];\n    mean /= (float)count;\n%s"
                "    for (long i = 0; i < count; i++) x[i] = (x[i] - centre) * factor;\n}\n",
                layers[i].name, layers[i].text);
    if (plx_c_find(net, "softmax")) fputs(softmax, out);
    for (size_t i = 0; i < PLX_COUNT_OF(operations); i++)
        if (is_mentioned(operations[i].name, acts, uses_activation, PLX_N_ACTS) ||
            is_mentioned(operations[i].name, outputs, uses_output, PLX_N_OUTPUTS))
            fprintf(out, "%s\n", operations[i].text);
    for (size_t i = 0; i < PLX_N_ACTS; i++)
        if (uses_activation[i])
            fprintf(out,
                    "\nstatic float plx_activation_%s(float s, float b) {\n"
                    "    float x = s + b%s;\n    (void)x;\n    return %s;\n}\n",
                    acts[i].name, strstr(acts[i].text, "aside") ? ", aside" : "", acts[i].text);
    for (size_t i = 0; i < PLX_N_OUTPUTS; i++)
        if (uses_output[i])
            fprintf(out, "\nstatic float plx_output_%s(float a) { return %s; }\n", outputs[i].name,
                    outputs[i].text);
}
