/* Matrix products as C. A full one lies in strips of 16 targets, whose sums stay in vector
 * registers, and the last few targets are dot products. A pruned one has a bit for each link. */
#include "formats/c/source.h"

enum { STRIP = 16 };

/* Left to themselves, compilers vectorise the loop over the sources, which is slower than none. */
static const char strips[] =
    "\n"
    "#if defined(__GNUC__) && !defined(__OPTIMIZE_SIZE__) && (defined(__SSE2__) || "
    "defined(__ARM_NEON))\n"
    "typedef float plx_vector __attribute__((vector_size(16), aligned(4), may_alias));\n"
    "#define plx_each_vector _Pragma(\"GCC unroll 4\") for (int i = 0; i < 4; i++)\n"
    "#define plx_sums_for(y) plx_vector sums[4]\n"
    "#define plx_total(v) ((v[0] + v[2]) + (v[1] + v[3]))\n"
    "#else\n"
    "typedef float plx_vector;\n"
    "#define plx_each_vector for (int i = 0; i < 16; i++)\n"
    "#define plx_sums_for(y) plx_vector *sums = y\n"
    "#define plx_total(v) v\n"
    "#endif\n"
    "\n"
    "static plx_apart void plx_dense(const float *x, long n_from, const plx_flash float *w, float "
    "*y, long "
    "n_to) {\n"
    "    enum { lanes = sizeof(plx_vector) / sizeof(float) };\n"
    "    for (; n_to >= 16; n_to -= 16, y += 16) {\n"
    "        plx_sums_for(y);\n"
    "        plx_each_vector sums[i] = ((plx_vector *)y)[i];\n"
    "        for (long s = 0; s < n_from; s++, w += 16) {\n"
    "            plx_each_vector sums[i] += x[s] * ((const plx_flash plx_vector *)w)[i];\n"
    "        }\n"
    "        plx_each_vector ((plx_vector *)y)[i] = sums[i];\n"
    "    }\n"
    "    for (; n_to; n_to--, y++, w += n_from) {\n"
    "        plx_vector sum = (plx_vector){0.0f};\n"
    "        long s = 0;\n"
    "        for (; s + lanes <= n_from; s += lanes)\n"
    "            sum += *(const plx_vector *)(x + s) * *(const plx_flash plx_vector *)(w + s);\n"
    "        *y += plx_total(sum);\n"
    "        for (; s < n_from; s++) *y += x[s] * w[s];\n"
    "    }\n"
    "}\n";

static const char masked[] = "\nstatic void plx_masked(const float *x, long n_from, const "
                             "plx_flash float *w, float *y, long n_to,\n"
                             "                       const plx_flash unsigned char *mask) {\n"
                             "    for (long t = 0, i = 0; t < n_to; t++)\n"
                             "        for (long s = 0; s < n_from; s++, i++)\n"
                             "            if (mask[i >> 3] >> (i & 7) & 1) y[t] += x[s] * *w++;\n"
                             "}\n";

/* A mask is slower, so it must save a sixteenth of the bytes, and its own code. */
static bool is_masked(const plx_operation *op) {
    enum { CODE_BYTES = 96 };
    size_t n_zeros = 0;
    for (size_t i = 0; i < op->n_weights; i++) n_zeros += op->weights[i] == 0;
    return 4 * n_zeros > op->n_weights / 8 + op->n_weights / 4 + CODE_BYTES;
}

void plx_c_write_dense_functions(FILE *out, const plx_operations *net) {
    const plx_operation *op;
    bool is_used[2] = {false, false};
    for (size_t n = 0; (op = plx_operations_at(net, n)); n++)
        if (plx_c_is(op, "dense")) is_used[is_masked(op)] = true;
    if (is_used[false]) fputs(strips, out);
    if (is_used[true]) fputs(masked, out);
}

/* The ith weight, target by target. */
static float weight_at(const plx_operation *op, size_t i) {
    size_t n_from = plx_max(op->n_from, 1);
    return op->weights[i % n_from * op->n_to + i / n_from];
}

static void write_mask(FILE *out, const plx_operation *op, size_t n) {
    plx_c_list list = plx_c_indices_open(out, plx_c_numbered("mask", n).text, UINT8_MAX);
    for (size_t first = 0; first < op->n_weights; first += 8) {
        size_t bits = 0;
        for (size_t i = first; i < plx_min(first + 8, op->n_weights); i++)
            bits |= (size_t)(weight_at(op, i) != 0) << (i - first);
        plx_c_add_index(&list, bits);
    }
    plx_c_list_close(&list);
}

void plx_c_write_dense_tables(FILE *out, const plx_operation *op, size_t n) {
    bool has_mask = is_masked(op);
    size_t first = 0;
    plx_c_list list = plx_c_floats_open(out, plx_c_numbered("weights", n).text);
    for (; !has_mask && first + STRIP <= op->n_to; first += STRIP)
        for (size_t s = 0; s < op->n_from; s++)
            for (size_t t = first; t < first + STRIP; t++)
                plx_c_add_float(&list, op->weights[s * op->n_to + t]);
    for (size_t i = first * op->n_from; i < op->n_to * op->n_from; i++)
        if (!has_mask || weight_at(op, i) != 0) plx_c_add_float(&list, weight_at(op, i));
    plx_c_list_close(&list);
    if (has_mask) write_mask(out, op, n);
}

void plx_c_write_dense(FILE *out, const plx_operation *op, size_t n) {
    bool has_mask = is_masked(op);
    if (!op->adds)
        fprintf(out, "    for (long t = 0; t < %zu; t++) v[%zu + t] = 0.0f;\n",
                op->steps * op->n_to, op->to);
    if (op->steps > 1)
        fprintf(
            out,
            "    for (long step = 0; step < %zu; step++)\n"
            "        plx_%s(v + %zu + step * %zu, %zu, plx_weights%zu, v + %zu + step * %zu, %zu",
            op->steps, has_mask ? "masked" : "dense", op->from, op->advance, op->n_from, n, op->to,
            op->n_to, op->n_to);
    else
        fprintf(out, "    plx_%s(v + %zu, %zu, plx_weights%zu, v + %zu, %zu",
                has_mask ? "masked" : "dense", op->from, op->n_from, n, op->to, op->n_to);
    if (has_mask) fprintf(out, ", plx_mask%zu", n);
    fputs(");\n", out);
}
