/* Where a table's bytes come from: files, gzip, pipes, and a second file of labels. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "formats/input.h"
#include "support/tables.h"

static void plain_and_gzipped_files_give_the_same_bytes(void **state) {
    (void)state;
    static char bytes[700000];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = (char)table_draw(&seed, 16);
    for (int gzipped = 0; gzipped < 2; gzipped++) {
        table_file file = table_file_write(bytes, sizeof bytes, gzipped);
        plx_input *input;
        assert_ok(plx_input_open(&input, file.path, &err));
        assert_int_equal(input->is_mapped, !gzipped);
        assert_int_equal(input->size, sizeof bytes);
        assert_memory_equal(input->bytes, bytes, sizeof bytes);
        plx_input_close(input);
        unlink(file.path);
    }
}

static size_t gzip_text(const char *text, char *packed, size_t room) {
    table_file file = table_file_write(text, strlen(text), true);
    FILE *stream = fopen(file.path, "rb");
    assert_non_null(stream);
    size_t size = fread(packed, 1, room, stream);
    fclose(stream);
    unlink(file.path);
    return size;
}

static void damaged_gzip_never_loads(void **state) {
    (void)state;
    char packed[256];
    size_t size = gzip_text("a,b\n1,2\n3,4\n5,6\n", packed, sizeof packed);
    plx_data *data;
    plx_data_options options = {0};
    for (size_t cut = 2; cut < size; cut++)
        assert_fails(table_open_bytes(&data, packed, cut, options), PLX_ERR_FORMAT, "cut short");
    packed[size - 6] ^= 1;
    assert_fails(table_open_bytes(&data, packed, size, options), PLX_ERR_FORMAT, "damaged");
}

static void a_later_gzip_member_must_be_whole_too(void **state) {
    (void)state;
    char packed[256] = {0};
    size_t first = gzip_text("a,b\n1,2\n", packed, sizeof packed);
    size_t size = first + gzip_text("3,4\n", packed + first, sizeof packed - first);
    plx_data *data;
    plx_data_options options = {0};
    assert_ok(table_open_bytes(&data, packed, size + 50, options));
    assert_table(data, "a,b|1,2|3,4");
    for (size_t cut = first + 1; cut < size; cut++)
        assert_fails(table_open_bytes(&data, packed, cut, options), PLX_ERR_FORMAT, "cut short");
    for (size_t at = first; at < first + 3; at++) {
        char sound = packed[at];
        for (packed[at] = 0; packed[at] < 2; packed[at]++)
            assert_fails(table_open_bytes(&data, packed, size, options), PLX_ERR_FORMAT, "damaged");
        packed[at] = sound;
    }
}

static void the_last_letter_is_decoded(void **state) {
    (void)state;
    plx_data *data;
    assert_ok(table_open_text(&data, "n,t\n1,\xe0\xe1", (plx_data_options){.encoding = "CP1255"}));
    assert_table(data, "n,t|1,'\u05d0\u05d1'");
    assert_ok(table_open_text(&data, "n,t\n1,Hue", (plx_data_options){.encoding = "CP1258"}));
    assert_table(data, "n,t|1,'Hue'");
}

static void standard_input_may_be_a_pipe_of_gzip_members(void **state) {
    (void)state;
    char packed[256];
    size_t size = gzip_text("a,b\n1,2\n", packed, sizeof packed);
    size += gzip_text("3,4\n", packed + size, sizeof packed - size);
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], packed, size), size);
    close(ends[1]);
    assert_int_equal(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
    plx_data *data;
    assert_ok(plx_data_open(&data, "-", NULL, &err));
    assert_table(data, "a,b|1,2|3,4");
}

static void what_cannot_be_read_is_named(void **state) {
    (void)state;
    plx_data *data;
    assert_fails(plx_data_open(&data, TESTS_DIR "/absent.csv", NULL, &err), PLX_ERR_IO,
                 "absent.csv: No such file");
    assert_fails(plx_data_open(&data, TESTS_DIR, NULL, &err), PLX_ERR_IO, "Is a directory");
    assert_null(data);
}

static plx_status open_labelled(plx_data **data, const char *labels, size_t size) {
    table_file file = table_file_write(labels, size, true);
    plx_status status = table_open_text(data, "x\n7\n8\n", (plx_data_options){.labels = file.path});
    unlink(file.path);
    return status;
}

static void a_labels_file_adds_targets(void **state) {
    (void)state;
    const char *cases[][2] = {
        {"1\n0\n", "x,label|7,1|8,0"},
        {"digit\n1\n0\n", "x,digit|7,1|8,0"},
        {"cat\ndog\n", "x,label|7,'cat'|8,'dog'"},
        {"pet\ncat\ndog\n", "x,pet|7,'cat'|8,'dog'"},
        {"class 1\nclass 2\n", "x,label|7,'class 1'|8,'class 2'"},
        {"1 2\n3 4\n", "x,label1,label2|7,1,2|8,3,4"},
    };
    plx_data *data;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_ok(open_labelled(&data, cases[i][0], strlen(cases[i][0])));
        assert_false(plx_data_column(data, 0)->is_target);
        assert_true(plx_data_column(data, 1)->is_target);
        assert_table(data, cases[i][1]);
    }
    assert_ok(open_labelled(&data, "\0\0\x08\1\0\0\0\2\5\6", 10));
    assert_table(data, "x,label|7,5|8,6");
    assert_fails(open_labelled(&data, "1\n2\n3\n", 6), PLX_ERR_DATA, "has 3 labels, but");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_and_gzipped_files_give_the_same_bytes),
        cmocka_unit_test(damaged_gzip_never_loads),
        cmocka_unit_test(a_later_gzip_member_must_be_whole_too),
        cmocka_unit_test(the_last_letter_is_decoded),
        cmocka_unit_test(standard_input_may_be_a_pipe_of_gzip_members),
        cmocka_unit_test(what_cannot_be_read_is_named),
        cmocka_unit_test(a_labels_file_adds_targets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
