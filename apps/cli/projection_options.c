#include "cli/projection_options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/failure.h"

static const char *const normalisation_words[] = {"none", "length", "deviation", "sample-deviation",
                                                  NULL};

const char *parse_pca(char *text, void *to) {
    static const char expected[] = "a number of components, or a share such as 0.95 or 95%";
    plx_projection_options *options = to;
    uint64_t count = 0;
    char *end;
    double share = strtod(text, &end);
    if (strcmp(end, "%") == 0) share /= 100, end++;
    bool is_share = !*end && share > 0 && share < 1;
    if (!is_share && parse_positive(text, &count)) return expected;
    options->n_components = count, options->variance = is_share ? share : 0;
    return NULL;
}

const char *parse_normalisation(char *text, void *to) {
    projection_request *request = to;
    int place = place_of_word(text, normalisation_words);
    if (place < 0) return "length, deviation, sample-deviation or none";
    request->options.normalisation = (plx_normalisation)place;
    request->names_normalisation = true;
    return NULL;
}

static plx_status take_matrix(projection_request *request, const plx_data *table, plx_error *err) {
    size_t n_rows = plx_data_row_count(table), n = plx_data_column_count(table);
    if (n_rows > PLX_MOST_PROJECTED || n > PLX_MOST_PROJECTED)
        return fail(err, PLX_ERR_LIMIT, "%s: a linear map has at most %d rows and columns",
                    request->map, PLX_MOST_PROJECTED);
    if (!(request->matrix = calloc(n_rows * n + 1, sizeof(float))))
        return fail(err, PLX_ERR_MEMORY, "out of memory");
    for (size_t i = 0; i < n_rows * n; i++)
        if (!isfinite(request->matrix[i] = (float)plx_data_number(table, i / n, i % n)))
            return fail(err, PLX_ERR_DATA, "%s: row %zu, column %zu: expected a finite number",
                        request->map, i / n + 1, i % n + 1);
    request->options.matrix = request->matrix;
    request->options.n_components = n_rows, request->options.n_values = n;
    return PLX_OK;
}

plx_status load_matrix(projection_request *request, plx_error *err) {
    plx_data *table;
    request->options.struct_size = sizeof request->options;
    if (!request->map) return PLX_OK;
    if (request->options.n_components || request->options.variance > 0)
        return fail(err, PLX_ERR_ARGUMENT, "give --pca or --matrix, not both");
    plx_status status = plx_data_open(&table, request->map, NULL, err);
    if (status == PLX_OK) status = take_matrix(request, table, err);
    plx_data_destroy(table);
    return status;
}

void print_projection(const plx_model *model) {
    const plx_projection_info *stage = plx_model_projection(model);
    if (!stage) return;
    if (stage->patch_width) printf("patch: %zu x %zu\n", stage->patch_width, stage->patch_height);
    if (stage->normalisation)
        printf("normalisation: %s\n", normalisation_words[stage->normalisation]);
    if (stage->is_pca)
        printf("pca: %zu of %zu components%s, with %.4g%% of the variance\n", stage->n_components,
               stage->n_values, stage->is_whitened ? ", whitened" : "", 100 * stage->variance);
    else if (stage->matrix)
        printf("linear map: %zu values to %zu\n", stage->n_values, stage->n_components);
}
