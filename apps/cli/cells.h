/* Text as a cell of CSV. */
#ifndef CLI_CELLS_H
#define CLI_CELLS_H

#include <stdio.h>

void print_cell(FILE *stream, const char *text);

#endif
