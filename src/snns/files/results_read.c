/* Reading a .res file. */
#include "data/table.h"
#include "snns/files/set.h"

#define FIRST_LINE "SNNS result file"

enum { INPUTS, TARGETS, OUTPUTS, N_PARTS };
enum { N_RECORDS, N_INPUTS, N_OUTPUTS, FIRST_PATTERN, LAST_PATTERN, N_COUNTS };

typedef struct header {
    int64_t counts[N_COUNTS];
    bool has[N_PARTS];
} header;

typedef struct owned_results {
    plx_snns_results results; /* first, so that its address is ours */
    plx_floats parts[N_PARTS];
    uint32_t *numbers[2]; /* of the patterns and the subpatterns */
    size_t capacity[2];
} owned_results;

bool plx_is_snns_results(const plx_input *input) { return plx_file_starts(input, FIRST_LINE); }

void plx_snns_results_destroy(plx_snns_results *results) {
    owned_results *own = (owned_results *)results;
    if (!own) return;
    for (size_t part = 0; part < N_PARTS; part++) plx_floats_free(&own->parts[part]);
    free(own->numbers[0]);
    free(own->numbers[1]);
    free(own);
}

static bool take_line(plx_scanner *in, const char *start) {
    if (!plx_more_words(in) || !plx_take_phrase(&in->line, start)) return false;
    in->line.at = in->line.end;
    return true;
}

static plx_status read_header(plx_scanner *in, header *head) {
    static const char *const titles[N_COUNTS] = {
        "No. of patterns :", "No. of input units :", "No. of output units :", "startpattern :",
        "endpattern :"};
    if (!take_line(in, FIRST_LINE))
        return plx_expected(in, "\"" FIRST_LINE "\", or no more than the header counts", in->line);
    take_line(in, "generated at");
    for (size_t i = 0; i < N_COUNTS; i++) {
        if (!plx_more_words(in) || !plx_take_phrase(&in->line, titles[i]))
            return plx_expected(in, titles[i], in->line);
        int64_t most = i == N_INPUTS || i == N_OUTPUTS ? PLX_MAX_COLUMNS : PLX_MAX_ROWS;
        if (!plx_take_integer(&in->line, 0, most, &head->counts[i]))
            return plx_expected(in, "a count within the limits", in->line);
    }
    head->has[INPUTS] = take_line(in, "input patterns included");
    head->has[TARGETS] = take_line(in, "teaching output included");
    head->has[OUTPUTS] = true;
    return PLX_OK;
}

static plx_status read_values(plx_scanner *in, plx_floats *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        plx_more_words(in);
        plx_span word = plx_take_until(&in->line, ""), rest = word;
        if (!plx_floats_resize(values, values->count + 1)) return plx_fail_memory(in->err);
        if (!plx_take_real(&rest, '.', &values->at[values->count - 1]) || !plx_span_empty(rest))
            return plx_expected(in, "a number", word);
    }
    return PLX_OK;
}

static plx_status read_record(plx_scanner *in, const header *head, owned_results *own) {
    int64_t numbers[] = {0, 1};
    if (!plx_more_words(in) || !plx_take_phrase(&in->line, "#") ||
        !plx_take_integer(&in->line, 0, UINT32_MAX, &numbers[0]) ||
        (plx_take_phrase(&in->line, ".") &&
         !plx_take_integer(&in->line, 0, UINT32_MAX, &numbers[1])))
        return plx_expected(in, "the start of a record, such as #1.1", in->line);
    for (size_t i = 0; i < 2; i++) {
        if (!plx_reserve(&own->numbers[i], &own->capacity[i], own->results.count + 1))
            return plx_fail_memory(in->err);
        own->numbers[i][own->results.count] = (uint32_t)numbers[i];
    }
    own->results.count++;
    for (size_t part = 0; part < N_PARTS; part++)
        if (head->has[part])
            PLX_TRY(read_values(in, &own->parts[part],
                                (size_t)head->counts[part == INPUTS ? N_INPUTS : N_OUTPUTS]));
    return PLX_OK;
}

static bool are_alike(const header *a, const header *b) {
    return a->counts[N_INPUTS] == b->counts[N_INPUTS] &&
           a->counts[N_OUTPUTS] == b->counts[N_OUTPUTS] && a->has[INPUTS] == b->has[INPUTS] &&
           a->has[TARGETS] == b->has[TARGETS];
}

static plx_status read_results(plx_scanner *in, owned_results *own) {
    header first, head;
    PLX_TRY(read_header(in, &first));
    for (head = first;;) {
        for (int64_t i = 0; i < head.counts[N_RECORDS]; i++) PLX_TRY(read_record(in, &head, own));
        if (!plx_more_words(in)) break;
        PLX_TRY(read_header(in, &head));
        if (!are_alike(&first, &head))
            return plx_scan_fail(in,
                                 "this appended part has other widths or contents than the first");
    }
    own->results = (plx_snns_results){.struct_size = sizeof own->results,
                                      .count = own->results.count,
                                      .n_inputs = (size_t)first.counts[N_INPUTS],
                                      .n_outputs = (size_t)first.counts[N_OUTPUTS],
                                      .first_pattern = (size_t)first.counts[FIRST_PATTERN],
                                      .last_pattern = (size_t)head.counts[LAST_PATTERN],
                                      .patterns = own->numbers[0],
                                      .subpatterns = own->numbers[1],
                                      .inputs = own->parts[INPUTS].at,
                                      .targets = own->parts[TARGETS].at,
                                      .outputs = own->parts[OUTPUTS].at};
    return PLX_OK;
}

plx_status plx_read_snns_results(plx_snns_results **out, const plx_input *input, plx_error *err) {
    owned_results *own = plx_calloc(1, sizeof *own);
    plx_scanner in = plx_scanner_start(input, err);
    *out = NULL;
    if (!own) return plx_fail_memory(err);
    in.keeps_comments = true;
    plx_status status = read_results(&in, own);
    if (status == PLX_OK)
        *out = &own->results;
    else
        plx_snns_results_destroy(&own->results);
    return status;
}

plx_status plx_snns_results_load(plx_snns_results **out, const char *path, plx_error *err) {
    plx_input *input;
    *out = NULL;
    PLX_TRY(plx_input_open(&input, path, err));
    plx_status status = plx_read_snns_results(out, input, err);
    plx_input_close(input);
    return status;
}
