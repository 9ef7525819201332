/* The readers of tables. A new format is a file with two such functions, and a row in the table in
 * data_formats.c. */
#ifndef PLX_FORMATS_DATA_FORMATS_H
#define PLX_FORMATS_DATA_FORMATS_H

#include "data/pipeline.h"
#include "formats/input.h"

typedef struct plx_read_request {
    plx_input *input;
    const plx_data_options *options;
    size_t n_rows_wanted; /* for a labels file, which settles whether it has a header; else 0 */
    const plx_pipeline *pipeline; /* of the model that the rows are for; or NULL */
    plx_binding_use use;
    bool skips_unused; /* columns that the model does not read may be left empty */
    struct plx_pool *pool;
} plx_read_request;

/* Gives a table that has just been begun the request's marks and order of dates. */
plx_status plx_take_request(plx_data *data, const plx_read_request *request, plx_error *err);
/* Finds the columns that are to be copied, in a table that has its names. */
plx_status plx_select_copies(plx_data *data, const plx_read_request *request, plx_error *err);

/* Starts *out with plx_table_begin and fills it in; the caller finishes it, or destroys it after a
 * failure. Cells may point into the input, if the main part is left without storage of its own. */
typedef plx_status plx_data_reader(plx_data **out, const plx_read_request *request, plx_error *err);
typedef bool plx_data_recogniser(const plx_input *input);

/* Only the whole file tells FANN's data from a table of three columns. */
plx_data_recogniser plx_starts_like_fann_data;
plx_data_recogniser plx_is_npy, plx_is_idx, plx_is_libsvm;
plx_data_reader plx_read_npy, plx_read_idx, plx_read_libsvm, plx_read_csv;

/* A text table, a batch for each PLX_BATCH_BYTES of an input that is not whole. A batch ends
 * PLX_BATCH_MARGIN before the bytes at hand do. It may have no rows, and is treated as a
 * plx_data_reader's table is. Close the reader in any case. */
enum { PLX_BATCH_BYTES = 2 << 20, PLX_BATCH_MARGIN = 1 << 19 };
typedef struct plx_csv_reader plx_csv_reader;
plx_status plx_csv_reader_open(plx_csv_reader **out, const plx_read_request *request,
                               plx_error *err);
plx_status plx_csv_reader_next(plx_csv_reader *reader, plx_data **out, plx_error *err);
bool plx_csv_reader_is_done(const plx_csv_reader *reader);
void plx_csv_reader_close(plx_csv_reader *reader);

plx_data_reader plx_read_snns_patterns, plx_read_snns_result_table;
/* Only its name tells a pattern file without a header from a table, and only a net its widths. */
bool plx_is_bare_patterns(const plx_read_request *request);

#endif
