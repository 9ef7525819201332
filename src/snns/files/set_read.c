/* Reading a .pat file. Memory grows with what is read, never with what the header claims. */
#include <math.h>

#include "core/options.h"
#include "data/decimal.h"
#include "data/table.h"
#include "snns/files/set.h"

#define FIRST_LINE "SNNS pattern definition file"

enum { MAX_EXTENT = 1000000000 };

typedef struct set_reader {
    plx_scanner in;
    plx_snns_set *set;
    size_t n_patterns, n_classes; /* as the header has them */
    size_t *shares, n_shares, shares_line;
    struct {
        size_t patterns, values, shares;
    } capacity;
} set_reader;

bool plx_is_snns_patterns(const plx_input *input) { return plx_file_starts(input, FIRST_LINE); }

static bool take(plx_scanner *in, const char *phrase) {
    return plx_more_words(in) && plx_take_phrase(&in->line, phrase);
}

static plx_status expect(plx_scanner *in, const char *bracket) {
    return take(in, bracket) ? PLX_OK : plx_expected(in, bracket, in->line);
}

static plx_status read_count(plx_scanner *in, size_t least, size_t most, size_t *count) {
    int64_t number;
    char what[80];
    plx_more_words(in);
    plx_span rest = in->line, word = plx_take_until(&rest, "]"), digits = word;
    if (plx_take_integer(&digits, (int64_t)least, (int64_t)most, &number) &&
        plx_span_empty(digits)) {
        in->line = rest, *count = (size_t)number;
        return PLX_OK;
    }
    snprintf(what, sizeof what, "a whole number from %zu to %zu", least, most);
    return plx_expected(in, what, plx_span_empty(word) ? in->line : word);
}

static bool take_value(plx_scanner *in, float *value) {
    double wide;
    if (!plx_more_words(in)) return false;
    const char *end = plx_decimal_scan(in->line.at, in->line.end, '.', &wide);
    if (!end || (end < in->line.end && !plx_is_space(*end) && *end != '[' && *end != ']') ||
        isinf((float)wide))
        return false;
    in->line.at = end, *value = (float)wide;
    return true;
}

static plx_status read_word(plx_scanner *in, const char *what, plx_span *word) {
    plx_more_words(in);
    *word = plx_take_until(&in->line, "");
    bool is_text = !plx_span_empty(*word) && !memchr(word->at, '\0', plx_span_length(*word));
    return is_text ? PLX_OK : plx_expected(in, what, *word);
}

static plx_status read_dimensions(plx_scanner *in, plx_snns_side *side, const char *maximum) {
    PLX_TRY(read_count(in, 0, PLX_SNNS_MOST_DIMENSIONS, &side->n_dimensions));
    if (!take(in, maximum))
        return side->n_dimensions ? plx_expected(in, maximum, in->line) : PLX_OK;
    PLX_TRY(expect(in, "["));
    for (size_t d = 0; d < side->n_dimensions; d++)
        PLX_TRY(read_count(in, 1, MAX_EXTENT, &side->most[d]));
    return expect(in, "]");
}

static plx_status read_shares(set_reader *reader) {
    plx_scanner *in = &reader->in;
    reader->shares_line = in->line_number;
    PLX_TRY(expect(in, "["));
    for (reader->n_shares = 0; reader->n_shares < reader->n_classes; reader->n_shares++) {
        if (!plx_reserve(&reader->shares, &reader->capacity.shares, reader->n_shares + 1))
            return plx_fail_memory(in->err);
        PLX_TRY(read_count(in, 0, INT32_MAX, &reader->shares[reader->n_shares]));
    }
    return expect(in, "]");
}

static plx_status read_remap(plx_scanner *in, plx_snns_set *set) {
    plx_span word;
    plx_error cause;
    char name[64];
    PLX_TRY(read_word(in, "a remap function", &word));
    snprintf(name, sizeof name, "%.*s", PLX_SHOWN(word));
    if (plx_snns_set_remap(set, name, NULL, 0, &cause) != PLX_OK)
        return plx_scan_fail(in, "%s", cause.message);
    size_t count = set->remap->n_parameters;
    if (!take(in, "Remap parameters :"))
        return count ? plx_expected(in, "Remap parameters", in->line) : PLX_OK;
    PLX_TRY(expect(in, "["));
    for (size_t i = 0; i < count; i++)
        if (!take_value(in, &set->remap_parameters[i]))
            return plx_scan_fail(in, "%s takes %zu parameters", name, count);
    return take(in, "]") ? PLX_OK : plx_scan_fail(in, "%s takes %zu parameters", name, count);
}

static plx_status read_header(set_reader *reader) {
    plx_scanner *in = &reader->in;
    plx_snns_side *input = &reader->set->sides[PLX_SNNS_INPUT], *output = input + 1;
    plx_span version;
    PLX_TRY(read_word(in, "a version", &version));
    if (take(in, "generated at")) in->line.at = in->line.end;
    PLX_TRY(expect(in, "No. of patterns :"));
    PLX_TRY(read_count(in, 1, PLX_MAX_ROWS, &reader->n_patterns));
    PLX_TRY(expect(in, "No. of input units :"));
    PLX_TRY(read_count(in, 1, PLX_MAX_COLUMNS, &input->width));
    if (take(in, "No. of output units :"))
        PLX_TRY(read_count(in, 0, PLX_MAX_COLUMNS, &output->width));
    if (take(in, "No. of variable input dimensions :"))
        PLX_TRY(read_dimensions(in, input, "Maximum input dimensions :"));
    if (take(in, "No. of variable output dimensions :"))
        PLX_TRY(read_dimensions(in, output, "Maximum output dimensions :"));
    if (!output->width) output->n_dimensions = 0;
    if (take(in, "No. of classes :")) {
        PLX_TRY(read_count(in, 0, reader->n_patterns, &reader->n_classes));
        if (take(in, "Class redistribution :")) PLX_TRY(read_shares(reader));
    }
    return take(in, "Remap function :") ? read_remap(in, reader->set) : PLX_OK;
}

static plx_status read_side(set_reader *reader, plx_snns_pattern *pattern, size_t s) {
    plx_scanner *in = &reader->in;
    plx_snns_set *set = reader->set;
    plx_snns_side *side = &set->sides[s];
    size_t count = side->width;
    if (side->n_dimensions) PLX_TRY(expect(in, "["));
    for (size_t d = 0; d < PLX_SNNS_MOST_DIMENSIONS; d++) {
        size_t extent = 1;
        if (d < side->n_dimensions) PLX_TRY(read_count(in, 1, side->most[d], &extent));
        if (count > SIZE_MAX / extent) return plx_scan_fail(in, "no file holds so large a pattern");
        pattern->extent[s][d] = (uint32_t)extent, count *= extent;
        side->least[d] = set->info.n_stored ? plx_min(side->least[d], extent) : extent;
    }
    if (side->n_dimensions) PLX_TRY(expect(in, "]"));
    pattern->first[s] = set->n_values;
    for (size_t i = 0; i < count; i++) {
        if (set->n_values == reader->capacity.values &&
            !plx_reserve(&set->values, &reader->capacity.values, set->n_values + 1))
            return plx_fail_memory(in->err);
        if (take_value(in, &set->values[set->n_values++])) continue;
        char what[120];
        snprintf(what, sizeof what, "a number, %s %zu of %zu in pattern %zu", plx_snns_sides[s],
                 i + 1, count, set->info.n_stored + 1);
        return plx_expected(in, what, plx_take_until(&(plx_span){in->line.at, in->line.end}, ""));
    }
    return PLX_OK;
}

static plx_status read_pattern(set_reader *reader) {
    plx_snns_set *set = reader->set;
    plx_snns_pattern pattern = {0};
    plx_span word;
    PLX_TRY(read_side(reader, &pattern, PLX_SNNS_INPUT));
    PLX_TRY(read_side(reader, &pattern, PLX_SNNS_OUTPUT));
    if (reader->n_classes) {
        PLX_TRY(read_word(&reader->in, "the pattern's class", &word));
        pattern.class_number = plx_dictionary_add(&set->words, word.at, plx_span_length(word));
        if (set->words.count > reader->n_classes)
            return plx_scan_fail(&reader->in, "\"%.*s\" is one class more than the header's %zu",
                                 PLX_SHOWN(word), reader->n_classes);
    }
    if (pattern.class_number == PLX_NO_WORD ||
        !plx_reserve(&set->patterns, &reader->capacity.patterns, set->info.n_stored + 1))
        return plx_fail_memory(reader->in.err);
    set->patterns[set->info.n_stored++] = pattern;
    return PLX_OK;
}

static int by_bytes(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static plx_status number_classes(set_reader *reader) {
    plx_snns_set *set = reader->set;
    size_t count = set->words.count;
    if (count != reader->n_classes)
        return plx_scan_fail(&reader->in,
                             "the header counts %zu classes, but the patterns have %zu",
                             reader->n_classes, count);
    if (!count) return PLX_OK;
    const char **names = set->class_names = plx_calloc(count, sizeof *names);
    if (!names || !(set->shares = plx_calloc(count, sizeof *set->shares)))
        return plx_fail_memory(reader->in.err);
    memcpy(names, set->words.words, count * sizeof *names);
    qsort(names, count, sizeof *names, by_bytes);
    for (plx_snns_pattern *p = set->patterns; p < set->patterns + set->info.n_stored; p++) {
        const char **found =
            bsearch(&set->words.words[p->class_number], names, count, sizeof *names, by_bytes);
        p->class_number = (uint32_t)(found - names);
        set->shares[p->class_number]++;
    }
    set->info.n_classes = count, set->info.class_names = names, set->info.shares = set->shares;
    plx_error cause;
    if (!reader->shares ||
        plx_snns_set_redistribute(set, true, reader->shares, count, &cause) == PLX_OK)
        return PLX_OK;
    reader->in.line_number = reader->shares_line;
    return plx_scan_fail(&reader->in, "%s", cause.message);
}

static plx_status read_set(set_reader *reader, const plx_snns_set_options *options) {
    plx_scanner *in = &reader->in;
    plx_snns_set *set = reader->set;
    PLX_TRY(plx_snns_set_remap(set, NULL, NULL, 0, in->err));
    bool has_header = take(in, FIRST_LINE);
    if (has_header) {
        PLX_TRY(read_header(reader));
    } else if (options->n_inputs) {
        set->sides[PLX_SNNS_INPUT].width = options->n_inputs;
        set->sides[PLX_SNNS_OUTPUT].width = options->n_outputs;
    } else {
        return plx_scan_fail(in, "the header \"" FIRST_LINE "\" is missing, so only a model can "
                                 "tell inputs from outputs; use the file with its net, or add the "
                                 "header. If it is a table, give --separator");
    }
    do PLX_TRY(read_pattern(reader));
    while (has_header ? set->info.n_stored < reader->n_patterns : plx_more_words(in));
    if (plx_more_words(in))
        return plx_scan_fail(in, "the header counts %zu patterns, but more follows: \"%.*s\"",
                             reader->n_patterns, PLX_SHOWN(in->line));
    for (plx_snns_side *side = set->sides; side < set->sides + PLX_SNNS_N_SIDES; side++)
        for (size_t d = side->n_dimensions; d < PLX_SNNS_MOST_DIMENSIONS; d++)
            side->size[d] = side->step[d] = 1;
    set->info.n_patterns = set->info.n_stored;
    set->info.n_input_dimensions = set->sides[PLX_SNNS_INPUT].n_dimensions;
    set->info.n_output_dimensions = set->sides[PLX_SNNS_OUTPUT].n_dimensions;
    return number_classes(reader);
}

plx_status plx_read_snns_set(plx_snns_set **out, const plx_input *input,
                             const plx_snns_set_options *options, plx_error *err) {
    plx_snns_set *set = plx_calloc(1, sizeof *set);
    set_reader reader = {.in = plx_scanner_start(input, err), .set = set};
    plx_status status = set && (set->path = strdup(input->path)) ? read_set(&reader, options)
                                                                 : plx_fail_memory(err);
    *out = status == PLX_OK ? set : NULL;
    if (status != PLX_OK) plx_snns_set_destroy(set);
    free(reader.shares);
    return status;
}

plx_status plx_snns_set_load(plx_snns_set **out, const char *path,
                             const plx_snns_set_options *given, plx_error *err) {
    plx_snns_set_options options;
    plx_input *input;
    *out = NULL;
    PLX_TRY(plx_options_read(&options, given, err));
    PLX_TRY(plx_input_open(&input, path, err));
    plx_status status = plx_read_snns_set(out, input, &options, err);
    plx_input_close(input);
    return status;
}
