/* Cells and rows of CSV. */
#ifndef CLI_CELLS_H
#define CLI_CELLS_H

#include <stdio.h>

#include "plexa/model.h"

void print_cell(FILE *stream, const char *text);
/* The prefix is a plain word. */
void print_prefixed_cell(FILE *stream, const char *prefix, const char *text);
void print_number_cell(FILE *stream, double value);

/* A line, without its end, for columns such as those of plx_model_answer. */
typedef const plx_model_column *(*column_fn)(const plx_model *model, size_t index);
void print_names(FILE *stream, const plx_model *model, column_fn columns);
void print_cells(FILE *stream, const plx_model *model, column_fn columns, const double *cells);

#endif
