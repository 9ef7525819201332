/* The options of `plexa train` that ask for PCA, a linear map or a normalisation. */
#ifndef CLI_PROJECTION_OPTIONS_H
#define CLI_PROJECTION_OPTIONS_H

#include "cli/arguments.h"

typedef struct projection_request {
    plx_projection_options options;
    const char *map; /* a table */
    bool names_normalisation;
    float *matrix; /* from malloc */
} projection_request;

const char *parse_pca(char *text, void *to);           /* plx_projection_options */
const char *parse_normalisation(char *text, void *to); /* projection_request */

#define PROJECTION_OPTIONS(request)                                                                \
    HEADING("before the net"),                                                                     \
        OPTION("pca", "N|SHARE", parse_pca, &(request).options,                                    \
               "keep N principal components, or a SHARE of the variance such as 0.95"),            \
        OPTION("whiten", NULL, parse_flag, &(request).options.whiten,                              \
               "scale each component to a variance of 1"),                                         \
        OPTION("matrix", "FILE", parse_text, &(request).map,                                       \
               "project by this matrix in place of PCA; a row for each component"),                \
        OPTION("normalisation", "NAME", parse_normalisation, &(request),                           \
               "standardise each row by its length, deviation or sample-deviation; or none")

/* Reads the map's table, if there is one. */
plx_status load_matrix(projection_request *request, plx_error *err);

/* For `plexa info`. */
void print_projection(const plx_model *model);

#endif
