/* Columns that hold both numbers and words. */
#include <math.h>

#include "core/error.h"
#include "data/decimal.h"
#include "data/table.h"

enum { FEW_WORDS = 3, MANY_NUMBERS = 20 };

/* Whether the words among a column's numbers are slips, as in 1.5, 2.5, n.a., and not categories,
 * as in 2, 4, more. Numbers with the other decimal mark are slips, however many. */
plx_status plx_table_check_mixture(plx_data *data, size_t c, const plx_listener *listener,
                                   plx_error *err) {
    enum { WORD, NUMBER, MARK };
    plx_column *column = &data->columns[c];
    const plx_dictionary *words = column->words;
    unsigned char *sorts = plx_calloc(words->count, sizeof *sorts);
    if (!sorts) return plx_fail_memory(err);
    bool has_true_words = false;
    size_t n_cells[MARK + 1] = {0}, n_distinct[MARK + 1] = {0};
    for (size_t i = 0; i < words->count; i++) {
        double value;
        const char *word = words->words[i];
        size_t length = strlen(word);
        sorts[i] = plx_decimal_parse(word, length, plx_table_point(data), &value) ? NUMBER
                   : plx_mark_of(&data->notation, word, length)                   ? MARK
                                                                                  : WORD;
        n_distinct[sorts[i]]++;
        has_true_words =
            has_true_words || (sorts[i] == WORD && !plx_decimal_parse_word(word, &value));
    }
    bool is_mixed = n_distinct[NUMBER] || !has_true_words;
    for (size_t row = 0; row < data->n_rows && (is_mixed || !n_cells[WORD]); row++) {
        double cell = plx_table_cell(data, row, c);
        if (isnan(cell)) continue;
        if (!n_cells[WORD] && (sorts[(size_t)cell] == WORD || !(n_cells[NUMBER] + n_cells[MARK])))
            column->first_word_row = row;
        n_cells[sorts[(size_t)cell]]++;
    }
    free(sorts);
    size_t n_numbers = n_cells[NUMBER], n_words = n_cells[WORD];
    column->has_words = n_words > 0;
    if (column->is_declared || !n_words) return PLX_OK;
    column->has_strays = !has_true_words || (n_numbers >= n_words && n_words <= 2) ||
                         n_numbers >= 19 * n_words ||
                         (n_distinct[WORD] <= FEW_WORDS && n_distinct[NUMBER] > MANY_NUMBERS);
    const char *first_word = plx_data_text(data, column->first_word_row, c);
    if (first_word && (n_numbers || column->has_strays))
        plx_tell(listener, PLX_WARNING,
                 "%s: \"%.*s\" is not a number, so the column is text (numbers: %zu, words: %zu)",
                 plx_table_place(data, column->first_word_row, c).text, PLX_QUOTED(first_word),
                 n_numbers, n_words);
    return PLX_OK;
}
