/* Reading FANN's training data: the numbers of patterns, inputs and outputs, and then all the
 * values. */
#include <stdio.h>

#include "core/error.h"
#include "formats/fann/fann.h"

enum { PATTERNS, INPUTS, OUTPUTS, N_COUNTS };

static plx_status read_counts(plx_fann_text *text, size_t counts[N_COUNTS]) {
    PLX_TRY(plx_fann_count(text, "the number of patterns", PLX_MAX_ROWS, &counts[PATTERNS]));
    PLX_TRY(plx_fann_count(text, "the number of inputs", PLX_MAX_COLUMNS / 2, &counts[INPUTS]));
    return plx_fann_count(text, "the number of outputs", PLX_MAX_COLUMNS / 2, &counts[OUTPUTS]);
}

/* The words on the next line that has any. */
static size_t count_words(plx_fann_text *text) {
    size_t count = 0;
    plx_fann_has_more(text);
    for (bool in_word = false; text->at < text->end && *text->at != '\n'; text->at++) {
        bool is_word = (unsigned char)*text->at > ' ';
        count += is_word && !in_word;
        in_word = is_word;
    }
    return count;
}

/* A table of three columns can start the same way. It is FANN's if the counts are right, or if its
 * next lines do not have three values. */
bool plx_starts_like_fann_data(const plx_input *input) {
    plx_fann_text text = plx_fann_text_of(input, NULL), head = text;
    size_t counts[N_COUNTS];
    return read_counts(&head, counts) == PLX_OK && count_words(&text) == N_COUNTS;
}

bool plx_is_fann_data(const plx_input *input) {
    plx_fann_text text = plx_fann_text_of(input, NULL), head = text;
    size_t counts[N_COUNTS], total = 0;
    if (read_counts(&head, counts) != PLX_OK || !counts[PATTERNS] || !counts[INPUTS] ||
        count_words(&text) != N_COUNTS)
        return false;
    for (size_t line = 0, count; (count = count_words(&text)); line++, total += count)
        if (line < 2 && count != N_COUNTS) return true;
    return total == counts[PATTERNS] * (counts[INPUTS] + counts[OUTPUTS]);
}

/* FANN ignores line ends, so after a line that is short or long it reads every value in the wrong
 * place. In a file with too few or too many values, this finds that line. */
static plx_status check_lines(plx_fann_text text, const size_t counts[N_COUNTS]) {
    size_t width = counts[INPUTS] + counts[OUTPUTS], done = 0, odd_count = 0, odd_place = 0;
    bool straddles = false, has_whole_inputs = false;
    plx_fann_text odd = text;
    while (done < counts[PATTERNS] * width && !straddles && plx_fann_has_more(&text)) {
        plx_fann_text line = text;
        size_t count = count_words(&text), place = done % width;
        size_t part_end = place < counts[INPUTS] ? counts[INPUTS] : width;
        bool is_whole = (!place || place == counts[INPUTS]) &&
                        (place + count == part_end || place + count == width);
        if (!is_whole && !odd_count) odd = line, odd_count = count, odd_place = place;
        straddles = !is_whole && place + count > part_end;
        has_whole_inputs |= is_whole && !place;
        done += count;
    }
    if (!odd_count || !(straddles || has_whole_inputs)) return PLX_OK;
    return plx_fail(text.err, PLX_ERR_FORMAT,
                    "%s:%zu: found %zu %s, expected the %zu %s of one of %zu patterns", text.path,
                    plx_fann_line(&odd), odd_count, odd_count == 1 ? "value" : "values",
                    counts[odd_place ? OUTPUTS : INPUTS], odd_place ? "outputs" : "inputs",
                    counts[PATTERNS]);
}

static size_t count_rest(plx_fann_text text) {
    size_t total = 0;
    while (plx_fann_has_more(&text)) total += count_words(&text);
    return total;
}

plx_status plx_read_fann_data(plx_data **out, const plx_read_request *request, plx_error *err) {
    const plx_input *input = request->input;
    plx_fann_text text = plx_fann_text_of(input, err);
    size_t counts[N_COUNTS];
    PLX_TRY(read_counts(&text, counts));
    size_t width = counts[INPUTS] + counts[OUTPUTS], total = counts[PATTERNS] * width;
    char what[120];
    snprintf(what, sizeof what, "a number, for %zu patterns of %zu inputs and %zu outputs",
             counts[PATTERNS], counts[INPUTS], counts[OUTPUTS]);
    size_t n_found = count_rest(text);
    if (width && n_found != total) PLX_TRY(check_lines(text, counts));
    if (n_found < total) {
        text.at = text.end;
        return plx_fann_expected(&text, what);
    }
    PLX_TRY(plx_table_begin(out, input->path, counts[PATTERNS], width, counts[OUTPUTS], err));
    double *cells = plx_calloc(total, sizeof *cells);
    if (!cells) return plx_fail_memory(err);
    plx_table_own_doubles(*out, cells);
    plx_matrix *inputs = &(*out)->parts[PLX_MAIN_PART].matrix;
    inputs->row_stride = width * sizeof *cells;
    (*out)->parts[PLX_TARGET_PART].matrix =
        (plx_matrix){.cells = (const unsigned char *)(cells + counts[INPUTS]),
                     .n_columns = counts[OUTPUTS],
                     .type = PLX_F64,
                     .row_stride = inputs->row_stride};
    for (size_t i = 0; i < total; i++) PLX_TRY(plx_fann_number(&text, what, &cells[i]));
    if (n_found == total || !width) return PLX_OK;
    plx_tell(&request->options->listener, PLX_WARNING,
             "%s: its first line counts %zu patterns, and it has %s%zu; as in FANN, only the first "
             "%zu are read",
             input->path, counts[PATTERNS], n_found % width ? "more than " : "", n_found / width,
             counts[PATTERNS]);
    return PLX_OK;
}
