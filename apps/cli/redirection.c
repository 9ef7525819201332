#include "cli/redirection.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/failure.h"
#include "cli/guard.h"
#include "cli/report.h"

/* Beside the file that a symbolic link leads to, and with that file's permissions. */
static int open_temporary(redirection *file, const char *path, const struct stat *old) {
    char *name;
    if (old && access(path, W_OK) != 0) return -1;
    file->path = old ? realpath(path, NULL) : strdup(path);
    if (!file->path || asprintf(&name, "%s.%ld.part", file->path, (long)getpid()) < 0) return -1;
    int descriptor = open(name, O_WRONLY | O_CREAT | O_EXCL, old ? old->st_mode & 0777 : 0666);
    if (descriptor < 0)
        free(name);
    else
        file->temporary = name;
    return descriptor;
}

plx_status redirect_output(redirection *file, const char *path, const char *extensions,
                           plx_error *err) {
    struct stat old;
    plx_status status = guard_output(path, extensions, err);
    if (status != PLX_OK) return status;
    bool exists = stat(path, &old) == 0;
    int descriptor = exists && !S_ISREG(old.st_mode)
                         ? open(path, O_WRONLY)
                         : open_temporary(file, path, exists ? &old : NULL);
    if (descriptor < 0 || dup2(descriptor, STDOUT_FILENO) < 0)
        status = fail(err, PLX_ERR_IO, "cannot write %.300s: %s", path, strerror(errno));
    if (descriptor > STDOUT_FILENO) close(descriptor);
    return status;
}

int finish_output(redirection *file, int status) {
    if (file->temporary && status == EXIT_DONE &&
        (fflush(stdout) != 0 || ferror(stdout) || fsync(STDOUT_FILENO) != 0 ||
         rename(file->temporary, file->path) != 0)) {
        complain("cannot write %s: %s", file->path, strerror(errno));
        status = EXIT_FAILED;
    }
    if (file->temporary && status != EXIT_DONE) unlink(file->temporary);
    free(file->path);
    free(file->temporary);
    return status;
}
