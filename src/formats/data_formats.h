/* The readers of tables. A new format is a file with two such functions, and a row in the table in
 * data_formats.c. */
#ifndef PLX_FORMATS_DATA_FORMATS_H
#define PLX_FORMATS_DATA_FORMATS_H

#include "data/table.h"
#include "formats/input.h"

typedef struct plx_read_request {
    plx_input *input;
    const plx_data_options *options;
    size_t n_rows_wanted; /* for a labels file, which settles whether it has a header; else 0 */
} plx_read_request;

/* Starts *out with plx_table_begin and fills it in; the caller finishes it, or destroys it after a
 * failure. Cells may point into the input, if the main part is left without storage of its own. */
typedef plx_status plx_data_reader(plx_data **out, const plx_read_request *request, plx_error *err);
typedef bool plx_data_recogniser(const plx_input *input);

plx_data_recogniser plx_is_npy, plx_is_idx;
plx_data_reader plx_read_npy, plx_read_idx, plx_read_csv;

plx_data_reader plx_read_snns_patterns, plx_read_snns_result_table;
/* Only its name tells a pattern file without a header from a table, and only a net its widths. */
bool plx_is_bare_patterns(const plx_read_request *request);

#endif
