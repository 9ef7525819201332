#include "support/models.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "math/philox.h"

static char folder[] = "plexa-models-XXXXXX";

int enter_model_folder(void **state) {
    (void)state;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *walk) {
    (void)file, (void)type, (void)walk;
    return remove(path);
}

int leave_model_folder(void **state) {
    (void)state;
    return chdir("..") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

file_bytes slurp_file(const char *path) {
    FILE *stream = fopen(path, "rb");
    assert_non_null(stream);
    assert_int_equal(fseek(stream, 0, SEEK_END), 0);
    file_bytes file = {.size = (size_t)ftell(stream)};
    assert_int_equal(fseek(stream, 0, SEEK_SET), 0);
    file.at = calloc(file.size + 1, 1);
    assert_int_equal(fread(file.at, 1, file.size, stream), file.size);
    fclose(stream);
    return file;
}

/* A new file each time: some file systems sync one that is truncated and rewritten. */
void spill_file(const char *path, const void *bytes, size_t size) {
    unlink(path);
    FILE *stream = fopen(path, "wb");
    assert_non_null(stream);
    assert_int_equal(fwrite(bytes, 1, size, stream), size);
    assert_int_equal(fclose(stream), 0);
}

bool files_are_equal(const char *a, const char *b) {
    file_bytes first = slurp_file(a), second = slurp_file(b);
    bool equal = first.size == second.size && memcmp(first.at, second.at, first.size) == 0;
    free(first.at);
    free(second.at);
    return equal;
}

plx_data *table_from_text(const char *text) {
    plx_data *data;
    spill_file("table.csv", text, strlen(text));
    assert_ok(plx_data_open(&data, "table.csv", NULL, &err));
    return data;
}

plx_data *sample_table(size_t n_rows, uint64_t seed) {
    static const char *const colours[] = {"red", "green", "blue"};
    plx_random random = plx_random_start(seed, PLX_DRAW_CHECKS, 0);
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    fputs("x,y,colour,side,sum\n", stream);
    for (size_t i = 0; i < n_rows; i++) {
        double x = plx_random_signed(&random), y = plx_random_signed(&random);
        fprintf(stream, "%.6f,%.6f,%s,%s,%.4f\n", x, y,
                i % 11 == 10 ? "" : colours[plx_random_below(&random, 3)],
                x + y < 0 ? "left" : "right", 1000 + 50 * (x + 2 * y));
    }
    fclose(stream);
    plx_data *data = table_from_text(text);
    free(text);
    return data;
}

plx_model *sample_model(const plx_data *data, const char *target) {
    plx_model_options options = {.struct_size = sizeof options,
                                 .target = target,
                                 .ignore = strcmp(target, "side") == 0 ? "sum" : "side",
                                 .hidden = (size_t[]){19},
                                 .n_hidden = 1,
                                 .seed = 7};
    plx_model *model;
    assert_ok(plx_model_create(&model, data, &options, &err));
    return model;
}

plx_model *save_and_load(plx_model *model, const char *path) {
    assert_ok(plx_model_save(model, path, &err));
    plx_model_destroy(model);
    assert_ok(plx_model_load(&model, path, &err));
    return model;
}
