/* Boltzmann machines and Hopfield nets as C. Both can answer with their own columns. */
#include "formats/c/source.h"
#include "models/hopfield/model.h"
#include "models/rbm/rbm.h"

/* Target by target. */
static void write_bundle(FILE *out, const plx_net *net, size_t index) {
    const plx_bundle *b = &net->bundles[index];
    plx_c_list list = plx_c_floats_open(out, plx_c_numbered("weights", index).text);
    for (size_t t = 0; t < b->n_targets; t++)
        for (size_t s = 0; s < b->n_sources; s++)
            plx_c_add_float(&list, *plx_param(&net->weights, plx_bundle_address(b, s, t)));
    plx_c_list_close(&list);
}

/* A constant column's output is 0. */
static plx_c_scaling scale_as_columns(const plx_model *model, size_t answer) {
    const plx_field *f = &model->pipeline->features[answer];
    if (f->categories) return (plx_c_scaling){.scale = 1};
    return (plx_c_scaling){f->center, f->scale != 0 ? f->scale : INFINITY};
}

static bool is_rbm(const plx_model *model) { return model->kind == &plx_rbm_kind; }

static size_t widest_layer(const plx_net *net) {
    size_t max = net->n_inputs;
    for (size_t i = 0; i < net->n_bundles; i++) max = plx_max(max, net->bundles[i].n_targets);
    return max;
}

static plx_status open_rbm(plx_c_export *self, plx_error *err) {
    self->n_scratch = 2 * widest_layer(self->model->net);
    return plx_rbm_check_model(self->model, err);
}

static const char half_step[] =
    "\nstatic void plx_half_step(const float *x, long n_from, long from_stride, float *y, long "
    "n_to,\n"
    "                          long to_stride, const plx_flash float *w, const plx_flash float "
    "*biases,\n"
    "                          int is_linear) {\n"
    "    for (long t = 0; t < n_to; t++) {\n"
    "        float sum = biases[t];\n"
    "        for (long s = 0; s < n_from; s++) sum += x[s] * w[t * to_stride + s * from_stride];\n"
    "        y[t] = is_linear ? sum : 1.0f / (1.0f + expf(-sum));\n"
    "    }\n}\n";

static void write_machines(FILE *out, const plx_model *model) {
    const plx_net *net = model->net;
    for (size_t i = 0; i < net->n_bundles; i++) {
        write_bundle(out, net, i);
        plx_c_list list = plx_c_floats_open(out, plx_c_numbered("hidden", i).text);
        for (size_t t = 0; t < net->bundles[i].n_targets; t++)
            plx_c_add_float(&list,
                            *plx_param(&net->weights, net->units[net->bundles[i].targets[t]].bias));
        plx_c_list_close(&list);
    }
    const plx_floats *visible = &plx_model_find_array(model, "visible")->values;
    if (model->parameters[RBM_ANSWER])
        plx_c_write_floats(out, "visible", visible->at, visible->count);
}

/* As plx_rbm_decode: a column of categories gets its likeliest. */
static void write_cells(FILE *out, const plx_pipeline *pipeline) {
    for (size_t c = 0, end; c < pipeline->n_features; c = end) {
        const plx_field *f = &pipeline->features[c];
        for (end = c + 1; f->width == 1 && !f->categories && end < pipeline->n_features &&
                          f[end - c].width == 1 && !f[end - c].categories;)
            end++;
        if (f->categories)
            fprintf(
                out,
                "    outputs[%zu] = 0.0f;\n    for (long k = 1, best = 0; k < %zu; k++)\n"
                "        if (v[0][%zu + k] > v[0][%zu + best]) outputs[%zu] = (float)(best = k);\n",
                c, f->n_categories, f->first, f->first, c);
        else
            fprintf(out, "    for (long k = 0; k < %zu; k++) outputs[%zu + k] = v[0][%zu + k];\n",
                    end - c, c, f->first);
    }
}

static void write_rbm(FILE *out, const plx_c_export *self) {
    const plx_model *model = self->model;
    const plx_net *net = model->net;
    float threshold = (float)model->parameters[RBM_THRESHOLD];
    write_machines(out, model);
    fputs(half_step, out);
    fprintf(out,
            "\nstatic void plx_run(const float *inputs, float *outputs) {\n    float v[2][%zu];\n"
            "    for (long i = 0; i < %zu; i++) v[0][i] = inputs[i]",
            widest_layer(net), net->n_inputs);
    if (threshold > 0) fprintf(out, " > %s ? 1.0f : 0.0f", plx_c_float(threshold).text);
    fputs(";\n", out);
    for (size_t i = 0; i < net->n_bundles; i++)
        fprintf(out,
                "    plx_half_step(v[%zu], %zu, 1, v[%zu], %zu, %zu, plx_weights%zu, "
                "plx_hidden%zu, 0);\n",
                i % 2, net->bundles[i].n_sources, (i + 1) % 2, net->bundles[i].n_targets,
                net->bundles[i].n_sources, i, i);
    for (size_t i = net->n_bundles; model->parameters[RBM_ANSWER] && i--;)
        fprintf(out,
                "    plx_half_step(v[%zu], %zu, %zu, v[%zu], %zu, 1, plx_weights%zu, plx_visible + "
                "%zu, %d);\n",
                (i + 1) % 2, net->bundles[i].n_targets, net->bundles[i].n_sources, i % 2,
                net->bundles[i].n_sources, i, plx_machine_start(net, i),
                !i && model->parameters[RBM_VISIBLE]);
    if (model->parameters[RBM_ANSWER])
        write_cells(out, model->pipeline);
    else
        fprintf(out, "    for (long k = 0; k < %zu; k++) outputs[k] = v[%zu][k];\n", net->n_outputs,
                net->n_bundles % 2);
    fputs("}\n", out);
}

static plx_c_scaling scale_rbm(const plx_model *model, size_t answer) {
    return model->parameters[RBM_ANSWER] ? scale_as_columns(model, answer)
                                         : (plx_c_scaling){.scale = 1};
}

const plx_c_form plx_c_rbm_form = {
    .suits = is_rbm, .open = open_rbm, .write_run = write_rbm, .scaling = scale_rbm};

static bool is_hopfield(const plx_model *model) { return model->kind == &plx_hopfield_kind; }

/* `own` is the order of updates. */
static plx_status open_hopfield(plx_c_export *self, plx_error *err) {
    size_t n = self->n_scratch = self->model->net->n_units;
    if (!(self->own = plx_arena_alloc(&self->owned, n, sizeof(uint32_t))))
        return plx_fail_memory(err);
    plx_hopfield_draw_order(self->own, n, self->model->seed);
    return PLX_OK;
}

static const char field[] =
    "\nstatic float plx_field(const signed char *state, long t) {\n"
    "    float sum = 0.0f;\n"
    "    for (long s = 0; s < plx_n; s++) sum += (float)state[s] * plx_weights0[t * plx_n + s];\n"
    "    return sum;\n"
    "}\n";

static const char one_by_one[] = "        for (long i = 0; i < plx_n; i++) {\n"
                                 "            long t = (long)plx_order[i];\n"
                                 "            if (plx_field(now, t) * (float)now[t] < 0.0f) now[t] "
                                 "= (signed char)-now[t], n_flips++;\n"
                                 "        }\n";

static const char all_at_once[] = "        signed char next[plx_n];\n"
                                  "        int is_back = step > 0;\n"
                                  "        for (long t = 0; t < plx_n; t++)\n"
                                  "            next[t] = (signed char)(plx_field(now, t) * "
                                  "(float)now[t] < 0.0f ? -now[t] : now[t]);\n"
                                  "        for (long t = 0; t < plx_n; t++) {\n"
                                  "            n_flips += next[t] != now[t];\n"
                                  "            is_back &= next[t] == before[t];\n"
                                  "            before[t] = now[t];\n"
                                  "            now[t] = next[t];\n"
                                  "        }\n"
                                  "        if (is_back) break;\n";

static void write_hopfield(FILE *out, const plx_c_export *self) {
    const double *p = self->model->parameters;
    size_t n = self->model->net->n_units;
    write_bundle(out, self->model->net, 0);
    if (p[PLX_HOPFIELD_ORDER] != 0) {
        plx_c_list list = plx_c_indices_open(out, "order", n);
        for (size_t i = 0; i < n; i++) plx_c_add_index(&list, ((const uint32_t *)self->own)[i]);
        plx_c_list_close(&list);
    }
    fprintf(out, "enum { plx_n = %zu };\n%s", n, field);
    fprintf(out,
            "\nstatic void plx_run(const float *inputs, float *outputs) {\n"
            "    signed char now[plx_n], before[plx_n];\n"
            "    for (long t = 0; t < plx_n; t++) {\n"
            "        float cue = inputs[t] - %s;\n"
            "        before[t] = (signed char)(fabsf(cue) < 1e-6f ? 0 : cue > 0.0f ? 1 : -1);\n"
            "    }\n"
            "    for (long t = 0; t < plx_n; t++) /* a missing value follows the others */\n"
            "        now[t] = (signed char)(before[t] ? before[t] : plx_field(before, t) > 0.0f ? "
            "1 : -1);\n"
            "    for (long step = 0; step < %.0f; step++) {\n        long n_flips = 0;\n%s"
            "        if (n_flips <= %.0f) break;\n    }\n"
            "    for (long t = 0; t < plx_n; t++) outputs[t] = now[t] > 0 ? 1.0f : 0.0f;\n}\n",
            plx_c_float((float)p[PLX_HOPFIELD_THRESHOLD]).text,
            fmin(floor(p[PLX_HOPFIELD_STEPS]), INT32_MAX),
            p[PLX_HOPFIELD_ORDER] != 0 ? one_by_one : all_at_once,
            fmin(floor(p[PLX_HOPFIELD_CHANGE] / 4), (double)n));
}

const plx_c_form plx_c_hopfield_form = {.suits = is_hopfield,
                                        .open = open_hopfield,
                                        .write_run = write_hopfield,
                                        .scaling = scale_as_columns};
