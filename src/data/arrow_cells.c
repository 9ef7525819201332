/* Arrow's types, and the cells of one array. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "data/arrow.h"

enum { DAY = 86400, LONGEST_SPELLING = 40, INLINED_TEXT = 12 };

static bool parse_decimal(const char *text, plx_arrow_type *type) {
    char *end;
    strtol(text, &end, 10);
    if (*end != ',') return false;
    long scale = strtol(end + 1, &end, 10), bits = *end == ',' ? strtol(end + 1, &end, 10) : 128;
    *type = (plx_arrow_type){
        .kind = PLX_ARROW_DECIMAL, .scale = (int)scale, .n_bytes = (size_t)bits / 8};
    return !*end && labs(scale) < 300 && (bits == 32 || bits == 64 || bits == 128 || bits == 256);
}

/* td is a date, tt a time of day, ts a timestamp and tD a duration. The unit follows. */
static bool parse_time(const char *format, plx_arrow_type *type) {
    static const char units[] = "smun";
    static const int64_t ticks[] = {1, 1000, 1000000, 1000000000};
    *type = (plx_arrow_type){.kind = PLX_ARROW_TIMESTAMP, .cell = PLX_I32};
    if (strcmp(format, "tdD") == 0) return true;
    const char *unit = format[1] && format[2] ? strchr(units, format[2]) : NULL;
    if (!unit || !strchr("dtsD", format[1])) return false;
    type->ticks = ticks[unit - units];
    if (format[1] != 't' || type->ticks > 1000) type->cell = PLX_I64;
    if (format[1] == 't') type->kind = PLX_ARROW_TIME_OF_DAY;
    type->is_utc = format[1] == 's' && format[3] == ':' && format[4];
    if (format[1] == 'D') type->kind = PLX_ARROW_NUMBER;
    return true;
}

bool plx_arrow_parse_format(const char *format, plx_arrow_type *type) {
    static const char numbers[] = "CcSsIiLlefg"; /* in the order of plx_cell_type */
    static const struct {
        const char *format;
        plx_arrow_kind kind;
        plx_cell_type offsets;
    } others[] = {{"n", PLX_ARROW_NULL, 0},       {"b", PLX_ARROW_BOOLEAN, 0},
                  {"u", PLX_ARROW_TEXT, PLX_I32}, {"U", PLX_ARROW_TEXT, PLX_I64},
                  {"z", PLX_ARROW_TEXT, PLX_I32}, {"Z", PLX_ARROW_TEXT, PLX_I64},
                  {"vu", PLX_ARROW_TEXT_VIEW, 0}, {"vz", PLX_ARROW_TEXT_VIEW, 0}};
    if (format[0] == 't') return parse_time(format, type);
    if (format[0] == 'd' && format[1] == ':') return parse_decimal(format + 2, type);
    const char *number = strlen(format) == 1 ? strchr(numbers, *format) : NULL;
    if (number)
        *type =
            (plx_arrow_type){.kind = PLX_ARROW_NUMBER, .cell = (plx_cell_type)(number - numbers)};
    for (size_t i = 0; i < PLX_COUNT_OF(others); i++)
        if (strcmp(format, others[i].format) == 0) {
            *type = (plx_arrow_type){.kind = others[i].kind, .cell = others[i].offsets};
            return true;
        }
    return number;
}

/* Arrow only recommends that buffers be aligned. */
static int64_t integer_at(const void *buffer, plx_cell_type type, size_t index) {
    int32_t narrow;
    int64_t wide;
    if (type == PLX_I32) {
        memcpy(&narrow, (const char *)buffer + index * sizeof narrow, sizeof narrow);
        return narrow;
    }
    memcpy(&wide, (const char *)buffer + index * sizeof wide, sizeof wide);
    return wide;
}

bool plx_arrow_has_long_codes(const plx_arrow_type *type, const struct ArrowArray *array) {
    if (type->kind != PLX_ARROW_NUMBER || type->ticks) return false;
    if (type->cell != PLX_I64 && type->cell != PLX_U64) return false;
    for (size_t i = 0; i < (size_t)array->length; i++) {
        int64_t value = integer_at(array->buffers[1], PLX_I64, (size_t)array->offset + i);
        bool is_long = value >= INT64_C(1) << 53 || (value < 0 && type->cell == PLX_U64);
        if (is_long && !plx_arrow_is_null(array, i)) return true;
    }
    return false;
}

/* Two's complement, in words of 32 bits in the machine's order. */
static double decimal_at(const plx_arrow_type *type, const char *buffer, size_t index) {
    size_t n_words = type->n_bytes / 4;
    long double value = 0;
    for (size_t w = 0; w < n_words; w++) {
        size_t place = PLX_BIG_ENDIAN ? w : n_words - 1 - w;
        int64_t word = integer_at(buffer + index * type->n_bytes, PLX_I32, place);
        value = value * 0x1p32L + (long double)(w ? (uint32_t)word : word);
    }
    double power = pow(10, abs(type->scale));
    return type->scale < 0 ? (double)value * power : (double)value / power;
}

static char *put_digits(char *at, int64_t value, int count, char after) {
    for (int i = count; i--; value /= 10) at[i] = (char)('0' + value % 10);
    at[count] = after;
    return at + count + 1;
}

/* As ISO 8601, without the parts at its end that are 0. Gives the length, or 0 if it has none. */
static size_t spell_time(const plx_arrow_type *type, int64_t value, char *text) {
    int64_t ticks = type->ticks ? type->ticks : 1, fraction = value % ticks;
    time_t seconds = (type->ticks ? value / ticks : value * DAY) - (fraction < 0);
    if (fraction < 0) fraction += ticks;
    struct tm time;
    if (!gmtime_r(&seconds, &time) || time.tm_year < -1900 || time.tm_year > 9999 - 1900) return 0;
    char *at = text;
    if (type->kind == PLX_ARROW_TIMESTAMP) {
        at = put_digits(at, time.tm_year + 1900, 4, '-');
        at = put_digits(at, time.tm_mon + 1, 2, '-');
        at = put_digits(at, time.tm_mday, 2, ' ');
    }
    if (at == text || seconds % DAY || fraction || type->is_utc) {
        at = put_digits(at, time.tm_hour, 2, ':');
        at = put_digits(at, time.tm_min, 2, ':');
        at = put_digits(at, time.tm_sec, 2, '.');
    }
    if (fraction) at = put_digits(at, fraction * (1000000000 / ticks), 9, 0);
    while (fraction && at[-2] == '0') at--;
    if (type->is_utc) at++ [-1] = 'Z';
    return (size_t)(at - 1 - text);
}

/* The cell's text, which lies in the array or in `room`. */
static const char *spell(const plx_arrow_type *type, const struct ArrowArray *array, size_t index,
                         char *room, size_t *length) {
    const char *values = array->buffers[1];
    if (type->kind == PLX_ARROW_BOOLEAN) {
        const char *word = (uint8_t)values[index / 8] >> index % 8 & 1 ? "True" : "False";
        *length = strlen(word);
        return word;
    }
    if (type->kind == PLX_ARROW_TEXT_VIEW) { /* length, prefix, buffer, offset */
        const char *view = values + 16 * index;
        *length = (size_t)integer_at(view, PLX_I32, 0);
        if (*length <= INLINED_TEXT) return view + 4;
        const char *buffer = array->buffers[2 + integer_at(view, PLX_I32, 2)];
        return buffer + integer_at(view, PLX_I32, 3);
    }
    int64_t value = integer_at(values, type->cell, index);
    if (type->kind == PLX_ARROW_TEXT) {
        *length = (size_t)(integer_at(values, type->cell, index + 1) - value);
        return *length ? (const char *)array->buffers[2] + value : "";
    }
    if (type->kind != PLX_ARROW_LONG_CODE)
        *length = spell_time(type, value, room);
    else if (type->cell == PLX_U64)
        *length = (size_t)snprintf(room, LONGEST_SPELLING, "%" PRIu64, (uint64_t)value);
    else
        *length = (size_t)snprintf(room, LONGEST_SPELLING, "%" PRId64, value);
    return *length ? room : NULL;
}

static plx_arrow_fault add_word(plx_dictionary **words, const char *text, size_t length,
                                double *cell) {
    if (memchr(text, 0, length)) return PLX_ARROW_NOT_TEXT;
    if (!*words && !(*words = plx_calloc(1, sizeof **words))) return PLX_ARROW_NO_MEMORY;
    size_t n_known = (*words)->count;
    uint32_t number = plx_dictionary_add(*words, text, length);
    if (number == PLX_NO_WORD) return PLX_ARROW_NO_MEMORY;
    *cell = number;
    return number < n_known || plx_is_utf8((*words)->words[number]) ? PLX_ARROW_FINE
                                                                    : PLX_ARROW_NOT_TEXT;
}

static void read_numbers(const plx_arrow_type *type, const struct ArrowArray *array, size_t first,
                         size_t count, double *cells) {
    plx_matrix row = {.cells = array->buffers[1], .type = type->cell};
    plx_matrix_read(&row, 0, (size_t)array->offset + first, count, cells);
    for (size_t i = 0; type->ticks && i < count; i++) cells[i] /= (double)type->ticks;
    for (size_t i = 0; array->null_count && i < count; i++)
        if (plx_arrow_is_null(array, first + i)) cells[i] = NAN;
}

plx_arrow_fault plx_arrow_read(const plx_arrow_type *type, const struct ArrowArray *array,
                               size_t first, size_t count, plx_dictionary **words, double *cells) {
    if (type->kind == PLX_ARROW_NUMBER) {
        read_numbers(type, array, first, count, cells);
        return PLX_ARROW_FINE;
    }
    for (size_t i = 0; i < count; i++) {
        size_t index = (size_t)array->offset + first + i, length;
        char room[LONGEST_SPELLING];
        cells[i] = NAN;
        if (type->kind == PLX_ARROW_NULL || plx_arrow_is_null(array, first + i)) continue;
        if (type->kind == PLX_ARROW_DECIMAL) {
            cells[i] = decimal_at(type, array->buffers[1], index);
            continue;
        }
        const char *text = spell(type, array, index, room, &length);
        if (!text) return PLX_ARROW_BAD_TIME;
        plx_arrow_fault fault = length ? add_word(words, text, length, &cells[i]) : PLX_ARROW_FINE;
        if (fault) return fault;
    }
    return PLX_ARROW_FINE;
}
