/* A net's list of operations as C: a table or two for each, and a loop that compilers vectorise. */
#include "formats/c/source.h"

static bool is(const plx_operation *op, const char *kind) { return strcmp(op->kind, kind) == 0; }

static void write_indices(FILE *out, const char *name, size_t n, const uint32_t *indices,
                          size_t count) {
    size_t most = 0;
    for (size_t i = 0; i < count; i++) most = plx_max(most, indices[i]);
    plx_c_list list = plx_c_list_open(out, "static const unsigned %s plx_%s%zu[]",
                                      most < 65536 ? "short" : "long", name, n);
    for (size_t i = 0; i < count; i++) fprintf(plx_c_item(&list), "%u", indices[i]);
    plx_c_list_close(&list);
}

static void write_tables(FILE *out, const plx_operation *op, size_t n) {
    if (is(op, "join")) return;
    if (op->weights) {
        plx_c_list list = plx_c_list_open(out, "\nstatic const float plx_weights%zu[]", n);
        for (size_t i = 0; i < op->n_weights; i++)
            fputs(plx_c_float(op->weights[i]).text, plx_c_item(&list));
        plx_c_list_close(&list);
    }
    if (op->starts) write_indices(out, "ends", n, op->starts + 1, op->n_to);
    if (op->sources)
        write_indices(out, "sources", n, op->sources, op->starts ? op->starts[op->n_to] : op->n_to);
}

static void write_dense(FILE *out, const plx_operation *op, size_t n) {
    fprintf(
        out,
        "    for (long step = 0; step < %zu; step++) {\n        float *y = v + %zu + step * %zu;\n",
        op->steps, op->to, op->n_to);
    if (!op->adds) fprintf(out, "        for (long t = 0; t < %zu; t++) y[t] = 0.0f;\n", op->n_to);
    fprintf(out,
            "        for (long s = 0; s < %zu; s++) {\n"
            "            const float x = v[%zu + step * %zu + s], *w = plx_weights%zu + s * %zu;\n"
            "            for (long t = 0; t < %zu; t++) y[t] += x * w[t];\n"
            "        }\n"
            "    }\n",
            op->n_from, op->from, op->advance, n, op->n_to, op->n_to);
}

static void write_links(FILE *out, const plx_operation *op, size_t n) {
    fprintf(out,
            "    for (long t = 0, i = 0; t < %zu; t++) {\n"
            "        float s = 0.0f;\n"
            "        for (; i < (long)plx_ends%zu[t]; i++) {\n"
            "            float x = v[plx_sources%zu[i]];\n",
            op->n_to, n, n);
    if (is(op, "window"))
        fprintf(out,
                "            x = (x - plx_weights%zu[2 * i]) / plx_weights%zu[2 * i + 1];\n"
                "            s -= x * x;\n        }\n        v[%zu + t] *= expf(s);\n    }\n",
                n, n, op->to);
    else
        fprintf(
            out,
            "            s += x * plx_weights%zu[i];\n        }\n        v[%zu + t] %s s;\n    }\n",
            n, op->to, op->adds ? "+=" : "=");
}

/* For the kinds that are one statement for each t. */
static void write_statement(FILE *out, const plx_operation *op, size_t n) {
    size_t to = op->to;
    fprintf(out, "    for (long t = 0; t < %zu; t++) ", op->steps * op->n_to);
    if (is(op, "input"))
        fprintf(out, "v[%zu + t] = inputs[t];\n", to);
    else if (is(op, "constant"))
        fprintf(out, "v[%zu + t] = plx_weights%zu[t];\n", to, n);
    else if (is(op, "state"))
        fprintf(out, "v[%zu + t] = has_started ? memory[t] : plx_weights%zu[t];\n", to, n);
    else if (is(op, "carry"))
        fprintf(out, "memory[t] = v[%zu + t];\n", to);
    else if (is(op, "output"))
        fprintf(out, "outputs[t] = v[plx_sources%zu[t]];\n", n);
    else if (is(op, "emit"))
        fprintf(out, "v[%zu + t] = plx_output_%s(v[%zu + t]);\n", to, op->function, to);
    else if (is(op, "scale"))
        fprintf(out, "v[%zu + t] %s v[%zu + t] * plx_weights%zu[t];\n", to, op->adds ? "+=" : "=",
                op->from, n);
    else if (is(op, "softmax") || is(op, "normalise"))
        fprintf(out, "v[%zu + t] += plx_weights%zu[t];\n    plx_%s(v + %zu, %zu);\n", to, n,
                op->function ? op->function : op->kind, to, op->n_to);
    else if (op->steps > 1)
        fprintf(out, "v[%zu + t] = plx_activation_%s(v[%zu + t], plx_weights%zu[t %% %zu]);\n", to,
                op->function, to, n, op->n_to);
    else
        fprintf(out, "v[%zu + t] = plx_activation_%s(v[%zu + t], plx_weights%zu[t]);\n", to,
                op->function, to, n);
}

const plx_operation *plx_c_find(const plx_operations *net, const char *kind) {
    const plx_operation *op;
    for (size_t n = 0; (op = plx_operations_at(net, n)) && !is(op, kind);) n++;
    return op;
}

void plx_c_write_net(FILE *out, const plx_operations *net) {
    const plx_operation *op;
    plx_c_write_functions(out, net);
    for (size_t n = 0; (op = plx_operations_at(net, n)); n++) write_tables(out, op, n);
    fprintf(out,
            "\nstatic void plx_run(%sconst float *inputs, float *outputs) {\n    float v[%zu];\n",
            plx_c_find(net, "state") ? "float *memory, int has_started, " : "",
            plx_c_find(net, "output")->n_from);
    for (size_t n = 0; (op = plx_operations_at(net, n)); n++)
        if (is(op, "dense"))
            write_dense(out, op, n);
        else if (is(op, "join"))
            plx_c_write_join(out, op);
        else
            (op->starts ? write_links : write_statement)(out, op, n);
    fputs("}\n", out);
}
