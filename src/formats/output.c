#include "formats/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/causes.h"
#include "plexa/export.h"

static bool is_stream(const struct stat *file) {
    return !S_ISREG(file->st_mode) && !S_ISDIR(file->st_mode);
}

/* Not mkstemp, whose mode of 0600 ignores the umask. */
static int create_temporary(plx_output_file *out) {
    const char *slash = strrchr(out->target, '/');
    int folder_length = slash ? (int)(slash + 1 - out->target) : 0;
    for (unsigned attempt = 0;; attempt++) {
        char *name;
        if (asprintf(&name, "%.*s.plexa-%ld-%u.tmp", folder_length, out->target, (long)getpid(),
                     attempt) < 0)
            return -1;
        int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0) {
            out->temporary = name;
            return descriptor;
        }
        free(name);
        if (errno != EEXIST) return -1;
    }
}

/* A descriptor, or -1 and errno. */
static int open_descriptor(plx_output_file *out) {
    struct stat old;
    bool exists = stat(out->name, &old) == 0;
    if (!exists && (errno != ENOENT || !*out->name)) return -1;
    if (exists && !S_ISREG(old.st_mode)) return open(out->name, O_WRONLY | O_CLOEXEC);
    if (exists && access(out->name, W_OK) != 0) return -1;
    if (!(out->target = exists ? realpath(out->name, NULL) : strdup(out->name))) return -1;
    int descriptor = create_temporary(out);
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
    if (status == PLX_OK && (fflush(out->stream) != 0 || ferror(out->stream) ||
                             (out->temporary && fsync(fileno(out->stream)) != 0)))
        status = plx_fail_file(err, "write", out->name);
    if (out->stream && fclose(out->stream) != 0 && status == PLX_OK)
        status = plx_fail_file(err, "write", out->name);
    if (out->temporary) {
        if (status == PLX_OK && rename(out->temporary, out->target) != 0)
            status = plx_fail_file(err, "write", out->name);
        if (status == PLX_OK)
            sync_folder(out->target);
        else
            unlink(out->temporary);
    }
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
