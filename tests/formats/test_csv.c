#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/tables.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CLEAN "a,b,kind|1.5,2,'x'|-3,4.25,'y'|5,6,'x'"

static void ordinary_files_give_the_clean_table(void **state) {
    (void)state;
    const char *texts[] = {
        "a,b,kind\n1.5,2,x\n-3,4.25,y\n5,6,x\n",
        "\xef\xbb\xbf\"a\",b,kind\r\n1.5,2,x\r\n-3,4.25,y\r\n5,6,x",
        "a,b,kind\r1.5,2,x\r-3,4.25,y\r5,6,x\r",
        "a;b;kind\n1,5;2;x\n-3;4,25;y\n5;6;x\n",
        "sep=;\na;b;kind\n1.5;2;x\n-3;4.25;y\n5;6;x\n",
        "a,b,kind\n\"1,5\",2,x\n-3,\"4,25\",y\n5,6,x\n",
        "a|b|kind\n1.5|2|x\n-3|4.25|y\n5|6|x\n",
        "  a    b kind\n1.5\t2    x\n -3 4.25  \"y\"\n  5    6    x \n",
        "a b kind\n1,5 2 x\n-3 4,25 y\n5 6 x\n",
        "a\t\tb\tkind\n1.5\t2\t\t\tx\n-3\t4.25\ty\n5\t\t6\tx\n",
        "a , b, kind\n 1.5, 2, x\n-3 , 4.25 , \"y\" \n5,\u00a06,x\u00a0\n",
        "\n\na,b,kind\n\n1.5,2,x\n  \n-3,4.25,y\n5,6,x\n,,\n\n\n",
        "Results, 2024\n\"Raw\" data\n\na,b,kind\n1.5,2,x\n-3,4.25,y\n5,6,x\n",
        "Results,,\nDate:,today,\na,b,kind\n1.5,2,x\n-3,4.25,y\n5,6,x\n",
        "Some, three, words\n\na,b,kind\n1.5,2,x\n-3,4.25,y\n5,6,x\n",
        "2024\na,b,kind\n1.5,2,x\n-3,4.25,y\n5,6,x\n",
        "a,b,kind\n1.5,2,x,\n-3,4.25,y,\n5,6,x,\n",
        "a,b,kind,,\n1.5,2,x,,\n-3,4.25,y,,\n5,6,x,,\n",
        "# made by a script\n# a,b,kind\n1.5,2,x\n# a pause\n-3,4.25,y\n5,6,x\n",
        "# a b kind\n1.5 2 x\n-3 4.25 y\n5 6 x\n",
        "a,b,kind\n1.5,2,x\n-3,4.25,y\n5,6,x\nTotal,12.25,\n",
    };
    for (size_t i = 0; i < COUNT(texts); i++) assert_table(table_of(texts[i]), CLEAN);
}

static void layouts_are_told_apart(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"1,2\n3,4\n", "column1,column2|1,2|3,4"},
        {"1,2,3", "column1,column2,column3|1,2,3"},
        {"5.1,3.5,setosa\n", "column1,column2,column3|5.1,3.5,'setosa'"},
        {"1,5;2,5\n3,5;4,5\n", "column1,column2|1.5,2.5|3.5,4.5"},
        {"1,5 2,5\n3,5 4,5\n", "column1,column2|1.5,2.5|3.5,4.5"},
        {"1, 5, 2\n3, 5, 4\n", "column1,column2,column3|1,5,2|3,5,4"},
        {"x\n1\n2\n", "x|1|2"},
        {"kind\nAnkle boot\nBlue shirt\n", "kind|'Ankle boot'|'Blue shirt'"},
        {"red,big\nred,small\nblue,big\n",
         "column1,column2|'red','big'|'red','small'|'blue','big'"},
        {"hue,size\nred,big\nred,small\n", "hue,size|'red','big'|'red','small'"},
        {"0,1,2\n.5,.5,.25\n1.5,.5,.75\n", "0,1,2|0.5,0.5,0.25|1.5,0.5,0.75"},
        {"0,1,2,y\n5,3,9,1\n2,2,8,0\n", "0,1,2,y|5,3,9,1|2,2,8,0"},
        {",v\n0,1.5\n1,2.5\n", "column1,v|0,1.5|1,2.5"},
        {"\"a\" \"b\"\n\"1\" 5 6\n\"2\" 7 8\n", "column1,a,b|1,5,6|2,7,8"},
        {"a,b\n1,\n", "a,b|1,_"},
        {"a,b\n?,NA\nNaN,\n1,x\n", "a,b|_,_|_,_|1,'x'"},
        {"a,b\n1.5,+\n-,-\n(2),-\n\u2013,+\n3,-\n", "a,b|1.5,'+'|_,'-'|-2,'-'|_,'+'|3,'-'"},
        {"a,b\n1,1\n2,-\n3,-\n4,-\n", "a,b|1,1|2,_|3,_|4,_"},
        {"a,a,A\n1,2,3\n", "a,a.2,A|1,2,3"},
        {"n,t\n1,\"x, \"\"y\"\"\r\nz\"\r\n2,5\" pipe\n", "n,t|1,'x, \"y\"\nz'|2,'5\" pipe'"},
        {"n,t\n1,a;b\n2,c;d\n", "n,t|1,'a;b'|2,'c;d'"},
        {"a,b\n\"1,234\",0.5\n", "a,b|1234,0.5"},
        {"a;b\n1.234;0,5\n", "a,b|1234,0.5"},
        {"#ff0000,1\n#00ff00,2\n", "column1,column2|'#ff0000',1|'#00ff00',2"},
        {"doors,y\n2,1\n04,1\nmore,0\n", "doors,y|'2',1|'04',1|'more',0"},
        {"k,v\nb,1\nc,2\ntotal,9\n", "k,v|'b',1|'c',2|'total',9"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) assert_table(table_of(cases[i][0]), cases[i][1]);
}

static void bad_files_get_their_place_and_cause(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"", "is empty"},
        {" \n\n", "has no rows"},
        {"a,b\n", "header and no rows"},
        {"# a\n#b c d\n# e f", "header and no rows"},
        {"a,b,c\n1,2,3\n4,5\n7,8,9\n", ":3: column 3: found 2 cells, expected 3"},
        {"a,b\n1,2\n\n3,4,5\n6,7\n", ":4: column 3: found 3 cells, expected 2"},
        {"1,2\n3,4,5\n6,7,8\n", ":1: column 3: found 2 cells, expected 3"},
        {"a,b\n1.5,2,3\n4.5,5,6\n", ":1: column 3: found 2 cells, expected 3"},
        {"a,b\n1,\"x\ny\"\n2,z\n3\n", ":5: column 2: found 1 cell"},
        {"a,b\n1,x\n2,\"y\n3,z\n", ":3: column 2: the quote is never closed"},
        {"a,b\n1,x\n2,\"y\n3,\"z\"\n4,w\n", ":3: column 2: the quote is never closed"},
        {"a,b\n1,x\n2,\"y\"z\n3,z\n", ":3: column 2: found a quote inside a cell"},
        {"1.5,oops,3\n4,5,6\n7,8,9\n", ":1: column 2: found \"oops\", expected a number"},
        {"a,b\n\"1,234\",1\n", ":2: column 1: the comma in \"1,234\" may mark"},
        {"price\n1,5\n2,5\n", "say --decimal , or --separator ,"},
        {"a,b\n1,K\xf6ln\n", ":2: column 2: the text is not UTF-8"},
        {"a,gr\xf6ss\n1,2\n", "column 2 is not UTF-8"},
        {"PK\3\4rest", "zip archive"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        plx_data *data;
        assert_fails(table_open_text(&data, cases[i][0], (plx_data_options){0}), PLX_ERR_FORMAT,
                     cases[i][1]);
    }
}

static void options_settle_what_is_ambiguous(void **state) {
    (void)state;
    const struct {
        const char *text;
        plx_data_options options;
        const char *want;
    } cases[] = {
        {"price\n1,5\n2,5\n", {.decimal = ','}, "price|1.5|2.5"},
        {"price\n1,5\n2,5\n", {.separator = ','}, "column1,column2|1,5|2,5"},
        {"a,b\n\"1,234\",1\n", {.decimal = '.'}, "a,b|1234,1"},
        {"a,b\n\"1,234\",1\n", {.decimal = ','}, "a,b|1.234,1"},
        {"7,9\n1,2\n", {.header = PLX_HEADER_PRESENT}, "7,9|1,2"},
        {"x,y\nu,v\n", {.header = PLX_HEADER_ABSENT}, "column1,column2|'x','y'|'u','v'"},
        {"a:b\n1:2\n", {.separator = ':'}, "a,b|1,2"},
        {"zip,b\n007,2\n", {.categorical = "ZIP"}, "zip,b|'007',2"},
        {"a,b\n1,K\xf6ln\n", {.encoding = "windows-1252"}, "a,b|1,'Köln'"},
    };
    plx_data *data;
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_ok(table_open_text(&data, cases[i].text, cases[i].options));
        assert_table(data, cases[i].want);
    }
    const char wide[] = {'\xff', '\xfe', 'a', 0, '\n', 0, '1', 0};
    assert_fails(table_open_bytes(&data, wide, sizeof wide, (plx_data_options){0}), PLX_ERR_FORMAT,
                 "--encoding");
    assert_ok(table_open_bytes(&data, wide, sizeof wide, (plx_data_options){.encoding = "UTF-16"}));
    assert_table(data, "a|1");
    assert_fails(table_open_text(&data, "1", (plx_data_options){.encoding = "klingon"}),
                 PLX_ERR_ARGUMENT, "unknown encoding");
    assert_fails(table_open_text(&data, "a\n\xf6", (plx_data_options){.encoding = "ASCII"}),
                 PLX_ERR_FORMAT, ":2: byte 3 is not ASCII");
    assert_fails(table_open_text(&data, "a\n1", (plx_data_options){.categorical = "b"}),
                 PLX_ERR_ARGUMENT, "no column \"b\"");
}

static void whatever_is_passed_over_or_guessed_is_told(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"A title\n1;2\n3;4\n5;6\n", ":1: skipped 1 title line"},
        {"k,v\nb,1\nc,2\nTotal,3\n", ":4: left out a row of totals"},
        {"a,b\n1,2\nx,3\n4,5\n", ":3: column 1 (\"a\"): \"x\" is not a number"},
        {"a;b\n1.234;2\n", "took the mark in \"1.234\" for decimals"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        plx_data_destroy(table_of(cases[i][0]));
        assert_table_heard(cases[i][1]);
    }
}

static void late_rows_count_as_early_ones_do(void **state) {
    (void)state;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fputs("a;b\n", out);
    for (int row = 0; row < 5000; row++) fprintf(out, "%d;0%d\n", row, row % 3);
    fputs("2,5;word\n", out);
    fclose(out);
    plx_data *data = table_of(text);
    assert_near(plx_data_number(data, 5000, 0), 2.5, 0);
    assert_string_equal(plx_data_text(data, 4, 1), "01");
    assert_int_equal(plx_data_column(data, 1)->n_distinct, 4);
    assert_null(plx_data_text(data, 5001, 1));
    plx_data_destroy(data);
    free(text);
}

static void a_line_past_the_column_limit_is_refused(void **state) {
    (void)state;
    size_t size = 2 * (size_t)4000001;
    char *text = test_malloc(size);
    for (size_t i = 0; i < size; i++) text[i] = i % 2 ? ',' : '1';
    plx_data *data;
    assert_fails(table_open_bytes(&data, text, size, (plx_data_options){0}), PLX_ERR_LIMIT,
                 "more than 4000000 columns");
    test_free(text);
}

static void a_german_locale_changes_nothing(void **state) {
    (void)state;
    if (!setlocale(LC_ALL, "de_DE.UTF-8")) {
        print_message("the locale de_DE.UTF-8 is not installed\n");
        skip();
    }
    assert_string_equal(localeconv()->decimal_point, ",");
    assert_table(table_of("a,b\n1.5,2.5e-100\n0.1234567890123456789012345,\"1,234.5\"\n"),
                 "a,b|1.5,2.5e-100|0.123456789012346,1234.5");
    assert_table(table_of("a;b;kind\n1,5;2;x\n-3;4,25;y\n5;6;x\n"), CLEAN);
    setlocale(LC_ALL, "C");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_files_give_the_clean_table),
        cmocka_unit_test(layouts_are_told_apart),
        cmocka_unit_test(bad_files_get_their_place_and_cause),
        cmocka_unit_test(options_settle_what_is_ambiguous),
        cmocka_unit_test(whatever_is_passed_over_or_guessed_is_told),
        cmocka_unit_test(late_rows_count_as_early_ones_do),
        cmocka_unit_test(a_line_past_the_column_limit_is_refused),
        cmocka_unit_test(a_german_locale_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
