/* Which lines of a text table are rows. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/tables.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ROWS "x,120,3.5\ny,310,4.25\nx,270,1.5\nz,220,2.25\ny,180,3\n"
#define CLEAN "k,a,b|'x',120,3.5|'y',310,4.25|'x',270,1.5|'z',220,2.25|'y',180,3"

static void an_empty_row_among_rows_is_a_row(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"a,b\n1,2\n,\n\n,\n3,4\n,\n,\n", "a,b|1,2|_,_|_,_|3,4"},
        {"a;b\r\n;\r\n1;2\r\n3;4\r\n", "a,b|_,_|1,2|3,4"},
        {"a\tb\n1\t2\n\t\n3\t4\n", "a,b|1,2|_,_|3,4"},
        {"x\n1\n2\n\n\n3\n \n4\n\n\n", "x|1|2|_|_|3|_|4"},
        {"x\r\n1\r\n2\r\n\r\n3\r\n\"\"\r\n", "x|1|2|_|3|_"},
        {"x\n\n1\n\n2\n\n3\n\n", "x|1|2|3"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) assert_table(table_of(cases[i][0]), cases[i][1]);
}

static void totals_units_and_footnotes_are_no_rows(void **state) {
    (void)state;
    const char *texts[] = {
        "k,a,b\n" ROWS ",1100,14.5\n",
        "k,a,b\n" ROWS "Insgesamt,1100,14.5",
        "k,a,b\n" ROWS "All,1100,\n",
        "k,a,b\n" ROWS "Yhteensa,1100,2.9\n",
        "k,a,b\n" ROWS "Total,1101,14.51\n",
        "k,a,b\n" ROWS ",,\nTotal,1100,14.5\n,,\nSource: us,,\nProvisional\n* a, b, c, d\n",
        "k,a,b\n" ROWS "\nSource: office, 2024\n",
        "k,a,b\n" ROWS "All figures are provisional,,\n",
        "k,a,b\n" ROWS "---,---,---\nTotal,1100,14.5\nAverage,220,2.9\n",
        "k,a,b\n" ROWS "(5 rows)\n",
        "k,a,b\n,1000 $,kg\n" ROWS,
        "k,a,b\nWorld,1100,14.5\n" ROWS,
        "k,a,b\nx,120,3.5\ny,310,4.25\nSubtotal,430,7.75\n,,\nx,270,1.5\nz,220,2.25\n"
        "Subtotal,490,3.75\ny,180,3\nSubtotal,180,3\nGrand total,1100,14.5\n",
        "k,a,b\n,kg,m/s\n" ROWS,
        "k,a,b\n-,-,$\n" ROWS,
        "k,a,b\n[name],[years],1\n" ROWS,
        "k,a,b\ntext,metres,seconds\n" ROWS,
    };
    for (size_t i = 0; i < COUNT(texts); i++) {
        plx_data *data = table_of(texts[i]);
        if (!*table_heard) fail_msg("nothing was said of %s", texts[i]);
        assert_table(data, CLEAN);
    }
}

static void rows_that_only_look_like_those_stay(void **state) {
    (void)state;
    const struct {
        const char *text;
        size_t n_rows;
    } cases[] = {
        {"a,b,c\n1000,2000,0.1\n2000,4000,0.2\n3000,6000,0.3\n", 3},
        {"a,b,c\n1000,2000,1\n2000,4000,1\n3000,6000,\n4000,8000,1\n", 4},
        {"n,v\n0,1\n1,1\n2,2\n3,4\n4,8\n5,16\n6,32\n7,64\n8,128\n9,256\n10,512\n11,1024\n", 12},
        {"k,a,b\nx,-,-\n" ROWS, 6},
        {"k,a,b\nw,None,None\n" ROWS, 6},
        {"k,a,b\n" ROWS "x,,\n", 6},
        {"k,a,b\ngood,1,7\naverage,5,2\nbad,4,4\naverage,3,1\n", 4},
        {"k,a,b\n" ROWS "a name of many words,,\nx,1,2\n", 7},
        {"k,a,b\n" ROWS "Total,250,3\n", 6},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        plx_data *data = table_of(cases[i].text);
        assert_int_equal(plx_data_row_count(data), cases[i].n_rows);
        plx_data_destroy(data);
    }
    plx_data *data;
    assert_fails(table_open_text(&data, "k,a,b\n" ROWS "x,12", (plx_data_options){0}),
                 PLX_ERR_FORMAT, ":7: column 3: found 2 cells");
}

static size_t count_rows(const char *text) {
    plx_data *data = table_of(text);
    size_t count = plx_data_row_count(data);
    plx_data_destroy(data);
    return count;
}

/* Small whole numbers meet their sums by chance most often. */
static void random_rows_stay_and_their_total_goes(void **state) {
    (void)state;
    for (uint64_t trial = 0; trial < 2000; trial++) {
        uint64_t seed = trial, limit = (uint64_t[]){2, 5, 100, 100000}[trial % 4], sums[6] = {0};
        size_t width = 2 + table_draw(&seed, 5), n_rows = 1 + table_draw(&seed, 60), size;
        char *text;
        FILE *out = open_memstream(&text, &size);
        for (size_t c = 0; c < width; c++) fprintf(out, "c%zu%c", c, c + 1 < width ? ',' : '\n');
        for (size_t cell = 0; cell < n_rows * width; cell++) {
            uint64_t value = table_draw(&seed, limit);
            sums[cell % width] += value;
            fprintf(out, "%d%c", (int)value, (cell + 1) % width ? ',' : '\n');
        }
        fflush(out);
        assert_int_equal(count_rows(text), n_rows);
        for (size_t c = 0; c < width; c++)
            fprintf(out, "%d%c", (int)sums[c], c + 1 < width ? ',' : '\n');
        fclose(out);
        if (n_rows >= (limit < 100 ? 20 : 8)) assert_int_equal(count_rows(text), n_rows);
        free(text);
    }
}

static plx_status open_under(plx_data **data, const char *top, size_t width, bool has_class) {
    char text[4096];
    uint64_t seed = 1;
    int used = snprintf(text, sizeof text, "%s\n", top);
    for (size_t row = 0; row < 40; row++) {
        for (size_t c = 0; c < width; c++)
            used += sprintf(text + used, "%s%d", c ? "," : "", (int)table_draw(&seed, 100));
        used += sprintf(text + used, "%s\n", !has_class ? "" : row % 2 ? ",a" : ",b");
    }
    return table_open_text(data, text, (plx_data_options){0});
}

static void a_header_of_numbers_is_found_or_asked_about(void **state) {
    (void)state;
    const struct {
        const char *top;
        size_t width;
        bool has_class;
        size_t n_rows; /* 0 for a question */
    } cases[] = {{"2019,2020,2021", 3, false, 40},
                 {"2020,2025", 2, false, 40},
                 {"400.5,410.2,420.1,430.7,species", 4, true, 40},
                 {"10,20,35,40,50,60,75,80,species", 8, true, 40},
                 {"400.5,410.2,420.1,430.7", 4, false, 0},
                 {"10,20,35,40,50,60,75,80", 8, false, 0},
                 {"10,20,35,40,a", 4, true, 41},
                 {"50,20,35,40,rare", 4, true, 41},
                 {"999,20,35", 3, false, 41}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        plx_data *data;
        plx_status status = open_under(&data, cases[i].top, cases[i].width, cases[i].has_class);
        if (!cases[i].n_rows) {
            assert_fails(status, PLX_ERR_FORMAT, "--header yes or --header no");
            continue;
        }
        assert_ok(status);
        assert_int_equal(plx_data_row_count(data), cases[i].n_rows);
        plx_data_destroy(data);
    }
}

static void a_cell_may_start_with_a_quote(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"t\tn\nv\t1\n\"Big\" v\t2\n\"open\t3\n\"w\"\t4\n",
         "t,n|'v',1|'\"Big\" v',2|'\"open',3|'w',4"},
        {"t;u;n\nv;x;1\n\"Big\" v;\"x\";2\n", "t,u,n|'v','x',1|'\"Big\" v','x',2"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) assert_table(table_of(cases[i][0]), cases[i][1]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_row_among_rows_is_a_row),
        cmocka_unit_test(totals_units_and_footnotes_are_no_rows),
        cmocka_unit_test(rows_that_only_look_like_those_stay),
        cmocka_unit_test(random_rows_stay_and_their_total_goes),
        cmocka_unit_test(a_header_of_numbers_is_found_or_asked_about),
        cmocka_unit_test(a_cell_may_start_with_a_quote),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
