#include "data/copies.h"

#include <math.h>
#include <string.h>

#include "data/decimal.h"
#include "data/table.h"

bool plx_copies_add(plx_copies *copies, const char *text, size_t length) {
    if (!plx_reserve(&copies->text, &copies->text_capacity, copies->size + length + 1) ||
        !plx_reserve(&copies->starts, &copies->capacity, copies->n_cells + 1))
        return false;
    copies->starts[copies->n_cells++] = copies->size;
    if (length) memcpy(copies->text + copies->size, text, length);
    copies->size += length;
    copies->text[copies->size++] = '\0';
    return true;
}

bool plx_copies_format(plx_data *data) {
    plx_copies *copies = &data->copies;
    for (size_t row = 0; copies->n_columns && row < data->n_rows; row++)
        for (size_t i = 0; i < copies->n_columns; i++) {
            double number = plx_table_cell(data, row, copies->columns[i]);
            plx_decimal formatted = isnan(number) ? (plx_decimal){""} : plx_decimal_format(number);
            const char *text = plx_table_spelling(data, row, copies->columns[i]);
            if (!text) text = formatted.text;
            if (!plx_copies_add(copies, text, strlen(text))) return false;
        }
    return true;
}

void plx_copies_free(plx_copies *copies) {
    free(copies->columns);
    free(copies->text);
    free(copies->starts);
}
