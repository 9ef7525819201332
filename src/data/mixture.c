/* Columns that hold both numbers and words. */
#include <math.h>

#include "core/error.h"
#include "data/decimal.h"
#include "data/table.h"

enum { FEW_WORDS = 3, MANY_NUMBERS = 20 };

/* Whether the words among a column's numbers are slips, as in 1.5, 2.5, n.a., and not categories,
 * as in 2, 4, more. Numbers with the other decimal mark are slips, however many. */
plx_status plx_table_judge_mixture(plx_data *data, size_t c, char point,
                                   const plx_listener *listener, plx_error *err) {
    plx_column *column = &data->columns[c];
    const plx_dictionary *words = column->words;
    bool *is_number = plx_calloc(words->count, sizeof *is_number), has_true_words = false;
    if (!is_number) return plx_fail_memory(err);
    size_t n_numbers = 0, n_words = 0, n_distinct_numbers = 0;
    for (size_t i = 0; i < words->count; i++) {
        double value;
        const char *word = words->words[i];
        is_number[i] = plx_decimal_parse(word, strlen(word), point, &value);
        n_distinct_numbers += is_number[i];
        has_true_words = has_true_words || !plx_decimal_parse_word(word, &value);
    }
    column->first_word_row = SIZE_MAX;
    for (size_t row = 0; row < data->n_rows; row++) {
        double cell = plx_table_cell(data, row, c);
        if (isnan(cell)) continue;
        if (is_number[(size_t)cell])
            n_numbers++;
        else if (!n_words++)
            column->first_word_row = row;
    }
    free(is_number);
    if (column->is_declared || !n_words) return PLX_OK;
    column->has_strays =
        !has_true_words || (n_numbers >= n_words && n_words <= 2) || n_numbers >= 19 * n_words ||
        (words->count - n_distinct_numbers <= FEW_WORDS && n_distinct_numbers > MANY_NUMBERS);
    const char *first_word = plx_data_text(data, column->first_word_row, c);
    if (first_word && (n_numbers || column->has_strays))
        plx_tell(listener, PLX_WARNING,
                 "%s: \"%.*s\" is not a number, so the column is text (numbers: %zu, words: %zu)",
                 plx_table_place(data, column->first_word_row, c).text, PLX_QUOTED(first_word),
                 n_numbers, n_words);
    return PLX_OK;
}
