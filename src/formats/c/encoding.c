/* A raw cell to its inputs, as C. It follows data/fields.h. */
#include "formats/c/source.h"

static void write_columns(FILE *out, const plx_pipeline *pipeline) {
    size_t first_category = 0, first_knot = 0;
    fputs("\nstatic const struct plx_column {\n    double center, scale, fill;\n"
          "    long first_unit, width, first_category, n_categories, missing_category;\n"
          "    long flags_missing, first_knot, n_knots, cycles;\n"
          "} plx_columns[] = {\n",
          out);
    for (const plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features;
         f++) {
        fprintf(out, "    {%s, %s, %s, %zu, %zu, %zu, %zu, %ld, %d, %zu, %zu, %u},\n",
                plx_c_double(f->center).text, plx_c_double(f->scale).text,
                plx_c_double(f->fill).text, f->first, f->width, first_category, f->n_categories,
                f->missing_category ? (long)plx_category_of_number(f, NAN) : -2, f->flags_missing,
                first_knot, f->n_knots, f->cycles);
        first_category += f->n_categories;
        first_knot += f->n_knots;
    }
    fputs("};\n", out);
}

static void write_knots(FILE *out, const plx_pipeline *pipeline) {
    fputs("\nstatic const struct plx_knot {\n    double value, rank;\n} plx_knots[] = {\n", out);
    for (const plx_field *f = pipeline->features; f < pipeline->features + pipeline->n_features;
         f++)
        for (const plx_knot *knot = f->knots; knot < f->knots + f->n_knots; knot++)
            fprintf(out, "    {%s, %s},\n", plx_c_double(knot->value).text,
                    plx_c_double(knot->rank).text);
    fputs("    {0.0, 0.0}};\n", out);
}

static void write_cycles(FILE *out) {
    fputs("\nstatic void plx_encode_cycles(long cycles, double seconds, float *units) {\n"
          "    static const struct { double period, step, offset; } all[] = {\n",
          out);
    for (const plx_cycle *c = plx_cycles; c < plx_cycles + PLX_N_CYCLES; c++)
        fprintf(out, "        {%s, %s, %s},\n", plx_c_double(c->period).text,
                plx_c_double(c->step).text, plx_c_double(c->offset).text);
    fputs("    };\n"
          "    for (int c = 0; cycles >> c && isfinite(seconds); c++) {\n"
          "        if (!(cycles >> c & 1)) continue;\n"
          "        double start = floor(seconds / all[c].step) * all[c].step;\n"
          "        double turns = (start + all[c].offset) / all[c].period, p = turns - "
          "floor(turns);\n"
          "        *units++ = (float)(sqrt(2.0) * sin(6.283185307179586 * p));\n"
          "        *units++ = (float)(sqrt(2.0) * cos(6.283185307179586 * p));\n"
          "        *units++ = (float)(sqrt(12.0) * (p - 0.5));\n"
          "    }\n}\n",
          out);
}

static const char plain_number[] =
    "\nstatic void plx_encode_number(const struct plx_column *column, double x, float *units) {\n"
    "    units[0] = (float)((x - column->center) * column->scale);\n"
    "}\n";

static const char ranked_number[] =
    "\nstatic void plx_encode_number(const struct plx_column *column, double x, float *units) {\n"
    "    double z = column->scale == 0.0 ? 0.0 : (x - column->center) * column->scale;\n"
    "    z = z < -1e9 ? -1e9 : z > 1e9 ? 1e9 : z;\n"
    "    units[0] = (float)(z / sqrt(1.0 + z * z / 9.0));\n"
    "    if (!column->n_knots) return;\n"
    "    const struct plx_knot *k = plx_knots + column->first_knot;\n"
    "    const struct plx_knot *last = k + column->n_knots - 1;\n"
    "    while (k < last && k[1].value <= x) k++;\n"
    "    double rank = k->rank;\n"
    "    if (k < last && x > k->value)\n"
    "        rank += (k[1].rank - k->rank) * (x - k->value) / (k[1].value - k->value);\n"
    "    units[1] = (float)rank;\n"
    "}\n";

static const char any_cell[] =
    "\nstatic void plx_encode(const struct plx_column *column, double number, const char *text,\n"
    "                       int is_text, float *units) {\n"
    "    const struct plx_word *words = plx_words + column->first_category;\n"
    "    long count = column->n_categories;\n"
    "    long word = is_text ? plx_find_text(words, count, text)\n"
    "                        : plx_find_number(words, count, number);\n"
    "    if (word == -2) word = column->missing_category;\n"
    "    units += column->first_unit;\n"
    "    if (word >= 0) units[words[word].unit] = 1.0f;\n"
    "    if (!count) plx_encode_number(column, word == -2 ? column->fill : number, units);\n"
    "    if (column->flags_missing && word == -2) units[column->width - 1] = 1.0f;\n";

void plx_c_write_encoding(FILE *out, const plx_pipeline *pipeline) {
    bool is_ranked = pipeline->scaling == PLX_SCALING_RANKED;
    unsigned cycles = 0;
    for (size_t f = 0; f < pipeline->n_features; f++) cycles |= pipeline->features[f].cycles;
    write_columns(out, pipeline);
    plx_c_write_categories(out, pipeline);
    if (is_ranked) write_knots(out, pipeline);
    fputs(is_ranked ? ranked_number : plain_number, out);
    if (cycles) write_cycles(out);
    fputs(any_cell, out);
    if (cycles)
        fputs("    if (word != -2) plx_encode_cycles(column->cycles, number, units + 2);\n", out);
    fputs("}\n", out);
}
