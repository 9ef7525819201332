/* Data is a user's table as it was found: rows and named columns of numbers or text, with missing
 * values. A model encodes it as numbers. It is read-only once open. */
#ifndef PLEXA_DATA_H
#define PLEXA_DATA_H

#include "plexa/base.h"

typedef struct plx_data plx_data;

typedef enum plx_header {
    PLX_HEADER_DETECT = 0,
    PLX_HEADER_PRESENT = 1,
    PLX_HEADER_ABSENT = 2
} plx_header;

/* Of dates such as 01/02/03. */
typedef enum plx_date_order {
    PLX_DATE_ORDER_DETECT = 0,
    PLX_DATE_ORDER_DMY = 1,
    PLX_DATE_ORDER_MDY = 2,
    PLX_DATE_ORDER_YMD = 3
} plx_date_order;

/* The layout of a text table is worked out from its content; these settle what is ambiguous. */
typedef struct plx_data_options {
    size_t struct_size;
    const char *labels;      /* a second file with as many rows, whose columns are the targets */
    const char *encoding;    /* any that iconv knows; the default is UTF-8 */
    const char *categorical; /* columns to read as text whatever they hold, separated by commas */
    plx_header header;
    char separator; /* ' ' stands for any run of blanks */
    char decimal;   /* '.' or ',' */
    plx_listener listener;
    /* The windows for SNNS patterns of variable size, as setSubPattern's numbers: "3,1,1,1". */
    const char *subpattern;
    size_t n_inputs, n_outputs; /* the net's, for a file named .pat that has no header */
    plx_date_order date_order;
    const char *missing; /* extra markers of a missing value, such as "-999,unknown" */
    /* The model that the rows are for. Its names tell the header and its net the widths, and its
     * table's number format and markers hold where the file does not settle them. */
    const struct plx_model *model;
    const char *copy; /* columns whose spelling plx_predictor_copied is to give */
    int64_t threads;  /* for a large text table; the default is PLX_ALL_CORES */
} plx_data_options;

/* Reads CSV and its kin, npy, IDX, or SNNS's patterns and results, each also gzipped; the content
 * tells which. A plain npy file is mapped, so it may be larger than memory and must not change
 * while it is open. */
PLX_API plx_status plx_data_open(plx_data **out, const char *path, const plx_data_options *options,
                                 plx_error *err);

/* A table over the caller's arrays, which are borrowed. NaN is a missing value. */
typedef struct plx_data_spec {
    size_t struct_size;
    size_t n_rows, n_columns;
    const float *values;      /* n_rows x n_columns */
    const char *const *names; /* one for each column; the default is to go by position */
    size_t n_targets;
    const float *targets; /* n_rows x n_targets: what a labels file would hold */
} plx_data_spec;

PLX_API plx_status plx_data_create(plx_data **out, const plx_data_spec *spec, plx_error *err);

/* What a table of an npy file's cells does not tell. */
typedef struct plx_npy_info {
    size_t struct_size;
    size_t n_axes, last_axis; /* the length of that */
    size_t cell_size;
    char kind; /* as NumPy's dtype.kind */
} plx_npy_info;

/* Borrows the bytes of an npy file, aligned as by malloc. `name` is for messages. */
PLX_API plx_status plx_data_view_npy(plx_data **out, const void *bytes, size_t size,
                                     const char *name, plx_npy_info *info, plx_error *err);
PLX_API void plx_data_destroy(plx_data *data);

typedef struct plx_column_info {
    const char *name;
    bool is_text;
    bool is_target; /* the file itself says so, as a labels file does */
    size_t n_missing;
    size_t n_distinct; /* for text; 0 for numbers */
    const char *type;  /* "number", "boolean", "code", "date" or "text" */
} plx_column_info;

/* Such as "csv", "npy" or "idx". */
PLX_API const char *plx_data_format(const plx_data *data);
PLX_API size_t plx_data_row_count(const plx_data *data);
PLX_API size_t plx_data_column_count(const plx_data *data);
PLX_API const plx_column_info *plx_data_column(const plx_data *data, size_t column);

/* A cell. A missing one, or one of the other type, gives NaN or NULL. A boolean, and a code such
 * as 007, has both its number and its spelling. */
PLX_API double plx_data_number(const plx_data *data, size_t row, size_t column);
PLX_API const char *plx_data_text(const plx_data *data, size_t row, size_t column);

/* What a model makes of a table's targets. */
typedef enum plx_task {
    PLX_TASK_DETECT = 0, /* classification for text or class codes, else regression */
    PLX_TASK_CLASSIFICATION = 1,
    PLX_TASK_REGRESSION = 2,
    PLX_TASK_UNSUPERVISED = 3, /* there are no targets */
    PLX_TASK_MIXED = 4 /* a tabular model has detected several targets, some or all of classes */
} plx_task;

/* How a model scales number columns. A regression's targets are standardised, except under NONE. */
typedef enum plx_scaling {
    PLX_SCALING_DEFAULT = 0, /* POOLED for an array of bytes, such as images; else STANDARD */
    PLX_SCALING_NONE = 1,
    PLX_SCALING_STANDARD = 2,     /* each column to mean 0 and deviation 1 */
    PLX_SCALING_RANGE = 3,        /* each column to 0..1 */
    PLX_SCALING_POOLED = 4,       /* each column to mean 0; one factor makes the mean variance 1 */
    PLX_SCALING_POOLED_RANGE = 5, /* the min and the max of all cells to 0 and 1 */
    PLX_SCALING_RANKED = 6 /* STANDARD, held within 3, and a rank; rare categories are pooled */
} plx_scaling;

#endif
