/* Data frames as Arrow's columns, and SNNS's data files. R frees what R_alloc gives. */
#include <math.h>
#include <string.h>

#include "glue.h"

typedef struct column {
    struct ArrowSchema schema;
    struct ArrowArray array;
    const void *buffers[3];
} column;

static void *zeroed(size_t count, size_t size) {
    return memset(R_alloc(count + 1, (int)size), 0, (count + 1) * size);
}

static column *new_column(const char *format, size_t length, const void *values) {
    column *self = zeroed(1, sizeof *self);
    self->schema.format = format;
    self->array =
        (struct ArrowArray){.length = (int64_t)length, .n_buffers = 2, .buffers = self->buffers};
    self->buffers[1] = values;
    return self;
}

static void set_bit(uint8_t *bits, size_t i, bool is_set) { bits[i / 8] |= is_set << i % 8; }

static column *with_missing(column *self, const int *cells, const double *reals) {
    size_t length = (size_t)self->array.length;
    uint8_t *valid = zeroed(length / 8, 1);
    for (size_t i = 0; i < length; i++)
        set_bit(valid, i, (cells && cells[i] != NA_INTEGER) || (reals && !isnan(reals[i])));
    self->buffers[0] = valid;
    self->array.null_count = -1; /* not counted */
    return self;
}

/* A factor's codes count from 1, so an empty word comes first. */
static column *of_levels(SEXP levels) {
    size_t count = (size_t)Rf_xlength(levels);
    const char **words = zeroed(count, sizeof *words);
    int64_t *ends = zeroed(count + 2, sizeof *ends);
    for (size_t i = 0; i < count; i++) {
        SEXP level = STRING_ELT(levels, (R_xlen_t)i);
        words[i] = level == NA_STRING ? "" : Rf_translateCharUTF8(level);
        ends[i + 2] = ends[i + 1] + (int64_t)strlen(words[i]);
    }
    char *text = zeroed((size_t)ends[count + 1], 1);
    for (size_t i = 0; i < count; i++)
        memcpy(text + ends[i + 1], words[i], (size_t)(ends[i + 2] - ends[i + 1]));
    column *self = new_column("U", count + 1, ends);
    self->buffers[2] = text;
    self->array.n_buffers = 3;
    return self;
}

static column *of_times(const double *seconds, size_t length, bool is_utc) {
    int64_t *ticks = zeroed(length, sizeof *ticks);
    for (size_t i = 0; i < length; i++) /* the library refuses a year that is out of range */
        ticks[i] = fabs(seconds[i]) < 1e12 ? llround(seconds[i] * 1e6) : INT64_MAX;
    return with_missing(new_column(is_utc ? "tsu:UTC" : "tsu:", length, ticks), NULL, seconds);
}

/* as_column in frames.R has left doubles, times, integers, logicals and factors. */
static column *of_vector(SEXP vector) {
    size_t length = (size_t)Rf_xlength(vector);
    if (Rf_inherits(vector, "POSIXct"))
        return of_times(REAL(vector), length,
                        !Rf_isNull(Rf_getAttrib(vector, Rf_install("tzone"))));
    if (TYPEOF(vector) == REALSXP) return new_column("g", length, REAL(vector));
    const int *cells = INTEGER(vector);
    column *self = with_missing(new_column("i", length, cells), cells, NULL);
    if (TYPEOF(vector) == LGLSXP) {
        uint8_t *truths = zeroed(length / 8, 1);
        for (size_t i = 0; i < length; i++) set_bit(truths, i, cells[i]);
        self->schema.format = "b";
        self->buffers[1] = truths;
    } else if (Rf_isFactor(vector)) {
        column *levels = of_levels(Rf_getAttrib(vector, R_LevelsSymbol));
        self->schema.dictionary = &levels->schema;
        self->array.dictionary = &levels->array;
    }
    return self;
}

static plx_array_spec spec_of(SEXP vectors, SEXP options) {
    size_t count = (size_t)Rf_xlength(vectors);
    SEXP names = Rf_getAttrib(vectors, R_NamesSymbol);
    plx_arrow_source *sources = zeroed(count, sizeof *sources);
    for (size_t i = 0; i < count; i++) {
        SEXP vector = VECTOR_ELT(vectors, (R_xlen_t)i);
        column *found = of_vector(vector);
        if (!Rf_isNull(names))
            found->schema.name = Rf_translateCharUTF8(STRING_ELT(names, (R_xlen_t)i));
        sources[i] = (plx_arrow_source){.schema = &found->schema,
                                        .array = &found->array,
                                        .is_plain = Rf_inherits(vector, "plexa_text")};
    }
    return (plx_array_spec){.struct_size = sizeof(plx_array_spec),
                            .arrow = sources,
                            .n_arrow = count,
                            .missing = text_in(options, "missing"),
                            .date_order = (plx_date_order)number_in(options, "date_order")};
}

SEXP r_frame(SEXP columns, SEXP targets, SEXP options) {
    SEXP handle = PROTECT(new_handle(DATA_HANDLE));
    plx_array_spec inputs = spec_of(columns, options), outputs = spec_of(targets, options);
    plx_data *data;
    plx_error err;
    check(plx_data_borrow(&data, &inputs, outputs.n_arrow ? &outputs : NULL, &err), &err);
    R_SetExternalPtrAddr(handle, data);
    UNPROTECT(1);
    return handle;
}

/* The cells, and which columns are targets. */
SEXP r_read_patterns(SEXP path) {
    SEXP handle = PROTECT(new_handle(DATA_HANDLE)), result = PROTECT(Rf_allocVector(VECSXP, 2));
    plx_data *data;
    plx_error err;
    check(plx_data_open(&data, path_of(path), NULL, &err), &err);
    R_SetExternalPtrAddr(handle, data);
    size_t n_rows = plx_data_row_count(data), n_columns = plx_data_column_count(data);
    double *cells = REAL(add_vector(result, 0, REALSXP, n_rows * n_columns));
    int *is_target = LOGICAL(add_vector(result, 1, LGLSXP, n_columns));
    for (size_t c = 0; c < n_columns; c++) {
        is_target[c] = plx_data_column(data, c)->is_target;
        for (size_t row = 0; row < n_rows; row++) *cells++ = plx_data_number(data, row, c);
    }
    r_close(handle);
    UNPROTECT(2);
    return result;
}

SEXP r_write_patterns(SEXP data, SEXP path) {
    plx_error err;
    check(plx_data_export(object_of(data, DATA_HANDLE), path_of(path), "snns", NULL, &err), &err);
    return R_NilValue;
}

static SEXP copy_outputs(void *context) {
    const plx_snns_results *results = context;
    SEXP outputs = Rf_allocMatrix(REALSXP, (int)results->n_outputs, (int)results->count);
    for (size_t i = 0; i < results->count * results->n_outputs; i++)
        REAL(outputs)[i] = results->outputs[i];
    return outputs;
}

static void drop_results(void *results) { plx_snns_results_destroy(results); }

/* A column for each pattern. */
SEXP r_read_results(SEXP path) {
    plx_snns_results *results;
    plx_error err;
    check(plx_snns_results_load(&results, path_of(path), &err), &err);
    return R_ExecWithCleanup(copy_outputs, results, drop_results, results);
}
