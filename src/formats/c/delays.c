/* A time-delay net as C: each layer is a convolution, and its weights are written once. */
#include "plan/delays.h"
#include "core/error.h"
#include "formats/c/source.h"

static bool write_tables(FILE *out, plx_delay_plan *plan, size_t n) {
    const plx_delay_layer *layer = &plan->layers[n];
    const plx_net *net = plan->links.net;
    float *weights =
        plx_arena_alloc(&plan->links.arena, layer->span, layer->features * sizeof(float));
    if (!weights) return false;
    plx_c_list list = plx_c_list_open(out, "\nstatic const float plx_biases%zu[]", n);
    for (size_t f = 0; f < layer->features; f++) {
        fputs(plx_c_float(*plx_param(&net->weights, net->units[layer->units[f]].bias)).text,
              plx_c_item(&list));
        for (size_t i = plx_fan_in_list(&plan->links, layer->units[f]); i--;) {
            const plx_in_link *link = &plan->links.list[i];
            weights[plx_delay_source(plan, layer, link->source) * layer->features + f] =
                *plx_param(&net->weights, link->address);
        }
    }
    plx_c_list_close(&list);
    list = plx_c_list_open(out, "static const float plx_weights%zu[]", n);
    for (size_t i = 0; i < layer->span * layer->features; i++)
        fputs(plx_c_float(weights[i]).text, plx_c_item(&list));
    plx_c_list_close(&list);
    return true;
}

static void write_layer(FILE *out, const plx_delay_plan *plan, size_t n) {
    const plx_delay_layer *layer = &plan->layers[n];
    size_t features = layer->features;
    if (n + 1 < plan->n_layers)
        fprintf(out, "    float v%zu[%zu];\n", n, layer->steps * features);
    else
        fprintf(out, "    float *v%zu = outputs;\n", n);
    fprintf(
        out,
        "    for (long t = 0; t < %zu; t++) {\n"
        "        float *y = v%zu + t * %zu;\n"
        "        for (long f = 0; f < %zu; f++) y[f] = 0.0f;\n"
        "        for (long s = 0; s < %zu; s++) {\n"
        "            const float x = v%zu[t * %zu + s], *w = plx_weights%zu + s * %zu;\n"
        "            for (long f = 0; f < %zu; f++) y[f] += x * w[f];\n"
        "        }\n"
        "        for (long f = 0; f < %zu; f++) y[f] = plx_activation_%s(y[f], plx_biases%zu[f]);\n"
        "    }\n",
        layer->steps, n, features, features, layer->span, n - 1, layer->stride, n, features,
        features, features, plx_c_transfer_name(&plan->links.net->units[*layer->units]), n);
    if (layer->is_softmax) fprintf(out, "    plx_softmax(outputs, %zu);\n", features);
}

plx_status plx_c_write_delay_net(FILE *out, plx_c_net *self, plx_error *err) {
    plx_delay_plan plan;
    plx_status st = plx_delay_plan_build(&plan, self->net, err);
    if (st == PLX_OK) plx_c_write_functions(out, self);
    if (st == PLX_OK && plan.head.has_softmax) fputs(plx_c_softmax, out);
    for (size_t n = 1; st == PLX_OK && n < plan.n_layers; n++)
        if (!write_tables(out, &plan, n)) st = plx_fail_memory(err);
    if (st == PLX_OK) {
        fputs("\nstatic void plx_run(const float *v0, float *outputs) {\n", out);
        for (size_t n = 1; n < plan.n_layers; n++) write_layer(out, &plan, n);
        fputs("}\n", out);
    }
    plx_delay_plan_free(&plan);
    return st;
}
