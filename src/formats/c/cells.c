/* A step of GRU or LSTM cells as C, in loops that compilers vectorise: no calls or branches. */
#include "math/cells.h"
#include "formats/c/source.h"

/* With p / q from Lambert's continued fraction for tanh y, tanh 2y = 2pq / (p^2 + q^2). At 4.97,
 * p / q reaches 1. The logistic function is (1 + tanh(x / 2)) / 2. */
static const char functions[] =
    "\nstatic inline float plx_bounded(float y) {\n"
    "    y = y < -4.97f ? -4.97f : y;\n"
    "    return y > 4.97f ? 4.97f : y;\n"
    "}\n\n"
    "static inline float plx_tanh_of_twice(float y) {\n"
    "    float s = y * y;\n"
    "    float p = y * (135135.0f + s * (17325.0f + s * (378.0f + s)));\n"
    "    float q = 135135.0f + s * (62370.0f + s * (3150.0f + s * 28.0f));\n"
    "    return 2.0f * p * q / (p * p + q * q);\n"
    "}\n\n"
    "#define plx_gate(y) (0.5f + 0.5f * plx_tanh_of_twice(y))\n";

/* $ stands for the number of cells, and @ for the biases. The bounds have loops of their own, since
 * compilers make branches of them otherwise. */
static const char lstm[] =
    "        for (long t = 0; t < 4 * $; t++) g[t] = 0.25f * (g[t] + @[t]);\n"
    "        for (long t = 2 * $; t < 3 * $; t++) g[t] *= 2.0f;\n"
    "        for (long t = 0; t < 4 * $; t++) g[t] = plx_bounded(g[t]);\n"
    "        for (long t = 0; t < $; t++)\n"
    "            h[$ + t] = plx_gate(g[$ + t]) * h[$ + t] + plx_gate(g[t]) * "
    "plx_tanh_of_twice(g[2 * $ + t]);\n"
    "        for (long t = 0; t < $; t++) g[t] = plx_bounded(0.5f * h[$ + t]);\n"
    "        for (long t = 0; t < $; t++)\n"
    "            g[5 * $ + t] = h[t] = plx_gate(g[3 * $ + t]) * plx_tanh_of_twice(g[t]);\n";

static const char gru[] =
    "        for (long t = 0; t < 4 * $; t++) g[t] += @[t];\n"
    "        for (long t = 0; t < 2 * $; t++) g[t] = plx_bounded(0.25f * g[t]);\n"
    "        for (long t = 0; t < $; t++) g[3 * $ + t] += plx_gate(g[t]) * g[2 * $ + t];\n"
    "        for (long t = 3 * $; t < 4 * $; t++) g[t] = plx_bounded(0.5f * g[t]);\n"
    "        for (long t = 0; t < $; t++) {\n"
    "            float n = plx_tanh_of_twice(g[3 * $ + t]);\n"
    "            g[5 * $ + t] = h[t] = n + plx_gate(g[$ + t]) * (h[t] - n);\n"
    "        }\n";
_Static_assert(PLX_CELL_OUTPUT == 5, "the texts above write the output to the sixth block");

void plx_c_write_cell_functions(FILE *out, const plx_operations *net) {
    if (plx_c_find(net, "lstm") || plx_c_find(net, "gru")) fputs(functions, out);
}

void plx_c_write_cells(FILE *out, const plx_operation *op, size_t n) {
    fprintf(out, "    {\n        float *const g = v + %zu, *const h = v + %zu;\n", op->to,
            op->from);
    for (const char *c = plx_c_is(op, "lstm") ? lstm : gru; *c; c++)
        if (*c == '$')
            fprintf(out, "%zu", op->n_to);
        else if (*c == '@')
            fprintf(out, "plx_weights%zu", n);
        else
            fputc(*c, out);
    fputs("    }\n", out);
}
