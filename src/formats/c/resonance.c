/* ART1, ARTMAP and ART2 as C. They follow models/prototypes/art1.c and art2.c. */
#include "formats/c/prototypes.h"

static void write_module(FILE *out, const plx_art1 *module, size_t number) {
    plx_c_write_floats(out, plx_c_numbered("gains", number).text, module->gains, module->count);
    plx_c_list list = plx_c_indices_open(out, plx_c_numbered("sets", number).text, UINT8_MAX);
    for (size_t j = 0; j < module->count; j++)
        for (size_t i = 0; i < module->width; i += 8)
            plx_c_add_index(&list,
                            module->sets[j * module->n_words + i / 64] >> i % 64 & UINT8_MAX);
    plx_c_list_close(&list);
}

static const char search_sets[] =
    "\n/* Of the sets that hold this share of x's ones, the one with the largest choice; or -1. "
    "*/\n"
    "static long plx_search(const unsigned char *x, long width, const plx_flash unsigned char "
    "*set,\n"
    "                       const plx_flash float *gains, long count, float vigilance, float "
    "*match) {\n"
    "    long best = -1, n_on = 0;\n"
    "    float most = 0.0f;\n"
    "    for (long i = 0; i < width; i++) n_on += x[i];\n"
    "    for (long j = 0; n_on && j < count; j++, set += (width + 7) / 8) {\n"
    "        long shared = 0;\n"
    "        for (long i = 0; i < width; i++) shared += x[i] & set[i >> 3] >> (i & 7);\n"
    "        float choice = (float)shared * gains[j];\n"
    "        if ((float)shared < vigilance * (float)n_on || (best >= 0 && choice <= most)) "
    "continue;\n"
    "        best = j, most = choice, *match = (float)shared / (float)n_on;\n"
    "    }\n"
    "    return best;\n"
    "}\n";

/* A row with both modules' patterns raises the vigilance past categories of another partner. */
static void write_tracking(FILE *out, const plx_artmap *art) {
    fprintf(
        out,
        "    float unused;\n"
        "    long partner = plx_search(x + %zu, %zu, plx_sets1, plx_gains1, %zu, 1.0f, &unused);\n"
        "    for (long i = 0; i < %zu; i++) is_valid &= !(x[%zu + i] && partner < 0);\n"
        "    while (best >= 0 && partner >= 0 && !(plx_partners[best * %zu + partner] >= 1.0f))\n"
        "        best = plx_search(x, %zu, plx_sets0, plx_gains0, %zu, match + 0.0001f, &match);\n",
        art->a.width, art->b.width, art->b.count, art->b.width, art->a.width, art->b.count,
        art->a.width, art->a.count);
}

static void write_art1(FILE *out, const plx_c_export *self) {
    const plx_model *model = self->model;
    const plx_artmap *art = &((const plx_work *)self->own)->artmap;
    bool classifies = plx_is_classifier(model), tracks = art->has_map && !classifies;
    size_t n = model->pipeline->n_inputs, width = n << (int)plx_c_parameter(model, "complement");
    write_module(out, &art->a, 0);
    if (tracks) write_module(out, &art->b, 1);
    if (tracks) plx_c_write_floats(out, "partners", art->map.at, art->map.count);
    plx_c_list list = plx_c_indices_open(out, "is_used", 1);
    for (size_t j = 0; j < art->a.count; j++) plx_c_add_index(&list, plx_art1_is_used(&art->a, j));
    plx_c_list_close(&list);
    if (art->has_map) list = plx_c_indices_open(out, "classes", art->b.count);
    for (size_t j = 0; art->has_map && j < art->a.count; j++)
        plx_c_add_index(&list, plx_largest(art->map.at + j * art->b.count, art->b.count));
    if (art->has_map) plx_c_list_close(&list);
    fputs(search_sets, out);
    fprintf(out,
            "\n/* A row that is not all 0 and 1 has no category. */\n"
            "static void plx_run(const float *inputs, float *outputs) {\n"
            "    unsigned char x[%zu];\n    int is_valid = 1;\n    float match = 0.0f;\n"
            "    for (long i = 0; i < %zu; i++) {\n"
            "        float cell = inputs[i %% %zu];\n"
            "        is_valid &= cell == 0.0f || cell == 1.0f;\n"
            "        x[i] = (cell == 1.0f) == (i < %zu);\n"
            "    }\n"
            "    long best = plx_search(x, %zu, plx_sets0, plx_gains0, %zu, %s, &match);\n",
            width, width, n, n, art->a.width, art->a.count,
            plx_c_float(classifies ? 0 : (float)fmax(plx_c_parameter(model, "vigilance"), 0)).text);
    if (tracks) write_tracking(out, art);
    fputs("    if (!is_valid || (best >= 0 && !plx_is_used[best])) best = -1;\n", out);
    plx_c_write_class_outputs(out, self);
    fprintf(out,
            "    outputs[0] = best < 0 ? -1.0f : (float)%s;\n    outputs[1] = best < 0 ? 0.0f : "
            "match;\n}\n",
            tracks ? "plx_classes[best]" : "best");
}

static bool is_art1(const plx_model *model) {
    return model->kind == &plx_art1_kind || model->kind == &plx_artmap_kind;
}

const plx_c_form plx_c_art1_form = {.suits = is_art1,
                                    .open = plx_c_open_prototypes,
                                    .close = plx_c_close_prototypes,
                                    .write_run = write_art1};

static const char settling[] =
    "\nstatic float plx_length(const float *x) {\n"
    "    float sum = 0.0f;\n"
    "    for (long i = 0; i < plx_width; i++) sum += x[i] * x[i];\n"
    "    return sqrtf(sum);\n"
    "}\n\n"
    "static float plx_filter(float z) {\n"
    "    if (z >= plx_theta) return z;\n"
    "    return plx_is_smooth && z > 0.0f ? 2 * plx_theta * z * z / (z * z + plx_theta * "
    "plx_theta) : 0.0f;\n"
    "}\n\n"
    "/* Repeats u = N(f(N(x + a u)) + b f(N(u + d z))), and leaves p = u + d z. */\n"
    "static void plx_settle(const float *x, const plx_flash float *z, float d, float *u, float "
    "*p,\n"
    "                       float *v) {\n"
    "    float change = 1.0f;\n"
    "    for (int step = 0;; step++) {\n"
    "        for (long i = 0; i < plx_width; i++) v[i] = x[i] + plx_a * u[i], p[i] = u[i] + d * "
    "z[i];\n"
    "        if (change <= 1e-6f || step == 200) return;\n"
    "        float of_w = 1 / (1e-5f + plx_length(v)), of_p = 1 / (1e-5f + plx_length(p));\n"
    "        for (long i = 0; i < plx_width; i++)\n"
    "            v[i] = plx_filter(v[i] * of_w) + plx_b * plx_filter(p[i] * of_p);\n"
    "        float of_v = 1 / (1e-5f + plx_length(v));\n"
    "        change = 0.0f;\n"
    "        for (long i = 0; i < plx_width; i++) {\n"
    "            change = fmaxf(change, fabsf(v[i] * of_v - u[i]));\n"
    "            u[i] = v[i] * of_v;\n"
    "        }\n"
    "    }\n"
    "}\n";

static const char search_directions[] =
    "    for (long i = 0; i < plx_width; i++) first[i] = 0.0f;\n"
    "    plx_settle(inputs, plx_down, 0.0f, first, p, v);\n"
    "    for (long j = 0; j < plx_count; j++) {\n"
    "        choices[j] = 0.0f;\n"
    "        for (long i = 0; i < plx_width; i++) choices[j] += first[i] * plx_prototypes[j * "
    "plx_width + i];\n"
    "    }\n"
    "    outputs[0] = -1.0f;\n"
    "    outputs[1] = 0.0f;\n"
    "    for (;;) {\n"
    "        long best = 0;\n"
    "        for (long j = 1; j < plx_count; j++) best = choices[j] > choices[best] ? j : best;\n"
    "        if (!(choices[best] >= 0.0f)) return;\n"
    "        const plx_flash float *z = plx_down + best * plx_width;\n"
    "        for (long i = 0; i < plx_width; i++) u[i] = first[i];\n"
    "        plx_settle(inputs, z, plx_d, u, p, v);\n"
    "        float factor = 1 / (1e-5f + plx_c * plx_length(p) + plx_length(inputs));\n"
    "        for (long i = 0; i < plx_width; i++) v[i] = (inputs[i] + plx_c * p[i]) * factor;\n"
    "        float match = 1e-5f + plx_length(v);\n"
    "        choices[best] = -1.0f;\n"
    "        if (!(match >= plx_vigilance)) continue;\n"
    "        for (long i = 0; i < plx_width; i++) /* an unused category has no weights down */\n"
    "            if (z[i] != 0.0f) outputs[0] = (float)best, outputs[1] = fminf(match, 1.0f);\n"
    "        return;\n"
    "    }\n"
    "}\n";

static void write_art2(FILE *out, const plx_c_export *self) {
    const plx_art2 *art = &((const plx_work *)self->own)->art2;
    size_t n = art->up.width;
    plx_c_write_codebook(out, &art->up);
    plx_c_write_floats(out, "down", art->down.at, art->up.count * n);
    fprintf(out,
            "static const float plx_a = %s, plx_b = %s, plx_c = %s, plx_d = %s;\n"
            "static const float plx_theta = %s, plx_vigilance = %s;\n"
            "static const int plx_is_smooth = %d;\n",
            plx_c_float(art->with.a).text, plx_c_float(art->with.b).text,
            plx_c_float(art->with.c).text, plx_c_float(art->d).text,
            plx_c_float(art->with.theta).text, plx_c_float(art->with.rho).text, art->is_smooth);
    fputs(settling, out);
    fprintf(out,
            "\nstatic void plx_run(const float *inputs, float *outputs) {\n"
            "    float first[%zu], u[%zu], p[%zu], v[%zu], choices[%zu];\n",
            n, n, n, n, art->up.count);
    fputs(search_directions, out);
}

static bool is_art2(const plx_model *model) { return model->kind == &plx_art2_kind; }

const plx_c_form plx_c_art2_form = {.suits = is_art2,
                                    .open = plx_c_open_prototypes,
                                    .close = plx_c_close_prototypes,
                                    .write_run = write_art2};
