/* Settling each column's type, whichever door its cells came through. */
#include <math.h>
#include <stdatomic.h>

#include "core/error.h"
#include "data/dates.h"
#include "data/decimal.h"

/* What one distinct spelling of a column is. */
typedef struct spelling {
    plx_mark_kind mark;
    double value; /* a number, a truth value, and in the end the cell */
} spelling;

/* How many of the spellings are of each sort. */
typedef struct census {
    size_t numbers, digits, codes, long_codes, bits, booleans, words;
} census;

typedef struct typist {
    plx_data *data;
    size_t c;
    plx_column *column;
    const plx_dictionary *found;
    spelling *spellings;
    plx_error *err;
} typist;

/* Before the type is settled, the cells of a text column are the numbers of its spellings. */
static uint32_t spelling_at(const typist *t, size_t row) {
    if (t->column->spelled) return t->column->spelled[row];
    double cell = plx_table_cell(t->data, row, t->c);
    return isnan(cell) ? PLX_NO_WORD : (uint32_t)cell;
}

static census take_census(const typist *t) {
    const plx_notation *notation = &t->data->notation;
    census n = {0};
    for (size_t i = 0; i < t->found->count; i++) {
        spelling *s = &t->spellings[i];
        plx_text_buffer buffer;
        const char *word = plx_normalize(t->found->words[i], PLX_COMPOSED, &buffer);
        size_t length = strlen(word);
        s->mark = plx_mark_of(notation, word, length);
        bool is_number = !s->mark && plx_number_of_word(word, plx_table_point(t->data), &s->value);
        if (is_number && plx_is_mark_value(notation, s->value)) s->mark = PLX_MARK_ANYWHERE;
        if (s->mark) {
            s->value = NAN;
        } else if (is_number) {
            n.numbers++;
            n.digits += !word[strspn(word, "0123456789")];
            n.codes += plx_is_code(word, length, s->value);
            n.long_codes += plx_is_code(word, length, s->value) && s->value >= 0x1p53;
            n.bits += s->value == 0 || s->value == 1;
        } else {
            int truth = plx_truth_of(word);
            s->value = truth;
            ++*(truth == 0 || truth == 1 ? &n.booleans : &n.words);
        }
    }
    return n;
}

static plx_column_type type_of(const typist *t, census n) {
    if (t->column->is_declared || n.words) return PLX_TYPE_TEXT;
    if (n.booleans) return n.bits == n.numbers ? PLX_TYPE_BOOLEAN : PLX_TYPE_TEXT;
    if (!n.codes || n.digits < n.numbers) return PLX_TYPE_NUMBER;
    return n.long_codes ? PLX_TYPE_TEXT : PLX_TYPE_CODE;
}

/* NA is North America or Namibia among other capitals of that length, and among any words where
 * the user has asked for categories. */
static bool takes_na_as_label(const typist *t, census n) {
    static const char *const regions[] = {"APAC", "EMEA", "LATAM", "APJ", NULL};
    const plx_notation *notation = &t->data->notation;
    for (size_t i = 0; i < notation->n_marks; i++)
        if (strcmp(notation->marks[i], "NA") == 0) return false;
    if (t->column->is_declared) return n.words > 0;
    size_t n_alike = 0;
    for (size_t i = 0; i < t->found->count; i++) {
        const char *word = t->found->words[i];
        if (t->spellings[i].mark) continue;
        if (plx_mentions(word, regions)) return true;
        n_alike += strspn(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == 2 && !word[2];
    }
    return n_alike >= 2 && 2 * n_alike > n.words;
}

/* Moves a text column's words aside as its spellings, and gives each cell its spelling's value. */
static plx_status rewrite_cells(const typist *t) {
    plx_column *column = t->column;
    plx_data *data = t->data;
    if (!column->spelled) {
        uint32_t *spelled = plx_calloc(data->n_rows, sizeof *spelled);
        if (!spelled) return plx_fail_memory(t->err);
        for (size_t row = 0; row < data->n_rows; row++) spelled[row] = spelling_at(t, row);
        column->spelled = spelled;
        column->spellings = column->words;
        column->words = NULL;
    }
    double *cells = plx_table_writable_cells(data);
    if (!cells) return plx_fail_memory(t->err);
    size_t width = data->parts[PLX_MAIN_PART].matrix.n_columns;
    for (size_t row = 0; row < data->n_rows; row++) {
        uint32_t i = column->spelled[row];
        cells[row * width + t->c] = i == PLX_NO_WORD ? NAN : t->spellings[i].value;
        if (i != PLX_NO_WORD && t->spellings[i].mark == PLX_MARK_DASH && !column->dash_row &&
            isnan(t->spellings[i].value))
            column->dash_row = row + 1;
    }
    return PLX_OK;
}

static bool is_as_found(const typist *t) {
    for (size_t i = 0; i < t->found->count; i++) {
        plx_text_buffer buffer;
        const char *word = t->found->words[i];
        if (t->spellings[i].mark == PLX_MARK_ANYWHERE ||
            strcmp(word, plx_normalize(word, PLX_COMPOSED, &buffer)) != 0)
            return false;
    }
    return t->column->words != NULL;
}

/* The words are the spellings, normalized and without the marks. */
static plx_status make_text(const typist *t, census n) {
    uint32_t na = plx_dictionary_find(t->found, "NA", 2);
    if (na != PLX_NO_WORD && takes_na_as_label(t, n)) t->spellings[na].mark = PLX_NO_MARK;
    if (is_as_found(t)) return PLX_OK;
    plx_dictionary *words = plx_calloc(1, sizeof *words);
    plx_status status = words ? PLX_OK : plx_fail_memory(t->err);
    for (size_t i = 0; i < t->found->count && status == PLX_OK; i++) {
        spelling *s = &t->spellings[i];
        s->value = NAN;
        if (s->mark == PLX_MARK_ANYWHERE) continue;
        plx_text_buffer buffer;
        const char *word = plx_normalize(t->found->words[i], PLX_COMPOSED, &buffer);
        uint32_t number = plx_dictionary_add(words, word, strlen(word));
        if (number == PLX_NO_WORD) status = plx_fail_memory(t->err);
        s->value = number;
    }
    if (status == PLX_OK) status = rewrite_cells(t);
    if (status == PLX_OK)
        t->column->words = words;
    else
        plx_dictionary_destroy(words);
    return status;
}

/* Whether 3.1 and 3.10, or the like, both occur. */
static bool has_twins(const typist *t) {
    for (size_t i = 0; i < t->found->count; i++) {
        const char *word = t->found->words[i];
        size_t length = strlen(word);
        double value = t->spellings[i].value;
        if (!(value > floor(value)) || word[length - 1] != '0') continue;
        uint32_t twin = plx_dictionary_find(t->found, word, length - 1);
        if (twin != PLX_NO_WORD && t->spellings[twin].value == value) return true;
    }
    return false;
}

static plx_status type_spelled_column(plx_data *data, size_t c, plx_error *err) {
    plx_column *column = &data->columns[c];
    const plx_dictionary *found = column->words ? column->words : column->spellings;
    typist t = {data, c, column, found, plx_calloc(found->count, sizeof(spelling)), err};
    if (!t.spellings) return plx_fail_memory(err);
    census n = take_census(&t);
    column->type = type_of(&t, n);
    column->has_twins = column->type == PLX_TYPE_NUMBER && has_twins(&t);
    plx_status status = PLX_OK;
    if (column->type == PLX_TYPE_TEXT)
        status = make_text(&t, n);
    else if (column->words || data->notation.n_mark_values)
        status = rewrite_cells(&t);
    free(t.spellings);
    return status;
}

static plx_status clear_mark_values(plx_data *data, size_t c, plx_error *err) {
    size_t width = data->parts[PLX_MAIN_PART].matrix.n_columns;
    for (size_t row = 0; data->notation.n_mark_values && row < data->n_rows; row++) {
        if (!plx_is_mark_value(&data->notation, plx_table_cell(data, row, c))) continue;
        double *cells = plx_table_writable_cells(data);
        if (!cells) return plx_fail_memory(err);
        cells[row * width + c] = NAN;
    }
    return PLX_OK;
}

/* For a table that came as arrays of words. */
static void find_point(plx_data *data) {
    plx_point_votes votes = {0};
    for (const plx_column *column = data->columns; column < data->columns + data->n_columns;
         column++)
        for (size_t i = 0; column->words && !column->is_declared && i < column->words->count; i++)
            plx_point_vote(&votes, column->words->words[i], strlen(column->words->words[i]));
    bool is_comma = votes.sure[1] > votes.sure[0];
    data->is_point_guessed = !votes.sure[is_comma] && votes.open[0] + votes.open[1];
    if (!data->notation.point && votes.sure[is_comma] + votes.open[0] + votes.open[1])
        data->notation.point = is_comma ? ',' : '.';
    else
        data->is_point_guessed = false;
    data->notation.has_thousands = votes.groups[data->notation.point == ','];
}

typedef struct typing {
    plx_data *data;
    atomic_bool lacks_memory;
} typing;

static void type_column(void *context, size_t c, size_t worker) {
    typing *all = context;
    const plx_column *column = &all->data->columns[c];
    (void)worker;
    if (column->is_verbatim) return;
    if ((column->words || column->spellings ? type_spelled_column
                                            : clear_mark_values)(all->data, c, NULL) != PLX_OK)
        all->lacks_memory = true;
}

plx_status plx_table_infer_types(plx_data *data, plx_pool *pool, const plx_listener *listener,
                                 plx_error *err) {
    const plx_part *part = &data->parts[PLX_MAIN_PART];
    typing all = {.data = data};
    if (!part->lines) find_point(data);
    /* Any other table's cells may be copied when the first is written. */
    bool is_shared = part->lines &&
                     part->matrix.row_stride == part->matrix.n_columns * sizeof(double) &&
                     plx_table_writable_cells(data);
    plx_parallel_for_in_mode(is_shared ? pool : NULL, part->matrix.n_columns, type_column, &all);
    if (all.lacks_memory) return plx_fail_memory(err);
    for (size_t c = 0; c < part->matrix.n_columns; c++) {
        plx_column *column = &data->columns[c];
        if (column->is_verbatim) continue;
        if (column->words)
            PLX_TRY(plx_table_check_mixture(data, c, listener, err));
        else if (column->dash_row)
            plx_tell(listener, PLX_WARNING, "%s: " PLX_DASH_WARNING,
                     plx_table_place(data, column->dash_row - 1, c).text);
    }
    return PLX_OK;
}

void plx_table_name_types(plx_data *data) {
    static const char *const names[] = {[PLX_TYPE_NUMBER] = "number",
                                        [PLX_TYPE_BOOLEAN] = "boolean",
                                        [PLX_TYPE_CODE] = "code",
                                        [PLX_TYPE_DATE] = "date",
                                        [PLX_TYPE_TEXT] = "text"};
    for (size_t c = 0; c < data->n_columns; c++) {
        plx_column *column = &data->columns[c];
        if (column->words) column->type = PLX_TYPE_TEXT;
        if (plx_column_holds_dates(data, c)) column->type = PLX_TYPE_DATE;
        column->info.type = names[column->type];
    }
}
