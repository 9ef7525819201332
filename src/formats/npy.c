/* NumPy's format, versions 1 to 3, as numpy.lib.format describes it: a magic string, the version,
 * the header's length, a Python dictionary, and the cells. */
#include <iconv.h>
#include <math.h>

#include "core/error.h"
#include "core/options.h"
#include "data/decimal.h"
#include "formats/array.h"

#define MAGIC "\x93NUMPY"

enum { MAX_HEADER_BYTES = 1 << 20 };

typedef struct npy_header {
    plx_array array;
    char kind;
    const char *encoding; /* of an array of strings; NULL for numbers */
} npy_header;

bool plx_is_npy(const plx_input *input) {
    return input->size >= strlen(MAGIC) && memcmp(input->bytes, MAGIC, strlen(MAGIC)) == 0;
}

static const char *skip_blanks(const char *at) { return at + strspn(at, " \t\r\n"); }

/* Where the key's value starts, or "". The keys may come in any order. */
static const char *find_value(const char *dictionary, const char *key) {
    const char *at = strstr(dictionary, key);
    if (!at || (at[strlen(key)] != '\'' && at[strlen(key)] != '"')) return "";
    at = skip_blanks(at + strlen(key) + 1);
    return *at == ':' ? skip_blanks(at + 1) : "";
}

/* (3, 4) or (3,); Python 2 wrote (3L, 4L). */
static bool parse_shape(const char *at, plx_array *array) {
    if (*at != '(') return false;
    for (at = skip_blanks(at + 1); plx_is_digit(*at) && array->n_axes < PLX_MAX_AXES;) {
        char *end;
        array->shape[array->n_axes++] = strtoul(at, &end, 10);
        at = skip_blanks(end + (*end == 'L'));
        if (*at != ',') break;
        at = skip_blanks(at + 1);
    }
    return *at == ')';
}

/* '<f4': a byte order, a kind, and a size. */
static bool parse_type(const char *at, npy_header *header) {
    static const struct {
        char kind;
        plx_cell_type type;
    } types[] = {{'b', PLX_U8},  {'u', PLX_U8},  {'u', PLX_U16}, {'u', PLX_U32},
                 {'u', PLX_U64}, {'i', PLX_I8},  {'i', PLX_I16}, {'i', PLX_I32},
                 {'i', PLX_I64}, {'f', PLX_F16}, {'f', PLX_F32}, {'f', PLX_F64}};
    char quote = *at++;
    if (quote != '\'' && quote != '"') return false;
    bool is_big = *at == '>' || (*at != '<' && PLX_BIG_ENDIAN);
    at += *at && strchr("<>|=", *at);
    if (!*at || !plx_is_digit(at[1])) return false;
    char *end;
    size_t size = strtoul(at + 1, &end, 10);
    if (*end != quote || size > INT32_MAX / 4) return false;
    header->array.cell_size = *at == 'U' ? 4 * size : size;
    header->kind = *at;
    header->array.swapped = is_big != PLX_BIG_ENDIAN;
    if (*at == 'U') header->encoding = is_big ? "UTF-32BE" : "UTF-32LE";
    if (*at == 'S') header->encoding = "UTF-8";
    for (size_t i = 0; i < PLX_COUNT_OF(types); i++)
        if (types[i].kind == *at && plx_cell_size(types[i].type) == size) {
            header->array.type = types[i].type;
            return true;
        }
    return header->encoding != NULL;
}

static plx_status parse_dictionary(const char *text, const char *path, npy_header *header,
                                   plx_error *err) {
    const char *order = find_value(text, "fortran_order"), *type = find_value(text, "descr");
    header->array.column_major = strncmp(order, "True", 4) == 0;
    bool has_shape = parse_shape(find_value(text, "shape"), &header->array);
    if (!has_shape && header->array.n_axes == PLX_MAX_AXES)
        return plx_fail(err, PLX_ERR_LIMIT, "%s: an array has at most %d axes", path, PLX_MAX_AXES);
    if (!*type || (!header->array.column_major && strncmp(order, "False", 5) != 0) || !has_shape)
        return plx_fail(err, PLX_ERR_FORMAT,
                        "%s: the npy header is damaged; expected descr, fortran_order and shape",
                        path);
    if (parse_type(type, header)) return PLX_OK;
    return plx_fail(
        err, PLX_ERR_UNSUPPORTED,
        "%s: found the dtype %.*s, expected booleans, integers, floats of up to 64 bits "
        "or strings; convert the array with astype",
        path, plx_quoted_length(type, strcspn(type, *type == '[' ? "}" : ",}")), type);
}

static plx_status read_header(const plx_input *input, npy_header *header, plx_error *err) {
    const unsigned char *bytes = (const unsigned char *)input->bytes;
    if (input->size > 6 && (bytes[6] < 1 || bytes[6] > 3))
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "%s: found npy version %d, expected 1, 2 or 3",
                        input->path, bytes[6]);
    size_t start = input->size > 6 && bytes[6] == 1 ? 10 : 12, length = 0;
    for (size_t i = start; start <= input->size && i-- > 8;) length = length << 8 | bytes[i];
    if (start > input->size || length > input->size - start)
        return plx_fail(err, PLX_ERR_FORMAT, "%s: the npy header is cut short", input->path);
    char *text = strndup(input->bytes + start, plx_min(length, MAX_HEADER_BYTES));
    if (!text) return plx_fail_memory(err);
    header->array.start = start + length;
    plx_status status = parse_dictionary(text, input->path, header, err);
    free(text);
    return status;
}

/* Strings are padded with NULs, and an empty one is a missing value. */
static plx_status read_words(plx_data *data, size_t cell_size, iconv_t converter, char *word,
                             double *cells, plx_error *err) {
    const plx_matrix *strings = &data->parts[PLX_MAIN_PART].matrix;
    for (size_t c = 0; c < data->n_columns; c++) {
        plx_dictionary *words = data->columns[c].words = plx_calloc(1, sizeof *words);
        if (!words) return plx_fail_memory(err);
        for (size_t row = 0; row < data->n_rows; row++) {
            char *to = word, *from = (char *)strings->cells + row * strings->row_stride +
                                     (strings->offsets ? strings->offsets[c] : c * cell_size);
            size_t n_left = cell_size, room = cell_size;
            if (iconv(converter, &from, &n_left, &to, &room) == (size_t)-1)
                return plx_fail(err, PLX_ERR_FORMAT, "%s: the string is not valid Unicode",
                                plx_table_place(data, row, c).text);
            size_t length = strnlen(word, (size_t)(to - word));
            uint32_t number = length ? plx_dictionary_add(words, word, length) : 0;
            if (number == PLX_NO_WORD) return plx_fail_memory(err);
            cells[row * data->n_columns + c] = length ? (double)number : NAN;
        }
    }
    return PLX_OK;
}

static plx_status number_strings(plx_data *data, const npy_header *header, plx_error *err) {
    iconv_t converter = iconv_open("UTF-8", header->encoding);
    if ((intptr_t)converter == -1)
        return plx_fail(err, PLX_ERR_UNSUPPORTED, "iconv does not know %s", header->encoding);
    char *word = plx_calloc(header->array.cell_size, 1);
    double *cells = plx_calloc(data->n_rows * data->n_columns, sizeof *cells);
    plx_status status = word && cells
                            ? read_words(data, header->array.cell_size, converter, word, cells, err)
                            : plx_fail_memory(err);
    plx_table_own_doubles(data, cells);
    iconv_close(converter);
    free(word);
    return status;
}

static plx_status read_array(plx_data **out, const plx_input *input, npy_header *header,
                             plx_error *err) {
    PLX_TRY(read_header(input, header, err));
    PLX_TRY(plx_array_table(out, input, &header->array, err));
    return header->encoding ? number_strings(*out, header, err) : PLX_OK;
}

plx_status plx_read_npy(plx_data **out, const plx_read_request *request, plx_error *err) {
    return read_array(out, request->input, &(npy_header){0}, err);
}

static plx_status view(plx_data **out, const plx_input *input, plx_npy_info *info, plx_error *err) {
    npy_header header = {0};
    if (!plx_is_npy(input))
        return plx_fail(err, PLX_ERR_FORMAT, "%s does not start as an npy file does", input->path);
    PLX_TRY(read_array(out, input, &header, err));
    (*out)->format = "npy";
    PLX_TRY(plx_table_finish(*out, NULL, NULL, err));
    const plx_array *array = &header.array;
    plx_npy_info found = {sizeof found, array->n_axes, array->shape[array->n_axes - 1],
                          array->cell_size, header.kind};
    return plx_options_write(info, &found, err);
}

plx_status plx_data_view_npy(plx_data **out, const void *bytes, size_t size, const char *name,
                             plx_npy_info *info, plx_error *err) {
    plx_input *input = plx_calloc(1, sizeof *input + strlen(name) + 1);
    *out = NULL;
    if (!input) return plx_fail_memory(err);
    input->bytes = bytes;
    input->size = size;
    memcpy(input->path, name, strlen(name));
    plx_status status = view(out, input, info, err);
    free(input);
    if (status == PLX_OK) return PLX_OK;
    plx_data_destroy(*out);
    *out = NULL;
    return status;
}
