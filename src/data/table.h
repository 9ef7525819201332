/* Inside a table, and how a reader builds one. */
#ifndef PLX_DATA_TABLE_H
#define PLX_DATA_TABLE_H

#include "core/memory.h"
#include "data/copies.h"
#include "data/dictionary.h"
#include "data/matrix.h"
#include "data/notation.h"
#include "data/text.h"
#include "plexa/data.h"
#include "runtime/pool.h"

#define PLX_MAX_ROWS 4000000000u
#define PLX_MAX_COLUMNS 4000000u
#define PLX_NO_COLUMN SIZE_MAX

typedef enum plx_column_type {
    PLX_TYPE_NUMBER,
    PLX_TYPE_BOOLEAN, /* 0 and 1, spelled as false and true */
    PLX_TYPE_CODE,    /* whole numbers, some with a leading zero */
    PLX_TYPE_DATE,    /* text or numbers; see data/dates.h */
    PLX_TYPE_TEXT
} plx_column_type;

/* Every cell is a number, and NaN if it is missing. In a text column it is its word's number. */
typedef struct plx_column {
    plx_column_info info;
    plx_column_type type;
    plx_dictionary *words; /* NULL unless it is text */
    /* The cells as they were found, where the above may not say all: each row's number among the
     * spellings, or PLX_NO_WORD if it was empty. Else NULL. */
    plx_dictionary *spellings;
    uint32_t *spelled;
    double least, most;    /* no cell lies outside these */
    bool is_declared;      /* the user asked for categories */
    bool is_verbatim;      /* its words are a program's classes, of which none is a mark */
    bool has_words;        /* some of its text is no number */
    bool has_strays;       /* it is text only because of a few words among its numbers */
    bool has_twins;        /* a fraction has two spellings, as 3.1 and 3.10 */
    size_t first_word_row; /* in text, the first cell that is no number, or else the first cell */
    size_t dash_row;       /* from 1, the first dash that was taken for a missing number; or 0 */
} plx_column;

/* Neighbouring columns that come from one file or array. */
typedef struct plx_part {
    plx_matrix matrix;
    size_t first_column;
    char *path;
    size_t *lines;  /* where each row starts, in a text file; else NULL */
    bool has_names; /* otherwise the names are made up: column1..., and label or label1... */
    bool is_mapped;
    void *storage; /* what `release` is given at the end; NULL if the cells are borrowed */
    void (*release)(void *storage);
} plx_part;

enum { PLX_MAIN_PART, PLX_TARGET_PART };

struct plx_data {
    const char *format;
    size_t n_rows, n_columns;
    size_t n_empty_rows;
    plx_column *columns;
    bool has_index;            /* the first column holds row names, as R and pandas write them */
    plx_date_order date_order; /* as the user gave it */
    plx_notation notation;
    plx_copies copies;
    bool is_for_model;      /* it was read for one, whose binding warns of its columns */
    bool is_header_guessed; /* without a model to tell it */
    bool is_point_guessed;  /* the cells are numbers under either decimal mark */
    plx_part parts[2];      /* the second holds the file's own targets, and may have no columns */
    plx_part replaced;      /* the main part before plx_table_writable_cells copied it */
    /* A view for cross-validation is a plain copy, which binds all rows but one fold's, or just
     * those. */
    const uint16_t *folds;
    uint16_t fold;
    bool is_fold_alone;
    plx_arena owned, labels_owned;
};

/* Starts a table of nameless number columns, of which the last n_targets are its own targets. The
 * reader then fills in each part's matrix (n_columns is set) and storage, and any names and words.
 * The table frees `lines` and `words`; names go in `owned`. */
plx_status plx_table_begin(plx_data **out, const char *path, size_t n_rows, size_t n_columns,
                           size_t n_targets, plx_error *err);
/* Gives the main part these cells from malloc, row by row. */
void plx_table_own_doubles(plx_data *data, double *cells);
/* Copies a name, or NULL, for each column of the main part. A repeated one gets a number. */
plx_status plx_table_set_names(plx_data *data, const char *const *names,
                               const plx_listener *listener, plx_error *err);
/* The main part's cells as doubles of the table's own, copied if need be; NULL without memory. */
double *plx_table_writable_cells(plx_data *data);
void plx_column_free_text(plx_column *column);
/* Makes up names for the columns that have none. */
plx_status plx_table_name_columns(plx_data *data, plx_error *err);
/* Does that, settles each column's type, and counts the missing values. The listener hears of
 * doubtful columns. */
plx_status plx_table_finish(plx_data *data, plx_pool *pool, const plx_listener *listener,
                            plx_error *err);
/* Its steps. Text that spells numbers or booleans becomes those, and marks become missing values.
 */
plx_status plx_table_infer_types(plx_data *data, plx_pool *pool, const plx_listener *listener,
                                 plx_error *err);
plx_status plx_table_check_mixture(plx_data *data, size_t column, const plx_listener *listener,
                                   plx_error *err);
void plx_table_name_types(plx_data *data);
/* Makes the columns of `labels` the targets of `data`. It destroys `labels` in any case. */
plx_status plx_table_take_labels(plx_data *data, plx_data *labels, plx_error *err);
/* Marks the listed columns as holding categories, whether their cells are words or numbers. */
plx_status plx_table_declare(plx_data *data, const char *list, plx_error *err);

static inline const plx_part *plx_table_part(const plx_data *data, size_t column) {
    return &data->parts[column >= data->parts[PLX_MAIN_PART].matrix.n_columns];
}

static inline double plx_table_cell(const plx_data *data, size_t row, size_t column) {
    const plx_part *part = plx_table_part(data, column);
    double cell;
    plx_matrix_read(&part->matrix, row, column - part->first_column, 1, &cell);
    return cell;
}

static inline char plx_table_point(const plx_data *data) {
    return data->notation.point == ',' ? ',' : '.';
}

/* A cell as it was found. NULL if it was empty, or if only its number was kept. */
const char *plx_table_spelling(const plx_data *data, size_t row, size_t column);

/* Fills n_columns cells. */
void plx_table_read_row(const plx_data *data, size_t row, double *cells);

/* For messages: `iris.csv:12: column 3 ("width")`, or `x.npy: row 11, column 3`. */
typedef struct plx_place {
    char text[300];
} plx_place;
plx_place plx_table_place(const plx_data *data, size_t row, size_t column);
/* Fails, with the place of the first word in a column that should hold numbers. */
plx_status plx_table_refuse_word(const plx_data *data, size_t column, const char *advice,
                                 plx_error *err);
/* Whether the names are 0, 1, 2 and so on, which pandas gives to columns that have none. */
bool plx_table_counts_columns(const plx_data *data);
/* "a, b, c, ..." */
void plx_table_list_names(const plx_data *data, char *list, size_t size);

/* Finds the columns of a list such as "age,Height,7": by name, in any case where that leaves one
 * choice, or else by number from 1. NULL is an empty list. The caller frees *columns. */
plx_status plx_table_select(const plx_data *data, const char *list, size_t **columns, size_t *count,
                            plx_error *err);

#endif
