/* plexa scan */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cells.h"
#include "cli/failure.h"
#include "cli/guard.h"
#include "cli/images/image.h"
#include "cli/patch_options.h"

enum { MAX_OUTPUTS = 8, DEFAULT_PEAKS = 100 };

typedef struct scanning {
    char **images;
    const char *outputs[MAX_OUTPUTS];
    size_t n_outputs;
    plx_bank_options running;
    plx_expert_options expert_options;
    patch_size patch;
    plx_region region;
    uint64_t most_peaks, radius;
    double threshold; /* NaN for the default */
    bool classifies;
    plx_bank *bank;
    const plx_expert_info *expert;
    plx_error err;
} scanning;

static bool has_extension(const char *path, const char *wanted) {
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension, wanted) == 0;
}

static const char *parse_output(char *text, void *to) {
    scanning *job = to;
    if (job->n_outputs == MAX_OUTPUTS) return "to be given at most 8 times";
    job->outputs[job->n_outputs++] = text;
    return has_extension(text, ".npy") || has_extension(text, ".png")
               ? NULL
               : "a name that ends in .npy or .png";
}

static const char *parse_region(char *text, void *to) {
    int64_t numbers[4];
    for (size_t i = 0; i < 4; i++) {
        char *end;
        errno = 0, numbers[i] = strtoll(text, &end, 10);
        if (end == text || errno || *end != (i < 3 ? ',' : 0) || (i >= 2 && numbers[i] < 1))
            return "X,Y,WIDTH,HEIGHT in pixels";
        text = end + 1;
    }
    *(plx_region *)to = (plx_region){.x = numbers[0],
                                     .y = numbers[1],
                                     .width = (size_t)numbers[2],
                                     .height = (size_t)numbers[3]};
    return NULL;
}

static const char *parse_threshold(char *text, void *to) {
    return read_number(text, to) ? NULL : "a number";
}

typedef struct file_name {
    char text[PATH_MAX];
} file_name;

/* {} stands for the image's name, without its folder and extension. */
static file_name output_for(const char *pattern, const char *image) {
    const char *gap = strstr(pattern, "{}"), *name = basename(image), *dot = strrchr(name, '.');
    file_name path;
    if (!gap)
        snprintf(path.text, sizeof path.text, "%s", pattern);
    else
        snprintf(path.text, sizeof path.text, "%.*s%.*s%s", (int)(gap - pattern), pattern,
                 (int)(dot ? (size_t)(dot - name) : strlen(name)), name, gap + 2);
    return path;
}

static int by_name(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static plx_status find_clash(char **names, size_t count, plx_error *err) {
    for (size_t i = 0; i < count; i++) {
        plx_status status = names[i] ? guard_output(names[i], strrchr(names[i], '.'), err)
                                     : fail(err, PLX_ERR_MEMORY, "out of memory");
        if (status != PLX_OK) return status;
    }
    qsort((void *)names, count, sizeof *names, by_name);
    for (size_t i = 1; i < count; i++)
        if (strcmp(names[i - 1], names[i]) == 0)
            return fail(
                err, PLX_ERR_ARGUMENT,
                "two maps would be saved as %.300s; a {} in -o stands for each image's name",
                names[i]);
    return PLX_OK;
}

static plx_status check_outputs(scanning *job) {
    size_t n_images = 0, count = 0;
    while (job->images[n_images]) n_images++;
    char **names = (char **)calloc(n_images * job->n_outputs + 1, sizeof *names);
    if (!names) return fail(&job->err, PLX_ERR_MEMORY, "out of memory");
    for (char **image = job->images; *image; image++)
        for (size_t i = 0; i < job->n_outputs; i++)
            names[count++] = strdup(output_for(job->outputs[i], *image).text);
    plx_status status = find_clash(names, count, &job->err);
    while (count) free(names[--count]);
    free((void *)names);
    return status;
}

static plx_status open_bank(scanning *job, const char *path) {
    plx_model *model;
    plx_status status = plx_model_load(&model, path, &job->err);
    job->expert_options.patch_width = job->patch.width;
    job->expert_options.patch_height = job->patch.height;
    if (status == PLX_OK) status = plx_bank_create(&job->bank, &job->running, &job->err);
    if (status == PLX_OK)
        status = plx_bank_add(job->bank, model, &job->expert_options, &job->expert, &job->err);
    job->classifies = model && plx_model_describe(model)->task == PLX_TASK_CLASSIFICATION;
    if (isnan(job->threshold)) job->threshold = job->classifies ? 0.5 : -INFINITY;
    plx_model_destroy(model);
    return status;
}

static plx_status save_maps(scanning *job, response_map map, const char *image) {
    if (job->classifies) map.least = 0, map.most = 1;
    for (size_t i = 0; i < job->n_outputs; i++) {
        file_name path = output_for(job->outputs[i], image);
        bool is_png = has_extension(path.text, ".png");
        plx_status status = write_map(&map, path.text, is_png, &job->err);
        if (status != PLX_OK) return status;
        if (is_png)
            note("saved %s, from violet for %.4g to yellow for %.4g", path.text, map.least,
                 map.most);
        else
            note("saved %s", path.text);
    }
    return PLX_OK;
}

static plx_status print_peaks(scanning *job, const response_map *map, const char *image) {
    size_t width = job->expert->patch_width, height = job->expert->patch_height;
    size_t radius = job->radius ? job->radius : (width < height ? width : height) / 2;
    size_t most = map->width * map->height;
    if (job->most_peaks < most) most = job->most_peaks;
    plx_peak *peaks = calloc(most + 1, sizeof *peaks);
    if (!peaks) return fail(&job->err, PLX_ERR_MEMORY, "out of memory");
    size_t count = plx_find_peaks(map->cells, map->width, map->height, radius,
                                  (float)job->threshold, peaks, most);
    for (const plx_peak *peak = peaks; peak < peaks + count; peak++) {
        print_cell(stdout, image);
        printf(",%zu,%zu,%.7g\n", (size_t)job->region.x + peak->x + width / 2,
               (size_t)job->region.y + peak->y + height / 2, peak->response);
    }
    if (most && !count)
        note("%s: no response reaches the threshold of %g; the highest is %.4g", image,
             job->threshold, map->most);
    free(peaks);
    return PLX_OK;
}

/* Cells of the map along one side, or 1 for a region that the bank is going to refuse. */
static size_t count_cells(size_t asked, size_t side, size_t patch) {
    size_t pixels = asked && asked < side ? asked : side;
    return pixels >= patch ? pixels - patch + 1 : 1;
}

static plx_status scan_pixels(scanning *job, const plx_image *image, const char *path) {
    plx_region *region = &job->region;
    response_map map = {.width = count_cells(region->width, image->width, job->expert->patch_width),
                        .height =
                            count_cells(region->height, image->height, job->expert->patch_height),
                        .least = INFINITY,
                        .most = -INFINITY};
    if (!(map.cells = region->map = calloc(map.width * map.height, sizeof(float))))
        return fail(&job->err, PLX_ERR_MEMORY, "%.300s: out of memory for its map", path);
    double started = seconds_now();
    plx_status status =
        blame(plx_bank_scan(job->bank, image, region, 1, &job->err), path, &job->err);
    if (status == PLX_OK)
        note("%s: %zu x %zu responses in %s", path, map.width, map.height,
             format_duration(seconds_now() - started).text);
    for (size_t i = 0; status == PLX_OK && i < map.width * map.height; i++) {
        if (map.cells[i] < map.least) map.least = map.cells[i];
        if (map.cells[i] > map.most) map.most = map.cells[i];
    }
    if (status == PLX_OK) status = print_peaks(job, &map, path);
    if (status == PLX_OK) status = save_maps(job, map, path);
    free(region->map);
    return status;
}

/* A bad image does not keep the others from being scanned. */
static int scan_images(scanning *job) {
    int result = EXIT_DONE;
    if (job->most_peaks) puts("image,x,y,response");
    for (char **path = job->images; *path; path++) {
        plx_image image;
        plx_status status = read_image(&image, *path, ON_WHITE, &job->err);
        if (status == PLX_OK) status = scan_pixels(job, &image, *path);
        if (exit_status(status, &job->err) != EXIT_DONE) result = EXIT_FAILED;
        free_image(&image);
    }
    return result;
}

static const char details[] =
    "Peaks are written as image,x,y,response, the highest first. x and y are the patch's\n"
    "centre, from 0 at the top left. A bad image is reported and the others are scanned, with\n"
    "the exit status 1. A map has a cell for each whole patch. Its colours span 0 to 1 for a\n"
    "classifier, and else its own range.\n\n"
    "Any model scans if its columns are a patch's pixels line by line, it has one target or\n"
    "two softmax classes, and its net is a stack of up to 16 layers with one activation each.\n"
    "A patch has at most 128 pixels a side.\n\n"
    "Images are read as grey from 0 to 255, with all of 16 bits, and without gamma or a\n"
    "camera's orientation. Colour becomes 0.299 R + 0.587 G + 0.114 B. Transparent pixels lie\n"
    "on white, and in a mask on black. An npy file is height x width, with up to 4 channels;\n"
    "numbers other than bool, uint8 and uint16 are taken as they are, without alpha.\n\n"
    "An image has at most 1,000,000 pixels a side and 2,000,000,000 in all. Memory is the\n"
    "grey image and the map; a progressive JPEG and an npy file in Fortran order are also\n"
    "held whole while they are read.";

int scan_main(int argc, char **argv) {
    scanning job = {.running = {.struct_size = sizeof job.running, .threads = PLX_ALL_CORES},
                    .expert_options = {.struct_size = sizeof job.expert_options},
                    .most_peaks = DEFAULT_PEAKS,
                    .threshold = NAN};
    option_spec options[] = {
        HEADING("the map"),
        LETTERED('o', "output", "MAP", parse_output, &job,
                 "save it as .npy, or a .png heat map; repeatable; {} is the image's name"),
        OPTION("region", "X,Y,W,H", parse_region, &job.region, "scan only these pixels"),
        OPTION("patch", "W[xH]", parse_patch, &job.patch,
               "patch size (default: the model's, or else a square)"),
        OPTION("label", "CLASS", parse_text, &job.expert_options.label,
               "the class to look for (default: the second)"),
        HEADING("its peaks"),
        OPTION("peaks", "N", parse_whole, &job.most_peaks, "max peaks per image (default: 100)"),
        OPTION("threshold", "NUMBER", parse_threshold, &job.threshold,
               "min response of a peak (default for classes: 0.5)"),
        OPTION("radius", "N", parse_positive, &job.radius,
               "a peak is the highest within N pixels (default: half a patch)"),
        RUNNING_OPTIONS(job.running),
        {0}};
    verb_spec verb = {.operands = "MODEL IMAGE...",
                      .n_operands = 2,
                      .summary = "Scores every patch of each image, and writes the peaks as CSV.\n"
                                 "An image is PNG, JPEG, PGM, PPM or npy.",
                      .example = "plexa train rings.png --points rings.csv --patch 15 -o ring.plx\n"
                                 "  plexa scan ring.plx rings-held-out.png -o heat.png",
                      .options = options,
                      .details = details};
    int result;
    char **operands = parse_arguments(&verb, argc, argv, &result);
    if (!operands) return result;
    job.images = operands + 1;
    plx_status status = check_outputs(&job);
    if (status == PLX_OK) status = open_bank(&job, operands[0]);
    result = status == PLX_OK ? scan_images(&job) : exit_status(status, &job.err);
    plx_bank_destroy(job.bank);
    return result;
}
