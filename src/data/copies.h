/* The cells of some columns exactly as the file spells them, whatever a model makes of them. */
#ifndef PLX_DATA_COPIES_H
#define PLX_DATA_COPIES_H

#include "plexa/data.h"

/* It starts zeroed. */
typedef struct plx_copies {
    size_t *columns, n_columns;
    char *text; /* the cells row by row, each ending in a zero */
    size_t size, text_capacity;
    size_t *starts, n_cells, capacity;
} plx_copies;

/* These give false if memory runs out. */
bool plx_copies_add(plx_copies *copies, const char *text, size_t length);
/* For a file that holds no spellings, such as npy: formats the table's cells. */
bool plx_copies_format(plx_data *data);
void plx_copies_free(plx_copies *copies);

static inline const char *plx_copies_cell(const plx_copies *copies, size_t row, size_t index) {
    return copies->text + copies->starts[row * copies->n_columns + index];
}

#endif
