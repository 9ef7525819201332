#include "formats/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/causes.h"
#include "plexa/export.h"

static bool is_stream(const struct stat *file) {
    return !S_ISREG(file->st_mode) && !S_ISDIR(file->st_mode);
}

typedef struct proc_link {
    char text[32];
} proc_link;

static proc_link link_to(int descriptor) {
    proc_link link;
    snprintf(link.text, sizeof link.text, "/proc/self/fd/%d", descriptor);
    return link;
}

static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash + 1 - path) : 0;
}

/* A file without a name, of which a kill leaves nothing. Not every file system has them. */
static int create_unnamed(const plx_output_file *out) {
    char folder[PATH_MAX + 2];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(out->target), out->target);
    int descriptor = open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
    if (descriptor < 0 || access(link_to(descriptor).text, F_OK) == 0) return descriptor;
    close(descriptor);
    return -1;
}

static int give_name(int descriptor, const char *name) {
    return linkat(AT_FDCWD, link_to(descriptor).text, AT_FDCWD, name, AT_SYMLINK_FOLLOW);
}

/* Names the unnamed file, or given -1 creates one. Not mkstemp, whose mode ignores the umask. */
static int create_temporary(plx_output_file *out, int unnamed) {
    for (unsigned attempt = 0;; attempt++) {
        char *name;
        if (asprintf(&name, "%.*s.plexa-%ld-%u.tmp", folder_length(out->target), out->target,
                     (long)getpid(), attempt) < 0)
            return -1;
        int result = unnamed >= 0 ? give_name(unnamed, name)
                                  : open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (result >= 0) {
            out->temporary = name;
            return result;
        }
        free(name);
        if (errno != EEXIST) return -1;
    }
}

/* A link cannot replace a file, so then the name is temporary, for the instant until the rename. */
static bool publish(plx_output_file *out) {
    int descriptor = fileno(out->stream);
    if (fsync(descriptor) != 0) return false;
    if (out->temporary || give_name(descriptor, out->target) == 0) return true;
    return errno == EEXIST && create_temporary(out, descriptor) >= 0;
}

/* A descriptor, or -1 and errno. */
static int open_descriptor(plx_output_file *out) {
    struct stat old;
    bool exists = stat(out->name, &old) == 0;
    if (!exists && (errno != ENOENT || !*out->name)) return -1;
    if (exists && !S_ISREG(old.st_mode)) return open(out->name, O_WRONLY | O_CLOEXEC);
    if (exists && access(out->name, W_OK) != 0) return -1;
    if (!(out->target = exists ? realpath(out->name, NULL) : strdup(out->name))) return -1;
    int descriptor = create_unnamed(out);
    if (descriptor < 0) descriptor = create_temporary(out, -1);
    if (descriptor >= 0 && exists) (void)fchmod(descriptor, old.st_mode & 0777);
    return descriptor;
}

plx_status plx_output_open(plx_output_file *out, const char *path, plx_error *err) {
    *out = (plx_output_file){.name = path};
    int descriptor = open_descriptor(out);
    if (descriptor >= 0 && (out->stream = fdopen(descriptor, "wb"))) return PLX_OK;
    plx_status status = plx_fail_file(err, "write", path);
    if (descriptor >= 0) close(descriptor);
    plx_output_finish(out, status, err);
    return status;
}

/* Makes the rename last. Not every file system can, and the file is whole either way. */
static void sync_folder(char *path) {
    int folder = open(dirname(path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return;
    (void)fsync(folder);
    close(folder);
}

plx_status plx_output_finish(plx_output_file *out, plx_status status, plx_error *err) {
    if (status == PLX_OK &&
        (fflush(out->stream) != 0 || ferror(out->stream) || (out->target && !publish(out))))
        status = plx_fail_file(err, "write", out->name);
    if (out->stream && fclose(out->stream) != 0 && status == PLX_OK)
        status = plx_fail_file(err, "write", out->name);
    if (out->temporary) {
        if (status == PLX_OK && rename(out->temporary, out->target) != 0)
            status = plx_fail_file(err, "write", out->name);
        if (status != PLX_OK) unlink(out->temporary);
    }
    if (status == PLX_OK && out->target) sync_folder(out->target);
    free(out->temporary);
    free(out->target);
    *out = (plx_output_file){0};
    return status;
}

plx_status plx_write_file(const char *path,
                          plx_status (*fill)(FILE *stream, void *context, plx_error *err),
                          void *context, plx_error *err) {
    plx_output_file out;
    PLX_TRY(plx_output_open(&out, path, err));
    return plx_output_finish(&out, fill(out.stream, context, err), err);
}

plx_status plx_check_writable(const char *path, plx_error *err) {
    struct stat old;
    /* Opening and closing a pipe would end it for its reader. */
    if (stat(path, &old) == 0 && is_stream(&old))
        return access(path, W_OK) == 0 ? PLX_OK : plx_fail_file(err, "write", path);
    plx_output_file out;
    PLX_TRY(plx_output_open(&out, path, err));
    plx_output_finish(&out, PLX_ERR_IO, NULL);
    return PLX_OK;
}
