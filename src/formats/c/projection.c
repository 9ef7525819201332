/* A pipeline's projection as C. */
#include "data/projection.h"

#include "formats/c/source.h"

static void write_normalisation(FILE *out, const plx_projection_info *stage) {
    fprintf(out,
            "    double mean = 0.0, squares = 0.0, factor = 0.0;\n"
            "    for (long i = 0; i < plx_values_in; i++) mean += (double)x[i];\n"
            "    mean /= plx_values_in;\n"
            "    for (long i = 0; i < plx_values_in; i++)\n"
            "        squares += ((double)x[i] - mean) * ((double)x[i] - mean);\n"
            "    if (squares > %s * mean * mean && squares > %s) /* not flat */\n"
            "        factor = sqrt(%s / squares);\n"
            "    for (long i = 0; i < plx_values_in; i++)\n"
            "        x[i] = (float)(((double)x[i] - mean) * factor);\n",
            plx_c_double(PLX_FLAT_SHARE).text, plx_c_double(PLX_FLAT_FLOOR).text,
            plx_c_double(plx_spread_divisor(stage->normalisation, stage->n_values)).text);
}

void plx_c_write_projection(FILE *out, const plx_pipeline *pipeline) {
    const plx_projection_info *stage = &pipeline->projection->info;
    fprintf(out, "\nenum { plx_values_in = %zu };\n", stage->n_values);
    if (stage->matrix) {
        plx_c_write_floats(out, "map", stage->matrix, stage->n_components * stage->n_values);
        plx_c_write_floats(out, "map_mean", stage->mean, stage->n_values);
    }
    fputs("\nstatic void plx_project(float *x, float *inputs) {\n", out);
    if (stage->normalisation) write_normalisation(out, stage);
    if (stage->matrix)
        fprintf(out,
                "    for (long k = 0; k < %zu; k++) {\n"
                "        float sum = 0.0f;\n"
                "        for (long i = 0; i < plx_values_in; i++)\n"
                "            sum += plx_map[k * plx_values_in + i] * (x[i] - plx_map_mean[i]);\n"
                "        inputs[k] = sum;\n"
                "    }\n",
                stage->n_components);
    else
        fputs("    for (long i = 0; i < plx_values_in; i++) inputs[i] = x[i];\n", out);
    fputs("}\n", out);
}
