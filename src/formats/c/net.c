/* A net's list of operations as C: a table or two for each, and a loop that compilers vectorise. */
#include "formats/c/source.h"

static size_t count_sources(const plx_operation *op) {
    return op->starts ? op->starts[op->n_to] : op->n_to;
}

/* The least of an operation's sources, from which its table counts them. */
static size_t first_source(const plx_operation *op) {
    size_t min = count_sources(op) ? SIZE_MAX : 0;
    for (size_t i = 0; i < count_sources(op); i++) min = plx_min(min, op->sources[i]);
    return min;
}

static bool has_run_of_sources(const plx_operation *op) {
    for (size_t i = 1; i < count_sources(op); i++)
        if (op->sources[i] != op->sources[0] + i) return false;
    return true;
}

static bool has_even_fan_in(const plx_operation *op) {
    for (size_t t = 1; t <= op->n_to; t++)
        if (op->starts[t] != t * op->starts[1]) return false;
    return op->starts[1] > 0;
}

/* An identity without biases changes nothing, and nor does adding no links. */
bool plx_c_is_idle(const plx_operation *op) {
    if (plx_c_is(op, "sparse")) return op->adds && !count_sources(op);
    if (!plx_c_is(op, "activate")) return false;
    for (size_t t = 0; !strcmp(op->function, "identity") && t < op->n_weights; t++)
        if (op->weights[t] != 0) return false;
    return !strcmp(op->function, "identity") || !strcmp(op->function, "sum");
}

static void write_indices(FILE *out, const char *name, size_t n, const uint32_t *indices,
                          size_t count, size_t base) {
    size_t max = 0;
    for (size_t i = 0; i < count; i++) max = plx_max(max, indices[i] - base);
    plx_c_list list = plx_c_indices_open(out, plx_c_numbered(name, n).text, max);
    for (size_t i = 0; i < count; i++) plx_c_add_index(&list, indices[i] - base);
    plx_c_list_close(&list);
}

static void write_tables(FILE *out, const plx_operation *op, size_t n) {
    if (op->weights)
        plx_c_write_floats(out, plx_c_numbered("weights", n).text, op->weights, op->n_weights);
    if (op->starts && !has_even_fan_in(op))
        write_indices(out, "ends", n, op->starts + 1, op->n_to, 0);
    if (op->sources && !has_run_of_sources(op))
        write_indices(out, "sources", n, op->sources, count_sources(op), first_source(op));
}

static void write_source_value(FILE *out, const plx_operation *op, size_t n, const char *index) {
    if (has_run_of_sources(op))
        fprintf(out, "v[%zu + %s];\n", first_source(op), index);
    else
        fprintf(out, "v[%zu + plx_sources%zu[%s]];\n", first_source(op), n, index);
}

static void write_links(FILE *out, const plx_operation *op, size_t n) {
    fprintf(out, "    for (long t = 0, i = 0; t < %zu; t++) {\n        float s = 0.0f;\n",
            op->n_to);
    if (has_even_fan_in(op))
        fprintf(out, "        for (; i < (t + 1) * %u; i++) {\n", op->starts[1]);
    else
        fprintf(out, "        for (; i < (long)plx_ends%zu[t]; i++) {\n", n);
    fputs("            float x = ", out);
    write_source_value(out, op, n, "i");
    if (plx_c_is(op, "window"))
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
    if (plx_c_is(op, "input"))
        fprintf(out, "v[%zu + t] = inputs[t];\n", to);
    else if (plx_c_is(op, "constant"))
        fprintf(out, "v[%zu + t] = plx_weights%zu[t];\n", to, n);
    else if (plx_c_is(op, "state"))
        fprintf(out, "v[%zu + t] = has_started ? memory[t] : plx_weights%zu[t];\n", to, n);
    else if (plx_c_is(op, "carry"))
        fprintf(out, "memory[t] = v[%zu + t];\n", to);
    else if (plx_c_is(op, "emit"))
        fprintf(out, "v[%zu + t] = plx_output_%s(v[%zu + t]);\n", to, op->function, to);
    else if (plx_c_is(op, "scale"))
        fprintf(out, "v[%zu + t] %s v[%zu + t] * plx_weights%zu[t];\n", to, op->adds ? "+=" : "=",
                op->from, n);
    else if (plx_c_is(op, "softmax") || plx_c_is(op, "normalise"))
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
    for (size_t n = 0; (op = plx_operations_at(net, n)) && !plx_c_is(op, kind);) n++;
    return op;
}

/* The softmax whose results are the outputs, or NULL. */
static const plx_operation *find_head(const plx_operations *net) {
    const plx_operation *output = plx_c_find(net, "output"), *last = output - 1;
    if (plx_c_find(net, "state")) return NULL;
    return plx_c_is(last, "softmax") && has_run_of_sources(output) && last->n_to == output->n_to &&
                   last->to == output->sources[0]
               ? last
               : NULL;
}

bool plx_c_has_logits(const plx_operations *net) { return find_head(net) != NULL; }

static void write_operation(FILE *out, const plx_operation *op, size_t n) {
    if (plx_c_is(op, "dense")) {
        plx_c_write_dense(out, op, n);
    } else if (plx_c_is(op, "lstm") || plx_c_is(op, "gru")) {
        plx_c_write_cells(out, op, n);
    } else if (plx_c_is(op, "join")) {
        plx_c_write_join(out, op);
    } else if (plx_c_is(op, "output")) {
        fprintf(out, "    for (long t = 0; t < %zu; t++) outputs[t] = ", op->n_to);
        write_source_value(out, op, n, "t");
    } else {
        (op->starts ? write_links : write_statement)(out, op, n);
    }
}

void plx_c_write_net(FILE *out, const plx_operations *net, const char *name) {
    const plx_operation *op, *head = find_head(net);
    plx_c_write_functions(out, net);
    plx_c_write_dense_functions(out, net);
    plx_c_write_cell_functions(out, net);
    for (size_t n = 0; (op = plx_operations_at(net, n)); n++)
        if (!plx_c_is(op, "join") && !plx_c_is_idle(op))
            (plx_c_is(op, "dense") ? plx_c_write_dense_tables : write_tables)(out, op, n);
    fprintf(
        out, "\nstatic void plx_%s(%sconst float *inputs, float *outputs) {\n    float v[%zu];\n",
        head ? "logits" : name, plx_c_find(net, "state") ? "float *memory, int has_started, " : "",
        plx_c_find(net, "output")->n_from);
    for (size_t n = 0; (op = plx_operations_at(net, n)); n++)
        if (op == head)
            fprintf(out, "    for (long t = 0; t < %zu; t++) v[%zu + t] += plx_weights%zu[t];\n",
                    op->n_to, op->to, n);
        else if (!plx_c_is_idle(op))
            write_operation(out, op, n);
    fputs("}\n", out);
    if (head)
        fprintf(out,
                "\nstatic void plx_%s(const float *inputs, float *outputs) {\n"
                "    plx_logits(inputs, outputs);\n    plx_softmax(outputs, %zu);\n}\n",
                name, head->n_to);
}
