/* Seeded random tables, dressed up as people save them, and then damaged. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/tables.h"

typedef struct dress {
    const char *separator, *line_end, *padding;
    bool has_blanks, has_commas, quotes_all, has_header, has_title, has_missing;
} dress;

static dress draw_dress(uint64_t *seed) {
    const char *separators[] = {",", ";", "\t", "|", " ", "   "}, *ends[] = {"\n", "\r\n", "\r"};
    dress d = {.separator = separators[table_draw(seed, 6)]};
    d.line_end = ends[table_draw(seed, 3)];
    d.padding = table_draw(seed, 4) ? "" : " ";
    d.has_blanks = *d.separator == ' ';
    d.has_commas = !table_draw(seed, 3);
    d.quotes_all = !table_draw(seed, 4);
    d.has_header = table_draw(seed, 4);
    d.has_title = d.has_header && !table_draw(seed, 3);
    d.has_missing = !table_draw(seed, 3);
    return d;
}

static void put_cell(FILE *out, const dress *d, size_t column, const char *text) {
    bool is_quoted = d->quotes_all || strchr(text, *d->separator) || strchr(text, '"');
    fprintf(out, "%s%s%s", column ? d->separator : "", d->padding, is_quoted ? "\"" : "");
    for (; *text; text++) fprintf(out, *text == '"' ? "\"\"" : "%c", *text);
    fprintf(out, "%s%s", is_quoted ? "\"" : "", d->padding);
}

/* Writes one cell to the file, and what table_show should make of it to `want`. */
static void draw_cell(uint64_t *seed, const dress *d, size_t column, bool is_text, bool may_lack,
                      FILE *out, FILE *want) {
    const char *words[] = {"red", "New York", "Köln", "a, b", "5\" pipe", "x;y"};
    const char *gaps[] = {"NA", "?", "NaN", ""};
    char text[32];
    if (may_lack && !table_draw(seed, 8)) {
        put_cell(out, d, column, gaps[table_draw(seed, d->has_blanks ? 3 : 4)]);
        fputc('_', want);
    } else if (is_text) {
        const char *word = words[table_draw(seed, 6)];
        put_cell(out, d, column, word);
        fprintf(want, "'%s'", word);
    } else {
        snprintf(text, sizeof text, "%.15g", ((double)table_draw(seed, 200000) - 50000) / 100);
        fputs(text, want);
        char *point = strchr(text, '.');
        if (point && d->has_commas) *point = ',';
        put_cell(out, d, column, text);
    }
}

static void draw_table(uint64_t seed, char **text, char **shown) {
    size_t size, shown_size;
    FILE *out = open_memstream(text, &size), *want = open_memstream(shown, &shown_size);
    dress d = draw_dress(&seed);
    size_t width = 2 + table_draw(&seed, 5), n_rows = 4 + table_draw(&seed, seed % 8 ? 12 : 400);
    uint64_t text_columns = table_draw(&seed, 64) & table_draw(&seed, 32) << 1;
    if (!table_draw(&seed, 4)) fputs("\xef\xbb\xbf", out);
    if (d.has_title) fprintf(out, "Measurements of May, week 2%s%s", d.line_end, d.line_end);
    for (size_t c = 0; c < width; c++) {
        char name[32];
        snprintf(name, sizeof name, d.has_header ? "size %c" : "column%c", '1' + (int)c);
        fprintf(want, "%s%s", c ? "," : "", name);
        if (d.has_header) put_cell(out, &d, c, name);
    }
    for (size_t row = 0; row < n_rows; row++) {
        if (row || d.has_header) fputs(d.line_end, out);
        if (d.has_missing && !table_draw(&seed, 4)) fputs(d.line_end, out);
        for (size_t c = 0; c < width; c++) {
            fputc(c ? ',' : '|', want);
            draw_cell(&seed, &d, c, text_columns >> c & 1, c && row != 1, out, want);
        }
    }
    if (table_draw(&seed, 2)) fputs(d.line_end, out);
    fclose(out);
    fclose(want);
}

static void dressed_tables_give_the_clean_result(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 3000; seed++) {
        char *text, *want;
        draw_table(seed, &text, &want);
        plx_data *data = table_of(text);
        char *got = table_show(data);
        if (strcmp(got, want) != 0)
            fail_msg("seed %d:\n%.300s\ngives %.300s", (int)seed, text, got);
        plx_data_destroy(data);
        free(got), free(text), free(want);
    }
}

static void damaged_tables_open_or_name_their_file(void **state) {
    (void)state;
    size_t n_refused = 0, n_tables = 3000;
    for (uint64_t i = 0, seed = 9; i < n_tables; i++) {
        char *text, *want;
        draw_table(i, &text, &want);
        size_t size = 1 + table_draw(&seed, strnlen(text, 300));
        for (size_t n = table_draw(&seed, 8); n--;)
            text[table_draw(&seed, size)] = "\",;\t \n\r#.-e\xff"[table_draw(&seed, 12)];
        plx_data *data;
        if (table_open_bytes(&data, text, size,
                             (plx_data_options){.header = (plx_header)(i % 3)}) == PLX_OK) {
            assert_true(plx_data_row_count(data) > 0);
            free(table_show(data));
        } else {
            assert_fails(err.status, PLX_ERR_FORMAT, "plexa-table-");
            n_refused++;
        }
        plx_data_destroy(data);
        free(text), free(want);
    }
    assert_in_range(n_refused, 1, n_tables - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dressed_tables_give_the_clean_result),
        cmocka_unit_test(damaged_tables_open_or_name_their_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
