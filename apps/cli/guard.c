#include "cli/guard.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/model_or_data.h"

/* Those of the files that Plexa reads or writes. */
static const char known_extensions[] = ".csv .tsv .data .pat .res .npy .gz .plx .net .fann .bat "
                                       ".shell .png .jpg .jpeg .pgm .ppm .svg .c .dot";

typedef struct guarded {
    const char *path;
    dev_t device;
    ino_t inode;
} guarded;

static guarded *files;
static size_t n_files, capacity;

bool guard_file(const char *path) {
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode)) return true;
    if (n_files == capacity) {
        guarded *more = realloc(files, (2 * capacity + 16) * sizeof *files);
        if (!more) return false;
        files = more;
        capacity = 2 * capacity + 16;
    }
    files[n_files++] = (guarded){.path = path, .device = about.st_dev, .inode = about.st_ino};
    return true;
}

void forget_guarded_files(void) {
    free(files);
    files = NULL;
    n_files = capacity = 0;
}

static bool is_same(const guarded *file, const struct stat *about) {
    return file->device == about->st_dev && file->inode == about->st_ino;
}

static bool is_listed(const char *extension, const char *list) {
    size_t length = strlen(extension);
    for (; length && list; list = strchr(list + 1, '.'))
        if (!strncasecmp(list, extension, length) && (list[length] == ' ' || !list[length]))
            return true;
    return false;
}

static const char *extension_of(const char *path) {
    const char *dot = strrchr(basename(path), '.');
    return dot ? dot : "";
}

/* Its header's length, in 8 bytes of which the last is 0, and then the JSON. */
static bool starts_like_plx(const char *path) {
    char start[9] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool is_read = file >= 0 && read(file, start, sizeof start) == sizeof start;
    if (file >= 0) close(file);
    return is_read && !start[7] && start[8] == '{';
}

static plx_status check_format(const char *path, const char *extensions, plx_error *err) {
    char real[PATH_MAX];
    const char *extension = extension_of(realpath(path, real) ? real : path);
    bool suits = is_listed(extension, extensions);
    if (!suits && !is_listed(".plx", extensions) && !is_listed(extension, known_extensions)) {
        bool is_model = false;
        plx_status status =
            is_listed(".net", extensions) ? PLX_OK : tell_if_model(path, &is_model, err);
        if (status != PLX_OK || !is_model) return status;
    }
    if (suits) return PLX_OK;
    return fail(err, PLX_ERR_ARGUMENT,
                "%.300s exists, and is another kind of file than would replace it; name another, "
                "or delete it first",
                path);
}

plx_status guard_output(const char *path, const char *extensions, plx_error *err) {
    struct stat about, input;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode) || !about.st_size) return PLX_OK;
    bool is_plx = starts_like_plx(path);
    if (is_plx && is_listed(".plx", extensions)) return PLX_OK;
    for (const guarded *file = files; file < files + n_files; file++)
        if (file->path != path && is_same(file, &about))
            return fail(err, PLX_ERR_ARGUMENT, "writing %.200s would replace the input %.200s",
                        path, file->path);
    if (fstat(STDIN_FILENO, &input) == 0 &&
        is_same(&(guarded){.device = input.st_dev, .inode = input.st_ino}, &about))
        return fail(err, PLX_ERR_ARGUMENT, "writing %.300s would replace standard input", path);
    if (is_plx)
        return fail(err, PLX_ERR_ARGUMENT, "%.300s is a model, which this output would replace",
                    path);
    return extensions ? check_format(path, extensions, err) : PLX_OK;
}

plx_status guard_standard_output(plx_error *err) {
    struct stat about;
    if (fstat(STDOUT_FILENO, &about) != 0) return PLX_OK;
    for (const guarded *file = files; file < files + n_files; file++)
        if (is_same(file, &about) && strncmp(file->path, "/dev/", 5) != 0)
            return fail(err, PLX_ERR_ARGUMENT,
                        "standard output goes to %.300s, which the call names too", file->path);
    return PLX_OK;
}
