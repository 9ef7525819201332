/* Finding an expert's images, and what marks the object in them. */
#include "cli/patch_options.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/failure.h"
#include "cli/images/image.h"

enum { DEFAULT_SIDE = 11, SAMPLES_IN_ALL = 40000, LEAST_SAMPLES = 4000 };

const char *parse_patch(char *text, void *to) {
    char *end;
    patch_size size = {strtoul(text, &end, 10), 0};
    size.height = *end && strchr("xX,", *end) ? strtoul(end + 1, &end, 10) : size.width;
    if (*end || size.width - 1 >= PLX_MOST_PATCH_SIDE || size.height - 1 >= PLX_MOST_PATCH_SIDE)
        return "a size such as 11 or 16x12, with sides from 1 to 128";
    *(patch_size *)to = size;
    return NULL;
}

plx_status blame(plx_status status, const char *path, plx_error *err) {
    if (status == PLX_OK) return status;
    plx_error cause = *err;
    return fail(err, status, "%.200s: %.300s", path, cause.message);
}

static bool is_folder(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

bool names_images(const patch_request *request, const char *data) {
    const char *extension = strrchr(data, '.');
    return request->points || request->mask || is_folder(data) ||
           (has_image_name(data) && strcasecmp(extension, ".npy") != 0);
}

typedef struct listing {
    char **paths; /* sorted */
    size_t count;
} listing;

static void free_listing(listing *list) {
    while (list->count) free(list->paths[--list->count]);
    free((void *)list->paths);
}

/* The entries of a folder that are wanted and not hidden; a file lists itself. Free it in any case.
 */
static plx_status list(listing *found, const char *path, bool (*is_wanted)(const char *),
                       plx_error *err) {
    struct dirent **entries = NULL;
    bool is_file = !is_folder(path);
    int count = is_file ? 0 : scandir(path, &entries, NULL, alphasort);
    *found = (listing){0};
    if (count < 0) return fail(err, PLX_ERR_IO, "cannot read %.300s: %s", path, strerror(errno));
    bool is_whole = (found->paths = (char **)calloc((size_t)count + 1, sizeof(char *))) != NULL;
    if (is_whole && is_file) is_whole = (found->paths[found->count++] = strdup(path)) != NULL;
    for (int i = 0; i < count; free(entries[i++])) {
        char *entry;
        if (*entries[i]->d_name == '.' || !is_whole) continue;
        if (!(is_whole = asprintf(&entry, "%s/%s", path, entries[i]->d_name) >= 0)) continue;
        if (is_wanted(entry))
            found->paths[found->count++] = entry;
        else
            free(entry);
    }
    free((void *)entries);
    return is_whole ? PLX_OK : fail(err, PLX_ERR_MEMORY, "out of memory");
}

typedef struct gathering {
    patch_request *request;
    uint64_t seed;
    bool is_object;    /* for a folder of patches */
    listing masks;     /* or for masks */
    plx_data *table;   /* or for points */
    size_t x, y, name; /* its columns; `name` is SIZE_MAX if it has none */
    plx_point *points; /* room for all */
    bool *is_row_taken;
    plx_error *err;
} gathering;

static plx_status start(gathering *g, size_t width, size_t height) {
    patch_request *request = g->request;
    if (request->patches) return PLX_OK;
    if (!request->size.width) request->size = (patch_size){width, height};
    plx_patches_options options = {
        sizeof options, request->size.width, request->size.height, request->samples, g->seed,
        console};
    return plx_patches_create(&request->patches, &options, g->err);
}

typedef plx_status (*adder)(gathering *g, const plx_image *image, const char *path);

static plx_status add_images(gathering *g, const char *path, adder add) {
    listing images;
    plx_status status = list(&images, path, has_image_name, g->err);
    if (status == PLX_OK && !images.count)
        status = fail(g->err, PLX_ERR_DATA, "%.300s has no PNG, JPEG, PGM, PPM or npy file", path);
    for (size_t i = 0; status == PLX_OK && i < images.count; i++) {
        plx_image image;
        status = read_image(&image, images.paths[i], ON_WHITE, g->err);
        if (status == PLX_OK)
            status = blame(add(g, &image, images.paths[i]), images.paths[i], g->err);
        free_image(&image);
    }
    free_listing(&images);
    return status;
}

static plx_status add_patch(gathering *g, const plx_image *image, const char *path) {
    (void)path;
    plx_status status = start(g, image->width, image->height);
    return status ? status : plx_patches_add(g->request->patches, image, g->is_object, g->err);
}

static bool is_background(const char *folder) {
    static const char *const names[] = {"background", "negative", "negatives", "neg", "other",
                                        "others",     "no",       "none",      "0",   NULL};
    return place_of_word(basename(folder), names) >= 0;
}

static plx_status gather_folders(gathering *g, const char *data) {
    listing classes;
    plx_status status = list(&classes, data, is_folder, g->err);
    bool are_two =
        classes.count == 2 && is_background(classes.paths[0]) != is_background(classes.paths[1]);
    if (status == PLX_OK && !are_two)
        status =
            fail(g->err, PLX_ERR_ARGUMENT,
                 "say where the object is in %.200s, with --points or --mask; or give a folder "
                 "that has two, one of patches of the object and one named background",
                 data);
    for (size_t turn = 0; status == PLX_OK && turn < 2; turn++) {
        g->is_object = turn == 0;
        status = add_images(g, classes.paths[is_background(classes.paths[0]) == g->is_object],
                            add_patch);
    }
    free_listing(&classes);
    return status;
}

/* Whether two files have one name, but for their folders and extensions. */
static bool is_namesake(const char *a, const char *b) {
    a = basename(a), b = basename(b);
    size_t length = has_image_name(a) ? (size_t)(strrchr(a, '.') - a) : strlen(a);
    return strncmp(a, b, length) == 0 &&
           length == (has_image_name(b) ? (size_t)(strrchr(b, '.') - b) : strlen(b));
}

static plx_status add_masked(gathering *g, const plx_image *image, const char *path) {
    size_t i = 0;
    plx_image mask;
    if (is_folder(g->request->mask))
        while (i < g->masks.count && !is_namesake(g->masks.paths[i], path)) i++;
    if (i == g->masks.count)
        return fail(g->err, PLX_ERR_DATA, "%.200s has no mask of this name", g->request->mask);
    plx_status status = read_image(&mask, g->masks.paths[i], ON_BLACK, g->err);
    if (status == PLX_OK) status = plx_patches_add_mask(g->request->patches, image, &mask, g->err);
    free_image(&mask);
    return status;
}

static bool is_row_of(const gathering *g, size_t row, const char *path) {
    if (g->name == SIZE_MAX) return true;
    const char *name = plx_data_text(g->table, row, g->name);
    return name && is_namesake(name, path);
}

static plx_status add_marked(gathering *g, const plx_image *image, const char *path) {
    size_t count = 0;
    for (size_t row = 0; row < plx_data_row_count(g->table); row++) {
        if (!is_row_of(g, row, path)) continue;
        double x = plx_data_number(g->table, row, g->x), y = plx_data_number(g->table, row, g->y);
        if (!(fabs(x) < INT32_MAX && fabs(y) < INT32_MAX))
            return fail(g->err, PLX_ERR_DATA, "row %zu of %.200s has no place in it", row + 1,
                        g->request->points);
        g->points[count++] = (plx_point){llround(x), llround(y)}, g->is_row_taken[row] = true;
    }
    if (count) return plx_patches_add_points(g->request->patches, image, g->points, count, g->err);
    warn_user("%s has no points, and is left out", path);
    return PLX_OK;
}

/* By name, or else x and y are the only two columns of numbers. */
static plx_status find_columns(gathering *g, bool needs_names) {
    size_t numbers[2] = {0}, n_numbers = 0;
    g->x = g->y = g->name = SIZE_MAX;
    for (size_t c = plx_data_column_count(g->table); c--;) {
        const plx_column_info *column = plx_data_column(g->table, c);
        if (strcasecmp(column->name, "x") == 0) g->x = c;
        if (strcasecmp(column->name, "y") == 0) g->y = c;
        bool is_name =
            place_of_word(column->name,
                          (const char *const[]){"image", "file", "filename", "column1", NULL}) >= 0;
        if (column->is_text && is_name) g->name = c;
        if (!column->is_text) numbers[n_numbers++ % 2] = c;
    }
    if (g->x == SIZE_MAX && g->y == SIZE_MAX && n_numbers == 2)
        g->x = numbers[1], g->y = numbers[0];
    if (g->x != SIZE_MAX && g->y != SIZE_MAX && (g->name != SIZE_MAX || !needs_names))
        return PLX_OK;
    return fail(g->err, PLX_ERR_DATA, "%.300s needs the columns %sx and y", g->request->points,
                needs_names ? "image, " : "");
}

static plx_status gather_points(gathering *g, const char *data) {
    plx_status status = plx_data_open(&g->table, g->request->points, NULL, g->err);
    if (status == PLX_OK) status = find_columns(g, is_folder(data));
    if (status != PLX_OK) return status;
    size_t n_rows = plx_data_row_count(g->table);
    g->points = calloc(n_rows + 1, sizeof *g->points);
    g->is_row_taken = calloc(n_rows + 1, sizeof *g->is_row_taken);
    if (!g->points || !g->is_row_taken) return fail(g->err, PLX_ERR_MEMORY, "out of memory");
    status = add_images(g, data, add_marked);
    for (size_t row = 0; status == PLX_OK && is_folder(data) && row < n_rows; row++)
        if (!g->is_row_taken[row])
            return fail(g->err, PLX_ERR_DATA, "row %zu of %.200s names an image that %.200s lacks",
                        row + 1, g->request->points, data);
    return status;
}

/* A few images must give much background each, or rare patches of it become false peaks. */
static plx_status pick_samples(patch_request *request, const char *data, plx_error *err) {
    listing images;
    plx_status status = list(&images, data, has_image_name, err);
    size_t share = images.count ? SAMPLES_IN_ALL / images.count : 0;
    request->samples = share > LEAST_SAMPLES ? share : LEAST_SAMPLES;
    free_listing(&images);
    return status;
}

plx_status gather_patches(patch_request *request, const char *data, uint64_t seed, plx_error *err) {
    gathering g = {.request = request, .seed = seed, .err = err};
    if (!request->points && !request->mask) return gather_folders(&g, data);
    if (request->points && request->mask)
        return fail(err, PLX_ERR_ARGUMENT, "give --points or --mask, not both");
    plx_status status = request->samples ? PLX_OK : pick_samples(request, data, err);
    if (status == PLX_OK) status = start(&g, DEFAULT_SIDE, DEFAULT_SIDE);
    if (status == PLX_OK && request->points) status = gather_points(&g, data);
    if (status == PLX_OK && request->mask)
        status = list(&g.masks, request->mask, has_image_name, err);
    if (status == PLX_OK && request->mask) status = add_images(&g, data, add_masked);
    free_listing(&g.masks);
    plx_data_destroy(g.table);
    free(g.points);
    free(g.is_row_taken);
    return status;
}
