/* A raw row to its inputs, as C, in float or in double. It follows data/fields.h, and has only the
 * tables and the steps that some column needs. */
#include "formats/c/source.h"

enum { DAY = 86400, WEEK = 7 * DAY };

typedef struct encoder {
    FILE *out;
    const plx_pipeline *pipeline;
    bool is_double;
    bool has_numbers, has_categories, has_text, has_pools, has_flags, has_knots, has_cycles;
    bool is_scaled;
} encoder;

/* Past this many deviations from 0, rounding to float costs a thousandth of one. */
double plx_c_origin(double center, double scale, bool is_date) {
    if (is_date) return floor(center / WEEK) * WEEK;
    if (isinf(scale) || !(fabs(center * scale) > 0x1p14)) return 0;
    double step = pow(10, ceil(-log10(fabs(scale))));
    return round(center / step) * step;
}

static encoder survey(FILE *out, const plx_pipeline *pipeline, bool is_double) {
    encoder e = {.out = out, .pipeline = pipeline, .is_double = is_double};
    for (const plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features;
         f++) {
        e.has_numbers |= !f->categories;
        e.has_categories |= f->categories != NULL;
        e.has_text |= plx_c_takes_text(f);
        e.has_pools |= f->units != NULL;
        e.has_flags |= f->flags_missing;
        e.has_knots |= f->n_knots > 0;
        e.has_cycles |= f->cycles != 0;
        e.is_scaled |=
            !f->categories && (f->is_squashed || f->center != 0 || f->scale != 1 || f->fill != 0);
    }
    return e;
}

/* In `text`, $ stands for the suffix of floats, and @ for the type. */
static void put(const encoder *e, const char *text) {
    for (; *text; text++)
        if (*text == '$')
            fputs(e->is_double ? "" : "f", e->out);
        else if (*text == '@')
            fputs(e->is_double ? "double" : "float", e->out);
        else
            fputc(*text, e->out);
}

static plx_c_literal real(const encoder *e, double value) {
    return e->is_double ? plx_c_double(value) : plx_c_float((float)value);
}

static double origin_of(const encoder *e, const plx_field *f) {
    return e->is_double || f->categories ? 0 : plx_c_origin(f->center, f->scale, f->is_date);
}

typedef enum attribute { FIRST, FLAG, N_CATEGORIES, MISSING, N_KNOTS, CYCLES } attribute;

static size_t attribute_of(const plx_field *f, attribute which) {
    switch (which) {
    case FIRST: return f->first;
    case FLAG: return f->flags_missing ? f->width - 1 : 0;
    case N_CATEGORIES: return f->n_categories;
    case MISSING: return f->missing_category ? 2 + (size_t)plx_category_of_number(f, NAN) : 0;
    case N_KNOTS: return f->n_knots;
    default: return f->cycles;
    }
}

static void write_attribute(const encoder *e, const char *name, attribute which) {
    const plx_field *fields = e->pipeline->features;
    size_t max = 0, count = e->pipeline->n_features;
    for (size_t c = 0; c < count; c++) max = plx_max(max, attribute_of(&fields[c], which));
    plx_c_list list = plx_c_indices_open(e->out, name, max);
    for (size_t c = 0; c < count; c++) plx_c_add_index(&list, attribute_of(&fields[c], which));
    plx_c_list_close(&list);
}

static bool has_own_firsts(const encoder *e) {
    return e->has_categories || e->pipeline->n_encoded != e->pipeline->n_features;
}

static void write_layout(const encoder *e) {
    const plx_pipeline *pipeline = e->pipeline;
    fputc('\n', e->out);
    if (has_own_firsts(e)) write_attribute(e, "first_units", FIRST);
    if (e->has_flags) write_attribute(e, "flag_units", FLAG);
    if (e->has_categories) write_attribute(e, "n_categories", N_CATEGORIES);
    if (e->has_categories) write_attribute(e, "missing_categories", MISSING);
    if (e->has_knots) write_attribute(e, "n_knots", N_KNOTS);
    if (e->has_cycles) write_attribute(e, "cycles", CYCLES);
    if (!e->has_pools) return;
    plx_c_list list = plx_c_indices_open(e->out, "category_units", pipeline->n_encoded);
    for (size_t c = 0; c < pipeline->n_features; c++)
        for (size_t i = 0; i < pipeline->features[c].n_categories; i++)
            plx_c_add_index(&list, plx_unit_of_category(&pipeline->features[c], i));
    plx_c_list_close(&list);
}

/* One stream, which the loop reads in order. */
static void write_numbers(const encoder *e) {
    const plx_pipeline *pipeline = e->pipeline;
    put(e, "\n/* For each number: its fill, center and scale; the start of each cycle; and its "
           "knots. */\n"
           "static const plx_flash @ plx_numbers$[]");
    plx_c_list list = plx_c_list_open(e->out, "%s", "");
    for (const plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features;
         f++) {
        if (f->categories) continue;
        double origin = origin_of(e, f);
        fputs(real(e, f->fill - origin).text, plx_c_item(&list));
        fputs(real(e, f->center - origin).text, plx_c_item(&list));
        fputs(real(e, f->scale).text, plx_c_item(&list));
        for (size_t c = 0; c < PLX_N_CYCLES; c++)
            if (f->cycles >> c & 1)
                fputs(real(e, fmod(origin + plx_cycles[c].offset, plx_cycles[c].period)).text,
                      plx_c_item(&list));
        for (size_t k = 0; k < f->n_knots; k++) {
            fputs(real(e, f->knots[k].value - origin).text, plx_c_item(&list));
            fputs(real(e, f->knots[k].rank).text, plx_c_item(&list));
        }
    }
    plx_c_list_close(&list);
}

static void write_marks(const encoder *e) {
    const plx_notation *notation = &e->pipeline->notation;
    put(e, "\nstatic int plx_is_missing$(@ x) { return x != x");
    for (size_t i = 0; i < notation->n_mark_values; i++)
        fprintf(e->out, " || x == %s", real(e, notation->mark_values[i]).text);
    put(e, "; }\n");
}

static void write_category(const encoder *e) {
    put(e, "        long count = (long)plx_n_categories[c];\n        if (count) {\n");
    if (!e->is_double)
        put(e, "            long word = x != x ? -2 : x >= 0.0f && x < (float)count ? (long)x : "
               "-1;\n");
    else if (e->has_text)
        put(e,
            "            long word = is_text[c] ? plx_find_text(plx_words + first, count, "
            "texts[c])\n"
            "                                   : plx_find_number(plx_words + first, count, x);\n");
    else
        put(e, "            long word = plx_find_number(plx_words + first, count, x);\n");
    put(e, "            if (word == -2) word += (long)plx_missing_categories[c];\n");
    put(e, e->has_pools
               ? "            if (word >= 0) units[plx_category_units[first + word]] = 1.0f;\n"
               : "            if (word >= 0) units[word] = 1.0f;\n");
    if (e->has_flags)
        put(e,
            "            if (word == -2 && plx_flag_units[c]) units[plx_flag_units[c]] = 1.0f;\n");
    put(e, "            first += count;\n            continue;\n        }\n");
}

static void write_cycles(const encoder *e) {
    put(e, "        for (int k = 0, u = 2; plx_cycles[c] >> k; k++) {\n"
           "            static const plx_flash @ periods_and_steps[][2] = {");
    for (const plx_cycle *c = plx_cycles; c < plx_cycles + PLX_N_CYCLES; c++)
        fprintf(e->out, "{%s, %s}, ", real(e, c->period).text, real(e, c->step).text);
    put(e, "};\n"
           "            if (!(plx_cycles[c] >> k & 1)) continue;\n"
           "            @ period = periods_and_steps[k][0], step = periods_and_steps[k][1];\n"
           "            @ p = (fmod$(floor$(x / step) * step, period) + *table++) / period;\n"
           "            if (is_missing || !isfinite(x)) continue;\n"
           "            p -= floor$(p);\n"
           "            units[u++] = (float)(1.4142135623730951$ * sin$(6.283185307179586$ * p));\n"
           "            units[u++] = (float)(1.4142135623730951$ * cos$(6.283185307179586$ * p));\n"
           "            units[u++] = (float)(3.4641016151377544$ * (p - 0.5$));\n"
           "        }\n");
}

static const char squashed[] =
    "        z = table[2] == 0.0$ ? 0.0$ : z < -1e9$ ? -1e9$ : z > 1e9$ ? 1e9$ : z;\n"
    "        z /= sqrt$(1.0$ + z * z / 9.0$);\n";

static const char ranked[] =
    "        if (!plx_n_knots[c]) continue;\n"
    "        const plx_flash @ *knot = table;\n"
    "        table += 2 * plx_n_knots[c];\n"
    "        while (knot + 2 < table && knot[2] <= x) knot += 2;\n"
    "        z = knot[1];\n"
    "        if (knot + 2 < table && x > knot[0])\n"
    "            z += (knot[3] - knot[1]) * (x - knot[0]) / (knot[2] - knot[0]);\n"
    "        units[1] = (float)z;\n";

static void write_number(const encoder *e) {
    put(e, "        int is_missing = plx_is_missing$(x);\n");
    if (e->has_flags)
        put(e, "        if (is_missing && plx_flag_units[c]) units[plx_flag_units[c]] = 1.0f;\n");
    if (!e->is_scaled) {
        put(e, "        units[0] = is_missing ? 0.0f : (float)x;\n");
        return;
    }
    put(e, "        if (is_missing) x = table[0];\n        @ z = (x - table[1]) * table[2];\n");
    if (e->pipeline->scaling == PLX_SCALING_RANKED) put(e, squashed);
    put(e, "        units[0] = (float)z;\n        table += 3;\n");
    if (e->has_cycles) write_cycles(e);
    if (e->has_knots) put(e, ranked);
}

void plx_c_write_encoding(FILE *out, const plx_c_export *self, bool is_double) {
    const plx_pipeline *pipeline = self->model->pipeline;
    const encoder own = survey(out, pipeline, is_double), *e = &own;
    if (!is_double) write_layout(e);
    if (e->has_numbers || is_double) write_marks(e);
    if (e->is_scaled) write_numbers(e);
    if (is_double && e->has_categories) plx_c_write_categories(out, pipeline);
    put(e, is_double ? "\nstatic void plx_encode(const double *row, const char *const *texts, "
                       "float *inputs) {\n"
                     : "\nstatic plx_apart void plx_encodef(const float *row, float *inputs) {\n");
    if (e->is_scaled) put(e, "    const plx_flash @ *table = plx_numbers$;\n");
    if (e->has_categories) put(e, "    long first = 0;\n");
    if (is_double && e->has_text)
        fprintf(out, "    const unsigned char *is_text = %s_is_text;\n", self->name);
    else if (is_double)
        put(e, "    (void)texts;\n");
    if (has_own_firsts(e))
        fprintf(out, "    for (long i = 0; i < %zu; i++) inputs[i] = 0.0f;\n", pipeline->n_encoded);
    fprintf(out, "    for (long c = 0; c < %zu; c++) {\n        float *units = inputs + %s;\n",
            pipeline->n_features, has_own_firsts(e) ? "plx_first_units[c]" : "c");
    put(e, is_double && e->has_text ? "        double x = is_text[c] ? 0.0 : row[c];\n"
                                    : "        @ x = row[c];\n");
    if (e->has_categories) write_category(e);
    if (e->has_numbers) write_number(e);
    put(e, "    }\n");
    if (e->has_categories) put(e, "    (void)first;\n");
    put(e, "}\n");
}
